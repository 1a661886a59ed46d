import shutil
import subprocess

import pytest

from tests.support.upstream import HOME, Upstream, numbered


@pytest.fixture
def archive(kb, upstream, tmp_path):
    upstream.commit({"other/g": "uncited\n"})
    commit = upstream.commit({"src/f": numbered(9)})
    upstream.tag("v1.0.0")
    search = {"pattern": "codec", "at": commit, "expect": "none"}
    receipt = {"url": upstream.link(commit, "src/f", 2), "quote": "number 2"}
    kb.finding(receipt, versions=["1.0.0"], channel="tagged-release", searches=[search])
    file = tmp_path / "evidence.pack"
    assert kb.run("archive", "--out", file, "--repo", f"widget={upstream.url}").code == 0
    return file


def test_it_proves_lines_with_no_upstream_and_nothing_else(kb, upstream, archive, cache):
    shutil.rmtree(upstream.path)
    shutil.rmtree(cache)
    result = kb.run("verify", "--archive", archive, "--format=json")
    assert (result.code, result.statuses()) == (3, ["verified"] + ["unchecked"] * 3)
    assert result.checks()[0]["excerpt"] == "line number 2"
    assert kb.run("build", "--archive", archive).code == 0
    assert "number 2" in (kb.root / "build/findings/one/index.html").read_text()


@pytest.mark.parametrize("lacking", ["archive", "partial clone"])
def test_a_warm_cache_adds_nothing_to_it(kb, upstream, archive, cache, tmp_path, lacking):
    clone = upstream.clone(tmp_path / "clone", "--filter=blob:none", "--no-checkout")
    flags = ["--archive", archive] if lacking == "archive" else [f"--repo=widget={clone}"]
    shutil.rmtree(cache)
    cold = kb.run("verify", "--format=json", *flags)
    assert (kb.verify(upstream).code, kb.verify(upstream.path).code) == (0, 0)
    assert cold.statuses("search") == ["unchecked"]
    assert kb.run("verify", "--format=json", *flags).checks() == cold.checks()


def test_it_proves_mistakes_too_but_not_by_what_it_leaves_out(kb, upstream, archive):
    places = [("src/f", 99), ("src/none", 1), ("other/g", 1), ("other/none", 1)]
    kb.finding(*(upstream.link(upstream.head, *at) for at in places), upstream.link("1" * 40, "f"))
    result = kb.run("verify", "--archive", archive, "--format=json")
    assert result.statuses() == ["failed", "failed", "unchecked", "unchecked", "unchecked"]


def test_plain_git_reads_it_and_it_holds_no_more_than_the_proof(upstream, archive, tmp_path):
    empty = Upstream(tmp_path / "empty")
    subprocess.run(
        ["git", "unpack-objects"], cwd=empty.path, input=archive.read_bytes(), check=True
    )
    assert empty.git("show", f"{upstream.head}:src/f") == numbered(9).strip()
    kinds = empty.git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    assert sorted(kinds) == ["blob", "commit", "tree", "tree"]


def test_a_doctored_archive_cannot_pass(kb, upstream, archive):
    kb.finding({"url": upstream.link(upstream.head, "src/f", 1), "quote": "forged"})
    forged = upstream.git("hash-object", "-w", "--stdin", stdin="forged\n")
    ids = upstream.git("rev-parse", "HEAD", "HEAD^{tree}", "HEAD:src") + f"\n{forged}\n"
    name = upstream.git("pack-objects", "-q", str(archive.parent / "forged"), stdin=ids)
    result = kb.run("verify", "--archive", archive.parent / f"forged-{name}.pack", "--format=json")
    assert result.statuses() == ["unchecked"]

    data = bytearray(archive.read_bytes())
    data[len(data) // 2] ^= 1
    archive.write_bytes(data)
    result = kb.run("verify", "--archive", archive)
    assert (result.code, "is damaged" in result.err) == (2, True)


def test_a_whole_archive_is_not_replaced_by_a_lesser_one(kb, upstream, archive):
    before = archive.read_bytes()
    later = upstream.commit({"h": "x\n"})
    kb.finding(upstream.link(later, "h"), f"{HOME}/blob/{upstream.fork({'k': 'y'})}/k")
    again = ("archive", "--out", archive, "--repo", f"widget={upstream.url}")
    assert (kb.run(*again).code, archive.read_bytes()) == (2, before)
    assert kb.run(*again, "--force").code == 3
    assert archive.read_bytes() != before


def test_an_archive_may_grow_but_a_selection_cannot_shrink_it(kb, upstream, archive):
    kb.finding(
        upstream.link(upstream.commit({"h": "x\n"}), "h"),
        f"{HOME}/commit/{upstream.head}",
        id="two",
    )
    again = ("archive", "--out", archive, "--repo", f"widget={upstream.url}")
    assert (kb.run(*again).code, kb.run(*again, "two").code) == (0, 2)
    result = kb.run("verify", "two", "--archive", archive, "--format=json")
    assert result.statuses() == ["verified", "unchecked"]


def test_another_kind_of_file_is_never_overwritten(kb, upstream, archive):
    record = kb.root / "findings/one.md"
    assert kb.run("archive", "--out", record, "--repo", f"widget={upstream.url}").code == 2
    assert kb.run("verify", "--archive", record).code == 2
