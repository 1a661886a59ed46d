"""Quotes and changelog sections on a real history, against what git itself prints.

python -m bench.quotes_vs_git CLONE [COMMITS]
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from kbgen.checks.ref_quotes import find_in_ref
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run, with_sources
from kbgen.records.base import load_base
from kbgen.records.permalinks import Link
from kbgen.releases.presence import Evidence, presence
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import changelogs_in, default_tip

_RECORD = "---\ntitle: t\nreceipts: [https://example.org/o/r/releases/tag/v1]\n---\n"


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
                tally[f"{name} {end if excerpt else 'not found'}"] += 1
            except UnavailableError:
                tally[f"{name} unchecked"] += 1
    return tally


def changelog_entries(clone: str, index: SourceIndex) -> Counter[str]:
    """An entry that names one pull request, against the stable tags that contain its commit."""
    tally, releases, tip = Counter[str](), index.releases, default_tip(index.upstream)
    assert tip
    stable = releases.stable & releases.tagged
    for changelog in changelogs_in(index.store, tip.tree, None):
        named = [
            (number, section.version)
            for section in changelog.sections
            for line in changelog.lines[section.body - 1 : section.end]
            for number in set(re.findall(r"(?:#|:pr:`)(\d+)", line))
            if section.version and section.released
        ]
        mentions = Counter(number for number, _ in named)
        for number, version in named:
            if mentions[number] > 1 or not (commit := index.messages.pulls.get(int(number))):
                continue
            having = git(clone, "tag", "--contains", commit).split()
            found = presence(index, Evidence("file", sections=(version,)), stable)
            tally["entries"] += 1
            for i in stable:
                said = "held" if i in found.held else "absent" if i in found.absent else "unknown"
                tally[f"{said}, git {'has' if releases[i].name in having else 'lacks'} it"] += 1
    return tally


def main(clone: str, most: str = "100") -> None:
    def measure(run: Run) -> None:
        for tally in (
            commit_quotes(clone, run.sources["r"], int(most)),
            changelog_entries(clone, run.sources["r"]),
        ):
            print("; ".join(f"{name}: {number}" for name, number in sorted(tally.items())))

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "kbgen.yml").write_text("sources: {r: {repo: https://example.org/o/r}}")
        (root / "findings").mkdir()
        (root / "findings" / "one.md").write_text(_RECORD)
        with_sources(load_base(root), Options(repos={"r": clone}), measure)


if __name__ == "__main__":
    main(*sys.argv[1:])
