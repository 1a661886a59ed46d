"""A generated base like a real one: several sources, fixes, reviews, packages and prose."""

import contextlib
import hashlib
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bench.measure import git
from bench.mixed_history import (
    FUNCTIONS_PER_FILE,
    LINES_PER_FUNCTION,
    NOUNS,
    VERBS,
    History,
    Release,
    file_text,
    make_history,
)
from tests.support.servers import GitServer, Server, sdist

# Of ten findings: what each has beside two line receipts and its prose.
_MIX = [*["nothing"] * 4, *["fix"] * 3, "review", "pull request", "search"]
_WORDS = ["the", "a", "when", "after", "before", "each", "never", "default", "limit", "operator"]
_SOURCES_WITH_A_PACKAGE = 2


class MixedCorpus(NamedTuple):
    base: Path
    histories: dict[str, History]
    receipts: list[tuple[str, str, str]]
    """The source, commit and path of each line receipt."""


class Served(NamedTuple):
    flags: list[str]
    """The `--repo` options that lead kbgen to the sources."""
    env: dict[str, str]
    """What leads it to the package index."""
    urls: dict[str, str]


def make_mixed_corpus(folder: Path, findings: int, sources: int = 5) -> MixedCorpus:
    """Every finding is true, so `verify` exits 0. Use it inside `served`."""
    names = [f"project{number}" for number in range(sources)]
    histories = {name: make_history(folder / f"{name}.git", name) for name in names}
    corpus = MixedCorpus(folder / "base", histories, [])
    (corpus.base / "findings").mkdir(parents=True)
    settings = {name: {"repo": _home(name), "license": "MIT"} for name in names}
    for name in names[:_SOURCES_WITH_A_PACKAGE]:
        settings[name]["package"] = f"pkg:pypi/{name}"
    config = {"format": 1, "title": "Benchmark", "sources": settings}
    (corpus.base / "kbgen.yml").write_text(yaml.safe_dump(config))

    dice = random.Random(3)
    commits = {name: _commits_of_releases(history) for name, history in histories.items()}
    for number in range(findings):
        name = dice.choice(names)
        text = _finding(dice, corpus, name, commits[name], _MIX[number % len(_MIX)])
        (corpus.base / "findings" / f"finding-{number:05}.md").write_text(text)
    return corpus


@contextlib.contextmanager
def served(corpus: MixedCorpus) -> Iterator[Served]:
    """The sources and their packages, on loopback."""
    with contextlib.ExitStack() as stack:
        index = _PackageIndex(corpus)
        stack.callback(index.stop)
        urls, flags = {}, []
        for name, history in corpus.histories.items():
            server = GitServer(history.path)
            stack.callback(server.stop)
            urls[name] = server.url
            flags += ["--repo", f"{name}={server.url}"]
        yield Served(flags, {"PIP_INDEX_URL": f"{index.address}/simple/"}, urls)


def _home(name: str) -> str:
    return f"https://github.com/example/{name}"


def _commits_of_releases(history: History) -> list[str]:
    tags = [f"v{release.version}^{{commit}}" for release in history.releases]
    return git(history.path, "rev-parse", *tags).split()


def _finding(
    dice: random.Random, corpus: MixedCorpus, name: str, commits: list[str], extra: str
) -> str:
    history = corpus.histories[name]
    at = dice.randrange(len(history.releases) - 1)
    release, commit = history.releases[at], commits[at]
    places = [
        (path, dice.randrange(FUNCTIONS_PER_FILE)) for path in dice.sample(list(release.files), 2)
    ]
    front: dict[str, Any] = {"half": "capability", "receipts": []}
    if extra == "fix":
        fix = dice.choice([pull for pull in history.pulls[at + 1] if not pull.is_reverted])
        places[0] = fix.path, fix.position
        front |= {"half": "defect", "severity": "high", "fixed": [_pull_url(name, fix.number)]}
    elif extra == "pull request":
        pull = dice.choice([pull for pull in history.pulls[at] if not pull.is_reverted])
        places[0] = pull.path, pull.position
        front["receipts"].append(_pull_url(name, pull.number))
    elif extra == "review":
        later = history.releases[at + 1]
        review = {"version": later.version, "date": later.day, "result": "applies"}
        front |= {"half": "defect", "reviews": [review]}
    elif extra == "search":
        search = {"pattern": f"encrypt_{at}|codec", "at": commit, "expect": "none"}
        front["searches"] = [search | {"paths": [places[0][0]]}]

    functions = [release.files[path][position] for path, position in places]
    links = []
    for (path, position), function in zip(places, functions, strict=True):
        first = position * LINES_PER_FUNCTION + 1
        links.append(f"{_home(name)}/blob/{commit}/{path}#L{first + 2}-L{first + 5}")
        front["receipts"].append({"url": links[-1], "quote": function.call})
        corpus.receipts.append((name, commit, path))
    main, other = functions
    front = {
        "title": f"The {dice.choice(NOUNS)} waits too long in {main.name}",
        "source": name,
        "date": release.day,
        "channel": "tagged-release",
        "versions": [release.version],
        "consequence": _sentence(dice),
        **front,
    }
    body = [
        f"In {name} {release.version}, `{main.name}` [calls `{main.callee}`]({links[0]}) for each "
        f"item, with `timeout={main.timeout}`. {_sentence(dice)} {_sentence(dice)}",
        f"The same goes for `{other.name}`, in `{places[1][0]}`. {_sentence(dice)}",
        " ".join(_sentence(dice) for _ in range(4)),
    ]
    return f"---\n{yaml.safe_dump(front, sort_keys=False)}---\n" + "\n\n".join(body) + "\n"


def _pull_url(name: str, number: int) -> str:
    return f"{_home(name)}/pull/{number}"


def _sentence(dice: random.Random) -> str:
    return " ".join(dice.choices(_WORDS + NOUNS + VERBS, k=14)).capitalize() + "."


class _PackageIndex(Server):
    """It has each minor release, and one more that was never tagged."""

    def __init__(self, corpus: MixedCorpus) -> None:
        self._pages: dict[str, bytes] = {}
        for name, history in list(corpus.histories.items())[:_SOURCES_WITH_A_PACKAGE]:
            newest = history.releases[-1]
            untagged = newest._replace(version=f"{newest.version}.post1")
            files = [self._add_archive(name, release) for release in (*history.releases, untagged)]
            listing = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
            self._pages[f"/simple/{name}/"] = json.dumps(listing).encode()
        super().__init__()

    def _add_archive(self, name: str, release: Release) -> dict[str, Any]:
        folder = f"{name}-{release.version}"
        texts = {path: file_text(functions) for path, functions in release.files.items()}
        archive = self._pages[f"/files/{folder}.tar.gz"] = sdist(texts, folder)
        return {
            "filename": f"{folder}.tar.gz",
            "url": f"/files/{folder}.tar.gz",
            "hashes": {"sha256": hashlib.sha256(archive).hexdigest()},
            "upload-time": f"{release.day}T23:00:00Z",
        }

    def answer(self, request: Any) -> None:
        if request.path not in self._pages:
            request.reply(404)
        elif request.path.startswith("/simple/"):
            kind = {"Content-Type": "application/vnd.pypi.simple.v1+json"}
            request.reply(200, self._pages[request.path], kind)
        else:
            request.reply(200, self._pages[request.path])
