import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from kbgen.site.publish.renderer import rendering
from kbgen.site.render import record_pages
from tests.site.reading import contents, page, texts
from tests.support.upstream import numbered

STALLED = """
import pathlib, time
from kbgen.cli.main import script
from kbgen.site.render import search_index

def stall(*args):
    pathlib.Path({started!r}).touch()
    time.sleep(600)

search_index.index_files = stall
script()
"""


@pytest.fixture
def command(kb, upstream):
    source = f"widget={upstream.path}"
    return [sys.executable, "-m", "kbgen", "-C", kb.root, "build", "--repo", source]


@contextmanager
def stalled_build(kb, command):
    """A build that has written its pages, and never gets to swap them in."""
    started = kb.root.parent / "started"
    script = STALLED.format(started=str(started))
    with subprocess.Popen(
        [sys.executable, "-c", script, *command[3:]], start_new_session=True
    ) as process:
        try:
            while not started.exists():
                assert process.poll() is None
                time.sleep(0.02)
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_out_never_empties_a_folder_that_kbgen_did_not_write(kb, small):
    notes = kb.write("notes/todo.txt", "mine")
    for out in (notes.parent, notes, kb.root, kb.root.parent, kb.root / "findings/out"):
        run = small.build("--out", out)
        assert run.code == 2
        assert "hint: give --out a new or empty folder" in run.err
    assert notes.read_text() == "mine"


def test_a_rebuild_drops_old_pages_and_keeps_what_others_put_there(kb, small):
    kb.write("build/.git/HEAD", "ref")
    assert small.build().code == 0
    kb.write("build/CNAME", "example.org")
    (kb.root / "findings/one.md").rename(kb.root / "findings/two.md")
    assert small.build().code == 0
    assert [path.name for path in (small.site / "findings").iterdir()] == ["two"]
    assert {".git/HEAD", "CNAME"} <= set(contents(small.site))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_build_leaves_the_previous_site(kb, small, command, stop):
    small.build()
    before = contents(small.site)
    kb.finding(small.link, title="Edited")
    with stalled_build(kb, command) as process:
        os.killpg(process.pid, stop)
        process.wait()
    assert contents(small.site) == before
    assert bool(list(kb.root.glob(".build*"))) == (stop == signal.SIGKILL)
    assert small.build().code == 0
    assert texts(page(small.site, "findings/one"), "h1") == ["Edited"]
    assert not list(kb.root.glob(".build*"))


def test_a_build_does_not_clear_away_one_that_is_running(kb, small, command):
    with stalled_build(kb, command):
        assert small.build().code == 0
        assert list(kb.root.glob(".build*/new/index.html"))


def test_a_site_caught_between_the_two_renames_is_put_back(kb, small):
    small.build()
    before = contents(small.site)
    work = kb.write(".build.kbgen-killed/.gitignore", "*\n").parent
    small.site.rename(work / "old")
    kb.finding({"url": small.link, "quote": "not there"})
    assert small.build().code == 1
    assert contents(small.site) == before


@pytest.mark.parametrize("room", [20_000, 150_000])
def test_running_out_of_room_is_named_and_leaves_the_previous_site(kb, small, command, room):
    """The smaller limit stops MkDocs' own files, and the larger a finding's page."""
    small.build()
    before = contents(small.site)
    kb.finding(small.link, body="<" * 40_000)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 2
    assert "File too large" in done.stderr and "Traceback" not in done.stderr
    assert contents(small.site) == before
    assert not list(kb.root.glob(".build*"))


def test_cached_and_uncached_builds_are_equal_after_each_kind_of_edit(
    kb, small, upstream, tmp_path, monkeypatch
):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    body = "# Heading\n\nSee [two](two.md).\n"

    def release():
        upstream.commit({"app.py": numbered(20).replace("number 4", "four")})
        upstream.tag("v2.0.0")

    edits = [
        lambda: kb.finding({"url": small.link, "quote": "number 4"}, body=body),
        lambda: kb.finding({"url": small.link, "quote": "number 5"}, body=body, title="Heading"),
        lambda: kb.finding(upstream.link(small.pin, "app.py", 9), small.link, id="two"),
        lambda: kb.finding(small.link, id="two", title="Renamed", related=["one"]),
        lambda: kb.finding(small.link, id="two", title="Named again", related=["one"]),
        lambda: kb.finding(small.link, id="two", status="draft"),
        lambda: monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797868000"),
        lambda: kb.finding(small.link, id="three"),
        lambda: kb.configure(license="MIT", label="The Widget"),
        release,
    ]
    previous = None
    for number, edit in enumerate(edits):
        edit()
        small.build()
        with monkeypatch.context() as patch:
            patch.setenv("KBGEN_CACHE_DIR", str(tmp_path / f"cold-{number}"))
            small.build("--out", tmp_path / "cold")
        assert previous != contents(small.site) == contents(tmp_path / "cold")
        previous = contents(small.site)


def test_after_an_edit_only_the_pages_that_it_touches_are_rendered(kb, small, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    kb.finding(small.link, id="two", related=["one"])
    kb.finding(small.link, id="three")
    small.build()
    rendered, render = [], record_pages.render_record

    def noting(work):
        rendered.append(work[0].result.record.id)
        return render(work)

    monkeypatch.setattr(record_pages, "render_record", noting)
    kb.finding({"url": small.link, "quote": "not there"}, id="two", related=["one"])
    assert small.build().code == 1
    kb.finding(small.link, id="two", related=["one"], title="Edited")
    small.build()
    assert sorted(rendered) == ["one", "two"]


def test_the_cache_recalls_by_content_and_version_and_survives_damage(tmp_path, monkeypatch):
    calls = []

    def shout(word):
        calls.append(word)
        return word.upper()

    def computed(*words, cache=tmp_path):
        calls.clear()
        monkeypatch.setenv("KBGEN_CACHE_DIR", str(cache))
        with rendering(tmp_path) as renderer:
            shouted = [renderer.fragments.render((shout, (word,))) for word in words * 2]
            renderer.asked_for_all = True
        assert shouted == [word.upper() for word in words * 2]
        return calls

    assert computed("a", "b") == ["a", "b"]
    assert computed("a", "c") == ["c"]
    assert computed("a", "b") == ["b"]
    monkeypatch.setattr("kbgen.cache.__version__", "99")
    assert computed("a", "b") == ["a", "b"]

    [file] = tmp_path.glob("site/*")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE memo SET value = (SELECT min(value) FROM memo)")
    assert len(computed("a", "b")) == 1
    file.write_bytes(b"rubbish" * 1000)
    assert computed("a") == ["a"]
    computed("a")
    assert computed("a") == []
    assert computed("a", cache=file) == ["a"]
