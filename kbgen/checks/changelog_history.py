"""What may show that a changelog entry's change was undone: its commits, and later entries."""

import re
from collections.abc import Sequence

from kbgen.checks.prose.changelog_notes import kind_of
from kbgen.checks.prose.tied_names import tied_name
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence
from kbgen.releases.pull_requests import pull_evidence
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import ChangelogFile, read_changelog
from kbgen.tracking.sections import Section

_COMMIT = re.compile(r"(?<![\w-])(?=[0-9a-f]*\d)[0-9a-f]{7,64}(?![\w-])")
_NUMBER = re.compile(r"(?:(?<![\w/])[#!]|\bPR |\bGH-|:pr:`|:issue:`)(\d{1,9})\b")
_ADDRESS = re.compile(r"https?://[^\s)>]+")
_PULL_ADDRESS = re.compile(r"/(?:pulls?|merge_requests|pull-requests)/(\d{1,9})\b")
_CODE_SPAN = re.compile(r"`+([^`\n]{1,200})`+")
# Such an entry names the change that it mends or undoes, which isn't its own.
_OF_ANOTHER_CHANGE = re.compile(
    r"\b(?:revert|undo|roll(?:s|ed)? ?back|regress|follow[- ]?up|broke|"
    r"(?:introduced|caused|added) (?:in|by))",
    re.I,
)
_UNDOES = re.compile(r"\b(?:revert(?:s|ed)?|undo(?:es|ne)?|undid|roll(?:s|ed)? ?back)\b", re.I)
_MOST_UNLISTED = 30
"""A backport is released shortly before its original, so older releases aren't read."""
_MOST_NAMED = 5
"""Lines that name more changes are a list of entries, and no one change decides them."""


def changes_named(index: SourceIndex, entry: str) -> tuple[tuple[str, ...], ...]:
    """The commits of each commit or pull request that an entry names. Raises UnavailableError."""
    if _OF_ANOTHER_CHANGE.search(entry) or not index.upstream.has_history:
        return ()
    changes: list[tuple[str, ...]] = []
    for name in _COMMIT.findall(entry):
        matches = index.upstream.history.starting_with(name)
        if len(matches) == 1:
            changes.append((matches[0],))
    for number in _numbers(index, entry):
        try:
            pull = pull_evidence(index, number)
        except UnavailableError:
            # Git doesn't show where it began, but its last commit can still be asked about.
            pull = Evidence("commit", index.upstream.refs.pulls.get(number))
        if pull and pull.commit:
            changes.append((*pull.earlier, pull.commit))
    named = tuple(dict.fromkeys(changes))
    return named if len(named) <= _MOST_NAMED else ()


def undone_in(
    index: SourceIndex, latest: ChangelogFile, entry: str, versions: Sequence[str]
) -> tuple[str, ...]:
    """The later versions with an entry that reverts this one, or removes a name that it adds."""
    order_of = index.releases.order_of
    own = max(filter(None, map(order_of, versions)), default=None)
    later = []
    for section in latest.sections:
        order = order_of(section.version) if section.version and section.released else None
        if own and order and order > own:
            later.append(section)

    spans = _CODE_SPAN.findall(entry)[: _MOST_NAMED * 2]
    names = [tied.pattern() for span in spans if (tied := tied_name(span, [index.name]))]
    numbers = set(_numbers(index, entry))
    undoing = []
    for other in latest.entries(later, _UNDOES):
        text = other.excerpt.text
        is_named = numbers & set(_numbers(index, text)) or any(name.search(text) for name in names)
        if is_named or _is_repeated_in(entry, text):
            undoing.append(other)
    for name in names:
        if kind_of(entry, name) == "adds":
            mentions = latest.entries(later, name)
            undoing += (each for each in mentions if kind_of(each.excerpt.text, name) == "removes")
    return tuple(dict.fromkeys(each.section.title for each in undoing))


def backported_in(
    index: SourceIndex, changelog: ChangelogFile, lines: Sequence[str], version: str
) -> list[Section]:
    """The entry's sections in the changelogs of earlier releases that this one doesn't list.

    A maintenance branch's notes often never reach the default branch. Raises UnavailableError.
    """
    releases = index.releases
    own = releases.named(version)
    if not own:
        return []
    earlier = (releases.stable & releases.tagged).before(own[0])
    unlisted = [each for each in earlier if not changelog.sections_for(releases[each].version)]
    blobs = index.file_versions.blobs(changelog.path, ReleaseSet.of(*unlisted[-_MOST_UNLISTED:]))
    index.store.require(blobs)
    sections = []
    for blob in blobs:
        theirs = read_changelog(changelog.path, index.store.text(blob))
        sections += theirs.repeating(lines)
    return sections


def _is_repeated_in(entry: str, other: str) -> bool:
    """As in `Revert "Cap the retries"`."""
    words = " ".join(re.findall(r"[a-z]+", _ADDRESS.sub("", entry).lower()))
    return " " in words and words in " ".join(re.findall(r"[a-z]+", other.lower()))


def _numbers(index: SourceIndex, entry: str) -> list[int]:
    """Of issues and pull requests. One in a link to another repository is not the source's."""
    home = (index.source.home or "").lower()
    own: list[str] = []
    foreign: list[str] = []
    for address in _ADDRESS.findall(entry):
        if home and address.lower().startswith(f"{home}/"):
            own += _PULL_ADDRESS.findall(address)
        else:
            foreign += re.findall(r"\d+", address.rpartition("/")[2])
    bare = [number for number in _NUMBER.findall(entry) if number not in foreign]
    return [int(number) for number in dict.fromkeys((*own, *bare))]
