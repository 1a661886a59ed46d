import pytest
from inline_snapshot import snapshot

from tests.support.upstream import HOME, Upstream, numbered

APP = "import time\n\nTIMEOUT = timedelta(\n    seconds=30)\nRETRIES = 3\n"


def quoted(url, quote, **more):
    return {"url": url, "quote": quote, **more}


def test_lines_are_read_at_the_pin_not_at_the_tip(kb, upstream):
    commit = upstream.commit({"app.py": APP})
    upstream.commit({"app.py": "gone\n"})
    url = upstream.link(commit, "app.py", 3, 4)
    kb.finding(quoted(url, "timedelta( seconds=30)"))
    result = kb.verify(upstream)
    (check,) = result.checks()
    assert result.code == 0
    assert {key: check[key] for key in ("finding", "kind", "target", "status", "basis")} == {
        "finding": "one",
        "kind": "lines",
        "target": url,
        "status": "verified",
        "basis": "git",
    }
    assert check["excerpt"] == "TIMEOUT = timedelta(\n    seconds=30)"


def test_each_failure_says_where_and_what_to_do(kb, upstream):
    commit = upstream.commit({"src/app.py": APP, "logo.png": b"\x89PNG\0"})
    kb.finding(
        quoted(upstream.link(commit, "src/app.py", 1, 3), "RETRIES = 3"),
        quoted(upstream.link(commit, "src/app.py", 5), "retries = 3"),
        upstream.link(commit, "src/app.py", 5, 6),
        upstream.link(commit, "src/App.py", 1),
        upstream.link(commit, "logo.png"),
        upstream.link("1" * 40, "src/app.py", 1),
        upstream.link(commit, "src/app.py", 5),
    )
    result = kb.run("verify", "--repo", f"widget={upstream.url}")
    assert result.code == 1
    assert result.out == snapshot("""\
findings/one.md:10: error[quote-missing]: "RETRIES = 3" is not in lines 1-3 of src/app.py at 3578935
  hint: it is at line 5
findings/one.md:12: error[quote-missing]: "retries = 3" is not in line 5 of src/app.py at 3578935
  hint: with other letter case, it is at line 5
findings/one.md:13: error[lines-out-of-range]: src/app.py at 3578935 has 5 lines, so it has no lines 5-6
  hint: copy the link again at this commit
findings/one.md:14: error[path-missing]: there is no src/App.py at 3578935
  hint: did you mean `src/app.py`?
findings/one.md:15: error[not-text]: logo.png at 3578935 is a binary file, not a text file
  hint: cite a text file, or the commit that added this
findings/one.md:16: error[commit-missing]: upstream has no commit 1111111111111111111111111111111111111111
  hint: check the id; if history was rewritten, cite the commit that replaced it

1 record: 6 errors, 0 warnings.
7 checks: 1 verified, 6 failed, 0 unchecked.
""")


@pytest.mark.parametrize(
    ("content", "count", "last"),
    [
        (b"a\nb\n", 2, "b"),
        (b"a\nb", 2, "b"),
        (b"a\r\nb\r\n", 2, "b"),
        (b"a\n\n", 2, ""),
        (b"a\rb\rc", 1, "a\rb\rc"),
        ("a\x0cb\x0b\u2028c\x85\nd\n".encode(), 2, "d"),
        (b"\xef\xbb\xbfa\n", 1, "a"),
        (b"caf\xe9\n", 1, "caf\ufffd"),
    ],
)
def test_lines_are_counted_as_git_counts_them(kb, upstream, content, count, last):
    commit = upstream.commit({"f": content})
    kb.finding(*(upstream.link(commit, "f", line) for line in (count, count + 1, 0)))
    result = kb.verify(upstream)
    assert result.rules == ["lines-out-of-range"] * 2
    assert result.checks()[0]["excerpt"] == last


def test_only_text_files_pass(kb, upstream):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
    (upstream.path / "link").symlink_to("dir/a")
    first = upstream.commit({"dir/a": "x\n", "big.bin": pointer})
    upstream.git("update-index", "--add", "--cacheinfo", f"160000,{first},sub")
    upstream.git("commit", "-m", "Add a submodule")
    paths = ["dir", "link", "big.bin", "sub", "dir/a/b", "dir/../dir/a", "dir/a"]
    kb.finding(*(upstream.link(upstream.head, path, 1) for path in paths))
    result = kb.verify(upstream)
    assert result.rules == ["not-text"] * 4 + ["path-missing"] * 2
    assert result.statuses()[-1] == "verified"


def test_a_file_receipt_may_have_a_quote(kb, upstream):
    url = upstream.link(upstream.commit({"app.py": APP}), "app.py")
    kb.finding(url, quoted(url, "RETRIES"), quoted(url, "RETRY"))
    result = kb.verify(upstream)
    assert [(c["kind"], c["status"]) for c in result.checks()] == [
        ("file", "verified"),
        ("file", "verified"),
        ("file", "failed"),
    ]
    assert result.checks()[1]["excerpt"] == "RETRIES = 3"


def test_white_space_may_differ_but_not_vanish(kb, upstream):
    url = upstream.link(upstream.commit({"f": "a \t b\n"}), "f", 1)
    kb.finding(quoted(url, "a b"), quoted(url, "ab"), quoted(url, "a.*b"))
    assert kb.verify(upstream).statuses() == ["verified", "failed", "failed"]


def test_a_quote_in_a_file_of_unknown_encoding_is_not_called_missing(kb, upstream):
    url = upstream.link(upstream.commit({"f": b"caf\xe9 open\n"}), "f", 1)
    kb.finding(quoted(url, "café"), quoted(url, "open"), quoted(url, "shut"))
    assert kb.verify(upstream).statuses() == ["unchecked", "verified", "failed"]


def test_odd_paths_are_only_paths(kb, upstream):
    names = {"a b#c.py": "a%20b%23c.py", "-x": "-x", "é\n:(glob)*": "%C3%A9%0A:(glob)*"}
    commit = upstream.commit({name: f"{index}\n" for index, name in enumerate(names)})
    kb.finding(*(upstream.link(commit, path, 1) for path in names.values()))
    assert [check["excerpt"] for check in kb.verify(upstream).checks()] == ["0", "1", "2"]


def test_links_in_the_body_are_receipts_once(kb, upstream):
    commit = upstream.commit({"f": numbered(3)})
    listed, wrong = upstream.link(commit, "f", 1), upstream.link(commit, "f", 9)
    kb.finding(listed, body=f"As [here]({listed}), and https://example.org.\n\nAlso {wrong}.\n")
    result = kb.verify(upstream)
    assert result.statuses() == ["verified", "failed"]
    assert result.json["diagnostics"][0]["line"] == 13


def test_the_url_decides_the_source(kb, upstream, tmp_path):
    other = Upstream(tmp_path / "other", "https://gitlab.com/acme/lib")
    former = "https://github.com/old/widget"
    sources = {"widget": {"repo": HOME, "aliases": [former]}, "lib": {"repo": other.home}}
    kb.configure({"sources": sources})
    mine, theirs = upstream.commit({"f": "mine\n"}), other.commit({"f": "theirs\n"})
    kb.finding(f"{former}/blob/{mine}/f", other.link(theirs, "f"), other.link(mine, "f"))
    result = kb.verify(upstream, "--repo", f"lib={other.url}")
    assert result.statuses() == ["verified", "verified", "failed"]


def test_an_undeclared_repository_is_never_fetched(kb, upstream, server):
    kb.finding(f"{server.url}/blob/{upstream.commit({'f': 'x'})}/f#L1")
    result = kb.verify(upstream)
    assert (result.code, result.statuses(), server.requests) == (3, ["unchecked"], [])
    assert "`sources`" in result.checks()[0]["hint"]
    assert kb.verify(upstream, "--allow-unchecked").code == 0


def test_a_forks_commit_is_unchecked_unless_it_is_context(kb, upstream):
    upstream.commit({"f": "x\n"})
    url = upstream.link(upstream.fork({"f": "forked\n"}), "f", 1)
    kb.finding(url)
    for _ in ("cold", "warm"):
        result = kb.verify(upstream)
        assert (result.code, result.rules) == (3, ["commit-unreachable"])
    kb.finding(quoted(url, "forked", role="context"))
    result = kb.verify(upstream)
    assert (result.code, result.rules, result.statuses()) == (0, [], ["verified"])


def test_a_blobs_id_is_no_commit(kb, upstream):
    upstream.commit({"f": "x\n"})
    kb.finding(upstream.link(upstream.git("rev-parse", "HEAD:f"), "f", 1))
    assert kb.verify(upstream).rules == ["commit-missing"]


@pytest.mark.parametrize(("status", "code"), [("withdrawn", 0), ("draft", 1), ("imported", 1)])
def test_receipts_are_checked_in_all_but_withdrawn_records(kb, upstream, status, code):
    kb.finding(upstream.link(upstream.commit({"f": "x\n"}), "g"), status=status)
    assert kb.verify(upstream).code == code


def test_a_bad_record_hides_neither_the_others_nor_its_own_receipts(kb, upstream):
    commit = upstream.commit({"f": "x\n"})
    kb.write("findings/broken.md", "no front matter")
    kb.finding(upstream.link(commit, "g"), half="neither")
    assert kb.verify(upstream).rules == ["record-syntax", "record-field", "path-missing"]


def test_a_sha256_repository(kb, tmp_path):
    upstream = Upstream(tmp_path / "new", object_format="sha256")
    commit = upstream.commit({"d/f": numbered(3)})
    upstream.tag("v1.0.0")
    kb.finding(upstream.link(commit, "d/f", 2), versions=["1.0.0"], channel="tagged-release")
    assert kb.verify(upstream).statuses() == kb.verify(upstream.path).statuses() == ["verified"] * 3


def test_a_tree_link_to_a_symlink_is_no_way_round_a_forks_commit(kb, upstream):
    (upstream.path / "link").symlink_to("f")
    merged = upstream.commit({"f": "x\n"})
    kb.finding(*(f"{HOME}/tree/{commit}/link" for commit in (merged, upstream.fork({"f": "y\n"}))))
    result = kb.verify(upstream)
    assert (result.statuses(), result.rules) == (["verified", "unchecked"], ["commit-unreachable"])


def test_a_folder_at_a_files_form_of_address(kb, upstream):
    commit = upstream.commit({"src/a.py": "a = 1\n"})
    kb.finding(upstream.link(commit, "src"), upstream.link(commit, "lib"))
    result = kb.verify(upstream)
    assert (result.statuses(), result.rules) == (["verified", "failed"], ["path-missing"])


def test_a_difference_in_a_file_that_the_build_rewrites_proves_nothing(kb, upstream, index):
    files = {"pyproject.toml": "[project]\nname = 'widget'\n", "pkg/a.py": "a = 1\n"}
    pin = {"commit": "c" * 40, "sha256": index.publish("1.0", files)}
    kb.configure(package="pkg:pypi/widget", pins={"1.0": pin})
    kb.finding(
        {"url": upstream.link("c" * 40, "pyproject.toml", 2), "quote": "name = 'widget'"},
        {"url": upstream.link("c" * 40, "pyproject.toml", 1), "quote": "name = 'widget'"},
        upstream.link("c" * 40, "pyproject.toml", 9),
        upstream.link("c" * 40, "pkg/a.py", 9),
    )
    result = kb.run("verify", "--format=json")
    assert result.statuses() == ["verified", "unchecked", "unchecked", "failed"]
    assert result.rules == ["lines-out-of-range"]
