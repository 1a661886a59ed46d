"""`python -m bench.drift_vs_git CLONE`: excerpts and drift beside `git show` and `git blame`."""

import random
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from bench.measure import git
from bench.scratch_base import HOME, ask_kbgen

RANGES, PAIRS = 1000, 20
_CODE = (".ts", ".tsx", ".js", ".mjs", ".py", ".md", ".mdx", ".json", ".go", ".rs")


class Sample(NamedTuple):
    commit: str
    path: str
    start: int
    end: int
    to: str


def main(repo: Path) -> None:
    @cache
    def lines(revision: str, path: str) -> list[str]:
        return git(repo, "show", f"{revision}:{path}").removesuffix("\n").split("\n")

    @cache
    def paths(revision: str) -> list[str]:
        rows = git(repo, "ls-tree", "-r", "-z", revision).split("\0")
        return [row.partition("\t")[2] for row in rows if row.startswith("100")]

    dice = random.Random(4)
    tags = git(repo, "tag", "--merged", "HEAD", "--sort=creatordate").split()
    samples: dict[str, Sample] = {}
    for pair in range(PAIRS):
        old, new = (tags[index] for index in sorted(dice.sample(range(len(tags)), 2)))
        commit = git(repo, "rev-parse", f"{old}^{{commit}}").strip()
        files = [path for path in paths(old) if path.endswith(_CODE)]
        for number in range(RANGES // PAIRS):
            path = dice.choice(files)
            start = dice.randint(1, len(lines(old, path)))
            end = min(start + dice.choice([0, 0, 1, 2, 4, 9, 19]), len(lines(old, path)))
            samples[f"{pair}/range-{pair}-{number}"] = Sample(commit, path, start, end, new)

    findings = {
        name.partition("/")[2]: {
            "receipts": [f"{HOME}/blob/{s.commit}/{quote(s.path)}#L{s.start}-L{s.end}"]
        }
        for name, s in samples.items()
    }
    commands = [["verify"]]
    for pair in range(PAIRS):
        ids = [name.partition("/")[2] for name in samples if name.startswith(f"{pair}/")]
        commands.append(["drift", *ids, "--to", samples[f"{pair}/{ids[0]}"].to])
    (report, *drifts), seconds = ask_kbgen(repo, findings, *commands)
    by_id = {name.partition("/")[2]: sample for name, sample in samples.items()}

    def cited(sample: Sample) -> list[str]:
        return lines(sample.commit, sample.path)[sample.start - 1 : sample.end]

    equal = sum(c["excerpt"] == "\n".join(cited(by_id[c["finding"]])) for c in report["checks"])
    print(f"{equal} of {len(by_id)} excerpts equal git's; kbgen took {seconds:.0f} s in all")

    tally: Counter[str] = Counter()
    for row in (row for drift in drifts for row in drift["drift"]):
        sample, state = by_id[row["finding"]], row["state"]
        if state in ("unchanged", "moved"):
            there = lines(sample.to, row["path"])[row["start"] - 1 : row["end"]]
            tally["FAULT: other text at the place"] += there != cited(sample)
        if state == "gone":
            needle = "\n".join(["", *cited(sample), ""])
            texts = ("\n".join(["", *lines(sample.to, path), ""]) for path in paths(sample.to))
            tally["FAULT: gone, yet in the tree"] += any(needle in text for text in texts)
        verdict = against_blame(repo, sample, row)
        tally[f"{state}: {verdict}"] += 1
        if verdict in ("blame has another place", "blame keeps every line"):
            print(state, verdict, sample, row["path"], row["start"], blame(repo, sample))
    for outcome, number in sorted(tally.items()):
        print(f"{number:5} {outcome}")


def against_blame(repo: Path, sample: Sample, row: dict[str, Any]) -> str:
    place = blame(repo, sample)
    if row["state"] not in ("unchanged", "moved"):
        return "blame keeps every line" if place else "agrees"
    if place:
        return "agrees" if place == (row["path"], row["start"]) else "blame has another place"
    return (
        f"blame loses it; it is in {'the same' if row['path'] == sample.path else 'another'} file"
    )


def blame(repo: Path, sample: Sample) -> tuple[str, int] | None:
    """Where the range starts in the later tag, if reverse blame gets it there in one piece."""
    target = git(repo, "rev-parse", f"{sample.to}^{{commit}}").strip()
    span = (f"-L{sample.start},{sample.end}", f"{sample.commit}..{target}", "--", sample.path)
    try:
        listing = git(repo, "blame", "--reverse", "--line-porcelain", *span)
    except subprocess.CalledProcessError:
        return None
    rows = re.findall(r"^([0-9a-f]{40}) (\d+) \d+.*?^filename (.*?)$", listing, re.M | re.S)
    first = int(rows[0][1])
    whole = [(target, str(first + offset), rows[0][2]) for offset in range(len(rows))]
    return (rows[0][2], first) if rows == whole else None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
