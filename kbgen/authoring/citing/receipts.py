"""A pinned receipt from a checkout's lines, an address, a phrase, or the name of a change."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote as escape

from kbgen.authoring.citing.citer import Citer, address_in
from kbgen.authoring.citing.passages import CitedLines, Wanted, find_passage
from kbgen.authoring.citing.web_pages import cite_web_page
from kbgen.authoring.resolve_ref import RefError, pinned_url, release_tag, resolve, resolve_link
from kbgen.errors import KbgenError
from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.git.worktree import Worktree
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import did_you_mean
from kbgen.records.config import CONFIG_NAME
from kbgen.records.permalinks import Link, file_url, place_label

# As editors, grep, git and forges write them: `:10-20`, `:10:5`, `:10:`, `:10,20`, `#L10C1-L20C5`.
_LINE = r"L?(\d{1,9})(?:[:C]\d+)?"
_LINES = re.compile(rf"(.+?)[:#]{_LINE}(?:(?:[-,\u2013]|\.\.){_LINE})?:?", re.S | re.A | re.I)
_BEFORE_NAME = "::"
_COMMIT_ID = re.compile("[0-9a-f]{7,64}", re.I)


class NewReceipt(NamedTuple):
    url: str
    quote: str | None = None
    versions: tuple[str, ...] = ()
    """For a changelog's page, the section that is meant."""


def cite_receipt(citer: Citer, target: str, quote: str | None) -> NewReceipt:
    """`target` is an address, a path with lines or a name, a commit, a release, `#12` or empty."""
    if quote is not None and not quote.strip():
        raise KbgenError("--quote is empty")
    if not target and not quote:
        hint = "give PATH:FIRST-LAST, PATH::NAME, an address, or --quote PHRASE"
        raise KbgenError("say what to cite", hint)
    if url := address_in(target) or citer.pull_url(target):
        return _from_address(citer, citer.link(url), quote)
    wanted = _wanted(target, quote)
    if tree := citer.checkout_with(wanted.path):
        return _from_checkout(citer, tree, wanted)
    is_on_disk = wanted.path.startswith(("/", "../", "./"))
    if is_on_disk or (target and not citer.base.config.sources):
        raise KbgenError(f"{wanted.path} is not a file in a checkout of a source")
    return _from_source(citer, wanted)


def _wanted(target: str, quote: str | None) -> Wanted:
    if Path(target).is_file():
        return Wanted(target, quote=quote)
    if _BEFORE_NAME in target:
        path, _, name = target.partition(_BEFORE_NAME)
        if not path or not name.strip():
            raise KbgenError(f"{target} is not a file and a name", "write PATH::NAME")
        return Wanted(path, quote=quote, name=name)
    if match := _LINES.fullmatch(target):
        path, first, last = match.groups()
        start, end = sorted((int(first), int(last or first)))
        return Wanted(path, start, end, quote)
    if Path(target.rpartition(":")[0]).is_file() and not Path(target).exists():
        hint = "write PATH:FIRST-LAST, or PATH::NAME for a definition"
        raise KbgenError(f"{target} is not one range of lines", hint)
    return Wanted(target, quote=quote)


def _from_checkout(citer: Citer, tree: Worktree, wanted: Wanted) -> NewReceipt:
    place = Path(wanted.path).resolve() if wanted.path else tree.top
    commit = citer.commit_in(tree)
    with tree.store() as store:
        peeled = store.peel(commit)
        assert peeled
        path = "/".join(place.relative_to(tree.top).parts)
        snapshot = Snapshot(peeled.tree, commit)
        passage = find_passage(store, snapshot, wanted._replace(path=path), exact=True)
    # A phrase in a folder, or a name in a given release, was not read from a file on disk.
    if place.is_file() and not (wanted.name and citer.scope.at):
        _refuse_local_changes(passage, BlobText("", place.read_bytes()), commit)
    return _of_passage(citer, passage, citer.home_of_checkout(tree, commit), commit)


def _from_source(citer: Citer, wanted: Wanted) -> NewReceipt:
    source = citer.source()
    home = citer.home_of(source)
    may_name_a_change = wanted.path and wanted.start is None and not wanted.name
    with citer.upstream(source) as upstream:
        change_url = None
        if may_name_a_change and not citer.scope.at:
            change_url = _change_url(citer, upstream, home, wanted.path)
        if not change_url:
            commit = citer.commit_at(upstream, citer.ref(source))
            passage = _read(citer, upstream, commit, wanted, exact=False)
            return _of_passage(citer, passage, home, commit)
    return _from_address(citer, citer.link(change_url), wanted.quote)


def _change_url(citer: Citer, upstream: Upstream, home: str, name: str) -> str | None:
    """The link to the release or the commit that a bare name is of, if it is of one."""
    if re.search(r"\d", name) and (tag := release_tag(upstream, name)):
        return f"{home}/{citer.forge_at(home).tag.format(tag=escape(tag))}"
    if _COMMIT_ID.fullmatch(name):
        return citer.commit_url(home, resolve(upstream, name).commit)
    return None


def _from_address(citer: Citer, link: Link, quote: str | None) -> NewReceipt:
    quote = quote and " ".join(quote.split())
    if not link.traits.in_repository:
        if link.source:
            return _from_changelog_page(citer, link.url, link.source, quote)
        cite_web_page(citer, link.url, quote)
        return NewReceipt(link.url, quote)
    if citer.scope.at:
        raise KbgenError("an address names its own commit", "give --at with a path instead")
    if quote and not link.traits.takes_quote:
        hint = "cite lines, a commit, a pull request or a release, or use --note instead"
        raise KbgenError("a folder or a comparison can't have a quote", hint)
    if not link.source:
        if link.unpinned:
            hint = f"add it under `sources` in {CONFIG_NAME}"
            raise KbgenError(f"{link.home} is not a declared source, so it is never fetched", hint)
        citer.warn_undeclared(link.home)
        return NewReceipt(link.url, quote)
    receipt = NewReceipt(link.url, quote)
    if link.traits.names_commit:
        with citer.upstream(link.source) as upstream:
            receipt = _pinned(citer, upstream, link, quote)
    elif link.kind == "tag" and not quote:
        with citer.upstream(link.source) as upstream:
            _check_tag(citer, upstream, link.ref)
    # Lines were just read, and a commit or a tag was just found. The rest is for `verify` to say.
    if link.kind in ("pull", "compare") or (quote and link.traits.is_change):
        citer.trial(link.source, {"receipts": [_as_written(receipt.url, quote)]})
    return receipt


def _from_changelog_page(citer: Citer, url: str, name: str, quote: str | None) -> NewReceipt:
    """A page that shows a source's changelog stands for one release's section of it."""
    record, at = citer.scope.record, citer.scope.at
    versions: tuple[str, ...] = ()
    if at:
        versions = (at,)
    elif record and record.source == name:
        versions = record.meta.versions
    if not (versions or quote):
        hint = "give its version with --at, or its words with --quote"
        raise KbgenError("say which release's entry this is", hint)
    citer.trial(name, {"versions": versions, "receipts": [_as_written(url, quote)]})
    if record and record.meta.versions == versions:
        return NewReceipt(url, quote)
    return NewReceipt(url, quote, versions)


def _as_written(url: str, quote: str | None) -> object:
    return {"url": url, "quote": quote} if quote else url


def _check_tag(citer: Citer, upstream: Upstream, name: str) -> None:
    if name in upstream.refs.tags:
        return
    if upstream.can_prove_absence:
        hint = did_you_mean(name, upstream.refs.tags) or "check the name, or cite a commit"
        raise RefError(f"upstream has no tag `{name}`", hint)
    citer.warnings.append(f"upstream may not have `{name}`: {upstream.why_unsure.reason}")


def _pinned(citer: Citer, upstream: Upstream, link: Link, quote: str | None) -> NewReceipt:
    found, path = resolve_link(upstream, link)
    if found.kind != "commit":
        citer.notes.append(f"{found.name} is at {found.commit[:12]}")
    if link.kind in ("commit", "tree") or not path:
        citer.warn_unless_upstream(upstream, found.commit)
        return NewReceipt(pinned_url(link, found.name, found.commit, path), quote)
    path, _, name = path.partition(_BEFORE_NAME)
    wanted = Wanted(path, link.start, link.end, quote, name or None)
    passage = _read(citer, upstream, found.commit, wanted, exact=True)
    url = link.moved(found.commit, path, passage.start, passage.end)
    return _quoting(citer, passage, url)


def _read(citer: Citer, upstream: Upstream, commit: str, wanted: Wanted, exact: bool) -> CitedLines:
    located = upstream.locate(commit)
    if located.commit:
        citer.warn_unless_upstream(upstream, commit)
        return find_passage(upstream.store, located.snapshot, wanted, exact)
    if located.state == "missing":
        raise RefError(f"upstream has no commit {commit[:12]}", "push it, or cite another")
    snapshot = upstream.package_for(commit, located.fault or upstream.why_unsure)
    citer.warnings.append(f"git could not be read, so this is from {snapshot.label}")
    return find_passage(upstream.store, snapshot, wanted, exact)


def _of_passage(citer: Citer, passage: CitedLines, home: str, commit: str) -> NewReceipt:
    url = file_url(home, commit, passage.path, passage.start, passage.end, citer.forge_at(home))
    return _quoting(citer, passage, url)


def _quoting(citer: Citer, passage: CitedLines, url: str) -> NewReceipt:
    if passage.definition:
        place = place_label(passage.path, passage.start, passage.end)
        citer.notes.append(f"`{passage.definition}` is {place}")
    if passage.start and not passage.quote:
        citer.warnings.append("the lines hold no words to quote")
    return NewReceipt(url, passage.quote)


def _refuse_local_changes(passage: CitedLines, on_disk: BlobText, commit: str) -> None:
    """The user read the file on disk, so the commit must have the same where it is cited."""
    start, end = passage.start, passage.end
    if not start or not end:
        is_same = on_disk.lines == passage.text.lines
        what = f"{passage.path} differs"
    elif passage.definition:
        # Edits elsewhere in the file may have moved it, which does no harm.
        is_same = b"\n".join(passage.text.cut(start, end)) in b"\n".join(on_disk.lines)
        what = f"`{passage.definition}` in {passage.path} differs"
    else:
        is_same = on_disk.cut(start, end) == passage.text.cut(start, end)
        what = f"lines {start}-{end} of {passage.path} differ"
    if not is_same:
        hint = "a receipt cites what upstream has: stash your changes, or check that commit out"
        raise KbgenError(f"{what} from commit {commit[:12]}", hint)
