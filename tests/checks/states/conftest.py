import pytest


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
