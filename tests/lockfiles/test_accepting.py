"""`kbgen-audit.toml` and `--accept`."""

import datetime as dt

import pytest

from tests.support.base import run

TODAY = dt.datetime.now(dt.UTC).date()
ENTRY = '[[accept]]\nfinding = "{}"\nreason = "We use no proxy."\n'
ONE = ENTRY.format("one")


@pytest.fixture
def accepting(site, audit):
    site.finding("one", "aaffff", aliases=["CVE-2026-1", "low"])
    site.finding("low", "nnnaaa")

    def accepting(settings, *args, **more):
        files = {"requirements.txt": "acme-widget==1.0.0", "kbgen-audit.toml": settings}
        return audit(files, *args, **more)

    return accepting


def test_an_accepted_finding_is_listed_and_sets_no_exit_code(accepting):
    result = accepting(f"{ONE}until = 2999-06-01")
    assert (result.code, result.json["audit"], result.json["notes"]) == (0, [], [])
    (row,) = result.json["accepted"]
    assert (row["finding"], row["reason"], row["until"]) == (
        "one",
        "We use no proxy.",
        "2999-06-01",
    )
    text = accepting(f"{ONE}until = 2999-06-01", format="text").out
    assert "Reason: We use no proxy. (until 1 June 2999)" in text
    assert "No known defect applies, apart from 1 accepted." in text
    assert accepting(ONE, format="sarif").json["runs"][0]["results"] == []
    assert accepting(ONE, format="github").out.startswith("::notice ")


@pytest.mark.parametrize(
    ("settings", "args", "code", "note"),
    [
        (ENTRY.format("cve-2026-1"), [], 0, ""),
        ("", ["--accept", "ONE"], 0, ""),
        (f"{ONE}until = {TODAY}", [], 0, ""),
        (f'{ONE}until = "2999/6/1"', [], 0, ""),
        (f"{ONE}until = {TODAY - dt.timedelta(days=1)}", [], 1, "expired"),
        (f"{ONE}until = {TODAY}T00:00:00Z", [], 1, "expired"),
        (ENTRY.format("on"), [], 1, "did you mean `one`?"),
        (ENTRY.format("*"), [], 1, "matches no finding"),
        # It is the id of another finding, though `one` has it as an alias.
        (ENTRY.format("low"), [], 1, "matches no finding"),
        ("", ["--accept="], 1, "matches no finding"),
    ],
)
def test_what_an_acceptance_reaches(accepting, settings, args, code, note):
    result = accepting(settings, *args)
    assert result.code == code
    assert [note in row["message"] for row in result.json["notes"]] == ([True] if note else [])


@pytest.mark.parametrize(
    ("requirement", "version", "code"),
    [
        ("acme-widget @ git+https://example.org/fork", "1.0.0", 1),
        ("acme-widget @ git+https://example.org/fork", "2.0.0", 0),
        ("acme-widget>=1", "2.0.0", 3),
        ("acme-widget==1.0.0", "2.0.0", 1),
    ],
)
def test_only_a_fork_is_audited_as_the_version_it_is_based_on(
    site, audit, requirement, version, code
):
    site.finding("one", "aaffff")
    settings = f'based_on = ["pkg:pypi/acme-widget@{version}"]'
    assert audit({"requirements.txt": requirement, "kbgen-audit.toml": settings}).code == code


def test_accepting_a_finding_excuses_nothing_that_was_not_read(accepting, write):
    write({"a/requirements.txt": "acme-widget>=1"})
    assert accepting(ONE).code == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f"{ONE}\n{ONE}untill = 2020-01-01", ":8: `untill` is not a setting here"),
        (f"{ONE}until = 2027", ":4: `until` is `2027`, which is not a day"),
        (f'{ONE}until = ""', ":4: `until` is ``"),
        (f'{ONE}until = "01/06/2027"', ":4: `until` is `01/06/2027`"),
        (f"{ONE}until = 2027-13-01", ":4: this is not valid TOML"),
        (f'{ONE}[[accept]]\nfinding = "two"', ":4: this entry has no `reason`"),
        ('[[accept]]\nreason = "r"', ":1: this entry has no `finding`"),
        ('[[accept]]\nfinding = ["one"]\nreason = "r"', ":2: `finding` is empty, or is not one"),
        ('[[accept]]\nfinding = "one"\nreason = " "', ":3: `reason` is empty"),
        (f'{ONE}sites = ["x"]', ":4: `sites` is not a setting here"),
        (f"until = 2020-01-01\n{ONE}", ":1: `until` is not a setting here"),
        ('\n[accept]\nfinding = "one"\nreason = "r"', ":2: `accept` is not a list of entries"),
        ('\n[[acept]]\nfinding = "one"', ":2: `acept` is not a setting here"),
        ('accept = [\n{finding = "a", reason = "r"},\n{finding = "b"}]', ":3: this entry has no"),
        ('\nbased_on = ["widget"]', ":2: `widget` is not a package URL with a version"),
        ('based_on = ["pkg:pypi/a@1", "pkg:pypi/A@2"]', ":1: `based_on` names a twice"),
        ("sites = [1]", ":1: `sites` is not a list of texts"),
    ],
)
def test_a_mistake_gets_its_line(accepting, settings, message):
    result = accepting(settings, format="text")
    assert (result.code, result.out) == (2, "")
    assert f"kbgen-audit.toml{message}" in result.err


def test_the_settings_are_those_of_the_project_that_is_audited(
    accepting, site, write, project, monkeypatch
):
    accepting(f'sites = ["../site"]\n{ONE}')
    write(
        {"a/requirements.txt": "acme-widget==1.0.0", "../b/requirements.txt": "acme-widget==1.0.0"}
    )
    assert run("audit").code == 0
    assert run("audit", "../b/requirements.txt").code == 0
    assert run("audit", "../b", "--from", site.path).code == 1
    assert run("audit", "../b", "--config", "kbgen-audit.toml").code == 0
    assert "different settings" in run("audit", ".", "../b").err
    monkeypatch.chdir(project / "a")
    assert "Settings: ../kbgen-audit.toml." in run("audit").out
    (project / "a/.git").mkdir()
    assert run("audit", "--from", site.path).code == 1
