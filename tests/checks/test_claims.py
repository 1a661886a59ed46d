"""Claims: words that link to a receipt, a search or a probe. Each wrong one has a true twin."""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream

TOOLS = """\
class Runner:
    def run_tool(self, dry_run=False):
        # Each attempt calls the
        # function again.
        timeout = timedelta(seconds=30)
        limits = Limits(size=1_500_000, wait_ms=5 * 60 * 1000, share=0.25)
        return connect("0.0.0.0", mode="linear")

def other_helper(): return 77
"""
SCHEMA = Path(__file__).parents[2] / "schema/claims.schema.json"


@pytest.fixture(scope="module")
def widget(tmp_path_factory):
    upstream = Upstream(tmp_path_factory.mktemp("claims") / "upstream")
    upstream.commit({"tools.py": TOOLS, "cap.py": "MAX_DEPTH = 20\n"})
    upstream.pin = upstream.commit({"cap.py": "MAX_DEPTH = 40\n"}, "Go deeper (#5)")
    upstream.lines = upstream.link(upstream.pin, "tools.py", 3, 7)
    return upstream


def write(kb, widget, body, **fields):
    kb.write("findings/count.py", "print('{}')\n")
    search = {"at": widget.pin, "pattern": "retry_?policy", "expect": "none", "id": "no-policy"}
    return kb.finding(
        {"url": widget.lines, "quote": "seconds=30", "id": "Timeout", "note": "The default."},
        {"url": f"{HOME}/commit/{widget.pin}", "id": "commit"},
        {"url": f"{HOME}/pull/5", "id": "pull"},
        {"url": "https://docs.example/", "id": "page"},
        searches=[search, {**search, "pattern": "def ", "expect": 2, "id": "defs"}],
        probes=[{"script": "count.py", "expect": {"effects": 2}, "id": "probe"}],
        body=body.replace("LINES", widget.lines),
        **fields,
    )


TWINS = [
    ("[a 45-second timeout](#timeout)", "[a 30-second timeout](#timeout)", "45-second"),
    ("[waits 3 seconds](LINES)", "[waits 30 s, or 0.5 minutes](LINES)", "3 seconds"),
    ("[ten minutes](#TIMEOUT)", "[five minutes, in two places](#TIMEOUT)", "ten minutes"),
    ("[from 2 MB](#timeout)", "[from 1.5 MB, or 1,500,000 bytes](#timeout)", "2 MB"),
    ("[at 50%](#timeout)", "[at 25%](#timeout)", "50%"),
    ("[returns 77](#timeout)", "[lines 3-7, SHA-256, S3, 5 May 2026](#timeout)", "77"),
    ("[it is 45](#timeout)", "[it is 30, not 45](#timeout)", "45"),
    ("[`other_helper` waits](#timeout)", "[`Runner.run_tool()` waits](#timeout)", "`other_helper`"),
    ("[uses `MAX_DEPTH`](#timeout)", "[has no `MAX_DEPTH`](#timeout)", "`MAX_DEPTH`"),
    ("[binds to `127.0.0.1`](#timeout)", "[binds to `0.0.0.0`](#timeout)", '"127.0.0.1"'),
    ('["calls it twice"](#timeout)', '["each attempt calls the function."](#timeout)', "twice"),
    ("[edits 3 files](#commit)", "[edits 2 lines in 1 file](#commit)", "3"),
    ("[goes to 50](#commit)", "[`MAX_DEPTH` goes from 20 to 40](#commit)", "50"),
    ("[changes `run_tool`](#pull)", "[is 12 times faster](#pull), [or 13](#page)", "`run_tool`"),
    ("[no `MAX_DEPTH`](#no-policy)", "[no `RetryPolicy`](#no-policy)", "`MAX_DEPTH`"),
    ("[in 3 places](#defs)", "[in 2 places, as `other_helper`](#defs)", "3"),
    ("[has 3 effects](#probe)", "[has 2 `effects`](#probe)", "3"),
    ("[45 seconds][t]\n\n[t]: #timeout", "45 seconds [of waiting][t]\n\n[t]: #timeout", "45"),
]


@pytest.fixture(scope="module")
def judged(widget, tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    kb = KnowledgeBase(folder / "kb")
    for number, (wrong, right, _) in enumerate(TWINS):
        write(kb, widget, wrong, id=f"wrong-{number}")
        write(kb, widget, right, id=f"right-{number}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        return kb.verify(widget).json["diagnostics"]


@pytest.mark.parametrize("number", range(len(TWINS)), ids=[twin[0] for twin in TWINS])
def test_a_claim_is_held_against_its_own_evidence(judged, number):
    (found,) = (each for each in judged if each["finding"] == f"wrong-{number}")
    assert (found["rule"], found["severity"]) == ("claim-differs", "warning")
    assert TWINS[number][2] in found["message"].partition('" has ')[2]
    assert [each for each in judged if each["finding"] == f"right-{number}"] == []


def test_ids_must_exist_and_differ(kb, widget):
    body = "# Some words\n\n[a](#timeout), [b](#some-words),\n[c](#timeuot) and `[d](#code)`.\n"
    path = write(kb, widget, body)
    (found,) = kb.run("validate", "--format", "json").json["diagnostics"]
    assert (found["rule"], found["hint"]) == ("unknown-reference", "did you mean `timeout`?")
    assert path.read_text().split("\n")[found["line"] - 1].startswith("[c]")

    kb.finding({"url": widget.lines, "id": "a"}, {"url": f"{HOME}/pull/5", "id": "A"})
    assert "the id `a` is also given at line" in kb.run("validate").out
    kb.finding({"url": widget.lines, "id": "two words"})
    assert kb.run("validate", "--format", "json").rules == ["record-field"]


def test_claims_lists_each_sentence_beside_its_evidence(kb, widget):
    body = "# Why\n\nIt [waits](#timeout), with [no policy](#no-policy). It is\nslow. [So](#probe)."
    path = write(kb, widget, body)
    repo = f"--repo=widget={widget.url}"
    cold, warm = (kb.run("claims", "--format", "json", repo) for _ in range(2))
    assert (cold.code, cold.json) == (0, warm.json)
    jsonschema.validate(cold.json, json.loads(SCHEMA.read_text()))
    listed = {each["text"]: each for each in cold.json["claims"]}
    assert {text: [e["target"] for e in each["evidence"]] for text, each in listed.items()} == {
        "The widget retries": [],
        "Cap the retries.": [],
        "The default.": [widget.lines],
        "It waits, with no policy.": [widget.lines, "retry_?policy"],
        "It is slow.": [],
        "So.": ["count.py"],
    }
    waits = listed["It waits, with no policy."]
    assert path.read_text().split("\n")[waits["line"] - 1].startswith("It [waits]")
    assert waits["evidence"][0]["excerpt"] == "\n".join(TOOLS.split("\n")[2:7])
    assert listed["So."]["evidence"][0]["status"] == "unchecked"

    text = kb.run("claims", path, repo).out
    assert "It is slow.\n  no evidence\n" in text
    assert "    |         timeout = timedelta(seconds=30)\n" in text
    assert text.endswith("6 sentences, 3 of them with evidence.\n")


def test_fail_on_warning(kb, widget):
    write(kb, widget, "[45 seconds](#timeout)")
    assert (kb.verify(widget).code, kb.verify(widget, "--fail-on", "warning").code) == (0, 1)
    built = kb.run("build", "--fail-on", "warning", "--keep-going", f"--repo=widget={widget.url}")
    assert built.code == 1 and "not built" in built.out and not (kb.root / "build").exists()
    write(
        kb, widget, "[45 seconds](#timeout)", ignore=[{"rule": "claim-differs", "reason": "Two."}]
    )
    assert kb.verify(widget, "--fail-on", "warning").code == 0


def test_cite_gives_an_id_and_prints_the_link(kb, widget):
    path = kb.finding(widget.lines)

    def cite(*args):
        return kb.run("cite", *args, "--into", "one", f"--repo=widget={widget.url}")

    assert (
        "[your words](#timedelta-seconds)"
        in cite(widget.lines, "--quote", "timedelta(seconds=30)").out
    )
    before = path.read_text()
    assert "(#timedelta-seconds)" in cite(widget.lines, "--quote", "timedelta(seconds=30)").out
    assert path.read_text() == before
    line = widget.link(widget.pin, "tools.py", 5)
    again = cite(line, "--quote", "timedelta(seconds=30)", "--format", "json").json
    assert again["link"] == "[your words](#timedelta-seconds-2)"
    assert "(#no-retry-policy)" in cite("--search", "retry_?policy|tries", "--at", widget.pin).out
    assert "(#deeper)" in cite("#5", "--id", "Deeper").out
    assert "already has the id `deeper`" in cite(widget.pin, "--id", "deeper").err
    assert "can't be an id" in cite(widget.pin, "--id", "a b").err

    path.write_text(
        path.read_text() + "[30 s](#timedelta-seconds), [a](#no-retry-policy), [b](#deeper)"
    )
    assert kb.verify(widget).rules == []
