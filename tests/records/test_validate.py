import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot

from kbgen import limits
from kbgen.records.config import Config
from kbgen.records.permalinks import DeclaredRepos
from kbgen.records.record import read_record
from tests.support.base import run
from tests.support.upstream import HOME

LINK = f"{HOME}/blob/{'a' * 40}/app.py#L1-L2"
CLEAN = f"""\
---
title: The widget retries
source: widget
date: 2026-09-21
channel: preview-or-beta
half: defect
consequence: Cap the retries.
versions: [0.10]
receipts:
  - url: {LINK}
    quote: 1e5
---
Why.
"""


def problems(kb, *args):
    found = kb.run("validate", "--format", "json", *args).json["diagnostics"]
    return [(d["rule"], d["severity"], d["line"]) for d in found]


def meta_of(kb):
    import kbgen

    return kbgen.load(kb.root).records[0].meta


def test_every_problem_is_reported_in_one_run(kb):
    kb.write("findings/a.md", "---\ntitle: Fix: this\n---\n")
    wrong = CLEAN.replace("half: defect", "haf: defect").replace("preview-or-beta", "preview")
    wrong = wrong.replace("2026-09-21", "03/04/2026").replace("source: widget", "source: widgit")
    kb.write("findings/b.md", wrong.replace("quote:", "qoute:"))
    kb.write("findings/c.md", CLEAN)
    result = kb.run("validate")
    assert result.code == 1
    assert result.out == snapshot("""\
findings/a.md:2: error[record-syntax]: mapping values are not allowed in this context
  hint: put text that holds `: ` or ` #`, or starts with a symbol, in single quotes
findings/b.md:1: error[record-field]: `half` is missing
  hint: say capability, defect or both
findings/b.md:3: error[unknown-reference]: there is no source `widgit`
  hint: did you mean `widget`?
findings/b.md:4: error[record-field]: `date`: "03/04/2026" is ambiguous: it could be 4 March 2026 or 3 April 2026
  hint: write 2026-03-04 or 2026-04-03
findings/b.md:5: error[record-field]: `channel` can't be "preview"
  hint: did you mean `preview-or-beta`? The choices are tagged-release, preview-or-beta, main-unreleased, docs-only, pinned-changelog-only, paper
findings/b.md:6: error[record-field]: `haf` is not a known field
  hint: did you mean `half`?
findings/b.md:11: error[record-field]: `qoute` is not a known field
  hint: did you mean `quote`?

3 records: 7 errors, 0 warnings.
Receipts were not checked: that is left to `kbgen verify`.
""")


def test_a_clean_record_passes_and_says_what_was_not_checked(kb):
    kb.write("findings/a.md", CLEAN)
    result = kb.run("validate")
    assert result.code == 0
    assert "kbgen verify" in result.out.splitlines()[-1]


def test_scalars_stay_text(kb):
    kb.write("findings/a.md", CLEAN)
    assert meta_of(kb).versions == ("0.10",)
    assert meta_of(kb).receipts[0].quote == "1e5"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: "\n \n" + text,
        lambda text: "# The widget retries\n\n" + text,
        lambda text: text.replace("---\n", "--- \n"),
        lambda text: text.replace("preview-or-beta", "Preview or Beta").replace("defect", "DEFECT"),
        lambda text: text.replace("title:", "Title:").replace("quote:", "Quote:"),
        lambda text: text.replace("[0.10]", "0.10"),
        lambda text: text.replace("half:", "tags:\nhalf:"),
        *(
            lambda text, day=day: text.replace("2026-09-21", day)
            for day in (
                "21 Sep 2026",
                "September 21st, 2026",
                "Mon, 21 Sept 2026",
                "2026/9/21",
                "21.09.2026",
                "9/21/2026",
                "2026-09-21T10:00:00Z",
            )
        ),
    ],
)
def test_files_as_people_save_them(kb, change):
    kb.write("findings/a.md", CLEAN)
    clean = meta_of(kb)
    kb.write("findings/a.md", change(CLEAN))
    assert problems(kb) == []
    assert meta_of(kb) == clean


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("half: defect", "half: defect\nhalf: both", "record-syntax", 7),
        ("half: defect", "half: defect\nHalf: both", "record-field", 7),
        ("half: defect", "half: &a defect", "record-syntax", 6),
        ("quote: 1e5", "quote: !ready now", "record-syntax", 11),
        ("quote: 1e5", 'quote: "\\d"', "record-syntax", 11),
        ("quote: 1e5", "quote: # a comment", "record-field", 11),
        ("quote: 1e5", "quote: 'open", "record-syntax", 11),
        ("    quote", "\tquote", "record-syntax", 11),
        ("Cap the", "Cap\x0c the", "record-syntax", 7),
        ("---\nWhy", "Why", "record-syntax", 1),
        ("2026-09-21", "2026-13-45", "record-field", 4),
        ("Cap the retries.", "'Cap\u2028 them'\nconfidense: high", "record-field", 8),
        ("#L1-L2", "#L1-", "record-field", 10),
        (LINK, "javascript:alert(1)", "record-field", 10),
        (LINK, f"{HOME}/compare/v1...v2", "record-field", 11),
        ("a" * 40, "main", "receipt-unpinned", 10),
        ("a" * 40, "a" * 12, "receipt-unpinned", 10),
        ("Why.", f"\nSee {HOME}/blob/v1.0/b.py.", "receipt-unpinned", 14),
        ("half:", "questions: [4]\nhalf:", "unknown-reference", 6),
        ("half:", "related:\n  - a\n  - b\nhalf:", "unknown-reference", 8),
        ("half:", "superseded_by: b\nhalf:", "unknown-reference", 6),
        ("half:", "status: superseded\nhalf:", "record-field", 6),
        ("half:", "searches: [{pattern: x, at: '9', expect: none}]\nhalf:", "unknown-reference", 6),
        ("half:", "searches: [{pattern: x, at: '9', expect: no}]\nhalf:", "record-field", 6),
        ("half:", "ignore: [{rule: quote-mising, reason: x}]\nhalf:", "record-field", 6),
    ],
)
def test_each_mistake_is_one_error_at_its_line(kb, old, new, rule, line):
    kb.write("findings/a.md", CLEAN.replace(old, new))
    assert problems(kb) == [(rule, "error", line)]


def test_lines_stay_right_after_a_bad_list_item(kb):
    more = f"Receipts:\n  - nonsense\n  - {HOME}/blob/main/a.py\n"
    kb.write("findings/a.md", CLEAN.replace("receipts:\n", more))
    assert problems(kb) == [("record-field", "error", 10), ("receipt-unpinned", "error", 11)]


def test_a_value_cut_short_by_a_comment_is_a_warning(kb):
    kb.write("findings/a.md", CLEAN.replace("retries\n", "retries since #12\n"))
    assert problems(kb) == [("record-field", "warning", 2)]
    kb.write("findings/a.md", CLEAN.replace("retries\n", "retries # a real comment\n"))
    assert problems(kb) == []


def test_a_file_that_is_not_utf8_names_the_cause(kb):
    kb.write("findings/a.md", CLEAN.replace("Cap", "Café").encode("latin-1"))
    assert "findings/a.md:7: error[record-syntax]: the file is not UTF-8" in kb.run("validate").out


@pytest.mark.parametrize(
    ("status", "missing", "unpinned"),
    [
        ("published", "error", "error"),
        ("draft", "warning", "error"),
        ("imported", "warning", "warning"),
    ],
)
def test_status_decides_how_grave_a_gap_is(kb, status, missing, unpinned):
    kb.finding(f"{HOME}/blob/main/a.py", status=status, half=None)
    assert [p[:2] for p in problems(kb)] == [
        ("record-field", missing),
        ("receipt-unpinned", unpinned),
    ]


def test_a_finding_needs_a_receipt_and_one_in_the_body_will_do(kb):
    kb.finding()
    assert problems(kb) == [("record-field", "error", 1)]
    kb.finding(body=f"See [the code]({LINK}).")
    assert problems(kb) == []


def test_a_guide_needs_only_a_title_a_date_and_a_body(kb):
    guide = "---\nkind: guide\ntitle: How\ndate: 2026-01-01\n---\n"
    kb.write("findings/a.md", guide + "Like so.\n")
    assert problems(kb) == []
    kb.write("findings/a.md", guide)
    assert problems(kb) == [("record-field", "error", 2)]


def test_only_web_pages_is_a_warning_unless_the_source_is_closed(kb):
    kb.finding("https://example.org/docs")
    assert [p[:2] for p in problems(kb)] == [("no-pinned-receipt", "warning")]
    kb.configure(repo=None)
    assert problems(kb) == []


def test_ignore_demotes_a_rule_to_a_note(kb):
    kb.finding(
        f"{HOME}/blob/main/a.py", ignore=[{"rule": "receipt-unpinned", "reason": "On purpose."}]
    )
    result = kb.run("validate")
    assert result.code == 0
    assert "note[receipt-unpinned]" in result.out
    assert "ignored: On purpose." in result.out


def test_ids_equal_but_for_case_collide_even_when_one_file_is_checked(kb):
    kb.finding(LINK, id="one")
    kb.finding(LINK, id="old/two")
    assert problems(kb) == []
    kb.finding(LINK, id="old/ONE")
    assert problems(kb) == problems(kb, "findings/old/ONE.md") == [("duplicate-id", "error", 1)]


def test_nothing_to_check_does_not_pass(kb):
    assert problems(kb) == [("no-records", "error", 1)]
    kb.finding(LINK)
    assert problems(kb, "findings/one.md") == problems(kb, "--source", "Widget") == []
    assert [p[0] for p in problems(kb, "findings/one.md", "findings/on.md")] == ["no-records"]
    assert [p[0] for p in problems(kb, "--source", "widget", "--source", "x")] == ["no-records"]


@pytest.mark.parametrize(
    "repo",
    [
        "/srv/secret",
        "../x",
        "file:///srv/secret",
        "ext::sh -c id",
        "--upload-pack=id",
        "ssh://-oX/y",
    ],
)
def test_settings_cannot_name_a_local_repository_or_a_command(kb, repo):
    kb.configure(repo=repo)
    kb.finding(LINK)
    result = kb.run("verify", "--format", "json")
    assert (result.code, result.rules, result.checks()) == (1, ["record-field"], [])
    assert result.json["diagnostics"][0]["line"] == 5


@pytest.mark.parametrize("repo", [f"{HOME}.git/", "git@github.com:Acme/Widget.git"])
def test_other_spellings_of_a_repository(kb, upstream, repo):
    kb.configure(repo=repo)
    kb.finding(upstream.link(upstream.commit({"a": "x\n"}), "a"))
    assert kb.verify(upstream).statuses() == ["verified"]


def test_a_later_format_asks_for_a_newer_kbgen(kb):
    kb.configure({"format": 2})
    kb.finding(LINK)
    assert "newer kbgen" in kb.run("validate").out


def test_a_link_out_of_the_base_is_not_read(kb, tmp_path):
    (tmp_path / "secret.md").write_text(CLEAN)
    (kb.root / "findings/a.md").symlink_to(tmp_path / "secret.md")
    assert problems(kb) == [("record-syntax", "error", 1)]


@pytest.mark.parametrize(
    ("front", "said"),
    [
        ("extra: " + "[" * 100_000, "nested more than"),
        ("extra: " + "x" * limits.RECORD_BYTES, "larger than"),
        ("receipts:\n" + "  - http://h/\n" * (limits.RECEIPTS + 1), "more than 500 receipts"),
    ],
    ids=["nesting", "size", "receipts"],
)
def test_input_past_a_limit_is_refused(kb, front, said):
    kb.write("findings/a.md", f"---\n{front}\n---\n")
    assert said in kb.run("validate").out


def test_past_the_limit_wrong_fields_are_counted(kb):
    kb.finding(LINK, **{f"field{n}": "x" for n in range(20_000)})
    assert "19,800 more fields are wrong" in kb.run("validate").out


def test_a_wrong_address_is_shown_without_its_password(kb):
    kb.configure(repo="https://robot:hun/ter2@example.org")
    result = kb.run("validate")
    assert ("`repo`" in result.out, "ter2" in result.out) == (True, False)


def test_input_just_below_the_limits_is_read(kb):
    nested = "x"
    for _ in range(limits.NESTING - 1):
        nested = [nested]
    kb.finding(*[LINK] * limits.RECEIPTS, extra=nested, body="word " * 150_000)
    assert problems(kb) == []


def test_users_text_cannot_drive_the_terminal(kb):
    kb.finding(LINK, source="\x1b[2J\n::error::x")
    out = kb.run("validate").out
    assert "\x1b" not in out
    assert "\n::" not in out


def test_the_base_is_found_upwards_and_its_absence_exits_2(kb, tmp_path, monkeypatch):
    kb.finding(LINK)
    monkeypatch.chdir(kb.root / "findings")
    assert run("validate", "one.md").code == 0
    monkeypatch.chdir(tmp_path)
    result = run("validate")
    assert (result.code, "no kbgen.yml" in result.err) == (2, True)
    assert run("validate", "--nonsense").code == 2


def test_validate_loads_nothing_that_reads_upstream(kb):
    kb.finding(LINK)
    command = [sys.executable, "-X", "importtime", "-m", "kbgen", "-C", kb.root, "validate"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    parts = set(re.findall(r"\| +kbgen\.([\w.]+)", done.stderr))
    assert "records" in parts
    assert not parts & {"evidence.git", "releases", "tracking", "site"}


keys = ["title", "receipts", "Receipts", "searches", "url", "quote", "expect", "only_in", "credit"]
keys += ["extra", "probes", "status", "date", "corrections", "ignore"]
values = st.recursive(
    st.sampled_from(["", "x", LINK, "none", "3", "'", "~", "&a", "2026-01-01", "\x85"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.lists(st.tuples(st.sampled_from(keys), inner), max_size=3).map(
            lambda pairs: "{" + ", ".join(f"{key}: {value}" for key, value in pairs) + "}"
        )
    ),
    max_leaves=8,
)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(keys), values | st.text(max_size=8)), max_size=5))
def test_any_front_matter_is_read_or_refused_at_a_line_of_the_file(fields):
    from pathlib import Path

    text = "---\n" + "".join(f"{key}: {value}\n" for key, value in fields) + "---\n"
    record, found = read_record(Path("a.md"), "a.md", Config(), DeclaredRepos({}), text)
    assert record or found
    assert all(1 <= d.line <= text.count("\n") and d.hint for d in found)
