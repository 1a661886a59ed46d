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

_TAGS_BY_UPSTREAM: WeakKeyDictionary[Upstream, SourceTags] = WeakKeyDictionary()


def check_pins(base: Base, source_index: SourceIndex) -> Iterator[Diagnostic]:
    """To be called after the other checks, since it reports on the packages that they opened."""
    yield from _moved_tags(base, source_index)
    yield from _replaced_archives(base, source_index)


def _moved_tags(base: Base, source_index: SourceIndex) -> Iterator[Diagnostic]:
    if not source_index.upstream.has_live_refs:
        return
    for name, pin in source_index.source.pins.items():
        if not pin.commit:
            continue
        try:
            moved = _moved(source_index.upstream, name, pin.commit)
        except UnavailableError:
            continue
        if moved:
            severity, message, hint = moved
            line = base.config_lines.of("sources", source_index.name, "pins", name, "commit")
            yield Diagnostic("tag-moved", severity, CONFIG_NAME, line, message, hint)


def _replaced_archives(base: Base, source_index: SourceIndex) -> Iterator[Diagnostic]:
    packages = source_index.upstream.packages
    if not packages:
        return
    hint = "if the pin is mistyped, correct it; if the archive was replaced, read it again first"
    for name, actual in packages.repinned.items():
        pinned = source_index.source.pins[name].sha256
        message = f"the source archive of {name} has the SHA-256 {actual}, not the pinned {pinned}"
        line = base.config_lines.of("sources", source_index.name, "pins", name, "sha256")
        yield Diagnostic("package-hash", "error", CONFIG_NAME, line, message, hint)


def _moved(upstream: Upstream, pin: str, commit: str) -> tuple[Severity, str, str] | None:
    """What to report, if the pin has a tag and that tag is not at the pinned commit."""
    tags = tags_named(upstream, pin)
    if not tags:
        return None
    for name, tag in tags.items():
        # A pin may hold the id of an annotated tag in place of its commit's.
        if commit in (tag.commit, upstream.refs.tags[name]):
            return None
    name, tag = next(iter(tags.items()))
    message = f"the tag {name} is at {tag.commit}, not at its pinned commit {commit}"
    # A plain `git fetch` never moves a tag, so a checkout's may be the older of the two.
    if upstream.is_local_copy and _may_be_older(upstream, tag, commit):
        hint = "run `git fetch --tags --force`, or let kbgen ask upstream"
        return "warning", f"{message}, in a copy that may be behind", hint
    return "error", message, "compare the two commits, correct the findings, then update the pin"


def _may_be_older(upstream: Upstream, tag: Peeled, commit: str) -> bool:
    """Whether the tag may have been made before the pinned commit."""
    pinned = upstream.locate(commit).commit
    if not pinned:
        return True
    if (tag.tagged or tag.time) < pinned.time:
        return True
    if tag.tagged and tag.tagged > pinned.time:
        return False
    return upstream.history.descends(pinned.commit, tag.commit)


def tags_named(upstream: Upstream, version: str) -> dict[str, Peeled]:
    """The tags that a pin's name may mean. Raises UnavailableError."""
    if upstream not in _TAGS_BY_UPSTREAM:
        _TAGS_BY_UPSTREAM[upstream] = SourceTags(upstream.name, upstream.source, upstream.tags)
    return {name: upstream.tags[name] for name in _TAGS_BY_UPSTREAM[upstream].named(version)}
