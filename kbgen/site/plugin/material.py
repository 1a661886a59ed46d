"""Material's templates, as kbgen uses them."""

import os
import re
from pathlib import Path

import jinja2
from mkdocs.commands.build import get_context
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.theme import Theme
from mkdocs.utils import get_theme_dir

from kbgen.site.publish.theme_shell import Slots, assets

THEME = Path(__file__).with_name("theme")


class _ThemeLoader(jinja2.FileSystemLoader):
    def list_templates(self) -> list[str]:
        """Leaves out hidden folders, as MkDocs does after it has listed Material's 14,000 icons."""
        names = set()
        for top in self.searchpath:
            for parent, folders, files in os.walk(top):
                folders[:] = [name for name in folders if not name.startswith(".")]
                names |= {Path(parent, name).relative_to(top).as_posix() for name in files}
        return sorted(names)


def load_templates_quickly(theme: Theme) -> None:
    usual = theme.get_env

    def get_env() -> jinja2.Environment:
        environment = usual()
        environment.loader = _ThemeLoader(theme.dirs)
        return environment

    theme.get_env = get_env  # type: ignore[method-assign]


def extend_environment(environment: jinja2.Environment) -> None:
    """Lets kbgen's base.html extend Material's, and name its own assets."""
    assert environment.loader
    material = jinja2.PrefixLoader({"material": jinja2.FileSystemLoader(get_theme_dir("material"))})
    environment.loader = jinja2.ChoiceLoader([environment.loader, material])
    environment.globals["kbgen_assets"] = {name: asset[0] for name, asset in assets().items()}


def drop_unused_files(files: Files, config: MkDocsConfig) -> None:
    """No page loads Material's scripts, which can call other hosts. kbgen writes the sitemap."""
    material = Path(get_theme_dir("material"))
    for file in list(files):
        is_script = "/javascripts/" in file.src_uri or file.src_uri.endswith(".map")
        is_materials = Path(file.src_dir or "") == material
        is_sitemap = file.src_uri == "sitemap.xml" and file.src_dir != config.docs_dir
        if (is_script and is_materials) or is_sitemap:
            files.remove(file)


def shell_html(
    config: MkDocsConfig,
    environment: jinja2.Environment,
    nav: Navigation,
    root: str,
    section: str,
    slots: Slots,
) -> str:
    """A whole page that is `root` away from the site's root, with `slots` for its own parts."""
    source = "kbgen-shell/" * root.count("../") + "index.md"
    page = Page(slots.title, File(source, None, "", True), config)
    page.content = slots.content
    page.canonical_url = None
    # Given a page, MkDocs makes every address relative to it, which the 404 page can't use.
    from_host = root.startswith("/")
    context = get_context(nav, [], config, None if from_host else page, root)
    html = environment.get_template("main.html").render(
        context, kbgen_content=slots.content, kbgen_section=section, kbgen_head=slots.head
    )
    return re.sub(r"\n\s*\n", "\n", html)
