"""The same code means the same tokens in the definition around the cited lines."""

import pytest

from tests.checks.states.histories import review

MATCH = """\
def match(host, pattern):
    \"\"\"Whether the proxy is skipped.\"\"\"
    host = host.lower()
    pattern = pattern.lower()
    log('matching', host)
    count('matches')
    # Zones are not expected.
    return host.endswith(pattern)
"""
OTHER = "def other():\n    return 1\n"
GUARDED = MATCH.replace("    host = host", "    if is_address(host):\n        return False\n    host = host")  # fmt: skip
REFORMATTED = MATCH.replace("'", '"').replace("endswith(pattern)", "endswith(\n        pattern,\n    )")  # fmt: skip


def module(*definitions):
    return "\n\n".join(["import os\n", *definitions])


@pytest.fixture
def then(upstream, states):
    """The state in 1.1, which has `after`, of a finding that cites a line of `before` in 1.0."""

    def ask(after, before=None, path="proxy.py", quote="host.endswith(pattern)"):
        before = before or module(MATCH, OTHER)
        pin = upstream.commit({path: before})
        upstream.tag("v1.0")
        upstream.commit(after if isinstance(after, dict) else {path: after})
        upstream.tag("v1.1")
        line = before[: before.index(quote)].count("\n") + 1
        ask.receipt = {"url": upstream.link(pin, path, line), "quote": quote}
        return states(ask.receipt)["1.1"]

    return ask


@pytest.mark.parametrize(
    ("after", "state"),
    [
        (module(MATCH, OTHER.replace("1", "2")), "applies/code"),
        (module(OTHER, MATCH), "applies/code"),
        (module(REFORMATTED, OTHER), "applies/code"),
        (module(MATCH.replace("not expected", "rare").replace("skipped", "unused"), OTHER), "applies/code"),
        ({"proxy.py": module(OTHER), "hosts.py": module(MATCH)}, "applies/code"),
        (module(MATCH, OTHER, "def broken(:\n"), "applies/code"),
        (module(GUARDED, OTHER), "likely/code"),
        (module("@checked\n" + MATCH, OTHER), "likely/code"),
        (module(MATCH + "    never_reached()\n", OTHER), "likely/code"),
        (module(MATCH.replace("endswith(pattern)", "equals(pattern)"), OTHER), "unknown"),
        (module(OTHER), "unknown"),
    ],
    ids=["neighbour", "moved", "reformatted", "comments", "other file", "error elsewhere", "guard", "decorator", "longer", "rewritten", "gone"],
)  # fmt: skip
def test_what_counts_as_the_same_code(then, after, state):
    assert then(after) == state


def test_an_unchanged_twin_does_not_stand_for_a_fixed_method(then):
    def with_twin(own):
        bodies = ("".join(f"    {line}\n" for line in each.splitlines()) for each in (own, MATCH))
        return module(*(f"class {name}:\n{body}" for name, body in zip("AB", bodies, strict=True)))

    assert then(with_twin(GUARDED), before=with_twin(MATCH)) == "likely/code"


@pytest.mark.parametrize("quote", ["Zones are not expected", "Whether the proxy is skipped"])
@pytest.mark.parametrize(("edited", "state"), [(True, "unknown"), (False, "applies/code")])
def test_a_cited_comment_must_stay(then, quote, edited, state):
    after = MATCH.replace(quote, "Other words") if edited else REFORMATTED
    assert then(module(after, OTHER), quote=quote) == state


@pytest.mark.parametrize(
    ("path", "before", "why"),
    [
        ("proxy.rb", MATCH, "kbgen doesn't parse this kind of file"),
        ("proxy.py", MATCH.replace("(host, pattern):", "(host, pattern:"), "the file doesn't parse"),
        ("proxy.py", MATCH + "# padding\n" * 250_000, "the file is too large to parse"),
    ],
    ids=["language", "error", "huge"],
)  # fmt: skip
def test_neighbouring_lines_stand_in_and_the_reason_says_so(then, states, path, before, why):
    far = before.replace("host = host.lower()", "host = host.casefold()")
    assert then(far, before, path) == "applies/code"
    assert f"going by neighbouring lines, since {why}" in states.messages["1.1"]
    near = before.replace("    return host", "    check(host)\n    return host")
    assert then(near, before, path) == "likely/code"


def test_a_review_settles_the_releases_with_its_definition(then, states, upstream):
    then(module(GUARDED, OTHER))
    for tag, content in (("v1.2", module(OTHER, GUARDED)), ("v1.3", module("@cached\n" + GUARDED))):
        upstream.commit({"proxy.py": content})
        upstream.tag(tag)
    found = states(then.receipt, reviews=[review("1.1")])
    assert [*found.values()] == ["applies/code", "applies/review", "applies/code", "likely/code"]


def test_packages_are_compared_by_their_definitions_too(then, states, kb, index):
    then(module(MATCH))
    kb.configure(package="pkg:pypi/widget")
    index.publish("1.2", {"proxy.py": module(REFORMATTED)})
    index.publish("1.3", {"proxy.py": module(GUARDED)})
    found = states(then.receipt)
    assert (found["1.2"], found["1.3"]) == ("applies/code", "likely/code")


def test_drift_shows_the_definition_though_the_line_is_the_same(then, kb, upstream):
    then(module(GUARDED, OTHER))
    (row,) = kb.run("drift", "--format=json", "--repo", f"widget={upstream.url}").json["drift"]
    assert (row["state"], row["diff"]) == ("moved", None)
    assert row["message"].endswith("but match changed")
    assert "+    if is_address(host):" in row["definition_diff"].split("\n")


@pytest.mark.parametrize(("after", "survives"), [("= 40", False), ("= 4  # tries", True)])
def test_a_quote_survives_only_as_whole_words(then, kb, upstream, after, survives):
    before = module("RETRY_LIMIT = 4\n", OTHER)
    state = then(before.replace("= 4", after), before, quote="RETRY_LIMIT = 4")
    (row,) = kb.run("drift", "--format=json", "--repo", f"widget={upstream.url}").json["drift"]
    assert (row["quote_survives"], state) == (survives, "applies/code" if survives else "unknown")


def test_drift_and_states_agree_about_lines_that_moved_to_another_file(then, kb, upstream):
    moved = "def skip(host, pattern):\n    return host.endswith(pattern)\n"
    state = then({"proxy.py": module(OTHER), "hosts.py": moved})
    (row,) = kb.run("drift", "--format=json", "--repo", f"widget={upstream.url}").json["drift"]
    assert (row["state"], row["path"], state) == ("moved", "hosts.py", "likely/code")
