import pytest
from markdown_it import MarkdownIt

from kbgen.report import pull_request
from tests.support.base import KnowledgeBase
from tests.support.upstream import Upstream, numbered


@pytest.fixture
def kb(tmp_path):
    """On a branch that has changed nothing yet."""
    team = Upstream(tmp_path / "team")
    kb = KnowledgeBase(team.path)
    kb.finding("https://widget.example/", id="old", title="An untouched claim")
    team.commit()
    team.switch("topic", "main")
    return kb


@pytest.fixture
def summary(kb, upstream, tmp_path, monkeypatch):
    def run(*args):
        (path := tmp_path / "summary.md").write_text("")
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
        kb.run("verify", "--repo", f"widget={upstream.url}", "--format", "github", *args)
        return path.read_text("utf-8")

    return run


def test_a_changed_claim_stands_beside_its_lines(kb, upstream, summary):
    commit = upstream.commit({"a.py": numbered(100)})
    upstream.tag("v1.0.0")
    kb.finding(
        {"url": upstream.link(commit, "a.py", 1, 100), "quote": "number 50", "note": "Mind."}
    )
    text = summary("--changed-since", "main")
    assert "#### The widget retries" in text and "**What to do:** Cap the retries." in text
    assert "**Where it applies:** 1.0.0: applies." in text
    assert "… 41 lines above\n  42 line number 42\n" in text and "\n> 50 line number 50\n" in text
    assert "… 35 lines below" in text and "Mind." in text and "untouched" not in text
    assert "The widget retries" not in summary()


def test_the_authors_and_upstreams_text_stays_text(kb, upstream, summary):
    hostile = "<img src=x> [a](http://b.example)"
    commit = upstream.commit({"a (1].md": f"````\n{hostile}\r# x\n"})
    url = upstream.link(commit, "a%20(1].md", 1, 2)
    kb.finding({"url": url, "note": f"x\n\n# {hostile}"}, title=hostile, consequence=hostile)
    page = MarkdownIt("gfm-like", {"linkify": False}).render(summary("--changed-since", "main"))
    assert page.count("&lt;img src=x&gt; [a](http://b.example)") == 4
    assert "<img" not in page and "<h1" not in page and page.count("<a ") == 1


def test_a_long_summary_counts_the_rest(kb, summary, monkeypatch):
    monkeypatch.setattr(pull_request, "_MOST_BYTES", 400)
    for number in range(9):
        kb.finding("https://widget.example/", id=f"new-{number}")
    text = summary("--changed-since", "main")
    assert f"… and {9 - text.count('####')} more records." in text and "####" in text
