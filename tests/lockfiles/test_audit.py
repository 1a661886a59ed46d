"""`kbgen audit`, against sites whose states are given."""

import datetime as dt
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from inline_snapshot import snapshot

import kbgen
from kbgen import limits
from tests.support.base import run
from tests.support.servers import Server
from tests.support.site_data import SiteFolder, release

ROOT = Path(__file__).parents[2]


@pytest.fixture
def host(site):
    class Host(Server):
        def answer(self, request):
            if request.path != "/kb/findings.json":
                return request.reply(404)
            body = gzip.compress((site.save() / "findings.json").read_bytes())
            return request.reply(200, body, {"Content-Encoding": "gzip"})

    host = Host()
    yield host
    host.stop()


def rows(result, *keys):
    return [tuple(row[key] for key in keys) for row in result.json["audit"]]


def test_the_text_for_a_reader(site, audit):
    site.data["checked_at"] = str(dt.datetime.now(dt.UTC) - dt.timedelta(days=40))
    site.finding("unrated", "aaaaaa", evidence="failed")
    site.finding("low", "alllff", severity="low", half="both")
    site.finding("high", "aaffff", severity="high", consequence="Cap the retries,\nand log them.")
    site.finding("open", "a?????", severity="critical")
    site.finding("later", "nnnaaa", severity="medium")
    site.finding("feature", "aaaaaa", half="capability")
    site.finding("change", "niiiii", half="capability")
    result = audit(
        "acme-widget==1.1\nother==1\nloose\n-e .", "--upgrade=widget=2.0.0", format="text"
    )
    out = re.sub(r"on \d+ \w+ \d+", "on DAY", result.out.replace(str(site.path), "/site"))
    assert result.code == 1
    assert out == snapshot("""\
acme-widget 1.1 (requirements.txt:1): critical defect, may apply
  The title of open
  Why: the reason for unknown
  What to do: Cap the retries.
  Fixed in: no later release that the site knows of
  Details: file:///site/findings/open/index.html

acme-widget 1.1 (requirements.txt:1): high defect, applies
  The title of high
  What to do: Cap the retries, and log them.
  Fixed in: 1.1.1
  Safe in: no later release; each has another defect, or may
  Details: file:///site/findings/high/index.html

acme-widget 1.1 (requirements.txt:1): low defect, probably applies
  The title of low
  Why: the reason for likely
  What to do: Cap the retries.
  Fixed in: 2.1.0
  Safe in: no later release; each has another defect, or may
  Details: file:///site/findings/low/index.html

acme-widget 1.1 (requirements.txt:1): defect, applies (but some of its evidence failed the site's check)
  The title of unrated
  What to do: Cap the retries.
  Fixed in: no later release that the site knows of
  Details: file:///site/findings/unrated/index.html

Skipped:
  .: installed from a local path.
  loose: no exact version.

Moving acme-widget from 1.1 to 2.0.0:
  Would be fixed or gone: 1
    high defect: The title of high
      file:///site/findings/high/index.html
  Would arrive: 1
    medium defect: The title of later
      file:///site/findings/later/index.html
  Would stay: 4
    low defect: The title of low
      1.1: probably applies; 2.0.0: probably applies
      file:///site/findings/low/index.html
    defect: The title of unrated
      file:///site/findings/unrated/index.html
    2 capabilities
  Can't tell: 1
    critical defect: The title of open
      1.1: unknown; 2.0.0: unknown
      file:///site/findings/open/index.html

2 defects apply, 1 defect probably applies and 1 defect may apply.
Also 2 capabilities; --verbose lists them.
2 packages in requirements.txt: 1 covered by the site, 2 skipped.
Site: Widget findings (/site), last checked 40 days ago, on DAY.
""")
    assert "The title of feature" in audit("acme-widget==1.1", "-v", format="text").out


def test_the_json(site, audit):
    site.finding("one", "aaffff", severity="high", url="https://example.org/findings/one/")
    result = audit("\nacme-widget==1.0.0\nloose", "--upgrade", "Acme_Widget=v2.0.0").json
    assert result.pop("sites") == [
        {"title": "Widget findings", "place": str(site.path), "checked_at": site.data["checked_at"]}
    ]
    moved = {"to": "2.0.0", "change": "fixed", "state_after": "fixed"}
    moved |= {"cited_change": None, "cited_change_after": None}
    assert result.pop("upgrade") == [result["audit"][0] | moved]
    assert result == snapshot(
        {
            "format": 1,
            "audit": [
                {
                    "package": "pkg:pypi/acme-widget",
                    "version": "1.0.0",
                    "finding": "one",
                    "state": "applies",
                    "ground": "code",
                    "half": "defect",
                    "severity": "high",
                    "consequence": "Cap the retries.",
                    "fixed_in": "1.1.1",
                    "safe_in": "1.1.1",
                    "only_if": None,
                    "url": "https://example.org/findings/one/",
                    "title": "The title of one",
                    "source": "widget",
                    "message": "the reason for applies",
                    "check_failed": False,
                    "file": "requirements.txt",
                    "line": 2,
                    "also_in": [],
                    "change": None,
                }
            ],
            "skipped": [
                {
                    "package": "pkg:pypi/loose",
                    "reason": "no exact version",
                    "covered": False,
                    "file": "requirements.txt",
                    "line": 3,
                }
            ],
            "files": ["requirements.txt"],
            "packages": 1,
            "covered": 1,
            "accepted": [],
            "notes": [],
            "unread": [],
            "passed_over": [],
            "settings": None,
        }
    )


@pytest.mark.parametrize(
    ("state", "fields", "args", "code"),
    [
        ("a", {}, [], 1),
        ("l", {"half": "both", "status": "imported"}, [], 1),
        ("?", {}, [], 3),
        ("", {}, [], 3),
        ("f", {}, [], 0),
        ("n", {}, [], 0),
        ("i", {"half": "capability"}, [], 0),
        ("a", {"half": None}, [], 1),
        ("+", {}, [], 3),
        ("-", {"half": None}, [], 3),
        ("a", {"half": "capability"}, [], 0),
        ("?", {"half": "capability"}, [], 0),
        ("a", {"status": "withdrawn"}, [], 0),
        ("", {"status": "superseded"}, [], 0),
        ("", {"kind": "guide"}, [], 0),
        ("a", {"severity": "high"}, ["--fail-on=HIGH"], 1),
        ("a", {"severity": "medium"}, ["--fail-on=high"], 0),
        ("?", {"severity": "medium"}, ["--fail-on=high"], 0),
        ("?", {"severity": "critical"}, ["--fail-on=high"], 3),
        ("a", {}, ["--fail-on=critical"], 1),
    ],
)
def test_exit_codes(site, audit, state, fields, args, code):
    site.finding("one", state, **fields)
    assert audit("acme-widget==1.0.0", *args).code == code


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("acme-widget>=1", 3),
        ("acme-widget @ git+https://example.org/fork", 3),
        ("git+https://example.org/acme/acme-widget.git@v2.0.0", 3),
        ("git+ssh://git@example.org/acme/acme-widget.git", 3),
        ("git+https://example.org/acme/tools.git@main#subdirectory=libs/acme-widget", 3),
        ("https://example.org/acme/acme-widget/archive/refs/tags/v2.0.0.zip", 3),
        ("https://example.org/acme/other/archive/main.zip", 0),
        ("https://example.org/archive/acme_widget-2.0.0-py3-none-any.whl", 3),
        ("https://example.org/archive/acme_widget-2.0.0.tar.gz", 3),
        ("-e ../acme_widget", 3),
        ("-r https://example.org/requirements.txt", 3),
        ("${PACKAGE}", 3),
        ("other>=1", 0),
        ("git+https://example.org/acme/other.git", 0),
    ],
)
def test_a_skipped_package_matters_if_the_site_covers_it(site, audit, line, code):
    site.finding("one", "ffffff")
    result = audit(line)
    assert (result.code, [row["covered"] for row in result.json["skipped"]]) == (code, [code == 3])


@pytest.mark.parametrize(
    ("version", "state"),
    [
        ("1.1", "applies"),
        ("1.1.0+cpu", "applies"),
        ("2.1.0.RC1", "likely"),
        ("1.1.0.post1", "unknown"),
        ("1.1.2", None),  # On the line of 1.1.1.
        ("1.2.0", "unknown"),
        ("2.0.1", "unknown"),
        ("3.0", None),  # After the highest fix.
        ("=custom", "unknown"),
    ],
)
def test_spellings_and_versions_that_the_site_does_not_know(site, audit, version, state):
    site.finding("one", "aafalf", fixed_versions=["1.1.1", "2.1.0"])
    assert rows(audit(f"acme-widget=={version}"), "state") == ([(state,)] if state else [])


def test_a_stated_fix_clears_nothing_above_a_release_that_is_not_fixed(site, audit):
    site.finding("disputed", "aaaaa?", fixed_versions=["2.1.0"])
    site.finding("older-line-only", "aafaaa", fixed_versions=["1.1.1"])
    site.finding("unreleased", "aaaaaa", fixed_versions=["2.2.0"])
    assert rows(audit("acme-widget==3.0"), "finding", "state") == [
        ("disputed", "unknown"),
        ("older-line-only", "unknown"),
    ]


@pytest.mark.parametrize(
    ("states", "yanked", "locked", "fix"),
    [
        ("aafaff", [], "1.0.0", "1.1.1"),
        ("aafaff", [], "1.0.5", "1.1.1"),
        ("aafaff", [], "2.0.0", "2.1.0"),
        ("aafaff", [2], "1.0.0", "2.1.0"),
        ("aafaff", [2, 5], "1.0.0", "2.1.0rc1"),
        ("aafaff", [2, 4, 5], "1.0.0", None),
        ("aafa??", [], "2.0.0", None),
    ],
)
def test_the_fix_offered(site, audit, states, yanked, locked, fix):
    for index in yanked:
        site.source["releases"][index]["yanked"] = "broken"
    site.finding("one", states)
    assert rows(audit(f"acme-widget=={locked}"), "fixed_in") == [(fix,)]


def test_npm_copies_each_have_their_own_state(site, project):
    site.source["packages"] = ["pkg:npm/%40acme/widget", "pkg:pypi/other"]
    site.source["releases"] = [release(v) for v in ("1.0.0-1", "1.0.0-preview.1", "1.0.0")]
    site.finding("one", "aff")
    locked = {
        f"node_modules/{version}/node_modules/@acme/widget": {"version": version}
        for version in ("1.0.0-1", "1.0.0-rc.1", "1.0.0")
    } | {"node_modules/other": {"version": "1.0.0-1"}}
    (project / "package-lock.json").write_text(json.dumps({"packages": locked}))
    result = run("audit", "--from", site.save(), "--format=json")
    assert rows(result, "package", "version", "state", "fixed_in") == [
        ("pkg:npm/%40acme/widget", "1.0.0-1", "applies", "1.0.0"),
        ("pkg:npm/%40acme/widget", "1.0.0-rc.1", "unknown", "1.0.0"),
    ]


def test_each_package_of_a_source_follows_its_own_tags(site, audit):
    site.source["packages"] = ["pkg:pypi/widget", "pkg:pypi/sdk"]
    site.source["releases"] = [
        release(version, prefix + version, series=series)
        for version in ("1.0", "1.1", "1.2")
        for prefix, series in (("v", "unprefixed"), ("sdk-v", "sdk"), ("docs-", "docs"))
    ]
    site.finding("one", "alfaffff?")
    assert rows(audit("widget==1.0\nsdk==1.0"), "package", "state", "fixed_in") == [
        ("pkg:pypi/widget", "applies", "1.2"),
        ("pkg:pypi/sdk", "likely", "1.1"),
    ]


def test_two_tags_of_a_version_that_differ_decide_nothing(site, audit):
    site.source["releases"] = [release("1.0"), release("1.0.0")]
    site.finding("one", "af")
    assert rows(audit("acme-widget==1"), "state") == [("unknown",)]


def test_what_an_upgrade_changes(site, audit):
    for states in ("af", "an", "na", "ni", "al", "a?", "?f", "nf", "ff"):
        site.finding(states, states)
    result = audit("acme-widget==1.0.0", "--upgrade=WIDGET=1.1")
    assert {row["finding"]: row["change"] for row in result.json["upgrade"]} == {
        **dict.fromkeys(("af", "an"), "fixed"),
        **dict.fromkeys(("na", "ni"), "arrives"),
        **dict.fromkeys(("a?", "?f"), "unknown"),
        "al": "stays",
    }
    site.source["releases"][1]["yanked"] = "broken"
    assert "1.1 was yanked" in audit("acme-widget==1", "--upgrade=widget=1.1", format="text").out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--upgrade=widgit=2"], "did you mean `widget`?"),
        (["--upgrade=widget"], "`widget` is not SOURCE=VERSION"),
        (["--upgrade=widget=latest"], "`latest` is not a version"),
        (["--upgrade=widget=2"], "no exact version of `widget` is locked"),
        (["--package=acme-widget==1"], "not a package URL that kbgen can audit"),
        (["gone"], "gone: No such file or directory"),
        (["../site"], "there is no lock file that kbgen reads in"),
        (["--env=."], "no Python package is installed in ."),
    ],
)
def test_what_cannot_be_done_is_refused(audit, args, message):
    result = audit("acme-widget", *args, format="text")
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_component_with_only_a_name_may_be_of_any_registry(site, project):
    site.data["sources"][0]["packages"] = ["pkg:npm/gear"]
    for name, code in (("gear", 3), ("cog", 0)):
        bom = {"bomFormat": "CycloneDX", "components": [{"name": name}]}
        (project / "bom.json").write_text(json.dumps(bom))
        assert run("audit", "--from", site.save()).code == code


def test_a_failed_export_gives_no_clean_bill(audit):
    assert "requirements.txt is empty" in audit("").err
    assert audit("# This project has no dependencies.").code == 0


def test_a_named_package_is_audited_alone_and_against_every_site(site, audit, tmp_path):
    other = SiteFolder(tmp_path / "other")
    other.finding("theirs", "aaaaaa", severity="low")
    site.finding("ours", "aaaaaa")
    more = ["--from", other.save() / "findings.json", "--from", site.path.as_uri()]
    result = audit("acme-widget==2.0.0", "--package", "pkg:pypi/acme_widget@1.0.0", *more)
    assert rows(result, "finding", "version", "file") == [
        ("theirs", "1.0.0", None),
        ("ours", "1.0.0", None),
    ]
    assert audit("", "--package", "pkg:pypi/acme-widget").code == 3


def test_the_default_site_is_the_bases_own(kb, project, monkeypatch):
    named = ["audit", "--package", "pkg:pypi/acme-widget@1.0.0"]
    assert "pass --from" in run(*named).err
    assert "run `kbgen build`" in kb.run(*named).err
    built = SiteFolder(kb.root / "build")
    built.finding("one", "a")
    built.save()
    assert kb.run(*named).code == 1
    monkeypatch.chdir(kb.root / "findings")
    assert run(*named).code == 1


@pytest.mark.parametrize("tail", ["/kb", "/kb/", "/kb/findings.json", "/kb/index.html?q=a#b"])
def test_a_site_by_its_address(site, host, tail):
    site.finding("one", "a")
    address = host.address.replace("//", "//me:secret@") + tail
    result = run("audit", "--package=pkg:pypi/acme-widget@1", "--from", address, "--format=json")
    assert rows(result, "url") == [(f"{host.address}/kb/findings/one/",)]
    assert "secret" not in result.out


def _without_packages(data):
    del data["sources"][0]["packages"], data["sources"][0]["releases"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.update(format=2), "has format 2, and this kbgen reads format 1"),
        (lambda data: data.clear(), "is not a kbgen site"),
        (_without_packages, "doesn't say which versions its findings apply to"),
        (lambda data: data["findings"][0].pop("states"), "`findings.0.states` is missing"),
        (lambda data: data["findings"][0]["states"][0].update(state="maybe"), "unexpected value"),
        (lambda data: data["findings"][0]["states"][0].update(last="v9"), "not a release"),
    ],
)
def test_a_site_that_cannot_be_trusted_gives_no_clean_bill(site, audit, spoil, message):
    site.finding("one", "ffffff")
    spoil(site.data)
    result = audit("acme-widget==1.0.0", format="text")
    assert (result.code, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((404,), "is not a kbgen site: it has no findings.json"),
        ((503,), "it answered 503"),
        ((200, b"<html>Sign in</html>"), "its findings.json is not JSON"),
        ((200, b"{", {"Content-Length": 99}), "it dropped the connection"),
        ((200, b"", {"Content-Length": 2**21}), "larger than 1 MiB"),
        ((200, gzip.compress(bytes(2**21)), {"Content-Encoding": "gzip"}), "larger than 1 MiB"),
        (None, "no answer within 0.2 seconds"),
    ],
)
def test_a_site_that_does_not_answer_well(host, monkeypatch, answer, message):
    monkeypatch.setattr(limits, "SITE_DATA_BYTES", limits.MIB)
    monkeypatch.setenv("KBGEN_TIMEOUT", "30" if answer else "0.2")
    host.fault = lambda request: request.reply(*answer) if answer else host.stopping.wait()
    address = host.address.replace("//", "//me:secret@")
    result = run("audit", "--package=pkg:pypi/acme-widget@1", "--from", address)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert "secret" not in result.err


def test_annotations_and_sarif_point_at_the_lock_file(site, audit, project, monkeypatch):
    (project.parent / ".git").mkdir()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project / "summary.md"))
    site.finding("low", "aaffff", severity="low", url="https://example.org/low/")
    site.finding("high", "aaaaaa", severity="high", url="https://example.org/high/")
    site.finding("feature", "aaaaaa", half="capability")
    locked = "loose\nacme-widget==1.0.0"
    assert audit(locked, "--fail-on=high", format="github").out.split("\n")[:3] == snapshot(
        [
            "::error file=project/requirements.txt,line=2,title=widget/high::acme-widget 1.0.0: high defect, applies: The title of high%0Ahint: Cap the retries. See https://example.org/high/%0Aat project/requirements.txt:2",
            "::warning file=project/requirements.txt,line=2,title=widget/low::acme-widget 1.0.0: low defect, applies: The title of low%0Ahint: Fixed in 1.1.1. That release has another defect, or may. Cap the retries. See https://example.org/low/%0Aat project/requirements.txt:2",
            "::notice file=project/requirements.txt,line=1,title=package-skipped::loose was skipped: no exact version%0Aat project/requirements.txt:1",
        ]
    )
    assert "The title of high" in (project / "summary.md").read_text()
    (found,) = audit(locked, ".", "--package=pkg:pypi/acme-widget@2", format="sarif").json["runs"]
    rules = [rule["id"] for rule in found["tool"]["driver"]["rules"]]
    assert [
        (
            rules[result["ruleIndex"]],
            result["level"],
            *(place["physicalLocation"]["region"]["startLine"] for place in result["locations"]),
        )
        for result in found["results"]
    ] == snapshot(
        [
            ("widget/high", "error", 2),
            ("widget/high", "error", 1),
            ("widget/low", "error", 2),
            ("package-skipped", "note", 1),
        ]
    )


@pytest.mark.parametrize("format", ["text", "github"])
def test_the_sites_text_stays_text(site, audit, format):
    words = "a\x1b[2J\n::stop-commands::x\r##[error]\u202e\udc80"
    site.data["title"] = words
    site.finding(words, "la", title="::warning::" + words, consequence=words)
    site.data["findings"][0]["states"][0]["message"] = words
    out = audit("acme-widget==1.0.0", "--upgrade=widget=1.1.0", format=format).out
    assert not re.search("[\x1b\r\u202e]|##\\[", out)
    assert re.findall(r"^\s*::(\S+)", out, re.M) == ["error"] * (format == "github")


def test_the_api(site, project):
    site.finding("one", "aaffff", severity="low")
    (project / "requirements.txt").write_text("acme-widget==1.0.0")
    report = kbgen.audit(project, sites=site.save(), upgrades={"widget": "2.0.0"})
    assert [(found.finding, found.fixed_in) for found in report.findings] == [("one", "1.1.1")]
    assert [entry.change for entry in report.upgrades[0].findings] == ["fixed"]
    assert (report.exit_code(), report.exit_code("high")) == (1, 0)


def test_the_hook_runs_without_git_or_mkdocs(site, project):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (hook,) = (hook for hook in hooks if hook["id"] == "kbgen-audit")
    assert re.search(hook["files"], "web/pnpm-lock.yaml")
    for name in ("web/package.json", "go.mod", "a/Cargo.toml", "deps.txt", "kbgen-audit.toml"):
        assert re.search(hook["files"], name)
    assert not re.search(hook["files"], "web/index.js")
    assert hook["pass_filenames"] is False
    site.finding("one", "a")
    (project / "requirements.txt").write_text("acme-widget==1.0.0")
    command = [sys.executable, "-X", "importtime", "-m", *hook["entry"].split()]
    command += ["--from", site.save()]
    env = {"PATH": "", "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert (done.returncode, "The title of one" in done.stdout) == (1, True)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "kbgen" in imported
    assert not imported & {"git", "mkdocs", "jinja2", "requests"}
