from types import SimpleNamespace

import pytest

from tests.checks.states.histories import BROKEN, CLEAN, MENDED, link


@pytest.fixture
def states(kb, upstream):
    """For a finding with these receipts and fields, `state/ground` by version."""

    def ask(*receipts, **fields):
        kb.finding(*receipts, **fields)
        upstream.switch("main")
        ask.result = kb.run("applies", "--format=json", "--repo", f"widget={upstream.url}")
        rows = ask.result.json["applies"]
        ask.messages = {row["version"]: row["message"] for row in rows}
        ask.rules = [(d["rule"], d["severity"]) for d in ask.result.json["diagnostics"]]
        return {r["version"]: "/".join(filter(None, (r["state"], r["ground"]))) for r in rows}

    return ask


@pytest.fixture
def history(upstream):
    """The defect begins in 1.1.0, and is fixed in 2.0.1 and by a pick in 1.1.2."""

    def release(tag, files=None):
        upstream.commit(files or {"VERSION": tag})
        upstream.tag(tag)

    release("v1.0.0", {"client.py": CLEAN})
    start = upstream.commit({"client.py": BROKEN}, "Send the token")
    release("v1.1.0")
    release("v2.0.0")
    fix = upstream.commit({"client.py": MENDED}, "Check the host (#7)")
    release("v2.0.1rc1")
    release("v2.0.1")
    release("v2.1.0")
    upstream.switch("1.1.x", "v1.1.0")
    release("v1.1.1")
    upstream.pick(fix)
    release("v1.1.2")
    upstream.switch("main")
    return SimpleNamespace(start=link(start), fix=link(fix), fix_id=fix, release=release)
