"""Cutting Markdown into sentences, and telling which source each speaks of."""

from kbgen.checks.prose.reading import SentenceReader
from kbgen.records.base import load_base
from kbgen.records.sentences import split_sentences
from tests.support.upstream import HOME

BODY = """\
# A heading

**It waits.** It calls `send(a,
b)`, e.g. in `1.2.0`.
Then [it stops. For
good](#stop). See https://a.example/x.y?z. Done

| A | B |
|---|---|
| `one` | two |

It reads:

```
x = 1
```
"""


def test_each_sentence_has_its_words_and_its_line():
    assert [(each.line, each.words()) for each in split_sentences(BODY, 10)] == [
        (10, "A heading"),
        (12, "It waits."),
        (12, "It calls `send(a, b)`, e.g. in 1.2.0."),
        (14, "Then it stops. For good."),
        (15, "See https://a.example/x.y?z."),
        (15, "Done"),
        (17, "| A | B |"),
        (19, "| `one` | two |"),
        (21, "It reads:"),
    ]


def test_links_and_code_keep_their_places():
    _, _, calls, stops, *_, reads = split_sentences(BODY, 10)
    assert calls.line_at(calls.text.index("1.2.0")) == 13
    (link,) = stops.links
    assert (link.target, stops.words(link.start, link.end)) == ("#stop", "it stops. For good")
    assert [(code.line, code.text, code.before) for code in reads.fenced] == [
        (24, "x = 1", "It reads")
    ]


def test_with_no_source_of_its_own_a_sentence_has_the_one_that_it_links_to_or_names(kb):
    sources = {"widget": {"repo": HOME}, "big-gear": {"label": "The Gear"}}
    kb.configure({"sources": sources})
    body = (
        f"[This]({HOME}/pull/1) waits. Big Gear waits. The Gear does too. Widget and big-gear wait. "
        "Widgets wait. So does https://a.example/widget."
    )
    kb.write("findings/guide.md", f"---\nkind: guide\n---\n{body}")
    kb.finding(HOME, body=body, title=None, consequence=None)
    base = load_base(kb.root)
    reader = SentenceReader(base.config)
    guide, finding = ([s.source for s in reader.sentences(record)] for record in base.records)
    assert guide == ["widget", "big-gear", "big-gear", None, None, None]
    assert set(finding) == {"widget"}
