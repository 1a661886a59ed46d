"""`kbgen.applies` on true records about random histories, beside what those histories know.

No affected release may be cleared, no other may be said to apply, and with less evidence no release
may be cleared that wasn't before. `python -m bench.truth FIRST_SEED COUNT` lists every fault.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import kbgen
from bench.measure import Row
from bench.true_history import History

HOME = "https://github.com/example/widget"
_SEEDS = 100
_RELEASES = 30
_CLEAR = ("fixed", "not-yet")
_LEAST_DECIDED = 0.7
"""These histories undo and half-pick fixes far more often than real ones, which leaves doubts."""

States = dict[tuple[str, str], tuple[str, str]]
"""The state and its reason, by finding and version."""


@dataclass
class Outcome:
    faults: list[str] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)
    """How often each state was given, with all the evidence."""

    @property
    def decided(self) -> float:
        return sum(self.tally[state] for state in ("applies", *_CLEAR)) / self.tally.total()


def try_seed(seed: int, folder: Path, releases: int = _RELEASES) -> Outcome:
    history, repo, base = History(seed, releases), folder / "upstream.git", folder / "base"
    history.write(repo)
    records = dict(_true_records(history, random.Random(seed)))
    _write_base(base, records)
    full = _states(base, repo.as_uri(), folder / "cache")
    outcome = Outcome(tally=Counter(state for state, _ in full.values()))
    assert len(full) == len(records) * len(history.releases)

    for evidence, states in [("all evidence", full), *_with_less_evidence(history, folder)]:
        for (finding, version), (state, reason) in states.items():
            is_affected = history.releases[version].tree.is_affected(int(finding.split("-")[1]))
            fault = None
            if state in _CLEAR and is_affected:
                fault = "cleared, but affected"
            elif state == "applies" and not is_affected:
                fault = "said to apply, but not affected"
            elif state in _CLEAR and full[finding, version][0] not in _CLEAR:
                fault = f"cleared, though with all evidence it is {full[finding, version]}"
            if fault:
                where = f"seed {seed}, {evidence}, {finding} in {version}"
                outcome.faults.append(f"{where}: {fault} ({reason})")
    return outcome


def rows(_: object, scratch: Path) -> Iterator[Row]:
    outcome = _try_seeds(range(_SEEDS), scratch)
    work = f"States in {_SEEDS} random histories"
    truth = f"{outcome.tally.total():,} known states"
    result = f"{len(outcome.faults)} wrong"
    is_met = not outcome.faults and outcome.decided >= _LEAST_DECIDED
    target = f"none wrong, {_LEAST_DECIDED:.0%} decided"
    yield Row(work, f"{outcome.decided:.1%} decided", truth, result, target, is_met)


def _try_seeds(seeds: range, scratch: Path) -> Outcome:
    total = Outcome()
    for seed in seeds:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            outcome = try_seed(seed, Path(folder))
        for fault in outcome.faults:
            print(fault, flush=True)
        total.faults += outcome.faults
        total.tally += outcome.tally
    return total


def _true_records(history: History, dice: random.Random) -> Iterator[tuple[str, dict[str, Any]]]:
    """Several for each defect, each with another part of the evidence. All name the whole fix."""
    for number, defect in enumerate(history.defects):
        trees = {version: commit.tree for version, commit in history.releases.items()}
        having = [version for version, tree in trees.items() if tree.parts_of(number)]
        fixed = [version for version in having if not trees[version].is_affected(number)]
        for variant in "abc":
            record: dict[str, Any] = {}
            if variant == "a" or dice.random() < 0.5:
                record["receipts"] = [_cited_lines(history, number)]
            if variant != "a" or dice.random() < 0.5:
                start = f"{HOME}/commit/{history.ids[defect.introduced.mark]}"
                record["introduced"] = dice.choice([start, *having[:1]])
            links = [f"{HOME}/commit/{history.ids[fix.mark]}" for fix in defect.fixes]
            if defect.pull and dice.random() < 0.5:
                links = [f"{HOME}/pull/{defect.pull}"]
            if links:
                record["fixed"] = links
            if links and dice.random() < 0.4:
                record["fixed"] += _first_on_each_line(fixed)
            yield f"defect-{number}-{variant}", record


def _cited_lines(history: History, number: int) -> str:
    commit = history.defects[number].introduced
    function = commit.tree.parts_of(number)[0]
    path = commit.tree.paths[function.file]
    lines = commit.tree.files()[path]
    line = next(at for at, text in enumerate(lines, 1) if f"run_{function.name}" in text)
    return f"{HOME}/blob/{history.ids[commit.mark]}/{path}#L{line}"


def _first_on_each_line(versions: list[str]) -> list[str]:
    firsts: dict[str, str] = {}
    for version in versions:
        firsts.setdefault(version.rpartition(".")[0], version)
    return list(firsts.values())


def _with_less_evidence(history: History, folder: Path) -> Iterator[tuple[str, States]]:
    repo, base = folder / "upstream.git", folder / "base"
    clones = {
        "a shallow clone": ["--depth=6", "--no-single-branch"],
        "a clone without files": ["--filter=blob:none"],
    }
    for number, (name, flags) in enumerate(clones.items()):
        clone = folder / f"clone-{number}"
        subprocess.run(["git", "clone", "-q", "--bare", *flags, repo.as_uri(), clone], check=True)
        yield name, _states(base, str(clone), folder / f"cache-{number}", offline=True)

    away = repo.rename(folder / "away.git")
    yield "an outage", _states(base, repo.as_uri(), folder / "cache")
    away.rename(repo)

    last_fixes = [history.ids[defect.fixes[-1].mark] for defect in history.defects if defect.fixes]
    for path in (base / "findings").iterdir():
        text = path.read_text()
        for commit in last_fixes:
            text = text.replace(commit, commit[::-1])
        path.write_text(text)
    yield "an unreadable commit", _states(base, repo.as_uri(), folder / "cache")


def _write_base(base: Path, records: dict[str, dict[str, Any]]) -> None:
    (base / "findings").mkdir(parents=True)
    (base / "kbgen.yml").write_text(f"sources:\n  widget:\n    repo: {HOME}\n")
    for name, record in records.items():
        front = json.dumps({"status": "imported", "source": "widget", "half": "defect", **record})
        (base / "findings" / f"{name}.md").write_text(f"---\n{front}\n---\n")


def _states(base: Path, repo: str, cache: Path, offline: bool = False) -> States:
    with patch.dict(os.environ, KBGEN_CACHE_DIR=str(cache)):
        report = kbgen.applies(base, repos={"widget": repo}, offline=offline)
    states: States = {}
    for result in report.results:
        for part in result.states:
            for release in part.releases:
                states[result.record.id, release.version] = part.state, part.message
    return states


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    found = _try_seeds(range(first, first + count), Path(tempfile.gettempdir()))
    print(f"{len(found.faults)} faults; {found.decided:.1%} decided: {dict(found.tally)}")
