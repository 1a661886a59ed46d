"""After any push upstream, remembered results are those of a run on an empty cache."""

import pytest

import kbgen
from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify
from tests.support.upstream import HOME, numbered


def commit(upstream):
    upstream.commit({"g": "more\n"}, on="2026-08-01")


def release(upstream, tag="v1.2.0", on="2026-08-01"):
    upstream.commit({"g": tag}, on=on)
    upstream.tag(tag)


def rewrite_history(upstream):
    upstream.git("tag", "-d", "v1.1.0")
    upstream.git("reset", "-q", "--hard", "v1.0.0")


PUSHES = {
    "a commit": (commit, True),
    "a release": (release, True),
    "a release that the text names": (lambda upstream: release(upstream, "v2.0.0"), False),
    "the first preview": (lambda upstream: release(upstream, "v1.2.0-rc.1"), False),
    "a release on the record's day": (lambda upstream: release(upstream, on="2026-06-01"), False),
    "an earlier release": (lambda upstream: upstream.tag("v1.0.1", on="2026-01-02"), False),
    "another spelling": (lambda upstream: release(upstream, "v1.1"), False),
    "a moved tag": (lambda upstream: upstream.tag("v1.1.0", "v1.0.0"), False),
    "a force-push": (rewrite_history, False),
}


@pytest.mark.parametrize("push", PUSHES)
def test_a_push(kb, upstream, push, monkeypatch, tmp_path):
    upstream.commit({"f": numbered(9)})
    upstream.tag("v1.0.0")
    added = upstream.commit({"f": numbered(12)}, "Add more (#1)")
    upstream.tag("v1.1.0", on="2026-02-01")
    receipts = upstream.link(added, "f", 10, 12), f"{HOME}/pull/1", f"{HOME}/releases/tag/v1.1.0"
    body = "A rewrite is planned for 2.0.\n"
    kb.finding(*receipts, channel="tagged-release", versions=["1.1"], body=body)
    base, activities = kbgen.load(kb.root), []
    options = Options(repos={"widget": upstream.url}, progress=activities.append)
    assert verify(base, options).diagnostics == ()

    act, is_remembered = PUSHES[push]
    act(upstream)
    activities.clear()
    warm = verify(base, options)
    assert any("Checking receipts" in activity for activity in activities) != is_remembered
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "cold"))
    cold = verify(base, options)
    assert (warm.results, warm.sources) == (cold.results, cold.sources)
