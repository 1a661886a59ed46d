"""A digest's sentence that a source released nothing in the window."""

import pytest

from kbgen.checks.prose.no_release import denials
from kbgen.checks.prose.reading import SentenceReader
from kbgen.records.base import load_base
from tests.support.upstream import Upstream

SOURCES = {"widget": {}, "gadget": {}, "big-tool": {"label": "Big Tool"}, "big": {}}


def digest(kb, body, **fields):
    blank = dict.fromkeys(("source", "channel", "half", "consequence"))
    fields = {"window": "2026-06-01..2026-06-07", "date": "2026-06-08", **fields}
    kb.finding(id="week", kind="digest", title="A week", body=body, **(blank | fields))


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("**Widget** and **gadget** published no release.", "widget gadget"),
        ("Widget, gadget and Big Tool had no new releases this week.", "widget gadget big-tool"),
        ("Widget shipped 2.0 while gadget\ncut no tag and no release.", "gadget"),
        ("Unlike Widget, gadget and big tagged nothing.", "gadget big"),
        ("Big copied Widget and gadget published no release.", "gadget"),
        ("Widget merged ten commits and tagged nothing, as usual.", "widget"),
        ("Widget didn\u2019t ship a release in this window.", "widget"),
        ("Widget did not release.", "widget"),
        ("No stable Widget release shipped in this window at all.", "widget"),
        ("There was no release from Widget or gadget.", "widget gadget"),
        (
            "**Widget: three fixes.** No tagged release fell in the window, but main moved.",
            "widget",
        ),
        ("Widget was quiet. It published nothing.", "widget"),
        ("- Widget (main, no tagged release in window) grew.", "widget"),
        ("- Widget: no release.\n- Gadget: 2.0.", "widget"),
        ("Widget's fix is in no release.", ""),
        ("Widget published no release notes.", ""),
        ("Widget shipped no release with the fix.", ""),
        ("Widget cuts no GitHub releases at all, only tags.", ""),
        ("Widget's SDK published no release.", ""),
        ("Widget published no release last week.", ""),
        ("Last week Widget published no release.", ""),
        ("Widget had no release since 9 June.", ""),
        ("Widget published no release, except for 1.1.", ""),
        ("We wrongly said that Widget published no release.", ""),
        ("If Widget made no release, pin it.", ""),
        ("Widget has a plugin that moved and tagged nothing.", ""),
        ("Widget beat gadget. No tag was cut.", ""),
        ("Widget moved.\n\nNo tag was cut.", ""),
    ],
)
def test_whom_a_sentence_says_released_nothing(kb, text, sources):
    kb.configure({"sources": SOURCES})
    digest(kb, text + "\n")
    base = load_base(kb.root)
    found = denials(base.records[0], SentenceReader(base.config))
    assert [denial.source for denial in found] == sources.split()


@pytest.mark.parametrize(
    ("tag", "day", "said", "is_doubted"),
    [
        ("v1.1.0", "2026-06-07", "no release", True),
        ("v1.1.0", "2026-06-08", "no release", False),
        ("v1.1.0-rc.1", "2026-06-03", "no release", True),
        ("v1.1.0-rc.1", "2026-06-03", "no stable release", False),
        ("v1.1.0-nightly.20260603", "2026-06-03", "no release", False),
    ],
)
def test_it_is_doubted_if_the_window_has_a_release(kb, upstream, tag, day, said, is_doubted):
    upstream.commit({"a": "1"})
    upstream.tag("v1.0.0")
    upstream.commit({"a": "2"}, on=day)
    upstream.tag(tag)
    digest(kb, f"A quiet week.\n\nWidget published {said}.\n")
    run = kb.verify(upstream)
    assert (run.code, run.rules) == (0, ["prose-no-release"] * is_doubted)
    for found in run.json["diagnostics"]:
        assert f"it released {tag[1:]} on {int(day[-2:])} June 2026" in found["message"]
        assert found["line"] == 9


def test_a_release_that_is_tagged_later_is_noticed(kb, upstream):
    upstream.commit({"a": "1"}, on="2026-06-02")
    digest(kb, "Widget published no release.\n")
    assert kb.verify(upstream).rules == []
    upstream.tag("v1.0.0")
    assert kb.verify(upstream).rules == ["prose-no-release"]


def test_each_sentence_is_checked_against_the_source_that_it_names(kb, upstream, tmp_path):
    gadget = Upstream(tmp_path / "gadget", home="https://github.com/acme/gadget")
    kb.configure({"sources": {"widget": {"repo": upstream.home}, "gadget": {"repo": gadget.home}}})
    for repository, tags in ((upstream, ("v1.0.0", "v1.2.0")), (gadget, ("v1.0.0", "v1.1.0"))):
        for tag in tags:
            repository.commit({"a": tag})
            repository.tag(tag)
    digest(kb, "Gadget released version 1.1.0.\n\nWidget released version 1.1.0.\n")
    run = kb.verify(upstream, "--repo", f"gadget={gadget.url}")
    assert [(d["rule"], d["line"]) for d in run.json["diagnostics"]] == [("prose-version", 9)]
