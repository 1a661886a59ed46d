"""`prose-version`: a version that was never released, or a title that names the wrong release."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time
from itertools import zip_longest

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.version_mentions import NUMBER, NamedVersion
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import series
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.answers import Evidence
from kbgen.releases.presence import presence
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

_LACKING = regex(
    r"\b(?:before|until|prior|since|after|below|above|than|fix\w*|patched|remov\w+|drop\w*|gone|"
    r"revert\w*|no|not|never|lack\w*|miss\w+|without|unlike|broke\w*|break\w*|regress\w+|"
    r"upgrad\w+|ahead|post|pre|next|unreleased|main)\b|n['\u2019]t\b|[<>]",
    re.I,
)
_CHANGELOG = re.compile(rb"change|history|news|releas", re.I)
_UPDATES_A_DEPENDENCY = regex(r"\bfrom v?\d|\bdeps\b|dependabot")
_END_OF_TIME = 2**62
_ROOM_TO_GROW = 20
"""A part of a version may soon reach twice its highest value so far, and this much more."""

_Parts = tuple[int, ...]


def unreleased_versions(
    record: Record, named: Sequence[NamedVersion], scope: Scope, index: SourceIndex
) -> tuple[list[Diagnostic], bool]:
    """Also says whether every version was settled for good. Raises UnavailableError."""
    releases = index.releases
    unknown: dict[str, NamedVersion] = {}
    for version in named:
        if version.is_released and not releases.named(version.text):
            unknown.setdefault(version.text, version)
    if not unknown:
        return [], True
    if not releases.all or index.upstream.shallow or not index.upstream.has_all_tags:
        return [], False

    known = _known_versions(index)
    found = []
    lasting = True
    for text, version in unknown.items():
        parts = _parts(text)
        if _is_short_for_one(text, known) or _may_be_an_untagged_preview(parts, known, index):
            continue
        if not _is_like_ours(parts, known) or _may_be_unlisted(parts, known, record, index):
            lasting = False
        elif not _is_written(text, scope, index):
            message = f"{index.name} has no release {text}"
            found.append(
                record.problem("prose-version", version.line, message, _hint(parts, known))
            )
    return found, lasting


def wrong_title(
    record: Record, named: Sequence[NamedVersion], evidence: Sequence[Evidence], index: SourceIndex
) -> list[Diagnostic]:
    """Raises UnavailableError."""
    meta, releases = record.meta, index.releases
    in_title = [version.text for version in named if version.field == "title"]
    if not (in_title and evidence) or _LACKING.search(meta.title or ""):
        return []
    if not all(map(releases.named, in_title)):
        return []
    titled = ReleaseSet.union(ReleaseSet.of(*releases.named(text)) for text in in_title)
    # What a field names is checked as that field.
    for stated in (*meta.versions, *(fix.version for fix in meta.fixed), meta.introduced):
        if titled & ReleaseSet.of(*releases.named(stated or "")):
            return []
    for answer in gather(lambda each: presence(index, each, titled), evidence):
        if titled - answer.absent:
            return []
    lack = "lack" if len(in_title) > 1 else "lacks"
    message = f"the title names {series(in_title)}, which {lack} all of the evidence"
    hint = "name a release that has it; `kbgen applies` lists them"
    return [record.problem("prose-version", record.lines.of("title"), message, hint)]


def _known_versions(index: SourceIndex) -> dict[_Parts, str]:
    """Each release, and each other tag that has a number, by its numbers."""
    known = {_parts(name): name for name in index.upstream.refs.tags}
    known |= {_parts(release.version): release.version for release in index.releases.releases}
    known.pop((), None)
    return known


def _parts(version: str) -> _Parts:
    number = re.search(NUMBER, version)
    return tuple(map(int, number[0].split("."))) if number else ()


def _is_short_for_one(version: str, known: Iterable[_Parts]) -> bool:
    """`1.2` may stand for 1.2.3."""
    parts = _parts(version)
    is_plain = re.fullmatch(f"[vV]?{NUMBER}", version)
    return bool(is_plain) and any(other[: len(parts)] == parts for other in known)


def _may_be_an_untagged_preview(
    parts: _Parts, known: dict[_Parts, str], index: SourceIndex
) -> bool:
    """Many projects publish a release's previews without tagging them."""
    releases = index.releases
    with_previews = {_parts(releases[position].version) for position in releases.preview}
    return parts in known and parts not in with_previews


def _is_like_ours(parts: _Parts, known: Iterable[_Parts]) -> bool:
    """Whether some release has the same major number, and as many parts."""
    return any(other[0] == parts[0] and len(other) >= len(parts) for other in known)


def _may_be_unlisted(
    parts: _Parts, known: dict[_Parts, str], record: Record, index: SourceIndex
) -> bool:
    """A copy that is behind lacks the newest releases, and a registry's mirror may lack any."""
    until = _END_OF_TIME
    if record.meta.date and parts <= max(known):
        until = int(datetime.combine(record.meta.date, time.max, UTC).timestamp())
    if index.releases.tagged and not index.releases.why_incomplete(until):
        return False
    # Even so, 1.0.99 can't follow 1.0.3.
    highest = map(max, zip_longest(*known, fillvalue=0))
    return all(part <= 2 * most + _ROOM_TO_GROW for part, most in zip(parts, highest, strict=False))


def _hint(parts: _Parts, known: dict[_Parts, str]) -> str:
    below = max((other for other in known if other <= parts), default=None)
    above = min((other for other in known if other > parts), default=None)
    nearest = [known[other] for other in (below, above) if other]
    verb = "are" if len(nearest) > 1 else "is"
    return (
        f"the nearest {verb} {series(nearest)}; "
        "if it is a version of other software, put that name before it"
    )


def _is_written(version: str, scope: Scope, index: SourceIndex) -> bool:
    """Whether upstream itself speaks of it: a release with no tag, or a dependency's version."""
    bare = version.lstrip("vV")
    whole_number = re.compile(rf"(?<![\d.]){re.escape(bare)}(?!\d|\.\d)".encode())

    def names_it(data: bytes) -> bool:
        return bare.encode() in data and bool(whole_number.search(data))

    blobs = [file.blob for file in scope.files if file.source == index.name]
    if index.upstream.has_history:
        for message in index.upstream.history.messages.values():
            if bare not in message.subject or _UPDATES_A_DEPENDENCY.search(message.subject):
                continue
            if names_it(message.subject.encode(errors="replace")):
                return True
        blobs += _release_notes(index)
    if names_it(scope.messages):
        return True
    return any(gather(lambda blob: names_it(index.store.text(blob).data), blobs))


def _release_notes(index: SourceIndex) -> list[str]:
    """The blobs on the default branch that may list releases."""
    mainline = index.upstream.history.mainline
    tip = index.store.peel(mainline[-1]) if mainline else None
    if not tip:
        return []
    paths = [
        name.decode(errors="replace")
        for name in index.store.tree(tip.tree)
        if _CHANGELOG.match(name)
    ]
    if index.source.changelog.path:
        paths.append(index.source.changelog.path)
    entries = (index.store.lookup(tip.tree, path) for path in paths)
    return [entry.oid for entry in entries if entry and entry.is_file]
