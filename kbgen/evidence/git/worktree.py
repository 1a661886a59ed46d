"""What git knows of a folder that the user works in. It is only read, and no filter is run."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.evidence.git import process
from kbgen.evidence.git.checkout import git_dir_of
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError


def top_of(path: Path) -> Path | None:
    """The top folder of the checkout that `path` is in."""
    path = path.resolve()
    for folder in (path, *path.parents):
        if (folder / ".git").exists():
            return folder
    return None


def prefix_of(folder: Path) -> str:
    """What makes a path in `folder` a path in its repository: `kb/`, or nothing."""
    top = top_of(folder)
    if not top:
        return ""
    return "".join(f"{part}/" for part in folder.resolve().relative_to(top).parts)


@dataclass(frozen=True, slots=True)
class Worktree:
    """Its methods raise UnavailableError where git can't read the repository."""

    top: Path
    git_dir: Path

    @classmethod
    def at(cls, top: Path) -> "Worktree":
        process.require_git()
        return cls(top, git_dir_of(top))

    def commit(self, ref: str, *spellings: str) -> str:
        """The full id of any revision that the user's git would understand."""
        for name in (ref, *spellings):
            asked = ("--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
            done = process.run(self.git_dir, "rev-parse", *asked)
            if not done.code and re.fullmatch(rb"[0-9a-f]+\n", done.out):
                return done.out.decode().strip()
        hint = "check the name, or fetch it; on GitHub, check out with `fetch-depth: 0`"
        raise KbgenError(f"the repository at {self.top} has no commit `{ref}`", hint)

    def branched_from(self, commit: str) -> str:
        """Where HEAD parted from `commit`; `commit` itself if history is too shallow to tell."""
        done = process.run(self.git_dir, "merge-base", commit, "HEAD")
        return done.out.decode().strip() or commit

    def blobs(self, commit: str, *paths: str) -> dict[str, str]:
        """The id of each file at or under `paths`."""
        args = ("--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--", *paths)
        rows = re.findall(rb"\d+ blob (\w+)\t([^\0]+)\0", process.read(self.git_dir, *args))
        return {os.fsdecode(path): oid.decode() for oid, path in rows}

    def remotes(self) -> list[str]:
        """The remotes' addresses: `upstream` first, since `origin` is then a fork."""
        listing = process.run(
            self.git_dir, "config", "-z", "--get-regexp", r"^remote\..*\.url$"
        ).out
        found = re.findall(r"remote\.([^\n]*)\.url\n([^\0]*)\0", os.fsdecode(listing))
        found.sort(key=lambda remote: (remote[0] != "upstream", remote[0] != "origin"))
        return [url for _, url in found]

    @contextlib.contextmanager
    def store(self) -> Iterator[Store]:
        facts = process.read(self.git_dir, "rev-parse", "--show-object-format", "--git-common-dir")
        object_format, common = os.fsdecode(facts)[:-1].split("\n", 1)
        with contextlib.closing(Store(object_format)) as store:
            store.borrow((self.git_dir / common / "objects").resolve())
            store.why_no_blob = UnavailableError(
                "the checkout is a partial clone that lacks the file"
            )
            yield store


def is_blob(content: bytes, oid: str) -> bool:
    """Whether a file's content is that blob, as it is or as git checks it out on Windows."""
    algorithm = "sha1" if len(oid) == 40 else "sha256"
    for form in (content, content.replace(b"\r\n", b"\n")):
        header = b"blob %d\0" % len(form)
        if hashlib.new(algorithm, header + form).hexdigest() == oid:
            return True
    return False
