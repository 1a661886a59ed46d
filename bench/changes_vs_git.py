"""Compare `kbgen changes` with `git cherry` and `git tag --contains`, on a real repository.

    python -m bench.changes_vs_git CLONE FROM..TO [FROM..TO …]

Each end is a tag. Every difference is printed, to be read.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from bench.measure import git
from bench.scratch_base import ask_kbgen

_STABLE_TAG = re.compile(r"(?:[a-z-]+-|v)?[\d.]+")


def compare(repo: Path, start: str, end: str, report: dict[str, Any]) -> Counter[str]:
    totals: Counter[str] = Counter()

    def differ(kind: str, commit: str, detail: object = "") -> None:
        totals[kind] += 1
        subject = git(repo, "log", "-1", "--format=%s", commit).strip()
        print(f"  {kind}: {commit[:9]} {subject[:70]} {detail}")

    marks = dict(line.split()[::-1] for line in git(repo, "cherry", start, end).splitlines())
    new_to_git = {commit for commit, mark in marks.items() if mark == "+"}
    totals["commits new to git"] = len(new_to_git)
    accounted_for = set()
    for change in report["changes"]:
        totals["changes"] += 1
        commits = _commits_of(repo, change)
        accounted_for |= commits
        if not commits & new_to_git:
            differ("only kbgen lists", change["commit"])
        elif not change["channel"]:
            why = change["doubt"] or f"reverted by {change['reverted_by']}"
            differ("in doubt" if change["doubt"] else "reverted", change["commit"], f"({why})")
        elif problem := _first_release_differs(repo, change):
            differ("first release differs", change["commit"], problem)
        else:
            totals["agree"] += 1
    for commit in sorted(new_to_git - accounted_for):
        differ("only git lists", commit)

    between = set(git(repo, "tag", "--merged", end, "--no-merged", start).split())
    listed = {release["release"] for release in report["releases"]}
    if differing := {tag for tag in between ^ listed if "nightly" not in tag}:
        totals["releases differ"] += len(differing)
        print(f"  releases: only git {differing & between}, only kbgen {differing & listed}")
    return totals


def _commits_of(repo: Path, change: dict[str, Any]) -> set[str]:
    """The change and its picks, with all that their merges brought."""
    commits = set(change["commits"])
    for landing in (change["commit"], *change["picks"]):
        commits.update(git(repo, "rev-list", f"{landing}^..{landing}").split())
    return commits


def _first_release_differs(repo: Path, change: dict[str, Any]) -> str | None:
    """By git, the first stable release is the oldest such tag that has it or a pick of it."""
    contains = [f"--contains={commit}" for commit in (change["commit"], *change["picks"])]
    tags = git(repo, "tag", "--sort=creatordate", *contains).split()
    first = next((tag.removeprefix("v") for tag in tags if _STABLE_TAG.fullmatch(tag)), None)
    if first == change["first_stable"]:
        return None
    return f"(git: {first}, kbgen: {change['first_stable']})"


def main(repo: Path, windows: list[list[str]]) -> None:
    commands = [["changes", "--from", start, "--to", end] for start, end in windows]
    reports, _ = ask_kbgen(repo, {}, *commands)
    for (start, end), report in zip(windows, reports, strict=True):
        print(f"{start}..{end}")
        print(f"  {dict(compare(repo, start, end, report))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [window.split("..") for window in sys.argv[2:]])
