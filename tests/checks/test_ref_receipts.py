import hashlib

from tests.support.upstream import HOME


def test_commits_by_full_and_short_id(kb, upstream):
    commit = upstream.commit({"f": "x"})
    decoy = upstream.commit({"f": "y"})
    upstream.git("branch", commit[:7], decoy)
    kb.finding(*(f"{HOME}/commit/{name}" for name in (commit, commit[:7], "1" * 40, "1234567")))
    result = kb.verify(upstream)
    assert result.statuses() == ["verified", "verified", "failed", "unchecked"]
    assert result.checks()[1]["commit"] == commit
    assert result.rules == ["commit-missing"]


def test_an_ambiguous_short_id_is_refused(kb, upstream):
    upstream.commit({"f": "x"})
    who = "U <u@example.org> 1767225600 +0000"
    head = f"tree {upstream.git('rev-parse', 'HEAD^{tree}')}\nauthor {who}\ncommitter {who}\n\n"
    seen = {}
    for number in range(10_000):
        text = f"{head}{number}\n"
        prefix = hashlib.sha1(f"commit {len(text)}\0{text}".encode()).hexdigest()[:4]
        if seen.setdefault(prefix, text) != text:
            break
    for name, body in (("one", seen[prefix]), ("two", text)):
        commit = upstream.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=body)
        upstream.git("branch", name, commit)
    kb.finding(f"{HOME}/commit/{prefix}", f"{HOME}/commit/{commit[:9]}")
    result = kb.verify(upstream)
    assert (result.rules, result.statuses()) == (["commit-ambiguous"], ["failed", "verified"])


def test_tags(kb, upstream):
    upstream.commit({"f": "x"})
    upstream.tag("v1.0.0")
    upstream.git("branch", "v1.0.1")
    kb.finding(f"{HOME}/releases/tag/v1.0.0", f"{HOME}/releases/tag/v1.0.1")
    result = kb.verify(upstream)
    assert (result.rules, result.statuses()) == (["tag-missing"], ["verified", "failed"])
    assert kb.verify(upstream.path).statuses() == ["verified", "unchecked"]


def test_trees_comparisons_and_web_pages(kb, upstream):
    commit = upstream.commit({"src/f": "x"})
    upstream.tag("v1.0")
    urls = {
        f"{HOME}/tree/{commit}/src": "verified",
        f"{HOME}/tree/{commit}/lib": "failed",
        f"{HOME}/compare/v1.0...{commit[:8]}": "verified",
        f"{HOME}/compare/v1.0...v2.0": "failed",
        f"{HOME}/compare/v1.0...main": "listed",
        f"{HOME}/issues/1": "listed",
    }
    kb.finding(*urls)
    assert kb.verify(upstream).statuses() == list(urls.values())


def test_a_web_page_does_not_affect_the_exit_code(kb, upstream):
    kb.finding(f"{HOME}/commit/{upstream.commit()}", "https://example.org/")
    result = kb.verify(upstream)
    assert (result.code, result.json["summary"]["listed"]) == (0, 1)


def test_pull_requests(kb, upstream):
    upstream.commit({"f": "x"})
    squashed = upstream.commit({"a": "1"}, "Add a (#1)")
    upstream.switch("topic", "main")
    upstream.commit({"b": "2"}, "Mention an issue (#5)")
    upstream.switch("main")
    merged = upstream.merge("topic", "Merge pull request #2 from someone/topic")
    head = upstream.commit({"c": "3"}, "Fast-forwarded")
    upstream.git("update-ref", "refs/pull/3/head", head)
    upstream.fork({"d": "4"}, number=4)
    upstream.commit({"e": "5"}, "Add e (#66)")
    kb.finding(*(f"{HOME}/pull/{number}" for number in range(1, 7)))
    result = kb.verify(upstream)
    assert [check["commit"] for check in result.checks()] == [squashed, merged, head, *[None] * 3]
    assert result.statuses() == ["verified"] * 3 + ["unchecked"] * 3


def test_a_moved_tag_is_caught_with_a_warm_cache(kb, upstream, tmp_path):
    commit = upstream.commit({"f": "x\n"})
    upstream.tag("v1.0.0")
    kb.configure(pins={"1.0.0": {"commit": commit}})
    kb.finding(upstream.link(commit, "f", 1))
    stale = upstream.clone(tmp_path / "stale")
    assert kb.verify(upstream).code == 0

    later = upstream.commit({"f": "y\n"})
    upstream.tag("v1.0.0")
    for place in (upstream, upstream.path):
        result = kb.verify(place)
        (found,) = result.json["diagnostics"]
        assert (result.code, found["rule"]) == (1, "tag-moved")
        assert (found["file"], found["line"]) == ("kbgen.yml", 8)

    kb.configure(pins={"1.0.0": {"commit": later}})
    assert kb.verify(upstream).code == 0
    assert [d["severity"] for d in kb.verify(stale).json["diagnostics"]] == ["warning"]


def test_a_pin_finds_its_tag_in_another_spelling(kb, upstream):
    first = upstream.commit({"f": "x\n"})
    upstream.commit()
    upstream.tag("v1.0.0-rc.1")
    kb.configure(pins={"1.0.0rc1": {"commit": first}})
    kb.finding(upstream.link(first, "f", 1))
    assert kb.verify(upstream).rules == ["tag-moved"]
