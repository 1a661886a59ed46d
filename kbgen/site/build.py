"""Building a site from a report."""

import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
from mkdocs.commands.build import build
from mkdocs.exceptions import MkDocsException

from kbgen.errors import KbgenError
from kbgen.records.base import Base
from kbgen.results import Report
from kbgen.site.plugin import KbgenPlugin
from kbgen.site.publish.mkdocs_config import load_settings
from kbgen.site.publish.output import claim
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
) -> BuiltSite:
    """Publish `report` in the folder `out`, with any errors as failures; see `refusal`.

    Raises KbgenError if the site can't be built, and then leaves `out` as it was. `url` replaces
    the site's address.
    """
    out = claim(out, report.base.root)
    plugin, warnings = _run_mkdocs(report.base, out, url, report, progress)
    return BuiltSite(out, plugin.page_count, warnings)


def build_frame(base: Base, out: Path, url: str | None = None) -> Frame:
    """Put only the base's own pages and the theme's files in `out`. The frame makes the rest."""
    plugin, warnings = _run_mkdocs(base, claim(out, base.root), url)
    assert plugin.frame
    return replace(plugin.frame, warnings=warnings)


def _run_mkdocs(
    base: Base,
    out: Path,
    url: str | None,
    report: Report | None = None,
    progress: Callable[[str], None] | None = None,
) -> tuple[KbgenPlugin, tuple[str, ...]]:
    """The plugin after its work, and MkDocs' warnings."""
    if not base.config_ok:
        raise KbgenError("kbgen.yml has errors", "`kbgen validate` lists them")
    logger, log = logging.getLogger("mkdocs"), _Log()
    logger.addHandler(log)
    try:
        with tempfile.TemporaryDirectory(prefix="kbgen-") as empty:
            config = load_settings(base, out, Path(empty))
            plugin = config.plugins["kbgen"]
            assert isinstance(plugin, KbgenPlugin)
            plugin.base, plugin.report, plugin.url = base, report, url
            plugin.progress = progress or plugin.progress
            try:
                build(config)
            except KeyboardInterrupt as stop:
                plugin.on_build_error(stop)
                raise
    except (MkDocsException, jinja2.TemplateError, UnicodeError, OSError) as error:
        raise _explained(error, log) from error
    finally:
        logger.removeHandler(log)
    return plugin, tuple(log.messages)


class _Log(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(" ".join(record.getMessage().split()))


def _explained(error: Exception, log: _Log) -> KbgenError:
    """MkDocs logs the cause of a failure, and then raises something vaguer."""
    if isinstance(cause := error.__context__ and error.__context__.__cause__, KbgenError):
        return cause
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return KbgenError(f"the site could not be written: {error.strerror or error}{where}")
    return KbgenError("; ".join(log.messages[-3:]) or " ".join(str(error).split()))
