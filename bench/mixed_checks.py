"""The benchmark's rows for `verify` on a base with a real mix of findings."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.corpus import Corpus
from bench.measure import KBGEN, Measured, Row, faster, measure
from bench.mixed_corpus import MixedCorpus, make_mixed_corpus, served
from bench.mixed_history import push


def rows(corpora: Mapping[int, Corpus], scratch: Path) -> Iterator[Row]:
    size, folder = min(corpora), scratch / "mixed-checks"
    corpus = make_mixed_corpus(folder, size)
    loop = folder / "loop.sh"
    shows = [f"git -C {name}.git show {commit}:{path}" for name, commit, path in corpus.receipts]
    loop.write_text("".join(f"{show} >/dev/null\n" for show in shows))
    (folder / "clones").mkdir()

    with served(corpus) as upstreams:
        env = upstreams.env | {"KBGEN_CACHE_DIR": str(folder / "cache")}
        verify = [*KBGEN, "-C", corpus.base, "verify", *upstreams.flags]
        cold = measure(verify, env)
        steps = [f"git clone -q --bare {url} {name}.git" for name, url in upstreams.urls.items()]
        script = " && ".join([*steps, f"sh -e {shlex.quote(str(loop))}"])
        cloned = measure(["sh", "-c", script], cwd=folder / "clones")
        yield _row(f"`verify`, cold, a real mix of {size:,} findings", cold, cloned)

        baseline = measure(["sh", "-e", loop], cwd=folder)
        yield _row("The same, warm", measure(verify, env, runs=3), baseline)
        after = measure(verify, env, runs=3, before=lambda: _push_to_all(corpus))
        yield _row("The same, after a new commit and release in every source", after, baseline)

        done = subprocess.run(
            [*verify, "--format", "json"], env=os.environ | env, capture_output=True, check=True
        )
    # A run that skipped its checks would be quick too. Each finding has at least four.
    if json.loads(done.stdout)["summary"]["verified"] < 4 * size:
        raise SystemExit("not all the checks of the mixed base were made")


def _push_to_all(corpus: MixedCorpus) -> None:
    for history in corpus.histories.values():
        push(history)


def _row(work: str, ours: Measured, baseline: Measured) -> Row:
    """With no target: the baseline reads the line receipts, and checks no fix and no prose."""
    return faster(work, ours, baseline, 1)._replace(target="")
