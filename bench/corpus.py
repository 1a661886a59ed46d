"""A generated upstream with a real git history, and any number of true findings about it."""

import random
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from bench.measure import git

HOME = "https://github.com/example/bench"
FILES, LINES, COMMITS, COMMITS_PER_TAG = 400, 300, 1000, 25

_START = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
_NOUNS = ["retry", "session", "worker", "payload", "policy", "token", "queue", "signal", "lease"]
_VERBS = ["send", "load", "parse", "flush", "merge", "approve", "resume", "cancel", "schedule"]
_PROSE = ["the", "a", "when", "after", "before", "each", "never", "default", "limit", "operator"]


class Corpus(NamedTuple):
    base: Path
    upstream: Path
    receipts: list[tuple[str, str]]
    """The commit and path of each receipt."""


class _Release(NamedTuple):
    tag: str
    day: str
    files: dict[str, list[str]]


def make_corpus(folder: Path, findings: int) -> Corpus:
    """Each finding has three quoted line receipts at a release, its version and its channel.

    One in twenty has a search too. The upstream is the same whatever the number of findings.
    """
    upstream, base = folder / "upstream.git", folder / "base"
    releases = _make_history(upstream)
    commits = git(upstream, "rev-parse", *(f"{r.tag}^{{commit}}" for r in releases)).split()
    (base / "findings").mkdir(parents=True)
    settings = (
        f"format: 1\ntitle: Benchmark\nsources:\n  bench:\n    repo: {HOME}\n    license: MIT\n"
    )
    (base / "kbgen.yml").write_text(settings)
    dice = random.Random(2)
    receipts = []
    for number in range(findings):
        release, commit = dice.choice(list(zip(releases, commits, strict=True)))
        cited = dice.sample(sorted(release.files), 3)
        receipts += [(commit, path) for path in cited]
        text = _finding(dice, number, release, commit, cited)
        (base / "findings" / f"finding-{number:05}.md").write_text(text)
    return Corpus(base, upstream, receipts)


def push(upstream: Path) -> None:
    """Add a commit to the default branch, and release it."""
    number = len(git(upstream, "tag").split())
    who = f"Bench <bench@example.org> {_START + (COMMITS * 6 + number * 24) * 3600} +0000"
    stream = [f"commit refs/heads/main\nmark :1\ncommitter {who}\ndata <<END\nPushed\nEND"]
    stream += ["from refs/heads/main^0", f"M 100644 inline NEWS\ndata <<END\n{number}\nEND"]
    stream += [f"tag v1.{number}.0\nfrom :1\ntagger {who}\ndata <<END\nPushed\nEND\n"]
    git(upstream, "fast-import", "--quiet", stdin="\n".join(stream).encode())


def _finding(dice: random.Random, number: int, release: _Release, at: str, paths: list[str]) -> str:
    rows = [
        "---",
        f"title: The {dice.choice(_NOUNS)} can {dice.choice(_VERBS)} twice in case {number}",
        "source: bench",
        f"date: {release.day}",
        "channel: tagged-release",
        f"half: {dice.choice(['capability', 'defect', 'both'])}",
        f"consequence: {_sentence(dice)}",
        f'versions: ["{release.tag[1:]}"]',
        f"tags: [{dice.choice(_NOUNS)}]",
        "receipts:",
    ]
    for path in paths:
        lines = release.files[path]
        start = dice.randrange(1, len(lines) - 20)
        rows.append(f"  - url: {HOME}/blob/{at}/{path}#L{start}-L{start + dice.randint(2, 14)}")
        rows.append(f"    quote: {lines[start].partition('= ')[2]}")
    if number % 20 == 0:
        rows += ["searches:", f"  - pattern: encrypt_{number}|codec", f"    at: '{at}'"]
        rows += [f"    paths: [{paths[0].rpartition('/')[0]}]", "    expect: none"]
    paragraphs = [" ".join(_sentence(dice) for _ in range(4)) for _ in range(3)]
    return "\n".join([*rows, "---", "\n\n".join(paragraphs), ""])


def _sentence(dice: random.Random) -> str:
    return " ".join(dice.choices(_PROSE + _NOUNS + _VERBS, k=14)).capitalize() + "."


def _line(dice: random.Random) -> str:
    noun, other = dice.sample(_NOUNS, 2)
    return f"{noun}_{dice.randrange(500)} = {dice.choice(_VERBS)}_{other}({dice.randrange(10**5)})"


def _make_history(upstream: Path) -> list[_Release]:
    """Each commit edits three files; now and then one is renamed."""
    upstream.mkdir(parents=True)
    git(upstream, "init", "-q", "--bare", "-b", "main")
    git(upstream, "config", "uploadpack.allowFilter", "true")
    dice = random.Random(1)
    files = {
        f"src/{_NOUNS[n % len(_NOUNS)]}/module_{n}.py": [_line(dice) for _ in range(LINES)]
        for n in range(FILES)
    }
    stream, releases = [], []
    for number in range(1, COMMITS + 1):
        time = _START + number * 6 * 3600
        who = f"Bench <bench@example.org> {time} +0000"
        stream.append(f"commit refs/heads/main\nmark :{number}\ncommitter {who}")
        stream.append(f"data <<END\nChange {number}\nEND")
        touched = sorted(files) if number == 1 else dice.sample(sorted(files), 3)
        for path in touched:
            at, old = dice.randrange(LINES - 30), files[path]
            added = [_line(dice) for _ in range(dice.randint(0, 5))]
            files[path] = [*old[:at], *added, *old[at + dice.randint(0, 3) :]]
        if number % 50 == 0:
            stream.append(f"D {touched[0]}")
            renamed = touched[0].replace(".py", "_core.py")
            files[renamed], touched[0] = files.pop(touched[0]), renamed
        for path in touched:
            stream.append("\n".join([f"M 100644 inline {path}\ndata <<END", *files[path], "END"]))
        if number % COMMITS_PER_TAG == 0:
            tag = f"v1.{len(releases)}.0"
            stream.append(f"tag {tag}\nfrom :{number}\ntagger {who}\ndata <<END\n{tag}\nEND")
            releases.append(_Release(tag, f"{datetime.fromtimestamp(time, UTC):%F}", dict(files)))
    git(upstream, "fast-import", "--quiet", stdin="\n".join([*stream, ""]).encode())
    git(upstream, "repack", "-adfq")
    return releases
