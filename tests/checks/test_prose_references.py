import pytest

from tests.support.upstream import HOME

LINK = f"{HOME}/blob/{'a1' * 20}/src/jobs.py#L10-L20"


def warnings(kb, body, **fields):
    path = kb.finding(LINK, body=body, **fields)
    run = kb.run("validate", "--format", "json")
    found = [d for d in run.json["diagnostics"] if d["rule"] == "prose-reference"]
    return found, path.read_text().split("\n")


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("app.py#L10", "kbgen cite app.py:10 --at REF --into one"),
        ("(`web/app.py#L10-L12`)", "kbgen cite web/app.py:10-12 "),
        ("at app.ts:7.", "kbgen cite app.ts:7 "),
        ("see line 2855", "kbgen cite PATH:2855 "),
        ("`app.py`, lines 3 to 5", "kbgen cite app.py:3-5 "),
        ("jobs.py#L19-L21", "kbgen cite jobs.py:19-21 "),
        ("[here](src/app.py#L3)", "kbgen cite src/app.py:3 "),
        ("git grep -i retr finds none", "{pattern: 'retr', ignore_case: true, at: PIN"),
        ('`git grep "a|b"`', "without -E, the bar is a literal"),
    ],
)
def test_a_reference_is_reported_at_its_line_with_a_way_to_make_it_real(kb, words, hint):
    (found,), lines = warnings(kb, f"[A\nlink]({LINK})\n\nSo {words}\n")
    assert found["severity"] == "warning" and hint in found["hint"]
    assert lines[found["line"] - 1] == f"So {words}"


@pytest.mark.parametrize(
    "body",
    [
        LINK,
        f"[`app.py#L1`, line 1\nand app.py:2]({LINK})",
        f"[app.py#L1][a] and [line 3]\n\n[a]: {LINK}\n[line 3]: <{LINK}>",
        "```\napp.py:10: error at line 3\n$ git grep -n x\n```",
        "jobs.py#L12, and lines 10-20, which a receipt has",
        "localhost:8000, example.com:443, 127.0.0.1:7233, 12:30 and node:20",
        "the command line 3 times, the 1.x line 2 years on, line 1.2, 807 lines, deadline 5",
        "git grep finds nothing",
        "`git grep -iE 'codec|encrypt'` and `git grep 'codec\\|encrypt'`",
    ],
)
def test_real_links_and_look_alikes_are_left_alone(kb, body):
    search = {"pattern": "codec|encrypt", "at": "a1" * 20, "expect": "none"}
    assert warnings(kb, body, searches=[search])[0] == []


def test_the_consequence_is_prose_too(kb):
    (found,), lines = warnings(kb, "", consequence="Patch app.py#L4.")
    assert lines[found["line"] - 1].startswith("consequence:")


def test_it_can_be_ignored(kb):
    ignore = [{"rule": "prose-reference", "reason": "A line of the log."}]
    assert [d["severity"] for d in warnings(kb, "line 4", ignore=ignore)[0]] == ["note"]


def test_a_run_of_line_numbers_is_of_one_file(kb):
    found, _ = warnings(kb, "app.py#L1, #L2 and #L3. Elsewhere, #L4.")
    places = [warning["hint"].split()[2] for warning in found]
    assert sorted(places) == ["PATH:4", "app.py:1", "app.py:2", "app.py:3"]
