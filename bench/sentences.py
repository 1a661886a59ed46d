"""`python -m bench.sentences CLONE…`: true and false sentences about real histories.

Each fact, such as "this release adds this name", comes from `git diff` and `git grep`. Its false
twin names another real release or commit, of which git shows that it isn't so. No twin is
discarded for being hard to catch.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bench.measure import KBGEN, git
from bench.scratch_base import HOME
from bench.sentence_wordings import WORDINGS
from kbgen.evidence.blob_text import BlobText
from kbgen.tracking.changelogs import ChangelogFile

RELEASES = 14
"""How many of the newest stable releases the facts are drawn from."""
COMMITS = 300
NAMES = 600
TIES = ("name-not-in-release", "name-not-in-change")
OTHER_RULES = ("name-missing", "prose-version", "prose-change", "code-differs", "claim-differs")

_CODE = [
    *(f"*.{ending}" for ending in ("py", "ts", "tsx", "js", "go", "rs")),
    *(f":(exclude)*{part}*" for part in ("test", "docs/", "example", "evals/", "dummyserver/")),
]
_DEFINITION = re.compile(
    r"^([-+])\s*(?:export |async |pub |default )*"
    r"(?:def|class|function|func(?: \([^)]*\))?|fn|interface|type|const(?= [A-Z]))"
    r" (\w*(?:[a-z]_[a-z]|[A-Z]_[A-Z]|[a-z][A-Z])\w*)",
    re.M,
)


class Fact(NamedTuple):
    kind: str
    name: str
    right: str
    wrong: str
    """Another version or change, of which the same is false."""
    receipt: str


class Case(NamedTuple):
    kind: str
    sentence: str
    is_true: bool
    receipt: str


def release_facts(repo: Path, dice: random.Random) -> Iterator[Fact]:
    tags = _stable_tags(repo)[-RELEASES:]
    defined = {
        new: _definitions(git(repo, "diff", "-U0", old, new, "--", *_CODE))
        for old, new in pairwise(tags)
    }
    names = sorted({name for found in defined.values() for _, name in found})
    names = dice.sample(names, min(len(names), NAMES))
    in_code = {tag: _found(repo, tag, names, _CODE) for tag in tags}
    anywhere = {tag: _found(repo, tag, names, []) for tag in tags}
    previous = {new: old for old, new in pairwise(tags)}

    for old, new in pairwise(tags):
        receipt = f"{HOME}/releases/tag/{new}"
        for name in sorted(in_code[new] - anywhere[old]):
            lacking = [tag for tag in tags if name not in anywhere[tag]]
            had_it = [tag for tag in previous if name in in_code[previous[tag]] & in_code[tag]]
            yield Fact(
                "release adds",
                name,
                new,
                dice.choice(dice.choice([lacking, had_it or lacking])),
                receipt,
            )
            having = [tag for tag in tags if name in in_code[tag]]
            yield Fact("release has", name, dice.choice(having), dice.choice(lacking), receipt)
            yield Fact("true of two releases", name, new, old, receipt)
        for name in sorted(in_code[old] - in_code[new]):
            others = [
                t for t in previous if name in in_code[t] or name not in anywhere[previous[t]]
            ]
            if others:
                yield Fact(
                    "release removes", name, new, dice.choice(others), f"{HOME}/releases/tag/{old}"
                )


def change_facts(repo: Path, dice: random.Random) -> Iterator[Fact]:
    log = git(repo, "log", "--no-merges", f"-{COMMITS}", "--format=%H %s", "HEAD", "--", *_CODE)
    subjects = dict(row.split(" ", 1) for row in log.splitlines())
    commits = list(subjects)
    diffs = {
        commit: git(repo, "show", "--format=", "-U0", commit, "--", *_CODE) for commit in commits
    }
    on_main = set(git(repo, "rev-list", "--first-parent", "HEAD").split())

    def called(commit: str) -> str:
        pull = re.search(r"\(#(\d+)\)$", subjects[commit])
        forms = [f"commit {commit[:7]}", f"commit `{commit[:10]}`"]
        if pull and commit in on_main:
            forms += [
                f"pull request {pull[1]}",
                f"PR #{pull[1]}",
                f"[#{pull[1]}]({HOME}/pull/{pull[1]})",
            ]
        return dice.choice(forms)

    for position, commit in enumerate(commits):
        found = _definitions(diffs[commit])
        kinds = {}
        for sign, name in sorted(found):
            if {("+", name), ("-", name)} <= found:
                kinds[name] = "change alters"
            else:
                kinds[name] = "change adds" if sign == "+" else "change removes"
        for name in dice.sample(sorted(kinds), min(len(kinds), 2)):
            near = commits[max(position - 10, 0) : position + 10]
            if others := [other for other in near if name not in diffs[other]]:
                receipt = f"{HOME}/commit/{commit}"
                yield Fact(kinds[name], name, called(commit), called(dice.choice(others)), receipt)


def cases_of(facts: list[Fact], each: int, held_back: bool, dice: random.Random) -> Iterator[Case]:
    """`each` facts of each kind, with the wordings taken in turn."""
    for kind, wordings in WORDINGS.items():
        of_kind = [fact for fact in facts if fact.kind == kind]
        forms = wordings.tuned
        if held_back and wordings.held_back:
            forms = wordings.held_back
        for number, fact in enumerate(dice.sample(of_kind, min(len(of_kind), each))):
            form = forms[number % len(forms)]
            yield Case(kind, _worded(form, fact, fact.right), True, fact.receipt)
            if "{o}" not in form:
                yield Case(kind, _worded(form, fact, fact.wrong), False, fact.receipt)


def upstream_cases(repo: Path, path: str) -> Iterator[Case]:
    """True sentences in upstream's own words: "1.2.0: ENTRY", for each entry with a name."""
    tags = {tag.removeprefix("v"): tag for tag in _stable_tags(repo)[-RELEASES:]}
    changelog = ChangelogFile(path, BlobText("", git(repo, "show", f"HEAD:{path}").encode()))
    sections = [section for section in changelog.sections if section.version in tags]
    for section, entry in changelog.entries(sections, re.compile("`")):
        tag = tags[section.title]
        words = " ".join(entry.text.lstrip("-* ").split())
        yield Case("upstream's entry", f"{tag}: {words}", True, f"{HOME}/releases/tag/{tag}")


def doubts_of(repo: Path, cases: list[Case], settings: str) -> dict[int, list[dict[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        (base / "findings").mkdir()
        (base / "kbgen.yml").write_text(f"sources:\n  real:\n    repo: {HOME}\n{settings}")
        for number, case in enumerate(cases):
            fields = {"status": "imported", "source": "real", "receipts": [case.receipt]}
            text = f"---\n{json.dumps(fields)}\n---\n{case.sentence}\n"
            (base / "findings" / f"{number}.md").write_text(text, "utf-8")
        env = {**os.environ, "KBGEN_CACHE_DIR": str(base / "cache")}
        args = [*KBGEN, "-C", folder, "verify", "--format", "json", "--repo", f"real={repo}"]
        report = json.loads(subprocess.run(args, env=env, stdout=subprocess.PIPE).stdout)
    doubts: dict[int, list[dict[str, str]]] = {number: [] for number in range(len(cases))}
    for found in report["diagnostics"]:
        if found["rule"] in (*TIES, *OTHER_RULES):
            doubts[int(found["finding"])].append(found)
    return doubts


def judge_entries(repo: Path, path: str) -> None:
    """kbgen isn't shown the changelog, which would bear each sentence out."""
    cases = list(upstream_cases(repo, path))
    doubted = 0
    for number, doubts in doubts_of(repo, cases, "    changelog: none.md\n").items():
        if ties := [found["message"] for found in doubts if found["rule"] in TIES]:
            print(f"doubted ({'; '.join(ties)}): {cases[number].sentence[:300]}")
            doubted += 1
    print(f"{repo}: {doubted} of {len(cases)} entries doubted")


def judge_twins(repo: Path, cases: list[Case], counts: dict[str, Counter[str]]) -> None:
    for number, doubts in doubts_of(repo, cases, "").items():
        case = cases[number]
        # A false sentence counts as caught only by a rule that ties it.
        is_doubted = any(case.is_true or found["rule"] in TIES for found in doubts)
        if is_doubted and case.is_true:
            print(f"doubted ({doubts[0]['message']}): {case.sentence}")
        elif not is_doubted and not case.is_true:
            print(f"missed: {case.sentence} [{case.receipt.rpartition('/')[2][:14]}]")
        truth = "true" if case.is_true else "false"
        for row in (str(repo), case.kind, "all"):
            counts[row][truth] += 1
            counts[row][f"{truth} doubted"] += is_doubted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=30, help="facts of each kind, for each clone")
    parser.add_argument("--held-back", action="store_true", help="use the held-back wordings")
    parser.add_argument("--entries", metavar="CHANGELOG", help="use this file's entries instead")
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()
    if args.entries:
        for repo in args.clones:
            judge_entries(repo, args.entries)
        return
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for repo in args.clones:
        dice = random.Random(args.seed)
        facts = [*release_facts(repo, dice), *change_facts(repo, dice)]
        judge_twins(repo, list(cases_of(facts, args.each, args.held_back, dice)), counts)
    columns = ("false", "false doubted", "true", "true doubted")
    print(f"| | {' | '.join(columns)} |\n|---|---|---|---|---|")
    for row in (*map(str, args.clones), *WORDINGS, "all"):
        print(f"| {row} | {' | '.join(str(counts[row][each]) for each in columns)} |")


def _stable_tags(repo: Path) -> list[str]:
    """By version, without the patches of old lines that were released after a newer line."""
    by_date = git(repo, "tag", "--sort=creatordate").split()
    tags: list[str] = []
    for tag in by_date:
        if re.fullmatch(r"v?\d+\.\d+\.\d+", tag) and (
            not tags or _numbers(tag) > _numbers(tags[-1])
        ):
            tags.append(tag)
    return tags


def _numbers(tag: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", tag)]


def _definitions(diff: str) -> set[tuple[str, str]]:
    return set(_DEFINITION.findall(diff))


def _found(repo: Path, tag: str, names: list[str], paths: list[str]) -> set[str]:
    """Those of the names that a tag has as whole words."""
    command = ["git", "-C", str(repo), "grep", "-hI", "", tag, "--", *paths]
    text = subprocess.run(command, capture_output=True).stdout
    return set(names) & set(re.findall(r"\w+", text.decode(errors="replace")))


def _worded(form: str, fact: Fact, anchor: str) -> str:
    sentence = form.format(n=f"`{fact.name}`", v=anchor, c=anchor, o=fact.wrong)
    return sentence.capitalize()[0] + sentence[1:] if form.startswith("{c}") else sentence


if __name__ == "__main__":
    main()
