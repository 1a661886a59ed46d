"""What a built site tells its readers, on its pages, in `audit` and in OSV, when a defect is in doubt."""

import json
import zipfile

import pytest

import kbgen
from tests.site.hosting import served
from tests.site.reading import build, page, text, texts
from tests.support.upstream import HOME, numbered

VERSIONS = ("1.0.0", "1.1.0", "1.2.0")


@pytest.fixture
def commits(kb, upstream):
    """1.1.0 mends `send.py` and breaks `read.py`, which 1.2.0 mends. `kept.py` never changes."""
    changes = (
        {"kept.py": numbered(3), "send.py": "send(twice=True)\n", "read.py": "read(checked)\n"},
        {"send.py": "send_once(key)\n", "read.py": "evaluate(text)\n"},
        {"read.py": "parse(text, safely)\n"},
    )
    made = []
    for version, files in zip(VERSIONS, changes, strict=True):
        made.append(upstream.commit(files))
        upstream.tag(f"v{version}")
    kb.configure(package="pkg:cargo/widget")
    return made


def audited(kb, version="1.0.0"):
    return kbgen.audit(packages=[f"pkg:cargo/widget@{version}"], sites=kb.root / "build")


def versions_in_osv(kb):
    with zipfile.ZipFile(kb.root / "build/osv/crates.io/all.zip") as archive:
        records = [json.loads(archive.read(name)) for name in archive.namelist()]
    current = [record for record in records if "withdrawn" not in record]
    return {v for record in current for each in record["affected"] for v in each["versions"]}


@pytest.mark.parametrize(
    ("successor", "stands"),
    [
        ({"status": "draft"}, True),
        ({"status": "superseded", "superseded_by": "old", "half": "capability"}, True),
        (None, True),
        ({"half": "capability"}, False),
    ],
)
def test_a_defect_stands_until_its_successor_is_published(kb, upstream, commits, successor, stands):
    link = upstream.link(commits[0], "kept.py", 2)
    kb.finding(link, id="old", status="superseded", superseded_by="secret")
    if successor:
        kb.finding(link, id="secret", **successor)
    build(kb, upstream, "--keep-going")
    assert audited(kb).exit_code() == (1 if stands else 0)
    assert versions_in_osv(kb) == (set(VERSIONS) if stands else set())
    states = json.loads((kb.root / "build/sources/widget/states.json").read_text())
    assert ("findings/old/" in [each["address"] for each in states["findings"]]) == stands
    assert ("It stands until" in text(page(kb.root / "build", "findings/old"))) == stands


@pytest.mark.parametrize(
    ("old", "new", "is_left_out"),
    [
        ("title: The", "title: [The", True),
        ("half: defect", "status: publishd", True),
        ("source: widget", "source: widgit", True),
        ("source: widget\n", "", True),
        ("title: The", "status: draft\ntitle: [The", False),
        ("half: defect", "half: capability\nstatus: publishd", False),
    ],
)
def test_a_slip_that_a_build_passes_over_hides_no_defect(
    kb, upstream, commits, old, new, is_left_out
):
    link = upstream.link(commits[0], "kept.py", 2)
    kb.finding(link, id="feature", half="capability")
    file = kb.finding(link, id="secret")
    file.write_text(file.read_text().replace(old, new))
    assert build(kb, upstream, "--keep-going").code == 1
    left_out = json.loads((kb.root / "build/findings.json").read_text())["left_out"]
    assert [each["source"] for each in left_out] == (["widget"] if is_left_out else [])
    assert "secret" not in str(left_out)
    assert audited(kb).exit_code() == (3 if is_left_out else 0)
    assert versions_in_osv(kb) == (set(VERSIONS) if is_left_out else set())
    assert bool(page(kb.root / "build", "sources/widget").select("#left-out")) == is_left_out


def test_a_defect_behind_another_record_with_its_id_is_not_hidden(kb, upstream, commits):
    link = upstream.link(commits[0], "kept.py", 2)
    kb.finding(link, id="a/one", half="capability")
    kb.finding(link, id="b/one")
    build(kb, upstream, "--keep-going")
    assert audited(kb).exit_code() == 3


def test_the_source_page_advises_the_release_that_audit_does(kb, upstream, commits, tab):
    fixes = [f"{HOME}/commit/{commit}" for commit in commits]
    first = upstream.link(commits[0], "send.py", 1)
    kb.finding(first, fixed=fixes[1], only_if="You run on `win32`")
    later = upstream.link(commits[1], "read.py", 1)
    kb.finding(later, id="later", introduced=fixes[1], fixed=fixes[2])
    assert build(kb, upstream).code == 0
    (found,) = audited(kb).findings
    assert (found.fixed_in, found.safe_in, found.only_if) == (
        "1.1.0",
        "1.2.0",
        "You run on `win32`",
    )
    assert texts(page(kb.root / "build", "findings/one"), ".kb-advice .kb-only-if") == [
        "Only if: You run on win32"
    ]
    with served(kb.root / "build") as root:
        tab.goto(f"{root}sources/widget/?version=1.0.0")
        assert tab.inner_text("#safe-in") == "1.2.0"
        assert "no known defect is 1.2.0" in tab.inner_text("#group-applies")
        assert "Only if: You run on win32" in tab.inner_text("#chosen-advice")


def test_a_defect_that_cites_only_a_change(kb, upstream, commits, tab):
    kb.finding(f"{HOME}/commit/{commits[1]}")
    assert build(kb, upstream).code == 0
    answers = [
        (f.state, f.change) for version in VERSIONS[:2] for f in audited(kb, version).findings
    ]
    assert answers == [("unknown", "lacks"), ("unknown", "has")]
    own = page(kb.root / "build", "findings/one")
    assert texts(own, ".kb-ranges .kb-state") == ["Has this change", "Lacks this change"]
    assert "this change is not in 1.0.0" in text(own.select_one(".kb-verdict"))
    with served(kb.root / "build") as root:
        tab.goto(f"{root}sources/widget/?version=1.0.0")
        assert "Lacks this change" in tab.inner_text("#group-lacks")
        assert "Cap the retries." in tab.inner_text("#chosen-advice")
        tab.goto(f"{root}sources/widget/?from=1.0.0&to=1.1.0")
        tab.wait_for_selector("#group-gains")
        assert "1.1.0 gains 1 change that may be the cure" in tab.inner_text("#reply")
        assert tab.locator("[id^=group-]").count() == 1
