"""The MkDocs plugin. MkDocs builds the base's own pages, and this adds the rest."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from mkdocs.config import config_options
from mkdocs.config.base import Config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page as MkDocsPage
from mkdocs.utils import CountHandler
from mkdocs.utils.templates import TemplateContext

from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify
from kbgen.records.base import Base, find_root, load_base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.record_files import FINDINGS
from kbgen.report import text
from kbgen.results import Report
from kbgen.site import addresses
from kbgen.site.plugin import material, settings
from kbgen.site.publish import output, theme_shell
from kbgen.site.publish.policy import refusal
from kbgen.site.publish.renderer import Renderer, rendering
from kbgen.site.publish.site_files import NOT_FOUND, Frame, OwnPage, Site
from kbgen.site.render.markdown import text_of
from kbgen.site.render.page import Page


class BuildRequest(NamedTuple):
    """What one of kbgen's own commands asks for. With no report, only the frame is built."""

    base: Base
    url: str | None = None
    report: Report | None = None
    renderer: Renderer | None = None


class PluginOptions(Config):  # type: ignore[no-untyped-call]
    """For plain `mkdocs build`, the flags of `kbgen build`."""

    offline = config_options.Type(bool, default=False)
    keep_going = config_options.Type(bool, default=False)
    repos = config_options.DictOfItems(config_options.Type(str), default={})


class KbgenPlugin(BasePlugin[PluginOptions]):  # type: ignore[no-untyped-call]
    def __init__(self) -> None:
        self.request: BuildRequest | None = None
        """None under plain MkDocs, where the plugin verifies the base itself."""
        self.frame: Frame | None = None
        self.page_count = 0
        self.cleanup = ExitStack()
        self._own: list[MkDocsPage] = []
        self._warnings = CountHandler(level=logging.WARNING)

    def on_config(self, config: MkDocsConfig) -> None:
        # This is the last event before MkDocs empties its output.
        with _as_plugin_error():
            root = self.request.base.root if self.request else _root(config)
            self._out = output.claim(Path(config.site_dir), root)
            settings.adapt_theme(config)
            settings.refuse_saved_pages(config, root)
            settings.refuse_links_out(Path(config.docs_dir), root)
            self._request = self.request or self._verify(load_base(root))
            config.site_dir = str(self.cleanup.enter_context(output.staged(self._out)))
        base = self._request.base
        config.site_name = base.config.title
        url = self._request.url or base.config.url or config.site_url
        config.site_url = url and url.rstrip("/") + "/"
        logging.getLogger("mkdocs").addHandler(self._warnings)
        self.cleanup.callback(logging.getLogger("mkdocs").removeHandler, self._warnings)

    def on_files(self, files: Files, config: MkDocsConfig) -> None:
        material.drop_unused_files(files, config)

    def on_nav(self, nav: Navigation, config: MkDocsConfig, files: Files) -> None:
        self._nav = nav

    def on_env(self, env: jinja2.Environment, config: MkDocsConfig, files: Files) -> None:
        material.extend_environment(env)
        shell_html = partial(material.shell_html, config, env, self._nav)
        self._shell = theme_shell.Shell(config.site_name, shell_html)

    def on_page_context(
        self, context: TemplateContext, page: MkDocsPage, config: MkDocsConfig, nav: Navigation
    ) -> None:
        about = Page(page.url, text_of(str(page.title)), str(page.meta.get("description", "")), "")
        root = addresses.root_from(page.url)
        values: Any = context
        values["kbgen_head"] = theme_shell.head_tags(about, config.site_name, config.site_url, root)

    def on_post_page(self, html: str, page: MkDocsPage, config: MkDocsConfig) -> str:
        self._own.append(page)
        # site/index.md is not a page of its own: it goes into the generated home page.
        return "" if page.file.dest_uri == "index.html" else html

    @event_priority(-100)
    def on_post_build(self, config: MkDocsConfig) -> None:
        if config.strict and self._warnings.get_counts():
            raise PluginError("the base's own pages have warnings, and mkdocs.yml is strict")
        with _as_plugin_error(), self.cleanup:
            folder = Path(config.site_dir)
            self.frame = self._frame(folder, config.site_url)
            report, renderer = self._request.report, self._request.renderer
            if report and renderer:
                renderer.start(report.results)
                renderer.finish_fragments()
                site = Site(self.frame, report, renderer.fragments)
                site.write(folder, renderer)
                self.page_count = site.page_count
        config.site_dir = str(self._out)

    def on_build_error(self, error: BaseException) -> None:
        self.cleanup.__exit__(type(error), error, None)

    def on_serve(self, server: Any, config: MkDocsConfig, builder: Any) -> None:
        for name in (FINDINGS, CONFIG_NAME):
            server.watch(str(_root(config) / name))

    def _verify(self, base: Base) -> BuildRequest:
        with ExitStack() as unless_refused:
            renderer = unless_refused.enter_context(rendering(base.root))
            options = Options(self.config.offline, self.config.repos, on_receipts=renderer.start)
            report = verify(base, options, compare=True)
            if reason := refusal(report, self.config.keep_going):
                raise KbgenError(f"{reason}\n{text.render(report, False, False)}")
            self.cleanup.push(unless_refused.pop_all())
        return BuildRequest(base, None, report, renderer)

    def _frame(self, folder: Path, url: str | None) -> Frame:
        own = [page for page in self._own if page.file.dest_uri != "index.html"]
        intro = "".join(page.content or "" for page in self._own if page not in own)
        pages = [OwnPage(page.url, text_of(str(page.title)), page.content or "") for page in own]
        return Frame(self._shell, url, intro, pages, (folder / NOT_FOUND).exists())


def _root(config: MkDocsConfig) -> Path:
    return find_root(Path(config.config_file_path).parent)


@contextmanager
def _as_plugin_error() -> Iterator[None]:
    """MkDocs prints a traceback for any other exception."""
    try:
        yield
    except KbgenError as error:
        raise PluginError(error.message + (f" ({error.hint})" if error.hint else "")) from error
    except OSError as error:
        raise PluginError(f"the site could not be written: {error.strerror or error}") from error
