"""The templates, and the helpers that they share."""

import datetime as dt
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.releases import ranges
from kbgen.site import addresses
from kbgen.site.render import escaping
from kbgen.site.render.claim_links import probe_anchor
from kbgen.site.views import applicability, badges, probe_view, reasons, stated_values, wording

TEMPLATES = Path(__file__).parents[1] / "templates"


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        words=wording,
        badges=badges,
        stated=stated_values,
        applicability=applicability,
        scenarios=probe_view.scenarios,
        ranges=ranges,
        series=series,
        addresses=addresses,
        count=count,
        probe_anchor=probe_anchor,
    )
    environment.globals.update(state=_state, marks=_marks, day=_day)
    environment.filters.update(
        inline=escaping.inline,
        plain=escaping.plain,
        sentence=escaping.sentence,
        reason=_reason,
        brief=escaping.brief,
        spell=spell,
    )
    return environment


def macro(template: str, name: str) -> Callable[..., Markup]:
    found: Callable[..., Markup] = getattr(templates().get_template(template).module, name)
    return found


# These would be macros, but each page calls them dozens of times with the same few values.
@lru_cache(1024)
def _state(shape: str, word: str, extent: str | None = None) -> Markup:
    html = Markup('<span class="kb-state kb-{}">{}</span>').format(shape, word)
    return html + Markup("<small>{}</small>").format(extent) if extent else html


@lru_cache(1024)
def _reason(message: str) -> Markup:
    return escaping.inline(escaping.sentence(reasons.for_readers(message)))


def _marks(marks: Iterable[tuple[str, str]]) -> Markup:
    return Markup(" ".join([_mark(*mark) for mark in marks]))


@lru_cache(1024)
def _mark(classes: str, text: str) -> str:
    attribute = f' class="{classes}"' if classes else ""
    return f"<span{attribute}>{escape(text)}</span>"


@lru_cache(1024)
def _day(date: dt.date) -> Markup:
    return Markup(f'<time datetime="{date}">{spell(date)}</time>')
