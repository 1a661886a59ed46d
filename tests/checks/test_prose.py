"""Names, code and versions in prose. Each wrong record stands beside its right twin."""

import pytest

from kbgen.checks.prose import word_search
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream

RULES = ("name-missing", "code-differs", "prose-version")
RETRY = """\
MAX_DEPTH = 40
TIMEOUT: int = 1_500
WINDOW = 5 * 60

def clamp_delay(delay, mode="linear"):
    return Policy(
        attempts=3,
    )

FALLBACK = Policy(attempts=9)
"""
CLI = """\
parser.add_argument("--dry-run")
parser.add_argument("--force")
log(array, 'session.json', pool_size=2)
route("/api/approve")
"""


@pytest.fixture(scope="module")
def widget(tmp_path_factory):
    """1.0.0 has `old_limit` and a depth of 20. 1.1.0 is cited. 1.2.0 adds `new_limit`."""
    upstream = Upstream(tmp_path_factory.mktemp("prose") / "upstream")
    upstream.commit({"src/retry.py": "MAX_DEPTH = 20\n", "src/old.py": "old_limit = 1\n"})
    upstream.tag("v1.0.0")
    files = {"src/retry.py": RETRY, "src/cli.py": CLI, "src/old.py": None, "src/job_queue.py": ""}
    upstream.cited = upstream.commit(files, "Rework, as asked for shed_load")
    upstream.tag("v1.1.0")
    upstream.commit({"src/new.py": "new_limit = 2\n", "CHANGES.md": "## 1.1.5\n"})
    upstream.tag("v1.2.0-rc.1")
    upstream.tag("v1.2.0")
    upstream.lines = upstream.link(upstream.cited, "src/retry.py", 1, 8)
    return upstream


def warnings(run):
    """By record, the diagnostics on its prose."""
    found = {}
    for diagnostic in run.json["diagnostics"]:
        if diagnostic["rule"] in RULES:
            found.setdefault(diagnostic["finding"], []).append(diagnostic)
    return found


def fields(said):
    return {"body": said} if isinstance(said, str) else said


NAMES = [
    ("See `clamp_retry()`.", "See `clamp_delay()`.", "`clamp_delay`"),
    ("See `src/backoff.py`.", "See `src/retry.py`.", "outside_names"),
    ("See `lib/retry.py:4`.", "See `retry.py:4`.", "`src/retry.py`"),
    ("It writes `~/.w/sessions.json`.", "It writes `~/.w/session.json`.", ""),
    ("See `clamp_del`.", "See `clampDelay`.", "`clamp_delay`"),
    ("Use `--dry-ran`.", "Use `--dry-run`, `dry_run` or `dryRun`.", "`--dry-run`"),
    ("Use `--attempts`.", "Use `--force`.", ""),
    ("Use `--max-depth`.", "Use `--dry_run`.", ""),
    ("Use `--array`.", "Use `--force=1`.", ""),
    ("Use `--pool-sizes`.", "Use `--pool-size` or `--no-force`.", ""),
    ("Run `widget up --forced`.", "Run `widget up --force` or `pip install --pre`.", "`--force`"),
    ("Set `WIDGET_POOL_MAX=1`.", "Set `WIDGET_POOL_SIZE=1`.", ""),
    ("`POST /api/approval` is open.", "`POST /api/approve` is open.", "`approve`"),
    ("`job_queues.Policy` holds it.", "`job_queue.Policy` holds it.", ""),
    ("`client.clamp(1)` caps.", "`client.log(my_value)` caps.", ""),
    ("`Policy(max_tries=n)` caps.", "`Policy(attempts=n)` caps.", ""),
    ("It counts `atempts`.", "It counts `attempts`, like `xclip`.", "`attempts`"),
    ("`old_limit` caps it.", "`old_limit` was removed.", ""),
    ("`old_limit` does not cap it.", "There is no `old_limit` or `cap_all` here.", ""),
    ("It has `cap_all`.", "It doesn't have a `cap_all`. With `cap_all` it would stop.", ""),
    ("`old_limit` capped it.", "In 1.0.0, `old_limit` capped it.", ""),
    ("`new_limit` caps it.", {"body": "`new_limit` caps it.", "versions": ["1.2.0"]}, ""),
    ("`os_nice` too.", {"body": "`os_nice` too.", "outside_names": ["os_nice"]}, ""),
    ("`os_nice` too.", "[`os_nice`](https://docs.example/) too.", ""),
    ("`os_nice` too.", "```\nos_nice\n```\n`CVE-2026-1234`, `a1b2c3d4`, `ValueError`", ""),
    ({"title": "`clamp_retry` waits"}, {"title": "`clamp_delay` waits"}, ""),
    ({"consequence": "Patch `clamp_retry`."}, {"not_reached": ["`clamp_retry`"]}, ""),
]
CODE = [
    ({"title": "It stops at MAX_DEPTH = 8"}, {"title": "It stops at MAX_DEPTH = 40"}, ""),
    ({"title": "`MAX_DEPTH=8` is low"}, {"title": "`MAX_DEPTH=40` is low"}, ""),
    ("```py\nMAX_DEPTH = 8  # low\n```", "```py\nMAX_DEPTH = 40  # low\n```", ""),
    ("It reads:\n\n    MAX_DEPTH = 8", "Lower it:\n\n    MAX_DEPTH = 8", ""),
    ("It has `MAX_DEPTH = 4`.", "Set `MAX_DEPTH = 4`.", ""),
    ("It defaults to `MAX_DEPTH = 4`.", "Raise the limit to `MAX_DEPTH = 400`.", ""),
    ("When it starts, it has `MAX_DEPTH = 4`.", "When `MAX_DEPTH = 4`, it stops early.", ""),
    ("It has `TIMEOUT = 150`.", "It has `TIMEOUT = 1500`.", ""),
    ("It has `WINDOW = 6 * 60`.", "It has `WINDOW = 300`.", ""),
    ("It has `mode='flat'`.", "It has `mode='linear'`, or `mode=\"...\"`.", ""),
    ("It is `Policy(attempts=4)`.", "It is `Policy(attempts=3)`.", ""),
    ("It has `attempts=9`.", "It has `attempts=3`; the fallback has `attempts=9`.", "retry.py:10"),
    ("It had `MAX_DEPTH = 20`.", "1.0.0 had `MAX_DEPTH = 20`.", ""),
]
VERSIONS = [
    ("Backported to 1.0.99.", "Backported to 1.0.0.", "1.0.0 and 1.1.0"),
    ("Fixed in `v1.3.0`.", "It will be fixed in `v1.3.0`.", "1.2.0"),
    ("In 1.1.0 and 1.1.4 it waits.", "In 1.1.0 and 1.1.5, which has no tag, it waits.", ""),
    ("It needs widget 1.9.2.", "It needs authlib 1.9.2, or version 1.9.3 of authlib.", ""),
    ("It was updated to 1.9.2.", "It bumps authlib from 1.9.1 to 1.9.2.", ""),
    ("Since version 1.7 it waits.", "Since version 1.1 it waits for 1.7 seconds.", ""),
    ("It is in 1.3.0-rc.1.", "It listens on 1.1.1.1 in 3.11.2.", ""),
    ("It is in 1.2.0-rc.7.", "It is in 1.2.0-rc.1, and in 1.1.0-rc.1, which has no tag.", ""),
]
TWINS = [
    (rule, *twin)
    for rule, twins in zip(RULES, (NAMES, CODE, VERSIONS), strict=True)
    for twin in twins
]


@pytest.fixture(scope="module")
def judged(widget, tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    kb = KnowledgeBase(folder / "kb")
    for number, (_, wrong, right, _) in enumerate(TWINS):
        kb.finding(widget.lines, id=f"wrong-{number}", **fields(wrong))
        kb.finding(widget.lines, id=f"right-{number}", **fields(right))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        cold, warm = warnings(kb.verify(widget)), warnings(kb.verify(widget))
    assert cold == warm
    return cold


@pytest.mark.parametrize("number", range(len(TWINS)), ids=[str(twin[1]) for twin in TWINS])
def test_the_slip_is_caught_and_its_twin_is_not(judged, number):
    rule, *_, hint = TWINS[number]
    (found,) = judged[f"wrong-{number}"]
    assert (found["rule"], found["severity"]) == (rule, "warning") and hint in found["hint"]
    assert f"right-{number}" not in judged


def test_each_warning_names_its_line_and_the_truth(kb, widget):
    body = "So\nit calls `clamp_retry()`.\n\n```\n\nMAX_DEPTH = 8\n```\n\nAnd\nso in 1.0.99.\n"
    path = kb.finding({"url": widget.lines, "note": "See `MAX_DEPHT`."}, body=body)
    rows = path.read_text().split("\n")
    at = f"commit {widget.cited[:7]}"
    assert [(rows[d["line"] - 1], d["message"]) for d in warnings(kb.verify(widget))["one"]] == [
        ("  note: See `MAX_DEPHT`.", f"`MAX_DEPHT` is nowhere in {at}"),
        ("it calls `clamp_retry()`.", f"`clamp_retry` is nowhere in {at}"),
        ("MAX_DEPTH = 8", '`MAX_DEPTH = 8` is not what src/retry.py:1 says: "MAX_DEPTH = 40"'),
        ("so in 1.0.99.", "widget has no release 1.0.99"),
    ]


def test_a_title_must_name_a_release_that_has_some_of_the_evidence(kb, widget):
    titles = [
        "Forced in 1.0.0",
        "Forced in 1.1.0",
        "Forced after 1.0.0",
        "Forced in 1.0.0 and 1.1.0",
    ]
    for number, title in enumerate(titles):
        kb.finding(widget.link(widget.cited, "src/cli.py", 1, 3), id=f"t{number}", title=title)
    ((found,),) = warnings(kb.verify(widget)).values()
    assert found["finding"] == "t0"
    assert found["message"] == "the title names 1.0.0, which lacks all of the evidence"


def test_a_cited_change_has_what_it_removed_and_what_its_message_says(kb, widget):
    commit, body = f"{HOME}/commit/{widget.cited}", "`old_limit`, `shed_load` and `new_limit`."
    kb.finding(commit, id="cited", body=body)
    kb.finding(widget.lines, id="fix", body=body, fixed=[commit])
    found = warnings(kb.verify(widget))
    assert [d["message"].split()[0] for d in (*found["cited"], *found["fix"])] == [
        "`new_limit`"
    ] * 2


def test_the_lines_that_a_cited_change_adds_are_cited_lines(kb, widget):
    commit = f"{HOME}/commit/{widget.cited}"
    kb.finding(commit, id="wrong", body="It has `MAX_DEPTH = 8`.")
    kb.finding(commit, id="right", body="It has `MAX_DEPTH = 40`. Its parent has `MAX_DEPTH = 20`.")
    ((found,),) = warnings(kb.verify(widget)).values()
    assert found["message"] == '`MAX_DEPTH = 8` is not what src/retry.py:1 says: "MAX_DEPTH = 40"'


def test_a_near_miss_of_a_name_in_a_changed_file_is_doubted_beside_a_web_page(kb, widget):
    receipts = f"{HOME}/commit/{widget.cited}", "https://docs.example/"
    kb.finding(*receipts, body="`new_limit`, `clamp_delay` and `clamp_retry`")
    (found,) = warnings(kb.verify(widget))["one"]
    assert found["message"].startswith("`clamp_retry`")


@pytest.mark.parametrize("url", ["https://widget.example/news", f"{HOME}/blob/main/NEWS.md"])
def test_names_are_looked_for_where_an_unpinned_changelog_was_read(kb, upstream, url):
    upstream.commit({"NEWS.md": "## 1.0.0\n- Added `retry_limit`.\n"})
    upstream.tag("v1.0.0")
    kb.configure(changelog={"urls": ["https://widget.example/news"]})
    body = "`retry_limit`, `retry_limits` and `retry_time`"
    kb.finding(url, "https://docs.example/", versions=["1.0.0"], body=body)
    (found,) = warnings(kb.verify(upstream))["one"]
    assert found["message"].startswith("`retry_limits`")


def test_a_name_that_a_search_proves_absent_is_rightly_missing(kb, widget):
    search = {"pattern": r"\bcap_?all|deny", "at": widget.cited, "expect": "none"}
    kb.finding(searches=[search], body="Only `cap_all` or `cap_some` would help.")
    (found,) = warnings(kb.verify(widget))["one"]
    assert found["message"].startswith("`cap_some`")


DECLARED_FLAGS = {
    "cli.ts": "import yargs from 'yargs';\nyargs.option('dry-run', {});\nlet array = 1;\n",
    "cli.js": "const { values } = parseArgs({ options: { dryRun: {} } });\nuse(array);\n",
    "cli.py": "import typer\n\ndef main(name, dry_run: bool = False):\n    use(array)\n",
    "cli.go": 'import "flag"\n\nvar dry = flag.Bool("dry-run", false, "an array")\n',
    "cli.rs": "use clap::Parser;\nstruct Cli {\n    pub dry_run: bool, // an array\n}\n",
}


@pytest.mark.parametrize("path", DECLARED_FLAGS)
def test_a_flag_without_dashes_counts_only_where_a_parser_declares_it(kb, upstream, path):
    commit = upstream.commit(
        {path: DECLARED_FLAGS[path], "other.py": "f(max_depth=1, a='force')\n"}
    )
    body = "`--dry-run`, `--array`, `--max-depth` and `--force`"
    kb.finding(upstream.link(commit, "other.py", 1), body=body)
    doubted = [found["message"].split()[0] for found in warnings(kb.verify(upstream))["one"]]
    assert doubted == ["`--array`", "`--max-depth`", "`--force`"]


@pytest.mark.parametrize("unread", ["https://docs.example/", f"{HOME}/blob/main/src/new.py"])
def test_beside_a_receipt_that_was_not_read_only_a_near_miss_is_doubted(kb, widget, unread):
    kb.finding(widget.lines, unread, body="`new_limit` and `clamp_retry`")
    (found,) = warnings(kb.verify(widget))["one"]
    assert found["message"].startswith("`clamp_retry`")


@pytest.mark.parametrize(
    "body",
    [
        "这里没有 `new_limit`。请看 `clamp_retry`。",
        "Es gibt kein `new_limit`, deshalb wird jeder Aufruf ohne Ende wiederholt, bis jemand "
        "den Dienst von Hand anhält. Siehe dazu auch `clamp_retry`.",
    ],
)
def test_in_another_language_a_name_may_be_denied_so_only_a_near_miss_is_doubted(kb, widget, body):
    kb.finding(widget.lines, body=body)
    (found,) = warnings(kb.verify(widget))["one"]
    assert found["message"].startswith("`clamp_retry`")


def test_a_package_may_omit_files_so_only_a_near_miss_is_doubted(kb, index):
    pin = {"commit": "c" * 40, "sha256": index.publish("1.0", {"src/retry.py": RETRY})}
    kb.configure(package="pkg:pypi/widget", pins={"1.0": pin})
    body = "`clamp_retry`, `docs/guide.md` and `new_limit`, in version 1.1, have `MAX_DEPTH = 8`."
    kb.finding(f"{HOME}/blob/{'c' * 40}/src/retry.py#L1", body=body)
    found = warnings(kb.run("verify", "--format", "json"))["one"]
    assert [d["rule"] for d in found] == ["name-missing", "code-differs"]
    assert found[0]["message"] == "`clamp_retry` is nowhere in package 1.0"


def test_a_checkout_may_be_behind_so_only_an_impossible_version_is_doubted(kb, widget):
    kb.finding(widget.lines, body="Fixed in 1.2.1, 1.3.0 and 1.0.99.")
    assert len(warnings(kb.verify(widget))["one"]) == 3
    (found,) = warnings(kb.verify(widget.path))["one"]
    assert found["message"].endswith("1.0.99")


def test_files_are_fetched_only_when_needed_and_for_all_records_at_once(kb, upstream, server):
    commits = [upstream.commit({f"m{n}.py": f"name_{n}x = 1\n", "a.py": RETRY}) for n in range(6)]

    def fetches(body):
        for number, commit in enumerate(commits):
            kb.finding(upstream.link(commit, "a.py", 1), id=f"f{number}", body=body)
        before = server.fetches
        return len(warnings(kb.verify(server))), server.fetches - before

    fetches("Nothing.")
    assert fetches("`clamp_delay`") == (0, 0)
    assert fetches("`name_3x`") == (3, 1)


def test_files_that_are_out_of_reach_prove_nothing_and_are_not_remembered(kb, widget):
    kb.finding(widget.lines)
    kb.verify(widget)
    kb.finding(widget.lines, body="`pool_size` and `clamp_retry`")
    offline = kb.verify(widget, "--offline")
    assert offline.statuses() == ["verified"] and not warnings(offline)
    assert len(warnings(kb.verify(widget))["one"]) == 1


@pytest.mark.parametrize(("large", "doubted"), [("data.json", True), ("big.py", False)])
def test_a_clone_may_lack_large_data_but_no_code(kb, upstream, tmp_path, large, doubted):
    files = {f"m{n}.txt": f"{n}\n" for n in range(100)}
    commit = upstream.commit({**files, "a.py": RETRY, large: "x" * 5000})
    clone = upstream.clone(tmp_path / "clone", "--bare", "--filter=blob:limit=2k")
    kb.finding(upstream.link(commit, "a.py", 1), body="`clamp_retry`")
    assert bool(warnings(kb.verify(clone))) == doubted


def test_a_tree_past_the_limit_is_not_searched(kb, widget, monkeypatch):
    kb.finding(widget.lines, body="`clamp_retry`")
    with monkeypatch.context() as patch:
        patch.setattr(word_search, "MOST_FILES", 2)
        assert not warnings(kb.verify(widget))
    assert warnings(kb.verify(widget))
