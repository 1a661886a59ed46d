"""`python -m bench.common_line`: a line that a file has 30,000 times, beside a rare one."""

import json
import tempfile
from pathlib import Path

from bench.scratch_base import HOME, ask_kbgen
from tests.support.upstream import Upstream

PACKAGES = 30_000


def lock_file(first: int) -> str:
    entries = {f"p{n}": {"version": f"1.{n}.0", "dev": True} for n in range(first, PACKAGES)}
    return json.dumps(entries, indent=2)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        upstream = Upstream(Path(folder) / "upstream")
        commits = []
        for minor in range(6):
            commits.append(upstream.commit({"lock.json": lock_file(minor)}))
            upstream.tag(f"v1.{minor}")
        rare = 2 * PACKAGES + 3
        seconds = []
        for name, line in (("rare", rare), ("common", rare + 1)):
            receipt = f"{HOME}/blob/{commits[0]}/lock.json#L{line}"
            findings = {"one": {"receipts": [receipt], "versions": ["1.5"]}}
            cite = ("cite", f"lock.json:{line}", "--at", "1.0")
            (cited, verified, _), took = ask_kbgen(
                upstream.path, findings, cite, ["verify"], ["applies"]
            )
            statuses = {check["status"] for check in verified["checks"]}
            print(f"{name:7}{took:5.2f} s  {cited['value']['quote']}  {', '.join(statuses)}")
            seconds.append(took)
    print(f"cite, verify and applies take {seconds[1] / seconds[0]:.2f} times as long")


if __name__ == "__main__":
    main()
