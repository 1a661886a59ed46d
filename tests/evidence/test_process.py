"""Starting and stopping git."""

import os
import sys

from kbgen.evidence.git import process


def test_git_is_started_without_editing_the_callers_environment(upstream, tmp_path, monkeypatch):
    commit = upstream.commit({"f": "x\n"})
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path))
    edits, listening = [], True

    def note(event, args):
        if listening and event in ("os.putenv", "os.unsetenv"):
            edits.append(args[0])

    sys.addaudithook(note)
    try:
        process.require_git()
        kind = process.read(upstream.path / ".git", "cat-file", "-t", commit)
        monkeypatch.setenv("HEARD", "1")
    finally:
        listening = False
    assert kind == b"commit\n"
    assert [os.fsdecode(name) for name in edits] == ["HEARD"]
