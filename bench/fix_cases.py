"""Real fixes from public advisories, each with one line that it replaced or guarded.

Cases are chosen by rule, with plain git and without kbgen:

1. The fix is the first commit or pull request that the advisory links to and a release contains.
2. The fixed release is the oldest stable one that contains it, and the cited release is the
   highest stable one below that. But a lower release whose file has every line that the fix
   added has a backport, and is then the fixed release.
3. The line is from the fix's most edited source file that has one. It is the first line of code
   that the fix removes or, in a hunk that only adds lines within a block, the line that follows.
   It must stand just once in that file in the cited release.
"""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.measure import git

_SOURCE = re.compile(r"(?!.*(?:test|example|bench|docs?/|setup\.py|version)).*\.(?:py|go|rs)")
_NOT_CODE = ("#", "//", "/*", "*", '"', "'", "import ", "from ", "use ")
_SHORTEST_LINE = 12
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.M)


class Project(NamedTuple):
    name: str
    """OWNER/NAME on GitHub."""
    clone: Path


class Release(NamedTuple):
    numbers: tuple[int, ...]
    tag: str


class Case(NamedTuple):
    advisory: str
    fix: str
    fix_commits: frozenset[str]
    """The fix and, if it is a merge, the commits that it merged."""
    prefix: str
    """What the tags of the affected package start with."""
    fixed: str
    affected: list[str]
    """The stable releases before the fixed one, the highest first."""
    path: str
    text: str

    @property
    def language(self) -> str:
        return {".py": "Python", ".go": "Go", ".rs": "Rust"}[Path(self.path).suffix]


def cases(project: Project, advisories: dict[Path, str]) -> Iterator[Case]:
    """`advisories` has the text of each advisory's file. A fix is used once."""
    seen = set()
    for file, text in sorted(advisories.items()):
        linked = list(_linked_commits(project, text))
        if not linked:
            continue
        prefix = _prefix(project.clone, file.parent.name)
        found = (_case(project.clone, file.stem, commit, prefix) for commit in linked)
        case = next(filter(None, found), None)
        if case and case.fix not in seen:
            seen.add(case.fix)
            yield case


def line_in(clone: Path, tag: str, path: str, text: str) -> int | None:
    """Its number, if the line stands just once in that release's file."""
    lines = [line.strip() for line in _try(clone, "show", f"refs/tags/{tag}:{path}").split("\n")]
    return lines.index(text) + 1 if lines.count(text) == 1 else None


def _linked_commits(project: Project, advisory: str) -> Iterator[str]:
    github = re.escape(f"github.com/{project.name}")
    links = rf"{github}/commit/(?P<commit>[0-9a-f]{{7,40}})|{github}/pull/(?P<pull>\d+)"
    if project.name.startswith("golang/"):
        module = re.escape("golang.org/x/" + project.name.partition("/")[2])
        links += r"|go\.dev/cl/(?P<change>\d+)" if re.search(f'"{module}"', advisory) else ""
    for link in re.finditer(links, advisory, re.I):
        kind = link.lastgroup or ""
        if kind == "commit":
            found = _try(project.clone, "rev-parse", "--verify", f"{link[kind]}^{{commit}}")
        else:
            number = link[kind]
            message = rf"^Merge pull request #{number} |^Merge #{number}$|\(#{number}\)$"
            if kind == "change":
                message = rf"^Reviewed-on: .*/{number}$"
            found = git(project.clone, "log", "--tags", "-E", f"--grep={message}", "--format=%H")
        yield from found.split()[-1:]


def _prefix(clone: Path, package: str) -> str:
    """A crate in a workspace has tags of its own, such as `quinn-proto-0.11.7`."""
    own = re.compile(rf"({re.escape(package)}-v?)\d+\.\d+\.\d+")
    prefixes = [found[1] for tag in git(clone, "tag").split() if (found := own.fullmatch(tag))]
    return max(prefixes, key=prefixes.count, default="")


def _releases(clone: Path, prefix: str, *selection: str) -> list[Release]:
    """The stable releases, oldest first."""
    stable = re.compile((re.escape(prefix) or r"(?:[A-Za-z]+-)?v?") + r"(\d+\.\d+(?:\.\d+)?)")
    releases = []
    for tag in git(clone, "tag", "--sort=creatordate", *selection).split():
        if found := stable.fullmatch(tag):
            releases.append(Release(tuple(map(int, found[1].split("."))), tag))
    return releases


def _case(clone: Path, advisory: str, fix: str, prefix: str) -> Case | None:
    holding = _releases(clone, prefix, "--contains", fix)
    if not holding or not _try(clone, "rev-parse", "--verify", f"{fix}^"):
        return None
    lower = [each for each in _releases(clone, prefix) if each.numbers < holding[0].numbers]
    affected = [each.tag for each in sorted(lower, reverse=True) if each not in holding]
    merged = frozenset(git(clone, "rev-list", f"{fix}^..{fix}").split())
    for path, text in _touched_lines(clone, fix):
        fixed, before = holding[0].tag, list(affected)
        added = _lines(clone, fix, path) - _lines(clone, f"{fix}^", path)
        while added and before and added <= _lines(clone, f"refs/tags/{before[0]}", path):
            fixed = before.pop(0)
        if before and line_in(clone, before[0], path, text):
            return Case(advisory, fix, merged, prefix, fixed, before, path, text)
    return None


def _lines(clone: Path, revision: str, path: str) -> set[str]:
    return {line.strip() for line in _try(clone, "show", f"{revision}:{path}").split("\n")}


def _touched_lines(clone: Path, fix: str) -> Iterator[tuple[str, str]]:
    sizes = {}
    for row in git(clone, "diff", "--numstat", "--no-renames", f"{fix}^", fix).splitlines():
        added, removed, path = row.split("\t")
        if _SOURCE.fullmatch(path) and added.isdigit():
            sizes[path] = int(added) + int(removed)
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        before = _try(clone, "show", f"{fix}^:{path}").split("\n")
        for hunk in _HUNK.finditer(git(clone, "diff", "-U0", f"{fix}^", fix, "--", path)):
            start, count = int(hunk[1]), int(hunk[2] or 1)
            lines = before[start - 1 : start - 1 + count]
            if not count:
                following = [line for line in before[start:] if line.strip()][:1]
                lines = [line for line in following if _is_within_a_block(line)]
            for line in map(str.strip, lines):
                if len(line) >= _SHORTEST_LINE and not line.startswith(_NOT_CODE):
                    yield path, line


def _is_within_a_block(line: str) -> bool:
    """A line that starts a definition follows a new definition, and is not guarded by it."""
    return line[0].isspace() and not re.match(
        r"\s*(?:@|(?:pub\S* |async )*(?:def|fn|class) )", line
    )


def _try(clone: Path, *args: str) -> str:
    try:
        return git(clone, *args)
    except subprocess.CalledProcessError:
        return ""
