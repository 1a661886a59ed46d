"""The benchmark's rows for placing findings in every release of a long history.

Set KBGEN_BENCH_CLONE to a clone, such as one of google-gemini/gemini-cli. Without it the generated
upstream is used, which has only 40 releases.
"""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bench.corpus import Corpus
from bench.measure import KBGEN, Measured, Row, git, measure, within
from bench.scratch_base import HOME

FINDINGS = 100
TRACED = 20
_RELEASE = re.compile(r"v?\d+\.\d+\.\d+(-(preview|rc|beta|alpha)[.\d-]*)?")
_CODE = re.compile(r"(?!.*test).*\.(py|tsx?|js|go|rs|c|java)")


class Placing(NamedTuple):
    """Findings that each quote lines of a random release, and the same question for plain git."""

    base: Path
    repo: Path
    releases: int
    grep_loop: Measured

    def command(self, *args: str) -> list[str | Path]:
        return [*KBGEN, "-C", self.base, *args, "--repo", f"real={self.repo}"]

    def ask(self, *args: str) -> Any:
        env = {**os.environ, "KBGEN_CACHE_DIR": str(self.base / "cache")}
        return json.loads(subprocess.check_output(self.command(*args, "--format=json"), env=env))

    def cold(self, *args: str) -> Measured:
        """The time that a command takes from an empty cache."""
        cache = self.base / "cache"
        shutil.rmtree(cache, ignore_errors=True)
        return measure(self.command(*args), {"KBGEN_CACHE_DIR": str(cache)})


def rows(corpora: Mapping[int, Corpus], scratch: Path) -> Iterator[Row]:
    clone = os.environ.get("KBGEN_BENCH_CLONE")
    placing = prepare(Path(clone) if clone else corpora[min(corpora)].upstream, scratch / "placing")
    work = f"cold, {FINDINGS} findings in {placing.releases} releases, against `git grep`"
    for command in ("verify", "applies"):
        yield within(f"`{command}`, {work}", placing.cold(command), placing.grep_loop, 2)
    _confirm(placing)
    yield _trace_row(placing)


def _trace_row(placing: Placing) -> Row:
    findings = [f"n{number}" for number in range(TRACED)]
    baseline = measure(["sh", "-e", placing.base / "log.sh"], cwd=placing.repo)
    ours = placing.cold("trace", *findings)
    traced = {row["finding"] for row in placing.ask("trace", *findings)["trace"]}
    if len(traced) != TRACED:
        raise SystemExit("some findings were traced to no commit")
    return within(f"`trace`, cold, {TRACED} of them, against `git log -L`", ours, baseline, 2)


def prepare(repo: Path, base: Path) -> Placing:
    tags = [tag for tag in git(repo, "tag").split() if _RELEASE.fullmatch(tag)]
    (base / "findings").mkdir(parents=True)
    (base / "kbgen.yml").write_text(f"sources:\n  real:\n    repo: {HOME}\n")
    refs = [f"refs/tags/{tag}" for tag in tags]
    dice = random.Random(5)
    greps: list[str] = []
    logs: list[str] = []
    while len(greps) < FINDINGS:
        tag = dice.choice(tags)
        commit = git(repo, "rev-parse", f"refs/tags/{tag}^{{commit}}").strip()
        paths = git(repo, "ls-tree", "-r", "--name-only", commit).splitlines()
        path = dice.choice([path for path in paths if _CODE.fullmatch(path)])
        lines = git(repo, "show", f"{commit}:{path}").split("\n")
        start = dice.randrange(len(lines))
        end = min(start + dice.randint(1, 12), len(lines) - 1)
        quote = max(map(str.strip, lines[start:end]), key=len, default="")
        if len(quote) < 20:
            continue
        receipt = {"url": f"{HOME}/blob/{commit}/{path}#L{start + 1}-L{end}", "quote": quote}
        front = {"status": "imported", "source": "real", "versions": [tag], "receipts": [receipt]}
        (base / "findings" / f"n{len(greps)}.md").write_text(f"---\n{json.dumps(front)}\n---\n")
        greps.append(shlex.join(["git", "grep", "-c", "-F", "-e", quote, *refs, "--", path]))
        logs.append(shlex.join(["git", "log", f"-L{start + 1},{end}:{path}", commit]))
    (base / "log.sh").write_text("".join(f"{log} >/dev/null\n" for log in logs[:TRACED]))
    (loop := base / "loop.sh").write_text("".join(f"{grep} >/dev/null\n" for grep in greps))
    return Placing(base, repo, len(tags), measure(["sh", "-e", loop], cwd=repo))


def _confirm(placing: Placing) -> None:
    """A run that placed nothing would be quick too."""
    verified, states = placing.ask("verify"), placing.ask("applies")
    placed = [row for row in verified["releases"] if row["first_stable"] or row["first_preview"]]
    applying = {row["finding"] for row in states["applies"] if row["state"] == "applies"}
    if not len(placed) == len(applying) == FINDINGS:
        raise SystemExit("some findings were placed in no release")
