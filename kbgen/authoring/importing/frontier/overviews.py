"""A publication's digests and profiles, as records. `references.py` then mends their links."""

from typing import Any

from pydantic import ValidationError

from kbgen.authoring.ids import record_id, source_key
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.frontier.contracts import is_setting
from kbgen.authoring.importing.frontier.dates import warn_of_date
from kbgen.authoring.importing.frontier.original import Original, listed
from kbgen.authoring.importing.inputs import Input, tidy_keys
from kbgen.authoring.importing.sources import Sources
from kbgen.records.config import Source
from kbgen.records.dates import parse_date
from kbgen.records.models import DigestWindow

# Prose that the original keeps in its front matter goes in the body, where it is shown and checked.
_BRIEF_HEADINGS = {
    "upgrade_check": "Before you upgrade",
    "try": "Try",
    "watch": "Watch",
    "uncertain": "Still uncertain",
}
_STANCE_HEADINGS = {
    "use_for": "Use it for",
    "avoid_for": "Avoid it for",
    "watch_next": "Watch next",
}


def profile_id(source: str) -> str:
    return f"{source}-profile"


def convert_overview(item: Input, sources: Sources) -> Converted:
    original = Original(item)
    original.fields["kind"] = item.form
    if item.form == "digest":
        _take_digest(original, sources)
    else:
        _take_profile(original, sources)
    original.converted.id = record_id(original.converted.stated_id)
    return original.converted


def _take_digest(original: Original, sources: Sources) -> None:
    name = original.take("digest_id", "id") or original.item.path.stem
    original.converted.stated_id = name
    heading, text = _split_heading(original.item.body, original.take("title"))
    original.fields["title"] = heading or name
    original.take_status()
    _take_window(original)

    names = listed(original.extra.get("sources"))
    if names and all(isinstance(each, str) and source_key(each) for each in names):
        keys = [sources.key(source_key(each)) for each in names]
        del original.extra["sources"]
        original.fields["sources"] = list(dict.fromkeys(keys))
        for key in keys:
            sources.declare(key, {})

    brief = _take_texts(original, "operator_brief", ("thesis", *_BRIEF_HEADINGS))
    sections = _sections(brief, _BRIEF_HEADINGS)
    if noted := _take_not_promoted(original):
        sections += ["## Also noted", _bullets(noted)]
    original.converted.body = _joined(*brief.get("thesis", ()), text, *sections)


def _take_window(original: Original) -> None:
    """A digest speaks for the last day of its window, even if it was revised later."""
    if not (stated := original.extra.get("window")):
        return
    try:
        window = DigestWindow.model_validate(stated)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ").partition("; ")[0]
        hint = "it is kept in `extra`; give the record a `window` and a `date`"
        original.warn(original.item.lines.of("window"), f"`window`: {reason}", hint)
        return
    del original.extra["window"]
    original.fields["window"] = window.model_dump()
    original.fields["date"] = window.end


def _take_profile(original: Original, sources: Sources) -> None:
    name = original.take("profile_id", "id") or original.item.path.stem
    key = sources.key(source_key(name) or "unnamed")
    original.converted.stated_id = profile_id(source_key(name) or "unnamed")
    original.fields["source"] = key
    _declare_source(original, sources, key)

    label = original.take("label") or name
    _, text = _split_heading(original.item.body, label)
    original.fields["title"] = original.take("title") or f"A profile of {label}"
    # A profile's `status` mostly says how closely its source is watched.
    if not str(original.extra.get("status")).lower().endswith("watch"):
        original.take_status()
    if updated := original.extra.get("last_updated"):
        try:
            original.fields["date"] = parse_date(str(updated))
            del original.extra["last_updated"]
        except ValueError as error:
            warn_of_date(original, original.item.lines.of("last_updated"), error)

    stance = _take_texts(original, "stance", tuple(_STANCE_HEADINGS))
    tagline = original.take("tagline") or ""
    original.converted.body = _joined(tagline, text, *_sections(stance, _STANCE_HEADINGS))


def _declare_source(original: Original, sources: Sources, key: str) -> None:
    """A profile gives only the settings that neither kbgen.yml nor a contract has."""
    known = sources.config.sources.get(key, Source())
    settings = {}
    for name in ("label", "repo", "homepage"):
        value = original.extra.get(name)
        is_set = getattr(known, name) or name in sources.wanted.get(key, {})
        if value and not is_set and is_setting(name, value):
            settings[name] = value
    sources.declare(key, settings)


def _split_heading(body: str, title: str | None) -> tuple[str | None, str]:
    """The title, and the body less a first heading that gives or repeats it."""
    first_line, _, rest = body.strip().partition("\n")
    heading = first_line.removeprefix("# ").strip()
    if first_line.startswith("# ") and (not title or heading.casefold() == title.casefold()):
        return title or heading, rest
    return title, body


def _take_texts(original: Original, field: str, names: tuple[str, ...]) -> dict[str, list[str]]:
    """The parts of a mapping that are text, or lists of it. Its other parts stay in `extra`."""
    if not isinstance(original.extra.get(field), dict):
        return {}
    rest = tidy_keys(original.extra.pop(field))
    texts = {}
    for name in names:
        parts = listed(rest.get(name))
        if name in rest and all(isinstance(part, str) for part in parts):
            texts[name] = parts
            del rest[name]
    if rest:
        original.extra[field] = rest
    return texts


def _take_not_promoted(original: Original) -> list[str]:
    """A line for each finding that the digest left out, with its reason. `extra` keeps them too."""
    lines = []
    for entry in listed(original.extra.get("not_promoted")):
        fields: dict[str, Any] = tidy_keys(entry) if isinstance(entry, dict) else {}
        finding, reason = fields.get("finding_id"), fields.get("reason")
        if isinstance(finding, str) and isinstance(reason, str):
            about = source_key(str(fields.get("source", ""))) or "Finding"
            lines.append(f"[{about}](/findings/{record_id(finding)}/): {reason}")
    return lines


def _sections(texts: dict[str, list[str]], headings: dict[str, str]) -> list[str]:
    blocks = []
    for name, heading in headings.items():
        parts = texts.get(name, [])
        if len(parts) == 1:
            blocks += [f"## {heading}", parts[0]]
        elif parts:
            blocks += [f"## {heading}", _bullets(parts)]
    return blocks


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {' '.join(item.split())}" for item in items)


def _joined(*blocks: str) -> str:
    return "\n\n".join(block.strip("\n").rstrip() for block in blocks if block.strip()) + "\n"
