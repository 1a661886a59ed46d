"""Building a site from a report."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from kbgen.records.base import Base
from kbgen.results import Report
from kbgen.site.plugin.events import BuildRequest
from kbgen.site.plugin.running import run_mkdocs
from kbgen.site.publish.output import claim
from kbgen.site.publish.renderer import Renderer, rendering
from kbgen.site.publish.site_files import Frame


@dataclass(frozen=True, slots=True)
class BuiltSite:
    path: Path
    pages: int
    warnings: tuple[str, ...]
    """What MkDocs said of the base's own pages, such as a broken link."""


def build_site(
    report: Report,
    out: Path,
    progress: Callable[[str], None] | None = None,
    *,
    url: str | None = None,
    renderer: Renderer | None = None,
) -> BuiltSite:
    """Publish `report` in the folder `out`, with any errors as failures; see `refusal`.

    Raises KbgenError if the site can't be built, and then leaves `out` as it was. `url` replaces
    the site's address. `renderer` is one that began its work while the report was being made.
    """
    out = claim(out, report.base.root)
    with ExitStack() as cleanup:
        renderer = renderer or cleanup.enter_context(rendering(report.base.root))
        if progress:
            progress("Writing pages")
        plugin, warnings = run_mkdocs(BuildRequest(report.base, url, report, renderer), out)
    return BuiltSite(out, plugin.page_count, warnings)


def build_frame(base: Base, out: Path, url: str | None = None) -> Frame:
    """Put only the base's own pages and the theme's files in `out`. The frame makes the rest."""
    plugin, warnings = run_mkdocs(BuildRequest(base, url), claim(out, base.root))
    assert plugin.frame
    return replace(plugin.frame, warnings=warnings)
