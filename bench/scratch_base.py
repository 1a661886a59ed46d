"""A throwaway knowledge base about a real repository, for comparing kbgen with git."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.measure import KBGEN

HOME = "https://github.com/example/real"


def ask_kbgen(
    repo: Path, findings: Mapping[str, Mapping[str, Any]], *commands: Sequence[str]
) -> tuple[list[Any], float]:
    """The JSON of each command on these findings, from an empty cache, and the seconds taken."""
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        (base / "findings").mkdir()
        (base / "kbgen.yml").write_text(f"sources:\n  real:\n    repo: {HOME}\n")
        for name, fields in findings.items():
            front = json.dumps({"status": "imported", "source": "real", **fields})
            (base / "findings" / f"{name}.md").write_text(f"---\n{front}\n---\n")
        env = {**os.environ, "KBGEN_CACHE_DIR": str(base / "cache")}
        began = time.perf_counter()
        answers = []
        for command in commands:
            args = [*KBGEN, "-C", folder, *command, "--format", "json", "--repo", f"real={repo}"]
            answers.append(json.loads(subprocess.run(args, env=env, stdout=subprocess.PIPE).stdout))
        return answers, time.perf_counter() - began
