import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from kbgen.results import Drift, Excerpt, RecordResult
from kbgen.site.render import excerpts, markdown
from kbgen.site.render.escaping import encoded, sentence
from kbgen.site.render.search_terms import terms_in
from kbgen.site.views import evidence_state
from tests.site.reading import texts


def shown(lines, quote=None, path="a.py", start=1):
    whole = "\n".join(lines)
    span = quote and (whole.index(quote), whole.index(quote) + len(quote))
    html = excerpts.anchored(excerpts.excerpt_html(Excerpt(start, tuple(lines), span), path), "r")
    return BeautifulSoup(html, "html.parser", preserve_whitespace_tags=["code"])


PIECES = ['"""', "/*", "*/", "<b>", "&amp;", " ", "\t", "def x", "#", "```", "é", "\ufeff", "\\"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=1, max_size=40),
    st.sampled_from(["a.py", "a.ts", "a.md", "a.html", "a.yml", "Makefile", "a.unknown"]),
    st.data(),
)
def test_an_excerpt_is_exactly_its_lines_and_the_mark_exactly_its_quote(lines, path, data):
    whole = "\n".join(lines)
    start = data.draw(st.integers(0, len(whole)))
    quote = whole[start : start + data.draw(st.integers(0, 30))]
    html = shown(lines, quote, path, start=7)
    assert [code.text for code in html.select("code")] == lines
    assert html.select("[id]")[-1]["id"] == f"r-L{6 + len(lines)}"
    assert "".join(mark.text for mark in html.select("mark")) == quote.replace("\n", "")


def test_a_long_range_is_folded_around_its_quote():
    lines = [f"x{n};" for n in range(1, 101)]
    html = shown(lines, "x50;")
    assert texts(html, "summary") == ["43 lines above", "44 lines below"]
    assert texts(html, ".kb-code > div > [id] > a") == [str(n) for n in range(44, 57)]
    assert not shown(lines[: excerpts.UNFOLDED_LINES]).select("details")


def test_past_the_caps_the_quote_is_kept_and_the_rest_is_counted():
    lines = [f"x{n};" for n in range(1, 2001)]
    lines[999] = "a" * 5000 + "needle" + "b" * 5000
    html = shown(lines, "needle")
    assert len(html.select("[id]")) == excerpts.MOST_LINES
    assert texts(html, "p") == [f"{n} more cited lines, at the permalink" for n in (899, 701)]
    line = html.select_one("#r-L1000 code")
    assert (line.mark.text, len(line.text)) == ("needle", excerpts.MOST_COLUMNS + 2)


def test_a_range_that_starts_in_a_docstring_is_not_highlighted_inside_out():
    inside = shown(["    ends here if it must.", '    """', "    return 1"])
    assert texts(inside, ".k") == ["return"]
    opening = shown(["def f():", '    """', "    if prose", '    """', "    return 1"])
    assert texts(opening, ".k") == ["def", "return"]


def test_characters_that_reorder_code_are_spelt_out():
    assert encoded("a\u202eb\x1b\udc80") == "a[U+202E]b\ufffd\ufffd".encode()
    assert encoded("a\tb\n") == b"a\tb\n"


@pytest.mark.parametrize(
    ("body", "html"),
    [
        ("# The `title`.\n\nText", "<p>Text</p>"),
        ("## an-id\n\nText", "<p>Text</p>"),
        (
            "# Other\n[up](#other)",
            '<h2 id="on-other">Other</h2>\n<p><a href="#on-other">up</a></p>',
        ),
        ("[a](#nowhere) [b](/etc/passwd) [c](mailto:a@b.c) setup.py", "<p>a b c setup.py</p>"),
        ("[a](../sub/Known.md#x) [b](unknown.md)", '<p><a href="there/">a</a> b</p>'),
        (
            "见 https://a.test/a.py）です。",  # noqa: RUF001
            '<p>见 <a href="https://a.test/a.py">https://a.test/a.py</a>）です。</p>',  # noqa: RUF001
        ),
        ("![p](https://a.test/p.png)", '<p><a href="https://a.test/p.png">Image: p</a></p>'),
        (
            "[![p](https://a.test/p)](https://b.test)",
            '<p><a href="https://b.test">Image: p</a></p>',
        ),
        (
            '<a data-record="known">x</a>',
            "<p>&lt;a data-record=&quot;known&quot;&gt;x&lt;/a&gt;</p>",
        ),
    ],
)
def test_a_body(body, html):
    rendered = markdown.body_html(body, "The title", "an-id")
    assert (
        markdown.link_records(rendered, lambda n: {"known": "there/"}.get(n.lower())) == html + "\n"
    )


@pytest.mark.parametrize(
    ("place", "linked"),
    [
        (f"{'a' * 40}/README.md#L3-L5", f"{'a' * 40}/README.md?plain=1#L3-L5"),
        ("main/docs/a.rst#L3", "main/docs/a.rst?plain=1#L3"),
        ("main/README.md?plain=1#L3", None),
        ("main/README.md#install", None),
        ("main/a.py#L3", None),
        ("main/a.py#L3-", None),
    ],
)
def test_a_link_to_lines_of_a_rendered_file_asks_for_its_source(place, linked):
    home = "https://github.com/acme/widget/blob"
    for body in (f"[x]({home}/{place})", f"See {home}/{place} there"):
        html = BeautifulSoup(markdown.body_html(body, "t", "i"), "html.parser")
        assert html.a["href"] == f"{home}/{linked or place}"


def test_a_message_that_opens_with_a_name_keeps_its_case():
    assert sentence("the lines exist") == "The lines exist."
    assert sentence("v1.2 lacks it") == "v1.2 lacks it."


def test_names_are_indexed_as_engineers_type_them():
    words, compounds = terms_in("f(src/a_b.py, rust-v0.9.1, v2.0.0-rc.1)")
    assert words == ["f", "src", "a", "b", "py", "rust", "0.9.1", "2.0.0", "rc", "1"]
    assert {"ab", ".py", "0.9"} <= compounds
    assert "9.1" not in compounds


@pytest.mark.parametrize(
    ("states", "word", "summary"),
    [
        ("unchanged context:gone", "Same", "The cited lines are the same in 2.0."),
        ("gone gone", "Gone", "The cited code is gone in 2.0."),
        ("gone moved", "Changed", "In 2.0, 1 cited passage is not there and 1 is the same."),
        ("unchecked", "Unchecked", "The cited code could not be compared with 2.0."),
        ("unchanged unchecked", "Same in part",
         "In 2.0, 1 cited passage is the same and 1 could not be compared."),
        ("unchanged search:changed", "Changed",
         "In 2.0, 1 cited passage is the same; 1 search gives another result."),
        ("unchecked search:unchanged", "Same in part",
         "In 2.0, 1 cited passage could not be compared; 1 search is as expected."),
    ],
)  # fmt: skip
def test_a_findings_state_in_a_release(states, word, summary):
    drift = []
    for role, _, state in (item.rpartition(":") for item in states.split()):
        kind = "search" if role == "search" else "lines"
        context = role == "context"
        drift.append(Drift("f", kind, "t", 1, "s", "2.0", state, "", later=True, context=context))
    cell = evidence_state.by_release(RecordResult(None, drift=tuple(drift)))["s"]["2.0"]
    assert (cell.word, cell.summary) == (word, summary)
