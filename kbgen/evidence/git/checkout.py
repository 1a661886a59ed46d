"""The user's own clone, bare or not. It is only ever read."""

from dataclasses import dataclass
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.evidence.git import process
from kbgen.evidence.git.refs import PULL_REF, Refs, list_refs, pulls_in, under


@dataclass(frozen=True, slots=True)
class Checkout:
    objects: Path
    object_format: str
    refs: Refs
    shallow: bytes
    """The commits at which its history is cut off, as git lists them; empty if it is whole."""
    has_all_tags: bool
    """False for a clone that follows one branch, or no tags: it misses releases however new."""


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
    for remote in ("upstream", "origin"):
        stated = targets.get(f"refs/remotes/{remote}/HEAD", "").removeprefix("refs/remotes/")
        guesses += [stated, f"{remote}/main", f"{remote}/master"]
    guesses += [target.removeprefix("refs/remotes/") for target in targets.values()]
    default = next((name for name in (*guesses, "main", "master", head) if name in branches), None)

    remotes = process.run(git_dir, "config", "--get-regexp", r"^remote\..*\.(fetch|tagopt)$").out
    narrow = b"--no-tags" in remotes or (b".fetch " in remotes and b"*" not in remotes)
    shallow = common_dir / "shallow"
    return Checkout(
        objects=(common_dir / "objects").resolve(),
        object_format=object_format,
        refs=Refs(branches, under("refs/tags/", ids), pulls_in(ids), default),
        shallow=shallow.read_bytes() if shallow.is_file() else b"",
        has_all_tags=not narrow,
    )
