"""`kbgen changes` and `kbgen new --from`, on histories that squash, merge and backport."""

import json
from pathlib import Path

import jsonschema
import pytest

from kbgen.records.base import load_base
from tests.support.upstream import HOME, numbered

SCHEMAS = Path(__file__).parents[2] / "schema"
MARCH = ("--since", "2026-03-01", "--until", "2026-03-31")


def fits_schema(name, document):
    jsonschema.validate(document, json.loads((SCHEMAS / f"{name}.schema.json").read_text()))


@pytest.fixture
def ask(kb, upstream):
    return lambda *args: kb.run(*args, "--repo", f"widget={upstream.url}")


@pytest.fixture
def rows(ask):
    """The changes that the command lists, by title."""

    def by_title(*args):
        done = ask("changes", *args, "--format", "json")
        assert done.code == 0, done.out
        fits_schema("changes", done.json)
        return {row["title"]: row for row in done.json["changes"]}

    return by_title


def add(upstream, word, message, on=None):
    return upstream.commit({f"src/{word}.py": numbered(8, word)}, message, on=on)


@pytest.fixture
def squashed(upstream):
    """1.0.1 is cut from a branch and gets a pick. 1.1.0 is cut from main, after a preview."""
    commits = {"start": add(upstream, "start", "Start", "2026-02-01")}
    upstream.tag("v1.0.0")
    commits["fix"] = add(upstream, "fix", "Fix the leak (#2)", "2026-03-02")
    upstream.switch("1.0.x", "v1.0.0")
    commits["pick"] = upstream.pick(commits["fix"], "-x", on="2026-03-03")
    upstream.tag("v1.0.1")
    upstream.switch("main")
    commits["pool"] = add(upstream, "pool", "Add a pool (#3)", "2026-03-04")
    commits["oops"] = add(upstream, "oops", "Try sandboxing (#4)", "2026-03-05")
    commits["undo"] = upstream.revert(commits["oops"], 'Revert "Try it" (#5)', "2026-03-06")
    upstream.tag("v1.1.0-rc.1", on="2026-03-10")
    commits["late"] = add(upstream, "late", "Add an author field (#6)", "2026-03-20")
    upstream.tag("v1.1.0", on="2026-04-10")
    commits["next"] = add(upstream, "next", "Add the next thing (#7)", "2026-04-20")
    return commits


def test_each_change_has_its_channel_at_the_windows_end(squashed, rows):
    found = rows(*MARCH)
    assert {title: row["channel"] for title, row in found.items()} == {
        "Fix the leak": "tagged-release",
        "Add a pool": "preview-or-beta",
        "Try sandboxing": None,
        'Revert "Try it"': "preview-or-beta",
        "Add an author field": "main-unreleased",
    }
    fix = found["Fix the leak"]
    assert (fix["commit"], fix["pull"], fix["date"]) == (squashed["fix"], 2, "2026-03-02")
    assert (fix["picks"], fix["first_stable"]) == ([squashed["pick"]], "1.0.1")
    assert found["Try sandboxing"]["reverted_by"] == squashed["undo"]
    assert found["Add an author field"]["first_stable"] == "1.1.0"


def test_a_revert_after_the_window_or_a_reland_leaves_no_mark(upstream, squashed, rows):
    before = rows("--since", "2026-03-05", "--until", "2026-03-05")["Try sandboxing"]
    assert (before["channel"], before["reverted_by"]) == ("main-unreleased", None)
    again = upstream.pick(squashed["oops"], on="2026-05-01")
    assert rows("--since", "2026-03-05")["Try sandboxing"]["reverted_by"] is None
    assert rows("--since", "2026-05-01")["Try sandboxing"]["commit"] == again


def test_between_releases_what_the_first_had_by_a_pick_is_left_out(squashed, rows, ask):
    assert "Fix the leak" in rows("--from", "1.0.0", "--to", "1.1.0")
    later = rows("--from", "1.0.1", "--to", "1.1.0")
    assert [row["pull"] for row in later.values()] == [6, 5, 4, 3]
    assert [row["pull"] for row in rows("--from", "1.1.0").values()] == [7]
    listed = ask("changes", "--from", "1.0.1", "--to", "1.1.0", "--format=json").json["releases"]
    assert [(row["version"], row["channel"], row["date"]) for row in listed] == [
        ("1.1.0-rc.1", "preview-or-beta", "2026-03-10"),
        ("1.1.0", "tagged-release", "2026-04-10"),
    ]


@pytest.mark.parametrize(
    "window",
    [("--from", "1.0.0", "--to", "1.0.1"), ("--since", "2026-03-03", "--until", "2026-03-03")],
)
def test_a_backport_is_shown_as_its_original(squashed, rows, ask, window):
    assert "backported in 1.0.1" in ask("changes", *window).out
    (row,) = rows(*window).values()
    assert (row["commit"], row["backport"], row["date"]) == (squashed["fix"], True, "2026-03-03")


def test_a_merged_pull_request_is_one_change_and_a_merged_branch_is_not(upstream, rows):
    add(upstream, "start", "Start", "2026-02-01")
    upstream.switch("stable", "main")
    upstream.switch("topic", "main")
    add(upstream, "one", "First half", "2026-02-10")
    add(upstream, "two", "Second half", "2026-02-11")
    upstream.switch("stable")
    merge = upstream.merge("topic", "Merge pull request #8 from a/topic\n\nBoth halves")
    add(upstream, "direct", "Pushed directly")
    upstream.switch("main")
    upstream.merge("stable", "Merge pull request #9 from acme/stable", on="2026-03-05")
    upstream.switch("unmerged", "main")
    add(upstream, "idea", "An idea", "2026-03-06")
    upstream.switch("main")
    found = rows(*MARCH)
    assert {title: row["pull"] for title, row in found.items()} == {
        "Both halves": 8,
        "Pushed directly": None,
    }
    assert (found["Both halves"]["commit"], found["Both halves"]["date"]) == (merge, "2026-03-05")


def test_a_rebased_pull_request_is_one_change_and_a_pick_of_a_part_is_another(upstream, rows):
    add(upstream, "start", "Start", "2026-02-01")
    upstream.tag("v1.0.0")
    add(upstream, "one", "First half (#8)", "2026-03-02")
    last = add(upstream, "two", "Second half (#8)")
    assert [row["commit"] for row in rows(*MARCH).values()] == [last]
    upstream.switch("1.0.x", "v1.0.0")
    pick = upstream.pick(last, "-x")
    upstream.tag("v1.0.1")
    upstream.switch("main")
    (row,) = rows("--from", "1.0.0", "--to", "1.0.1").values()
    assert (row["commit"], row["channel"]) == (pick, "tagged-release")


def test_of_several_series_a_release_is_named_by_its_tag(upstream, rows):
    add(upstream, "start", "Start", "2026-02-01")
    upstream.tag("core-1.0.0")
    add(upstream, "one", "One", "2026-03-02")
    upstream.tag("util-0.7.0")
    assert rows(*MARCH)["One"]["first_stable"] == "util-0.7.0"


def test_cited_changes_are_marked_and_can_be_hidden(kb, upstream, squashed, rows):
    kb.finding(f"{HOME}/commit/{squashed['pick'][:9]}", id="by-pick")
    kb.finding(upstream.link(squashed["late"], "src/late.py", 1), fixed=[f"{HOME}/pull/3"], id="b")
    kb.finding(f"{HOME}/pull/4", id="gone", status="withdrawn")
    cited = {title: row["cited_by"] for title, row in rows(*MARCH).items() if row["cited_by"]}
    assert cited == {"Fix the leak": ["by-pick"], "Add a pool": ["b"]}
    assert rows(*MARCH, "--uncited").keys() == rows(*MARCH).keys() - cited.keys()


def test_watched_changes_come_first(kb, squashed, rows):
    kb.configure(watch={"paths": "fix.py", "words": ["Sandbox", "auth"]})
    assert [row["watched"] for row in rows(*MARCH).values()] == [
        ["Sandbox"],
        ["fix.py"],
        [],
        [],
        [],
    ]


@pytest.mark.parametrize("path", ["./src/fix.py", "src\\fix.py", "/src/f*", "**/fix.py"])
def test_a_watched_path_may_be_typed_in_several_ways(kb, upstream, rows, path):
    add(upstream, "start", "Start", "2026-02-01")
    add(upstream, "fix", "Watched", "2026-03-02")
    add(upstream, "other", "Not watched")
    kb.configure(watch={"paths": [path]})
    assert [title for title, row in rows(*MARCH).items() if row["watched"]] == ["Watched"]


@pytest.mark.parametrize(("path", "said"), [("!docs", "selects no"), ("[z-a]", "is not a pattern")])
def test_a_watched_path_that_selects_nothing_is_refused(kb, ask, path, said):
    kb.configure(watch={"paths": [path]})
    assert f'kbgen.yml:7: `paths`: "{path}" {said}' in ask("changes").err


@pytest.mark.parametrize("path", ["jobs.py", "moved/tasks.py"])
def test_a_change_to_a_cited_definition_comes_first(kb, upstream, rows, ask, path):
    def code(attempts=3, pause=1, comment=""):
        return (
            f"def retry(job):{comment}\n    attempts = {attempts}\n"
            "    for attempt in range(attempts):\n        job.run_with_timeout(seconds=30)\n\n\n"
            f"def wait(job):\n    job.sleep_until_ready(pause={pause})\n"
        )

    cited = upstream.commit({"jobs.py": code()}, on="2026-02-01")
    upstream.commit({"jobs.py": None, path: code()}, on="2026-02-02")
    upstream.commit({path: code(5)}, "Try more often", on="2026-03-02")
    upstream.commit({path: code(5, 2)}, "Edit another function")
    upstream.commit({path: code(5, 2, "  # Noted.")}, "Add a comment")
    kb.finding(upstream.link(cited, "jobs.py", 4), id="retries")
    kb.finding({"url": upstream.link(cited, "jobs.py", 8), "role": "context"}, id="aside")
    assert [(title, row["touches"]) for title, row in rows(*MARCH).items()] == [
        ("Try more often", ["retries"]),
        ("Add a comment", []),
        ("Edit another function", []),
    ]
    assert "may be unmarked" not in ask("changes", *MARCH).out
    kb.finding(upstream.link("main", path, 4), id="unpinned")
    assert "such as unpinned, may be unmarked" in ask("changes", *MARCH).out


def test_a_second_run_sees_a_push(upstream, squashed, rows):
    before = rows("--since", "2026-04-20")
    assert rows("--since", "2026-04-20") == before
    upstream.tag("v1.2.0", on="2026-05-01")
    assert before["Add the next thing"]["channel"] == "main-unreleased"
    assert rows("--since", "2026-04-20")["Add the next thing"]["channel"] == "tagged-release"


def test_it_starts_at_the_newest_finding_that_is_no_draft(kb, squashed, rows, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1776988800")  # 24 April 2026
    assert list(rows()) == ["Add the next thing"]
    kb.finding(f"{HOME}/pull/3", date="2026-03-20")
    kb.finding(f"{HOME}/pull/7", date="2026-04-21", status="draft", id="two")
    assert list(rows()) == ["Add the next thing", "Add an author field"]


def test_the_text(kb, squashed, ask):
    kb.configure(watch={"words": "pool"})
    kb.finding(f"{HOME}/pull/2", id="leak")
    short = {name: commit[:9] for name, commit in squashed.items()}
    assert (
        ask("changes", *MARCH).out
        == f"""\
widget, 2026-03-01 to 2026-03-31: 5 changes (1 stable, 2 preview, 1 unreleased, 1 reverted), 1 written up
  Released: 1.0.1 (2026-03-03) and 1.1.0-rc.1 (2026-03-10)
  {short["pool"]}  1.1.0-rc.1  Add a pool (#3)
      watched: pool
  {short["late"]}  unreleased  Add an author field (#6)
  {short["undo"]}  1.1.0-rc.1  Revert "Try it" (#5)
  {short["oops"]}  reverted    Try sandboxing (#4)
      reverted by {short["undo"]}
  {short["fix"]}  1.0.1       Fix the leak (#2)
      written up in leak

To write one up: kbgen new "THE CLAIM" --from COMMIT
"""
    )


def test_a_busy_week_is_cut_short_and_titles_stay_text(upstream, ask):
    for number in range(50):
        upstream.git("commit", "--allow-empty", "-qm", f"Change \x1b[2J{number}")
    brief = ask("changes", "--since", "2026-01-01").out
    assert "… and 5 more (--verbose" in brief and "\x1b" not in brief
    assert ask("changes", "--since", "2026-01-01", "-v").out.count("Change ") == 50


def test_a_source_that_cannot_be_read_is_no_quiet_week(kb, squashed, server):
    sources = {"widget": {"repo": HOME}, "paper": {"homepage": "https://example.org/"}}
    kb.configure({"sources": sources})
    command = ("changes", *MARCH, "--repo", f"widget={server.url}")
    done = kb.run(*command)
    assert done.code == 0 and "paper\n  It has no `repo`" in done.out
    server.stop()
    done = kb.run(*command)
    assert done.code == 3 and "widget\n  Could not be read: " in done.out
    assert "no changes" not in done.out and "No release" not in done.out
    assert kb.run(*command, "--format=json").json["sources"][0]["unread"]
    assert kb.run(*command, "--offline").code == 0
    assert kb.run("changes", "paper").code == 3


def test_a_copy_that_ends_before_the_window_is_no_quiet_week(kb, upstream, squashed, ask):
    assert ask("changes", "--since", "2026-06-01").code == 0
    local = ("--repo", f"widget={upstream.path}")
    stale = kb.run("changes", "--since", "2026-06-01", *local)
    assert stale.code == 3 and "ends on 20 April 2026, before the window" in stale.out
    assert "Upstream may have more" in kb.run("changes", "--since", "2026-04-01", *local).out


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["wigdet"], "did you mean `widget`?"),
        (["--from", "9.9"], "widget has no release 9.9"),
        (["--from", "1.1.0", "--to", "1.0.0"], "ends before it starts"),
        (["--since", "2026-04-01", "--until", "2026-03-01"], "ends before it starts"),
        (["--since", "03/04/2026"], "ambiguous"),
        (["--since", "2926-03-01"], "in the future"),
    ],
)
def test_a_wrong_window_is_refused(squashed, ask, args, said):
    done = ask("changes", *args)
    assert done.code == 2 and said in done.err


STARTS = {
    "a pick's release": ("fix", [], ("tagged-release", "2026-03-03", ("1.0.1",))),
    "a pull request": ("#3", [], ("tagged-release", "2026-04-10", ("1.1.0",))),
    "on a day": ("#3", ["--date=2026-03-15"], ("preview-or-beta", "2026-03-15", ("1.1.0-rc.1",))),
    "unreleased": (f"{HOME}/pull/7", [], ("main-unreleased", "2026-04-20", ())),
    "a release": ("1.0.1", [], ("tagged-release", "2026-03-03", ("1.0.1",))),
}


@pytest.mark.parametrize("start", STARTS)
def test_a_record_started_from_a_change_verifies(kb, squashed, ask, start):
    change, flags, expected = STARTS[start]
    flags = [*flags, "--half=capability", "--consequence=Use it.", "--publish", "--format=json"]
    made = ask("new", "A claim", "--from", squashed.get(change, change), *flags)
    fits_schema("new", made.json)
    assert (made.json["file"], made.json["missing"]) == ("findings/a-claim.md", [])
    (record,) = load_base(kb.root).records
    assert (record.meta.channel, str(record.meta.date), record.meta.versions) == expected
    checked = ask("verify", "--format=json")
    assert (checked.code, checked.rules) == (0, [])


def test_a_commit_tells_its_source_and_a_revert_is_noted(kb, squashed, ask):
    kb.configure({"sources": {"paper": {}, "widget": {"repo": HOME}}})
    made = ask("new", "--from", squashed["oops"][:9])
    assert f"reverted by {squashed['undo'][:12]}" in made.err
    assert "Still to fill in: `channel`, `half` and `consequence`." in made.out
    (record,) = load_base(kb.root).records
    assert (record.source, record.meta.title) == ("widget", "Try sandboxing")


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["abcdef0"], "no commit abcdef0 was found"),
        (["#99"], "merged pull request 99"),
        (["12"], "a pull request is '#12'"),
        (["#3", "--date", "2026-03-01"], "after 1 March 2026"),
        (["#3", "--kind", "guide"], "starts a finding"),
        (["https://github.com/other/repo/pull/1"], "not a declared source"),
    ],
)
def test_a_change_that_is_not_there_starts_nothing(kb, squashed, ask, args, said):
    done = ask("new", "A claim", "--from", *args)
    assert done.code == 2 and said in done.err and not load_base(kb.root).records
