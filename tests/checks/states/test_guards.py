"""Fixes that add a check and leave the cited line alone."""

from types import SimpleNamespace

import pytest

from tests.checks.states.histories import link, review

OPEN = """\
def read(self, name):
    path = join(self.root, name)
    log.debug("reading %s", path)
    with open(path) as file:
        return file.read()


def size(self):
    return len(os.listdir(self.root))
"""
GUARD = "    if not path.startswith(self.root):\n        raise ValueError(name)\n"
GUARDED = OPEN.replace("    log.debug", GUARD + "    log.debug")
OLDER = OPEN.replace('log.debug("reading %s", path)', "self.reads += 1")


@pytest.fixture
def release(upstream):
    def make(version, text=None, on=None):
        files = {"VERSION": version}
        if text:
            files["store.py"] = text
        commit = upstream.commit(files, on=on)
        upstream.tag(f"v{version}")
        return commit

    return make


@pytest.fixture
def store(upstream, release):
    """1.0.0 has an older form of the function, 2.0.0 is cited, and 2.0.1 has the guard."""
    release("1.0.0", OLDER)
    pin = release("2.0.0", OPEN, on="2026-02-01")
    fix = upstream.commit({"store.py": GUARDED}, "Stay inside the root", on="2026-04-01")
    release("2.0.1")
    cited = {"url": upstream.link(pin, "store.py", 4), "quote": "with open(path)"}
    return SimpleNamespace(cited=cited, fix=link(fix))


@pytest.mark.parametrize("field", [{"fixed": "2.0.1"}, {"reviews": [review("2.0.1", "fixed")]}])
def test_a_fixed_version_does_not_speak_for_a_release_that_lost_its_guard(
    states, store, release, field
):
    release("2.1.0", GUARDED.replace("log.debug", "trace"))
    helper = f"\n\ndef check(self, path, name):\n{GUARD}"
    release("2.2.0", GUARDED.replace(GUARD, "    self.check(path, name)\n") + helper)
    release("2.3.0", OPEN.replace("log.debug", "trace"))
    found = states(store.cited, **field)
    assert [found["2.1.0"], found["2.2.0"], found["2.3.0"]] == [*["fixed/stated"] * 2, "unknown"]
    assert "not what 2.0.1 added" in states.messages["2.3.0"]


def test_one_review_settles_a_guard_that_was_replaced(states, store, release):
    release("2.1.0", GUARDED.replace(GUARD, "    sandbox.confine(path)\n"))
    release("2.2.0")
    assert states(store.cited, fixed="2.0.1")["2.2.0"] == "unknown"
    found = states(store.cited, fixed="2.0.1", reviews=[review("2.1.0", "fixed")])
    assert found["2.2.0"] == "fixed/stated"


@pytest.mark.parametrize("old", [OPEN, OLDER], ids=["same-code", "older-code"])
@pytest.mark.parametrize("record", ["cited", "commit"])
def test_a_guard_that_was_written_afresh_on_an_old_line_is_named(
    states, upstream, store, release, old, record
):
    upstream.switch("1.0.x", "v1.0.0")
    release("1.0.1", old, on="2026-03-01")
    release("1.0.2", old.replace("len(os", "sum(os"), on="2026-03-20")
    release(
        "1.0.3", old.replace("    path =", '    assert ".." not in name\n    path ='), "2026-04-02"
    )
    release("1.0.4", on="2026-06-01")
    if record == "cited":
        found = states(store.cited, introduced="0", fixed="2.0.1")
    else:
        found = states(introduced="0", fixed=store.fix)
    assert (found["1.0.3"], found["1.0.4"]) == ("unknown", "unknown")
    (warning,) = states.result.json["diagnostics"]
    assert warning["rule"] == "fix-unlisted"
    assert warning["message"].startswith("unknown in 1.0.3 to 1.0.4:")


def test_an_edit_to_another_function_is_no_backport(states, upstream, store, release):
    upstream.switch("1.0.x", "v1.0.0")
    release("1.0.1", OPEN, on="2026-03-01")
    release("1.0.2", OPEN.replace("len(os", "sum(os"), on="2026-04-02")
    assert states(introduced="0", fixed=store.fix)["1.0.2"] == "applies/commit"
    assert states.rules == []


def test_a_start_that_changes_no_code_clears_nothing(states, upstream, release):
    release("1.0.0", OLDER)
    start = release("1.1.0", OPEN)
    readme = upstream.commit({"README.md": "Stores files.\n"})
    release("1.2.0")
    assert states(introduced=link(readme))["1.1.0"] == "unknown"
    assert states(introduced=link(start))["1.0.0"] == "not-yet/commit"


def test_a_start_that_left_the_cited_code_alone_needs_a_review(states, upstream, release):
    release("1.0.0", OLDER)
    release("1.1.0", OPEN)
    cited = upstream.link(release("1.2.0"), "store.py", 4)
    assert states(cited, introduced="1.1.0")["1.0.0"] == "not-yet/stated"
    assert states(cited, introduced="1.2.0")["1.0.0"] == "unknown"
    found = states(cited, introduced="1.2.0", reviews=[review("1.1.0", "not-yet")])
    assert found["1.0.0"] == "not-yet/stated"


def test_a_guard_that_was_lost_or_switched_off_is_not_held(states, store, release):
    other_log = 'log.debug("reading %s", path)', "self.count()"
    release("2.1.0", GUARDED.replace(*other_log))
    release("2.2.0", GUARDED.replace(GUARD, f'    """\n{GUARD}    """\n'))
    release("2.3.0", GUARDED)
    release("2.4.0", OPEN.replace(*other_log))
    found = states(introduced="0", fixed=store.fix)
    fixed = [version for version, state in found.items() if state.startswith("fixed")]
    assert fixed == ["2.0.1", "2.1.0", "2.3.0"]


@pytest.mark.parametrize(
    ("path", "old", "new", "kept", "lost"),
    [
        (
            "copy.c",
            "int copy(int n)\n{\n\tmemcpy(target, source, n);\n}\n",
            "int copy(int n)\n{\n\tif (n > MOST)\n\t\treturn -1;\n\tmemcpy(target, source, n);\n}\n",
            ("\tif", "/*\nToo long.\n*/\n\tif"),
            ("\tif (n > MOST)\n\t\treturn -1;\n", "/*\n\tif (n > MOST)\n\t\treturn -1;\n*/\n"),
        ),
        (
            "settings.py",
            "RETRY_LIMIT = 40\nVERIFY_TLS = False\nTIMEOUT_SECONDS = 3\n",
            "RETRY_LIMIT = 40\nVERIFY_TLS = True\nTIMEOUT_SECONDS = 3\n",
            (" = True", ": bool = True"),
            (" = True", ": bool = False"),
        ),
    ],
)
def test_a_fix_that_was_undone_in_other_words_is_not_held(
    states, upstream, path, old, new, kept, lost
):
    commits = []
    for minor, text in enumerate([old, new, new.replace(*kept), new.replace(*lost)]):
        commits.append(upstream.commit({path: text}))
        upstream.tag(f"v1.{minor}.0")
    found = states(introduced="0", fixed=link(commits[1]))
    assert found["1.2.0"] == "fixed/commit"
    assert not found["1.3.0"].startswith("fixed")


def test_a_release_with_both_commits_of_a_fix_is_fixed(states, upstream, release):
    write = "def write(name):\n    target = join(ROOT, name)\n    return open(target, 'w')\n"
    upstream.commit({"writer.py": write})
    release("1.0.0", OPEN)
    first = release("1.1.0", GUARDED)
    second = upstream.commit({"writer.py": write.replace("join", "safe_join")})
    release("1.2.0")
    fixed = [link(first), link(second)]
    found = states(introduced="0", fixed=fixed)
    assert (found["1.1.0"], found["1.2.0"]) == ("unknown", "fixed/commit")
    found = states(introduced="0", fixed=fixed, reviews=[review("1.1.0")])
    assert (found["1.1.0"], found["1.2.0"]) == ("applies/review", "fixed/commit")


def test_listing_only_the_backport_does_not_accuse_a_higher_line(states, upstream, store, release):
    upstream.switch("1.0.x", "v1.0.0")
    release("1.0.1", OPEN)
    backport = release(
        "1.0.2", OPEN.replace("    path =", '    assert ".." not in name\n    path =')
    )
    found = states(store.cited, fixed=link(backport))
    assert (found["2.0.0"].partition("/")[0], found["2.0.1"]) == ("applies", "unknown")
    assert states.rules == [("fix-unlisted", "warning")]
