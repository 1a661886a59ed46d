"""The commit, pull request or release in which a finding began or ended."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from kbgen.authoring.citing.citer import Citer, address_in
from kbgen.authoring.resolve_ref import RefError, pinned_url, resolve, resolve_link
from kbgen.errors import KbgenError
from kbgen.evidence.git.worktree import Worktree
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import did_you_mean, series
from kbgen.records.config import CONFIG_NAME
from kbgen.records.permalinks import SHORT_ID, Link
from kbgen.records.scalars import version_name
from kbgen.releases.release_list import ReleaseList

# A shorter run of digits is a version, such as 2024. Git abbreviates an id to seven.
_FEWEST_DIGITS_OF_AN_ID = 7
_FORMS = "give a version, a commit's id or link, a pull request's link or '#NUMBER', or a checkout"


class _Change(NamedTuple):
    field: Literal["url", "version"]
    value: str


def cite_fix(citer: Citer, names: Sequence[str]) -> dict[str, str]:
    """An entry of `fixed`: a change, a version, or one of each, which are then held together."""
    fix: dict[str, str] = {}
    for name in names:
        field, value = _change_named(citer, name)
        if fix.setdefault(field, value) != value:
            hint = "run this once for each: a fix is one commit or pull request, and its version"
            raise KbgenError(f"{series(names)} are two fixes", hint)
    if "url" in fix and "version" in fix:
        fix = {"url": fix["url"], "version": fix["version"]}
        if source := citer.link(fix["url"]).source:
            citer.trial(source, {"fixed": [fix]})
    return fix


def cite_start(citer: Citer, name: str) -> str:
    """A value for `introduced`."""
    if name == "0":
        return name
    return _change_named(citer, name).value


def _change_named(citer: Citer, name: str) -> _Change:
    """An empty `name` is the commit of the checkout that the user stands in."""
    if url := address_in(name) or citer.pull_url(name):
        return _from_link(citer, citer.link(url))
    names_a_folder = not name or (Path(name).is_dir() and not _is_version(name))
    if names_a_folder:
        if tree := citer.checkout_with(name):
            return _from_checkout(citer, tree, citer.scope.at or "HEAD")
        if name or not citer.scope.at:
            raise KbgenError(f"{name or 'this folder'} is not a checkout of the source", _FORMS)
        name = citer.scope.at
    if _is_version(name) and not _is_id(name):
        with citer.upstream(citer.source()) as upstream:
            return _Change("version", _release(citer, upstream, name))
    if tree := citer.checkout_with(""):
        return _from_checkout(citer, tree, name)
    if _is_id(name):
        return _from_id(citer, name)
    raise KbgenError(f"`{name}` is not a version, a commit or a pull request", _FORMS)


def _from_id(citer: Citer, name: str) -> _Change:
    source = citer.source()
    with citer.upstream(source) as upstream:
        # Digits alone may be either: 20240101 is a version where upstream has such a release.
        if name.isdigit() and ReleaseList(upstream).named(name):
            return _Change("version", _release(citer, upstream, name))
        commit = resolve(upstream, name).commit
        _require_commit(citer, upstream, commit)
    return _Change("url", citer.commit_url(citer.home_of(source), commit))


def _is_id(name: str) -> bool:
    if name.isdigit() and len(name) < _FEWEST_DIGITS_OF_AN_ID:
        return False
    return bool(SHORT_ID.fullmatch(name.lower()))


def _is_version(name: str) -> bool:
    try:
        return bool(version_name(name) and re.search(r"^v?\d+$|\d[._]\d", name, re.I))
    except ValueError:
        return False


def _from_checkout(citer: Citer, tree: Worktree, revision: str) -> _Change:
    commit = tree.commit(revision)
    url = citer.commit_url(citer.home_of_checkout(tree, commit), commit)
    _require_own(citer, citer.link(url))
    citer.notes.append(f"that is commit {commit[:12]}")
    return _Change("url", url)


def _from_link(citer: Citer, link: Link) -> _Change:
    if not link.traits.is_change:
        raise KbgenError("that link is not of a commit, a pull request or a release", _FORMS)
    _require_own(citer, link)
    if not link.source:
        hint = f"add it under `sources` in {CONFIG_NAME}"
        raise KbgenError(f"{link.home} is not a declared source, so it is never fetched", hint)
    if link.kind == "pull":
        (check,) = citer.trial(link.source, {"receipts": [link.url]}).checks
        if check.status == "verified":
            citer.notes.append(check.message)
        return _Change("url", link.url)
    with citer.upstream(link.source) as upstream:
        if link.kind == "tag":
            return _Change("version", _release(citer, upstream, link.ref))
        found, _ = resolve_link(upstream, link)
        _require_commit(citer, upstream, found.commit)
    return _Change("url", pinned_url(link, found.name, found.commit, ""))


def _require_own(citer: Citer, link: Link) -> None:
    record = citer.scope.record
    if record and record.source and link.source != record.source:
        raise KbgenError(
            f"{link.home} is not the repository of `{record.source}`, so its commits say nothing "
            "about that source's releases",
            "cite it as a receipt; if it is a former address, add it to the source's `aliases`",
        )


def _require_commit(citer: Citer, upstream: Upstream, commit: str) -> None:
    if upstream.locate(commit).state == "missing":
        raise RefError(f"upstream has no commit {commit[:12]}", "push it, or cite another")
    citer.warn_unless_upstream(upstream, commit)


def _release(citer: Citer, upstream: Upstream, name: str) -> str:
    """The release's version, or its tag where several series have that version."""
    releases = ReleaseList(upstream)
    found = [releases[index] for index in releases.named(name)]
    if len(found) > 1:
        tags = series([release.name for release in found])
        raise RefError(f"{tags} all have the version {name}", "give the whole tag")
    if found:
        is_enough = len(releases.named(found[0].version)) == 1
        return found[0].version if is_enough else found[0].name
    near = did_you_mean(name, [release.version for release in releases.releases])
    if upstream.can_prove_absence:
        hint = "; ".join(filter(None, [near, "if it is not released yet, cite its commit"]))
        raise RefError(f"upstream has no release {name}", hint)
    reason = "; ".join(filter(None, [upstream.why_unsure.reason, near]))
    citer.warnings.append(f"upstream may not have a release {name}: {reason}")
    return name
