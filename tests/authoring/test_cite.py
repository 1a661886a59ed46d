import pytest
import yaml

from kbgen.records.base import load_base
from tests.authoring.samples import contents
from tests.support.base import run
from tests.support.upstream import HOME

JOBS = (
    "import queue\n\ndef work(job):\n    while True:  # for ever\n        job.run(tries=\n  None)\n"
)


@pytest.fixture
def first(upstream):
    """The commit of v1.0; main has since moved the lines down."""
    files = {"src/jobs.py": JOBS, "README.md": "import queue\n", "logo.png": b"\x89\0"}
    commit = upstream.commit(files)
    upstream.tag("v1.0")
    upstream.commit({"src/jobs.py": "# Jobs.\n" + JOBS})
    return commit


@pytest.fixture
def clone(upstream, first, tmp_path):
    path = upstream.clone(tmp_path / "clone")
    upstream.git("-C", str(path), "remote", "set-url", "origin", "git@github.com:acme/widget.git")
    return path


@pytest.fixture
def cite(kb, upstream, first):
    return lambda *args: kb.run("cite", "--repo", f"widget={upstream.url}", *args)


def receipt(done):
    assert done.code == 0, done.err
    (entry,) = yaml.safe_load(done.out)
    return entry


@pytest.mark.parametrize(
    "lines", [":5-6", "#L5-L6", ":6-5", ":L5-L6", "#L5C1-L6C9", ":5..6", ":5:1-6:9", ":5\u20136:"]
)
def test_lines_in_a_checkout(cite, clone, upstream, lines):
    done = cite(f"{clone}/src/jobs.py{lines}")
    url = upstream.link(upstream.head, "src/jobs.py", 5, 6)
    assert (receipt(done), done.err) == ({"url": url, "quote": "while True: # for ever"}, "")


def test_a_checkout_is_enough_without_a_base(clone, upstream, monkeypatch):
    monkeypatch.chdir(clone / "src")
    before = contents(clone)
    done = run("cite", "jobs.py:4")
    assert receipt(done)["url"] == upstream.link(upstream.head, "src/jobs.py", 4)
    assert "is not a source in kbgen.yml" in done.err and contents(clone) == before
    assert "job.py is not a file" in run("cite", "job.py:4").err


@pytest.mark.parametrize("lines", [":5-", ":", ":5,7,9"])
def test_a_mistyped_range_is_called_that(cite, clone, lines):
    assert "is not one range of lines" in cite(f"{clone}/src/jobs.py{lines}").err


def test_a_version_finds_its_tag_in_a_checkout(cite, clone, upstream, first):
    found = receipt(cite(f"{clone}/README.md:1", "--at", "1.0"))
    assert found["url"] == f"{HOME}/blob/{first}/README.md?plain=1#L1"


def test_a_phrase_is_found_in_a_checkout(cite, clone, upstream, first, monkeypatch):
    upstream.git("-C", str(clone), "checkout", "-q", first)
    url = upstream.link(first, "src/jobs.py", 3)
    for folder in (clone, clone / "src"):
        assert receipt(cite(folder, "--quote", "def work"))["url"] == url
    monkeypatch.chdir(clone / "src")
    assert receipt(run("cite", "--phrase", "def work", "--ref", "1.0"))["url"] == url
    assert receipt(cite("--quote", "def work"))["url"] == url


def test_a_checkout_of_something_else_is_not_searched(cite, upstream, tmp_path, monkeypatch):
    upstream.git("init", "-q", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path / "other")
    found = receipt(cite("--quote", "def work"))
    assert found["url"] == upstream.link(upstream.head, "src/jobs.py", 4)


def test_a_records_path_tells_its_base(kb, clone, upstream, monkeypatch):
    path = kb.finding()
    monkeypatch.chdir(clone)
    assert run("cite", "src/jobs.py:4", "--into", path, "--offline").code == 0
    assert upstream.link(upstream.head, "src/jobs.py", 4) in path.read_text()


def test_an_address_may_lack_its_scheme(cite, upstream, first):
    url = upstream.link(first, "src/jobs.py", 3)
    assert receipt(cite(url.removeprefix("https://")))["url"] == url


def test_a_link_to_a_release_needs_its_tag(kb, cite):
    assert cite(f"{HOME}/releases/tag/v1.0").err == ""
    refused = cite(f"{HOME}/releases/tag/v1.1")
    assert refused.code == 2 and "upstream has no tag `v1.1`" in refused.err
    assert "may not have" in kb.run("cite", f"{HOME}/releases/tag/v1.1", "--offline").err


def test_lines_that_differ_from_the_commit_are_refused(cite, clone):
    file = clone / "src/jobs.py"
    file.write_bytes(file.read_bytes().replace(b"True", b"False").replace(b"\n", b"\r\n"))
    refused = cite(f"{file}:4-5")
    assert (refused.code, refused.out) == (2, "")
    assert "lines 4-5 of src/jobs.py differ from commit" in refused.err
    assert cite(file).code == cite(f"{file}:4", "--at", "v1.0").code == 2
    assert cite(f"{file}:1-4").code == 0


def test_a_commit_that_upstream_lacks_is_warned_of(kb, cite, clone, upstream):
    upstream.git("-C", str(clone), "commit", "--allow-empty", "-m", "Mine")
    target = f"{clone}/src/jobs.py:4"
    assert "warning: upstream doesn't have" in cite(target).err
    assert "only a local branch" in kb.run("cite", target, "--repo", f"widget={clone}").err
    assert "upstream may not have" in kb.run("cite", target, "--offline").err
    assert kb.run("cite", target, "--repo", f"widget={clone}", "--at", "HEAD~").err == ""


def test_a_forks_checkout_cites_upstream_while_upstream_has_the_commit(cite, clone, upstream):
    fork = "https://github.com/me/widget"
    upstream.git("-C", str(clone), "remote", "set-url", "origin", fork.replace("//", "//me:pw@"))
    assert receipt(cite(f"{clone}/src/jobs.py:4"))["url"].startswith(HOME)
    upstream.git("-C", str(clone), "commit", "--allow-empty", "-m", "Mine")
    assert receipt(cite(f"{clone}/src/jobs.py:4"))["url"].startswith(fork)


def test_the_bases_own_files_are_not_the_sources(kb, cite, upstream, monkeypatch):
    upstream.git("init", "-q", str(kb.root))
    kb.write("README.md", "Our notes\n")
    monkeypatch.chdir(kb.root)
    url = f"{HOME}/blob/{upstream.head}/README.md?plain=1#L1"
    assert receipt(cite("README.md:1")) == {"url": url, "quote": "import queue"}


def test_an_address_at_a_tag_a_branch_or_a_short_id(cite, upstream, first):
    upstream.git("branch", "fix/retries", first)
    for ref in ("v1.0", "fix/retries", first[:8], first):
        found = receipt(cite(upstream.link(ref, "src/jobs.py", 3)))
        assert found == {"url": upstream.link(first, "src/jobs.py", 3), "quote": "def work(job):"}
    assert receipt(cite(f"{HOME}/commit/{first[:7]}")) == {"url": f"{HOME}/commit/{first}"}


@pytest.mark.parametrize(
    ("home", "given", "pinned"),
    [
        ("gitlab.com/a/b/c", "-/blob/v1.0/src/jobs.py#L3-4", "-/blob/{}/src/jobs.py#L3-4"),
        ("codeberg.org/a/b", "src/tag/v1.0/src/jobs.py#L3", "src/commit/{}/src/jobs.py#L3"),
        ("bitbucket.org/a/b", "src/v1.0/src/jobs.py#lines-3:4", "src/{}/src/jobs.py#lines-3:4"),
        ("git.sr.ht/~a/b", "tree/v1.0/item/src/jobs.py#L3", "tree/{}/item/src/jobs.py#L3"),
    ],
)
def test_each_forge_keeps_its_own_form(kb, cite, upstream, first, home, given, pinned):
    kb.configure(repo=f"https://{home}")
    url = f"https://{home}/{pinned.format(first)}"
    assert receipt(cite(f"https://{home}/{given}"))["url"] == url
    path = kb.finding(f"https://{home}/{given}")
    kb.run("pin", "--repo", f"widget={upstream.url}")
    assert url in path.read_text()


@pytest.mark.parametrize("within", [[], ["src"], ["jobs.py"]])
def test_a_phrase_is_found_across_lines(cite, upstream, first, within):
    found = receipt(cite(*within, "--source", "widget", "--at", "1.0", "--quote", "(tries= None)"))
    assert found == {"url": upstream.link(first, "src/jobs.py", 5, 6), "quote": "(tries= None)"}


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--quote", "import queue"], "name one: README.md:1, src/jobs.py:2"),
        (["--quote", "absent"], "is not in any file"),
        (["src/jobs.py:1-2", "--quote", "while"], "it is at line 5"),
        (["src/jobs.py:7-8"], "has lines 1-7"),
        (["src/jobs.py:0"], "has lines 1-7"),
        (["lib/jobs.py:1"], "did you mean `src/jobs.py`?"),
        (["logo.png:1"], "is a binary file"),
        (["src"], "is a folder"),
        (["../absent.py:1"], "is not a file in a checkout"),
        (["src/jobs.py:1", "--at", "v9.0"], "no tag or branch `v9.0`"),
        (["src/jobs.py:1", "--at", "f" * 40], "upstream has no commit"),
        (["https://github.com/other/thing/blob/main/a.py"], "never fetched"),
        (["src/jobs.py:1", "--into", "absent"], "is not a record"),
        ([], "say what to cite"),
    ],
)
def test_what_cant_be_cited_is_refused(cite, args, said):
    refused = cite(*args)
    assert (refused.code, refused.out) == (2, "") and said in refused.err


def test_the_pinned_package_serves_when_git_is_out_of_reach(kb, index, first, upstream, tmp_path):
    pin = {"commit": first, "sha256": index.publish("1.0", {"src/jobs.py": JOBS})}
    kb.configure(package="pkg:pypi/widget", pins={"1.0": pin})
    gone = f"widget={(tmp_path / 'gone').as_uri()}"
    done = kb.run("cite", "--at", "v1.0", "--quote", "def work", "--repo", gone)
    assert receipt(done)["url"] == upstream.link(first, "src/jobs.py", 3)
    assert "this is from package 1.0" in done.err
    kb.configure(package="pkg:pypi/widget", pins={"1.0": first})
    unhashed = kb.run("cite", "--at", "v1.0", "--quote", "def work", "--repo", gone)
    assert unhashed.code == 2 and "add the `sha256`" in unhashed.err


def test_into_adds_lines_and_nothing_else(kb, cite, upstream, first):
    head = "\ufeff---\r\n# Mine\r\ntitle: 'T'\r\nversions: [1.0]\r\nsource: widget\r\nreceipts:\r\n"
    old, tail = "- https://a.example/  # docs\r\n", "status: draft\r\n---\r\nBody"
    path = kb.write("findings/one.md", head + old + tail)
    args = ("jobs.py:3", "--into", "one", "--note", "Here: this", "--role", "context")
    assert "+  quote: 'def work(job):'" in cite(*args, "--dry-run").out
    assert path.read_bytes().decode() == head + old + tail
    new = (
        f"- url: {upstream.link(first, 'src/jobs.py', 3)}\r\n  quote: 'def work(job):'\r\n"
        "  note: 'Here: this'\r\n  role: context\r\n  id: work-job\r\n"
    )
    for said in ("Added to findings/one.md.", "has it already"):
        assert said in cite(*args).out
        assert path.read_bytes().decode() == head + old + new + tail


def test_into_gives_a_bare_link_its_quote(kb, cite, upstream, first):
    url = upstream.link(first, "src/jobs.py", 3)
    kb.finding(url, "https://a.example/")
    cite(url, "--into", "one")
    (record,) = load_base(kb.root).records
    assert [r.quote for r in record.meta.receipts] == ["def work(job):", None]


@pytest.mark.parametrize("entry", [str, lambda url: {"url": url, "note": "Mine."}])
def test_into_pins_a_link_to_the_same_lines(kb, cite, upstream, first, entry):
    url, other = upstream.link(first, "src/jobs.py", 3), upstream.link("main", "src/jobs.py", 3)
    for ref in ("v1.0", first[:7]):
        kb.finding(other, entry(upstream.link(ref, "src/jobs.py", 3)))
        assert cite("jobs.py:3", "--at", "1.0", "--into", "one").code == 0
        receipts = load_base(kb.root).records[0].meta.receipts
        assert [(r.url, r.quote) for r in receipts] == [(other, None), (url, "def work(job):")]


@pytest.mark.parametrize(
    "line",
    [
        b"# a comment: 'x' \"y\" \\d",
        b"caf\xe9 au lait, s'il vous pla\xeet",
        b"\tx\x0c =\x1b[0m\xc2\xa0 a\xe2\x80\xa8b \xe2\x80\xaeright",
        b"url = https://me:pw@host.example/",
        b"x" * 5000,
        b"0.10",
    ],
)
def test_a_chosen_quote_always_verifies(kb, cite, upstream, line):
    upstream.commit({"odd name#1.txt": b"}\r\n" + line + b"\r\n"})
    kb.finding()
    assert cite("odd name#1.txt:1-2", "--into", "one").code == 0
    assert load_base(kb.root).records[0].meta.receipts[0].quote
    assert kb.verify(upstream).statuses() == ["verified"]


def test_a_very_common_line_is_cited_and_followed(kb, cite, upstream):
    def lock(first):
        return "".join(f'"p{n}": {{\n  "dev": true\n}},\n' for n in range(first, 30_000))

    for tag, first in (("v2.0", 0), ("v2.1", 2)):
        upstream.commit({"lock.json": lock(first)})
        upstream.tag(tag)
    kb.finding(versions=["2.1"])
    assert "more than one place" in cite("lock.json", "--quote", '"dev": true').err
    assert cite("lock.json:45002", "--at", "2.0", "--into", "one").code == 0
    assert kb.verify(upstream).statuses() == ["verified"] * 2
    assert "lock.json:44996" in kb.run("drift", "--repo", f"widget={upstream.url}").out
