"""Honest slips in a record that need no upstream to be seen, and ordinary input that is none."""

import unicodedata
from datetime import UTC, datetime, timedelta

import pytest

import kbgen
from kbgen.records.base import load_base
from tests.support.upstream import HOME, numbered

FILE = f"{HOME}/blob/{'a' * 40}/a.py"


def problems(kb, *args):
    found = kb.run("validate", "--format", "json", *args).json["diagnostics"]
    return [(d["finding"], d["rule"], d["message"]) for d in found]


@pytest.mark.parametrize(
    ("written", "cut"),
    [
        ("quote: verify = False  # in production too", "# in production too"),
        ("Quote: verify = False\t#x", "#x"),
        ("quote: 'verify = False  # in production too'", None),
        ("quote: 'verify = False'  # a comment of the author's", None),
        ("quote: a#b", None),
        ("note: It sets the #private field", "#private field"),
        ("note: It sets it  # reword this", None),
    ],
)
def test_a_value_that_yaml_cut_at_a_comment(kb, written, cut):
    path = kb.finding({"url": FILE, "role": "context"})
    path.write_text(path.read_text().replace("role: context", written))
    message = f'YAML reads "{cut}" as a comment, so the value ends before it'
    assert problems(kb) == ([("one", "record-field", message)] if cut else [])


@pytest.mark.parametrize(
    "field", ["consequence", "date_note", "not_reached", "note", "corrections"]
)
def test_a_permalink_in_a_prose_field_is_checked(kb, upstream, field):
    commit = upstream.commit({"a.py": numbered(9)})
    for name, line in (("right", 9), ("wrong", 10)):
        words = f"See {upstream.link(commit, 'a.py', line)}."
        receipt = {"url": upstream.link(commit, "a.py", 1)}
        value = [{"date": "2026-06-02", "note": words}] if field == "corrections" else words
        more = ({"note": words}, {}) if field == "note" else ({}, {field: value})
        path = kb.finding(receipt | more[0], id=name, **more[1])
    run = kb.verify(upstream)
    (found,) = run.json["diagnostics"]
    assert run.statuses() == ["verified"] * 3 + ["failed"]
    assert (found["finding"], found["rule"]) == ("wrong", "lines-out-of-range")
    assert "#L10" in path.read_text().split("\n")[found["line"] - 1]


def test_a_link_in_a_note_is_no_evidence_for_a_version(kb, upstream):
    first = upstream.commit({"a.py": numbered(9)})
    upstream.tag("v1.0.0")
    note = f"Mended later, by {HOME}/commit/{upstream.commit({'a.py': 'mended'})}"
    kb.finding({"url": upstream.link(first, "a.py", 1), "note": note}, versions=["1.0.0"])
    run = kb.verify(upstream)
    assert (run.statuses(), run.rules) == (["verified"] * 3, [])


@pytest.mark.parametrize(("days", "rules"), [(0, []), (1, []), (3, ["date-future"])])
def test_a_date_after_tomorrow(kb, days, rules):
    kb.finding(FILE, date=str(datetime.now(UTC).date() + timedelta(days)))
    assert [rule for _, rule, _ in problems(kb)] == rules


@pytest.mark.parametrize(
    ("last", "end"),
    [
        ({}, None),
        ({"status": "imported"}, None),
        ({"status": "withdrawn"}, "`c`, which is withdrawn"),
        ({"status": "draft"}, "`c`, which is a draft"),
        ({"status": "superseded", "superseded_by": "A"}, "`a`, and so round in a circle"),
        ({"status": "superseded", "superseded_by": "b"}, "`b`, and so round in a circle"),
    ],
)
def test_where_superseded_by_leads(kb, last, end):
    kb.finding(FILE, id="a", status="superseded", superseded_by="b")
    kb.finding(FILE, id="b", status="superseded", superseded_by="c")
    kb.finding(FILE, id="c", **last)
    alone = problems(kb, "a")
    assert alone == [found for found in problems(kb) if found[0] == "a"]
    assert [(rule, message.endswith(end)) for _, rule, message in alone] == (
        [("superseded-chain", True)] if end else []
    )


def test_an_edit_bears_on_the_records_that_lead_to_it(kb):
    kb.finding(FILE, id="a", status="superseded", superseded_by="b")
    kb.finding(FILE, id="b", status="superseded", superseded_by="c")
    kb.finding(FILE, id="c")
    base, files = kbgen.load(kb.root), [f"findings/{name}.md" for name in "abc"]
    assert base.with_predecessors({files[2]}) == set(files)
    assert base.with_predecessors({files[0]}) == {files[0]}


@pytest.mark.parametrize(
    ("words", "path"),
    [
        ("\uff08{}/a.py\uff09です。", "a.py"),
        ("{}/a.py。次に", "a.py"),
        ("见{}/a.py\uff0c然后", "a.py"),
        ("{}/a.py\uff08旧版\uff09を見る", "a.py"),
        ("「{}/a.py」", "a.py"),
        ("{}/a.pyを参照", "a.py"),
        ("{}/文档/说明.md。", "文档/说明.md"),
        ("{}/資料\uff08旧\uff09.md、", "資料\uff08旧\uff09.md"),
        ("{}/v1.2版/说明", "v1.2版/说明"),
    ],
)
def test_a_bare_link_ends_before_full_width_punctuation(kb, words, path):
    kb.finding(body=words.format(FILE.removesuffix("/a.py")))
    assert [c.link.path for c in kbgen.load(kb.root).records[0].citations] == [path]


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_id_is_found_however_its_accents_are_stored(kb, stored, typed):
    name = unicodedata.normalize(typed, "café")
    kb.finding(FILE, id=unicodedata.normalize(stored, "café"))
    kb.finding(FILE, related=[name, "cafe"])
    assert problems(kb) == [("one", "unknown-reference", "there is no record `cafe`")]
    assert problems(kb, name) == problems(kb, f"findings/{name}.md") == []


def test_a_record_named_readme_is_not_skipped_in_silence(kb):
    kb.finding(FILE)
    kb.write("findings/README.md", "---\ntitle: About these\n---\nsource: our own reading\n")
    assert problems(kb) == []
    path = kb.finding(FILE, id="more/readme")
    assert [found[:2] for found in problems(kb)] == [("readme", "record-syntax")]
    assert problems(kb, path) == problems(kb) and problems(kb, "one") == []


def test_null_leaves_a_field_unset_but_can_be_quoted(kb):
    kb.write("kbgen.yml", "sources:\n  widget: {changelog: {path: null}, label: 'null'}\n")
    path = kb.finding({"url": "https://a.example/", "quote": "Q", "note": "N"}, severity="S")
    text = path.read_text().replace(": Q", ": null").replace(": N", ": ~")
    path.write_text(text.replace(": S", ": null"))
    base = load_base(kb.root)
    source, meta = base.config.sources["widget"], base.records[0].meta
    assert (source.changelog.path, source.label, base.problems) == (None, "null", ())
    assert (meta.severity, meta.receipts[0].note, meta.receipts[0].quote) == (None, None, "null")
