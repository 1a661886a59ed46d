from inline_snapshot import snapshot

from tests.support.upstream import HOME

LINK = f"{HOME}/blob/{'a' * 40}/a.py#L1"


def test_repeats_are_counted_and_errors_come_last(kb):
    kb.finding(LINK, id="a", related=["absent"])
    for number in range(4):
        kb.finding(LINK, id=f"b{number}", status="imported", half=None)
    kb.finding(LINK, id="c", status="imported", channel=None)
    assert kb.run("verify", "--offline").out == snapshot("""\
findings/a.md:9: unchecked: a.py:1: it is not in the cache, and kbgen was run offline (6 times, in 6 files)
  hint: run without --offline, or read a clone with --repo SOURCE=PATH
findings/b0.md:1: warning[record-field]: `half` is missing (4 times, in 4 files)
  hint: say capability, defect or both
findings/c.md:1: warning[record-field]: `channel` is missing
  hint: say how it was available: tagged-release, preview-or-beta, main-unreleased, docs-only, pinned-changelog-only or paper
--verbose lists all 11.
findings/a.md:11: error[unknown-reference]: there is no record `absent`
  hint: an id is a file's name less .md

6 records: 1 error, 5 warnings.
6 checks: 0 verified, 0 failed, 6 unchecked.
""")
    verbose = kb.run("verify", "--offline", "--verbose").out
    assert (verbose.count("`half` is missing"), verbose.count("unchecked:")) == (4, 6)
    assert "error[" in verbose.split("\n\n")[0].splitlines()[-2]
    assert len(kb.run("validate", "--format", "json").rules) == 6


def test_different_warnings_are_all_shown_until_they_fill_a_screen(kb):
    def shown(warnings):
        body = " ".join(f"b.py:{line}" for line in range(1, warnings + 1))
        kb.finding(LINK, body=body, related=[f"absent-{number}" for number in range(30)])
        return kb.run("validate").out

    assert shown(20).count("warning[") == 20 and "--verbose" not in shown(20)
    out = shown(21)
    assert "… and 17 more warning[prose-reference], in 1 file\n--verbose lists all 21.\n" in out
    assert (out.count(": warning["), out.count("error[")) == (4, 30)
