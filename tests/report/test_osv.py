"""The OSV records that a site publishes."""

import datetime as dt
import io
import json
import re
import subprocess
import zipfile
from dataclasses import replace
from itertools import groupby, pairwise

import pytest
from inline_snapshot import snapshot

import kbgen
from kbgen.report import osv
from kbgen.results import ReleaseInfo, SourceResult, StateRange
from tests.support.base import run
from tests.support.site_data import state_of
from tests.support.upstream import HOME, numbered

COMMIT = f"{HOME}/commit/{'1' * 40}"
VERSIONS = ("1.0", "1.1", "1.2", "2.0-rc1", "2.0")


def release(version, day=1, **fields):
    kind = "nightly" if "dev" in version else "preview" if "rc" in version else "stable"
    return ReleaseInfo(f"v{version}", version, kind, dt.date(2026, 1, day), "git", **fields)


RELEASES = tuple(release(version, day) for day, version in enumerate(VERSIONS, 1))


@pytest.fixture
def export(kb):
    """Writes the finding `one` with a state's first letter for each release."""
    kb.configure(package="pkg:pypi/Acme.Widget")

    def export(states, releases=RELEASES, stated=(), **fields):
        kb.finding(COMMIT, **fields)
        by_version = tuple(each for each in releases if each.kind != "nightly")
        ranges = tuple(
            StateRange(tuple(each for _, each in group), state_of(letter), None, "")
            for letter, group in groupby(zip(states, by_version, strict=False), lambda p: p[0])
        )
        report = kbgen.validate(kb.root)
        report = replace(
            report,
            results=tuple(
                replace(result, states=ranges, fixed_versions=stated) for result in report.results
            ),
            sources={"widget": SourceResult(tuple(releases), by_version=by_version)},
        )
        return dict(osv.files(report, "https://example.org/kb/"))

    return export


def only(files):
    """The one record, held to the rules of OSV's schema that kbgen could break."""
    ((path, content),) = (file for file in files.items() if file[0].endswith(".json"))
    record = json.loads(content)
    assert path == f"osv/{record['id']}.json"
    assert record["id"].startswith("x_")
    assert record.keys() <= {
        *("schema_version", "id", "modified", "published", "withdrawn", "aliases", "related"),
        *("summary", "details", "affected", "references", "credits", "database_specific"),
    }
    for name in record.keys() & {"modified", "published", "withdrawn"}:
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", record[name])
    for affected in record.get("affected", ()):
        for span in affected.get("ranges", ()):
            kinds = [kind for event in span["events"] for kind in event]
            assert kinds in (
                ["introduced"],
                ["introduced", "fixed"],
                ["introduced", "last_affected"],
            )
    return record


def test_a_whole_record(export):
    files = export(
        "alf?n",
        severity="high",
        aliases=["CVE-2026-0001"],
        fixed=f"{HOME}/pull/7",
        credit={"name": "Acme", "url": "https://example.org/acme", "license": "CC-BY-4.0"},
    )
    assert only(files) == snapshot(
        {
            "schema_version": "1.7.5",
            "id": "x_KBGEN-one",
            "modified": "2026-06-01T00:00:00.000005Z",
            "published": "2026-06-01T00:00:00Z",
            "aliases": ["CVE-2026-0001"],
            "summary": "The widget retries",
            "details": """\
What to do: Cap the retries.

The explanation.

Some versions are listed only because nothing shows that they are free of this. `database_specific.unknown` names them.\
""",
            "affected": [
                {
                    "package": {
                        "ecosystem": "PyPI",
                        "name": "acme-widget",
                        "purl": "pkg:pypi/acme-widget",
                    },
                    "versions": ["1.0", "1.1", "2.0rc1"],
                    "ranges": [
                        {"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.2"}]},
                        {
                            "type": "ECOSYSTEM",
                            "events": [{"introduced": "2.0rc1"}, {"last_affected": "2.0rc1"}],
                        },
                    ],
                    "database_specific": {"likely": ["1.1"], "unknown": ["2.0rc1"]},
                }
            ],
            "references": [
                {"type": "ADVISORY", "url": "https://example.org/kb/findings/one/"},
                {"type": "FIX", "url": "https://github.com/acme/widget/pull/7"},
                {
                    "type": "WEB",
                    "url": "https://github.com/acme/widget/commit/1111111111111111111111111111111111111111",
                },
            ],
            "credits": [{"name": "Acme", "contact": ["https://example.org/acme"]}],
            "database_specific": {
                "finding": "one",
                "source": "widget",
                "status": "published",
                "half": "defect",
                "severity": "HIGH",
                "license": "CC-BY-4.0",
            },
        }
    )
    with zipfile.ZipFile(io.BytesIO(files["osv/PyPI/all.zip"])) as archive:
        (member,) = archive.infolist()
        assert archive.read(member) == files[f"osv/{member.filename}"]
        assert member.date_time == (1980, 1, 1, 0, 0, 0)


def ranges_of(files):
    (affected,) = only(files)["affected"]
    spans = [[event.popitem() for event in span["events"]] for span in affected.get("ranges", ())]
    return [
        " ".join(word for event in span for word in event).removeprefix("introduced ")
        for span in spans
    ]


def with_nightly(day):
    return [release("1.0", 1), release("1.0.1", 5), release("1.1.dev1", day), release("1.1", 9)]


@pytest.mark.parametrize(
    ("states", "releases", "ranges"),
    [
        ("naaaa", RELEASES, ["1.1"]),
        ("afalf", RELEASES, ["0 fixed 1.1", "1.2 fixed 2.0"]),
        ("n?aaf", RELEASES, ["1.1 fixed 2.0"]),
        ("nnnaf", RELEASES, ["2.0rc1 fixed 2.0"]),
        ("naff?", RELEASES, ["1.1 fixed 1.2", "2.0"]),
        ("?????", RELEASES, ["0"]),
        ("", RELEASES, ["0"]),
        ("fffff", RELEASES, ["0 fixed 1.0"]),
        ("nnnnn", RELEASES, []),
        ("af", [release("1.0"), release("1.1", yanked="broken")], ["0 last_affected 1.0"]),
        ("aff", with_nightly(7), ["0 fixed 1.0.1"]),
        ("aff", with_nightly(3), ["0 fixed 1.0.1", "1.1.dev1 fixed 1.1"]),
        ("nna", with_nightly(7), ["1.1.dev1"]),
        ("nnn", with_nightly(7), []),
        ("naf", [release(v) for v in ("0.9", "1.0", "1.0.0")], ["1.0"]),
    ],
)
def test_a_range_leaves_out_only_what_is_cleared(export, states, releases, ranges):
    assert ranges_of(export(states, releases)) == ranges


def test_stated_fixes_speak_for_versions_that_are_not_known(export):
    stated = ("1.2.3", "2.0.1")
    assert ranges_of(export("", [], stated)) == ["0 fixed 1.2.3", "1.3.0.dev0 fixed 2.0.1"]
    assert ranges_of(export("aaaaa", RELEASES, ("2.0.1",))) == ["0 fixed 2.0.1"]
    assert ranges_of(export("aaf??", RELEASES, ("1.2",))) == ["0 fixed 1.2", "2.0rc1"]


@pytest.mark.parametrize(
    ("module", "states", "ranges"),
    [
        ("widget", "naaf", ["1.0.1-0 fixed 2.1.0+incompatible"]),
        ("widget", "nfff", ["1.0.1-0 fixed 1.1.0"]),
        ("widget/v2", "naaf", ["0 fixed 2.1.0"]),
    ],
)
def test_a_go_range_takes_in_the_commits_between_releases(kb, export, module, states, ranges):
    kb.configure(package=f"pkg:golang/example.org/{module}")
    files = export(states, [release(v) for v in ("1.0.0", "1.1.0", "2.0.0", "2.1.0")])
    assert "osv/Go/all.zip" in files
    assert ranges_of(files) == ranges


def test_a_finding_with_no_half_or_with_a_hidden_successor_is_still_reported(kb, export):
    assert ranges_of(export("?????", half=None, status="imported")) == ["0"]
    kb.finding(COMMIT, id="next", status="draft")
    files = export("", status="superseded", superseded_by="next")
    assert "withdrawn" not in only(files)
    assert ranges_of(files) == ["0"]


def test_modified_follows_the_releases_and_not_the_build(export, monkeypatch):
    def modified(*args, **fields):
        return only(export(*args, **fields))["modified"]

    first = export("aafff")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1900000000")
    assert export("aafff") == first
    july = [*RELEASES[:-1], replace(RELEASES[-1], date=dt.date(2026, 7, 1))]
    assert modified("aaffa", july).startswith("2026-07-01T")
    # A fix takes the newest release out of the record, which must not make the record older.
    assert modified("aafff", july) == modified("aaffa", july)
    assert modified("aaffa", [*july[:-1], replace(july[-1], yanked="x")]) > modified("aaffa", july)


def test_each_dated_edit_is_in_the_record(export):
    july = [*RELEASES[:-1], replace(RELEASES[-1], date=dt.date(2026, 7, 1))]
    fields, records = {}, []
    for edit in (
        {},
        {"corrections": [{"date": "2026-06-15"}]},
        {"reviews": [{"version": "2.0", "date": "2026-07-01", "result": "applies"}]},
        {"corrections": [{"date": "2026-06-15"}, {"date": "2026-07-01"}]},
        {"status": "withdrawn", "status_date": "2026-07-20"},
    ):
        fields |= edit
        records.append(only(export("aaaaa", july, **fields)))
    assert records[-1]["withdrawn"] == "2026-07-20T00:00:00Z"
    for before, after in pairwise(records):
        assert after["modified"] >= before["modified"]
        assert after | {"modified": ""} != before | {"modified": ""}


@pytest.mark.parametrize("status", ["withdrawn", "superseded"])
def test_a_retired_finding_is_withdrawn(kb, export, status):
    kb.finding(COMMIT, id="next", half="capability")
    successor = {"superseded_by": "next"} if status == "superseded" else {}
    before = only(export("aaaaa"))
    after = only(export("aaaaa", status=status, status_note="It was a mistake.", **successor))
    assert "withdrawn" not in before
    assert after["withdrawn"] == "2026-06-01T00:00:00Z"
    assert after["details"] == f"This finding is {status}. It was a mistake."
    assert after["affected"] == [{"package": before["affected"][0]["package"]}]


@pytest.mark.parametrize("fields", [{"half": "capability"}, {"status": "draft"}, {"kind": "guide"}])
def test_only_defects_are_exported(export, fields):
    ((path, content),) = export("aaaaa", **fields).items()
    assert (path, zipfile.ZipFile(io.BytesIO(content)).namelist()) == ("osv/PyPI/all.zip", [])


def test_no_draft_is_named(kb, export):
    kb.finding(COMMIT, id="secret", status="draft")
    body = (
        "[One](secret.md), ![two](<a secret.png> 'Title'), [`a[0]`](secret\\_(1).md#b) and [four].\n"
        "[Kept](https://example.org/), `handlers[0](event)`.\n\n[four]:\n  secret.md\n"
    )
    assert only(export("aaaaa", body=body))["details"].split("\n")[2:] == [
        "One, two, [`a[0]`] and [four].",
        "[Kept](https://example.org/), `handlers[0](event)`.",
    ]
    assert "related" not in only(export("", status="superseded", superseded_by="secret"))
    kb.finding(COMMIT, id="secret")
    files = export("", status="superseded", superseded_by="Secret")
    assert json.loads(files["osv/x_KBGEN-one.json"])["related"] == ["x_KBGEN-secret"]


def test_each_package_has_its_entry_and_archive(kb, export):
    kb.configure({"id": "acme"}, package=["pkg:pypi/widget", "pkg:npm/@acme/Widget"])
    files = export("af", [release("1.0.0-rc.1"), release("1.0.0")])
    assert sorted(files) == ["osv/PyPI/all.zip", "osv/npm/all.zip", "osv/x_acme-one.json"]
    assert [
        (entry["package"]["name"], entry["versions"], entry["ranges"][0]["type"])
        for entry in only(files)["affected"]
    ] == [("widget", ["1.0.0rc1"], "ECOSYSTEM"), ("@acme/Widget", ["1.0.0-rc.1"], "SEMVER")]


def test_each_ecosystem_gets_its_own_spelling(kb, export):
    kb.configure(package=["pkg:pypi/widget", "pkg:cargo/widget"])
    files = export("aa", [replace(release("1.0.0-rc.1"), version="1.0.0rc1"), release("1.0")])
    versions = [entry["versions"] for entry in only(files)["affected"]]
    assert versions == [["1.0.0rc1", "1.0"], ["1.0.0-rc.1", "1.0.0"]]


def test_a_source_with_no_package_lists_tags(kb, export):
    kb.configure()
    files = export("aafff")
    assert list(files) == ["osv/x_KBGEN-one.json"]
    assert only(files)["affected"][0]["versions"] == ["v1.0", "v1.1"]


def test_osv_scanner_reports_the_defects_that_audit_does(kb, upstream, index, program, tmp_path):
    scanner = program("osv-scanner", "it is on conda-forge")
    versions = ["1.0.0", "1.1.0", "1.2.0", "2.0.0"]
    commits = []
    for number, version in enumerate(versions):
        commits.append(upstream.commit({"kept": numbered(3), "edited": numbered(3, version)}))
        upstream.tag(f"v{version}")
        index.publish(version, {"kept": numbered(3)}, on=f"2026-01-0{number + 1}")
    kb.configure(package=["pkg:pypi/widget"])
    kept, edited = (upstream.link(commits[1], path, 2) for path in ("kept", "edited"))
    kb.finding(kept, id="always")
    kb.finding(id="bounded", introduced="1.1.0", fixed="2.0.0", receipts=["https://example.org/"])
    kb.finding(edited, id="once", half="both")
    kb.finding(kept, id="feature", half="capability")
    kb.finding(kept, id="mistake", status="withdrawn", status_note="It was wrong.")
    assert kb.run("build", "--repo", f"widget={upstream.url}").code == 0
    site = kb.root / "build"

    project = tmp_path / "project"
    project.mkdir()
    entry = '[[package]]\nname = "widget"\nversion = "{}"\nsource = {{ registry = "x" }}\n'
    (project / "uv.lock").write_text("version = 1\n" + "".join(map(entry.format, versions)))
    for folder in ("osv-scanner", "osv-scalibr"):
        (tmp_path / "db" / folder).parent.mkdir(exist_ok=True)
        (tmp_path / "db" / folder).symlink_to(site / "osv")
    flags = ["--offline", "--local-db-path", tmp_path / "db", "--format", "json"]
    scan = subprocess.run([scanner, "scan", *flags, project], capture_output=True, text=True)
    assert scan.returncode == 1, scan.stderr
    scanned = {
        (found["package"]["version"], record["database_specific"]["finding"])
        for found in json.loads(scan.stdout)["results"][0]["packages"]
        for record in found["vulnerabilities"]
    }
    audited = {
        (row["version"], row["finding"])
        for row in run("audit", project, "--from", site, "--format=json").json["audit"]
        if row["half"] != "capability"
    }
    expected = {(version, "always") for version in versions}
    expected |= {(version, "once") for version in versions}
    assert scanned == audited == expected | {("1.1.0", "bounded"), ("1.2.0", "bounded")}
