"""MkDocs' settings for a base: kbgen's defaults, under whatever its own mkdocs.yml says."""

import os
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig

from kbgen.errors import KbgenError
from kbgen.records.base import Base
from kbgen.records.saved_pages import PAGES
from kbgen.site.plugin.material import THEME, load_templates_quickly
from kbgen.site.publish.output import OWN_PAGES

_EXTENSIONS = ["admonition", "attr_list", "def_list", "footnotes"]


def load_settings(base: Base, out: Path, empty: Path) -> MkDocsConfig:
    """`empty` is a folder that stands in for site/ where the base has none."""
    path = next(base.root.glob("mkdocs.y*ml"), base.root / "mkdocs.yml")
    config = MkDocsConfig(config_file_path=str(path))
    config.load_dict({"site_name": base.config.title, "plugins": []})
    if not path.exists():
        config.load_dict({"markdown_extensions": list(_EXTENSIONS)})
    else:
        with path.open("rb") as stream:
            config.load_file(stream)
    given: Any = config
    if config["docs_dir"] in (None, "docs", OWN_PAGES):
        own = base.root / OWN_PAGES
        given["docs_dir"] = str(own if own.is_dir() else empty)
    theme = given["theme"] if isinstance(given["theme"], dict) else {"name": given["theme"]}
    given["theme"] = theme | {"name": "material"}
    plugins = given["plugins"] or []
    plugins = [{k: v} for k, v in plugins.items()] if isinstance(plugins, dict) else plugins
    if isinstance(plugins, list):
        ours = (p == "kbgen" or (isinstance(p, dict) and "kbgen" in p) for p in plugins)
        given["plugins"] = plugins if any(ours) else [*plugins, "kbgen"]
    given["site_dir"] = str(out)
    errors, _ = config.validate()
    if errors:
        name, error = errors[0]
        raise KbgenError(f"{path.name}: `{name}`: {' '.join(str(error).split())}")
    return config


def adapt_theme(config: MkDocsConfig) -> None:
    """Put kbgen's templates between the base's overrides and Material's."""
    theme = config.theme
    if theme.name != "material":
        raise KbgenError("mkdocs.yml must say `theme: material`")
    theme.dirs.insert(1 if theme.custom_dir else 0, str(THEME))
    load_templates_quickly(theme)
    theme.static_templates -= {"404.html", "sitemap.xml"}
    # Material's fonts come from Google.
    theme["font"] = False
    # Light and dark follow the reader, so of a palette only the two colours apply.
    palette = theme.get("palette") or {}
    palette = palette[0] if isinstance(palette, list) else palette
    if not isinstance(palette, dict):
        raise KbgenError("mkdocs.yml: `palette` must be a mapping, such as {primary: teal}")
    theme["palette"] = {name: str(palette.get(name, "custom")) for name in ("primary", "accent")}
    for name in ("search", "material/search"):
        if name in config.plugins:
            raise KbgenError("mkdocs.yml lists the `search` plugin", "remove it: kbgen has its own")


def refuse_saved_pages(config: MkDocsConfig, base: Path) -> None:
    """MkDocs publishes every file in these folders, and a saved page is someone else's work."""
    copy = next((base / PAGES).glob("*/*.txt"), None)
    for folder in filter(None, (config.docs_dir, config.theme.custom_dir)):
        holds_pages = (base / PAGES).resolve().is_relative_to(Path(folder).resolve())
        if copy and holds_pages:
            message = f"mkdocs.yml would publish {PAGES}/, which holds saved copies of web pages"
            raise KbgenError(message, f"move your own pages to {OWN_PAGES}/")


def refuse_links_out(folder: Path, base: Path) -> None:
    """MkDocs follows links, and would publish any file on the machine that one names."""
    hint = "copy the content in"
    if folder.is_symlink():
        raise KbgenError(f"{os.path.relpath(folder, base)} is a symbolic link", hint)
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            if (path := Path(parent, name)).is_symlink():
                target = Path(os.path.realpath(path))
                if not (target.is_relative_to(folder.resolve()) and target.is_file()):
                    where = os.path.relpath(path, base)
                    raise KbgenError(
                        f"{where} is a link, and not to a file in {folder.name}/", hint
                    )
