"""Whether releases hold commits, as `verify` says, beside answers that share no code with kbgen.

`python -m bench.presence_vs_git pairs CLONE [COUNT]` holds random pairs of a commit and a nearby
release against a look for the commit's added lines. `… backports CLONE` checks each commit that
the patchback bot backported since 2023, in the first stable release that has the backport.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench.measure import git
from bench.scratch_base import HOME, ask_kbgen

_STABLE = re.compile(r"[A-Za-z_-]*\d+([._]\d+)+(\.Final)?")
_PER_COMMIT = 4
_NEAREST = 10
_NOT_CODE = re.compile(r"change|news|notes|\.(md|rst|txt|lock|json|snap)$|test|docs?/", re.I)


def backports(repo: Path) -> None:
    dates = _stable_tags(repo)
    pairs, earlier = set(), ""
    for tag in sorted(dates, key=lambda tag: (dates[tag], tag)):
        revisions = f"refs/tags/{tag}\n{earlier}".encode()
        log = git(repo, "log", "--stdin", "--since=2023-01-01", "--format=%s", stdin=revisions)
        earlier += f"^refs/tags/{tag}\n"
        named = "\n".join(re.findall(r"^\[PR #\d+/(\w+) backport\]", log, re.M))
        # The bot sometimes names a commit that the clone lacks.
        found = git(repo, "cat-file", "--batch-check", stdin=named.encode())
        pairs |= {(commit, tag) for commit in re.findall(r"^(\w+) commit ", found, re.M)}
    checks = _verify(repo, pairs)
    for check in checks:
        if check["status"] != "verified":
            print(check["finding"][:10], check["target"], check["status"], check["message"][-150:])
    print(f"{len(pairs)} backports: {dict(Counter(check['status'] for check in checks))}")


def random_pairs(repo: Path, count: int = 500) -> None:
    """Half of the commits are off the default branch, where there are enough: picks are there."""
    dice, dates = random.Random(12), _stable_tags(repo)
    since = f"--since={sorted(dates.values())[-80:][0]}"
    listing = ("log", "--no-merges", "--min-parents=1", since, "--format=%H %ct")
    side, main = (
        git(repo, *listing, *refs).splitlines() for refs in (("--tags", "^HEAD"), ["HEAD"])
    )
    dice.shuffle(side)
    dice.shuffle(main)
    mixed = [line for turn in zip(side, main, strict=False) for line in turn] + main[len(side) :]
    added: dict[str, dict[str, set[str]]] = {}
    pairs: list[tuple[str, str]] = []
    for commit, time in map(str.split, mixed):
        if len(pairs) >= count:
            break
        if sum(map(len, (lines := _added_lines(repo, commit)).values())) >= 3:
            added[commit] = lines
            near = sorted(dates, key=lambda tag: abs(dates[tag] - int(time)))[:_NEAREST]
            pairs += [(commit, tag) for tag in dice.sample(near, min(_PER_COMMIT, len(near)))]
    tally: Counter[str] = Counter()
    for check in _verify(repo, pairs):
        commit, tag = check["finding"], check["target"]
        share = _share_present(repo, added[commit], tag)
        lines_are = "present" if share > 0.5 else "absent"
        tally[f"{check['status']}, {lines_are}"] += 1
        if (check["status"], lines_are) not in (("verified", "present"), ("failed", "absent")):
            print(commit[:10], tag, f"{share:.0%}", check["status"], check["message"][-110:])
            if check["message"].endswith("(ancestor)"):
                print("    since edited by", _remover(repo, commit, added[commit], tag))
    print(f"{len(pairs)} pairs: {dict(sorted(tally.items()))}")


def _stable_tags(repo: Path) -> dict[str, int]:
    listing = git(
        repo, "for-each-ref", "--format=%(creatordate:unix) %(refname:lstrip=2)", "refs/tags"
    )
    rows = (line.split(" ", 1) for line in listing.splitlines())
    return {name: int(when) for when, name in rows if when and _STABLE.fullmatch(name)}


def _verify(repo: Path, pairs: Iterable[tuple[str, str]]) -> list[Any]:
    findings: dict[str, dict[str, list[str]]] = {}
    for commit, tag in sorted(pairs):
        blank = {"receipts": [f"{HOME}/commit/{commit}"], "versions": []}
        findings.setdefault(commit, blank)["versions"].append(tag)
    (report,), seconds = ask_kbgen(repo, findings, ["verify"])
    print(f"kbgen took {seconds:.1f} s for {len(findings)} commits")
    return [check for check in report["checks"] if check["kind"] == "version"]


def _added_lines(repo: Path, commit: str) -> dict[str, set[str]]:
    """By path, the lines of some length that the commit brings to a file of code."""
    paths = git(repo, "diff", "--name-only", "--no-renames", f"{commit}^", commit).splitlines()
    code = [path for path in paths if not _NOT_CODE.search(path)][:20]
    return {p: _lines_of(repo, commit, p) - _lines_of(repo, f"{commit}^", p) for p in code}


def _share_present(repo: Path, added: dict[str, set[str]], tag: str) -> float:
    there = (lines & _lines_of(repo, f"refs/tags/{tag}", path) for path, lines in added.items())
    return sum(map(len, there)) / sum(map(len, added.values()))


def _remover(repo: Path, commit: str, added: dict[str, set[str]], tag: str) -> str:
    """The first later commit of the release that removes one of the lines that it lacks."""
    lacked = (
        (line, p) for p in added for line in added[p] - _lines_of(repo, f"refs/tags/{tag}", p)
    )
    line, path = max(lacked, key=lambda pair: (len(pair[0]), pair))
    later = f"{commit}..refs/tags/{tag}"
    log = git(repo, "log", "--full-history", "--format=%h %s", f"-S{line}", later, "--", path)
    return log.splitlines()[-1] if log else "no commit but a merge"


def _lines_of(repo: Path, revision: str, path: str) -> set[str]:
    text = git(repo, "cat-file", "--batch", stdin=f"{revision}:{path}\n".encode())
    return {line.strip() for line in text.split("\n")[1:] if len(line.strip()) > 10}


if __name__ == "__main__":
    mode, clone, *rest = sys.argv[1:]
    {"pairs": random_pairs, "backports": backports}[mode](Path(clone), *map(int, rest))
