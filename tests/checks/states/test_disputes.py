"""Releases that must not be called fixed or unaffected, beside near ones that must."""

import pytest

from tests.checks.states.histories import BROKEN, CLEAN, MENDED, MENDED_OTHERWISE, link, review
from tests.support.upstream import HOME

PAGE = "https://example.org/advisory"
REVERT = 'Revert "Check the host (#7)"'


@pytest.fixture
def cited(upstream, history):
    """The defect's lines in 2.0.0."""
    return upstream.link(upstream.git("rev-parse", "v2.0.0^{}"), "client.py", 9, 12)


def pick(found, *versions):
    return [found[version] for version in versions]


def test_a_review_from_before_a_revert_does_not_clear_the_releases_after_it(
    states, upstream, history
):
    upstream.revert(history.fix_id, REVERT)
    history.release("v2.1.1")
    history.release("v2.1.2", {"client.py": MENDED_OTHERWISE})
    history.release("v2.1.3")
    found = states(fixed=history.fix, reviews=[review("2.1.0", "fixed")])
    assert pick(found, "2.1.1", "2.1.3") == ["applies/commit", "unknown"]
    found = states(fixed=[history.fix, "2.1.0"], reviews=[review("2.1.2", "fixed")])
    assert pick(found, "2.1.1", "2.1.2", "2.1.3") == ["unknown", "fixed/review", "fixed/stated"]


def test_one_review_settles_the_releases_in_which_the_fix_was_reverted(
    states, upstream, history, cited
):
    upstream.revert(history.fix_id, REVERT)
    history.release("v2.2.0")
    history.release("v2.3.0")
    found = states(cited, fixed={"url": history.fix, "version": "2.0.1"}, reviews=[review("2.2.0")])
    assert pick(found, "2.1.0", "2.3.0") == ["fixed/commit", "applies/commit"]
    assert states.rules == []


def test_the_first_part_of_a_fix_does_not_stand_for_a_reverted_second(states, upstream, history):
    second = upstream.commit({"other.py": "refuse_every_redirect(to=any_host)\n"}, "The rest")
    upstream.revert(second, 'Revert "The rest"')
    history.release("v2.2.0")
    assert states(fixed=[history.fix, link(second)])["2.2.0"] == "unknown"


def test_a_second_attempt_stands_for_a_reverted_first(states, upstream, history):
    upstream.revert(history.fix_id, REVERT)
    history.release("v2.2.0")
    again = upstream.commit({"client.py": MENDED_OTHERWISE})
    history.release("v2.3.0")
    found = states(fixed=[history.fix, link(again)])
    assert pick(found, "2.2.0", "2.3.0") == ["applies/commit", "fixed/commit"]


def test_a_backport_of_only_the_first_part(states, upstream, history):
    rest = upstream.commit({"client.py": MENDED.replace("log_request(token)", "log_request()")})
    history.release("v2.2.0")
    assert states(fixed=[history.fix, link(rest), "2.2.0"])["1.1.2"] == "unknown"
    assert states(fixed=[history.fix, link(rest)])["1.1.2"] == "unknown"
    assert ("range-disputed", "warning") in states.rules


@pytest.mark.parametrize("field", ["fixed", "reviews"])
def test_a_fix_for_an_older_line_does_not_clear_a_line_that_was_already_out(states, history, field):
    history.release("v2.1.1")
    history.release("v3.0.0")
    fields = {"fixed": "1.1.2"} if field == "fixed" else {"reviews": [review("1.1.2", "fixed")]}
    found = states(PAGE, **fields)
    assert pick(found, "2.0.0", "2.1.1", "3.0.0") == ["unknown", "unknown", "fixed/stated"]
    fields["reviews"] = [*fields.get("reviews", ()), review("2.0.0")]
    assert pick(states(PAGE, **fields), "2.0.0", "3.0.0") == ["applies/review", "unknown"]
    assert states.result.code == 0


def test_an_old_preview_does_not_put_its_whole_line_in_doubt(states, history):
    for tag in ("v3.0.0a1", "v2.1.1", "v3.0.0"):
        history.release(tag)
    assert pick(states(PAGE, fixed="2.1.1"), "3.0.0a1", "3.0.0") == ["unknown", "fixed/stated"]


def test_a_version_that_was_never_released_does_not_clear_what_precedes_the_fix(states, history):
    found = states(fixed={"url": history.fix, "version": "2.0.0rc5"})
    assert pick(found, "2.0.0", "2.0.1") == ["applies/commit", "fixed/commit"]


def test_a_fixed_version_that_cannot_be_read_may_be_the_highest(states, history):
    found = states(PAGE, fixed=["2.0.1", "2.1.5-enterprise-edition"])
    assert pick(found, "2.0.1", "2.1.0") == ["fixed/stated", "unknown"]


def test_a_commit_that_whole_lines_had_before_the_fixed_version_does_not_clear_them(
    states, history
):
    history.release("v3.0.0")
    found = states(fixed={"url": history.fix, "version": "3.0.0"})
    assert pick(found, "2.0.1", "2.1.0", "3.0.0") == ["unknown", "unknown", "fixed/commit"]
    # As when a patch release is merged forward.
    assert states(fixed={"url": history.fix, "version": "2.1.0"})["2.0.1"] == "fixed/commit"


def test_a_fixed_review_of_a_release_from_before_the_defect(states, history, cited):
    found = states(cited, reviews=[review("1.0.0", "fixed")])
    assert pick(found, "1.0.0", "1.1.0", "2.0.0") == ["fixed/review", "unknown", "unknown"]
    found = states(PAGE, introduced="1.1.0", reviews=[review("1.0.0", "fixed")])
    assert (found["2.0.0"], states.rules[-1]) == ("unknown", ("range-invalid", "error"))


def test_an_introduced_that_is_after_every_fix_clears_nothing(states, history):
    assert states(introduced="2.1.0", fixed=history.fix)["2.0.0"] == "unknown"
    assert {*states(introduced=history.fix, fixed=history.fix).values()} == {"unknown"}
    assert states(PAGE, introduced="1.1.0", fixed=["1.0.0", "2.0.1"])["1.0.0"] == "not-yet/stated"


def test_previews_and_backports_of_the_version_where_it_began(states, upstream):
    def release(tag, content):
        upstream.commit({"client.py": content, "VERSION": tag})
        upstream.tag(tag)

    for tag, content in (("v1.0.0", CLEAN), ("v2.0.0a1", CLEAN), ("v2.0.0rc1", BROKEN)):
        release(tag, content)
    release("v2.0.0", BROKEN)
    cited = upstream.link(upstream.head, "client.py", 9, 12)
    fix = link(upstream.commit({"client.py": MENDED}))
    upstream.switch("1.0.x", "v1.0.0")
    release("v1.0.1", CLEAN)
    release("v1.0.2", BROKEN)
    for found in (states(cited, introduced="2.0"), states(introduced="2.0", fixed=fix)):
        assert pick(found, "1.0.0", "1.0.1", "2.0.0a1") == ["not-yet/stated"] * 3
        assert pick(found, "1.0.2", "2.0.0rc1") == ["unknown"] * 2
    # Lines that were always there dispute `introduced`, until one review says that it is right.
    older = upstream.link(upstream.git("rev-parse", "v2.0.0^{}"), "client.py", 1, 4)
    assert states(older, introduced="2.0")["1.0.0"] == "unknown"
    found = states(older, introduced="2.0", reviews=[review("2.0.0a1", "not-yet")])
    assert found["1.0.0"] == "not-yet/stated"


@pytest.mark.parametrize(
    "fields",
    [
        {"fixed": "2.0.1"},
        {"fixed": "commit"},
        {"reviews": [review("2.0.0")]},
        {"introduced": "2.0"},
    ],
)
def test_a_release_that_lacks_a_cited_fix_is_not_unaffected(states, upstream, history, fields):
    fields = {name: history.fix if value == "commit" else value for name, value in fields.items()}
    for receipt in (f"{HOME}/pull/7", f"{HOME}/releases/tag/v2.0.1"):
        found = states(receipt, **fields)
        assert "not-yet/commit" not in found.values()


def test_a_cited_change_from_before_the_end_is_where_a_capability_began(states, history):
    found = states(history.start, fixed="2.0.1", half="capability")
    assert pick(found, "1.0.0", "2.0.0") == ["not-yet/commit", "included/commit"]
    assert states(history.fix, fixed="2.0.1", half="capability")["1.0.0"] == "unknown"


@pytest.mark.parametrize("field", ["fixed", "reviews"])
def test_cited_code_that_comes_back_after_a_fixed_version(states, upstream, history, cited, field):
    history.release("v2.2.0", {"client.py": BROKEN})
    history.release("v2.3.0")
    fields = {"fixed": "2.0.1"} if field == "fixed" else {"reviews": [review("2.0.1", "fixed")]}
    assert pick(states(cited, **fields), "2.1.0", "2.3.0") == ["fixed/stated", "unknown"]
    fields["reviews"] = [*fields.get("reviews", ()), review("2.2.0", "fixed")]
    assert states(cited, **fields)["2.3.0"] == "fixed/stated"


def test_code_from_after_the_fixed_version_is_only_context(states, upstream, history):
    history.release("v2.2.0", {"client.py": MENDED_OTHERWISE})
    cited = upstream.link(upstream.head, "client.py", 9, 11)
    assert states(cited, fixed="2.0.1")["2.2.0"] == "unknown"
    assert states({"url": cited, "role": "context"}, fixed="2.0.1")["2.2.0"] == "fixed/stated"


def test_a_version_that_names_no_release_does_not_clear_the_cited_one(states, history, cited):
    for fields in ({"fixed": "0.2.1"}, {"introduced": "11.0"}):
        assert states(cited, **fields)["2.0.0"] == "unknown"
    assert states(cited, fixed=f"{HOME}/releases/tag/v2.0.5")["2.1.0"] == "unknown"
    found = states(cited, introduced="1.0.5", fixed="2.0.5")
    assert pick(found, "1.0.0", "2.1.0") == ["not-yet/stated", "fixed/stated"]


def test_of_two_reviews_on_one_day_the_one_that_applies_counts(states, history, cited):
    found = states(cited, reviews=[review("2.0.0"), review("v2.0.0", "fixed")])
    assert pick(found, "2.0.0", "2.1.0") == ["applies/review", "unknown"]
