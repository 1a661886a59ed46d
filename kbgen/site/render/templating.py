"""The templates, and the helpers that they share."""

import datetime as dt
import hashlib
from functools import cache, lru_cache
from pathlib import Path

import jinja2
import markdown_it
import pygments
from markupsafe import Markup

from kbgen.cache import Cache
from kbgen.phrasing import count
from kbgen.records.dates import spell
from kbgen.site import addresses
from kbgen.site.render import escaping
from kbgen.site.views import wording


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(words=wording, addresses=addresses, count=count)
    environment.globals.update(state=_state, day=_day)
    environment.filters.update(
        inline=escaping.inline,
        plain=escaping.plain,
        sentence=escaping.sentence,
        brief=escaping.brief,
        spell=spell,
    )
    return environment


def page_cache(folder: Path, base: Path) -> Cache:
    """The excerpts and bodies that the last build of the base at `base` rendered."""
    path = folder / "site" / f"{hashlib.sha256(bytes(base)).hexdigest()[:16]}.sqlite"
    return Cache(path, (pygments.__version__, markdown_it.__version__), prune=True)


# These two would be macros, but each page calls them dozens of times with the same few values.
@lru_cache(1024)
def _state(shape: str, word: str, extent: str | None = None) -> Markup:
    html = Markup('<span class="kb-state kb-{}">{}</span>').format(shape, word)
    return html + Markup("<small>{}</small>").format(extent) if extent else html


@lru_cache(1024)
def _day(date: dt.date) -> Markup:
    return Markup(f'<time datetime="{date}">{spell(date)}</time>')
