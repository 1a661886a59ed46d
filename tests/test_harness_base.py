"""This repository's own findings, against the real packages on the index."""

import shutil
from pathlib import Path

import pytest

from tests.support.base import run

ROOT = Path(__file__).parent.parent
T = "e4bde4beb078d7ec3432c84b71e64e1efd554752"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return tmp_path_factory.mktemp("packages")


@pytest.fixture
def base(tmp_path, packages, monkeypatch):
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(packages))
    shutil.copytree(ROOT / "findings", tmp_path / "base/findings")
    shutil.copy(ROOT / "kbgen.yml", tmp_path / "base")
    return tmp_path / "base"


def edit(path, old, new):
    """Returns the line that was edited."""
    before, found, after = path.read_text().partition(old)
    assert found
    path.write_text(before + new + after)
    return before.count("\n") + 1


def test_all_that_the_package_ships_is_verified(base):
    result = run("-C", base, "verify", "--format=json")
    assert result.rules == []
    for check in result.checks():
        shipped = (
            f"{T}/temporal_agent_harness/" in check["target"] or f"{T}/README" in check["target"]
        )
        assert check["status"] == (
            "verified" if shipped or check["kind"] != "lines" else "unchecked"
        )


@pytest.mark.parametrize(
    ("file", "old", "new", "rule", "below"),
    [
        ("findings/double-run.md", "seconds=30)", "seconds=60)", "quote-missing", 0),
        ("findings/double-run.md", "#L2671", "#L2600-L2670", "quote-missing", 2),
        ("kbgen.yml", "c8d41806", "c8d41807", "package-hash", 0),
    ],
)
def test_a_mistake_is_caught_at_its_line(base, file, old, new, rule, below):
    line = edit(base / file, old, new)
    result = run("-C", base, "verify", "double-run", "--format=json")
    found = [(d["rule"], d["file"], d["line"]) for d in result.json["diagnostics"]]
    assert (result.code, found) == (1, [(rule, file, line + below)])


@pytest.mark.parametrize(
    ("old", "new"), [("/README.md#", "/READ.md#"), (f"{T}/README", f"{'1' * 40}/README")]
)
def test_a_wrong_path_or_commit_is_only_unchecked_on_the_package(base, old, new):
    edit(base / "findings/double-run.md", old, new)
    result = run("-C", base, "verify", "double-run", "--format=json")
    assert (result.code, result.statuses()[0]) == (3, "unchecked")


def test_drift_to_later_packages(base):
    rows = run("-C", base, "drift", "--to=0.5.0", "--to=0.6.0", "--format=json").json["drift"]
    went = {}
    for row in rows:
        went.setdefault(row["target"].rpartition("/")[2], []).append(
            f"{row['state']} {row['start']}-{row['end']}"
        )
    expected = {
        "README.md#L204-L209": ["moved 218-223"] * 2,
        "agent_workflow.py#L2577-L2716": ["changed 3659-3820"] * 2,
        "agent_workflow.py#L2671": ["moved 3771-3771"] * 2,
        "events.py#L500": ["moved 570-570"] * 2,
        "agent_workflow.py#L154-L159": ["moved 300-305"] * 2,
        "large_payload.py#L65-L72": ["unchanged 65-72"] * 2,
        "plugin.py#L146-L163": ["moved 154-171", "changed 145-162"],
    }
    assert {name: went[name] for name in expected} == expected


def test_every_finding_is_settled_in_the_releases_that_were_read(base):
    versions = ["0.4.0", "0.5.0", "0.6.0", "0.7.0", "0.8.0"]
    rows = run("-C", base, "applies", "--format=json", *(f"--at={v}" for v in versions)).json
    assert [row["state"] for row in rows["applies"]] == ["applies"] * 6 * len(versions)
    grounds = {(row["finding"], row["version"]): row["ground"] for row in rows["applies"]}
    assert [grounds["double-run", v] for v in versions] == [
        "probe",
        "review",
        "code",
        "code",
        "probe",
    ]


@pytest.mark.parametrize(
    ("old", "new"), [('effects": 2', 'effects": 3'), ("timeout: 150", "timeout: 151")]
)
def test_a_probe_counts_only_while_it_is_current(base, old, new):
    edit(base / "findings/double-run.md", old, new)
    (row,) = run("-C", base, "applies", "double-run", "--at=0.8.0", "--format=json").json["applies"]
    assert (row["ground"] == "probe") == ("timeout" in old)
