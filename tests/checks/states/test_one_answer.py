"""A state doesn't depend on the command, the cache or the copy of upstream that was read."""

import json

import kbgen
from tests.checks.states.histories import BROKEN, review
from tests.support.upstream import HOME


def test_every_output_gives_the_same_states(kb, upstream, history, server):
    cited = upstream.link(upstream.git("rev-parse", "v2.0.0^{}"), "client.py", 9, 12)
    upstream.revert(history.fix_id, 'Revert "Check the host (#7)"')
    history.release("v2.2.0")
    kb.finding(cited, id="commits", introduced=history.start, fixed=history.fix)
    kb.finding(cited, id="versions", introduced="1.1", fixed=["1.1.2", "2.0.1"])
    kb.finding(cited, id="reviewed", reviews=[review("2.0.1")])
    kb.finding(f"{HOME}/pull/7", id="change", half="capability")
    repo = ("--repo", f"widget={server.url}")

    def rows(*args):
        return kb.run("applies", "--format=json", *repo, *args).json["applies"]

    def answers(rows):
        return {(row["finding"], row["release"]): (row["state"], row["message"]) for row in rows}

    cold_at = rows("--at", "1.1.1", "--at", "2.2.0")
    every = rows()
    expected = answers(every)
    assert len({state for state, _ in expected.values()}) == 5
    assert answers(cold_at).items() <= expected.items()
    assert answers(rows("reviewed")).items() <= expected.items()
    assert rows("--offline") == every
    from_api = kbgen.applies(kb.root, repos={"widget": upstream.path}).applies
    assert {(a.finding, a.release): (a.state, a.message) for a in from_api} == expected
    listed = answers(kb.run("review", "--format=json", *repo).json["review"])
    assert listed == {key: expected[key] for key in [("versions", "v2.2.0")]}
    assert kb.run("build", *repo).code == 0
    order = [row["release"] for row in every if row["finding"] == "change"]
    assert expected == {
        (finding["id"], release): (part["state"], part["message"])
        for finding in json.loads((kb.root / "build/findings.json").read_text())["findings"]
        for part in finding["states"]
        for release in order[order.index(part["first"]) : order.index(part["last"]) + 1]
    }


def test_a_shallow_checkout_clears_nothing(kb, upstream, history, tmp_path):
    history.release("v2.2.0", {"client.py": BROKEN})
    cited = upstream.link(upstream.head, "client.py", 9, 12)
    kb.finding(cited, introduced=history.start, fixed=history.fix)
    shallow = upstream.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    upstream.git("-C", str(shallow), "fetch", "-q", "--depth=1", "--tags")
    found = {a.version: a for a in kbgen.applies(kb.root, repos={"widget": shallow}).applies}
    assert [found[v].state for v in ("1.0.0", "2.0.0", "2.1.0")] == [
        "unknown",
        "applies",
        "unknown",
    ]
    assert "differs" in found["2.1.0"].message
