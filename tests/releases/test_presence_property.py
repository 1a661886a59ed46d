"""Random histories with picks, reverts, moves and merges, whose truth is kept beside them.

Set KBGEN_TEST_SEEDS to try more of them than the few that every run does.
"""

import os
import random
from collections import Counter
from typing import NamedTuple

import pytest

from kbgen.evidence.options import Options
from kbgen.evidence.snapshot import Snapshot
from kbgen.pipeline.run import with_sources
from kbgen.records.base import load_base
from kbgen.releases.answers import Evidence
from kbgen.releases.commit_releases import branched_before, still_has_replaced_code
from kbgen.releases.presence import presence
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.tracking.cited_text import CitedText
from tests.support.upstream import HOME

FUNCTIONS = 16


class Function(NamedTuple):
    """A function of the project. Each is fixed by one commit, which may be picked or undone."""

    is_fixed: bool
    file: int
    in_class: bool = False


class Commit(NamedTuple):
    mark: int
    functions: tuple[Function, ...]
    names: tuple[str, ...]
    ancestors: frozenset[int]


def lines_of(number, function):
    """Odd fixes replace a line, even ones only add."""
    name = f"task_{number:02}"
    fix = [f"    limit = limit_for_{name}(job)", f"    check_{name}(job, limit)"]
    old = [f"    trust_{name}_blindly(job)"] * (number % 2)
    body = [f"    job = load_{name}(key)", *(fix if function.is_fixed else old)]
    lines = [f"def {name}(key):", *body, f"    save_{name}(job)", "    return None", ""]
    if function.in_class:
        return [f"class Task{number}:", *(line and f"    {line}" for line in lines)]
    return lines


def files_of(commit):
    files = {
        name: [f"MODULE_{n}_SETTING_{k} = {k}" for k in range(20)]
        for n, name in enumerate(commit.names)
    }
    for number, function in enumerate(commit.functions):
        files[commit.names[function.file]] += lines_of(number, function)
    return files


class History:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.stream, self.commits, self.tips = [], [], {}
        self.fixes, self.releases = {}, {}
        functions = tuple(Function(False, number % 3) for number in range(FUNCTIONS))
        self.commit("main", "Begin", functions, ("a.py", "b.py", "c.py"))
        steps = [self.fix, self.pick, self.revert, self.move, self.merge, self.fork, self.release]
        count = dice.randint(25, 60)
        while len(self.releases) < count:
            (step,) = dice.choices(steps, [3, 5, 1.5, 1, 1.5, 0.7, 8])
            step(dice.choice(["main", *self.tips]))

    def commit(self, branch, title, functions=None, names=None, merged=None):
        parents = [parent for parent in (self.tips.get(branch), merged) if parent]
        mark = len(self.commits) + 1
        ancestors = frozenset([mark]).union(*(parent.ancestors for parent in parents))
        made = Commit(mark, functions or parents[0].functions, names or parents[0].names, ancestors)
        self.commits.append(made)
        self.tips[branch] = made
        who = f"A <a@example.org> {1_760_000_000 + 3600 * mark} +0000"
        self.stream += [f"commit refs/heads/{branch}\nmark :{mark}\ncommitter {who}"]
        self.stream += [f"data <<END\n{title}\nEND"]
        self.stream += [
            f"{word} :{p.mark}" for word, p in zip(("from", "merge"), parents, strict=False)
        ]
        self.stream += ["deleteall"]
        for name, lines in (files_of(made) | {"NOTES": [f"note {mark}"]}).items():
            self.stream += [f"M 100644 inline {name}\ndata <<END", *lines, "END"]
        return made

    def changed(self, branch, number, **fields):
        functions = list(self.tips[branch].functions)
        functions[number] = functions[number]._replace(**fields)
        return tuple(functions)

    def some_fix(self, branch, is_fixed):
        functions = self.tips[branch].functions
        numbers = [number for number in self.fixes if functions[number].is_fixed == is_fixed]
        return self.dice.choice(numbers) if numbers else None

    def fix(self, branch):
        if (number := len(self.fixes)) < FUNCTIONS:
            functions = self.changed(branch, number, is_fixed=True)
            self.fixes[number] = self.commit(
                branch, f"Fix task {number} (#{number + 1})", functions
            )

    def pick(self, branch):
        if (number := self.some_fix(branch, is_fixed=False)) is not None:
            told = f"Backport #{number + 1} to {branch}"
            title, is_real = self.dice.choice(
                [(told, True), (f"Tidy {len(self.commits)}", True), (told, False)]
            )
            self.commit(branch, title, self.changed(branch, number, is_fixed=is_real))

    def revert(self, branch):
        if (number := self.some_fix(branch, is_fixed=True)) is not None:
            told = f"Revert #{number + 1}"
            title, is_real = self.dice.choice(
                [(told, True), (f"Tidy {len(self.commits)}", True), (told, False)]
            )
            self.commit(branch, title, self.changed(branch, number, is_fixed=not is_real))

    def move(self, branch):
        dice, names = self.dice, list(self.tips[branch].names)
        if dice.random() < 0.4:
            names[dice.randrange(3)] = f"pkg{len(self.commits)}/module_{len(self.commits)}.py"
            self.commit(branch, f"Rename {len(self.commits)}", names=tuple(names))
        else:
            place = {"file": dice.randrange(3), "in_class": dice.random() < 0.4}
            functions = self.changed(branch, dice.randrange(FUNCTIONS), **place)
            self.commit(branch, f"Move {len(self.commits)}", functions)

    def merge(self, branch):
        ours, theirs = self.tips[branch], self.tips[self.dice.choice(list(self.tips))]
        if theirs.mark in ours.ancestors:
            return
        base = self.commits[max(ours.ancestors & theirs.ancestors) - 1]

        def merged(old, mine, other):
            return tuple(o if m == b else m for b, m, o in zip(old, mine, other, strict=True))

        sides = zip(base.functions, ours.functions, theirs.functions, strict=True)
        functions = tuple(Function(*merged(*side)) for side in sides)
        names = merged(base.names, ours.names, theirs.names)
        if self.dice.random() < 0.3:
            functions = names = None  # As `git merge -s ours`.
        self.commit(branch, f"Merge {len(self.commits)}", functions, names, theirs)

    def fork(self, branch):
        self.tips[f"line-{len(self.tips)}"] = self.tips[branch]

    def release(self, branch):
        name = f"v1.{len(self.releases)}.0"
        self.releases[name] = made = self.commit(branch, f"Release {name}")
        self.stream += [f"reset refs/tags/{name}\nfrom :{made.mark}"]

    def write(self, upstream):
        """Returns each commit's id by its mark."""
        marks = upstream.path.parent / "marks"
        stream = "\n".join([*self.stream, ""])
        upstream.git("fast-import", "--quiet", f"--export-marks={marks}", stdin=stream)
        return {int(mark[1:]): oid for mark, oid in map(str.split, marks.read_text().splitlines())}


def place_of(number, commit):
    """The first lines of the function that a commit fixed."""
    function = commit.functions[number]
    path = commit.names[function.file]
    start = files_of(commit)[path].index(lines_of(number, function)[function.in_class]) + 1
    return path, start, start + 4


def evidence_of(history, ids, store):
    for number, commit in history.fixes.items():
        oid, (path, start, end) = ids[commit.mark], place_of(number, commit)
        tree = store.peel(oid).tree
        cited = CitedText(Snapshot(tree, oid), path, store.lookup(tree, path).oid, start, end)
        yield number, Evidence("commit", oid), Evidence("lines", oid, cited)


def check_commands(kb, upstream, releases, answers):
    """`verify`, its first releases and `applies` all say what `presence` did."""

    def verdict(finding, release):
        kind, number = finding.split("-")
        return answers[int(number), kind, release][0]

    report = kb.verify(upstream).json
    status = {True: "verified", False: "failed", None: "unchecked"}
    versions = [check for check in report["checks"] if check["kind"] == "version"]
    assert len(versions) == len(answers)
    for check in versions:
        assert check["status"] == status[verdict(check["finding"], check["target"])]
    firsts = {row["finding"]: row["first_stable"] for row in report["releases"]}
    for finding in {check["finding"] for check in versions}:
        verdicts = [verdict(finding, release) for release in releases]
        if first := firsts.get(finding):
            assert releases.index(first["name"]) == verdicts.index(True)
            assert first["or_earlier"] == (None in verdicts[: verdicts.index(True)])
        else:
            assert True not in verdicts
    states = kb.run("applies", "--format=json", "--repo", f"widget={upstream.url}").json["applies"]
    assert len(states) == len(answers)
    for row in states:
        held = verdict(row["finding"], row["release"])
        if row["finding"].startswith("lines"):
            # Held lines may have new neighbours, and then apply on the word of `versions`.
            assert row["state"] == "applies" or not held, row
            assert row["state"] != "applies" or held is not False, row
        else:
            assert (row["change"] == "has") == bool(held), row
            assert row["change"] != "lacks" or held is False, row


@pytest.mark.parametrize("seed", range(int(os.environ.get("KBGEN_TEST_SEEDS", "4"))))
def test_no_verdict_is_false_or_depends_on_how_it_is_asked(
    kb, upstream, tmp_path, monkeypatch, seed
):
    history = History(seed)
    ids = history.write(upstream)
    for number, commit in history.fixes.items():
        path, start, end = place_of(number, commit)
        links = {
            "commit": f"{HOME}/commit/{ids[commit.mark]}",
            "lines": upstream.link(ids[commit.mark], path, start, end),
        }
        for kind, link in links.items():
            kb.finding(link, id=f"{kind}-{number}", versions=list(history.releases))

    def ask(parts):
        """By function, kind and release: True, False or None. `parts` splits up the releases."""

        def work(run):
            index, answers = run.sources["widget"], {}
            names = [release.name for release in index.releases.releases]

            def one(job):
                number, evidence, among = job
                found = presence(index, evidence, among)
                unmade = NO_RELEASES
                if evidence.kind == "commit":
                    unmade |= still_has_replaced_code(index, evidence, among)
                    unmade |= branched_before(index, evidence.commit, among)
                for at in among:
                    verdict = at in found.held if at in found.held | found.absent else None
                    answers[number, evidence.kind, names[at]] = (
                        verdict,
                        found.reason(at),
                        at in unmade,
                    )

            cited = list(evidence_of(history, ids, index.store))
            for among in parts(list(index.releases.all)):
                run.each(
                    "", one, [(n, e, ReleaseSet.of(*among)) for n, *both in cited for e in both]
                )
            return answers

        return with_sources(load_base(kb.root), Options(repos={"widget": upstream.url}), work)

    answers = ask(lambda releases: [releases])
    tally = Counter()
    for (number, kind, name), (verdict, reason, is_unmade) in answers.items():
        is_fixed = history.releases[name].functions[number].is_fixed
        assert verdict in (None, is_fixed), (number, kind, name, reason)
        assert not (is_unmade and is_fixed), (number, name)
        tally[kind, verdict] += 1
    total = len(answers) / 2
    assert tally["commit", None] < 0.3 * total
    assert min(tally["commit", True], tally["commit", False], tally["lines", True]) > 0.05 * total

    check_commands(kb, upstream, list(history.releases), answers)
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "empty"))
    assert (
        ask(lambda releases: [releases[-1:], releases[:1], releases[1::3]]).items()
        <= answers.items()
    )
    assert ask(lambda releases: [releases]) == answers
