"""What every kind of citation needs: its source, the user's checkout, and a trial run."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kbgen.authoring.config_access import source_named
from kbgen.authoring.edits import Edit
from kbgen.authoring.resolve_ref import RefError, resolve
from kbgen.authoring.yaml_writer import block
from kbgen.errors import KbgenError
from kbgen.evidence.git.worktree import Worktree, top_of
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream, open_upstreams
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME, web_address
from kbgen.records.forges import BY_HOST, FORGES, Forge, known_forge
from kbgen.records.permalinks import BadLinkError, Link, declared_repos, parse_link, repo_key
from kbgen.records.record import Record, read_record
from kbgen.records.record_files import FINDINGS
from kbgen.records.scalars import redact
from kbgen.results import RecordResult

_PULL = re.compile(r"(?:[#!]|(?:pr|mr|pull)[ /:-]?[#!]?)([1-9]\d{0,8})", re.I | re.A)
_ABOUT_THE_WHOLE = ("record-field", "no-pinned-receipt")


@dataclass(frozen=True, slots=True)
class CiteDefaults:
    """Where the user says to look."""

    at: str | None = None
    source: str | None = None
    record: Record | None = None
    """The record that the citation is for, whose source and version are the defaults."""


class Citer:
    def __init__(self, base: Base, scope: CiteDefaults, options: Options) -> None:
        self.base, self.scope, self.options = base, scope, options
        own = base.config.source_id(self.likely_source() or "")
        self.repos = declared_repos(base.config).preferring(own)
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.tags: set[str] = set()
        """The tags of the commit that was cited."""
        self.new_files: list[Edit] = []
        """The copy of a web page, which is written along with the receipt."""

    def likely_source(self) -> str | None:
        """The one that the user named, else the record's, else the base's only one."""
        record, sources = self.scope.record, self.base.config.sources
        if self.scope.source:
            return self.scope.source
        if record and record.source:
            return record.source
        if len(sources) == 1:
            return next(iter(sources))
        return None

    def source(self) -> str:
        return source_named(self.base, self.likely_source())

    def ref(self, source: str) -> str:
        """What to read when no checkout or link says."""
        record = self.scope.record
        if self.scope.at:
            return self.scope.at
        if record and record.source == source and len(record.meta.versions) == 1:
            return record.meta.versions[0]
        return "HEAD"

    def commit_at(self, upstream: Upstream, ref: str) -> str:
        """The commit of a ref upstream. Unless the ref is an id, the user is told which it is."""
        found = resolve(upstream, ref)
        if found.kind != "commit":
            what = "the default branch" if ref == "HEAD" else ref
            self.notes.append(f"{what} is at {found.commit[:12]}")
        return found.commit

    def commit_in(self, tree: Worktree) -> str:
        """The commit to read in a checkout. A version finds its tag with or without a `v`."""
        at = self.scope.at or "HEAD"
        return tree.commit(at, f"v{at}", at.removeprefix("v"))

    def home_of(self, name: str) -> str:
        if not (home := self.base.config.sources[name].home):
            raise KbgenError(f"the source `{name}` has no `repo`", f"give it one in {CONFIG_NAME}")
        return home

    def forge_at(self, home: str) -> Forge:
        """A link in another forge's form would lead nowhere, so this never guesses."""
        name = self.repos.get(repo_key(home))
        stated = self.base.config.sources[name].forge if name else None
        if forge := known_forge(home, stated):
            return forge
        choices = ", ".join(forge.name.lower() for forge in FORGES)
        step = f"give `{name}` a `forge`" if name else "declare it as a source, with a `forge`,"
        raise KbgenError(
            f"kbgen doesn't know how {home.split('/')[2]} spells its links",
            f"{step} in {CONFIG_NAME} (one of {choices}), or cite a link copied from its pages",
        )

    def pull_url(self, target: str, source: str | None = None) -> str | None:
        """The link that `#12` stands for; None if `target` is not of that form."""
        match = _PULL.fullmatch(target)
        if not match:
            return None
        home = self.home_of(source or self.source())
        forge = self.forge_at(home)
        if not forge.pull:
            raise KbgenError(f"{forge.name} has no pull requests", "cite the commit")
        return f"{home}/{forge.pull.format(number=match[1])}"

    def commit_url(self, home: str, commit: str) -> str:
        return f"{home}/{self.forge_at(home).commit.format(commit=commit)}"

    def link(self, url: str) -> Link:
        try:
            return parse_link(url, self.repos)
        except BadLinkError as error:
            raise KbgenError(str(error), "copy the link again: #L10 or #L10-L20") from None

    @contextlib.contextmanager
    def upstream(self, name: str) -> Iterator[Upstream]:
        with open_upstreams(self.base.config, [name], self.options) as opened:
            yield opened[name]

    def checkout_with(self, path: str) -> Worktree | None:
        """The checkout that holds `path`, or with none, that the user stands in.

        The base's own `README.md` is not the one meant.
        """
        if not Path(path).exists():
            return None
        top = top_of(Path(path))
        if not top:
            return None
        tree = Worktree.at(top)
        source = self._source_of(tree)
        if not path and self.base.config.sources:
            # Only standing in a checkout doesn't name it: it must be of the source in question.
            if source and source == source_named(self.base, self.likely_source() or source):
                return tree
            return None
        holds_the_base = top == top_of(self.base.root) and (self.base.root / CONFIG_NAME).exists()
        if holds_the_base and not source:
            return None
        return tree

    def home_of_checkout(self, tree: Worktree, commit: str) -> str:
        """The repository to link to for a commit in a checkout."""
        remotes = _web_remotes(tree)
        known = self._source_of(tree)
        if self.scope.source:
            known = source_named(self.base, self.scope.source)
        if source := known or self.likely_source():
            with self.upstream(source) as upstream:
                # A fork or a mirror is told by its history, since its address says nothing.
                if known or not remotes or upstream.locate(commit).state == "reachable":
                    home = self.home_of(source)
                    self.warn_unless_upstream(upstream, commit)
                    return home
        if not remotes:
            hint = "say which with --source" if self.base.config.sources else "add a remote to it"
            raise KbgenError(f"nothing tells which repository {tree.top} is a checkout of", hint)
        if repo_key(remotes[0]) not in self.repos:
            self.warn_undeclared(remotes[0])
        return remotes[0]

    def _source_of(self, tree: Worktree) -> str | None:
        """The source that --repo says a checkout is of, or else that its remotes do."""
        given = []
        for name, place in self.options.repos.items():
            if Path(place).expanduser().resolve() == tree.top:
                given.append(self.base.config.source_id(name))
        if self.likely_source() in given:
            return self.likely_source()
        if given:
            return given[0]
        for home in _web_remotes(tree):
            if source := self.repos.get(repo_key(home)):
                return source
        return None

    def warn_unless_upstream(self, upstream: Upstream, commit: str) -> None:
        located = upstream.locate(commit)
        short = commit[:12]
        if located.commit:
            self.tags = {name for name, tag in upstream.tags.items() if tag.commit == commit}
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
        self.warnings.append(warning)

    def warn_undeclared(self, home: str | None) -> None:
        self.warnings.append(
            f"{home} is not a source in {CONFIG_NAME}, so `kbgen verify` won't check this"
        )

    def trial(
        self, source: str, fields: dict[str, Any], tolerate: str | None = None
    ) -> RecordResult:
        """Verify a finding that has only these fields, so that `cite` and `verify` can't disagree.

        An error is raised, unless its rule is `tolerate`. What is unchecked becomes a warning.
        """
        from kbgen.pipeline.verify import verify

        base, file = self.base, f"{FINDINGS}/cited.md"
        text = f"---\n{block({'status': 'draft', 'source': source, **fields})}---\n"
        record, problems = read_record(base.root / file, file, base.config, self.repos, text)
        if not record or record.wrong:
            raise KbgenError(problems[0].message, problems[0].hint)
        alone = replace(base, records=(record,), files={}, selected=(file,), problems=())
        (result,) = verify(alone, self.options).results
        for found in result.diagnostics:
            if found.severity == "error" and found.rule != tolerate:
                raise KbgenError(found.message, found.hint)
            # The fields that the trial leaves out are no concern of the user's.
            if found.severity == "warning" and found.rule not in _ABOUT_THE_WHOLE:
                self.warnings.append(found.message)
        for check in result.checks:
            if check.status == "unchecked":
                self.warnings.append(f"this is unchecked: {check.message}")
        return result


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    """Turn what upstream can't tell into an error for the user."""
    try:
        yield
    except (UnavailableError, RefError) as error:
        raise KbgenError(f"it can't be cited: {error.reason}", error.hint) from None


def address_in(target: str) -> str | None:
    """The web address that `target` is, even without its scheme or within angle brackets."""
    if target.partition("/")[0].lower() in BY_HOST and not Path(target).parent.exists():
        target = f"https://{target}"
    if not re.match("<?https?://", target, re.I):
        return None
    return redact(target.strip().strip("<>"))


def _web_remotes(tree: Worktree) -> list[str]:
    return list(filter(None, map(web_address, tree.remotes())))


def _is_shared(upstream: Upstream, commit: str) -> bool:
    """False for a commit that a clone has, and that its remote's branches and its tags don't."""
    branches = upstream.refs.branches
    tips = [oid for name, oid in branches.items() if name.startswith(("origin/", "upstream/"))]
    if not upstream.is_local_copy or not tips:
        return True
    tips += [tag.commit for tag in upstream.tags.values()]
    return commit in upstream.history.spread(dict.fromkeys(tips, 1))
