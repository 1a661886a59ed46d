"""Importing OSV advisories, and RustSec's, and refusing other formats."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version

from bench.osv_import import evaluator, stated
from kbgen.authoring.importing.formats import WHAT_IS_READ
from kbgen.authoring.importing.osv.advisory import Range
from kbgen.authoring.importing.osv.ranges import carry
from kbgen.records.base import load_base
from kbgen.records.models import FrontMatter
from tests.authoring.samples import contents, write
from tests.support.upstream import HOME

FIX, OTHER = "a" * 40, "b" * 40
KINDS = {"i": "introduced", "f": "fixed", "l": "last_affected", "x": "limit"}


def events(text, type="ECOSYSTEM", **more):
    """`i0 f1.2` is a range from the beginning to 1.2."""
    return {"type": type, "events": [{KINDS[word[0]]: word[1:]} for word in text.split()], **more}


def affected(*ranges, name="Widget", ecosystem="PyPI", **more):
    return {"package": {"ecosystem": ecosystem, "name": name}, "ranges": list(ranges), **more}


def advisory(*entries, **fields):
    usual = affected(events(f"i0 f{FIX}", "GIT", repo=HOME), events("i1.0 f1.1"))
    return {
        "schema_version": "1.6.0",
        "id": "PYSEC-2026-1",
        "modified": "2026-03-02T00:00:00Z",
        "published": "2026-03-01T10:00:00Z",
        "aliases": ["CVE-2026-1"],
        "details": "Widget is a job queue. A failed job is retried for ever.\n\nMore words.",
        "affected": list(entries) or [usual],
        **fields,
    }


@pytest.fixture
def bring(kb, tmp_path):
    kb.write("kbgen.yml", "")

    def run(*advisories, where=None):
        (path := tmp_path / "in.json").write_text(json.dumps(advisories))
        return kb.run("import", path, *(["--repo", f"widget={where.url}"] if where else []))

    return run


def records(kb):
    return {record.id: record.meta for record in load_base(kb.root).records}


def test_an_advisory_becomes_a_finding_and_a_source(kb, bring):
    references = [
        {"type": "WEB", "url": url} for url in (f"{HOME}/pull/3", f"{HOME}/blob/main/a.py")
    ]
    score = {"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"}
    assert (
        bring(
            advisory(references=references, severity=[score], credits=[{"name": "A. Finder"}])
        ).code
        == 0
    )
    meta = records(kb)["PYSEC-2026-1"]
    original = "https://osv.dev/vulnerability/PYSEC-2026-1"
    assert meta.model_dump(mode="json", exclude_defaults=True, exclude={"extra"}) == {
        "title": "A failed job is retried for ever",
        "status": "imported",
        "source": "widget",
        "date": "2026-03-01",
        "channel": "tagged-release",
        "half": "defect",
        "consequence": "Upgrade to 1.1 or later.",
        "severity": "high",
        "introduced": "1.0",
        "fixed": [{"url": f"{HOME}/commit/{FIX}"}, {"version": "1.1"}],
        "receipts": [{"url": original}, {"url": f"{HOME}/pull/3", "role": "context"}],
        "aliases": ["PYSEC-2026-1", "CVE-2026-1"],
        "credit": {
            "name": "Python Packaging Advisory Database, PYSEC-2026-1, which credits A. Finder",
            "url": original,
            "license": "CC BY 4.0",
        },
    }
    assert meta.extra["osv"]["references"] == [f"{HOME}/blob/main/a.py"]
    assert meta.extra["osv"]["affected"][0]["ranges"] == advisory()["affected"][0]["ranges"]
    source = load_base(kb.root).config.sources["widget"]
    assert (source.repo, source.package) == (HOME, "pkg:pypi/widget")
    assert kb.run("validate", "--format", "json").rules == []


@pytest.mark.parametrize(("written", "kept"), [("a.py%23L2", "a.py#L2"), ("C%23Lib", "C%23Lib")])
def test_an_escaped_line_anchor_is_restored(kb, bring, written, kept):
    bring(advisory(references=[{"url": f"{HOME}/blob/{OTHER}/{written}"}]))
    assert records(kb)["PYSEC-2026-1"].receipts[-1].url == f"{HOME}/blob/{OTHER}/{kept}"


def test_json_yaml_and_a_folder_are_one_record(kb, bring, tmp_path):
    bring(advisory())
    before = contents(kb.root)
    as_yaml = "\ufeff" + yaml.safe_dump(advisory()).replace("\n", "\r\n")
    files = {
        "a/x.YAML": as_yaml,
        "b.json": json.dumps({"vulns": [advisory()]}),
        "notes.md": "Hi",
        "package.json": "{}",
    }
    done = kb.run("import", write(tmp_path / "db", files))
    assert done.code == 0 and "Imported nothing new" in done.out and "Skipped 2" in done.out
    assert contents(kb.root) == before


@pytest.mark.parametrize(
    ("ranges", "listed", "introduced", "fixed", "gaps", "versions", "lost"),
    [
        ("i2.0.0 f2.0.6 i0 f1.26.17", "", "0", "1.26.17 2.0.6", "1.26.17-2.0.0.dev0", "", ""),
        ("f1.2 i1.0", "", "1.0", "1.2", "", "", ""),
        ("i1.0 f1.2 i1.2 f1.3 x*", "", "1.0", "1.3", "", "", ""),
        ("i1.0 l1.4", "", "1.0", "", "", "1.4", ""),
        ("i1.0", "1.0 1.10 1.9 2.0rc1", "1.0", "", "", "1.10", ""),
        ("", "1.1 1.0", None, "", "", "1.0 1.1", ""),
        # 3.0 and 3.1 are not affected, nor is 2.3.0, and no fix clears them.
        ("i2.2 f2.2.28 i3.2 f3.2.13", "", "2.2", "2.2.28 3.2.13", "2.2.28-3.2", "", "gap"),
        ("i2.2 f2.2.5 i2.3.1 f2.3.2", "", "2.2", "2.2.5 2.3.2", "2.2.5-2.3.1", "", "gap"),
        ("i0 f2.1.4 i0 f2.2.3", "", "0", "2.2.3", "2.1.4-2.2.0", "", "gap"),
        # The first fix would clear what is affected after it.
        ("i1.0 f1.0.3 i1.0.5 f1.0.7", "", "1.0", "1.0.7", "1.0.3-1.0.5", "", "gap returns"),
        # Only previews lie between the ranges, or 2.2.0 does too.
        ("i0 f2.2.0rc0 i2.2.0 f2.2.4", "", "0", "2.2.4", "", "", "returns"),
        ("i0 f2.2.0rc0 i2.2.1 f2.2.4", "", "0", "2.2.4", "2.2.0rc0-2.2.1", "", "gap returns"),
        ("i1.0 f1.1 i2.0", "1.0.2 2.0", "1.0", "", "1.1-2.0", "2.0", "gap returns"),
        ("i1.0 f1.1", "1.0 1.5", "1.0", "", "1.1-1.5", "1.5", "gap returns"),
        ("i1.0 fnext", "", "1.0", "", "", "", "unordered"),
        ("i1.0 fnext", "0.9", None, "", "", "", "unordered"),
        ("i2.0 f1.5", "", None, "", "", "", "unordered"),
        ("i1.0 x2.0", "1.0 1.9", "1.0", "", "", "1.9", ""),
        ("i1.0 f1.2 x2.0", "", "1.0", "1.2", "", "", ""),
        ("i1.0 f1.2 i2.1 x2.0", "", "1.0", "1.2", "", "", ""),
    ],
)
def test_only_what_stays_true_is_carried(ranges, listed, introduced, fixed, gaps, versions, lost):
    got = carry([Range(**events(ranges))] if ranges else [], listed.split(), "pypi")
    assert (got.introduced, got.fixed) == (introduced, fixed.split())
    assert ["-".join(gap.values()) for gap in got.gaps] == gaps.split()
    assert (got.versions, got.losses) == (versions.split(), set(lost.split()))


def test_a_gap_is_in_the_record_and_is_owned_up_to(kb, bring):
    bring(advisory(affected(events("i0 f1.8.2 i1.10 f1.10.1"))))
    meta = records(kb)["PYSEC-2026-1"]
    assert [(gap.first, gap.before) for gap in meta.range_gaps] == [("1.8.2", "1.10")]
    assert meta.introduced == "0" and "several ranges" in meta.not_reached[0]


RELEASES = [
    f"{major}.{minor}.{patch}" for major in (1, 2) for minor in range(3) for patch in range(3)
]


@st.composite
def some_range(draw):
    points = sorted(draw(st.sets(st.sampled_from(RELEASES), min_size=1, max_size=6)))
    words = [f"{draw(st.sampled_from('ffl')) if n % 2 else 'i'}{at}" for n, at in enumerate(points)]
    return events(" ".join(draw(st.permutations(words))))


@settings(max_examples=300)
@given(
    st.lists(some_range(), min_size=1, max_size=2), st.lists(st.sampled_from(RELEASES), max_size=2)
)
def test_a_record_never_contradicts_its_advisory(ranges, listed):
    got = carry([Range(**each) for each in ranges], listed, "pypi")
    fields = {"fixed": got.fixed, "versions": got.versions, "range_gaps": got.gaps}
    meta = FrontMatter(introduced=got.introduced, **fields)
    is_affected = evaluator({"ranges": ranges, "versions": listed})
    for version in map(Version, RELEASES):
        state = stated(meta, version)
        assert state == "unknown" or (state == "applies") == is_affected(version), version


@pytest.mark.parametrize(
    ("ranges", "introduced", "commits"),
    [
        ([events(f"i{OTHER} f{FIX}", "GIT", repo=HOME)], f"{HOME}/commit/{OTHER}", 1),
        ([events(f"i0 f{FIX} i{OTHER}", "GIT", repo=HOME)], None, 0),
        ([events(f"i0 f{FIX}", "GIT", repo=HOME), events("i0 f1.1 i1.3")], "0", 0),
        ([events(f"i0 f{FIX}", "GIT", repo="https://code.example.org/a/widget")], "0", 0),
    ],
)
def test_a_commit_is_a_fix_only_if_nothing_after_it_is_affected(
    kb, bring, ranges, introduced, commits
):
    done = bring(advisory(affected(*ranges)))
    meta = records(kb)["PYSEC-2026-1"]
    assert (meta.introduced, len(meta.fixed)) == (introduced, commits)
    assert ("left out" in done.out) == bool(meta.not_reached) == (not commits)


def test_each_package_has_its_own_finding(kb, bring):
    kb.write("kbgen.yml", f"sources:\n  mine:\n    repo: {HOME}\n")
    library = events(f"i0 f{OTHER}", "GIT", repo="https://github.com/other/libjobs")
    entries = [
        affected(
            events("i0 f1.1"),
            library,
            events(f"i0 f{FIX}", "GIT", repo="https://github.com/old/widget"),
        ),
        affected(events("i1.2 f1.2.1"), events("i0", "GIT", repo=HOME), name="widget"),
        affected(
            events("i0 f1.0.0-1", "SEMVER"),
            name="@acme/ui",
            ecosystem="npm",
            database_specific={"severity": "MODERATE"},
        ),
        affected(events("i0 f1.1-3"), name="widget", ecosystem="Debian:12"),
    ]
    done = bring(advisory(*entries, database_specific={"severity": "LOW"}))
    assert done.code == 0 and "packages of Debian are left out" in done.out
    found = {
        name: ([f.version or f.url for f in m.fixed], m.severity) for name, m in records(kb).items()
    }
    assert found == {
        "PYSEC-2026-1-acme-ui": (["1.0.0-1"], "medium"),
        "PYSEC-2026-1-mine": (
            [f"https://github.com/old/widget/commit/{FIX}", "1.1", "1.2.1"],
            "low",
        ),
    }
    sources = load_base(kb.root).config.sources
    assert [s.package for s in sources.values()] == ["pkg:pypi/widget", "pkg:npm/%40acme/ui"]


@pytest.mark.parametrize(
    ("old", "commits"),
    [
        ({"repo": HOME}, []),
        ({"repo": "https://github.com/moved/widget", "aliases": [HOME]}, []),
        ({"repo": "https://github.com/acme/core"}, [f"{HOME}/commit/{FIX}"]),
    ],
)
def test_a_commit_clears_no_release_of_a_package_that_shares_its_repository(
    kb, bring, old, commits
):
    kb.write("kbgen.yml", yaml.safe_dump({"sources": {"old": old | {"package": "pkg:pypi/core"}}}))
    bring(advisory())
    meta = records(kb)["PYSEC-2026-1"]
    assert [fix.url or fix.version for fix in meta.fixed] == [*commits, "1.1"]
    assert bool(meta.not_reached) == (not commits)


def test_a_new_source_takes_no_address_from_anothers_aliases(kb, bring):
    fork = "https://github.com/fork/widget"
    in_fork = events(f"i0 f{FIX}", "GIT", repo=fork)
    own = affected(events("i0", "GIT", repo=HOME), in_fork)
    bring(advisory(own), advisory(affected(in_fork, name="widget-extras"), id="PYSEC-2026-2"))
    assert [len(meta.fixed) for meta in records(kb).values()] == [1, 0]
    assert [source.repo for source in load_base(kb.root).config.sources.values()] == [HOME, HOME]


def test_a_revision_replaces_only_an_untouched_record(kb, bring):
    bring(advisory(), advisory(id="PYSEC-2026-2"))
    (kb.root / "findings/PYSEC-2026-1.md").rename(kb.root / "findings/renamed.md")
    with (kb.root / "findings/PYSEC-2026-2.md").open("a") as file:
        file.write("My own words.\n")
    later = {"modified": "2026-04-01T00:00:00.5Z", "withdrawn": "2026-04-01T00:00:00Z"}
    done = bring(advisory(**later), advisory(id="PYSEC-2026-2", **later))
    assert (
        "Replaced by a later revision" in done.out and "PYSEC-2026-2.md has been edited" in done.out
    )
    bring(advisory())
    assert {name: m.status for name, m in records(kb).items()} == {
        "renamed": "withdrawn",
        "PYSEC-2026-2": "imported",
    }


def test_verify_holds_the_versions_against_the_commit(kb, bring, upstream):
    for version in ("1.0", "1.1"):
        upstream.commit({"a.py": f"old = {version}\n"})
        upstream.tag(version)
    fix = upstream.commit({"b.py": "fixed = True\n"})
    upstream.tag("1.2")
    commit = events(f"i0 f{fix}", "GIT", repo=HOME)
    bring(
        *(advisory(affected(commit, events(f"i0 f{v}")), id=f"PYSEC-{v}") for v in ("1.1", "1.2"))
    )
    kb.configure()
    found = {(d["rule"], d["finding"]) for d in kb.verify(upstream).json["diagnostics"]}
    assert found == {("fix-mismatch", "PYSEC-1.1"), ("range-disputed", "PYSEC-1.1")}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("post.md", '\ufeff+++\r\ntitle = "T"\r\n+++\r\nWords.', WHAT_IS_READ),
        ("RUSTSEC-1.md", '```toml\n[advisory]\nid = "R"\n```\n# Title\n', "has no `package`"),
        ("RUSTSEC-1.md", "\n```toml\n[advisory]\nid = R\n```\n", "RUSTSEC-1.md:4: error"),
        ("old.toml", '# Note\n[advisory]\nid = "R"\n', WHAT_IS_READ),
        ("post.md", '{\n"title": "T"\n}\nWords.', WHAT_IS_READ),
        ("page.txt", "<!DOCTYPE html><p>Hi", WHAT_IS_READ),
        ("cve.json", '{"dataType": "CVE_RECORD", "cveMetadata": {}}', WHAT_IS_READ),
        ("gem.yml", "gem: rack\ntitle: T\n", WHAT_IS_READ),
        ("other.yml", "id: x\nsteps: []\n", WHAT_IS_READ),
        ("list.json", "[1]", WHAT_IS_READ),
        ("all.zip", "PK", WHAT_IS_READ),
        ("sheet.CSV", "title,date\n", WHAT_IS_READ),
        (
            "cut.json",
            '{"id": "A-1",\n"affected": [',
            "cut.json:2: error[record-syntax]: this is not JSON",
        ),
        ("deep.json", "[" * 5000, "nested more than"),
        (
            "a.yaml",
            "id: A-1\naffected:\n- ranges:\n  - type: GIT\n    events:\n    - fix: 1\n",
            "a.yaml:6: error",
        ),
        ("a.json", json.dumps(advisory(affected(events("i0", "VERSIONS")))), "ranges.0.type"),
        ("a.json", json.dumps(advisory(affected(name="two words"))), "is not a package's name"),
        ("a.yaml", "id: A-1\nmodified: 2026-01-01\n", "names no package"),
        (
            "dsa.json",
            json.dumps(advisory(affected(ecosystem="Debian:12"))),
            "only about packages of Debian",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_another_format_is_refused(kb, tmp_path, name, text, said):
    before = contents(kb.root)
    done = kb.run("import", write(tmp_path / "in", {name: text}) / name)
    assert done.code == 1 and said in done.out
    assert contents(kb.root) == before


@pytest.mark.parametrize(
    ("mark", "status"),
    [("draft: true", "draft"), ("published: false", "draft"), ("draft: false", "imported")],
)
def test_a_blogs_draft_stays_a_draft(kb, tmp_path, mark, status):
    kb.run("import", write(tmp_path / "in", {"post.md": f"---\ntitle: T\n{mark}\n---\nWords.\n"}))
    assert records(kb)["post"].status == status


def test_a_folder_in_another_format_is_named_once_and_nothing_is_written(kb, tmp_path):
    before = contents(kb.root)
    pages = {f"{n}.md": '+++\ntitle = "T"\n+++\nWords.\n' for n in range(9)}
    done = kb.run("import", write(tmp_path / "blog", {**pages, "HOWTO.md": "Words."}))
    assert done.code == 1 and "6 more times" in done.out and done.out.count(WHAT_IS_READ) == 3
    done = kb.run("import", write(tmp_path / "gems", {"a.yml": "gem: rack\ntitle: T\n"}))
    assert done.code == 2 and WHAT_IS_READ in done.err
    assert contents(kb.root) == before


def test_a_sites_own_export_comes_back(kb, bring, upstream, tmp_path):
    for version in ("1.0", "1.1", "1.2", "2.0", "2.1"):
        upstream.commit({"a.py": f"version = {version}\n"})
        upstream.tag(version)
    repo = ("--repo", f"widget={upstream.path}", "--offline")
    kb.configure(package="pkg:pypi/widget")
    kb.finding(f"{HOME}/releases/tag/1.1", introduced="1.1", fixed="2.1", severity="low")
    assert kb.run("build", "--out", tmp_path / "site", *repo).code in (0, 3)
    (kb.root / "findings/one.md").unlink()
    assert kb.run("import", tmp_path / "site/osv").code == 0
    (meta,) = records(kb).values()
    assert (meta.title, meta.source, meta.severity) == ("The widget retries", "widget", "low")
    assert (meta.introduced, [fix.version for fix in meta.fixed]) == ("1.1", ["2.1"])
