"""Whether a source's pins still describe its tags and archives."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from kbgen.evidence.git.store import Peeled
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.source_tags import SourceTags
from kbgen.releases.versions import series_name

_READ: WeakKeyDictionary[Upstream, SourceTags] = WeakKeyDictionary()


def check_pins(base: Base, source_index: SourceIndex) -> Iterator[Diagnostic]:
    """To be called after the other checks, since it reports on the packages that they opened."""
    upstream = source_index.upstream

    def at(pin: str, field: str) -> int:
        return base.config_lines.of("sources", source_index.name, "pins", pin, field)

    for name, pin in source_index.source.pins.items():
        if pin.commit and upstream.has_live_refs:
            try:
                moved = _moved(upstream, name, pin.commit)
            except UnavailableError:
                continue
            if moved:
                severity, message, hint = moved
                line = at(name, "commit")
                yield Diagnostic("tag-moved", severity, CONFIG_NAME, line, message, hint)
    for name, actual in upstream.packages.repinned.items() if upstream.packages else ():
        yield Diagnostic(
            "package-hash",
            "error",
            CONFIG_NAME,
            at(name, "sha256"),
            f"the source archive of {name} has the SHA-256 {actual}, "
            f"not the pinned {source_index.source.pins[name].sha256}",
            "if the pin is mistyped, correct it; if the archive was replaced, read it again first",
        )


def series_note(base: Base, source_index: SourceIndex) -> Iterator[Diagnostic]:
    """What the author should know of how the source's tags were read."""
    releases, source = source_index.releases, source_index.name
    line = base.config_lines.of("sources", source)
    others = sorted(
        {release.series for release in releases.releases if release.set_aside == "other"}
    )
    if len(series := releases.series) > 1:
        message = (
            f"the tags of {source} form {len(series)} series ({_few(series)}), which all count"
        )
        hint = f'add `tags` rules that ignore other products, such as "{series[-1]}*": ignore'
        yield Diagnostic("several-series", "note", CONFIG_NAME, line, message, hint)
    elif others:
        message = f"the tags of {source} in other series ({_few(others)}) don't count as releases"
        hint = f'say so with a `tags` rule, "{others[0]}*": ignore; or count them, with `stable`'
        yield Diagnostic("several-series", "note", CONFIG_NAME, line, message, hint)
    if unreadable := releases.unreadable:
        why = releases.why_unreadable(unreadable.last)
        more = f" (and {len(unreadable) - 1:,} more like it)" if len(unreadable) > 1 else ""
        message = f"{source}: {why.reason}{more}"
        yield Diagnostic("tag-unreadable", "warning", CONFIG_NAME, line, message, why.hint)


def _few(prefixes: list[str]) -> str:
    return ", ".join(map(series_name, prefixes[:6])) + (", …" if len(prefixes) > 6 else "")


def _moved(upstream: Upstream, pin: str, commit: str) -> tuple[Severity, str, str] | None:
    tags = tags_named(upstream, pin)
    if not tags or any(commit in (t.commit, upstream.refs.tags[n]) for n, t in tags.items()):
        return None
    name, tag = next(iter(tags.items()))
    message = f"the tag {name} is at {tag.commit}, not at its pinned commit {commit}"
    # A plain `git fetch` never moves a tag, so a checkout's may be the older of the two.
    if upstream.is_local_copy:
        pinned = upstream.locate(commit).commit
        if not pinned or (tag.tagged or tag.time) < pinned.time or _precedes(upstream, tag, pinned):
            hint = "run `git fetch --tags --force`, or let kbgen ask upstream"
            return "warning", f"{message}, in a copy that may be behind", hint
    return "error", message, "compare the two commits, correct the findings, then update the pin"


def _precedes(upstream: Upstream, tag: Peeled, pinned: Peeled) -> bool:
    retagged = (tag.tagged or 0) > pinned.time
    return not retagged and upstream.history.descends(pinned.commit, tag.commit)


def tags_named(upstream: Upstream, version: str) -> dict[str, Peeled]:
    """The tags that a pin's name may mean. Raises UnavailableError."""
    if upstream not in _READ:
        _READ[upstream] = SourceTags(upstream.name, upstream.source, upstream.tags)
    return {name: upstream.tags[name] for name in _READ[upstream].named(version)}
