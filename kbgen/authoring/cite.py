"""`kbgen cite`: a pinned receipt from a checkout's lines, an address or a phrase."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from kbgen.authoring.config_access import source_named
from kbgen.authoring.passages import Passage, Wanted, find_passage
from kbgen.authoring.resolve_ref import RefError, pinned_url, resolve, resolve_link
from kbgen.errors import KbgenError
from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.git.worktree import Worktree, top_of
from kbgen.evidence.options import Options
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream, open_upstreams
from kbgen.phrasing import did_you_mean
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME, web_address
from kbgen.records.forges import BY_HOST
from kbgen.records.permalinks import (
    BadLinkError,
    Link,
    declared_repos,
    file_url,
    parse_link,
    repo_key,
)
from kbgen.records.record import Record
from kbgen.records.scalars import redact

# As editors, grep, git and forges write them: `:10-20`, `:10:5`, `:10:`, `:10,20`, `#L10C1-L20C5`.
_LINE = r"L?(\d{1,9})(?:[:C]\d+)?"
_LINES = re.compile(rf"(.+?)[:#]{_LINE}(?:(?:[-,\u2013]|\.\.){_LINE})?:?", re.S | re.A | re.I)


@dataclass(frozen=True, slots=True)
class Request:
    target: str | None = None
    """An address, or a path with or without lines."""
    quote: str | None = None
    at: str | None = None
    source: str | None = None
    record: Record | None = None
    """The record that the receipt is for, whose source and version are the defaults."""


@dataclass(slots=True)
class NewReceipt:
    url: str = ""
    quote: str | None = None
    tags: set[str] = field(default_factory=set)
    """The tags of its commit."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def cite(base: Base, request: Request, options: Options) -> NewReceipt:
    if request.quote is not None and not request.quote.strip():
        raise KbgenError("--quote is empty")
    if not request.target and not request.quote:
        raise KbgenError("say what to cite", "give PATH:FIRST-LAST, an address, or --quote PHRASE")
    try:
        return _Citer(base, request, options).run()
    except (UnavailableError, RefError) as error:
        raise KbgenError(f"it can't be cited: {error.reason}", error.hint) from None


class _Citer:
    def __init__(self, base: Base, request: Request, options: Options) -> None:
        self.base, self.request, self.options = base, request, options
        self.repos = declared_repos(base.config)
        self.cited = NewReceipt()

    def run(self) -> NewReceipt:
        target = self.request.target or ""
        if target.partition("/")[0].lower() in BY_HOST and not Path(target).parent.exists():
            target = f"https://{target}"
        if re.match("<?https?://", target, re.I):
            self.from_address(redact(target.strip().strip("<>")))
            return self.cited
        wanted = Wanted(target, quote=self.request.quote)
        if (match := _LINES.fullmatch(target)) and not Path(target).is_file():
            start, end = sorted((int(match[2]), int(match[3] or match[2])))
            wanted = Wanted(match[1], start, end, self.request.quote)
        elif Path(target.rpartition(":")[0]).is_file() and not Path(target).exists():
            raise KbgenError(f"{target} is not one range of lines", "write PATH:FIRST-LAST")
        if tree := self.checkout_with(Path(wanted.path)):
            self.from_checkout(tree, wanted)
        elif wanted.path.startswith(("/", "../", "./")) or (
            target and not self.base.config.sources
        ):
            raise KbgenError(f"{wanted.path} is not a file in a checkout of a source")
        else:
            self.from_source(wanted)
        return self.cited

    def checkout_with(self, file: Path) -> Worktree | None:
        """The checkout that holds `file`. The base's own `README.md` is not the one meant."""
        if not file.exists() or not (top := top_of(file)):
            return None
        tree = Worktree.at(top)
        if not self.request.target and self.base.config.sources:
            # Only standing in a checkout doesn't name it: it must be of the source in question.
            own, likely = self.source_of(tree), self.likely_source()
            return tree if own and own == source_named(self.base, likely or own) else None
        is_the_bases = top == top_of(self.base.root) and (self.base.root / CONFIG_NAME).exists()
        return None if is_the_bases and not self.source_of(tree) else tree

    def source_of(self, tree: Worktree) -> str | None:
        for name, place in self.options.repos.items():
            if Path(place).expanduser().resolve() == tree.top:
                return self.base.config.source_id(name)
        homes = filter(None, map(web_address, tree.remotes()))
        return next(filter(None, (self.repos.get(repo_key(home)) for home in homes)), None)

    def likely_source(self) -> str | None:
        record, sources = self.request.record, self.base.config.sources
        only = next(iter(sources)) if len(sources) == 1 else None
        return self.request.source or (record and record.source) or only

    def home_of(self, name: str) -> str:
        if not (home := self.base.config.sources[name].home):
            raise KbgenError(f"the source `{name}` has no `repo`", f"give it one in {CONFIG_NAME}")
        return home

    @contextlib.contextmanager
    def upstream(self, name: str) -> Iterator[Upstream]:
        with open_upstreams(self.base.config, [name], self.options) as opened:
            yield opened[name]

    def take(self, passage: Passage, url: str) -> None:
        self.cited.url, self.cited.quote = url, passage.quote
        if passage.start and not passage.quote:
            self.cited.warnings.append("the lines hold no words to quote")

    def from_checkout(self, tree: Worktree, wanted: Wanted) -> None:
        place = Path(wanted.path).resolve() if wanted.path else tree.top
        at = self.request.at or "HEAD"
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

        sure = source_named(self.base, self.request.source) if self.request.source else None
        sure = sure or self.source_of(tree)
        remote = next(filter(None, map(web_address, tree.remotes())), None)
        home = None
        if name := sure or self.likely_source():
            with self.upstream(name) as upstream:
                # A fork or a mirror is told by its history, since its address says nothing.
                if sure or not remote or upstream.locate(commit).state == "reachable":
                    home = self.home_of(name)
                    self.warn_unless_upstream(upstream, commit)
        if not (home := home or remote):
            hint = "say which with --source" if self.base.config.sources else "add a remote to it"
            raise KbgenError(f"nothing tells which repository {tree.top} is a checkout of", hint)
        if repo_key(home) not in self.repos:
            self.warn_undeclared(home)
        self.take(passage, file_url(home, commit, passage.path, passage.start, passage.end))

    def from_source(self, wanted: Wanted) -> None:
        name = source_named(self.base, self.likely_source())
        home, record = self.home_of(name), self.request.record
        versions = record.meta.versions if record and record.source == name else ()
        at = self.request.at or (versions[0] if len(versions) == 1 else "HEAD")
        with self.upstream(name) as upstream:
            found = resolve(upstream, at)
            passage = self.read(upstream, found.commit, wanted, exact=False)
        if found.kind != "commit":
            what = "the default branch" if at == "HEAD" else at
            self.cited.notes.append(f"{what} is at {found.commit[:12]}")
        self.take(passage, file_url(home, found.commit, passage.path, passage.start, passage.end))

    def from_address(self, url: str) -> None:
        if self.request.at:
            raise KbgenError("an address names its own commit", "give --at with a path instead")
        try:
            link = parse_link(url, self.repos)
        except BadLinkError as error:
            raise KbgenError(str(error), "copy the link again: #L10 or #L10-L20") from None
        self.cited.url, self.cited.quote = url, self.request.quote
        if self.request.quote and link.kind not in ("lines", "file", "link"):
            raise KbgenError("only a file or its lines can have a quote", "use --note instead")
        if link.kind == "link":
            self.cited.warnings.append("this is a web page, which git can't check")
        elif not link.source and link.unpinned:
            hint = f"add it under `sources` in {CONFIG_NAME}"
            raise KbgenError(f"{link.home} is not a declared source, so it is never fetched", hint)
        elif not link.source:
            self.warn_undeclared(link.home)
        elif link.kind in ("lines", "file", "tree", "commit"):
            with self.upstream(link.source) as upstream:
                self.pin_address(upstream, link)
        elif link.kind == "tag":
            with self.upstream(link.source) as upstream:
                self.check_tag(upstream, link.ref)

    def check_tag(self, upstream: Upstream, name: str) -> None:
        if name in upstream.refs.tags:
            return
        if upstream.can_prove_absence:
            hint = did_you_mean(name, upstream.refs.tags) or "check the name, or cite a commit"
            raise RefError(f"upstream has no tag `{name}`", hint)
        self.cited.warnings.append(f"upstream may not have `{name}`: {upstream.why_unsure.reason}")

    def pin_address(self, upstream: Upstream, link: Link) -> None:
        found, path = resolve_link(upstream, link)
        self.cited.url = pinned_url(link, found.name, found.commit, path)
        if found.kind != "commit":
            self.cited.notes.append(f"{found.name} is at {found.commit[:12]}")
        if link.kind in ("commit", "tree") or not path:
            self.warn_unless_upstream(upstream, found.commit)
            return
        wanted = Wanted(path, link.start, link.end, self.request.quote)
        passage = self.read(upstream, found.commit, wanted, exact=True)
        self.take(passage, link.moved(found.commit, path, passage.start, passage.end))

    def read(self, upstream: Upstream, commit: str, wanted: Wanted, exact: bool) -> Passage:
        located = upstream.locate(commit)
        if located.commit:
            self.warn_unless_upstream(upstream, commit)
            return find_passage(upstream.store, located.snapshot, wanted, exact)
        if located.state == "missing":
            raise RefError(f"upstream has no commit {commit[:12]}", "push it, or cite another")
        snapshot = upstream.package_for(commit, located.fault or upstream.why_unsure)
        self.cited.warnings.append(f"git could not be read, so this is from {snapshot.label}")
        return find_passage(upstream.store, snapshot, wanted, exact)

    def warn_unless_upstream(self, upstream: Upstream, commit: str) -> None:
        located = upstream.locate(commit)
        short = commit[:12]
        if located.commit:
            self.cited.tags = {name for name, tag in upstream.tags.items() if tag.commit == commit}
        if located.state == "missing":
            warning = f"upstream doesn't have {short}: until it is pushed there, the receipt fails"
        elif located.state == "unreachable":
            warning = f"{short} is on no branch or tag of upstream, so the receipt is unchecked"
        elif located.state != "reachable":
            reason = (located.fault or upstream.why_unsure).reason
            warning = f"upstream may not have {short}: {reason}"
        elif not _is_shared(upstream, commit):
            warning = f"upstream may not have {short}: only a local branch of the checkout holds it"
        else:
            return
        self.cited.warnings.append(warning)

    def warn_undeclared(self, home: str | None) -> None:
        self.cited.warnings.append(
            f"{home} is not a source in {CONFIG_NAME}, so `kbgen verify` won't check this"
        )


def _is_shared(upstream: Upstream, commit: str) -> bool:
    """False for a commit that a clone has, and that its remote's branches and its tags don't."""
    branches = upstream.refs.branches
    tips = [oid for name, oid in branches.items() if name.startswith(("origin/", "upstream/"))]
    if not upstream.is_local_copy or not tips:
        return True
    tips += [tag.commit for tag in upstream.tags.values()]
    return commit in upstream.history.spread(dict.fromkeys(tips, 1))


def _refuse_local_changes(passage: Passage, mine: BlobText, commit: str) -> None:
    start, end = passage.start or 1, passage.end or max(len(mine.lines), len(passage.text.lines))
    if mine.cut(start, end) != passage.text.cut(start, end):
        what = f"lines {start}-{end} of {passage.path} differ" if passage.start else None
        raise KbgenError(
            f"{what or f'{passage.path} differs'} from commit {commit[:12]}",
            "a receipt cites what upstream has: stash your changes, or check that commit out",
        )
