"""`verify --fix` and `pin --quotes`."""

import pytest

from kbgen.authoring.note_phrases import phrases_in
from kbgen.records.base import load_base
from tests.support.upstream import HOME
from tests.support.web import Website, html

CODE = "import os\nTRIES = 3\n\ndef work():\n    run(\n        tries=40)\n    log()\n    log()\n"
NOTES = (
    "# Changes\n\n## 1.1.0\n\n- Fixed `work` running twice after a crash.\n\n## 1.0.0\n\n- First.\n"
)


@pytest.fixture
def commit(upstream):
    files = {"Jobs.py": CODE, "CHANGELOG.md": NOTES}
    commit = upstream.commit(files, "Don't retry a job that has run (#12)")
    upstream.tag("v1.1.0")
    return commit


@pytest.mark.parametrize(
    ("wrong", "quote", "right"),
    [
        ("blob/{id}/Jobs.py#L4-L5", "TRIES = 3", "blob/{id}/Jobs.py#L2"),
        ("blob/{id}/Jobs.py?x=1#L90", "run( tries=40)", "blob/{id}/Jobs.py?x=1#L5-L6"),
        ("blob/{id}/jobs.py#L2", "TRIES = 3", "blob/{id}/Jobs.py#L2"),
        ("blob/v1.1.0/jobs.py#L1", "TRIES = 3", "blob/{id}/Jobs.py#L2"),
        ("blob/{id:.8}/Jobs.py#L1-L3", "TRIES = 3", "blob/{id}/Jobs.py#L1-L3"),
        ("releases/tag/1.1.0", "running twice", "releases/tag/v1.1.0"),
    ],
)
def test_only_the_links_bytes_change(kb, upstream, commit, wrong, quote, right):
    def record(link):
        url = f"{HOME}/{link.format(id=commit)}"
        text = kb.finding({"url": url, "quote": quote}, body=f"See [this]({url}).\n").read_text()
        return (
            ("\ufeff" + text.replace("receipts:", "receipts:  # mine"))
            .replace("\n", "\r\n")
            .encode()
        )

    after, before = record(right), record(wrong)
    path = kb.write("findings/one.md", before)
    dry = kb.verify(upstream, "--fix", "--dry-run")
    assert (dry.code, path.read_bytes()) == (1, before)
    assert "Would fix 1 link." in dry.err and "\n+- url: " in dry.err
    assert (kb.verify(upstream, "--fix").code, path.read_bytes()) == (0, after)


@pytest.mark.parametrize(
    ("link", "quote"),
    [
        ("blob/{id}/Jobs.py#L1", "log()"),
        ("blob/{id}/Jobs.py#L1", "TRIES = 4"),
        ("blob/{id}/Jobs.py#L1", "tries = 3"),
        ("blob/{id}/Jobs.py#L1", "tries=4"),
        ("blob/{id}/Jobs.py#L1-L90", "TRIES = 3"),
        ("blob/{id}/Job.py#L2", "TRIES = 3"),
        ("blob/main/Jobs.py#L2", "TRIES = 3"),
        ("releases/tag/v1.1.1", "running twice"),
    ],
)
def test_what_has_no_one_right_answer_is_left(kb, upstream, commit, link, quote):
    path = kb.finding({"url": f"{HOME}/{link.format(id=commit)}", "quote": quote})
    before = path.read_bytes()
    assert (kb.verify(upstream, "--fix").code, path.read_bytes()) == (1, before)


def test_a_version_and_an_ignored_error_are_left(kb, upstream, commit):
    receipt = {"url": upstream.link(commit, "Jobs.py", 1), "quote": "TRIES = 3"}
    path = kb.finding(
        receipt, versions=["9.0"], ignore=[{"rule": "quote-missing", "reason": "So."}]
    )
    before = path.read_bytes()
    assert "Fixed 0 links." in kb.verify(upstream, "--fix").err
    assert path.read_bytes() == before


def test_of_two_receipts_with_one_address_only_the_wrong_one_moves(kb, upstream, commit):
    url = upstream.link(commit, "Jobs.py", 1)
    receipts = [{"url": url, "quote": quote} for quote in ("import os", "TRIES = 3")]
    kb.finding(*receipts, body=f"See {url}\n")
    assert kb.verify(upstream, "--fix").code == 0
    (record,) = load_base(kb.root).records
    assert ([each.link.start for each in record.citations], url in record.body) == ([1, 2], True)


def quotes(kb):
    return [each.receipt.quote for each in load_base(kb.root).records[0].citations]


def test_a_note_that_quotes_its_evidence_becomes_a_quote(kb, upstream, commit):
    changelog, change = upstream.link(commit, "CHANGELOG.md"), f"{HOME}/commit/{commit}"
    path = kb.finding(
        {
            "url": change,
            "note": "Commit title: 'Don't retry a job that has run (#12)', in two files",
        },
        {"url": changelog, "note": "Bug fixes: Fixed work running twice after a crash"},
        {"url": changelog, "note": "Never fixed work running twice after a crash"},
        {"url": changelog, "note": "after a crash"},
        {"url": change, "note": "'Don't retry a job that has run'", "quote": "TRIES"},
    )
    before = path.read_bytes()
    pin = ("pin", "--quotes", "--repo", f"widget={upstream.url}")
    assert "Would add 2 quotes to 1 record; 1 note quotes nothing" in kb.run(*pin, "--dry-run").out
    assert path.read_bytes() == before
    assert kb.run(*pin).code == 0
    assert quotes(kb) == [
        "Don't retry a job that has run (#12)",
        "Fixed work running twice after a crash",
        None,
        None,
        "TRIES",
    ]
    assert [check["proof"] for check in kb.verify(upstream).checks()][:2] == ["content"] * 2


ENTRY = "Hooks run in the order in which they were added, and once"


def test_a_reworded_note_gives_the_words_that_it_shares(kb, upstream):
    commit = upstream.commit({"CHANGELOG.md": NOTES.replace("First.", ENTRY)})
    upstream.tag("v1.0.0")
    upstream.tag("v1.1.0")
    url = upstream.link(commit, "CHANGELOG.md")
    reworded = "Hooks now run in the order in which they were added to the list"
    kb.finding(
        {"url": url, "note": reworded, "versions": ["1.0.0"]},
        {"url": url, "note": reworded.replace("now", "never"), "versions": ["1.0.0"]},
        {"url": url, "note": ENTRY, "versions": ["1.1.0"]},
    )
    run = kb.run("pin", "--quotes", "--repo", f"widget={upstream.url}")
    assert quotes(kb) == ["run in the order in which they were added", None, None]
    assert "some of its note was found, but the entry stands under 1.0.0" in run.out


@pytest.mark.parametrize(("quote", "pinned"), [("one", 0), ("two", 2), ("three", 0), (None, 0)])
def test_a_branch_is_pinned_where_its_quote_arrived_if_that_was_soon(kb, upstream, quote, pinned):
    texts = {"05-30": "one", "06-02": "one!", "06-03": "one two", "07-01": "one two three"}
    commits = [upstream.commit({"f.md": text}, on=f"2026-{day}") for day, text in texts.items()]
    receipt = {"url": f"{HOME}/blob/main/f.md"} | ({"quote": quote} if quote else {})
    path = kb.finding(receipt)
    assert kb.run("pin", "--repo", f"widget={upstream.url}").code == 0
    assert commits[pinned] in path.read_text()


def test_a_note_is_sought_in_a_saved_page_and_never_on_the_web(kb):
    web = Website()
    url = web.put("/", html("<p>A tool gets 30 seconds to run.</p>"))
    kb.finding({"url": url, "note": 'It says "a tool" and "gets 30 seconds to run".'})
    run = kb.run("pin", "--quotes")
    assert (run.code, "pin --pages" in run.out, web.requests) == (3, True, [])
    kb.run("pin", "--pages", "--allow-private")
    web.stop()
    assert (kb.run("pin", "--quotes").code, quotes(kb)) == (0, ["gets 30 seconds to run"])


def test_a_huge_note_gives_few_phrases():
    assert len(phrases_in("'one two three four five: " * 5000)) <= 12
