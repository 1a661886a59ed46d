"""Importing a publication's digests and profiles."""

import pytest

from kbgen.records.base import load_base
from tests.authoring.samples import SAVED_AS, contents, write

FINDING = """\
---
schema_version: bitter.frontier_finding.v0
finding_id: 2026-06-02-widget-retries
source: widget
---
The widget retries for ever.
"""
DIGEST = """\
---
schema_version: bitter.frontier_digest.v0
digest_id: 2026-06-07-weekly
title: A loud week
window:
  start: 2026-06-01
  end: 2026-06-07
status: published
sources: [widget, gadget]
top_signal_ids: [retries-signal]
not_promoted:
  - {source: gadget, finding_id: never-filed, reason: Too small.}
operator_brief:
  thesis: Retries are the story.
  try:
    - 'Cap them with <code>a &lt; b</code>. <a href="/signals/retries-signal/">Signal</a>'
    - Read <a href="https://widget.example/docs?a=1&amp;b=2">the docs</a>.
  mood: {grim: yes}
---

# A loud week

[Widget](/profiles/widget/) says [[q:hello]], and [[q:lost]]. See [our method](/method/).
The text `[kept](/method/)` is code.

<!--card:hello-->
"""
PROFILE = """\
---
schema_version: bitter.frontier_profile.v0
profile_id: widget
label: Widget
repo: https://github.com/acme/widget
tagline: It does one thing.
status: active_watch
last_updated: 9 June 2026
claims:
  - {id: retries, finding_id: 2026-06-02-widget-retries}
stance:
  use_for: Small jobs.
---
# Widget

As [the digest](/digests/2026-06-07-weekly/) said.
"""
PUBLICATION = {
    "runs/1/findings/retries.md": FINDING,
    "runs/1/weekly/copy.md": DIGEST.replace("A loud week", "A working copy"),
    "runs/1/signals.yml": "schema_version: bitter.frontier_signals.v0\nsignals:\n"
    "  - {id: retries-signal, finding_ids: [2026-06-02-widget-retries]}\n",
    "runs/1/cards.yml": "schema_version: bitter.frontier_social_cards.v0\ncards:\n"
    "  - {id: hello, source_urls: ['https://posts.example/1'], verbatim: 'hi [all]', inline: hi}\n"
    "  - {id: lost, source_urls: ['https://posts.example/2'], paraphrase: Our words}\n",
    "content/digests/week.md": DIGEST,
    "content/profiles/widget.md": PROFILE,
    "content/corrections.md": "---\nschema_version: bitter.frontier_corrections.v0\ncorrections:\n"
    "  - {corrected_on: 2026-06-20, object: digest 2026-06-07-weekly and profile widget}\n---\n",
}


@pytest.fixture
def bring(kb, tmp_path):
    kb.write("kbgen.yml", "title: Notes\n")

    def run(files):
        write(tmp_path / "in", files)
        return kb.run("import", tmp_path / "in")

    return run


def records(kb):
    return {record.id: record for record in load_base(kb.root).records}


def test_a_digest_keeps_its_words_and_its_links(kb, bring):
    run = bring(PUBLICATION)
    assert run.code == 0 and "1 finding, 1 digest, 1 profile" in run.out
    digest = records(kb)["2026-06-07-weekly"]
    assert digest.body == (
        "Retries are the story.\n\n"
        "[Widget](widget-profile.md) says [\u201chi\u201d](https://posts.example/1), and "
        "(a post that was not imported: lost). See our method.\n"
        "The text `[kept](/method/)` is code.\n\n"
        "> [hi \\[all\\]](https://posts.example/1)\n\n"
        "## Try\n\n"
        "- Cap them with `a < b`. [Finding](2026-06-02-widget-retries.md)\n"
        "- Read [the docs](https://widget.example/docs?a=1&b=2).\n\n"
        "## Also noted\n\n"
        "- [gadget](never-filed.md): Too small.\n"
    )
    meta = digest.meta
    assert (meta.title, str(meta.date), meta.status) == ("A loud week", "2026-06-07", "published")
    assert (digest.covers, meta.related) == (("widget", "gadget"), ("2026-06-02-widget-retries",))
    assert meta.extra["operator_brief"] == {"mood": {"grim": "yes"}}
    assert meta.extra["unlinked"] == ["/method/"]
    assert len(meta.corrections) == 1
    for lost in ("1 quotation whose post", "1 link to a page that", "1 link to a record that"):
        assert lost in run.out
    assert kb.run("validate").code == 0


def test_a_profile_declares_its_source_and_relates_its_claims(kb, bring):
    bring(PUBLICATION)
    profile = records(kb)["widget-profile"]
    assert profile.body == (
        "It does one thing.\n\nAs [the digest](2026-06-07-weekly.md) said.\n\n"
        "## Use it for\n\nSmall jobs.\n"
    )
    meta = profile.meta
    assert (meta.title, str(meta.date), meta.status) == (
        "A profile of Widget",
        "2026-06-09",
        "published",
    )
    assert (meta.related, len(meta.corrections)) == (("2026-06-02-widget-retries",), 1)
    assert load_base(kb.root).config.sources["widget"].home == "https://github.com/acme/widget"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_importing_again_adds_nothing_however_the_files_were_saved(kb, bring, saved):
    bring(PUBLICATION)
    before = contents(kb.root)
    again = bring({name: saved(text) for name, text in PUBLICATION.items()})
    assert "Imported nothing new." in again.out and "link" not in again.out
    assert contents(kb.root) == before


def test_a_signal_may_name_its_finding_by_path_or_have_none(kb, bring):
    signals = "schema_version: bitter.frontier_signal_set.v0\nsignals:\n"
    signals += "  - {id: a, supporting_findings: [findings/retries.md]}\n  - {id: b}\n"
    digest = DIGEST + "[One](/signals/a/) and [two](/signals/b/).\n"
    bring({"1/findings/retries.md": FINDING, "1/signals/all.yml": signals, "week.md": digest})
    assert "[One](2026-06-02-widget-retries.md) and two." in records(kb)["2026-06-07-weekly"].body


def test_a_revised_profile_is_a_new_one(kb, bring):
    bring({"widget.md": PROFILE})
    bring({"widget.md": PROFILE.replace("9 June", "9 July")})
    assert set(records(kb)) == {"widget-profile", "widget-profile-2026-07-09"}


@pytest.mark.parametrize(
    ("old", "new", "status", "warning"),
    [
        ("end: 2026-06-07", "end: 2026-05-07", "imported", "ends before it starts"),
        ("status: published", "status: candidate", "draft", "may not be for publishing"),
    ],
)
def test_a_doubtful_digest_is_not_called_published(kb, bring, old, new, status, warning):
    run = bring({"week.md": DIGEST.replace(old, new)})
    assert warning in run.out and kb.run("validate").code == 0
    assert records(kb)["2026-06-07-weekly"].meta.status == status
