"""A look for a commit's added lines in a release, which shares no code with kbgen."""

import re
import subprocess
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from bench.measure import git

Added = dict[str, set[str]]
"""By path, the lines of some length that a commit brings to a file."""


class LineReader:
    def __init__(self, repo: Path) -> None:
        self._repo = repo
        command = ["git", "-C", str(repo), "cat-file", "--batch"]
        self._git = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.lines = lru_cache(512)(self._read)

    def added(self, commit: str, leave_out: re.Pattern[str] | None = None) -> Added:
        names = git(self._repo, "diff", "--name-only", "--no-renames", f"{commit}^", commit)
        paths = [path for path in names.splitlines() if not (leave_out and leave_out.search(path))]
        return {p: self.lines(commit, p) - self.lines(f"{commit}^", p) for p in paths[:20]}

    def removed(self, commit: str, paths: Iterable[str]) -> Added:
        return {p: self.lines(f"{commit}^", p) - self.lines(commit, p) for p in paths}

    def share(self, added: Added, revision: str) -> float:
        """How many of the lines stand at their own paths, from 0 to 1."""
        there = (lines & self.lines(revision, path) for path, lines in added.items())
        return sum(map(len, there)) / max(sum(map(len, added.values())), 1)

    def share_anywhere(self, added: Added, revision: str) -> float:
        """The same, in any file of that type. It is slow, so seven lines stand for them all."""
        lines = sorted(set().union(*added.values()))
        wanted = set(lines[:: max(len(lines) // 7, 1)][:7])
        types = {f"*{Path(path).suffix or Path(path).name}" for path in added}
        command = ["git", "-C", str(self._repo), "grep", "-hFI", "-f-", revision, "--", *types]
        patterns = "\n".join(wanted).encode(errors="surrogateescape")
        found = subprocess.run(command, input=patterns, capture_output=True).stdout
        return len(wanted & _long_lines(found.split(b"\n"))) / len(wanted)

    def _read(self, revision: str, path: str) -> set[str]:
        assert self._git.stdin and self._git.stdout
        self._git.stdin.write(f"{revision}:{path}\n".encode(errors="surrogateescape"))
        self._git.stdin.flush()
        size = self._git.stdout.readline().split()[-1]
        data = self._git.stdout.read(int(size) + 1) if size.isdigit() else b""
        return _long_lines(data.split(b"\n"))


def _long_lines(lines: Iterable[bytes]) -> set[str]:
    texts = (line.decode(errors="surrogateescape").strip() for line in lines)
    return {text for text in texts if len(text) > 10}
