"""kbgen's states beside the version ranges that pypa/advisory-database states.

    python -m bench.states_vs_advisories DATABASE urllib3=CLONE werkzeug=CLONE …

Each advisory that names a fix commit becomes two findings: one with only `introduced` and the
commits, and one with the fixed versions too. Every disagreement is listed, to be read in the code.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml
from packaging.version import InvalidVersion, Version

import kbgen

_COMMIT = re.compile(r"https://github\.com/[^/]+/[^/]+/commit/([0-9a-f]{40})\b")
_MODES = ("commits", "versions")
_SAYS_AFFECTED = {"applies": True, "likely": True, "fixed": False, "not-yet": False}


class Advisory(NamedTuple):
    id: str
    commits: list[str]
    ranges: list[tuple[str, str]]
    """Each from `introduced` to `fixed`."""

    def affects(self, version: Version) -> bool:
        return any(Version(start) <= version < Version(end) for start, end in self.ranges)


def advisories(folder: Path, package: str) -> Iterator[Advisory]:
    for path in sorted((folder / "vulns" / package).glob("*.yaml")):
        record = yaml.load(path.read_bytes(), yaml.CBaseLoader)
        fixes = (each["url"] for each in record.get("references", ()) if each["type"] == "FIX")
        commits = [found[1] for url in fixes if (found := _COMMIT.match(url))]
        starts, ends = [], []
        for each in (r for affected in record["affected"] for r in affected.get("ranges", ())):
            fixed = [event["fixed"] for event in each["events"] if "fixed" in event]
            if each["type"] == "GIT":
                commits += fixed
            else:
                starts += [e["introduced"] for e in each["events"] if "introduced" in e]
                ends += fixed
        if commits and ends and len(starts) == len(ends) and "withdrawn" not in record:
            ranges = zip(sorted(starts, key=Version), sorted(ends, key=Version), strict=True)
            yield Advisory(record["id"], list(dict.fromkeys(commits)), list(ranges))


def states(package: str, clone: str, listed: list[Advisory], root: Path) -> kbgen.Report:
    home = f"https://github.com/example/{package}"
    (root / "findings").mkdir(parents=True)
    (root / "kbgen.yml").write_text(yaml.safe_dump({"sources": {package: {"repo": home}}}))
    for advisory in listed:
        for mode in _MODES:
            fixed = [f"{home}/commit/{commit}" for commit in advisory.commits]
            fixed += [end for _, end in advisory.ranges if mode == "versions"]
            front = {"status": "imported", "source": package, "fixed": fixed}
            text = yaml.safe_dump(front | {"introduced": advisory.ranges[0][0]})
            (root / "findings" / f"{advisory.id}.{mode}.md").write_text(f"---\n{text}---\n")
    return kbgen.applies(root, repos={package: clone})


def compare(
    report: kbgen.Report, listed: list[Advisory], list_unknown: bool
) -> dict[str, Counter[str]]:
    by_id = {advisory.id: advisory for advisory in listed}
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for result in report.results:
        name, _, mode = result.record.id.rpartition(".")
        for part in result.states:
            versions = defaultdict(list)
            for release in part.releases:
                if release.kind == "stable":
                    outcome = _outcome(by_id[name], release.version, part.state)
                    versions[outcome].append(release.version)
            for outcome in ("agree", "differ", "unknown"):
                totals[mode][outcome] += len(versions[outcome])
            said = f"  {name}, {mode}: {part.state} ({part.message})"
            if versions["differ"]:
                print(f"{said}: {' '.join(versions['differ'])}")
            if list_unknown and (unknown := versions["unknown"]):
                print(f"{said}: {len(unknown)} undecided, {unknown[0]} to {unknown[-1]}")
    for found in report.diagnostics:
        if found.rule in ("fix-mismatch", "fix-earlier", "range-invalid"):
            print(f"  {found.finding}: {found.severity}[{found.rule}]: {found.message}")
    return totals


def _outcome(advisory: Advisory, version: str, state: str) -> str:
    try:
        is_affected = advisory.affects(Version(version))
    except InvalidVersion:
        return "unreadable"
    # "Probably applies" can be wrong, but decides nothing.
    if state not in _SAYS_AFFECTED or (state == "likely" and is_affected):
        return "unknown"
    if _SAYS_AFFECTED[state] == is_affected:
        return "agree"
    return "differ"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("projects", nargs="+", metavar="PACKAGE=CLONE")
    parser.add_argument("--unknown", action="store_true", help="list what is undecided too")
    args = parser.parse_args()
    table = []
    overall: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory(prefix="kbgen-bench-") as scratch:
        for package, clone in (given.split("=", 1) for given in args.projects):
            listed = list(advisories(args.database, package))
            report = states(package, clone, listed, Path(scratch, package))
            totals = compare(report, listed, args.unknown)
            table.append((package, len(listed), totals))
            for mode in _MODES:
                overall[mode] += totals[mode]
    print("| Project | Advisories | Pairs | Commits | Differ | With versions | Differ |")
    print("|---" * 7 + "|")
    for name, number, totals in [*table, ("All", sum(row[1] for row in table), overall)]:
        pairs = totals["commits"].total()
        cells = (f"{1 - totals[m]['unknown'] / pairs:.1%} | {totals[m]['differ']}" for m in _MODES)
        print(f"| {name} | {number} | {pairs:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
