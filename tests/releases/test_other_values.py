"""What looks like a commit's change but sets other values, and the parts of it that have no lines."""

import pytest

from kbgen.tracking import patch
from tests.releases.test_lost_edits import GUARDED, OLD, release_each
from tests.support.upstream import HOME

SETTINGS = "import datetime\nports_by_scheme = load_ports()\n{}\nproxies_by_host = load_proxies()\n"
DATE = "RECENT_DATE = datetime.date({})"
CHECKS = "require_login(user)\nrequire_token(user)\nrequire_role(user)\nrequire_scope(user)\n"


@pytest.fixture
def holds(kb, upstream):
    def ask(commit, *versions):
        kb.finding(f"{HOME}/commit/{commit}", versions=versions)
        upstream.switch("main")
        return kb.verify(upstream).statuses("version")

    return ask


@pytest.mark.parametrize("note", ["", "\n\n(cherry picked from commit {})"], ids=["title", "note"])
@pytest.mark.parametrize(
    ("old", "new", "picked", "status"),
    [
        (DATE.format("2022, 1"), DATE.format("2024, 1"), DATE.format("2023, 1"), "unchecked"),
        (DATE.format("2022, 1"), DATE.format("2024, 1"), DATE.format("2024, 6"), "unchecked"),
        ("N = most(a, b, c, 9)", "N = most(a, b, c, 4)", "N = most(a, b, c, 40)", "unchecked"),
        ("N = match(a, b, '.*')", "N = match(a, b, '.+')", "N = match(a, b, '.?')", "unchecked"),
        ("OK = f('a', 'b')", "OK = f('a', strict)", "OK = f('b', strict)", "unchecked"),
        ("pass", CHECKS + "limit_rate(10)", CHECKS + "limit_rate(1000)", "unchecked"),
        ("N = most(a, b, c, 9)", "N = most(a, b, c, 4)", "N = int(most(a, b, c, 4))", "verified"),
        ("fail(a)", "fail(a, f'no {b} here')", "fail(a, u'no %s here' % b, f)", "verified"),
        ("go(a)", "go(a, getattr(b, 'c'))", "go(a, b.c, getattr)", "verified"),
    ],
    ids=[
        "year",
        "month",
        "digit",
        "string",
        "dropped",
        "one-of-five",
        "same",
        "placeholder",
        "name",
    ],
)
def test_a_pick_that_sets_other_values(holds, upstream, old, new, picked, status, note):
    start = upstream.commit({"app.py": SETTINGS.format(old)})
    fix = upstream.commit({"app.py": SETTINGS.format(new)}, "Bump the setting")
    upstream.switch("release", start)
    upstream.commit({"app.py": SETTINGS.format(picked)}, "Bump the setting" + note.format(fix))
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == [status]


def modules(count, text):
    return {f"app{number:02}.py": f"NUMBER = {number}\n{text}" for number in range(count)}


def test_every_file_of_a_large_commit_is_read(holds, upstream):
    upstream.commit(modules(45, OLD))
    fix = upstream.commit(modules(45, GUARDED))
    later = [{"app44.py": GUARDED + "more = 1\n"}, {"app44.py": OLD + "more = 1\n"}]
    assert holds(fix, *release_each(upstream, "1.1", later)) == ["verified", "unchecked"]


def test_files_past_the_limit_must_be_as_the_commit_left_them(holds, upstream, monkeypatch):
    monkeypatch.setattr(patch, "MOST_FILES", 2)
    upstream.commit(modules(3, OLD))
    fix = upstream.commit(modules(3, GUARDED))
    later = [{"app00.py": GUARDED + "more = 1\n"}, {"app02.py": OLD + "more = 1\n"}]
    versions = release_each(upstream, "1.1", later)
    upstream.commit(modules(3, GUARDED) | modules(2, OLD), f"Undo\n\nThis reverts commit {fix}.")
    upstream.tag("v1.2.0")
    assert holds(fix, *versions, "1.2.0") == ["verified", "unchecked", "unchecked"]


def commit_entry(upstream, mode, oid, path, message):
    upstream.git("update-index", "--add", "--cacheinfo", f"{mode},{oid},{path}")
    upstream.git("commit", "-m", message)
    return upstream.git("rev-parse", "HEAD").strip()


@pytest.mark.parametrize("with_code", [False, True])
@pytest.mark.parametrize("path", ["vendor/parser", "tests/data"])
def test_a_submodule_must_stay_where_a_commit_put_it(holds, upstream, path, with_code):
    upstream.commit({"app.py": OLD})
    commit_entry(upstream, 160000, "a" * 40, path, "Add the parser")
    if with_code:
        (upstream.path / "app.py").write_text(GUARDED)
        upstream.git("add", "app.py")
    fix = commit_entry(upstream, 160000, "b" * 40, path, "Bump the parser")
    for number, pin in enumerate("bacb"):
        (upstream.path / "other.py").write_text(f"build = {number}\n")
        upstream.git("add", "other.py")
        commit_entry(upstream, 160000, pin * 40, path, f"Build {number}")
        upstream.tag(f"v1.1.{number}")
    expected = ["verified", "unchecked", "unchecked", "verified"]
    if with_code and path == "tests/data":
        expected = ["verified"] * 4
    assert holds(fix, "1.1.0", "1.1.1", "1.1.2", "1.1.3") == expected


def test_a_mode_that_is_put_back(holds, upstream):
    upstream.commit({"run.sh": "start\n"})
    (upstream.path / "run.sh").chmod(0o755)
    fix = upstream.commit({})
    versions = release_each(upstream, "1.1", [{"run.sh": "start now\n"}])
    (upstream.path / "run.sh").chmod(0o644)
    versions += release_each(upstream, "1.2", [{"run.sh": "start soon\n"}])
    assert holds(fix, *versions) == ["verified", "unchecked"]
