"""The user's own clone, bare or not. It is only ever read."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.evidence.git import process
from kbgen.evidence.git.refs import PULL_REF, Refs, list_refs, pulls_in, under

_EVERY_TAG = (b"--tags", b"refs/*", b"refs/tags/*")


@dataclass(frozen=True, slots=True)
class Checkout:
    objects: Path
    object_format: str
    refs: Refs
    shallow: bytes
    """The commits at which its history is cut off, as git lists them; empty if it is whole."""
    has_all_tags: bool
    """Whether it is known to have every tag that upstream had when it was last fetched."""
    is_partial: bool
    """Whether it was cloned with a filter, and so may lack files."""


def git_dir_of(path: Path) -> Path:
    """The repository that is at `path` itself, never one around it."""
    path = path.expanduser().absolute()
    git_dir = path / ".git" if (path / ".git").exists() else path
    if git_dir.is_file():
        done = process.run(git_dir, "rev-parse", "--absolute-git-dir", cwd=path)
        git_dir = Path(done.out.decode(errors="surrogateescape").removesuffix("\n") or path)
    if not (git_dir / "HEAD").is_file() or process.run(git_dir, "rev-parse", "--git-dir").code:
        raise KbgenError(f"{path} is not a git repository", "give the top folder of a clone")
    return git_dir


def read_checkout(path: Path) -> Checkout:
    git_dir = git_dir_of(path)
    facts = process.read(
        git_dir, "rev-parse", "--show-object-format", "--is-bare-repository", "--git-common-dir"
    )
    object_format, bare, common = facts.decode(errors="surrogateescape")[:-1].split("\n", 2)
    common_dir = git_dir / common
    ids, targets = list_refs(git_dir)
    tracking = {name: oid for name, oid in ids.items() if not PULL_REF.match(name)}
    branches = under("refs/heads/", ids) | under("refs/remotes/", tracking)

    default = _default_branch(git_dir, branches, targets, is_bare=bare == "true")
    refs = Refs(branches, under("refs/tags/", ids), pulls_in(ids), default)
    shallow = common_dir / "shallow"
    return Checkout(
        objects=(common_dir / "objects").resolve(),
        object_format=object_format,
        refs=refs,
        shallow=shallow.read_bytes() if shallow.is_file() else b"",
        has_all_tags=_has_all_tags(git_dir, common_dir, refs.tags.keys()),
        is_partial=any(common_dir.glob("objects/pack/*.promisor")),
    )


def _default_branch(
    git_dir: Path, branches: Mapping[str, str], targets: Mapping[str, str], is_bare: bool
) -> str | None:
    """The likeliest name of upstream's default branch. `targets` are those of symbolic refs."""
    head = process.run(git_dir, "symbolic-ref", "-q", "HEAD").out.decode(errors="surrogateescape")
    head = head.strip().removeprefix("refs/heads/")
    guesses = []
    # In a working clone HEAD is whatever the user is busy with, so there it is the last resort.
    if is_bare:
        guesses.append(head)
    # Refs outlive their remote, and some projects have pushed a stray `upstream/master`.
    remotes = process.run(git_dir, "remote").out.decode(errors="replace").split()
    for remote in ("upstream", "origin"):
        if remote in remotes:
            stated = targets.get(f"refs/remotes/{remote}/HEAD", "").removeprefix("refs/remotes/")
            guesses += [stated, f"{remote}/main", f"{remote}/master"]
    for target in targets.values():
        guesses.append(target.removeprefix("refs/remotes/"))
    guesses += ["main", "master", "origin/main", "origin/master", head]
    for name in guesses:
        if name in branches:
            return name
    return None


def _has_all_tags(git_dir: Path, common_dir: Path, tags: Set[str]) -> bool:
    """`git clone` brings every tag. A plain `git fetch` then misses those that are on no branch."""
    listing = process.run(git_dir, "config", "--get-regexp", r"^remote\..*\.(fetch|tagopt)$").out
    settings = re.findall(rb"^remote\.(.*)\.(?:fetch|tagopt) \+?([^:\n]*)", listing, re.M)
    remotes = {remote for remote, _ in settings}
    fetching_every_tag = {remote for remote, value in settings if value in _EVERY_TAG}
    if remotes == fetching_every_tag:
        return True
    logs = [*common_dir.glob("FETCH_HEAD"), *common_dir.glob("worktrees/*/FETCH_HEAD")]
    packed = _names(common_dir / "packed-refs", rb" refs/tags/(.*)")
    takes_no_tags = b"--no-tags" in listing
    if not logs:
        return not takes_no_tags and b"*" in listing and tags <= packed
    # `git fetch --tags` logs every tag, and a plain fetch only the new ones, which it doesn't pack.
    log = max(logs, key=lambda each: each.stat().st_mtime_ns)
    fetched = _names(log, rb"\ttag '(.*?)' of ")
    if not tags <= fetched:
        return False
    if takes_no_tags:
        return bool(fetched)
    return bool(fetched & packed)


def _names(file: Path, pattern: bytes) -> set[str]:
    try:
        content = file.read_bytes()
    except OSError:
        return set()
    return {name.decode(errors="surrogateescape") for name in re.findall(pattern, content)}
