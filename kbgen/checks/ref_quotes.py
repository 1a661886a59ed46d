"""Finding a quote in a commit, a pull request or a release."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.permalinks import Link
from kbgen.releases.pull_requests import pull_evidence
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.versions import read_tag
from kbgen.results import Excerpt
from kbgen.tracking.changelogs import ChangelogFile, changelogs_in, default_tip
from kbgen.tracking.diff_quotes import find_in_diff
from kbgen.tracking.quotes import cuts_a_word, find_quote, find_rendered_quote, undecodable
from kbgen.tracking.sections import Section

_MOST_MERGED = 250
"""A merge of more commits is a branch being brought up to date, and their messages aren't read."""
_SIGNATURE = re.compile(r"^-----BEGIN [A-Z ]+-----$.*", re.M | re.S)
_ONLY_A_NAME = re.compile(r"\b(?:version|release|tag|v?\d[\w.-]*)\b|\W", re.I)
_PAGE_HINT = "the words on a forge's own page are not in git: put those in `note`"


class QuoteLookup(NamedTuple):
    excerpt: Excerpt | None
    """None if the quote is proved not to be there."""
    where: str
    """Where it is, or else all that was searched: "the message of commit 1a2b3c4"."""
    hint: str | None = None

    @property
    def is_whole(self) -> bool:
        excerpt = self.excerpt
        return bool(excerpt and excerpt.quote and not cuts_a_word(excerpt.text, excerpt.quote))


def find_in_ref(index: SourceIndex, link: Link, quote: str) -> QuoteLookup:
    """Look in what a link to a commit, pull request or tag cites. Raises UnavailableError."""
    upstream = index.upstream
    if link.kind == "tag":
        return _in_release(upstream, link.ref, quote)
    if link.kind == "pull":
        return _in_pull(index, int(link.ref), quote)
    if link.kind != "commit":
        raise UnavailableError("a quote can't be checked in a comparison", "cite one commit")
    found = upstream.locate(link.ref)
    if not found.commit:
        raise found.fault or UnavailableError(f"upstream has no commit {link.ref}")
    commit = found.commit.commit
    return _in_commit(upstream.store, commit, [], f"commit {commit[:7]}", quote)


def landing_commit(index: SourceIndex, number: int) -> str | None:
    """The one commit whose diff is a whole pull request: its squash or its merge.

    None if it was rebased, fast-forwarded or not merged. Raises UnavailableError.
    """
    evidence = pull_evidence(index, number)
    if not evidence or evidence.earlier:
        return None
    is_fast_forwarded = evidence.commit == index.upstream.refs.pulls.get(number)
    if is_fast_forwarded and number not in index.messages.pulls:
        return None
    return evidence.commit


def message_of(store: Store, oid: str) -> str:
    """A commit's or an annotated tag's."""
    return _header_and_message(store, oid)[1]


def _in_pull(index: SourceIndex, number: int, quote: str) -> QuoteLookup:
    store, history = index.store, index.upstream.history
    head = index.upstream.refs.pulls.get(number)
    name = f"pull request {number}"
    if landing := landing_commit(index, number):
        merged = history.merged_by(landing, _MOST_MERGED)
        found = _in_commit(store, landing, merged, name, quote)
        is_squashed = len(history.parents[landing]) < 2
        if found.excerpt or merged or is_squashed:
            return found._replace(hint=found.hint or _PAGE_HINT)
    elif (last := index.messages.pulls.get(number, head)) and store.kind(last):
        found = _in_commit(store, last, [], name, quote)
        if found.excerpt:
            return found
    reason = f"the quote was not found, but git doesn't show every commit of {name}"
    raise UnavailableError(reason, "cite the commit that has it")


def _in_commit(
    store: Store, commit: str, merged: Sequence[str], name: str, quote: str
) -> QuoteLookup:
    """Whole words in a message come first, then the diff, then part of a word in a message."""
    messages = {each: message_of(store, each) for each in (commit, *merged)}
    in_messages = []
    for each, message in messages.items():
        if place := find_quote(quote, message):
            where = f"the message of commit {each[:7]}"
            in_messages.append(QuoteLookup(_message_excerpt(message, place), where))
    for found in in_messages:
        if found.is_whole:
            return found

    before, after = _trees_around(store, commit)
    match = find_in_diff(store, before, after, quote)
    if match and match.side != " ":
        does = "adds to" if match.side == "+" else "removes from"
        return QuoteLookup(match.excerpt, f"the lines that {name} {does} {match.excerpt.path}")
    if in_messages:
        return in_messages[0]
    if fault := undecodable(quote, "".join(messages.values())):
        raise fault

    hint = None
    without_signs = re.sub(r"^[-+]", "", quote, flags=re.M)
    has_signs = without_signs != quote and without_signs.strip()
    if match:
        hint = f"it is in {match.excerpt.path}, in lines that stay as they were: cite those lines"
    elif has_signs and find_in_diff(store, before, after, without_signs):
        hint = "leave out the + or - that starts each line of a diff"
    return QuoteLookup(None, f"the message of {name}, or the lines that it adds or removes", hint)


def _trees_around(store: Store, commit: str) -> tuple[str, str]:
    """A merge changes what it brought to its first parent, as forges show it."""
    after = store.peel(commit)
    assert after
    header, _ = _header_and_message(store, commit)
    parent = re.search(r"^parent (\w+)$", header, re.M)
    if not parent:
        return store.empty_tree, after.tree
    if not store.kind(parent[1]):
        reason = "the commit's parent is not at hand, so what it changed can't be told"
        raise UnavailableError(reason, "use a full clone, or leave out --repo")
    before = store.peel(parent[1])
    assert before
    return before.tree, after.tree


def _in_release(upstream: Upstream, tag: str, quote: str) -> QuoteLookup:
    """Whole words in the annotation come first, then the changelog, then part of a word."""
    annotation = _annotation(upstream, tag)
    in_annotation = None
    if place := find_rendered_quote(quote, annotation):
        excerpt = _message_excerpt(annotation, place)
        in_annotation = QuoteLookup(excerpt, f"the annotation of the tag {tag}")
        if in_annotation.is_whole:
            return in_annotation

    has_changelog = False
    searched = None
    hint = _PAGE_HINT
    for changelog, sections in _release_notes(upstream, tag):
        has_changelog = True
        if not sections:
            continue
        searched = f"the section for {sections[0].version} in {changelog.path}"
        if found := changelog.find(quote, sections):
            return QuoteLookup(found.excerpt, searched)
        if fault := undecodable(quote, "".join(changelog.lines)):
            raise fault
        if elsewhere := changelog.find(quote, changelog.sections):
            hint = f"it is under {elsewhere.section.title}"

    if in_annotation:
        return in_annotation
    if searched:
        return QuoteLookup(None, f"the tag {tag}, or {searched}", hint)
    # An annotation that only repeats the name is not where a release's notes are kept.
    if not has_changelog and _ONLY_A_NAME.sub("", annotation.replace(tag, "")):
        return QuoteLookup(None, f"the annotation of the tag {tag}", hint)
    raise UnavailableError(
        f"the quote is not in the tag, and no changelog section for {tag} was found",
        f"give the source's `changelog` path in kbgen.yml; {_PAGE_HINT}",
    )


def _annotation(upstream: Upstream, tag: str) -> str:
    """Without its signature. A lightweight tag has none."""
    oid = upstream.refs.tags.get(tag)
    if not oid:
        raise UnavailableError(f"no tag {tag} is at hand", upstream.why_unsure.hint)
    if upstream.store.kind(oid) != "tag":
        return ""
    return _SIGNATURE.sub("", message_of(upstream.store, oid)).rstrip()


def _release_notes(upstream: Upstream, tag: str) -> Iterator[tuple[ChangelogFile, list[Section]]]:
    """At the tag, then on the default branch, where notes are often written or mended later."""
    version = read_tag(tag, upstream.source.tags).version
    package = _package_in_monorepo(upstream, tag)
    for commit in filter(None, (upstream.tags.get(tag), default_tip(upstream))):
        own_path = _own_changelog(upstream.store, commit.tree, package) if package else None
        path = own_path or upstream.source.changelog.path
        for changelog in changelogs_in(upstream.store, commit.tree, path):
            sections = changelog.sections_for(version)
            if package and not own_path:
                sections = [each for each in sections if changelog.is_about(each, package)]
            yield changelog, sections


def _package_in_monorepo(upstream: Upstream, tag: str) -> str | None:
    """`@acme/cli` for `@acme/cli@1.0.0`, if other packages have releases too."""
    rules = upstream.source.tags
    series = read_tag(tag, rules).series
    for name in upstream.refs.tags if series else ():
        other = read_tag(name, rules)
        if other.series != series and other.kind == "stable":
            return series.rstrip("-_/@.") or None
    return None


def _own_changelog(store: Store, tree: str, package: str) -> str | None:
    """In a monorepo, the one changelog whose folder has the package's name."""
    folder = re.sub(r"[^\w.-]", "?", package.rpartition("/")[2])
    paths = list(diffs.files(store, tree, [f":(glob,icase)**/{folder}/CHANGELOG.md"]))
    return paths[0] if len(paths) == 1 else None


def _message_excerpt(message: str, place: tuple[int, int]) -> Excerpt:
    return Excerpt(1, tuple(message.split("\n")), place, "message")


def _header_and_message(store: Store, oid: str) -> tuple[str, str]:
    if not (found := store.read(oid)):
        raise store.damage()
    header, _, message = decode(found[1]).partition("\n\n")
    return header, message.replace("\r\n", "\n").rstrip()
