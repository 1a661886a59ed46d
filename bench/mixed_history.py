"""A generated Python project that squashes its pull requests, and backports some of them."""

import random
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from bench.measure import git

FILES = 80
FUNCTIONS_PER_FILE = 20
PULLS = 500
PULLS_PER_RELEASE = 25
LINES_PER_FUNCTION = 9

NOUNS = ["retry", "session", "worker", "payload", "policy", "token", "queue", "signal", "lease"]
VERBS = ["send", "load", "parse", "flush", "merge", "approve", "resume", "cancel", "schedule"]

_START = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
_HOURS_PER_PULL = 12
# Where these fall among a release's pull requests.
_BACKPORTED, _REVERT, _PREVIEW = 4, 12, 20


class Function(NamedTuple):
    name: str
    callee: str
    timeout: int

    @property
    def call(self) -> str:
        return f"{self.callee}(item, timeout={self.timeout})"

    @property
    def text(self) -> str:
        return (
            f"def {self.name}(items, options):\n"
            f"    results = []\n"
            f"    for item in items:\n"
            f"        if options.get({self.name!r}) is None:\n"
            f"            continue\n"
            f"        results.append({self.call})\n"
            f"    return results\n\n\n"
        )


Files = dict[str, tuple[Function, ...]]


class Release(NamedTuple):
    version: str
    day: str
    files: Files


class Pull(NamedTuple):
    """It changes the timeout of one function."""

    number: int
    path: str
    position: int
    is_reverted: bool = False


class History(NamedTuple):
    path: Path
    releases: list[Release]
    """The minor releases."""
    pulls: list[list[Pull]]
    """For each of `releases`, those that are new in it."""


def file_text(functions: tuple[Function, ...]) -> str:
    return "".join(function.text for function in functions)


def make_history(path: Path, name: str) -> History:
    """Each minor release has a preview, a reverted change, and a patch release with one pick."""
    path.mkdir(parents=True)
    git(path, "init", "-q", "--bare", "-b", "main")
    git(path, "config", "uploadpack.allowFilter", "true")
    dice = random.Random(name)
    files = _first_files(dice, name)
    stream = [_commit("main", 1, 0, "Start", files)]
    history = History(path, [], [])
    pulls: list[Pull] = []
    before = files

    for number in range(2, PULLS + 1):
        hour, step = number * _HOURS_PER_PULL, number % PULLS_PER_RELEASE
        version = f"1.{len(history.releases)}.0"
        if step == _REVERT:
            last = pulls[-1] = pulls[-1]._replace(is_reverted=True)
            files, title = before, f'Revert "{_title(last, files)}"'
            pull = Pull(number, last.path, last.position, is_reverted=True)
        else:
            pull = Pull(number, dice.choice(sorted(files)), dice.randrange(FUNCTIONS_PER_FILE))
            before, files = files, _with_timeout(files, pull, 10_000 + number)
            title = _title(pull, files)
        pulls.append(pull)
        edited = {pull.path: files[pull.path]}
        stream.append(_commit("main", number, hour, f"{title} (#{number})", edited))

        if step == _BACKPORTED and history.releases:
            line = f"1.{len(history.releases) - 1}"
            picked = _with_timeout(history.releases[-1].files, pull, 10_000 + number)
            message, edited = f"[{line}] {title} (#{number})", {pull.path: picked[pull.path]}
            mark = PULLS + number
            stream.append(_commit(f"{line}.x", mark, hour + 1, message, edited, number - step))
            stream.append(_tag(f"{line}.1", mark, hour + 1))
        elif step == _PREVIEW:
            stream.append(_tag(f"{version}rc1", number, hour))
        elif step == 0:
            stream.append(_tag(version, number, hour))
            day = datetime.fromtimestamp(_START + hour * 3600, UTC).date()
            history.releases.append(Release(version, str(day), files))
            history.pulls.append(pulls)
            pulls = []
    git(path, "fast-import", "--quiet", stdin="".join(stream).encode())
    git(path, "repack", "-adq")
    return history


def push(history: History) -> None:
    """Add a commit to the default branch, and release it."""
    number = len(git(history.path, "tag").split())
    hour = PULLS * _HOURS_PER_PULL + number * 24
    added = {f"new_{number}.py": (Function(f"new_{number}", "print", number),)}
    stream = _commit("main", 1, hour, "Pushed", added, "refs/heads/main^0")
    stream += _tag(f"1.{number}.0", 1, hour)
    git(history.path, "fast-import", "--quiet", stdin=stream.encode())


def _first_files(dice: random.Random, name: str) -> Files:
    files = {}
    for number in range(FILES):
        functions = []
        for position in range(FUNCTIONS_PER_FILE):
            own_name = f"{dice.choice(VERBS)}_{dice.choice(NOUNS)}_{number}_{position}"
            callee = f"{dice.choice(VERBS)}_{dice.choice(NOUNS)}"
            functions.append(Function(own_name, callee, dice.randrange(10_000)))
        files[f"{name}/{dice.choice(NOUNS)}_{number}.py"] = tuple(functions)
    return files


def _with_timeout(files: Files, pull: Pull, timeout: int) -> Files:
    functions = list(files[pull.path])
    functions[pull.position] = functions[pull.position]._replace(timeout=timeout)
    return files | {pull.path: tuple(functions)}


def _title(pull: Pull, files: Files) -> str:
    return f"Raise the timeout of {files[pull.path][pull.position].name}"


def _who(hour: int) -> str:
    return f"Bench <bench@example.org> {_START + hour * 3600} +0000"


def _commit(
    branch: str, mark: int, hour: int, message: str, files: Files, parent: int | str | None = None
) -> str:
    """In the format of `git fast-import`. A `parent` that is a number is a mark."""
    text = f"commit refs/heads/{branch}\nmark :{mark}\ncommitter {_who(hour)}\n"
    text += f"data <<END\n{message}\nEND\n"
    if isinstance(parent, int):
        text += f"from :{parent}\n"
    elif parent:
        text += f"from {parent}\n"
    for path, functions in files.items():
        text += f"M 100644 inline {path}\ndata <<END\n{file_text(functions)}END\n"
    return text


def _tag(version: str, mark: int, hour: int) -> str:
    return f"tag v{version}\nfrom :{mark}\ntagger {_who(hour)}\ndata <<END\n{version}\nEND\n"
