import subprocess
import sys

import pytest

import kbgen
from tests.released.surface import PARTS, broken
from tests.released.world import promises

FINDING, GUIDE = "findings/sends-twice.md", "findings/retrying.md"
BAD_FIELD = FINDING, "half: defect", "half: neither"
BAD_QUOTE = FINDING, "quote: range(RETRIES)", "quote: while True"
OTHER_RESULT = GUIDE, "doubled: 4", "doubled: 5"
NO_PROGRAM = GUIDE, "    expect:", "    needs: [no-such-program]\n    expect:"
CRASH = "findings/probes/double.py", "2 * 2", "2 / 0"


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_removed_or_changed(part, world):
    promised = promises(world.release)[part]
    assert list(broken(promised, PARTS[part](world), part)) == []


@pytest.mark.parametrize("release", ["8b4d1b2"])
@pytest.mark.parametrize(
    ("command", "edit", "code"),
    [
        ("--version", None, 0),
        ("no-such-command", None, 2),
        ("validate", None, 0),
        ("validate", BAD_FIELD, 1),
        ("validate --no-such-flag", None, 2),
        ("verify REPO", None, 0),
        ("verify REPO", BAD_QUOTE, 1),
        ("verify --archive no-such.pack", None, 2),
        ("verify --offline", None, 3),
        ("verify --offline --allow-unchecked", None, 0),
        ("build --offline", None, 0),
        ("build --offline", BAD_FIELD, 1),
        ("build --offline --keep-going", BAD_FIELD, 1),
        ("build --offline --strict", None, 3),
        ("drift REPO", None, 0),
        ("drift REPO --fail-on changed", None, 1),
        ("drift --offline --fail-on changed", None, 3),
        ("archive REPO --out new.pack", None, 0),
        ("archive REPO --out new.pack", BAD_QUOTE, 1),
    ],
)
def test_exit_codes(command, edit, code, world, monkeypatch):
    monkeypatch.chdir(world.root)
    if edit:
        world.edit(*edit)
    done = world.run(*(world.repo if word == "REPO" else word for word in command.split()))
    assert done.code == code, done.out + done.err


@pytest.mark.parametrize("release", ["ce2121c"])
@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--package pkg:pypi/widget@2.0.0", 0),
        ("--package pkg:pypi/widget@1.0.0", 1),
        ("--package pkg:pypi/widget@1.0.0 --fail-on critical", 0),
        ("no-such.lock", 2),
    ],
)
def test_the_exit_codes_of_audit(arguments, code, world):
    done = world.run("audit", "--from", world.stored / "findings.json", *arguments.split())
    assert done.code == code, done.out + done.err


@pytest.mark.parametrize("release", ["8b4d1b2"])
@pytest.mark.parametrize(
    ("flags", "edit", "status", "code"),
    [
        ([], None, "reproduced", 0),
        (["--dry-run"], None, "not-run", 0),
        ([], OTHER_RESULT, "differs", 1),
        ([], CRASH, "failed", 1),
        ([], NO_PROGRAM, "unchecked", 3),
    ],
)
def test_probe_statuses_and_their_exit_codes(flags, edit, status, code, world):
    if edit:
        world.edit(*edit)
    done = world.run("probe", "retrying", "--format", "json", *flags)
    assert ([probe["status"] for probe in done.json["probes"]], done.code) == ([status], code)


def test_the_package_runs_as_a_module():
    done = subprocess.run([sys.executable, "-m", "kbgen", "--version"], capture_output=True)
    assert (done.returncode, done.stdout.decode().strip()) == (0, f"kbgen {kbgen.__version__}")


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ({"--out": {"choices": ["a", "b"]}, "--new": {}, "must be given": []}, True),
        ({"must be given": []}, False),
        ({"--out": {"choices": ["b"]}, "must be given": []}, False),
        ({"--out": {"choices": ["a"]}, "must be given": ["--out"]}, False),
    ],
)
def test_an_addition_keeps_a_promise_and_a_removal_breaks_it(now, is_kept):
    before = {"--out": {"choices": ["a"]}, "must be given": []}
    assert (not list(broken(before, now))) == is_kept
