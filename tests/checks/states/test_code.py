"""States that rest on the cited code, on reviews, on probes and on cited changes."""

import hashlib
import json

import pytest

import kbgen
from tests.checks.states.histories import review
from tests.support.upstream import HOME, numbered

PASSAGE = "def call(job):\n    limit = 4\n    run(job, limit)\n    record(job)\n"
EDITED = PASSAGE.replace("record(job)", "record(job, when=now())")
REWRITTEN = EDITED.replace("limit = 4", "limit = 40")
AGAIN = REWRITTEN.replace("run(job, limit)", "run(job, limit, retry)")


def source(passage, top=""):
    return top + numbered(9, "above") + passage + numbered(9, "below")


@pytest.fixture
def releases(upstream):
    """Tags 1.0, 1.1 and so on with these contents of `f`, and cites the passage in the first."""

    def make(*contents):
        commits = []
        for minor, content in enumerate(contents):
            commits.append(
                upstream.commit(content if isinstance(content, dict) else {"f": content})
            )
            upstream.tag(f"v1.{minor}")
        make.pin = commits[0]
        return {"url": upstream.link(commits[0], "f", 10, 13), "quote": "limit = 4"}

    return make


def test_same_edited_and_missing_code(states, releases):
    contents = source(PASSAGE), source(PASSAGE, "moved down\n"), source(EDITED), source(REWRITTEN)
    receipt = releases(*contents, source(""))
    assert [*states(receipt).values()] == [*["applies/code"] * 2, "likely/code", *["unknown"] * 2]
    assert states(receipt["url"])["1.2"] == "unknown"


def test_a_release_between_two_that_apply_is_likely_only_if_it_was_not_read(
    kb, states, releases, index
):
    receipt = releases(source(PASSAGE), source(REWRITTEN), source(PASSAGE), source(REWRITTEN))
    kb.configure(package="pkg:pypi/widget")
    index.publish("1.1.5", {"other": "x\n"})
    assert states(receipt) == {
        "1.0": "applies/code",
        "1.1": "unknown",
        "1.1.5": "likely/between",
        "1.2": "applies/code",
        "1.3": "unknown",
    }


def test_a_search_must_give_the_same_result(states, releases):
    receipt = releases(source(PASSAGE), {"g": "calm\n"}, {"g": "backoff\n"}, {"h": "x\n"})
    searches = [{"pattern": "backoff", "at": releases.pin, "expect": "none"}]
    assert [*states(receipt, searches=searches).values()] == [
        *["applies/code"] * 2,
        *["unknown"] * 2,
    ]
    assert states.messages["1.2"] == "a search gives another result there"
    assert states(searches=searches, reviews=[review("1.2")])["1.3"] == "applies/code"


def test_one_review_settles_every_release_with_the_same_code(states, releases):
    later = source(REWRITTEN), source(REWRITTEN, "moved down\n"), source(AGAIN)
    receipt = releases(source(PASSAGE), *later)
    found = states(receipt, reviews=[review("1.2", model_labelled=True)])
    assert [*found.values()] == ["applies/code", "applies/code", "applies/review", "unknown"]
    assert all("model-labelled" in states.messages[version] for version in ("1.1", "1.2"))


def test_a_review_says_nothing_of_other_releases_once_the_file_is_gone(states, releases):
    receipt = releases(source(PASSAGE), {"f": None, "g": "elsewhere\n"}, {"g": "mended\n"})
    assert [*states(receipt, reviews=[review("1.1")]).values()][1:] == ["applies/review", "unknown"]


def test_a_fixed_review_speaks_for_later_releases_and_the_newest_review_wins(states, releases):
    receipt = releases(*(source(PASSAGE, f"{n}\n" * bool(n)) for n in range(3)))
    reviews = [review("1.1", "fixed", date="2026-07-01"), review("1.1")]
    assert [*states(receipt, reviews=reviews).values()] == [
        "applies/code",
        "fixed/review",
        "fixed/stated",
    ]


def test_versions_count_unless_their_check_fails(states, releases):
    receipt = releases(source(PASSAGE), source(REWRITTEN), {"f": None})
    found = states(receipt, versions=["1.1", "1.2"])
    assert (found["1.1"], found["1.2"]) == ("applies/stated", "unknown")


def test_from_introduced_up_to_the_pin(states, releases, upstream):
    releases(source(AGAIN), source(REWRITTEN), source(PASSAGE), source(REWRITTEN))
    url = upstream.link(upstream.git("rev-parse", "v1.2^{}"), "f", 10, 13)
    assert [*states(url, introduced="1.1").values()] == [
        "not-yet/stated",
        "applies/stated",
        "applies/code",
        "unknown",
    ]


def test_an_unchecked_receipt_is_left_out_and_a_failed_one_is_not(states, releases, upstream):
    receipt = releases(source(PASSAGE))
    unread = upstream.link(upstream.fork({"g": "x\n"}), "g", 1)
    assert states(receipt, unread) == {"1.0": "applies/code"}
    assert "leaving out 1 receipt" in states.messages["1.0"]
    assert states(receipt, upstream.link(releases.pin, "nowhere", 1)) == {"1.0": "unknown"}


@pytest.mark.parametrize("half", ["defect", "both", None, "capability"])
def test_a_cited_commit_clears_earlier_releases_only_of_a_capability(
    states, releases, upstream, half
):
    releases(source(PASSAGE), source(REWRITTEN), {"g": "x\n"})
    change = f"{HOME}/commit/{upstream.git('rev-parse', 'v1.1^{}')}"
    found = [*states(change, half=half, status="imported").values()]
    assert [row["change"] for row in states.result.json["applies"]] == ["lacks", "has", "has"]
    if half == "capability":
        assert (found, states.rules) == (["not-yet/commit", *["included/commit"] * 2], [])
    else:
        assert (found, states.rules[-1]) == (["unknown"] * 3, ("defect-unplaced", "warning"))
    assert (
        states(change, f"{HOME}/commit/{upstream.head}", half=half, status="imported")["1.1"]
        == "unknown"
    )


@pytest.mark.parametrize("ref", ["v1.1", "v1.1^{}"])
def test_a_link_to_the_whole_repository_clears_no_earlier_release(states, releases, upstream, ref):
    releases(source(PASSAGE), source(REWRITTEN))
    name = upstream.git("rev-parse", ref) if "^" in ref else ref
    assert states(f"{HOME}/tree/{name}") == {"1.0": "unknown", "1.1": "unknown"}


def test_a_cited_tag_says_nothing_of_its_previews_or_of_later_patches_to_older_lines(
    states, releases, upstream
):
    releases(source(PASSAGE))
    for tag in ("v2.0rc1", "v2.0", "v2.1"):
        upstream.commit({"VERSION": tag})
        upstream.tag(tag)
    upstream.switch("old", "v1.0")
    upstream.commit({"VERSION": "patch"})
    upstream.tag("v1.0.1")
    assert states(f"{HOME}/releases/tag/v2.0", half="capability") == {
        "1.0": "not-yet/commit",
        "1.0.1": "unknown",
        "2.0rc1": "unknown",
        "2.0": "included/commit",
        "2.1": "included/commit",
    }


@pytest.mark.parametrize("status", ["draft", "withdrawn"])
def test_only_current_findings_have_states(states, releases, status):
    assert states(releases(source(PASSAGE)), status=status) == {}


def test_chosen_versions_get_the_same_answers_and_an_unknown_one_gets_none(kb, releases, upstream):
    kb.finding(releases(source(PASSAGE), source(EDITED)))
    repos = {"widget": upstream.url}
    every = list(kbgen.applies(kb.root, repos=repos).applies)
    one, other = kbgen.applies(kb.root, ["v1.1.0", "1.7"], repos=repos).applies
    assert (one, one.release, one.state) == (every[1], "v1.1", "likely")
    assert (other.version, other.state, other.ground) == ("1.7", "unknown", None)


def test_the_review_list_can_be_emptied(kb, releases, upstream, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    receipt = releases(source(PASSAGE), source(REWRITTEN), source(AGAIN))
    kb.finding(receipt, id="mild", severity="low")
    kb.finding(receipt, id="worst", severity="critical", reviews=[review("1.1")])

    def run(*args):
        return kb.run("review", "--repo", f"widget={upstream.url}", *args)

    assert (run().code, run("--check").code) == (0, 1)
    worst, mild = run("--format=json").json["review"]
    assert [(item["finding"], item["since"]) for item in (worst, mild)] == [
        ("worst", "v1.1"),
        ("mild", "v1.0"),
    ]
    assert (worst["version"], mild["version"]) == ("1.2", "1.1")
    assert "+    limit = 40" in mild["differences"][0]["diff"]
    assert "+    limit = 40" not in worst["differences"][0]["diff"]
    assert "::warning file=findings/worst.md" in run("--format=github").out
    assert run("worst", "--at", "1.20", "--result", "applies").code == 2
    before = (kb.root / "findings/mild.md").read_text()
    assert "+reviews:" in run("mild", "--at", "1.1", "--result", "fixed", "--dry-run").out
    assert (kb.root / "findings/mild.md").read_text() == before
    assert run("mild", "--at", "v1.1", "--result", "fixed").out.startswith(
        "Recorded in findings/mild.md: it is fixed in 1.1.\n1.0: applies. Fixed in 1.1."
    )
    run("worst", "--at", "1.2", "--result", "applies", "--note", "Only a flag: retry")
    assert run("--check").code == 0


def test_an_outage_does_not_empty_the_review_list(kb, releases, server):
    kb.finding(releases(source(PASSAGE), source(REWRITTEN)))
    server.stop()
    result = kb.run("review", "--check", "--repo", f"widget={server.url}")
    assert result.code == 3
    assert "The releases of widget could not be read" in result.out


def test_the_review_list_looks_at_the_newest_stable_release_and_at_a_live_preview(
    kb, releases, upstream
):
    def release(tag, passage):
        upstream.commit({"f": source(passage), "VERSION": tag})
        upstream.tag(tag)
        listed = kb.run("review", "--format=json", "--repo", f"widget={upstream.url}").json
        return [(item["version"], item["since"]) for item in listed["review"]]

    kb.finding(releases(source(PASSAGE)))
    assert release("v3.0a1", REWRITTEN) == [("3.0a1", "v1.0")]
    assert release("v1.1", PASSAGE) == []
    assert release("v3.0a2", PASSAGE) == []
    assert release("v1.1.1", REWRITTEN) == [("1.1.1", "v1.1")]


def test_a_review_that_contradicts_the_record_is_reported_at_once(kb, releases, upstream):
    kb.finding(releases(source(PASSAGE), source(REWRITTEN)), fixed="1.1")
    adding = ("review", "one", "--at", "1.1", "--result", "applies")
    assert "error[range-invalid]" in kb.run(*adding, "--repo", f"widget={upstream.url}").out


def test_one_version_lists_the_worst_first_and_says_what_is_left_out(kb, releases, upstream):
    receipt = releases(source(PASSAGE), source(PASSAGE, "moved down\n"))
    kb.finding(receipt, id="a", reviews=[review("1.1", "fixed")], severity="critical")
    kb.finding(receipt, id="b", severity="low")
    kb.finding(receipt, upstream.link(upstream.fork({"g": "x\n"}), "g", 1), id="c", severity="high")
    kb.finding(receipt, id="d", status="draft")

    def at(version):
        return kb.run("applies", "--at", version, "--repo", f"widget={upstream.url}")

    lines = at("1.1").out.splitlines()
    assert [line[0] for line in lines if "The widget retries" in line] == ["c", "b", "a"]
    assert lines[-3:] == [
        "1 check could not be made; `kbgen verify` says why.",
        "Leaving out 1 draft: only published findings have states.",
        "3 findings at 1.1: applies 2, fixed 1.",
    ]
    assert "no release 1.9 of widget is known; the highest is 1.1" in at("1.9").out
    assert at("").code == 2


def test_a_probe_decides_its_version_and_disputes_a_fix_there(kb, states, releases, index):
    receipt = releases(source(PASSAGE), source(REWRITTEN))
    kb.configure(package="pkg:pypi/widget")
    index.publish("1.1", {"f": source(REWRITTEN)})
    script = kb.write("findings/p.py", "print(2)\n")
    probes = [{"script": "p.py", "expect": {"sends": 2}}]
    saved = {
        "format": 1,
        "script": "p.py",
        "sha256": {"p.py": hashlib.sha256(script.read_bytes()).hexdigest()},
        "date": "2026-06-01",
        "overrides": [],
        "versions": {"widget": "1.1"},
        "packages": {},
        "expected": {"sends": "2"},
        "observed": {"sends": 2},
    }
    kb.write("findings/one.probes/p.json", json.dumps(saved))
    assert states(receipt, probes=probes)["1.1"] == "applies/probe"
    assert states(receipt, probes=probes, fixed="1.1")["1.1"] == "unknown"
    assert set(states.rules) == {("range-invalid", "warning"), ("range-disputed", "warning")}
    assert states(receipt, probes=probes, reviews=[review("1.1", "fixed")])["1.1"] == "unknown"
    assert "a probe reproduced it" in states.messages["1.1"]
    script.write_text("print(3)\n")
    assert states(receipt, probes=probes)["1.1"] == "unknown"
