"""`python -m bench.prose CLONE`: how many slips in prose are caught, and how many truths doubted.

It writes true findings about real lines of the clone's newest stable tag. Each has a twin in which
one name or number is altered. No alteration is discarded for being hard to catch.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from bench.measure import KBGEN, git
from bench.scratch_base import HOME

FINDINGS = 200
RULES = ("name-missing", "code-differs", "prose-version")
_CODE = (".py", ".ts", ".tsx", ".js", ".mjs", ".go", ".rs")
_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_NAME = r"[A-Za-z_]\w*(?:[a-z]_[a-z]|[A-Z]_[A-Z]|[a-z][A-Z])\w*"
_ASSIGNED = re.compile(r"\b[A-Za-z_]\w{2,} ?[=:] ?\d+(?=[,;)]|$)")
_KINDS = {
    "function": re.compile(rf"\b{_NAME}(?=\()"),
    "other name": re.compile(rf"(?<![\\%])\b{_NAME}\b(?!\()"),
    "flag": re.compile(r"(?<=[\s'\"`])--[a-z]{3,}(?:-[a-z]+)*(?=[\s'\"`=])"),
    "path": re.compile(r"\S"),
    "number in a span": _ASSIGNED,
    "number in the title": _ASSIGNED,
    "number in a fence": _ASSIGNED,
    "version": re.compile(r"\S"),
}
_SENTENCES = (
    "The cause is {}.",
    "{} does not check its input, so nothing stops a second run.",
    "Every request passes through {} before it is sent.",
    "There is no limit on how often this happens, as {} shows.",
    "When the worker restarts, the old state is read again. See {}.",
)


class Place(NamedTuple):
    path: str
    line: int
    row: str
    words: str


class Twin(NamedTuple):
    kind: str
    right: str
    wrong: str


def main(repo: Path) -> None:
    tags = git(repo, "tag", "--sort=-creatordate").split()
    tag = next(tag for tag in tags if re.fullmatch(r"v?\d+\.\d+\.\d+", tag))
    commit = git(repo, "rev-parse", f"{tag}^{{commit}}").strip()
    dice = random.Random(7)
    places = _places(repo, commit, dice)
    vocabulary = sorted({p.lower() for at in places["function"] for p in _PART.findall(at.words)})
    kinds = [kind for kind in _KINDS if places[kind]]
    twins = []
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        (base / "findings").mkdir()
        (base / "kbgen.yml").write_text(f"sources:\n  real:\n    repo: {HOME}\n")
        for number in range(FINDINGS):
            kind = kinds[number % len(kinds)]
            place, sentence = dice.choice(places[kind]), dice.choice(_SENTENCES)
            twins.append(twin := _twin(kind, place, tag, vocabulary, dice))
            for name, words in (("right", twin.right), ("wrong", twin.wrong)):
                text = _finding(kind, words, sentence, place, commit)
                (base / "findings" / f"{name}-{number}.md").write_text(text, "utf-8")
        env = {**os.environ, "KBGEN_CACHE_DIR": str(base / "cache")}
        args = [*KBGEN, "-C", folder, "verify", "--format", "json", "--repo", f"real={repo}"]
        report = json.loads(subprocess.run(args, env=env, stdout=subprocess.PIPE).stdout)
    if report["summary"]["verified"] != 2 * FINDINGS:
        raise SystemExit(f"not every receipt was verified: {report['summary']}")
    warned = {Path(d["file"]).stem for d in report["diagnostics"] if d["rule"] in RULES}
    print(*_results(twins, warned), sep="\n")


def _places(repo: Path, commit: str, dice: random.Random) -> dict[str, list[Place]]:
    listed = git(repo, "ls-tree", "-r", "-z", commit).split("\0")
    paths = [row.partition("\t")[2] for row in listed if row.startswith("100")]
    paths = [path for path in paths if path.endswith(_CODE) and _PART.search(Path(path).stem)]
    places: dict[str, list[Place]] = {kind: [] for kind in _KINDS}
    for path in dice.sample(paths, min(len(paths), 300)):
        for line, row in enumerate(git(repo, "show", f"{commit}:{path}").split("\n"), 1):
            for kind, pattern in _KINDS.items() if len(row) < 120 and row.isprintable() else ():
                if (found := pattern.search(row)) and (
                    kind not in ("function", "other name") or _PART.search(found[0])
                ):
                    places[kind].append(Place(path, line, row, found[0]))
    return places


def _twin(kind: str, place: Place, tag: str, vocabulary: list[str], dice: random.Random) -> Twin:
    if kind == "version":
        # A slip to another real release can't be told from the truth, so this one never existed.
        return Twin(kind, tag, f"{tag.rpartition('.')[0]}.{dice.randint(60, 99)}")
    if kind.startswith("number"):
        name = place.words.rstrip("0123456789")
        value = int(place.words[len(name) :])
        other = dice.choice([value + 1, (value or 1) * 2, (value or 1) * 10])
        if kind.endswith("fence"):
            row = place.row.strip()
            return Twin(kind, row, row.replace(place.words, f"{name}{other}", 1))
        return Twin(kind, place.words, f"{name}{other}")
    if kind == "path":
        path = Path(place.path)
        wrong = path.with_stem(_slip(path.stem, vocabulary, dice))
        return Twin(kind, place.path, wrong.as_posix())
    call = "()" if kind == "function" else ""
    return Twin(kind, place.words + call, _slip(place.words, vocabulary, dice) + call)


def _slip(name: str, vocabulary: list[str], dice: random.Random) -> str:
    """One word of the name is misremembered as another of the project's, or mistyped."""
    part = dice.choice(list(_PART.finditer(name)))
    old = new = part[0].lower()
    while new == old:
        at = dice.randrange(1, len(old) - 1)
        swapped = old[:at] + old[at + 1] + old[at] + old[at + 2 :]
        new = dice.choice([*dice.sample(vocabulary, 2), old[:at] + old[at + 1 :], swapped])
    new = new.upper() if part[0].isupper() else new.title() if part[0].istitle() else new
    return name[: part.start()] + new + name[part.end() :]


def _finding(kind: str, words: str, sentence: str, place: Place, commit: str) -> str:
    title, body = "A claim", sentence.format(f"`{words}`")
    if kind.endswith("title"):
        title, body = f"The limit is `{words}`", "It is easy to reach."
    elif kind.endswith("fence"):
        body = f"The code reads:\n\n~~~\n{words}\n~~~"
    elif kind == "version":
        body = f"The change shipped in {words}."
    url = f"{HOME}/blob/{commit}/{quote(place.path)}#L{max(place.line - 5, 1)}-L{place.line}"
    fields = {"status": "imported", "source": "real", "date": "2020-01-01", "title": title}
    return f"---\n{json.dumps(fields | {'receipts': [url]})}\n---\n{body}\n"


def _results(twins: list[Twin], warned: set[str]) -> Iterator[str]:
    total, caught, doubted = Counter[str](), Counter[str](), Counter[str]()
    for number, twin in enumerate(twins):
        for kind in (twin.kind, "all"):
            total[kind] += 1
            caught[kind] += f"wrong-{number}" in warned
            doubted[kind] += f"right-{number}" in warned
        if f"wrong-{number}" not in warned:
            yield f"missed: {twin.wrong}, for {twin.right}"
        if f"right-{number}" in warned:
            yield f"doubted: {twin.right}"
    yield "| Altered | Findings | Slips caught | Right twins doubted |\n|---|---|---|---|"
    for kind in sorted(total, key=lambda kind: kind == "all"):
        yield f"| {kind} | {total[kind]} | {caught[kind]} | {doubted[kind]} |"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
