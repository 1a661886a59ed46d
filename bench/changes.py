"""The benchmark's rows for `changes`."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.corpus import Corpus
from bench.measure import KBGEN, Row, git, measure, within
from bench.mixed_corpus import MixedCorpus, make_mixed_corpus, served
from bench.mixed_history import push

_SOURCES = 15
_FINDINGS = 300
_RELEASES_IN_WINDOW = 2
"""With 25 pull requests in each, that is a busy week."""
_BASELINE = """
for repo in *.git; do
  for commit in $(git -C "$repo" log --format=%H --since="$1T00:00:00Z" main --tags); do
    git -C "$repo" tag --contains "$commit" >/dev/null
  done
done
"""


def rows(corpora: Mapping[int, Corpus], scratch: Path) -> Iterator[Row]:
    folder = scratch / "changes"
    corpus = make_mixed_corpus(folder, min(_FINDINGS, *corpora), _SOURCES)
    since = corpus.histories["project0"].releases[-1 - _RELEASES_IN_WINDOW].day

    def push_to_all() -> None:
        for history in corpus.histories.values():
            push(history)

    with served(corpus) as upstreams:
        env = upstreams.env | {"KBGEN_CACHE_DIR": str(folder / "cache")}
        changes = [*KBGEN, "-C", corpus.base, "changes", "--since", since, *upstreams.flags]
        done = subprocess.run(
            [*changes, "--format", "json"], env=os.environ | env, capture_output=True, check=True
        )
        listed = _confirm(json.loads(done.stdout)["changes"], corpus, since)
        baseline = measure(["sh", "-ec", _BASELINE, "sh", since], cwd=folder, runs=3)
        work = f"`changes`, warm, {listed:,} changes in {_SOURCES} sources"
        yield within(work, measure(changes, env, runs=3), baseline, 3)
        after = measure(changes, env, runs=3, before=push_to_all)
        yield within("The same, after a new commit and release in each", after, baseline, 3)


def _confirm(changes: list[dict[str, str]], corpus: MixedCorpus, since: str) -> int:
    """A run that listed nothing would be quick too."""
    expected = set()
    for history in corpus.histories.values():
        log = git(history.path, "log", "--format=%H", f"--since={since}T00:00:00Z", "main")
        expected.update(log.split())
    if {change["commit"] for change in changes} != expected:
        raise SystemExit("`changes` didn't list the commits of the default branches")
    return len(changes)
