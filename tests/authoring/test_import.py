import re
import unicodedata
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbgen.authoring.importing.frontier.labels import title_from
from kbgen.authoring.importing.frontier.titles import title_of_id
from kbgen.authoring.importing.frontier.values import versions_in
from kbgen.authoring.importing.plan import plan_import
from kbgen.records.base import load_base
from kbgen.records.config import Source
from kbgen.records.models import FrontMatter
from tests.authoring.samples import (
    CONTRACT,
    LEDGER,
    LINES,
    NOTE,
    PUBLICATION,
    RECORD,
    SAVED_AS,
    SHA,
    contents,
    write,
)
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME


@pytest.fixture
def kb(kb):
    kb.write("kbgen.yml", "# Ours.\ntitle: Notes  # short\n")
    return kb


@pytest.fixture
def bring(kb, tmp_path):
    """Import these files, each by name."""

    def run(files, *flags):
        write(tmp_path / "in", files)
        return kb.run("import", *(tmp_path / "in" / name for name in files), *flags)

    return run


@pytest.fixture
def one(kb, bring):
    """The front matter that one input becomes."""

    def run(text, name="a.md"):
        assert bring({name: text}).code == 0
        (record,) = load_base(kb.root).records
        return record.meta

    return run


def records(kb):
    return {record.id: record for record in load_base(kb.root).records}


def test_a_publication_comes_in_whole(kb, tmp_path):
    run = kb.run("import", write(tmp_path / "in", PUBLICATION), "--credit", "The Watch")
    assert (run.code, run.out) == (
        0,
        """\
Wrote kbgen.yml
Wrote findings/corrections.md
Wrote findings/widget-retries.md
Imported 1 finding, 1 guide, 2 receipts, 1 source, 1 correction.
Findings by status: 1 published.
Skipped 4 other files (--verbose lists them).

Needs a person:
  - 1 receipt's note may quote the evidence: `kbgen pin --quotes` finds out. Run it first.
  - 1 guide to read, date and publish, or to delete.
  - 1 correction about no record here: kept in the ledger, which is a guide in draft.
""",
    )
    meta = records(kb)["widget-retries"].meta
    assert (meta.title, meta.status) == ("Widget retries for ever", "published")
    assert (meta.channel, meta.half, meta.versions) == ("tagged-release", "defect", ("v1.2",))
    assert (meta.date, meta.date_note) == (date(2026, 9, 21), "The end of the original's window.")
    assert meta.consequence == "Cap the retries before you deploy."
    assert [(r.url, r.note) for r in meta.receipts] == [
        (LINES, "The loop: it has no bound"),
        ("https://widget.example/docs", None),
    ]
    assert meta.credit.name == "The Watch"
    assert meta.extra == {
        "schema_version": "bitter.frontier_finding.v0",
        "window": {"start": "2026-09-14", "end": "2026-09-21"},
        "versions_covered": "v1.1..v1.2",
        "status": "accepted",
        "actionability": "test",
        "evidence": [{"url": LINES, "precision": "commit_line_range"}],
    }
    (correction,) = meta.corrections
    assert (correction.date, correction.after) == (date(2026, 9, 25), "preview")
    assert correction.extra["kind"] == "channel-mismatch"
    source = load_base(kb.root).config.sources["widget"]
    assert (source.repo, source.label, source.extra["owner"]) == (HOME, "Widget", "Acme")
    assert source.questions == {"1": "Is a job ever lost?", "2": "Can a job run twice?"}
    assert (kb.root / "kbgen.yml").read_text().startswith("# Ours.\ntitle: Notes  # short\n")
    assert kb.run("validate").code == 0


def test_every_address_and_paragraph_is_kept(kb, bring):
    bring({"a.md": RECORD, "b.txt": NOTE, "c.yml": CONTRACT, "d.md": LEDGER})
    written = b"\n".join(contents(kb.root).values()).decode().replace("\\_", "_")
    for text in (RECORD, NOTE, CONTRACT, LEDGER):
        assert all(url in written for url in re.findall(r"https://\S+", text))
    for body in (RECORD.split("---\n")[2], LEDGER.split("---\n")[2], NOTE.split("\n\n", 1)[1]):
        for paragraph in body.replace("\u2022", "-").split("\n\n"):
            assert paragraph.removeprefix("# ").strip() in written


def test_a_note_copied_from_a_page_is_complete(kb, one):
    meta = one(NOTE, "copied.txt")
    assert meta.title == "A job that times out runs again; nothing dedupes it"
    assert (meta.status, meta.source, meta.date) == ("published", "widget", date(2026, 9, 21))
    assert (meta.channel, meta.half, meta.versions) == ("preview-or-beta", "both", ("1.2.0",))
    assert meta.date_note.endswith("id. The original says: present at 1.2.0; unchanged on main")
    assert meta.consequence.startswith("Make jobs idempotent. Set a timeout")
    assert (meta.questions, meta.rejected_evidence) == (("2",), ("vendor_promise",))
    assert len(meta.receipts) == 2
    assert "\\_\\_init__.py" in records(kb)["2026-09-21-widget-jobs-run-twice"].body
    assert kb.run("validate").code == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n\n", "\n"),
        lambda text: re.sub("(Channel|Half|Date|Operator consequence):", r"**\1:**", text),
        lambda text: text.replace(". Half", "\nHalf").replace(". Date", "\nDate"),
        lambda text: text.replace("preview-or-beta", "Preview or Beta").replace("both", "BOTH"),
        lambda text: text.replace("Operator consequence: ", "Operator consequence\n\n"),
        lambda text: text.replace("Receipt\n", "Receipts:").replace("\u2022 ", ""),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("Operator consequence", "The operator-facing consequence"),
    ],
)
def test_a_note_may_be_copied_in_other_ways(one, change):
    meta = one(change(NOTE), "a.txt")
    assert (meta.status, meta.channel, meta.half) == ("published", "preview-or-beta", "both")
    assert meta.consequence.endswith("vendor_promise).") and len(meta.receipts) == 2


def test_notes_pasted_into_one_file_are_told_apart(kb, bring):
    bring({"a.txt": NOTE + "\n\n" + NOTE.replace("jobs-run-twice", "again")})
    assert [len(record.citations) for record in records(kb).values()] == [2, 2]


def test_text_with_no_fields_is_a_guide_in_draft(one):
    meta = one("Why replay matters\n\nThe consequence: none. Release Date: soon.\n", "why.txt")
    assert (meta.kind, meta.status, meta.title) == ("guide", "draft", "Why replay matters")
    assert meta.date is None and meta.consequence is None


@pytest.mark.parametrize(
    "saved",
    [
        *SAVED_AS.values(),
        lambda text: text.replace("end: 2026-09-21", "end: 21 Sep 2026"),
        lambda text: text.replace("on: 2026-09-25", "on: 2026-09-25 ").replace("high", "High"),
        lambda text: text.replace("source: widget", "Source: Widget").replace("accep", "Accep"),
    ],
)
def test_the_way_that_files_were_saved_changes_nothing(tmp_path, saved):
    results = []
    for name, change in (("clean", str), ("saved", saved)):
        files = {**PUBLICATION, "note.txt": NOTE}
        folder = write(tmp_path / name, {file: change(text) for file, text in files.items()})
        base = KnowledgeBase(tmp_path / f"{name}-kb")
        assert base.run("import", folder).code == 0
        results.append({k: v.replace(b" \n", b"\n") for k, v in contents(base.root).items()})
    assert results[0] == results[1] and len(results[0]) == 4


@pytest.mark.parametrize(
    ("old", "new", "day", "whence"),
    [
        ("Half: defect.", "Half: defect. Date: 3 Sep 2026.", 3, "Stated"),
        ("Channel: tagged-release.", "(channel: tagged-release, 2026-09-04).", 4, "Stated"),
        ("status:", "event_date: 2026-09-05\nstatus:", 5, "Stated"),
        ("id: widget", "id: 2026-09-06-widget", 6, "Taken from the original's id"),
        ("window:\n  start: 2026-09-14\n  end:", "window: 2026-09-14..", 21, "The end"),
        ("the queue.", "the queue. Release Date: 2026-09-07.", 21, "The end"),
    ],
)
def test_the_date_says_where_it_came_from(one, old, new, day, whence):
    meta = one(RECORD.replace(old, new))
    assert meta.date == date(2026, 9, day) and meta.date_note.startswith(whence)
    assert (meta.channel, meta.channel_note) == ("tagged-release", None)


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.txt", NOTE.replace("present at 1.2.0", "03/04/2026"), 5),
        ("a.md", RECORD.replace("end: 2026-09-21", "end: 03/04/2026"), 7),
    ],
)
def test_an_ambiguous_date_is_named_and_not_guessed(kb, bring, name, text, line):
    out = bring({name: text}).out
    assert f'{name}:{line}: warning[record-field]: "03/04/2026" is ambiguous' in out
    assert "4 March 2026 or 3 April 2026" in out
    (record,) = records(kb).values()
    assert (record.meta.date, record.meta.status) == (None, "imported")
    assert "03/04/2026" in record.path.read_text()


@pytest.mark.parametrize(
    ("stated", "exact"),
    [
        ("2.1.0", ["2.1.0"]),
        ("v1.0, v1.1-beta.2 and V1.2", ["v1.0", "v1.1-beta.2", "v1.2"]),
        ("widget@0.1.0..widget@0.2.0", ["widget@0.2.0"]),
        ("rust-v0.9.1 (published 2026-01-02, late)", ["rust-v0.9.1"]),
        ("v0.3.0 (v2026.5.7)", ["v0.3.0", "v2026.5.7"]),
        ("post-v0.15.2", []),
        ("v1.7.0..main", []),
        ("main (1.7.0)", []),
        ("CLI 0.130.x", []),
        ("cloud-1.0", []),
    ],
)
def test_only_exact_versions_are_versions(stated, exact):
    assert versions_in(stated) == exact


@pytest.mark.parametrize(
    ("stated", "channel", "note"),
    [
        ("`docs-only`", "docs-only", None),
        (
            "main-unreleased (no tagged release)",
            "main-unreleased",
            "main-unreleased (no tagged release)",
        ),
        ("paper for one, docs-only for another", None, "paper for one, docs-only for another"),
        ("stable", None, "stable"),
        ("not tagged-release", None, "not tagged-release"),
    ],
)
def test_a_qualified_channel_keeps_its_words(one, stated, channel, note):
    meta = one(RECORD.replace("tagged-release", stated))
    assert (meta.channel, meta.channel_note) == (channel, note)
    assert meta.status == ("published" if channel else "imported")


@pytest.mark.parametrize(
    ("section", "consequence"),
    [
        ("Do two things:\n- Cap it\n- Log it.\n\nLater.", "Do two things: Cap it. Log it."),
        ("- **Now**: read [this](https://x.example/a).", "Now: read this."),
        ("cap `**kwargs`. Detail in harvest/a.md.", "Cap `**kwargs`."),
        ("maxRetries is new. Full receipted detail lives in a.md.", "maxRetries is new."),
    ],
)
def test_a_consequence_is_whole_sentences(one, section, consequence):
    assert one(RECORD.replace("Cap the retries\nbefore you deploy.", section)).consequence == (
        consequence
    )


@pytest.mark.parametrize(
    ("paragraph", "title"),
    [
        ("v1.2 fixes hooks (e.g. `a. b`). More.", "v1.2 fixes hooks (e.g. `a. b`)"),
        ("It ships (channel: paper, 2026-01-02). More.", "It ships"),
        ("It " + "really " * 9 + "ships; " + "and " * 40, "It " + "really " * 9 + "ships"),
        ("It ships (" + "a, " * 80 + "b) as `f (x)`. More.", "It ships as `f (x)`"),
        ("word " * 60 + "ends. More.", "word " * 60 + "ends"),
        ("word " * 80, ("word " * 32).strip() + "\u2026"),
    ],
)
def test_a_title_is_the_first_sentence(paragraph, title):
    assert title_from(paragraph) == title


def test_a_heading_that_is_the_id_is_no_title(kb, bring):
    headed = RECORD.replace("# Widget retries for ever", "# widget-retries")
    stub = re.sub("## What.*(?=## Receipt)", "Index stub for a run.\n\n", headed, flags=re.S)
    stub = stub.replace("widget-retries", "2026-09-01-widget-1.0-beta.1-is-out")
    out = bring({"a.md": headed, "b.md": stub, "c.yml": CONTRACT}).out
    assert {record.meta.title for record in records(kb).values()} == {
        "A failed job goes back on the queue",
        "Widget: 1.0-beta.1 is out",
    }
    assert "1 record with no title but the words of the id" in out


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("2026-09-01-widget-cli-cve-2026-42342-mcp-fix", "Widget CLI: CVE-2026-42342 MCP fix"),
        ("widget-build_cache", "Widget CLI: build cache"),
        ("widgets-are-out", "Widgets are out"),
    ],
)
def test_the_words_of_an_id_read_as_a_title(name, title):
    assert title_of_id(name, "widget-cli", "Widget CLI") == title


def test_no_break_spaces_hide_no_heading(one):
    front, body = RECORD.rsplit("---\n", 1)
    meta = one(front + "---\n" + body.replace(" ", "\u00a0"))
    assert meta.title == "Widget retries for ever"
    assert meta.consequence == "Cap the retries before you deploy."


def test_accents_saved_in_another_form_are_the_same_text(bring):
    text = NOTE.replace("A job", "A caf\u00e9 job")
    bring({"a.txt": text})
    assert "nothing new" in bring({"a.txt": unicodedata.normalize("NFD", text)}).out


@pytest.mark.parametrize(
    ("words", "channel"),
    [
        ("A fix, on the stable (tagged-release) channel.", "tagged-release"),
        ("A fix, not on the stable (tagged-release) channel.", None),
        ("A fix, on the stable channel.", None),
        ("A fix, on the long-term channel.", None),
    ],
)
def test_a_channel_may_be_named_in_passing(one, words, channel):
    meta = one(RECORD.replace("Channel: tagged-release.", words))
    assert (meta.channel, meta.channel_note) == (channel, None)


def test_a_later_contract_is_counted(bring):
    bring({"a.md": RECORD})
    assert "Imported more settings for 1 source." in bring({"c.yml": CONTRACT}).out
    assert "Imported nothing new." in bring({"c.yml": CONTRACT}).out


def test_an_unpinned_link_stays_as_written(one, kb):
    meta = one(RECORD.replace(SHA, "main"))
    assert (meta.status, meta.receipts[0].url) == ("imported", LINES.replace(SHA, "main"))
    assert kb.run("validate").code == 0


def test_a_rejected_finding_is_not_published(one):
    assert one(RECORD.replace("status: accepted", "status: rejected")).status == "draft"


def test_colliding_ids_are_told_apart_in_one_run_or_several(kb, bring):
    nameless = RECORD.replace("finding_id: widget-retries\n", "")
    out = bring({"1/Widget.md": nameless, "2/widget.md": nameless + "Two.\n"}).out
    assert "is findings/widget-2026-09-21.md, since findings/Widget.md has its id" in out
    bring({"3/widget.md": nameless + "Three.\n", "2/widget.md": nameless + "Two.\n"})
    assert set(records(kb)) == {"Widget", "widget-2026-09-21", "widget-2"}


@pytest.mark.parametrize("name", ["../../up", ".hidden", "README", "x" * 400, "///"])
def test_any_id_becomes_a_record_in_the_base(kb, one, name):
    assert one(RECORD.replace("widget-retries", name)).extra["finding_id"] == name
    assert [path.parent for path in kb.root.parent.rglob("*.md") if "in" not in path.parts] == [
        kb.root / "findings"
    ]


def test_importing_again_changes_nothing_even_after_edits(kb, tmp_path):
    folder = write(tmp_path / "in", {**PUBLICATION, "note.txt": NOTE})
    kb.run("import", folder)
    path = kb.root / "findings/widget-retries.md"
    kb.write("findings/moved/renamed.md", path.read_text().replace("for ever", "a lot"))
    path.unlink()
    before = contents(kb.root)
    assert "Imported nothing new" in kb.run("import", folder).out
    assert contents(kb.root) == before


def test_a_record_of_the_team_is_never_overwritten(kb, bring):
    mine = kb.finding(LINES, id="widget-retries").read_bytes()
    bring({"a.md": RECORD})
    assert (kb.root / "findings/widget-retries.md").read_bytes() == mine
    assert len(records(kb)) == 2


def test_a_later_ledger_and_contract_reach_what_came_in_before(kb, bring):
    bring({"a.md": RECORD, "b.txt": NOTE})
    bring({"c.md": LEDGER, "d.yml": CONTRACT})
    assert len(records(kb)["widget-retries"].meta.corrections) == 1
    assert load_base(kb.root).config.sources["widget"].questions["2"] == "Can a job run twice?"


def test_settings_that_are_there_are_kept(kb, bring):
    kb.configure(repo="https://github.com/acme/fork", label="Mine", questions={"1": "Ours?"})
    assert f"keeps its `repo`; its contract gives {HOME}" in bring({"c.yml": CONTRACT}).out
    source = load_base(kb.root).config.sources["widget"]
    assert (source.label, source.repo) == ("Mine", "https://github.com/acme/fork")
    assert source.questions == {"1": "Ours?", "2": "Can a job run twice?"}


@pytest.mark.parametrize(
    ("text", "repo"),
    [
        (RECORD, HOME),
        (RECORD.replace("acme/widget", "acme/library"), None),
        (RECORD + "- https://github.com/other/widget/pull/1\n", None),
    ],
)
def test_a_source_with_no_contract_gets_a_repo_only_if_that_is_no_guess(kb, bring, text, repo):
    out = bring({"a.md": text}).out
    assert load_base(kb.root).config.sources["widget"].repo == repo
    assert ("`widget` has no `repo`" in out) == (repo is None)


def test_a_bad_file_is_named_and_the_rest_come_in(kb, tmp_path):
    files = {"findings/a.md": RECORD, "findings/b.md": RECORD.replace("test", "a: b")}
    files |= {"findings/c.md": b"caf\xe9", "findings/d.md": ""}
    run = kb.run("import", write(tmp_path / "in", files))
    assert run.code == 1
    assert re.findall(r"(\w\.md:\d+): error", run.out) == ["b.md:11", "c.md:1", "d.md:1"]
    assert set(records(kb)) == {"widget-retries"}


def test_links_in_a_folder_are_not_followed(kb, tmp_path):
    folder = write(tmp_path / "in", {"a.txt": NOTE})
    (folder / "b.txt").symlink_to(write(tmp_path, {"private.txt": "Private."}) / "private.txt")
    kb.run("import", folder)
    assert len(records(kb)) == 1


def test_nothing_is_written_through_a_link_that_leaves_the_base(kb, bring, tmp_path):
    (kb.root / "findings").rename(tmp_path / "elsewhere")
    (kb.root / "findings").symlink_to(tmp_path / "elsewhere")
    assert bring({"a.md": RECORD}).code == 2 and not contents(tmp_path / "elsewhere")


@pytest.mark.parametrize("saved", SAVED_AS.values())
def test_the_way_that_the_settings_were_saved_is_kept(kb, bring, saved):
    kb.write("kbgen.yml", saved("Title: Notes\nSources:\n    Widget:\n        label: Mine\n"))
    before = (kb.root / "kbgen.yml").read_bytes()
    bring({"a.md": RECORD, "c.yml": CONTRACT})
    after = (kb.root / "kbgen.yml").read_bytes()
    assert after.startswith(before.rstrip()) and after.count(b"\r") in (0, after.count(b"\n"))
    assert load_base(kb.root).config.sources["Widget"].repo == HOME
    assert records(kb)["widget-retries"].meta.source == "Widget"


def test_credentials_are_left_behind(kb, bring):
    bring({"a.md": RECORD.replace("https://", "https://me:hunter2@")})
    assert b"hunter2" not in b"".join(contents(kb.root).values()) and records(kb)


def test_a_dry_run_and_a_wrong_path_write_nothing(kb, bring, tmp_path):
    before = contents(kb.root)
    assert "Would import 1 finding" in bring({"a.md": RECORD}, "--dry-run").out
    assert kb.run("import", tmp_path / "in" / "a.md", tmp_path / "absent").code == 2
    assert kb.run("import", kb.root).code == 2
    assert contents(kb.root) == before


THEIRS = ("id", "window", "evidence", "primary_surfaces", "operator_questions")
PIECES = st.sampled_from(
    [
        *"\n\r\t :#-*`'\"()[]{}|>.,;\\\x0c\x1b\x85\u2028\ufeff\u2022\u0130\u0663",
        *("\n\n", "---\n", "```\n", "# ", "\n- ", "Channel: ", "(channel: ", "Date: ", "Half:"),
        *("Operator consequence:", "Receipt\n", "03/04/2026", "2026-13-45", "..", "#L1-", LINES),
        *("https://", "Answers question 7", "Index stub"),
        *(
            f"\n{name}: {value}\n"
            for name in (*FrontMatter.model_fields, *Source.model_fields, *THEIRS)
            for value in ("", "guide", "' '", "[a, [b], {c: d}]", "{a: b}")
        ),
    ]
)


@st.composite
def damaged(draw):
    samples = [("a.md", RECORD), ("a.txt", NOTE), ("a.yml", CONTRACT), ("l.md", LEDGER)]
    name, text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        ends = [found.start() for found in re.finditer("\n", text)] or [0]
        at = draw(st.integers(0, len(text)) | st.sampled_from(ends))
        cut = draw(st.sampled_from([0, 0, 0, 1, 20, 2000]))
        text = text[:at] + draw(PIECES | st.text(max_size=3)) + text[at + cut :]
    return name, text


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(damaged())
def test_damaged_input_is_imported_or_refused_and_never_twice(tmp_path_factory, case):
    folder = write(tmp_path_factory.mktemp("fuzz"), dict([case]))
    kb = KnowledgeBase(folder / "kb")
    kb.write("kbgen.yml", "")
    plan = plan_import(load_base(kb.root), [folder / case[0]])
    for edit in plan.edits:
        edit.apply()
    assert plan.edits or plan.problems
    base = load_base(kb.root)
    assert base.config_ok and len(base.records) == len(base.selected)
    assert all(found.file in "".join(plan.advice) for found in base.problems)
    assert not plan_import(base, [folder / case[0]]).edits
