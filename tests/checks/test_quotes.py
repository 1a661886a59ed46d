"""Quotes on commits, pull requests and releases, and how far each receipt was checked."""

import pytest

import kbgen
from tests.support.upstream import HOME, numbered

CHANGELOG = """\
# Changelog

## 1.1.0 - 2026-01-05

- **Retries** are capped by [`MAX_DEPTH`](https://example.org/depth), which
  defaults to 40.
- Logs are quieter.

## 1.0.0 - 2026-01-02

- The first retry loop.
"""


@pytest.fixture
def check(kb, upstream):
    """Verifies one receipt, and gives its Check and the rules that it tripped."""

    def check(url, quote=None, repo=None, **fields):
        kb.finding({"url": url, **({"quote": quote} if quote else {})}, **fields)
        report = kbgen.verify(kb.root, repos={"widget": repo or upstream.url})
        return report.results[0].checks[0], [found.rule for found in report.diagnostics]

    return check


def marked(excerpt):
    return excerpt.text[slice(*excerpt.quote)]


@pytest.fixture
def change(upstream):
    upstream.commit({"retry.py": numbered(10) + "MAX_DEPTH = 8\n" + numbered(10, "tail")})
    files = {"retry.py": numbered(10) + "MAX_DEPTH = 40\nJITTER = True\n" + numbered(10, "tail")}
    return upstream.commit(files, "Raise the depth\n\nDeep graphs hit\nthe old limit.")


def test_a_quote_in_a_commits_message(check, change):
    found, rules = check(f"{HOME}/commit/{change}", "graphs hit the old limit")
    assert (found.status, found.proof, found.basis, rules) == ("verified", "content", "git", [])
    assert found.excerpt.kind == "message"
    assert found.excerpt.lines[0] == "Raise the depth"
    assert marked(found.excerpt) == "graphs hit\nthe old limit"


def test_a_quote_in_added_lines_shows_the_hunk(check, change):
    found, _ = check(f"{HOME}/commit/{change[:8]}", "= 40 JITTER")
    assert (found.excerpt.kind, found.excerpt.path) == ("diff", "retry.py")
    assert found.excerpt.lines == (
        "@@ -8,7 +8,8 @@",
        " line number 8",
        " line number 9",
        " line number 10",
        "-MAX_DEPTH = 8",
        "+MAX_DEPTH = 40",
        "+JITTER = True",
        " tail number 1",
        " tail number 2",
        " tail number 3",
    )
    assert marked(found.excerpt) == "= 40\n+JITTER"
    assert found.message.endswith(f"the lines that commit {change[:7]} adds to retry.py")


def test_a_quote_in_removed_lines_is_said_to_be_removed(check, change):
    found, _ = check(f"{HOME}/commit/{change}", "MAX_DEPTH = 8")
    assert (found.status, marked(found.excerpt)) == ("verified", "MAX_DEPTH = 8")
    assert "removes from retry.py" in found.message


@pytest.mark.parametrize(
    ("quote", "hint"),
    [
        ("MAX_DEPTH = 400", "copy the words again"),
        ("line number 10", "in lines that stay as they were"),
        ("MAX_DEPTH = 8 MAX_DEPTH = 40", "copy the words again"),
        ("+JITTER = True", "leave out the + or -"),
    ],
)
def test_a_quote_that_the_commit_lacks(check, change, quote, hint):
    found, rules = check(f"{HOME}/commit/{change}", quote)
    assert (found.status, found.proof, rules) == ("failed", None, ["quote-missing"])
    assert hint in found.hint


def test_a_renamed_file_adds_only_the_lines_that_changed(check, upstream):
    first = upstream.commit({"old.py": numbered(30)})
    moved = upstream.commit({"old.py": None, "new.py": numbered(30) + "fresh = 1\r\n"})
    assert check(f"{HOME}/commit/{moved}", "line number 12")[0].status == "failed"
    assert check(f"{HOME}/commit/{moved}", "fresh = 1")[0].excerpt.path == "new.py"
    root, _ = check(f"{HOME}/commit/{first}", "line number 1 line")
    assert root.excerpt.lines[:2] == ("@@ -0,0 +1,14 @@", "+line number 1")


def test_a_shallow_clone_cannot_say_what_its_oldest_commit_adds(check, upstream, change, tmp_path):
    clone = upstream.clone(tmp_path / "shallow", "--depth=1")
    assert check(f"{HOME}/commit/{change}", "line number 3", clone)[0].status == "unchecked"
    assert check(f"{HOME}/commit/{change}", "Raise the depth", clone)[0].status == "verified"


def test_a_quote_may_be_in_a_file_that_is_not_utf8(check, upstream):
    commit = upstream.commit({"a.txt": "café noir\n".encode("latin-1")})
    assert check(f"{HOME}/commit/{commit}", "café")[0].status == "unchecked"
    assert check(f"{HOME}/commit/{commit}", "blanc")[0].status == "failed"


def test_a_merged_pull_request_is_its_commits_and_its_whole_change(check, upstream):
    upstream.commit({"a.py": "a = 1\n"})
    upstream.switch("topic", "main")
    upstream.commit({"b.py": "draft = 1\n"}, "Start on backoff")
    upstream.commit({"b.py": "backoff = 2\n"})
    upstream.switch("main")
    upstream.commit({"c.py": "unrelated = 3\n"})
    upstream.merge("topic", "Merge pull request #7 from fork/topic")
    quotes = ("Start on backoff", "backoff = 2", "draft = 1", "unrelated = 3")
    statuses = [check(f"{HOME}/pull/7", quote)[0].status for quote in quotes]
    assert statuses == ["verified", "verified", "failed", "failed"]


def test_a_fast_forwarded_pull_request_may_have_other_commits(check, upstream):
    upstream.commit({"a.py": "early = 1\n"})
    upstream.git("update-ref", "refs/pull/7/head", upstream.commit({"b.py": "late = 1\n"}))
    assert check(f"{HOME}/pull/7", "late = 1")[0].status == "verified"
    assert check(f"{HOME}/pull/7", "early = 1")[0].status == "unchecked"


def test_a_quote_in_a_tags_annotation(check, upstream):
    upstream.commit({"a.py": "a = 1\n"})
    upstream.git("tag", "-a", "-m", "Widget 1.0\n\nRetries are capped.", "v1.0.0")
    found, _ = check(f"{HOME}/releases/tag/v1.0.0", "Retries are capped")
    assert (found.proof, found.basis, found.excerpt.kind) == ("content", "git", "message")
    assert check(f"{HOME}/releases/tag/v1.0.0", "Retries are free")[1] == ["quote-missing"]


@pytest.mark.parametrize("annotated", [True, False])
def test_a_release_with_no_notes_in_git_is_unchecked(check, upstream, annotated):
    upstream.commit({"a.py": "a = 1\n"})
    upstream.tag("v1.0.0", annotated=annotated)
    assert check(f"{HOME}/releases/tag/v1.0.0", "Retries are capped")[0].status == "unchecked"


def test_a_quote_in_a_releases_changelog_section(check, upstream):
    upstream.commit({"CHANGELOG.md": CHANGELOG})
    for name in ("v1.1.0", "v1.2.0"):
        upstream.tag(name)
    url = f"{HOME}/releases/tag/v1.1.0"
    found, _ = check(url, "Retries are capped by MAX_DEPTH, which")
    assert (found.status, found.basis, found.proof) == ("verified", "changelog", "content")
    excerpt = found.excerpt
    assert (excerpt.kind, excerpt.path, excerpt.start) == ("changelog", "CHANGELOG.md", 5)
    assert excerpt.lines == tuple(CHANGELOG.split("\n")[4:6])
    assert marked(excerpt).startswith("Retries** are") and marked(excerpt).endswith("), which")

    found, rules = check(url, "The first retry loop")
    assert (found.status, found.hint, rules) == ("failed", "it is under 1.0.0", ["quote-missing"])
    assert check(f"{HOME}/releases/tag/v1.2.0", "Logs are quieter")[0].status == "unchecked"


def test_notes_may_be_written_after_the_tag(check, upstream):
    upstream.commit({"a.py": "a = 1\n"})
    upstream.tag("v1.1.0")
    upstream.commit({"CHANGELOG.md": CHANGELOG})
    assert check(f"{HOME}/releases/tag/v1.1.0", "Logs are quieter")[0].status == "verified"


def test_each_package_of_a_monorepo_has_its_own_notes(check, upstream):
    upstream.commit(
        {
            "CHANGELOG.md": "# Site\n\n## 1.0.0\n\n- New colours.\n",
            "packages/cli/CHANGELOG.md": "# @acme/cli\n\n## 1.0.0\n\n- New flags.\n",
        }
    )
    for name in ("@acme/cli@1.0.0", "@acme/sdk@1.0.0"):
        upstream.tag(name)
    url = f"{HOME}/releases/tag/%40acme%2F{{}}%401.0.0"
    assert check(url.format("cli"), "New flags")[0].excerpt.path == "packages/cli/CHANGELOG.md"
    assert check(url.format("cli"), "New colours")[0].status == "failed"
    assert check(url.format("sdk"), "New colours")[0].status == "unchecked"


@pytest.mark.parametrize(
    ("text", "quote", "whole"),
    [
        ("MAX_DEPTH = 40", "MAX_DEPTH = 4", "MAX_DEPTH = 40"),
        ("MAX_DEPTH = 40", "MAX_DEPTH = 40", None),
        ("MAX_DEPTH = 40", "DEPTH = 40", "MAX_DEPTH = 40"),
        ("delay = 4.5", "delay = 4", "delay = 4.5"),
        ("delay = 0.5 s", "5 s", "0.5 s"),
        ("up to 4,000 rows", "up to 4", "up to 4,000"),
        ("The limit is 4. Then", "limit is 4", None),
        ("it is unsafe", "safe", "unsafe"),
        ("it is unsafe, not safe", "safe", None),
        ("self.retry(3)", "retry(", None),
        ('"first\\nsecond line"', "second line", None),
        ("再試行は三回までです", "三回まで", None),
    ],
)
def test_a_quote_that_matches_only_inside_a_word(kb, upstream, text, quote, whole):
    commit = upstream.commit({"a.py": text + "\n"})
    urls = (
        upstream.link(commit, "a.py", 1),
        upstream.link(commit, "a.py"),
        f"{HOME}/commit/{commit}",
    )
    kb.finding(*({"url": url, "quote": quote} for url in urls))
    report = kbgen.verify(kb.root, repos={"widget": upstream.path})
    said = [(found.rule, found.severity, found.message) for found in report.diagnostics]
    warning = ("quote-partial", "warning", f'the quote matches only as part of "{whole}"')
    assert said == [warning] * 3 * bool(whole)
    proofs = [check.proof for check in report.checks]
    assert proofs == (["lines", "existence", "existence"] if whole else ["content"] * 3)


def test_proof_says_how_far_each_check_went(kb, upstream):
    commit = upstream.commit({"src/a.py": "a = 1\n"})
    upstream.tag("v1.0.0")
    kb.finding(
        upstream.link(commit, "src/a.py", 1),
        upstream.link(commit, "src/a.py"),
        upstream.link(commit, "src"),
        f"{HOME}/commit/{commit}",
        f"{HOME}/releases/tag/v1.0.0",
        "https://example.org/post",
        searches=[{"pattern": "b = 2", "at": commit, "expect": "none"}],
    )
    report = kbgen.verify(kb.root, repos={"widget": upstream.path})
    assert [check.proof for check in report.checks] == [
        "lines",
        *["existence"] * 4,
        None,
        "content",
    ]


def test_the_target_of_a_symbolic_link_is_not_read(check, upstream, change):
    (upstream.path / "link.py").symlink_to("retry.py")
    url = f"{HOME}/commit/{upstream.commit()}"
    assert check(url, "retry.py")[0].status == "unchecked"
    assert check(url, "def retry():")[0].status == "failed"
