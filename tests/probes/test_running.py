import json
import platform
from datetime import UTC, datetime

import pytest


def marks(path):
    """A script that leaves a sign of having run."""
    return f'open({str(path)!r}, "w").close()\nprint(\'{{"sends": 2}}\')'


def test_a_probe_is_named_run_and_saved(bench):
    bench.script("""print('{"sends": 2, "ids": ["m1", "m2"], "versions": {"server": "1.3"}}')""")
    before = datetime.now(UTC).date()
    run = bench.run()
    assert run.code == 0
    assert run.err == "Running 1 script with your rights:\n  findings/count.py\n"
    assert run.out == (
        "findings/one.md:10: reproduced: findings/count.py\n"
        f"  with Python {platform.python_version()}, server 1.3\n"
        "  ok      sends = 2\n"
        "  also    ids = [m1, m2]\n"
        "  saved to findings/one.probes/count.json\n"
        "\n1 probe: 1 reproduced.\n"
    )
    saved = json.loads(bench.saved.read_text())
    assert (saved["format"], saved["observed"]) == (1, {"sends": 2, "ids": ["m1", "m2"]})
    assert str(bench.root.parent) not in bench.saved.read_text()
    [result] = bench.results()
    assert (result.state, result.command) == ("reproduced", "kbgen probe findings/one.md")
    assert before <= result.date <= datetime.now(UTC).date()


def test_a_wrong_expectation_exits_1_and_is_saved_as_such(bench):
    bench.record(expect={"sends": 1, "absent": "x"})
    run = bench.run()
    assert run.code == 1
    assert "DIFFERS sends: expected 1 (line 12), observed 2\n" in run.out
    assert "DIFFERS absent: expected x (line 13), observed nothing\n" in run.out
    assert bench.states() == ["differs"]


def test_no_save_compares_and_writes_nothing(bench):
    bench.record(expect={"sends": 1})
    code, entry = bench.one("--no-save")
    assert (code, entry["differences"], entry["saved"]) == (1, ["sends"], None)
    assert not bench.saved.parent.exists()


def test_only_probe_runs_a_script(bench, tmp_path):
    sign = tmp_path / "ran"
    bench.script(marks(sign))
    assert "would run findings/count.py" in bench.run("--dry-run").out
    assert bench.kb.run("validate").code == 0
    assert bench.kb.run("verify", "--offline").code == 0
    assert bench.kb.run("build", "--offline").code == 0
    assert bench.states() == ["not-run"]
    assert not sign.exists()
    assert bench.run().code == 0
    assert sign.exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('{\"sends\": 2}'); raise SystemExit(4)", "it exited with status 4"),
        ("import os; os.kill(os.getpid(), 9)", "it was ended by signal 9"),
        ("", "it printed no observations"),
        ("print('starting'); print('{\"sends\": 2}')", 'its output, "starting {'),
        ("print('[2]')", "not a JSON object"),
        ("print('{\"sends\": NaN}')", "can't be used"),
        ("print('{\"sends\": 1e999}')", "can't be used"),
        ("print('[' * 100000)", "can't be used"),
        ('print(\'{"sends": 2, "versions": 3}\')', "`versions` must map names to text"),
        ("while True: print('x' * 1000, flush=True); __import__('time').sleep(0)", "256 KiB"),
    ],
)
def test_a_script_without_observations_fails_and_keeps_the_saved_run(bench, code, message):
    bench.kb.write("findings/one.probes/count.json", "earlier")
    bench.script(code)
    status, entry = bench.one()
    assert (status, entry["status"]) == (1, "failed")
    assert message in entry["message"]
    assert bench.saved.read_text() == "earlier"


def test_a_failed_script_s_log_is_shown_as_text(bench):
    bench.script(r"raise SystemExit('\x1b[2Jno luck at https://me:secret@example.org/')")
    assert "  | \\x1b[2Jno luck at https://example.org/\n" in bench.run().out


def test_one_bad_probe_does_not_hide_the_others(bench):
    bench.script("1 / 0", name="broken.py")
    expect = {"sends": 2}
    bench.record(*({"script": s, "expect": expect} for s in ("lost.py", "broken.py", "count.py")))
    run = bench.run("--format", "json")
    assert [entry["status"] for entry in run.json["probes"]] == ["failed", "reproduced"]
    assert [(d["line"], d["message"]) for d in run.json["diagnostics"]] == [
        (10, "there is no file lost.py")
    ]
    assert run.code == 1


def test_a_missing_program_is_unchecked(bench, tmp_path):
    bench.script(marks(tmp_path / "ran"))
    bench.record(needs=["git", {"program": "no-such-server", "install": "apt install it"}])
    code, entry = bench.one()
    assert (code, entry["status"]) == (3, "unchecked")
    assert entry["hint"] == "install no-such-server: apt install it"
    assert not (tmp_path / "ran").exists()
    bench.record(needs="git")
    assert bench.run().code == 0


def test_a_python_that_is_not_installed_is_unchecked(bench):
    bench.script('# /// script\n# requires-python = ">=3.99"\n# ///\n')
    code, entry = bench.one()
    assert (code, entry["hint"]) == (3, "install Python >=3.99")


def test_a_script_sees_only_its_listed_files_and_dependencies(bench, monkeypatch):
    bench.script("SENDS = 2", name="helper.py")
    bench.script("import helper; print('{\"sends\": %d}' % helper.SENDS)")
    monkeypatch.setenv("PYTHONPATH", str(bench.root / "findings"))
    assert "No module named 'helper'" in bench.one()[1]["log"]
    bench.record(files=["helper.py"])
    assert bench.run().code == 0
    assert not list(bench.root.rglob("__pycache__"))
    bench.script("import pydantic")
    assert "No module named 'pydantic'" in bench.one()[1]["log"]


def test_another_release_is_saved_beside_the_pinned_run(bench, widget):
    bench.script(widget, ["widget==1.0"])
    bench.script(name="plain.py")
    bench.record({"script": "plain.py", "expect": {"sends": 2}}, id="two")
    assert bench.run().code == 0
    pinned = bench.saved.read_bytes()

    code, entry = bench.one("--with", "Widget==2.0")
    assert (code, entry["observed"]) == (1, {"sends": 1})
    assert entry["saved"] == "findings/one.probes/count+widget-2.0.json"
    assert bench.saved.read_bytes() == pinned
    assert [(r.state, r.versions["widget"], r.overrides, r.command) for r in bench.results()] == [
        ("reproduced", "1.0", (), "kbgen probe findings/one.md"),
        ("differs", "2.0", ("widget==2.0",), "kbgen probe findings/one.md --with widget==2.0"),
    ]


def test_a_release_that_cannot_be_installed_is_unchecked(bench, widget):
    bench.script(widget, ["widget==9.0"])
    code, entry = bench.one()
    assert (code, entry["status"]) == (3, "unchecked")
    assert "widget==9.0" in entry["log"]
    assert not bench.saved.exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["widget"], "is not PACKAGE==VERSION"),
        (["widget>=2"], "is not PACKAGE==VERSION"),
        (["widget==2.*"], "is not PACKAGE==VERSION"),
        (["widget==1.0", "Widget==2.0"], "names widget twice"),
        (["wigdet==2.0"], "did you mean `widget`?"),
    ],
)
def test_a_wrong_with_runs_nothing(bench, given, message):
    bench.script("", ["widget==1.0"])
    run = bench.run(*(f"--with={text}" for text in given))
    assert run.code == 2
    assert message in run.err
    assert "Running" not in run.err


def test_a_selection_without_probes_does_not_pass(bench):
    bench.record(status="withdrawn")
    run = bench.run("--format", "json")
    assert (run.code, run.rules) == (1, ["no-records"])


@pytest.mark.parametrize(
    ("code", "exit_code", "hint"),
    [
        ("import subprocess; subprocess.run(['no-such-program'])", 3, "install no-such-program"),
        ("open('no-such-file')", 1, None),
        ("import no_such_module", 1, "list a package in the script's `dependencies`"),
    ],
)
def test_what_a_script_lacks_is_named_though_it_was_not_declared(bench, code, exit_code, hint):
    bench.script(code)
    ended, entry = bench.one()
    assert (ended, entry["hint"] and entry["hint"].partition(",")[0]) == (exit_code, hint)
