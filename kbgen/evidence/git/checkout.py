"""The user's own clone, bare or not. It is only ever read."""

import contextlib
import re
from collections.abc import Set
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

    head = process.run(git_dir, "symbolic-ref", "-q", "HEAD").out.decode(errors="surrogateescape")
    head = head.strip().removeprefix("refs/heads/")
    # In a working clone HEAD is whatever the user is busy with, so it is the last resort.
    guesses = [head] if bare == "true" else []
    # Refs outlive their remote, and some projects have pushed a stray `upstream/master`.
    remotes = process.run(git_dir, "remote").out.decode(errors="replace").split()
    for remote in filter(remotes.__contains__, ("upstream", "origin")):
        stated = targets.get(f"refs/remotes/{remote}/HEAD", "").removeprefix("refs/remotes/")
        guesses += [stated, f"{remote}/main", f"{remote}/master"]
    guesses += [target.removeprefix("refs/remotes/") for target in targets.values()]
    guesses += ["main", "master", "origin/main", "origin/master", head]
    default = next((name for name in guesses if name in branches), None)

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


def _has_all_tags(git_dir: Path, common_dir: Path, tags: Set[str]) -> bool:
    """`git clone` brings every tag. A plain `git fetch` then misses those that are on no branch."""
    listing = process.run(git_dir, "config", "--get-regexp", r"^remote\..*\.(fetch|tagopt)$").out
    settings = re.findall(rb"^remote\.(.*)\.(?:fetch|tagopt) \+?([^:\n]*)", listing, re.M)
    remotes = {remote for remote, _ in settings}
    if remotes == {remote for remote, value in settings if value in _EVERY_TAG}:
        return True
    logs = [*common_dir.glob("FETCH_HEAD"), *common_dir.glob("worktrees/*/FETCH_HEAD")]
    packed = _names(common_dir / "packed-refs", rb" refs/tags/(.*)")
    takes_no_tags = b"--no-tags" in listing
    if not logs:
        return not takes_no_tags and b"*" in listing and tags <= packed
    # `git fetch --tags` logs every tag, and a plain fetch only the new ones, which it doesn't pack.
    log = max(logs, key=lambda each: each.stat().st_mtime_ns)
    fetched = _names(log, rb"\ttag '(.*?)' of ")
    return tags <= fetched and bool(fetched if takes_no_tags else fetched & packed)


def _names(file: Path, pattern: bytes) -> set[str]:
    with contextlib.suppress(OSError):
        return {
            name.decode(errors="surrogateescape") for name in re.findall(pattern, file.read_bytes())
        }
    return set()
