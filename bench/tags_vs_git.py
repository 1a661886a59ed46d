"""`python -m bench.tags_vs_git OWNER/NAME=CLONE…`: how tags are read and ordered.

Two releases that are neighbours in kbgen's order are held against git's ancestry, and against
their dates if they are on one major.minor line.
"""

import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from bench.measure import git
from kbgen.evidence.options import Options
from kbgen.evidence.upstream import Upstream
from kbgen.records.config import Source
from kbgen.releases.release_list import Release, ReleaseList


def survey(project: str, repo: Path) -> None:
    name = project.partition("/")[2].lower()
    source = Source(repo=f"https://github.com/{project}")
    upstream = Upstream(name, source, Options(repos={name: str(repo)}))
    releases = ReleaseList(upstream)
    upstream.close()
    kinds = dict.fromkeys(git(repo, "tag").split(), "ignored")
    kinds |= {release.name: release.set_aside or release.kind for release in releases.releases}
    names = defaultdict(list)
    for tag, kind in kinds.items():
        names[kind].append(tag)
    print(f"{project}: {len(kinds)} tags,", {kind: len(tags) for kind, tags in names.items()})
    for kind in ("ignored", "unreadable", "other"):
        if names[kind]:
            print(f"  {kind}: {' '.join(names[kind])}")
    pairs = list(pairwise(releases[index] for index in releases.by_version))
    for lower, higher in pairs:
        same_line = releases.line_of(lower.name) == releases.line_of(higher.name)
        if _descends(repo, lower, higher):
            print(f"  against ancestry: {lower.name} < {higher.name}")
        elif same_line and (lower.time or 0) > (higher.time or 0) + 86400:
            print(f"  against dates: {lower.name} < {higher.name}")
    print(f"  {len(pairs)} neighbours compared")


def _descends(repo: Path, one: Release, other: Release) -> bool:
    command = ["git", "-C", repo, "merge-base", "--is-ancestor", other.commit, one.commit]
    return one.commit != other.commit and not subprocess.call([str(part) for part in command])


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        project, _, clone = argument.partition("=")
        survey(project, Path(clone))
