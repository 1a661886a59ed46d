"""A pinned receipt from a checkout's lines, an address, a phrase, or the name of a change."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote as escape

from kbgen.authoring.citing.citer import Citer, address_in
from kbgen.authoring.citing.passages import CitedLines, Wanted, find_passage
from kbgen.authoring.resolve_ref import RefError, pinned_url, release_tag, resolve, resolve_link
from kbgen.errors import KbgenError
from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.git.worktree import Worktree
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import did_you_mean
from kbgen.records.config import CONFIG_NAME
from kbgen.records.permalinks import Link, file_url
from kbgen.tracking.page_quotes import is_whole, passage_in

# As editors, grep, git and forges write them: `:10-20`, `:10:5`, `:10:`, `:10,20`, `#L10C1-L20C5`.
_LINE = r"L?(\d{1,9})(?:[:C]\d+)?"
_LINES = re.compile(rf"(.+?)[:#]{_LINE}(?:(?:[-,\u2013]|\.\.){_LINE})?:?", re.S | re.A | re.I)
_COMMIT_ID = re.compile("[0-9a-f]{7,64}", re.I)


class NewReceipt(NamedTuple):
    url: str
    quote: str | None = None
    versions: tuple[str, ...] = ()
    """For a changelog's page, the section that is meant."""


def cite_receipt(citer: Citer, target: str, quote: str | None) -> NewReceipt:
    """`target` is an address, a path with or without lines, a commit, a release, `#12` or empty."""
    if quote is not None and not quote.strip():
        raise KbgenError("--quote is empty")
    if not target and not quote:
        raise KbgenError("say what to cite", "give PATH:FIRST-LAST, an address, or --quote PHRASE")
    if url := address_in(target) or citer.pull_url(target):
        return _from_address(citer, citer.link(url), quote)
    wanted = Wanted(target, quote=quote)
    if (match := _LINES.fullmatch(target)) and not Path(target).is_file():
        start, end = sorted((int(match[2]), int(match[3] or match[2])))
        wanted = Wanted(match[1], start, end, quote)
    elif Path(target.rpartition(":")[0]).is_file() and not Path(target).exists():
        raise KbgenError(f"{target} is not one range of lines", "write PATH:FIRST-LAST")
    if tree := citer.checkout_with(wanted.path):
        return _from_checkout(citer, tree, wanted)
    if wanted.path.startswith(("/", "../", "./")) or (target and not citer.base.config.sources):
        raise KbgenError(f"{wanted.path} is not a file in a checkout of a source")
    return _from_source(citer, wanted)


def _from_checkout(citer: Citer, tree: Worktree, wanted: Wanted) -> NewReceipt:
    place = Path(wanted.path).resolve() if wanted.path else tree.top
    at = citer.scope.at or "HEAD"
    commit = tree.commit(at, f"v{at}", at.removeprefix("v"))
    with tree.store() as store:
        peeled = store.peel(commit)
        assert peeled
        path = "/".join(place.relative_to(tree.top).parts)
        snapshot = Snapshot(peeled.tree, commit)
        passage = find_passage(store, snapshot, wanted._replace(path=path), exact=True)
    # Only a file that was named was read on disk; a phrase is sought in the commit itself.
    if place.is_file():
        _refuse_local_changes(passage, BlobText("", place.read_bytes()), commit)
    return _of_passage(citer, passage, citer.home_of_checkout(tree, commit), commit)


def _from_source(citer: Citer, wanted: Wanted) -> NewReceipt:
    name = citer.source()
    home, at = citer.home_of(name), citer.ref(name)
    with citer.upstream(name) as upstream:
        is_bare_name = wanted.path and wanted.start is None and not citer.scope.at
        if not (is_bare_name and (url := _change_url(citer, upstream, home, wanted.path))):
            found = resolve(upstream, at)
            passage = _read(citer, upstream, found.commit, wanted, exact=False)
            if found.kind != "commit":
                what = "the default branch" if at == "HEAD" else at
                citer.notes.append(f"{what} is at {found.commit[:12]}")
            return _of_passage(citer, passage, home, found.commit)
    return _from_address(citer, citer.link(url), wanted.quote)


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
        return _from_web_page(citer, link.url, quote)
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
    if link.kind in ("pull", "compare") or (quote and link.kind in ("commit", "tag")):
        citer.trial(link.source, {"receipts": [_as_written(receipt.url, quote)]})
    return receipt


def _from_web_page(citer: Citer, url: str, quote: str | None) -> NewReceipt:
    if citer.scope.at:
        hint = "if it shows a changelog, list it in that source's `changelog.urls`"
        raise KbgenError("--at doesn't apply to a web page", hint)
    unsaved = "this is a web page, which git can't check"
    if not quote:
        citer.warnings.append(f"{unsaved}; with --quote, kbgen saves a copy to check it by")
    elif not (citer.base.root / CONFIG_NAME).exists():
        citer.warnings.append(f"{unsaved}, and there is no knowledge base here to save a copy in")
    elif citer.options.offline:
        citer.warnings.append(f"{unsaved}; `kbgen pin --pages` saves a copy once you are online")
    else:
        _save_copy(citer, url, quote)
    return NewReceipt(url, quote)


def _save_copy(citer: Citer, url: str, quote: str) -> None:
    # Imported here, since the HTTP and HTML libraries would slow every other citation.
    from kbgen.authoring.save_pages import copy_to_cite

    citer.options.progress(f"Fetching {url}")
    page, new_file = copy_to_cite(citer.base.root, url, quote)
    if new_file:
        citer.new_files.append(new_file)
    if page.redirects:
        citer.notes.append(f"it redirects to {page.final_url}")
    citer.notes.append(f"the page's copy is {page.file}")
    passage = passage_in(quote, page)
    if passage and not is_whole(passage):
        citer.warnings.append("the quote matches only part of a word or a number")


def _from_changelog_page(citer: Citer, url: str, name: str, quote: str | None) -> NewReceipt:
    """A page that shows a source's changelog stands for one release's section of it."""
    record, at = citer.scope.record, citer.scope.at
    versions = (at,) if at else record.meta.versions if record and record.source == name else ()
    if not (versions or quote):
        hint = "give its version with --at, or its words with --quote"
        raise KbgenError("say which release's entry this is", hint)
    citer.trial(name, {"versions": versions, "receipts": [_as_written(url, quote)]})
    is_the_records = record and record.meta.versions == versions
    return NewReceipt(url, quote, () if is_the_records else versions)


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
    wanted = Wanted(path, link.start, link.end, quote)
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
    if passage.start and not passage.quote:
        citer.warnings.append("the lines hold no words to quote")
    return NewReceipt(url, passage.quote)


def _refuse_local_changes(passage: CitedLines, mine: BlobText, commit: str) -> None:
    start, end = passage.start or 1, passage.end or max(len(mine.lines), len(passage.text.lines))
    if mine.cut(start, end) != passage.text.cut(start, end):
        what = f"lines {start}-{end} of {passage.path} differ" if passage.start else None
        raise KbgenError(
            f"{what or f'{passage.path} differs'} from commit {commit[:12]}",
            "a receipt cites what upstream has: stash your changes, or check that commit out",
        )
