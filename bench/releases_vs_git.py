"""`python -m bench.releases_vs_git CLONE`: kbgen's first releases beside plain git's.

The slow method shares no code with kbgen. It knows only tags such as v1.2.3 and v1.2.3-preview.4.
"""

import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from bench.added_lines import LineReader
from bench.measure import git
from bench.scratch_base import HOME, ask_kbgen

SAMPLE, PICKED = 200, 40
_CLASSES = {
    "stable": r"v\d+\.\d+\.\d+",
    "preview": r"v\d+\.\d+\.\d+-(preview|rc|beta|alpha)[.\d-]*",
}


def main(repo: Path) -> None:
    listing = git(
        repo, "for-each-ref", "--format=%(creatordate:unix) %(refname:lstrip=2)", "refs/tags"
    )
    dates = {name: int(when) for when, name in map(str.split, listing.splitlines())}
    tags = {
        kind: sorted((name for name in dates if re.fullmatch(form, name)), key=dates.__getitem__)
        for kind, form in _CLASSES.items()
    }
    compare_first_releases(repo, tags, dates)
    compare_reverts(repo, sorted(tags["stable"] + tags["preview"], key=dates.__getitem__))


def compare_first_releases(repo: Path, tags: dict[str, list[str]], dates: dict[str, int]) -> None:
    dice = random.Random(3)
    mainline = git(repo, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split()
    subjects = git(repo, "log", "--tags", "--not", "HEAD", "--format=%s")
    named = set(re.findall(r"cherry-pick ([0-9a-f]{7})", subjects))
    # A plain sample would hold hardly any commit that was shipped by a pick.
    picked = [commit for commit in mainline if commit[:7] in named]
    sample = dice.sample(picked, min(PICKED, len(picked)))
    sample += dice.sample([c for c in mainline if c not in sample], SAMPLE - len(sample))

    findings = {commit: {"receipts": [f"{HOME}/commit/{commit}"]} for commit in sample}
    (report,), seconds = ask_kbgen(repo, findings, ["verify"])
    ours = {row["finding"]: row for row in report["releases"]}
    began = time.perf_counter()
    theirs = {commit: slow_firsts(repo, commit, tags, dates) for commit in sample}
    slow = time.perf_counter() - began

    tally: Counter[str] = Counter()
    for commit in sample:
        for kind in _CLASSES:
            first = ours.get(commit, {}).get(f"first_{kind}") or {"name": None, "route": "none"}
            same = first["name"] == theirs[commit][kind]
            tally[re.sub(r" as \w+", "", first["route"]) if same else "DIFFERENT"] += 1
            if not same:
                print(f"{commit} {kind}: kbgen {first['name']} ({first['route']})", end=", ")
                print(f"git {theirs[commit][kind]}")
    print(f"First releases of {len(sample)} commits: {dict(tally)}")
    print(f"kbgen {seconds:.1f} s, git {slow:.1f} s: {seconds / slow:.3f} of the time")


def slow_firsts(
    repo: Path, commit: str, tags: dict[str, list[str]], dates: dict[str, int]
) -> dict[str, str | None]:
    holding = set(git(repo, "tag", "--contains", commit).split())
    grep = f"--grep=cherry.pick(ed from commit)? {commit[:7]}"
    for pick in git(repo, "log", "--tags", "-E", "-i", grep, "--format=%H").split():
        holding |= set(git(repo, "tag", "--contains", pick).split())
    written = int(git(repo, "log", "-1", "--format=%at", commit))

    def holds(tag: str) -> bool:
        if tag in holding or dates[tag] < written:
            return tag in holding
        return git(repo, "cherry", f"refs/tags/{tag}", commit, f"{commit}^").startswith("-")

    return {kind: next(filter(holds, names), None) for kind, names in tags.items()}


def compare_reverts(repo: Path, releases: list[str]) -> None:
    """For each commit that a subject reverts by its title, look for its lines in the releases."""
    log = git(repo, "log", "--first-parent", "--format=%H %s", "HEAD").splitlines()
    by_subject = {line[41:]: line[:40] for line in log}
    titles = (re.match(r'revert:? "(.*)"', line[41:], re.I) for line in log)
    reverted = {by_subject[title[1]] for title in titles if title and title[1] in by_subject}
    findings = {}
    for commit in sorted(reverted):
        containing = set(git(repo, "tag", "--contains", commit).split())
        versions = [tag for tag in releases if tag in containing][:6]
        findings[commit] = {"receipts": [f"{HOME}/commit/{commit}"], "versions": versions}
    (report,), _ = ask_kbgen(repo, findings, ["verify"])
    tally: Counter[str] = Counter()
    reader = LineReader(repo)
    added = {commit: reader.added(commit) for commit in findings}
    for check in report["checks"]:
        if check["kind"] == "version":
            lines = added[check["finding"]]
            share = reader.share(lines, f"refs/tags/{check['target']}")
            content = "present" if share > 0.5 else "absent"
            content = content if any(lines.values()) else "no new lines"
            tally[f"{check['status']}, {content}"] += 1
            if (check["status"], content) in (("verified", "absent"), ("failed", "present")):
                print(f"{check['finding']} {share:.0%} in {check['target']}: {check['message']}")
    print(f"{len(findings)} reverted commits in the releases that follow them: {dict(tally)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
