"""Searching many releases at once gives what searching each alone gives."""

import random
import shutil

import pytest

from kbgen.checks.search_presence import search_presence
from kbgen.checks.searches import check_search
from kbgen.evidence.options import Options
from kbgen.pipeline.run import with_sources
from kbgen.records.base import load_base
from kbgen.releases.release_set import ReleaseSet

TEXTS = ["plain\n", "", "retry\n", "retry\nretry\n", "a retry\n", "retry\r\n", b"\0retry\n", None]


@pytest.mark.parametrize(
    "search",
    [
        {"pattern": "^retry$", "expect": "none", "paths": ["lib/*.py", "src"]},
        {"pattern": "retry", "expect": 1},
        {"pattern": "retry", "expect": {"only_in": ["docs"]}},
        {"pattern": "plain", "expect": "some", "paths": ["src"]},
    ],
)
def test_together_or_alone(kb, upstream, cache, search):
    files = {"src/a.py": "plain\n", "lib/b.py": "plain\n", "docs/c.md": "retry\n"}
    kb.finding(searches=[search | {"at": upstream.commit(files)}])
    chance = random.Random(4)
    for minor in range(14):
        upstream.tag(f"v1.{minor}.0", annotated=False)
        path = chance.choice(list(files))
        (upstream.path / path).touch()
        upstream.commit({path: chance.choice(TEXTS)})

    def ask(run, groups):
        index = run.sources["widget"]
        pinned = check_search(run.records[0], 0, run.sources).check.search
        return [search_presence(pinned, index, group) for group in groups]

    base, options = load_base(kb.root), Options(repos={"widget": upstream.url})
    (together,) = with_sources(base, options, lambda run: ask(run, [ReleaseSet.span(0, 14)]))
    shutil.rmtree(cache / "results")
    alone = with_sources(base, options, lambda run: ask(run, map(ReleaseSet.of, range(14))))
    assert together.holds and together.differs
    assert together.holds == ReleaseSet.union(each.holds for each in alone)
    assert together.differs == ReleaseSet.union(each.differs for each in alone)
    assert ReleaseSet.union(together.differing) == together.differs


def test_a_file_that_cannot_be_read_spoils_only_its_own_releases(kb, upstream):
    search = {"pattern": "retry", "expect": "none", "at": upstream.commit({"a.py": "plain\n"})}
    kb.finding(searches=[search])
    for minor in range(5):
        upstream.commit({"a.py": f"plain {minor}\n"})
        upstream.tag(f"v1.{minor}.0")
    blob = upstream.git("rev-parse", "v1.2.0:a.py")
    (upstream.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()

    def holding(run):
        index = run.sources["widget"]
        pinned = check_search(run.records[0], 0, run.sources).check.search
        return list(search_presence(pinned, index, index.releases.all).holds)

    options = Options(repos={"widget": str(upstream.path)})
    assert with_sources(load_base(kb.root), options, holding) == [0, 1, 3, 4]
