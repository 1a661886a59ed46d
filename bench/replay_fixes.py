"""Does kbgen notice a real fix, and name its commit?

    python -m bench.replay_fixes --advisories FOLDER… --projects OWNER/NAME=CLONE…

The folders are checkouts of advisory databases, and `fix_cases.py` has the rule that picks cases.
Each finding cites one line in the release before its fix, and states no range.

The cost is measured with the same line cited up to ten releases earlier. An author then reviews
each release in which the finding stops applying, though all of them come before the fix.
`--kbgen` runs another installation, to compare two versions.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.fix_cases import Case, Project, cases, line_in
from bench.measure import KBGEN, git

_EARLIER_RELEASES = 10
_NEAREST = 3


class Replay:
    """A knowledge base about one package of one project."""

    def __init__(self, kbgen: Sequence[str], project: Project, prefix: str, root: Path) -> None:
        self.kbgen = kbgen
        self.project = project
        self.root = root
        self.home = f"https://github.com/{project.name}"
        source: dict[str, Any] = {"repo": self.home}
        if prefix:
            source["tags"] = {f"{prefix}[0-9]*": "stable", "*": "ignore"}
        (root / "findings").mkdir(parents=True)
        (root / "kbgen.yml").write_text(json.dumps({"sources": {"real": source}}))

    def write(self, case: Case, tag: str, reviewed: Sequence[str] = ()) -> None:
        clone = self.project.clone
        commit = git(clone, "rev-parse", f"refs/tags/{tag}^{{commit}}").strip()
        url = f"{self.home}/blob/{commit}/{case.path}#L{line_in(clone, tag, case.path, case.text)}"
        front = {
            "status": "imported",
            "source": "real",
            "receipts": [{"url": url, "quote": case.text}],
            "reviews": [
                {"version": each, "date": "2026-01-01", "result": "applies"} for each in reviewed
            ],
        }
        record = self.root / "findings" / f"{case.advisory}.md"
        record.write_text(f"---\n{json.dumps(front)}\n---\n")

    def ask(self, command: str, *findings: str) -> list[dict[str, Any]]:
        repo = f"real={self.project.clone}"
        args = [*self.kbgen, "-C", self.root, command, *findings, "--format=json", "--repo", repo]
        env = {**os.environ, "KBGEN_CACHE_DIR": str(self.root / "cache")}
        done = subprocess.run(args, env=env, capture_output=True)
        return json.loads(done.stdout or "{}").get(command, [])

    def states(self, *findings: str) -> dict[tuple[str, str], str]:
        rows = self.ask("applies", *findings)
        return {(row["finding"], row["release"]): row["state"] for row in rows}


def notice(replay: Replay, some: list[Case], totals: dict[str, Counter[str]]) -> None:
    for case in some:
        replay.write(case, case.affected[0])
    states = replay.states()
    later = defaultdict(list)
    for row in replay.ask("trace"):
        if row["direction"] == "later":
            later[row["finding"]].append({row["commit"], *row["picks"]})
    for case in some:
        state = states.get((case.advisory, case.fixed), "no answer")
        is_noticed = state in ("likely", "unknown")
        is_named = any(case.fix_commits & each for each in later[case.advisory][:_NEAREST])
        totals[case.language].update(cases=1, noticed=is_noticed, named=is_named)
        if not is_noticed or not is_named:
            traced = "named" if is_named else "not named"
            print(f"  {case.advisory}: {state} in {case.fixed}; {case.fix[:7]} {traced}")
            print(f"    {case.affected[0]}:{case.path}: {case.text}")


def review_until_fixed(replay: Replay, some: list[Case], totals: dict[str, Counter[str]]) -> None:
    releases: dict[str, list[str]] = {}
    for case in some:
        earlier = case.affected[: _EARLIER_RELEASES + 1][::-1]
        while not line_in(replay.project.clone, earlier[0], case.path, case.text):
            earlier.pop(0)
        releases[case.advisory] = earlier
        totals[case.language]["releases"] += len(earlier) - 1
    reviewed: dict[str, list[str]] = defaultdict(list)
    while some:
        for case in some:
            replay.write(case, releases[case.advisory][0], reviewed[case.advisory])
        states = replay.states(*(case.advisory for case in some))
        unsettled = []
        for case in some:
            asked = [
                tag
                for tag in releases[case.advisory]
                if states.get((case.advisory, tag)) in ("likely", "unknown")
                if tag not in reviewed[case.advisory]
            ]
            if asked:
                reviewed[case.advisory].append(asked[0])
                totals[case.language]["reviews"] += 1
                unsettled.append(case)
        some = unsettled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--advisories", nargs="+", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--projects", nargs="+", required=True, metavar="OWNER/NAME=CLONE")
    parser.add_argument("--kbgen", metavar="PROGRAM")
    args = parser.parse_args()
    kbgen = [args.kbgen] if args.kbgen else KBGEN
    advisories = {
        file: file.read_text(errors="replace")
        for folder in args.advisories
        for file in folder.rglob("*")
        if re.fullmatch(r"(PYSEC|GO|RUSTSEC)-[\d-]+\.(yaml|json|md)", file.name)
    }
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for name, clone in (given.split("=", 1) for given in args.projects):
        project = Project(name, Path(clone))
        by_prefix = defaultdict(list)
        for case in cases(project, advisories):
            by_prefix[case.prefix].append(case)
        print(f"{name}: {sum(map(len, by_prefix.values()))} cases", flush=True)
        for prefix, some in by_prefix.items():
            with tempfile.TemporaryDirectory(prefix="kbgen-bench-") as scratch:
                replay = Replay(kbgen, project, prefix, Path(scratch))
                notice(replay, some, totals)
                review_until_fixed(replay, some, totals)
    totals["All"] = sum(totals.values(), Counter())
    print("| Language | Fixes | Noticed | Named by `trace` | Earlier releases | Needless reviews |")
    print("|---" * 6 + "|")
    for language, total in totals.items():
        columns = (total[key] for key in ("cases", "noticed", "named", "releases", "reviews"))
        print(f"| {language} | {' | '.join(map(str, columns))} |")


if __name__ == "__main__":
    main()
