"""Digests and profiles as records: their fields, and `new`."""

import pytest

from kbgen.records.base import load_base

WEEK = "window: {start: 2026-06-01, end: 2026-06-07}\n"


def write(kb, kind, fields, body="Some words.\n", id="week"):
    front = f"title: A week\nkind: {kind}\ndate: 2026-06-08\n{fields}"
    kb.write(f"findings/{id}.md", f"---\n{front}---\n{body}")


def messages(kb):
    return [d["message"] for d in kb.run("validate", "--format", "json").json["diagnostics"]]


@pytest.mark.parametrize(
    "window",
    [
        WEEK,
        "window: 2026-06-01..2026-06-07\n",
        "Window: 1 June 2026 to 7 June 2026\n",
        "window:\r\n  Start: 2026/06/01\r\n  end: Jun 7, 2026\r\n",
    ],
)
def test_a_window_is_read_as_people_write_it(kb, window):
    write(kb, "digest", window)
    assert messages(kb) == []
    read = load_base(kb.root).records[0].meta.window
    assert (str(read.start), str(read.end)) == ("2026-06-01", "2026-06-07")


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("digest", "", "`window` is missing"),
        ("digest", "window: 2026-06-07..2026-06-01\n", "ends before it starts"),
        ("digest", "window: last week\n", "is not two days"),
        ("digest", WEEK + "sources: [widgit]\n", "there is no source `widgit`"),
        ("digest", WEEK + "fixed: [1.2.0]\n", "`fixed` is a field of a finding"),
        ("profile", "", "`source` is missing"),
        ("profile", "source: widget\nhalf: defect\n", "`half` is a field of a finding"),
        ("guide", WEEK, "`window` is a field of a digest"),
    ],
)
def test_a_wrong_field_is_named(kb, kind, fields, message):
    write(kb, kind, fields)
    (found,) = messages(kb)
    assert message in found


def test_an_overview_needs_a_body(kb):
    write(kb, "profile", "source: widget\n", body="")
    assert messages(kb) == ["the profile has no body"]


def test_a_digest_covers_every_source_unless_it_lists_some(kb):
    kb.configure(top={"sources": {"widget": {}, "gadget": {}}})
    write(kb, "digest", WEEK, id="all")
    write(kb, "digest", WEEK + "sources: Gadget\n", id="some")
    assert [r.covers for r in load_base(kb.root).records] == [("widget", "gadget"), ("gadget",)]


def test_a_new_digest_starts_where_the_last_one_ended(kb):
    def started(name, *flags):
        assert kb.run("new", name, "--kind", "digest", *flags).code == 0
        window = load_base(kb.root, [kb.root / f"findings/{name}.md"]).records[0].meta.window
        return f"{window.start}..{window.end}"

    assert started("first", "--date", "2026-06-07") == "2026-06-01..2026-06-07"
    assert started("second", "--date", "2026-06-20") == "2026-06-08..2026-06-20"
    assert started("third", "--window", "1 May 2026..2026-05-03") == "2026-05-01..2026-05-03"
    assert set(messages(kb)) == {"the digest has no body"}


def test_a_new_profile_is_about_the_only_source(kb):
    assert kb.run("new", "The widget", "--kind", "profile").code == 0
    assert load_base(kb.root).records[0].covers == ("widget",)
