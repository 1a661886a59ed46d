"""`trace` and `review` name the commits that changed a cited definition."""

import shlex
from types import SimpleNamespace

import pytest
from inline_snapshot import snapshot

MATCH = """\
package proxy

func (m domainMatch) match(host string) bool {
	host = strings.ToLower(host)
	return strings.HasSuffix(host, m.host)
}

func other() int {
	return 1
}
"""
FIRST = MATCH.replace("\thost = strings.ToLower(host)\n", "")
GUARDED = MATCH.replace("\thost =", "\tif isAddress(host) {\n\t\treturn false\n\t}\n\thost =")


@pytest.fixture
def history(kb, upstream):
    """The file moves on both sides of the cited release, and the fix is merged and picked."""
    began = upstream.commit({"old.go": FIRST}, "Match by suffix")
    upstream.tag("v0.9.0")
    upstream.commit({"old.go": None, "proxy.go": FIRST}, "Rename the file")
    lowered = upstream.commit({"proxy.go": MATCH}, "Ignore case")
    upstream.tag("v1.0.0")
    kb.finding({"url": upstream.link(lowered, "proxy.go", 5), "quote": "HasSuffix(host"})
    upstream.commit({"proxy.go": MATCH.replace("return 1", "return 2")}, "Edit a neighbour")
    upstream.commit(
        {"proxy.go": MATCH.replace("\treturn s", "\t// Suffix.\n\treturn s")}, "Comment"
    )
    upstream.commit({"proxy.go": MATCH}, "Back again")
    upstream.tag("v1.1.0")
    upstream.switch("topic", "main")
    fix = upstream.commit({"proxy.go": GUARDED}, "Never match an address")
    upstream.switch("main")
    upstream.merge("topic", "Merge pull request #4 from acme/topic")
    upstream.tag("v1.2.0")
    upstream.commit({"proxy.go": None, "net/hosts.go": GUARDED + "// More.\n"}, "Move the file")
    logged = upstream.commit({"net/hosts.go": GUARDED.replace("\thost =", "\tlog(host)\n\thost =")})
    upstream.tag("v1.3.0")
    upstream.switch("1.0.x", "v1.0.0")
    pick = upstream.pick(fix, "-x")
    upstream.tag("v1.0.1")
    upstream.switch("unmerged", "v1.1.0")
    upstream.commit({"proxy.go": FIRST}, "An experiment")
    upstream.switch("main")

    def run(*args):
        return kb.run(*args, "--repo", f"widget={upstream.url}")

    return SimpleNamespace(began=began, lowered=lowered, fix=fix, pick=pick, logged=logged, run=run)


def test_only_the_commits_that_changed_the_definition_nearest_first(history):
    result = history.run("trace", "one", "--format=json")
    rows = [(r["direction"], r["commit"], r["picks"], r["releases"]) for r in result.json["trace"]]
    assert (result.code, rows) == (
        0,
        [
            ("later", history.fix, [history.pick], ["v1.0.1", "v1.2.0"]),
            ("later", history.logged, [], ["v1.3.0"]),
            ("earlier", history.lowered, [], ["v1.0.0"]),
            ("earlier", history.began, [], ["v0.9.0"]),
        ],
    )


def test_the_printed_commands_record_the_range(kb, history):
    before = (kb.root / "findings/one.md").read_bytes()
    lines = history.run("trace", "one").out.splitlines()
    assert (kb.root / "findings/one.md").read_bytes() == before
    commands = [line.partition(": kbgen ")[2] for line in lines if ": kbgen " in line]
    for command in (commands[0], commands[-1]):
        assert history.run(*shlex.split(command)).code == 0
    assert history.run("applies").out.splitlines()[1] == (
        "  0.9.0 to 1.0.0, 1.1.0: applies. Fixed in 1.0.1 and 1.2.0."
    )
    assert history.run("review", "--check").code == 0


def test_review_names_the_first_release_that_changed_and_its_commit(history, upstream):
    upstream.git("tag", "-d", "v1.0.1")
    assert history.run("review").out == snapshot("""\
one: The widget retries
  1.2.0: probably applies: the cited lines or their quotes are there, but the code around them changed
  What changed since 1.1.0, where it applies:
  findings/one.md:9: proxy.go:5: domainMatch.match changed, now proxy.go:3-9
    | @@ -3,4 +3,7 @@
    |  func (m domainMatch) match(host string) bool {
    | +   if isAddress(host) {
    | +       return false
    | +   }
    |     host = strings.ToLower(host)
    |     return strings.HasSuffix(host, m.host)
    |  }
  Changed by 767dda8 Never match an address (1 January 2026; first in 1.2.0)
    If this is the fix: kbgen cite --fixed 767dda8821f9 --into one
  If it applies:  kbgen review one --at 1.2.0 --result applies
  If it is fixed: kbgen review one --at 1.2.0 --result fixed

1 finding to review.
""")
    assert "changed by " + history.fix[:7] in history.run("review", "--format=github").out
    history.run("review", "one", "--at=1.2.0", "--result=applies")
    (item,) = history.run("review", "--format=json").json["review"]
    assert (item["since"], item["release"]) == ("v1.2.0", "v1.3.0")
    assert [commit["commit"] for commit in item["commits"]] == [history.logged]


def test_a_removal_is_a_change_and_so_is_a_second_attempt(kb, history, upstream):
    upstream.commit({"net/hosts.go": "package proxy\n"}, "Drop matching")
    upstream.commit({"net/hosts.go": GUARDED}, "Never match an address")
    rows = history.run("trace", "--format=json").json["trace"]
    removed, again = [row for row in rows if row["direction"] == "later"][2:]
    assert (removed["subject"], removed["releases"]) == ("Drop matching", [])
    assert "-\treturn strings.HasSuffix(host, m.host)" in removed["diff"].split("\n")
    assert again["commit"] == upstream.head


def test_a_history_that_was_not_read_is_not_a_quiet_one(kb, history, server):
    server.stop()
    result = kb.run("trace", "--repo", f"widget={server.url}")
    assert result.code == 3
    assert "Not traced in full" in result.out
    assert "no commit changed it" not in result.out
