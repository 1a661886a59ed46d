import pytest

from kbgen.probes.script import ScriptError, read_metadata


def errors(bench):
    run = bench.run("--dry-run", "--format", "json")
    assert (run.code, run.json["probes"]) == (1, [])
    return " ".join(found["message"] for found in run.json["diagnostics"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"script": "/count.py"}, "is not a relative path"),
        ({"script": "C:\\count.py"}, "is not a relative path"),
        ({"script": "count.sh"}, "is not a Python script"),
        ({"script": "../../outside.py"}, "is outside the knowledge base"),
        ({"script": "link.py"}, "is outside the knowledge base"),
        ({"script": "../.git/hook.py"}, "is outside the knowledge base"),
        ({"script": "x" * 5000 + ".py"}, "there is no file"),
        ({"files": ["../../outside.py"]}, "is outside the knowledge base"),
        ({"files": ["lost.txt"]}, "there is no file lost.txt"),
        ({"expect": {}}, "could not fail"),
        ({"expect": {"versions": "1"}}, "is not an observation"),
        ({"timeout": 0}, "out of range"),
        ({"timout": 5}, "is not a known field"),
    ],
)
def test_a_wrong_entry_is_refused(bench, tmp_path, fields, message):
    (tmp_path / "outside.py").touch()
    (bench.root / "findings/link.py").symlink_to(tmp_path / "outside.py")
    bench.kb.write(".git/hook.py", "")
    bench.record(**fields)
    assert message in errors(bench)


@pytest.mark.parametrize("path", ["../scripts/count.py", "..\\scripts\\count.py", "./link.py"])
def test_a_script_may_lie_anywhere_in_the_base(bench, path):
    (bench.root / "findings/link.py").symlink_to(bench.script(name="../scripts/count.py"))
    bench.record(script=path)
    assert bench.run().code == 0
    assert bench.states() == ["reproduced"]


def test_two_scripts_cannot_share_a_saved_result(bench):
    bench.script(name="more/Count.py")
    bench.record(*({"script": s, "expect": {"sends": 2}} for s in ("count.py", "more/Count.py")))
    run = bench.run("--dry-run")
    assert run.code == 1
    assert "one.md:13: error[record-field]: another probe's script is also called" in run.out


def test_results_are_not_saved_through_a_link_out_of_the_base(bench, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    bench.saved.parent.symlink_to(tmp_path / "elsewhere")
    assert bench.run().code == 2
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_fault_in_the_metadata_points_at_the_record(bench):
    bench.script("", ["widget>=1"])
    assert errors(bench) == 'count.py depends on "widget>=1", which is not one exact version'


BLOCK = '# /// script\n# requires-python = ">=3.11"\n#\n# dependencies = ["a[b]==1.0"]\n# ///\n'


@pytest.mark.parametrize(
    "script",
    [
        BLOCK,
        BLOCK.replace("\n", "\r\n"),
        BLOCK.replace("\n", " \n"),
        BLOCK.replace("\n", "\r"),
        "\ufeff" + BLOCK,
        BLOCK.rstrip(),
        f"#!/usr/bin/env python\n\n{BLOCK}# A comment.\nimport a\n",
    ],
)
def test_metadata_as_people_save_it(script):
    metadata = read_metadata("count.py", script.encode())
    assert (list(map(str, metadata.dependencies)), metadata.python) == (["a[b]==1.0"], ">=3.11")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("==1.0", "", "not one exact version"),
        ("==1.0", "==1.*", "not one exact version"),
        ("==1.0", " @ file:///a.whl", "not one exact version"),
        ("a[b]==1.0", "--no-index", "not one exact version"),
        ('["a[b]==1.0"]', '"a==1.0"', "not a list"),
        ('["a[b]==1.0"]', "[a]", "line 4"),
        (">=3.11", "three", "not a range"),
        ("dependencies", "dependancies", "`dependancies`"),
        ("# ///\n", "# [tool.uv]\n# ///\n", "`tool.uv`"),
        ("# ///\n", "", "not closed"),
        ("# ///\n", "# ///\n\n" + BLOCK, "more than one"),
    ],
)
def test_metadata_that_would_not_repeat_is_refused(old, new, message):
    with pytest.raises(ScriptError, match=message):
        read_metadata("count.py", BLOCK.replace(old, new).encode())
