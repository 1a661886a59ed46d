"""The templates, and the helpers that they share."""

import datetime as dt
from functools import cache, lru_cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from kbgen.records.dates import spell
from kbgen.report.terminal import count
from kbgen.site import addresses, text, wording


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(words=wording, addresses=addresses, count=count)
    environment.globals.update(state=_state, day=_day)
    environment.filters.update(
        inline=text.inline, plain=text.plain, sentence=text.sentence, brief=text.brief, spell=spell
    )
    return environment


# These two would be macros, but each page calls them dozens of times with the same few values.
@lru_cache(1024)
def _state(shape: str, word: str, extent: str | None = None) -> Markup:
    html = Markup('<span class="kb-state kb-{}">{}</span>').format(shape, word)
    return html + Markup("<small>{}</small>").format(extent) if extent else html


@lru_cache(1024)
def _day(date: dt.date) -> Markup:
    return Markup(f'<time datetime="{date}">{spell(date)}</time>')
