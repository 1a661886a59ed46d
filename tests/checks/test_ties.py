"""Reading which release or change a sentence ties a name to. It needs no git."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbgen.cache import Cache
from kbgen.checks.prose.anchors import with_anchors
from kbgen.checks.prose.assertions import read_assertions
from kbgen.checks.prose.reading import SentenceReader
from kbgen.checks.prose.ties import ties_in
from kbgen.records.base import load_base
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME

SENTENCES = {
    "Widget 1.2.0 adds `a` and the `b` flag.": "1.2.0 adds a; 1.2.0 adds b",
    "v1.2.0, published May 5, 2026, added `a`.": "v1.2.0 adds a",
    "1.2.0 adds `a`, and 1.3.0 removes `b`.": "1.2.0 adds a; 1.3.0 removes b",
    "`a` was added in 1.2.0 and removed in 1.3.0.": "1.2.0 adds a; 1.3.0 removes a",
    "1.2.0 has now dropped `a`.": "1.2.0 removes a",
    "1.2.0 no longer has `a`.": "1.2.0 lacks a",
    "As of 1.2.0, `a` is removed.": "1.2.0 lacks a",
    "`a` has been available since 1.2.0.": "1.2.0 has a",
    "v1.2.0: adds `a`, which doesn't retry.": "v1.2.0 adds a",
    "1.2.0 renames `a` to `b`.": "1.2.0 alters a; 1.2.0 has b",
    "The prior `a` (shipped in 1.2.0) was slow.": "1.2.0 has a",
    "1.2.0 adds `a` (#12).": "12 adds a; 1.2.0 adds a",
    "1.2.0 is out. It adds `a`.": "1.2.0 adds a",
    "Pull request 12 changes the default of `a`.": "12 alters a",
    f"[The fix]({HOME}/commit/1a2b3c4) removes `a`.": "1a2b3c4 removes a",
    "`1a2b3c4` adds `a`.": "1a2b3c4 adds a",
    "This pull request adds `a`.": "7 adds a",
    "It changes `a`.": "7 alters a",
    "1.2.0, a small release, added `a`.": "1.2.0 adds a",
    "1.2.0 \u2014 a small release \u2014 added `a`.": "1.2.0 adds a",
    "In 1.2.0, a small release, upstream added `a`.": "1.2.0 adds a",
    "`a`, which doesn't retry, was removed in 1.2.0.": "1.2.0 removes a",
    "`a` was last changed in #12.": "12 alters a",
    "`a` originates in #12.": "12 adds a",
    "`a` was removed (#12).": "12 removes a",
    "#12 implements `a`.": "12 alters a",
    "Routing: #12 adds `a`.": "12 adds a",
    "1.2.0 solves this by adding `a`.": "1.2.0 adds a",
    "We first see `a` in 1.2.0.": "1.2.0 adds a",
    "`a` is a late addition in 1.2.0.": "1.2.0 adds a",
    "One addition in 1.2.0 is `a`.": "1.2.0 adds a",
    "The deletion of `a` happened in 1.2.0.": "1.2.0 removes a",
    "The release that added `a` was 1.2.0.": "1.2.0 adds a",
    "That is why 1.2.0 brought in `a`.": "1.2.0 adds a",
    "The source of 1.2.0 defines `a`.": "1.2.0 has a",
    "1.2.0 ships a new `a`.": "1.2.0 adds a",
    "1.3.0 removes `a`, added in March.": "1.3.0 removes a",
    "1.3.0 removes `a`, added in 1.2.0.": "1.3.0 removes a; 1.2.0 adds a",
    "`a` was added to the client in 1.2.0.": "1.2.0 adds a",
    # The name is there, but the release isn't said to add or remove it.
    "1.2.0 adds `a` support.": "1.2.0 involves a",
    "1.2.0 removes `a` from the environment.": "1.2.0 involves a",
    "1.2.0 drops `a` when it redirects.": "1.2.0 involves a",
    "In 1.2.0 the proxy removes `a`.": "1.2.0 involves a",
    "In 1.2.0, `a` removes the header.": "1.2.0 involves a",
    "1.2.0 adds a filter that removes `a`.": "1.2.0 involves a",
    "1.2.0 adds a check to `a`.": "1.2.0 involves a",
    "We call `a` from 1.2.0 slow.": "1.2.0 involves a",
    "`a` was fixed in 1.2.0.": "1.2.0 involves a",
    "In 1.2.0, `a` comes from the environment.": "1.2.0 involves a",
    "1.2.0 drops `a` to 5.": "1.2.0 involves a",
    "1.2.0 creates a new `a`.": "1.2.0 has a",
    "`a` was first documented in 1.2.0.": "1.2.0 involves a",
    # Nothing is tied.
    "1.2.0, if it ships, adds `a`.": "",
    "According to the post, 1.2.0 adds `a`.": "",
    "1.2.0 probably adds `a`.": "",
    "On 1.2.0, try adding `a`.": "",
    "1.2.0 can be fixed by adding `a`.": "",
    "#12 avoids changing `a`.": "",
    "1.2.0 delays the removal of `a`.": "",
    "1.2.0 was followed by the introduction of `a`.": "",
    "Upgrading from 1.2.0 brings `a`.": "",
    "`a` was added for users on 1.2.0.": "",
    "1.2.0 users gain `a` by upgrading.": "",
    "In 1.2.0, the loop hangs, and main adds `a`.": "",
    "`a` was added to fix a crash in 1.2.0.": "",
    "`a` was added for parity with 1.2.0.": "",
    "The fix for the bug in 1.2.0 adds `a`.": "",
    "`a` works around a bug in 1.2.0.": "",
    "1.2.0 is affected, and main has `a`.": "",
    "1.2.0 is affected, and `a` is the cure.": "",
    "Main has `a` for those who stay on 1.2.0.": "",
    "Upstream held back `a` from 1.2.0.": "",
    "The check in `a` was removed in 1.2.0.": "",
    "1.2.0 does not add `a`.": "",
    "Does 1.2.0 add `a`?": "",
    "If 1.2.0 adds `a`, use it.": "",
    "1.2.0 will add `a`.": "",
    "The post says that 1.2.0 adds `a`.": "",
    "`a` was added before 1.2.0.": "",
    "`a` was added between 1.2.0 and 1.3.0.": "",
    "`a` was added in 1.2.0 or 1.3.0.": "",
    "Since 1.2.0, upstream has added `a`.": "",
    "1.2.0 is old, but main adds `a`.": "",
    "1.2.0 ignores `a`.": "",
    "`a` is ignored in 1.2.0.": "",
    "authlib 1.2.0 adds `a`.": "",
    "OpenSSL commit 1a2b3c4 adds `a`.": "",
    "Pull request 12 of authlib adds `a`.": "",
    "Issue #12 adds `a`.": "",
    "[The fix](https://github.com/other/repo/pull/3) adds `a`.": "",
    "1.2.0 adds [`a`](https://docs.example/).": "",
    "The parser is strict. It removes `a`.": "",
    "The commit that adds `a` is small.": "",
}


@pytest.mark.parametrize("body", SENTENCES)
def test_what_a_sentence_ties(kb, body):
    kb.finding(f"{HOME}/pull/7", body=body)
    base = load_base(kb.root)
    (record,) = base.records
    reader = SentenceReader(base.config)
    ties = []
    for sentence, anchors in with_anchors(record, reader.sentences(record), {"widget"}):
        for span, effect, anchor in ties_in(sentence, anchors):
            ties.append(f"{getattr(anchor, 'ref', None) or anchor.text} {effect} {span.text}")
    assert "; ".join(ties) == SENTENCES[body]


PIECES = [
    *[
        "adds",
        "removes",
        "is",
        "was",
        "in",
        "and",
        ",",
        ".",
        ";",
        ":",
        "(",
        ")",
        "[",
        "]",
        "`",
        "*",
        "|",
        "_",
        "It",
        "This",
        "commit",
        "widget",
        "30",
        "s",
    ],
    *(
        "`a_b`",
        "`--x-y`",
        "``",
        "1.2.0",
        "v1.3",
        "#12",
        "1a2b3c4",
        "\n",
        "\n\n",
        "```",
        '"',
        "\u2014",
    ),
    *(
        "](#id)",
        f"]({HOME}/pull/7)",
        "https://a.example/",
        "\u0130",
        "\ufffc",
        "\ufff9",
        "![",
        "\u0663",
    ),
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    kb = KnowledgeBase(tmp_path_factory.mktemp("any-text"))
    kb.finding({"url": f"{HOME}/pull/7", "id": "id"}, versions=["1.2.0"])
    return load_base(kb.root)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", ""])), max_size=30))
def test_in_any_text_a_tie_is_at_a_line_that_has_its_name(base, pieces):
    body = "".join(piece + gap for piece, gap in pieces)
    record = replace(base.records[0], body=body, body_line=0)
    rows = body.split("\n")
    for said in read_assertions(record, SentenceReader(base.config), Cache(None)):
        for tie in (*said.release_ties, *said.change_ties):
            assert tie.name.written in "\n".join(rows[tie.line :])
        assert all(0 <= claim.line < len(rows) for claim in said.claims)
