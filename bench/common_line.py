"""A line that a lock file has 30,000 times, beside a rare one."""

import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.corpus import Corpus
from bench.measure import KBGEN, Measured, Row, measure, within
from bench.scratch_base import HOME
from tests.support.upstream import Upstream

PACKAGES = 30_000
RARE_LINE = 2 * PACKAGES + 3
"""A package's version. The next line is its `"dev": true`."""


def rows(corpora: Mapping[int, Corpus], scratch: Path) -> Iterator[Row]:
    folder = scratch / "common-line"
    (folder / "findings").mkdir(parents=True)
    (folder / "kbgen.yml").write_text(f"sources:\n  real:\n    repo: {HOME}\n")
    upstream = Upstream(scratch / "common-line-upstream")
    for minor in range(6):
        upstream.commit({"lock.json": _lock_file(minor)})
        upstream.tag(f"v1.{minor}")

    def cold(*args: str) -> Measured:
        shutil.rmtree(folder / "cache", ignore_errors=True)
        command = [*KBGEN, "-C", str(folder), *args, "--repo", f"real={upstream.path}"]
        return measure(command, {"KBGEN_CACHE_DIR": str(folder / "cache")}, exits=(0, 3))

    def cite_and_follow(line: int) -> list[Measured]:
        fields = {"status": "imported", "source": "real", "half": "defect", "versions": ["1.5"]}
        (folder / "findings" / "one.md").write_text(f"---\n{json.dumps(fields)}\n---\n")
        cite = cold("cite", f"lock.json:{line}", "--at", "1.0", "--into", "one")
        return [cite, cold("verify"), cold("applies")]

    rare, common = cite_and_follow(RARE_LINE), cite_and_follow(RARE_LINE + 1)
    for command, ours, baseline in zip(("cite", "verify", "applies"), common, rare, strict=True):
        yield within(
            f"`{command}`, a line with 30,000 copies against a rare one", ours, baseline, 2
        )


def _lock_file(first: int) -> str:
    entries = {f"p{n}": {"version": f"1.{n}.0", "dev": True} for n in range(first, PACKAGES)}
    return json.dumps(entries, indent=2)
