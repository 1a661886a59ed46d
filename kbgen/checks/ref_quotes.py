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
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.versions import read_tag
from kbgen.results import Excerpt
from kbgen.tracking.changelogs import ChangelogFile, changelogs_in, default_tip
from kbgen.tracking.diff_quotes import find_in_diff
from kbgen.tracking.quotes import cuts_a_word, find_quote, find_rendered_quote, undecodable
from kbgen.tracking.sections import Section

_MOST_MERGED = 250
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


def find_in_ref(source_index: SourceIndex, link: Link, quote: str) -> QuoteLookup:
    """Look in what a link to a commit, pull request or tag cites. Raises UnavailableError."""
    upstream = source_index.upstream
    if link.kind == "tag":
        return _in_release(upstream, link.ref, quote)
    if link.kind == "pull":
        number = int(link.ref)
        return _in_pull(upstream, number, source_index.messages.pulls.get(number), quote)
    if link.kind != "commit":
        raise UnavailableError("a quote can't be checked in a comparison", "cite one commit")
    found = upstream.locate(link.ref)
    if not found.commit:
        raise found.fault or UnavailableError(f"upstream has no commit {link.ref}")
    commit = found.commit.commit
    return _in_commit(upstream.store, commit, [], f"commit {commit[:7]}", quote)


def _in_pull(upstream: Upstream, number: int, landing: str | None, quote: str) -> QuoteLookup:
    history, head = upstream.history, upstream.refs.pulls.get(number)
    name = f"pull request {number}"
    if not landing and head in history.landed:
        assert head
        merge = history.mainline[history.landed[head]]
        landing = merge if head in history.parents[merge][1:] else None
    if landing:
        merged = history.merged_by(landing, _MOST_MERGED)
        found = _in_commit(upstream.store, landing, merged, name, quote)
        if found.excerpt or merged or len(history.parents[landing]) < 2:
            return found._replace(hint=found.hint or _PAGE_HINT)
    elif head and upstream.store.kind(head):
        found = _in_commit(upstream.store, head, [], name, quote)
        if found.excerpt:
            return found
    reason = f"the quote was not found, but git doesn't show every commit of {name}"
    raise UnavailableError(reason, "cite the commit that has it")


def _in_commit(
    store: Store, commit: str, merged: Sequence[str], name: str, quote: str
) -> QuoteLookup:
    """A merge changes what it brought to its first parent, as forges show it."""
    in_messages = []
    messages = {each: _parts(store, each)[1] for each in (commit, *merged)}
    for each, message in messages.items():
        if place := find_quote(quote, message):
            excerpt = Excerpt(1, tuple(message.split("\n")), place, "message")
            in_messages.append(QuoteLookup(excerpt, f"the message of commit {each[:7]}"))
    if whole := next((found for found in in_messages if found.is_whole), None):
        return whole

    parent = re.search(r"^parent (\w+)$", _parts(store, commit)[0], re.M)
    if parent and not store.kind(parent[1]):
        reason = "the commit's parent is not at hand, so what it changed can't be told"
        raise UnavailableError(reason, "use a full clone, or leave out --repo")
    before, after = store.peel(parent[1]) if parent else None, store.peel(commit)
    assert after
    trees = before.tree if before else store.empty_tree, after.tree
    match = find_in_diff(store, *trees, quote)
    if match and match.side != " ":
        does = "adds to" if match.side == "+" else "removes from"
        return QuoteLookup(match.excerpt, f"the lines that {name} {does} {match.excerpt.path}")
    if in_messages:
        return in_messages[0]
    if fault := undecodable(quote, "".join(messages.values())):
        raise fault
    hint = None
    unsigned = re.sub(r"^[-+]", "", quote, flags=re.M)
    if match:
        hint = f"it is in {match.excerpt.path}, in lines that stay as they were: cite those lines"
    elif unsigned != quote and unsigned.strip() and find_in_diff(store, *trees, unsigned):
        hint = "leave out the + or - that starts each line of a diff"
    return QuoteLookup(None, f"the message of {name}, or the lines that it adds or removes", hint)


def _in_release(upstream: Upstream, tag: str, quote: str) -> QuoteLookup:
    if tag not in upstream.refs.tags:
        raise UnavailableError(f"no tag {tag} is at hand", upstream.why_unsure.hint)
    store, oid = upstream.store, upstream.refs.tags[tag]
    annotation = _parts(store, oid)[1] if store.kind(oid) == "tag" else ""
    annotation = _SIGNATURE.sub("", annotation).rstrip()
    in_tag = None
    if place := find_rendered_quote(quote, annotation):
        excerpt = Excerpt(1, tuple(annotation.split("\n")), place, "message")
        if (in_tag := QuoteLookup(excerpt, f"the annotation of the tag {tag}")).is_whole:
            return in_tag

    has_changelog, searched, hint = False, None, _PAGE_HINT
    for changelog, sections in _release_notes(upstream, tag):
        has_changelog = True
        if sections:
            searched = f"the section for {sections[0].version} in {changelog.path}"
            if found := changelog.find(quote, sections):
                return QuoteLookup(found[0][1], searched)
            if fault := undecodable(quote, "".join(changelog.lines)):
                raise fault
            for section, _ in changelog.find(quote, changelog.sections)[:1]:
                hint = f"it is under {section.version or 'the unreleased changes'}"
    if in_tag:
        return in_tag
    if searched:
        return QuoteLookup(None, f"the tag {tag}, or {searched}", hint)
    # An annotation that only repeats the name is not where a release's notes are kept.
    if not has_changelog and _ONLY_A_NAME.sub("", annotation.replace(tag, "")):
        return QuoteLookup(None, f"the annotation of the tag {tag}", hint)
    raise UnavailableError(
        f"the quote is not in the tag, and no changelog section for {tag} was found",
        f"give the source's `changelog` path in kbgen.yml; {_PAGE_HINT}",
    )


def _release_notes(upstream: Upstream, tag: str) -> Iterator[tuple[ChangelogFile, list[Section]]]:
    """At the tag, then on the default branch, where notes are often written or mended later."""
    rules, stated = upstream.source.tags, upstream.source.changelog.path
    series, version, _ = read_tag(tag, rules)
    package = series.rstrip("-_/@.")
    read = (read_tag(name, rules) for name in upstream.refs.tags)
    is_one_of_several = package and any(
        other.series != series and other.kind == "stable" for other in read
    )
    for commit in upstream.tags.get(tag), default_tip(upstream):
        if not commit:
            continue
        own = _own_changelog(upstream.store, commit.tree, package) if is_one_of_several else None
        for changelog in changelogs_in(upstream.store, commit.tree, own or stated):
            sections = changelog.sections_for(version)
            if is_one_of_several and not own:
                sections = [each for each in sections if changelog.is_about(each, package)]
            yield changelog, sections


def _own_changelog(store: Store, tree: str, package: str) -> str | None:
    """In a monorepo, the one changelog whose folder has the package's name."""
    folder = re.sub(r"[^\w.-]", "?", package.rpartition("/")[2])
    paths = list(diffs.files(store, tree, [f":(glob,icase)**/{folder}/CHANGELOG.md"]))
    return paths[0] if len(paths) == 1 else None


def _parts(store: Store, oid: str) -> tuple[str, str]:
    """The header and the message of a commit or an annotated tag."""
    if not (found := store.read(oid)):
        raise store.damage()
    header, _, message = decode(found[1]).partition("\n\n")
    return header, message.replace("\r\n", "\n").rstrip()
