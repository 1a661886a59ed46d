"""`prose-version`: a version that was never released, or a title that names the wrong release."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime, time
from itertools import zip_longest
from typing import NamedTuple

from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.spans import fold
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import series
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.prose import Passage
from kbgen.records.record import Record
from kbgen.releases.presence import Evidence, presence
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

_NUMBER = r"\d{1,9}(?:\.\d{1,9}){1,3}"
_ONE = rf"[vV]?{_NUMBER}(?:[-.]?(?:alpha|beta|rc|preview|pre|dev|post|a|b)[.-]?\d+)?"
_VERSION = re.compile(rf"(?<![\w.@/=^~:$#+])(?<![a-zA-Z]-)(?:{_ONE})(?![\w%/]|[.+:]\w|-[a-uw-z])")
_JOINED = re.compile(rf"(?:{_ONE}(?:\.x)?(?:,? (?:and|or|to|through) |, | ?[-\u2013/→>]+ ?))+$")
_LEADS = (
    r"in|to|from|since|before|after|until|through|of|on|at|by|than|past|with|and|or|but|is|was|"
    r"the|a|for|between|as|then|only|run|runs|running|use|install|pin|version|versions|release|"
    r"releases|released|tag|tags|tagged|stable|latest|affects|unlike|also|both"
)
_LEAD = re.compile(rf"(?:^|[,(:\u2014]|\b(?:{_LEADS}))\s*[<>=]*\s*$", re.I)
_CALLED_A_VERSION = re.compile(r"\b(?:version|release|tag)s? $", re.I)
# `Python version 3.11.2`, `bumps authlib from 1.6.1`: the word that may name other software.
_OWNER = re.compile(
    r"(\S+) (?:version|release)s? $|\b(?:bump|upgrad|updat|pin|downgrad|requir|rais)\w* "
    r"(?:the |its )?(\S+)(?: \w+)? (?:from|to|at) $",
    re.I,
)
_NOBODY = re.compile(
    rf"{_LEADS}|it|its|this|that|current|next|new|newest|first|last|fixed|patched|preview|patch",
    re.I,
)
_OF = re.compile(r" of (?:the |its )?(\S+)")
_UNIT = re.compile(
    r" ?(?:[mµn]?s|seconds?|minutes?|hours?|[kmgt]i?b|times|percent|[x\u00d7])\b", re.I
)
_NOT_RELEASED = re.compile(
    r"\b(?:never (?:been )?(?:released|shipped|published|tagged)|no (?:such|release|version|tag)|"
    r"(?:is|was) no|unreleased|unpublished|untagged|skip\w*|yanked|upcoming|planned|scheduled|"
    r"expected|due|next|future|will|would|yet|milestone)\b",
    re.I,
)
_LACKING = re.compile(
    r"\b(?:before|until|prior|since|after|below|above|than|fix\w*|patched|remov\w+|drop\w*|gone|"
    r"revert\w*|no|not|never|lack\w*|miss\w+|without|unlike|broke\w*|break\w*|regress\w+|"
    r"upgrad\w+|ahead|post|pre|next|unreleased|main)\b|n['\u2019]t\b|[<>]",
    re.I,
)
_CHANGELOG = re.compile(rb"change|history|news|releas", re.I)


class NamedVersion(NamedTuple):
    text: str
    line: int
    field: str | None
    is_claimed: bool
    """The sentence takes it to have been released."""


def named_versions(
    passages: Iterable[Passage], own_names: Container[str]
) -> Iterator[NamedVersion]:
    """The numbers in the prose that read as versions of the source, and not of other software."""
    for passage in passages:
        for found in _VERSION.finditer(passage.text):
            before, after = passage.around(*found.span())
            if _is_of_source(found[0], _JOINED.sub("", before[-150:]), after, own_names):
                is_claimed = not _NOT_RELEASED.search(f"{before[-60:]} {after[:60]}")
                yield NamedVersion(found[0], passage.line_of(found[0]), passage.field, is_claimed)


def _is_of_source(version: str, before: str, after: str, own_names: Container[str]) -> bool:
    def is_own(word: str) -> bool:
        return fold(re.sub(r"['\u2019]s$|[^\w-]", "", word)) in own_names

    words = before.split()
    if words and (is_own(words[-1]) or is_own("".join(words[-2:]))):
        return True
    owners = (w for m in (_OWNER.search(before), _OF.match(after)) if m for w in m.groups() if w)
    if not all(is_own(word) or _NOBODY.fullmatch(word) for word in owners):
        return False
    # `1.5` is more often a quantity.
    is_marked = version.count(".") > 1 or version[0] in "vV" or _CALLED_A_VERSION.search(before)
    return bool(is_marked and _LEAD.search(before) and not _UNIT.match(after))


def unreleased_versions(
    record: Record, named: Sequence[NamedVersion], scope: Scope, index: SourceIndex
) -> tuple[list[Diagnostic], bool]:
    """Also says whether every version was settled for good. Raises UnavailableError."""
    releases = index.releases
    asked = {v.text: v for v in reversed(named) if v.is_claimed and not releases.named(v.text)}
    if not asked:
        return [], True
    if not releases.all or index.upstream.shallow or not index.upstream.has_all_tags:
        return [], False
    known = {_parts(release.version): release.version for release in releases.releases}
    known |= {p: name for name in index.upstream.refs.tags if (p := _parts(name)) not in known}
    known.pop((), None)
    with_previews = {_parts(releases[position].version) for position in releases.preview}
    day_ends = datetime.combine(record.meta.date or datetime.max, time.max, UTC).timestamp()
    found, lasting = [], True
    for text, version in asked.items():
        parts = _parts(text)
        if _is_plain(text) and any(p[: len(parts)] == parts for p in known):
            continue
        # Many projects publish a release's previews without tagging them.
        if parts in known and parts not in with_previews:
            continue
        # A copy that is behind lacks the newest releases, and a registry's mirror may lack any.
        until = 2**62 if parts > max(known, default=()) else int(day_ends)
        may_lack = not releases.tagged or releases.why_incomplete(until)
        is_like_ours = any(p[0] == parts[0] and len(p) >= len(parts) for p in known)
        if not is_like_ours or (may_lack and _could_follow(parts, known)):
            lasting = False
        elif not _is_written(text, scope, index):
            below = max((p for p in known if p <= parts), default=None)
            above = min((p for p in known if p > parts), default=None)
            nearest = [known[p] for p in (below, above) if p]
            hint = f"the nearest {'are' if len(nearest) > 1 else 'is'} {series(nearest)}; "
            hint += "if it is a version of other software, put that name before it"
            message = f"{index.name} has no release {text}"
            found.append(record.problem("prose-version", version.line, message, hint))
    return found, lasting


def wrong_title(
    record: Record, named: Sequence[NamedVersion], evidence: Sequence[Evidence], index: SourceIndex
) -> list[Diagnostic]:
    """Raises UnavailableError."""
    meta, releases = record.meta, index.releases
    in_title = [version.text for version in named if version.field == "title"]
    if not (in_title and evidence) or _LACKING.search(meta.title or ""):
        return []
    # What a field names is checked as that field.
    stated = (*meta.versions, *(fix.version or "" for fix in meta.fixed), meta.introduced or "")
    titled = [releases.named(text) for text in in_title]
    among = ReleaseSet.of(*(position for positions in titled for position in positions))
    if not all(titled) or any(p in among for name in stated for p in releases.named(name)):
        return []
    if any(among - found.absent for found in gather(lambda e: presence(index, e, among), evidence)):
        return []
    lack = "lack" if len(in_title) > 1 else "lacks"
    message = f"the title names {series(in_title)}, which {lack} all of the evidence"
    hint = "name a release that has it; `kbgen applies` lists them"
    return [record.problem("prose-version", record.lines.of("title"), message, hint)]


def _parts(version: str) -> tuple[int, ...]:
    number = re.search(_NUMBER, version)
    return tuple(map(int, number[0].split("."))) if number else ()


def _could_follow(parts: tuple[int, ...], known: Iterable[tuple[int, ...]]) -> bool:
    """Whether a source with these versions may soon count so high. 1.0.99 can't follow 1.0.3."""
    highest = map(max, zip_longest(*known, fillvalue=0))
    return all(part <= 2 * most + 20 for part, most in zip(parts, highest, strict=False))


def _is_plain(version: str) -> bool:
    return bool(re.fullmatch(f"[vV]?{_NUMBER}", version))


def _is_written(version: str, scope: Scope, index: SourceIndex) -> bool:
    """Whether upstream itself speaks of it: a release with no tag, or a dependency's version."""
    upstream, store = index.upstream, index.store
    bare = version.lstrip("vV")
    written = re.compile(rf"(?<![\d.]){re.escape(bare)}(?!\d|\.\d)".encode())

    def says(data: bytes) -> bool:
        return bare.encode() in data and bool(written.search(data))

    blobs = [file.blob for file in scope.files if file.source == index.name]
    if upstream.has_history:
        history = upstream.history
        subjects = (m.subject for m in history.messages.values() if bare in m.subject)
        if any(says(text.encode(errors="replace")) and _is_release(text) for text in subjects):
            return True
        for tip in filter(None, map(store.peel, history.mainline[-1:])):
            names = [
                n.decode(errors="replace") for n in store.tree(tip.tree) if _CHANGELOG.match(n)
            ]
            paths = filter(None, (index.source.changelog.path, *names))
            entries = (store.lookup(tip.tree, path) for path in paths)
            blobs += [entry.oid for entry in entries if entry and entry.is_file]
    return says(scope.messages) or any(gather(lambda blob: says(store.text(blob).data), blobs))


def _is_release(subject: str) -> bool:
    return not re.search(r"\bfrom v?\d|\bdeps\b|dependabot", subject)
