"""Whether releases hold commits, as `verify` says, beside answers that share no code with kbgen.

`python -m bench.presence_vs_git pairs CLONE [COUNT]` holds random pairs of a commit and a nearby
release against a look for the commit's added lines. `… backports CLONE [COUNT]` checks commits
that the patchback bot backported since 2023, in the first stable release with the backport.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench.added_lines import Added, LineReader
from bench.measure import git
from bench.scratch_base import HOME, ask_kbgen

_STABLE = re.compile(r"[A-Za-z_-]*\d+([._]\d+)+(\.Final)?")
_PER_COMMIT = 4
_NEAREST = 10
_NOT_CODE = re.compile(r"change|news|notes|\.(md|rst|txt|lock|json|snap)$|test|docs?/", re.I)


def backports(repo: Path, count: int | None = None) -> None:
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
    if count:
        pairs = set(random.Random(12).sample(sorted(pairs), count))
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
    reader = LineReader(repo)
    added: dict[str, Added] = {}
    pairs: list[tuple[str, str]] = []
    for commit, time in map(str.split, mixed):
        if len(pairs) >= count:
            break
        if sum(map(len, (lines := reader.added(commit, _NOT_CODE)).values())) >= 3:
            added[commit] = lines
            near = sorted(dates, key=lambda tag: abs(dates[tag] - int(time)))[:_NEAREST]
            pairs += [(commit, tag) for tag in dice.sample(near, min(_PER_COMMIT, len(near)))]
    tally: Counter[str] = Counter()
    to_read: dict[tuple[str, str], list[str]] = defaultdict(list)
    for check in _verify(repo, pairs):
        commit, tag, status = check["finding"], f"refs/tags/{check['target']}", check["status"]
        share = reader.share(added[commit], tag)
        outcome = f"{status}, lines {'there' if share > 0.5 else 'not there'}"
        why = re.sub(
            r".*could not be placed: |^the evidence is (not )?in \S+ ?", "", check["message"]
        )
        if outcome == "verified, lines not there":
            cause, detail = _what_became_of(repo, reader, commit, added[commit], tag, why)
            outcome, why = f"{outcome}: {cause}", f"{why} {detail}"
        tally[outcome] += 1
        if outcome not in ("verified, lines there", "failed, lines not there"):
            to_read[commit, f"{outcome}: {why}"].append(f"{check['target']} {share:.0%}")
    for (commit, why), where in to_read.items():
        title = git(repo, "log", "-1", "--format=%s", commit).strip()[:70]
        print(f"{commit[:10]} {title} [{', '.join(where)}]\n    {why}")
    print(f"{len(pairs)} pairs: {dict(sorted(tally.items()))}")


def _what_became_of(
    repo: Path, reader: LineReader, commit: str, added: Added, tag: str, route: str
) -> tuple[str, str]:
    """Why a release that is said to hold a commit lacks its lines, and which commit did that."""
    if reader.share_anywhere(added, tag) > 0.5:
        return "in other files", ""
    carrier = pick[0] if (pick := re.search(r"\b[0-9a-f]{10}\b", route)) else commit
    if reader.share(added, carrier) <= 0.5:
        return "the pick was adapted", git(repo, "log", "-1", "--format=%s", carrier).strip()[:70]
    later = ("--reverse", "--full-history", "--ancestry-path", "--topo-order", f"{carrier}..{tag}")
    log = git(repo, "log", "--format=%h %s", *later, "--", *added).splitlines()
    editors = (line for line in log if reader.share(added, line.split()[0]) <= 0.5)
    is_undone = reader.share(reader.removed(commit, added), tag) > 0.5
    return "THE OLD LINES ARE BACK" if is_undone else "edited later", next(editors, "by no commit")[
        :80
    ]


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


if __name__ == "__main__":
    mode, clone, *rest = sys.argv[1:]
    {"pairs": random_pairs, "backports": backports}[mode](Path(clone), *map(int, rest))
