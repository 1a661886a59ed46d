"""The benchmark's rows for `validate` and `verify`."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from bench.corpus import Corpus, push
from bench.measure import KBGEN, Row, faster, measure, within
from tests.support.servers import GitServer

_IMPORTS = "import yaml; from pydantic import BaseModel"


def rows(corpora: Mapping[int, Corpus], scratch: Path) -> Iterator[Row]:
    cache = scratch / "checks-cache"
    env = {"KBGEN_CACHE_DIR": str(cache)}
    for size, corpus in corpora.items():
        server = GitServer(corpus.upstream)
        verify = [*KBGEN, "-C", corpus.base, "verify", "--repo", f"bench={server.url}"]
        loop = scratch / "loop.sh"
        loop.write_text("".join(f"git show {c}:{path} >/dev/null\n" for c, path in corpus.receipts))
        shutil.rmtree(cache, ignore_errors=True)
        cold = measure(verify, env)
        fetches = server.fetches

        clone = shlex.quote(str(scratch / f"clone-{size}"))
        script = (
            f"git clone -q {server.url} {clone} && cd {clone} && sh -e {shlex.quote(str(loop))}"
        )
        row = faster(f"`verify`, cold, {size:,} findings", cold, measure(["sh", "-c", script]), 1)
        yield row._replace(result=f"{row.result}, {fetches} fetches")

        warm = measure(verify, env, runs=3)
        baseline = measure(["sh", "-e", loop], cwd=corpus.upstream)
        row = faster(
            f"`verify`, warm, {size:,} findings", warm, baseline, 6 if size < 10_000 else 15
        )
        if size >= 10_000:
            target = f"{row.target}, under 500 MB"
            row = row._replace(target=target, met=row.met and warm.megabytes < 500)
        yield row
        after = measure(verify, env, runs=3, before=partial(push, corpus.upstream))
        work = f"`verify`, warm, {size:,} findings, after a new commit and release upstream"
        row = faster(work, after, baseline, 6 if size < 10_000 else 15)
        _confirm([*verify, "--format", "json"], env, size)
        server.stop()
        yield row

    size, corpus = max(corpora.items())
    validate = [*KBGEN, "-C", corpus.base, "validate", corpus.base / "findings/finding-00000.md"]
    yield within(
        f"`validate`, one file of {size:,}",
        measure(validate, runs=10),
        measure([sys.executable, "-c", _IMPORTS], runs=10),
        2,
    )


def _confirm(command: list[str | Path], env: Mapping[str, str], size: int) -> None:
    """A run that skipped its checks would be quick too."""
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, check=True)
    verified = json.loads(done.stdout)["summary"]["verified"]
    if verified != 5 * size + size // 20:
        raise SystemExit(f"{verified:,} checks were verified, which is not all of them")
