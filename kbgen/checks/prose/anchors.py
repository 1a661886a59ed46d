"""The releases and changes that each sentence speaks of, by name or as "this commit"."""

import re
from collections.abc import Container, Iterable, Iterator

from kbgen.checks.prose.change_mentions import NamedChange, changes_in
from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.ties import Anchor
from kbgen.checks.prose.version_mentions import NamedVersion, is_own_name, versions_in
from kbgen.records.permalinks import Link
from kbgen.records.record import Record
from kbgen.records.sentences import Sentence

_THIS_CHANGE = regex(
    r"\b(?:(?:this|the cited) (?:change|patch|fix)|(?:this|the|the cited) "
    r"(?:(?P<commit>commit)|(?P<pull>pull request|merge request|PR)))\b(?! [#!]?\d| that| which)",
    re.I,
)
_THIS_RELEASE = regex(r"\bthis (?:release|version)\b", re.I)
_IT = regex(r"It\b(?! (?:is|was|seems|turns)\b)(?P<also> also)?")
_NO_SUBJECT = regex(r"(?=(?:Add|Remove|Change|Drop|Introduce|Delete|Rename)(?:s|e?d) (?!in |by ))")
_TWO_WORDS_BEFORE = regex(r"(?:(?P<first>\S+) )?(?P<second>\S+) (?:version |release )?$")
_SUBJECT_CHARS = 30
"""An anchor that starts this early, after only the source's name, is the sentence's subject."""


def with_anchors(
    record: Record, sentences: Iterable[Sentence], own_names: Container[str]
) -> Iterator[tuple[Sentence, list[Anchor]]]:
    """Each sentence with its anchors, in the order of the text."""
    noted = _changes_by_note(record)
    above: tuple[Sentence, list[Anchor]] | None = None
    only_change = _only_change(record)
    only_version = _only_version(record)
    is_first_of_body = True
    for sentence in sentences:
        changes = changes_in(sentence, own_names)
        if only_change and any(each.label != only_change.label for each in changes):
            only_change = None
        anchors: list[Anchor] = [*changes]
        for version in versions_in(sentence, own_names):
            if version.is_released:
                anchors.append(_with_own_name(version, sentence, own_names))

        subject: Anchor | None = None
        if sentence.field == "receipts" and sentence.opens_paragraph:
            subject = noted.get(sentence.line)
        elif sentence.field is None and is_first_of_body:
            subject = _only_change(record, alone=True)
        elif above and not sentence.opens_paragraph:
            subject = _subject_for_it(*above, sentence)
        is_first_of_body &= sentence.field is not None or sentence.is_heading
        anchors += _unnamed_subject(sentence, subject)
        if only_change:
            anchors += _this_change(sentence, only_change)
        # A review's note speaks of the release that was reviewed.
        if only_version and sentence.field != "reviews":
            anchors += _this_release(sentence, only_version)
        above = sentence, sorted(anchors, key=lambda anchor: anchor.start)
        yield above


def _with_own_name(
    version: NamedVersion, sentence: Sentence, own_names: Container[str]
) -> NamedVersion:
    """The whole of "Gemini CLI v0.41.0" stands for the release."""
    words = _TWO_WORDS_BEFORE.search(
        sentence.text, max(version.start - _SUBJECT_CHARS, 0), version.start
    )
    if words and words["first"] and is_own_name(words["first"] + words["second"], own_names):
        return version._replace(start=words.start("first"))
    if words and is_own_name(words["second"], own_names):
        return version._replace(start=words.start("second"))
    return version


def _subject_for_it(above: Sentence, anchors: list[Anchor], sentence: Sentence) -> Anchor | None:
    """After "1.2 adds `x`.", "It removes…" may be about `x`; "It also removes…" is not."""
    it = _IT.match(sentence.text)
    if not it or not anchors or (above.code and not it["also"]):
        return None
    is_subject = re.fullmatch(r"(?:Version |Release |Commit )?", above.text[: anchors[0].start])
    return anchors[0] if is_subject and len(anchors) == 1 else None


def _unnamed_subject(sentence: Sentence, subject: Anchor | None) -> Iterator[Anchor]:
    if not subject:
        return
    if isinstance(subject, NamedChange):
        subject = subject._replace(is_asserted=False)
    if _IT.match(sentence.text):
        yield subject._replace(start=0, end=len("It"))
    elif _NO_SUBJECT.match(sentence.text):
        yield subject._replace(start=0, end=0)


def _this_change(sentence: Sentence, change: NamedChange) -> Iterator[NamedChange]:
    for found in _THIS_CHANGE.finditer(sentence.text):
        if found.lastgroup in (None, change.kind) and not sentence.link_at(found.start()):
            yield change._replace(start=found.start(), end=found.end())


def _this_release(sentence: Sentence, version: str) -> Iterator[NamedVersion]:
    for found in _THIS_RELEASE.finditer(sentence.text):
        yield NamedVersion(version, sentence.line, sentence.field, True, *found.span())


def _only_version(record: Record) -> str | None:
    """The one in `versions`, unless the body names another that "this release" may mean."""
    if len(record.meta.versions) != 1:
        return None
    (version,) = record.meta.versions
    in_body = re.findall(r"(?<!\d)\d++(?:\.\d++)+", record.body)
    return version if all(other in version for other in in_body) else None


def _only_change(record: Record, alone: bool = False) -> NamedChange | None:
    """The one commit or pull request that it cites. With `alone`, it must cite nothing else."""
    links = [citation.link for citation in (*record.citations, *record.range_citations)]
    changes = {_as_change(record, link) for link in links if alone or link.traits.has_diff}
    return changes.pop() if len(changes) == 1 else None


def _changes_by_note(record: Record) -> dict[int, NamedChange | None]:
    """The change that each receipt cites, by the line of its note."""
    links = {citation.receipt.url: citation.link for citation in record.citations}
    changes = {}
    for position, receipt in enumerate(record.meta.receipts):
        if receipt.note and receipt.url in links:
            line = record.lines.of(*record.lines.item("receipts", position), "note")
            change = _as_change(record, links[receipt.url])
            # Where several receipts share a line, it can't be told whose note a sentence is in.
            changes[line] = None if line in changes else change
    return changes


def _as_change(record: Record, link: Link) -> NamedChange | None:
    if (
        not link.traits.has_diff
        or link.whole_tree
        or not link.source
        or link.source != record.source
    ):
        return None
    return NamedChange("pull" if link.kind == "pull" else "commit", link.ref)
