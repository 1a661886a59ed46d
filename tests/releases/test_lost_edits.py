"""A commit is held only while each of its edits stands, however the code around them changes."""

import pytest

from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.options import Options
from kbgen.pipeline.run import with_sources
from kbgen.records.base import load_base
from kbgen.releases.answers import Evidence
from kbgen.releases.commit_releases import still_has_replaced_code
from kbgen.releases.picks import picks_and_reverts
from kbgen.tracking.edits import CodeEdit
from kbgen.tracking.plain_code import PlainCode
from tests.support.upstream import HOME, numbered

OLD = """\
import os


def list_folder(request):
    folder = request.args["folder"]
    return sorted(os.listdir(folder))


def download(request):
    name = request.args["name"]
    path = os.path.join(ROOT, name)
    stream = open_for_reading(path)
    return respond_with(stream, request)


def calculate(request):
    formula = request.args["formula"]
    result = eval(formula)
    return respond_with(result, request)
"""
OPEN = "    stream = open_for_reading(path)\n"
GUARD = '    if escapes_root(path):\n        raise Forbidden("outside the root")\n'
SECOND_GUARD = '    if is_hidden(path):\n        raise NotFound("no such file")\n'
GUARDED = OLD.replace(OPEN, GUARD + OPEN)
HELPER = """\
def safe_eval(formula):
    tree = parse_arithmetic(formula)
    reject_calls(tree)
    return evaluate_tree(tree)


"""
WITH_HELPER = OLD.replace("def list_folder", HELPER + "def list_folder")
SAFE = WITH_HELPER.replace("= eval(", "= safe_eval(")


def with_other_neighbours(text):
    return text.replace("(ROOT, name)", "(ROOT, prefix, name)").replace("g(path)", "g(path, mode)")


def reformatted(text):
    text = text.replace("    ", "  ").replace('"', "'")
    return text.replace(
        "Forbidden('outside the root')", "Forbidden(\n      'outside the root',\n    )"
    )


@pytest.fixture
def holds(kb, upstream):
    def ask(receipt, *versions):
        if "/" not in receipt:
            receipt = f"commit/{receipt}"
        kb.finding(f"{HOME}/{receipt}", versions=versions)
        upstream.switch("main")
        return kb.verify(upstream).statuses("version")

    return ask


@pytest.fixture
def ask(kb, upstream):
    """The answer of `question(index)`."""

    def answer(question):
        upstream.switch("main")
        kb.finding(f"{HOME}/commit/{upstream.head}")

        def work(run):
            return run.each("", question, [run.sources["widget"]])[0]

        return with_sources(load_base(kb.root), Options(repos={"widget": upstream.url}), work)

    return answer


def release_each(upstream, line, versions):
    """Each version is files to commit, with a change elsewhere so that none is a plain revert."""
    names = []
    for number, files in enumerate(versions, 1):
        if isinstance(files, str):
            files = {"app.py": files}
        upstream.commit({**files, "other.py": f"build = '{line}.{number}'\n"})
        upstream.tag(f"v{line}.{number}")
        names.append(f"{line}.{number}")
    return names


def in_helper(text):
    return text.replace(GUARD, "    check_path(path)\n")


CHECK_PATH = "\n\ndef check_path(path):\n" + GUARD
DOWNLOAD = GUARDED[GUARDED.index("def download") : GUARDED.index("def calculate")]
WITHOUT_DOWNLOAD = GUARDED.replace(DOWNLOAD, "")


def test_a_guard_stays_held_through_ordinary_refactoring(holds, upstream):
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED})
    later = [
        with_other_neighbours(GUARDED),
        reformatted(GUARDED),
        GUARDED.replace("escapes_root", "leaves_root"),
        OLD.replace("    path = os", GUARD + "    path = os"),
        in_helper(GUARDED) + CHECK_PATH,
        {"app.py": in_helper(GUARDED), "checks.py": CHECK_PATH},
        {"app.py": WITHOUT_DOWNLOAD, "checks.py": None, "files.py": DOWNLOAD},
        {"files.py": None},
    ]
    assert holds(fix, *release_each(upstream, "1.1", later)) == ["verified"] * len(later)


@pytest.mark.parametrize(
    "later",
    [
        OLD,
        reformatted(OLD),
        with_other_neighbours(OLD),
        OLD.replace(OPEN, "    log_access(path)\n" + OPEN),
        OLD + CHECK_PATH,
        {"app.py": WITHOUT_DOWNLOAD, "files.py": DOWNLOAD.replace(GUARD, "")},
        {
            "app.py": WITHOUT_DOWNLOAD,
            "files.py": reformatted(with_other_neighbours(DOWNLOAD.replace(GUARD, ""))),
        },
    ],
    ids=["alone", "reformatted", "neighbours", "replaced", "uncalled", "moved", "all"],
)
def test_a_guard_that_is_lost(holds, upstream, later):
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED})
    versions = release_each(upstream, "1.1", [GUARDED, later, GUARDED])
    assert holds(fix, *versions) == ["verified", "unchecked", "verified"]


def test_one_of_two_guards_is_lost(holds, upstream):
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED.replace(GUARD, GUARD + SECOND_GUARD)})
    assert holds(fix, *release_each(upstream, "1.1", [GUARDED])) == ["unchecked"]


def test_a_fix_with_a_helper(holds, upstream):
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": SAFE})
    later = [
        {"app.py": SAFE.replace(HELPER, ""), "safety.py": HELPER},
        {"app.py": WITH_HELPER, "safety.py": None},
        WITH_HELPER.replace("= eval(formula)", "= eval(formula, scope)"),
        SAFE.replace("    reject_calls(tree)\n", ""),
    ]
    assert holds(fix, *release_each(upstream, "1.1", later)) == ["verified"] + ["unchecked"] * 3


def test_a_review_settles_only_the_doubt_that_it_saw(kb, upstream):
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED.replace("= eval(", "= literal_eval(")})
    release_each(upstream, "1.1", [GUARDED, GUARDED, OLD.replace("= eval(", "= literal_eval(")])
    review = {"version": "1.1.1", "date": "2026-06-01", "result": "fixed"}
    kb.finding(fixed=f"{HOME}/commit/{fix}", reviews=[review])
    rows = kb.run("applies", "--format=json", "--repo", f"widget={upstream.url}").json["applies"]
    assert [row["state"] for row in rows] == ["fixed", "fixed", "unknown"]


@pytest.mark.parametrize(("call", "state"), [("= eval(", "unknown"), ("= calculator(", "fixed")])
def test_a_fixed_version_does_not_clear_a_later_line_that_lacks_an_edit(kb, upstream, call, state):
    start = upstream.commit({"app.py": OLD})
    upstream.switch("release", start)
    fix = upstream.commit({"app.py": GUARDED.replace("= eval(", "= literal_eval(")})
    upstream.tag("v1.0.1")
    upstream.switch("main")
    release_each(upstream, "1.1", [GUARDED.replace("= eval(", call)])
    kb.finding(fixed=[f"{HOME}/commit/{fix}", "1.0.1"])
    rows = kb.run("applies", "--format=json", "--repo", f"widget={upstream.url}").json["applies"]
    assert [row["state"] for row in rows] == ["fixed", state]


def test_a_file_that_a_commit_added_is_deleted(holds, upstream):
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"limits.conf": numbered(5, "limit")})
    later = [
        {"limits.conf": None, "etc/limits.conf": numbered(5, "limit")},
        {"etc/limits.conf": None},
    ]
    assert holds(fix, *release_each(upstream, "1.1", later)) == ["verified", "unchecked"]


POM = "<version>{}</version>\n<dependency>\n<artifactId>log4j-core</artifactId>\n{}</dependency>\n"
LOG4J = "<version>{}</version>\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "on_branch", "status"),
    [
        ("read.py", "from xml import parse\n", "from defusedxml import parse\n", "", "unchecked"),
        ("read.py", "import os\n", "import os\nimport hardening\n", "", "unchecked"),
        (
            "pom.xml",
            POM.format("2.0", LOG4J.format("2.15.0")),
            POM.format("2.0", LOG4J.format("2.17.1")),
            POM.format("1.0", LOG4J.format("2.14.0")),
            "unchecked",
        ),
        (
            "about.py",
            'version = "1.0"\napi = "1.0"\n',
            'version = "1.1"\napi = "1.1"\n',
            "",
            "unchecked",
        ),
        ("about.py", 'version = "1.0"\n', 'version = "1.1"\n', "", "verified"),
        ("read.py", "import os\n", "import os\nfrom paths import escapes_root\n", "", "verified"),
        ("read.py", "import re\nimport os\n", "import os\nimport re\n", "", "verified"),
    ],
    ids=["import", "side-effect", "dependency", "number", "own-version", "used-import", "sorted"],
)
def test_a_pick_without_an_edit_that_looks_routine(
    holds, upstream, path, old, new, on_branch, status
):
    start = upstream.commit({"app.py": OLD, path: old})
    fix = upstream.commit({"app.py": GUARDED, path: new})
    upstream.switch("release", start)
    upstream.commit({path: on_branch or old})
    upstream.commit({"app.py": GUARDED}, f"Fix it\n\n(cherry picked from commit {fix})")
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == [status]


def test_a_fix_that_is_squashed_and_reformatted(holds, upstream):
    start = upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED})
    upstream.switch("release", start)
    versions = release_each(upstream, "1.0", [reformatted(OLD), OLD, reformatted(GUARDED)])
    assert holds(fix, *versions) == ["failed", "failed", "verified"]


def test_a_backport_that_was_written_afresh_is_not_called_absent(holds, upstream):
    start = upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED})
    upstream.switch("release", start)
    afresh = OLD.replace(OPEN, "    assert_inside(ROOT, path)\n" + OPEN)
    versions = release_each(upstream, "1.0", [OLD + "more = 1\n", afresh])
    assert holds(fix, *versions) == ["failed", "unchecked"]


@pytest.mark.parametrize("number", ["", " (#5)"], ids=["fast-forwarded", "rebased"])
def test_a_pull_request_with_no_merge_is_all_of_its_commits(holds, upstream, number):
    start = upstream.commit({"app.py": OLD}, "Begin (#4)")
    fix = upstream.commit({"app.py": GUARDED}, f"Check the path{number}")
    head = upstream.commit({"docs/files.md": "It is checked.\n"}, f"Say so{number}")
    if not number:
        upstream.git("update-ref", "refs/pull/5/head", head)
    upstream.tag("v1.1.0")
    upstream.revert(fix, f"Take it out\n\nThis reverts commit {fix}.")
    upstream.tag("v1.2.0")
    upstream.switch("release", start)
    upstream.pick(head)
    upstream.tag("v1.0.1")
    upstream.pick(fix)
    upstream.tag("v1.0.2")
    statuses = holds("pull/5", "1.1.0", "1.2.0", "1.0.1", "1.0.2")
    assert statuses == ["verified", "failed", "unchecked", "verified"]


def test_a_fast_forwarded_fix_of_code_that_was_pushed_just_before(holds, upstream):
    upstream.commit({"app.py": WITHOUT_DOWNLOAD}, "Begin (#4)")
    upstream.commit({"app.py": OLD})
    upstream.git("update-ref", "refs/pull/5/head", upstream.commit({"app.py": GUARDED}))
    versions = release_each(upstream, "1.1", [GUARDED, with_other_neighbours(OLD)])
    assert holds("pull/5", *versions) == ["verified", "unchecked"]


def test_the_releases_that_still_have_the_code_that_a_fix_guarded(ask, upstream):
    upstream.commit({"app.py": OLD})
    afresh = OLD.replace(OPEN, "    assert_inside(ROOT, path)\n" + OPEN)
    before = [reformatted(OLD), with_other_neighbours(OLD), afresh, WITHOUT_DOWNLOAD, OLD]
    release_each(upstream, "1.0", before)
    fix = upstream.commit({"app.py": GUARDED})
    release_each(upstream, "1.1", [GUARDED, OLD, with_other_neighbours(OLD)])

    def question(index):
        found = still_has_replaced_code(index, Evidence("commit", fix), index.releases.all)
        return [index.releases[release].version for release in found]

    assert ask(question) == ["1.0.1", "1.0.2", "1.0.5", "1.1.2"]


def test_picks_and_reverts_are_confirmed_by_their_edits(ask, upstream):
    start = upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": GUARDED}, "Check the path (#5)")
    revert = upstream.revert(fix, "Revert #5")
    upstream.switch("release", start)
    upstream.commit({"NOTES": "Soon\n"}, "Backport #5")
    pick = upstream.pick(fix)
    upstream.tag("v1.0.1")
    upstream.switch("older", start)
    namesake = upstream.commit({"app.py": GUARDED, "other.py": "x = 1\n"}, "Check the path (#6)")
    upstream.tag("v0.9.1")
    assert ask(lambda index: picks_and_reverts(index, fix)) == ({pick, namesake}, {revert})


def test_a_new_function_may_lose_its_annotations_but_not_a_line(holds, upstream):
    heading = "def safe_eval(formula: Optional[str] = None) -> Decimal:"
    wrapped = SAFE.replace("evaluate_tree(tree)", "evaluate_tree(tree\n    )")
    upstream.commit({"app.py": OLD})
    fix = upstream.commit({"app.py": wrapped.replace("def safe_eval(formula):", heading)})
    later = [SAFE, SAFE.replace("    reject_calls(tree)\n", "")]
    assert holds(fix, *release_each(upstream, "1.1", later)) == ["verified", "unchecked"]


def test_code_that_a_commit_only_shifted_is_no_sign_of_its_undoing():
    def code(*steps):
        text = "\n".join(["begin_the_request(request)", *steps, "finish_the_request(request)"])
        return PlainCode(BlobText("", text.encode()), is_python=True, with_comments=False)

    check = "require_login(user)"
    old, new = code("a(1)", "b(2)", "run(1)", check), code("a(1)", check, "b(2)", "run(1)")
    removal = CodeEdit(old, new, slice(5, 6), slice(6, 6))
    assert removal.state_in(code("a(1)", check, "b(2)", "run(3)")) == "rewritten"
    assert removal.state_in(code("a(1)", "b(2)", "run(1)", "require_login(user.id)")) == "missing"


def handler(name, call="run", guard="", option=""):
    """One of several functions that differ only by their names."""
    return (
        f"def {name}(request):\n"
        f"    job = load_{name}(request{option})\n"
        f"{guard}"
        f"    result = {call}_{name}(job, request.user)\n"
        f"    save_{name}(result{option})\n"
        "    return result\n\n\n"
    )


SETTINGS = "".join(f"SETTING_NUMBER_{number} = {number}\n" for number in range(8))
OWNER_GUARD = "    if not is_owner(job):\n        raise Denied(FOREIGN)\n"
each_fix = pytest.mark.parametrize(
    "fix", [{"guard": OWNER_GUARD}, {"call": "checked"}], ids=["guard", "call"]
)


@each_fix
def test_an_edit_is_judged_by_its_function_when_no_line_near_it_is_left(holds, upstream, fix):
    def reworked(text):
        others = "".join(handler(f"task_{number}") for number in range(6))
        return SETTINGS + text.replace("(job, request.user)", "(\njob,\nrequest.user,\n)") + others

    upstream.commit({"app.py": SETTINGS + handler("upload")})
    commit = upstream.commit({"app.py": SETTINGS + handler("upload", **fix)})
    later = [
        reworked(handler("upload", option=", retry", **fix)),
        reworked(handler("upload", option=", retry")),
    ]
    assert holds(commit, *release_each(upstream, "1.1", later)) == ["verified", "unchecked"]


@each_fix
def test_a_like_function_in_its_place_does_not_stand_for_one_that_moved(holds, upstream, fix):
    start = handler("export", guard=OWNER_GUARD.replace("is_owner", "is_admin")) + SETTINGS
    upstream.commit({"app.py": start + handler("upload")})
    commit = upstream.commit({"app.py": start + handler("upload", **fix)})
    later = [
        {"app.py": start + handler("share") + handler("purge"), "files.py": moved}
        for moved in (handler("upload", **fix), handler("upload"))
    ]
    assert holds(commit, *release_each(upstream, "1.1", later)) == ["verified", "unchecked"]
