"""The package route, against an index on loopback. The source's repository is out of reach."""

import gzip
import io
import tarfile

import pytest

from kbgen import limits
from tests.support.servers import sdist
from tests.support.upstream import HOME, numbered

COMMIT = "c" * 40
TEXT = numbered(20)


def link(path, anchor="#L3", commit=COMMIT):
    return f"{HOME}/blob/{commit}/{path}{anchor}"


@pytest.fixture
def pin(kb, index):
    def publish(files=None, commit=COMMIT, sha256=None, **settings):
        actual = index.publish("1.0", files or {"pkg/a.py": TEXT})
        pins = {"1.0": {"commit": commit, "sha256": sha256 or actual}}
        kb.configure(package="pkg:pypi/widget", pins=pins, **settings)
        return actual

    return publish


def verify(kb, *args):
    return kb.run("verify", "--format=json", *args)


def test_lines_match_the_package_and_say_so(kb, pin, index):
    pin()
    kb.finding({"url": link("pkg/a.py"), "quote": "number 3"})
    (check,) = verify(kb).checks()
    assert (check["status"], check["basis"], check["excerpt"]) == (
        "verified",
        "package",
        "line number 3",
    )
    assert check["message"].startswith("matches package 1.0")
    index.requests.clear()
    assert (verify(kb, "--offline").checks(), index.requests) == ([check], [])


def test_what_a_package_cannot_prove_is_unchecked(kb, pin):
    generated = {"w.egg-info/SOURCES.txt": TEXT, "setup.cfg": "[egg_info]\n\n\n"}
    pin({"pkg/a.py": TEXT, **generated})
    paths = ["pkg/b.py", "PKG-INFO", *generated]
    kb.finding(*(link(path, "#L1") for path in paths), link("pkg/a.py", commit="d" * 40))
    result = verify(kb)
    assert (result.code, result.statuses()) == (3, ["unchecked"] * 5)
    assert "package 1.0 doesn't ship this file" in result.checks()[0]["message"]


def test_a_wrong_quote_or_range_fails_on_the_package(kb, pin):
    pin()
    kb.finding({"url": link("pkg/a.py"), "quote": "number 4"}, link("pkg/a.py", "#L21"))
    assert verify(kb).rules == ["quote-missing", "lines-out-of-range"]


def test_git_has_the_last_word(kb, pin, index, upstream):
    commit = upstream.commit({"other": "x\n"})
    pin(commit=commit)
    kb.finding(link("pkg/a.py", commit=commit))
    assert kb.verify(upstream).rules == ["path-missing"]
    assert index.requests == []


def test_a_wrong_hash_is_an_error_at_the_pin_even_when_cached(kb, pin, index):
    pin()
    kb.finding(link("pkg/a.py"))
    assert verify(kb).code == 0
    other = index.publish("2.0", {"pkg/a.py": TEXT + "more\n"})
    kb.run("drift")
    pin(sha256=other)
    result = verify(kb)
    (found,) = result.json["diagnostics"]
    assert (found["rule"], found["file"], found["line"]) == ("package-hash", "kbgen.yml", 10)
    assert result.statuses() == verify(kb, "--offline").statuses() == ["unchecked"]


@pytest.mark.parametrize("stage", ["/simple/", "/files/"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda request: request.reply(404), "404"),
        (lambda request: request.reply(429), "429"),
        (lambda request: request.reply(500), "500"),
        (
            lambda request: request.reply(200, sdist({"pkg/a.py": "x"}), {"Content-Type": "a/b"}),
            "index",
        ),
        (lambda request: request.reply(200, b"{", {"Content-Length": 99}), "index"),
    ],
)
def test_an_index_that_misbehaves(kb, pin, index, stage, fault, cause):
    pin()
    kb.finding(link("pkg/a.py"))
    index.fault = lambda request: request.path.startswith(stage) and fault(request)
    result = verify(kb)
    assert (result.code, result.rules) == (3, [])
    assert cause in result.checks()[0]["message"]
    index.fault = None
    assert verify(kb).code == 0


def test_a_damaged_package_is_fetched_again(kb, pin, cache):
    pin()
    kb.finding(link("pkg/a.py"))
    verify(kb)
    for path in (stored := [p for p in cache.glob("packages/**/objects/*/*") if p.is_file()]):
        path.unlink()
    assert stored
    assert verify(kb).code == 0


def test_an_indexes_password_is_sent_and_not_kept(kb, pin, index, cache, monkeypatch):
    pin()
    kb.finding(link("pkg/a.py"))
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("://", "://robot:hunter2@"))
    index.fault = lambda request: not request.headers["Authorization"] and request.reply(401)
    assert verify(kb).code == 0
    assert not any(p.is_file() and b"hunter2" in p.read_bytes() for p in cache.rglob("*"))


def tarball(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, fields in members:
            member = tarfile.TarInfo(name)
            for field, value in fields.items():
                setattr(member, field, value)
            archive.addfile(member, io.BytesIO(b"x\n" * member.size))
    return buffer.getvalue()


def test_paths_and_links_in_an_archive_go_nowhere(kb, pin, tmp_path):
    (tmp_path / "secret").write_text("secret\n")
    pin(
        gzip.compress(
            tarball(
                ("w/ok", {"size": 2}),
                (f"{tmp_path}/escaped", {"size": 2}),
                ("w/../../escaped", {"size": 2}),
                ('w/a"\nD ok', {"size": 2}),
                ("w/link", {"type": tarfile.SYMTYPE, "linkname": str(tmp_path / "secret")}),
            )
        )
    )
    kb.finding(link("ok", "#L1"), link("link", "#L1"))
    assert verify(kb).statuses() == ["verified", "unchecked"]
    assert list(tmp_path.rglob("escaped")) == []


def test_an_archive_that_would_unpack_past_the_limit(kb, pin):
    header = tarfile.TarInfo("w/bomb")
    header.size = limits.PACKAGE_UNPACKED_BYTES + 1
    pin(gzip.compress(header.tobuf() + bytes(1024)))
    kb.finding(link("bomb"))
    assert "past the limit of 1,024 MiB" in verify(kb).checks()[0]["message"]


@pytest.mark.parametrize(("extra", "status"), [(0, "verified"), (1, "unchecked")])
def test_an_archive_with_too_many_files(kb, pin, monkeypatch, extra, status):
    monkeypatch.setattr(limits, "PACKAGE_FILES", 50)
    pin(gzip.compress(tarball(*((f"w/{n}", {"size": 2}) for n in range(50 + extra)))))
    kb.finding(link("1", "#L1"))
    assert verify(kb).statuses() == [status]


def test_searches_speak_only_for_the_files_shipped(kb, pin):
    pin()
    cases = [
        ("codec", "none", "pkg"),
        ("number", "none", "pkg"),
        ("codec", "some", "pkg"),
        ("x", "none", "docs"),
    ]
    searches = [{"pattern": p, "expect": e, "paths": [path], "at": "1.0"} for p, e, path in cases]
    kb.finding(link("pkg/a.py"), searches=searches)
    result = verify(kb)
    assert result.statuses("search") == ["verified", "failed", "unchecked", "unchecked"]
    assert "in the 1 file shipped" in result.checks("search")[0]["message"]


def test_lines_are_placed_in_the_indexes_releases(kb, pin, index):
    index.publish("0.8", {"pkg/other.py": "x\n"}, on="2025-11-01")
    index.publish("0.9", {"pkg/a.py": TEXT.replace("line number 3\n", "")}, on="2025-12-01")
    index.publish("1.1", {"pkg/a.py": "top\n" + TEXT}, on="2026-02-01")
    pin()
    kb.finding(
        link("pkg/a.py"), versions=["0.8", "0.9", "1.0", "1.1", "7"], channel="tagged-release"
    )
    result = verify(kb)
    assert [(c["status"], c["basis"]) for c in result.checks("version", "channel")] == [
        ("unchecked", None),
        ("failed", "package"),
        ("verified", "package"),
        ("verified", "package"),
        ("unchecked", None),
        ("verified", "package"),
    ]
    assert result.json["releases"][0]["first_stable"]["name"] == "1.0"
    rows = kb.run("drift", "--all-releases", "--format=json").json["drift"]
    assert [row["state"] for row in rows] == ["unchecked", "gone", "unchanged", "moved"]


def test_a_release_that_was_never_tagged_counts(kb, index, upstream):
    upstream.commit({"pkg/a.py": numbered(2)})
    upstream.tag("v0.9")
    commit = upstream.commit({"pkg/a.py": TEXT})
    kb.configure(package="pkg:pypi/widget")
    kb.finding(link("pkg/a.py", commit=commit), channel="main-unreleased")
    assert kb.verify(upstream).statuses("channel") == ["verified"]
    index.publish("1.0", {"pkg/a.py": TEXT}, on="2026-02-01")
    (check,) = kb.verify(upstream).checks("channel")
    assert (check["status"], check["basis"]) == ("failed", "package")


def test_the_index_does_not_vouch_for_a_stale_checkouts_tags(kb, index, upstream):
    upstream.commit({"f": "x"})
    upstream.tag("v1.0")
    index.publish("1.0", {"f": "x"})
    kb.configure(package="pkg:pypi/widget")
    kb.finding(f"{HOME}/commit/{upstream.commit({'f': 'y'})}", channel="preview-or-beta")
    assert kb.verify(upstream.path).statuses("channel") == ["unchecked"]
    assert kb.verify(upstream).statuses("channel") == ["failed"]


def test_a_pin_cannot_tie_a_package_to_a_later_commit(kb, pin, upstream):
    commit = upstream.commit({"pkg/a.py": TEXT.replace("number 3", "three")}, on="2026-03-01")
    pin(commit=commit)
    kb.finding(link("pkg/a.py", commit=commit), versions=["1.0"])
    assert kb.verify(upstream).statuses("version") == ["unchecked"]
