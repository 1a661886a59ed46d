"""Quotes and changelog sections on a real history, against what git itself prints.

python -m bench.quotes_vs_git CLONE [COMMITS [CHANGELOG]]

Each disagreement is printed, and then the counts.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from kbgen.checks.changelog_history import changes_named
from kbgen.checks.ref_quotes import find_in_ref
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run, with_sources
from kbgen.records.base import load_base
from kbgen.records.permalinks import Link
from kbgen.releases.answers import Evidence
from kbgen.releases.presence import presence
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import changelogs_in, default_tip

_RECORD = "---\ntitle: t\nreceipts: [https://example.org/o/r/releases/tag/v1]\n---\n"
_NAMES_A_PULL = re.compile(r"(?:#|:(?:pr|issue|gh):`)(\d+)")
_MERGES = re.compile(r"^Merge pull request #(\d+)|\(#(\d+)\)$")
_NO_NOTES = ("--", ".", ":(exclude,icase)change*")
_LOG = "--format=%H%x00%ae %at%x00%s"


def git(clone: str, *args: str) -> str:
    done = subprocess.run(["git", "--git-dir", clone, *args], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def commit_quotes(clone: str, index: SourceIndex, most: int) -> Counter[str]:
    """A changed line of `git show` must be found, and the same with one word altered must not."""
    chance, tally = random.Random(1), Counter[str]()
    commits = git(clone, "rev-list", "HEAD").split()
    for commit in chance.sample(commits, min(most, len(commits))):
        patch = git(clone, "show", "--format=", "-M", "--diff-merges=first-parent", commit)
        if not (lines := re.findall(r"^[-+](?![-+]{2} )[ \t]*(\S[ -~]{15,200})$", patch, re.M)):
            continue
        line = chance.choice(lines).strip()
        for name, quote in ("true", line), ("altered", f"{line[:8]}qzq{line[8:]}"):
            try:
                excerpt = find_in_ref(index, Link("", "commit", ref=commit), quote).excerpt
                marked = excerpt.text[slice(*excerpt.quote)] if excerpt and excerpt.quote else ""
                end = "found" if marked.split() == quote.split() else "misplaced"
                tally[outcome := f"{name} {end if excerpt else 'not found'}"] += 1
                if outcome not in ("true found", "altered not found"):
                    print(f"{outcome} in {commit[:10]}: {quote}")
            except UnavailableError:
                tally[f"{name} unchecked"] += 1
    return tally


def changelog_entries(clone: str, index: SourceIndex) -> Counter[str]:
    """An entry that names a pull request, against the stable tags that contain it or a backport."""
    tally, releases, tip = Counter[str](), index.releases, default_tip(index.upstream)
    assert tip
    stable = releases.stable & releases.tagged
    commits = _commits_by_pull(clone)
    wanted = {commit for each in commits.values() for commit in each}
    inside = {
        i: wanted.intersection(git(clone, "rev-list", f"tags/{releases[i].name}").split())
        for i in stable
    }
    for changelog in changelogs_in(index.store, tip.tree, index.source.changelog.path):
        named = [
            (number, section.version, line)
            for section in changelog.sections
            for line in changelog.lines[section.body - 1 : section.end]
            for number in set(_NAMES_A_PULL.findall(line))
            if section.version and section.released
        ]
        mentions = Counter(number for number, *_ in named)
        for number, version, line in named:
            if mentions[number] > 1 or number not in commits:
                continue
            entry = Evidence("file", sections=(version,), entry_changes=changes_named(index, line))
            found = presence(index, entry, stable)
            differing = defaultdict(list)
            for i in stable:
                said = "held" if i in found.held else "absent" if i in found.absent else "unknown"
                has = not inside[i].isdisjoint(commits[number])
                tally[outcome := f"{said}, git {'has' if has else 'lacks'} it"] += 1
                if said == ("absent" if has else "held"):
                    differing[outcome].append(releases[i].name)
            tally["entries that differ" if differing else "entries that agree"] += 1
            for outcome, names in differing.items():
                there = _lines_there(clone, commits[number][0], names[0])
                print(f"#{number} under {version}: {outcome} in {len(names)}; {there}")
    return tally


def _commits_by_pull(clone: str) -> dict[str, list[str]]:
    """The commit that merged each pull request, and those that look like its backports."""
    rows = [row.split("\0") for row in git(clone, "log", "--all", _LOG).split("\n") if row]
    picks, naming = defaultdict(list), defaultdict(list)
    for commit, authored, subject in rows:
        picks[authored].append(commit)
        for number in re.findall(r"#(\d+)", subject):
            naming[number].append(commit)
    return {
        number: [commit, *picks[authored], *naming[number]]
        for commit, authored, subject in rows
        for number in map("".join, _MERGES.findall(subject))
    }


def _lines_there(clone: str, commit: str, tag: str) -> str:
    """A backport that was made by hand shows only in the content."""
    patch = git(clone, "show", "--format=", "--diff-merges=first-parent", commit, *_NO_NOTES)
    added = set(re.findall(r"^\+(?!\+\+ )[ \t]*(\S[ -~]{15,200}?)\s*$", patch, re.M))
    names = {f":(glob)**/{Path(p).stem}.*" for p in re.findall(r"^\+\+\+ b/(.+)", patch, re.M)}
    search = ["git", "--git-dir", clone, "grep", "-hI", "", f"tags/{tag}", "--", *names]
    text = subprocess.run(search, capture_output=True).stdout.decode(errors="replace")
    return f"{tag} has {sum(line in text for line in added)} of its {len(added)} added lines"


def main(clone: str, most: str = "100", changelog: str = "") -> None:
    def measure(run: Run) -> None:
        for tally in (
            commit_quotes(clone, run.sources["r"], int(most)),
            changelog_entries(clone, run.sources["r"]),
        ):
            print("; ".join(f"{name}: {number}" for name, number in sorted(tally.items())))

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        source = {"repo": "https://example.org/o/r", "changelog": {"path": changelog}}
        (root / "kbgen.yml").write_text(json.dumps({"sources": {"r": source}}))
        (root / "findings").mkdir()
        (root / "findings" / "one.md").write_text(_RECORD)
        with_sources(load_base(root), Options(repos={"r": clone}), measure)


if __name__ == "__main__":
    main(*sys.argv[1:])
