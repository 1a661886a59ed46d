"""A pattern means the same to every git, or is not run."""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
from itertools import product

import pytest

from kbgen.evidence.git.patterns import extension_in, portable

START, END = "(^|[^[:alnum:]_])", "($|[^[:alnum:]_])"


@pytest.mark.parametrize(
    ("pattern", "spelt"),
    [
        (r"def\s+\w+", "def[[:space:]]+[[:alnum:]_]+"),
        (r"\bcodec\b", f"{START}codec{END}"),
        (r"\<(eval|exec)\>|\bpickle", f"{START}(eval|exec){END}|{START}pickle"),
        (r"(\bopen|\bread)\b\s*\(", rf"({START}open|{START}read)[[:space:]]*\("),
        (r"^\bimport \bos\b$", "^import os$"),
        (r"\bretr(y|ies)\b", f"{START}retr(y|ies){END}"),
        (r"\btokens?\b", f"{START}tokens?{END}"),
        (r"\b\.env", r"[[:alnum:]_]\.env"),
        (r"a\\b[\b]", r"a\\b[\b]"),
    ],
)
def test_what_posix_can_say(pattern, spelt):
    assert (portable(pattern), extension_in(spelt)) == (spelt, None)


@pytest.mark.parametrize("pattern", [r"a\b.*b", r"(\ba)+", r"\b(a)\1", r"a\Bb", r"\b.x"])
def test_what_it_cannot(pattern):
    assert extension_in(portable(pattern))


@pytest.mark.skipif(sys.platform != "linux", reason="the reference is GNU's reading")
def test_a_respelt_pattern_matches_the_same_lines(tmp_path):
    lines = ["".join(line) for size in range(5) for line in product("aé_ -", repeat=size)]
    (tmp_path / "f").write_text("\n".join(lines) + "\n", encoding="utf-8")
    pick = random.Random(1).choice
    atoms = [*"aa_ -.é", r"\s", r"\w", r"\W", r"\S", "[a-z]", "[ /]", "[^a]", r"\-"]

    def sequence(depth):
        parts = [pick(["", "", "", "^"])]
        for _ in range(pick([1, 2, 3])):
            is_group = depth < 2 and pick([True, False, False])
            parts += [pick(["", r"\b", r"\b", r"\<", r"\>"])]
            parts += [f"({choice(depth + 1)})" if is_group else pick(atoms)]
            parts += [pick(["", "", "", "?"] if is_group else ["", "", "", "?", "*", "+", "{0,2}"])]
        return "".join([*parts, pick(["", r"\b", r"\>", "$"])])

    def choice(depth):
        return "|".join(sequence(depth) for _ in range(pick([1, 1, 2])))

    def matches(pattern):
        command = ["git", "grep", "--no-index", "-h", "-n", "-E", "-e", pattern]
        env = os.environ | {"LC_ALL": "C.UTF-8"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode in (0, 1)
        return done.stdout

    patterns = (choice(0) for _ in range(int(os.environ.get("PATTERNS", 1500))))
    respelt = [each for each in patterns if not extension_in(portable(each))]
    assert len(respelt) > 100
    assert [each for each in respelt if matches(each) != matches(portable(each))] == []


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a git with GNU's additions")
def test_a_git_that_understands_the_rest_runs_it(kb, upstream):
    commit = upstream.commit({"f": "def eval(x): pass  # it's\n"})
    patterns = (r"def\b.*pass", r"de\b.*pass", r"e\Bval", r"(s)\1", r"it\'s")
    searches = [{"pattern": each, "at": commit, "expect": "none"} for each in patterns]
    kb.finding(upstream.link(commit, "f", 1), searches=searches)
    result = kb.verify(upstream.path)
    assert result.statuses("search") == ["failed", "verified", "failed", "failed", "failed"]
    assert result.rules == ["search-mismatch"] * 3 + ["search-vacuous"]


def test_searches_with_a_git_that_takes_escapes_for_letters(kb, upstream, tmp_path):
    """As git does on macOS. Here the real git is run on arguments without those backslashes."""
    wrapper = tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(
        '#!/bin/sh\ncase " $* " in *" grep "*) for a; do shift\n'
        'set -- "$@" "$(printf %s "$a" | sed \'s/\\\\\\([bBsSwW<>]\\)/\\1/g\')"; done;; esac\n'
        f'exec {shlex.quote(shutil.which("git"))} "$@"\n'
    )
    wrapper.chmod(0o755)
    commit = upstream.commit({"f": "def eval(x): pass\n"})
    patterns = (r"\beval\b", r"def\s\w+", r"def\b.*pass", r"\bval\b")
    searches = [{"pattern": each, "at": commit, "expect": "none"} for each in patterns]
    kb.finding(upstream.link(commit, "f", 1), searches=searches)
    command = [sys.executable, "-m", "kbgen", "-C", kb.root, "verify", "--format=json"]
    env = os.environ | {"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*command, f"--repo=widget={upstream.path}"], env=env, capture_output=True
    )
    checks = json.loads(done.stdout)["checks"][1:]
    assert [check["status"] for check in checks] == ["failed", "failed", "unchecked", "verified"]
    assert checks[2]["message"] == r"this system's git doesn't understand `\b`"
