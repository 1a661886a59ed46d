"""What the author should know of how a source's tags were read."""

from collections.abc import Iterator

from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.versions import series_name

_MOST_NAMED = 6
"""A monorepo may have hundreds of series, and the note is one line."""


def tag_notes(base: Base, source_index: SourceIndex) -> Iterator[Diagnostic]:
    releases, source = source_index.releases, source_index.name
    line = base.config_lines.of("sources", source)
    counted = releases.series
    left_out = sorted({each.series for each in releases.releases if each.set_aside == "other"})
    if len(counted) > 1:
        names = _named(counted)
        message = f"the tags of {source} form {len(counted)} series ({names}), which all count"
        hint = f'add `tags` rules that ignore other products, such as "{counted[-1]}*": ignore'
        yield Diagnostic("several-series", "note", CONFIG_NAME, line, message, hint)
    elif left_out:
        names = _named(left_out)
        message = f"the tags of {source} in other series ({names}) don't count as releases"
        hint = f'say so with a `tags` rule, "{left_out[0]}*": ignore; or count them, with `stable`'
        yield Diagnostic("several-series", "note", CONFIG_NAME, line, message, hint)

    if unreadable := releases.unreadable:
        why = releases.why_unreadable(unreadable.last)
        message = f"{source}: {why.reason}"
        if len(unreadable) > 1:
            message += f" (and {len(unreadable) - 1:,} more like it)"
        yield Diagnostic("tag-unreadable", "warning", CONFIG_NAME, line, message, why.hint)


def _named(prefixes: list[str]) -> str:
    names = [series_name(prefix) for prefix in prefixes[:_MOST_NAMED]]
    if len(prefixes) > _MOST_NAMED:
        names.append("…")
    return ", ".join(names)
