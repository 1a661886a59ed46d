"""`cite` for fixes, starts, searches and quoted changes."""

import json

import jsonschema
import pytest
import yaml

from kbgen.records.base import load_base
from kbgen.schemas import schema_files
from tests.support.upstream import HOME

OLD, NEW = (
    "def work():\n    while True:\n        run()\n",
    "def work():\n    for _ in range(MAX_TRIES):\n        run()\n",
)


@pytest.fixture
def fix(upstream):
    """The commit of pull request 7, which is in 1.1 and not in 1.0."""
    upstream.commit({"src/jobs.py": OLD})
    upstream.tag("v1.0")
    commit = upstream.commit({"src/jobs.py": NEW}, "Stop retrying for ever (#7)")
    upstream.commit({"CHANGELOG.md": "## 1.1\n\n- Retries are capped.\n\n## 1.0\n\n- First.\n"})
    upstream.tag("v1.1")
    return commit


@pytest.fixture
def cite(kb, upstream, fix):
    kb.finding("https://a.example/")
    return lambda *args: kb.run("cite", "--repo", f"widget={upstream.url}", *args)


def printed(done):
    assert done.code == 0, done.err
    return yaml.safe_load(done.out)


def field(kb, name):
    return yaml.safe_load((kb.root / "findings/one.md").read_text().split("---")[1])[name]


def test_each_way_to_name_a_fix(cite, fix):
    commit, pull = f"{HOME}/commit/{fix}", f"{HOME}/pull/7"
    for args, entry in [
        (["--fixed", fix[:8]], commit),
        ([f"{HOME}/commit/{fix[:7]}", "--fixed"], commit),
        (["--fixed", "#7"], pull),
        (["--fixed", "v1.1"], "1.1"),
        (["--fixed", f"{HOME}/releases/tag/v1.1"], "1.1"),
        (["--fixed", pull, "--version", "1.1.0"], {"url": pull, "version": "1.1"}),
        ([commit, "--fixed", "1.1"], {"url": commit, "version": "1.1"}),
    ]:
        assert printed(cite(*args)) == {"fixed": [entry]}


def test_a_fix_from_a_checkout(cite, fix, upstream, tmp_path, monkeypatch):
    clone = upstream.clone(tmp_path / "clone")
    upstream.git("-C", str(clone), "remote", "set-url", "origin", HOME)
    entry = {"fixed": [f"{HOME}/commit/{fix}"]}
    assert printed(cite(clone, "--fixed", "--at", "HEAD~")) == entry
    monkeypatch.chdir(clone)
    assert printed(cite("--fixed", "HEAD^{/Stop retrying}")) == entry
    upstream.git("-C", str(clone), "checkout", "-q", fix)
    assert printed(cite("--fixed")) == entry


@pytest.mark.parametrize("first", ["link", "version"])
def test_a_fix_is_completed_and_never_listed_twice(kb, cite, fix, first):
    both = {"url": f"{HOME}/commit/{fix}", "version": "1.1"}
    cite("--fixed", {"link": fix, "version": "1.1"}[first], "--into", "one")
    assert "Added to" in cite("--fixed", fix, "--version", "1.1", "--into", "one").out
    assert "has it already" in cite("--fixed", "v1.1", "--into", "one").out
    assert field(kb, "fixed") == [both]


def test_introduced_is_set_and_then_replaced(kb, cite, fix):
    cite("--introduced", "0", "--into", "one")
    assert field(kb, "introduced") == "0"
    assert "this replaces 0" in cite("--introduced", fix[:9], "--into", "one").err
    assert field(kb, "introduced") == f"{HOME}/commit/{fix}"


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--fixed", "#7", "--version", "1.0"], "doesn't have the fix"),
        (["--fixed", "1.2"], "upstream has no release 1.2"),
        (["--fixed", "f" * 40], "upstream has no commit"),
        (["--fixed", "main"], "is not a version, a commit or a pull request"),
        (["--fixed", "1.0", "--version", "1.1"], "are two fixes"),
        (["--fixed", f"{HOME}/blob/v1.1/src/jobs.py#L2"], "not of a commit"),
        (["--fixed", "https://github.com/other/thing/pull/7"], "is not the repository of"),
        (["--fixed", "1.1", "--quote", "x"], "--quote says nothing about"),
        (["--fixed"], "is not a checkout of the source"),
        (["1.0", "--introduced", "1.1"], "names two"),
        (["#7", "--quote", "never said"], "never said"),
        (["v1.1", "--quote", "First."], "First."),
        (["--search", "MAX_TRIES", "--expect", "none"], "1 line matches"),
        (["--search", "MAX_TRIES", "--only-in", "docs"], "elsewhere"),
        (["--search", "x", "--path", "lib"], "select no text file"),
        (["--search", r"\d"], "no such meaning"),
    ],
)
def test_what_is_wrong_is_refused_and_not_written(kb, cite, args, said, monkeypatch):
    monkeypatch.chdir(kb.root)
    before = (kb.root / "findings/one.md").read_bytes()
    refused = cite(*args, "--into", "one")
    assert (refused.code, refused.out) == (2, "") and said in refused.err
    assert (kb.root / "findings/one.md").read_bytes() == before


def test_changes_and_releases_are_quoted(kb, cite, fix, upstream):
    kb.configure(changelog={"urls": ["https://a.example/news"]})
    kb.finding()
    for target, url, quote in [
        ([fix[:7]], f"{HOME}/commit/{fix}", "range(MAX_TRIES)"),
        (["#7"], f"{HOME}/pull/7", "Stop retrying"),
        (["1.1"], f"{HOME}/releases/tag/v1.1", "Retries are capped"),
        (["https://a.example/news", "--at", "1.1"], "https://a.example/news", "are capped"),
    ]:
        done = cite(*target, "--quote", quote, "--into", "one")
        assert (done.code, done.err) == (0, "")
        assert field(kb, "receipts")[-1].items() >= {"url": url, "quote": quote}.items()
    assert set(kb.verify(upstream).statuses()) == {"verified"}


def test_a_search_is_written_with_what_it_finds(kb, cite, upstream):
    old = upstream.git("rev-parse", "v1.0^{commit}")
    kb.configure(pins={"1.1": upstream.head})
    absent = ("--search", "max_tries", "-i", "--path", "src", "--into", "one")
    assert "0 lines match in 1 file" in cite(*absent, "--at", "1.0").err
    assert "src/jobs.py:2: for _ in" in cite(*absent, "--at", "v1.1").err
    assert "has it already" in cite(*absent, "--at", "1.1").out
    common = {"pattern": "max_tries", "ignore_case": True, "paths": ["src"]}
    assert field(kb, "searches") == [
        {**common, "at": old, "expect": "none", "id": "no-max-tries"},
        {**common, "at": "1.1", "expect": "some", "id": "max-tries"},
    ]
    assert kb.verify(upstream).statuses("search") == ["verified"] * 2


def test_json_for_editors(kb, cite, upstream):
    args = ("jobs.py:2", "--at", "1.1", "--format", "json")
    done = cite(*args)
    receipt = {
        "url": upstream.link(upstream.head, "src/jobs.py", 2),
        "quote": "for _ in range(MAX_TRIES):",
    }
    assert (done.json["field"], done.json["value"], done.err) == ("receipts", receipt, "")
    assert yaml.safe_load(done.json["yaml"]) == [receipt] and done.json["file"] is None
    dry = cite(*args, "--into", "one", "--dry-run").json
    assert not dry["written"] and f"+- url: {receipt['url']}\n" in dry["diff"]
    assert cite(*args, "--into", "one").json["written"]


def test_an_unknown_host_needs_its_forge(kb, cite, upstream):
    home = "https://code.example.org/acme/widget"
    kb.configure(repo=home)
    refused = cite("jobs.py:1-2")
    assert refused.code == 2 and "give `widget` a `forge`" in refused.err
    link = f"{home}/-/blob/{upstream.head}/src/jobs.py#L1-2"
    assert printed(cite(link))[0]["url"] == link
    kb.configure(repo=home, forge="gitlab")
    assert printed(cite("jobs.py:1-2"))[0]["url"] == link
    assert printed(cite("--fixed", "!7")) == {"fixed": [f"{home}/-/merge_requests/7"]}


def test_pin_reaches_fixes_and_prose_fields(kb, upstream, fix):
    def record(commit, ref):
        link = upstream.link(ref, "src/jobs.py", 2)
        return (
            f"---\nsource: widget\nstatus: draft\nintroduced: {HOME}/commit/{commit}\n"
            f"fixed:\n- {{url: '{HOME}/commit/{commit}', version: 1.1}}\n"
            f"consequence: >\n  See {link},\n  and [again]({link}).\n"
            f"receipts:\n- url: https://a.example/\n  note: 'Unlike {link}'\n"
            f"  quote: {upstream.link('v1.1', 'src/jobs.py', 2)}\n---\n"
        )

    path = kb.write("findings/one.md", record(fix[:7], "v1.1"))
    assert kb.run("pin", "--repo", f"widget={upstream.url}").code == 0
    assert path.read_text() == record(fix, upstream.head)


def test_new_takes_versions_and_a_severity(kb):
    assert (
        kb.run("new", "T", "--version", "1.10", "--version", "2.0, 2.1", "--severity", "High").code
        == 0
    )
    (record,) = load_base(kb.root).records
    assert (record.meta.versions, record.meta.severity) == (("1.10", "2.0", "2.1"), "high")
    assert kb.run("new", "U", "--severity", "dire").code == 2


def test_a_phrase_from_a_rendered_page_is_quoted_as_the_file_spells_it(cite, upstream):
    text = "Retries are **capped** at `40` now.\n"
    upstream.commit({"guide.md": text, "a.py": text})
    (receipt,) = printed(cite("guide.md", "--quote", "are capped at 40 now"))
    assert receipt["quote"] == "are **capped** at `40` now"
    assert cite("a.py", "--quote", "are capped at 40 now").code == 2


def test_a_pull_request_is_looked_up_without_a_quote_too(cite):
    assert not cite("#7").err
    assert "pull request 8" in cite("#8").err


def test_a_quote_is_enough_for_the_changelogs_page(kb, cite):
    kb.configure(changelog={"urls": [page := "https://widget.example/news"]})
    assert printed(cite(page, "--quote", "are capped")) == [{"url": page, "quote": "are capped"}]
    assert cite(page, "--quote", "are uncapped").code == cite(page).code == 2


def test_sources_that_share_a_repository_each_own_their_links(kb, upstream, fix):
    kb.configure({"sources": {"core": {"repo": HOME}, "widget": {"repo": HOME}}})
    kb.finding(upstream.link(fix, "src/jobs.py", 2), versions=["1.1"])
    repo = "--repo", f"widget={upstream.url}"
    done = kb.run("cite", *repo, "--fixed", fix[:8], "--into", "one", "--dry-run")
    assert done.code == 0 and f"{HOME}/commit/{fix}" in done.out
    checks = kb.verify(upstream).checks()
    assert [(check["source"], check["status"]) for check in checks] == [("widget", "verified")] * 2


@pytest.mark.parametrize("null", ["null", "~"])
def test_a_null_field_is_filled(kb, cite, null):
    path = kb.root / "findings/one.md"
    path.write_text(path.read_text().replace("half:", f"fixed: {null}\nhalf:"))
    assert cite("--fixed", "1.1", "--into", "one").code == 0
    assert field(kb, "fixed") == ["1.1"]


@pytest.mark.parametrize("args", [["#7", "--into", "one"], ["--introduced", "0"], ["--search=run"]])
def test_the_json_fits_its_schema(cite, args):
    schema = json.loads(schema_files()["cite.schema.json"])
    result = cite(*args, "--format", "json").json
    jsonschema.validate(result, schema)
    assert list(result) == schema["required"]
