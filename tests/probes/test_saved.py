import json
import os
from pathlib import Path

import pytest

from kbgen.probes.compare import compare
from kbgen.probes.saved import probe_results
from kbgen.records.base import load_base
from kbgen.results import ProbeRow


@pytest.mark.parametrize(
    ("expected", "observed", "matches"),
    [
        ("2", 2, True),
        ("2", 2.0, True),
        ("0.10", 0.1, True),
        ("0.10", "0.1", False),
        ("2", 3, False),
        ("two", 2, False),
        ("sNaN", 2, False),
        ("9007199254740993", 9007199254740992, False),
        ("True", True, True),
        ("no", False, True),
        ("true", False, False),
        ("1", True, False),
        ("true", 1, False),
        ("0", None, False),
        ("null", None, True),
        ("Sent", "sent", False),
        (["1", "2"], [1, 2], True),
        (["1", "2"], [2, 1], False),
        (["1"], [1, 2], False),
        ("[1]", [1], False),
        ({"a": "1", "b": []}, {"b": [], "a": 1}, True),
        ({"a": "1"}, {"a": 1, "b": 2}, False),
    ],
)
def test_comparing(expected, observed, matches):
    [row] = compare({"it": expected}, {"it": observed})
    assert row.matches is matches


def test_an_absent_observation_is_not_null():
    assert compare({"it": "null"}, {"other": None}) == (
        ProbeRow("it", "null", None, False),
        ProbeRow("other", None, "null", True),
    )


@pytest.fixture
def ran(bench):
    bench.script("# Counts.\nprint('{\"sends\": 2}')\n")
    bench.kb.write("findings/data.txt", "one\n")
    bench.record(files="data.txt")
    assert bench.run().code == 0
    return bench


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda b: b.script("print(3)"), "has changed since this run: count.py."),
        (lambda b: b.kb.write("findings/data.txt", "two\n"), "since this run: data.txt."),
        (lambda b: b.record(), "since this run: data.txt."),
        (lambda b: (b.root / "findings/count.py").unlink(), "there is no file count.py"),
        (lambda b: b.record(files="data.txt", expect={"sends": 1}), "The expectation has changed"),
    ],
)
def test_a_change_makes_the_result_out_of_date(ran, change, message):
    change(ran)
    [result] = ran.results()
    assert result.state == "out-of-date"
    assert message in result.message
    assert result.rows[0].observed == "2"


def test_line_ends_and_wording_are_no_change(ran):
    ran.record(files="data.txt", title="A new title", timeout=5)
    for path in (ran.saved, *(ran.root / "findings").glob("*.[pt][yx]*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert ran.states() == ["reproduced"]


def test_the_verdict_comes_from_the_observations(ran):
    saved = json.loads(ran.saved.read_text())
    ran.saved.write_text(json.dumps(saved | {"observed": {"sends": 1}, "state": "reproduced"}))
    assert ran.states() == ["differs"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:50],
        lambda text: "",
        lambda text: "[" * 100_000,
        lambda text: text.replace('"format": 1', '"format": 2'),
        lambda text: text.replace('"date": "', '"date": "x'),
        lambda text: text.replace('"overrides": []', '"overrides": ["widget==2.0"]'),
        lambda text: text.replace('"overrides": []', '"overrides": ["../\\u0000"]'),
    ],
)
def test_a_damaged_result_is_reported_and_mended_by_a_run(ran, damage):
    ran.saved.write_text(damage(ran.saved.read_text()))
    [result] = ran.results()
    assert (result.state, result.date) == ("not-run", None)
    assert "count.json is damaged" in result.message
    assert ran.run().code == 0
    assert ran.states() == ["reproduced"]


def test_only_an_ordinary_file_of_the_base_is_read(ran, tmp_path):
    ran.saved.rename(tmp_path / "outside.json")
    ran.saved.symlink_to(tmp_path / "outside.json")
    os.mkfifo(ran.saved.with_name("count+widget-1.json"))
    assert ran.states() == ["not-run", "not-run"]


def test_this_repository_s_saved_results_are_current():
    records = load_base(Path(__file__).parents[2]).records
    results = [result for record in records for result in probe_results(record)]
    stale = [result.command for result in results if result.state in ("out-of-date", "not-run")]
    assert results
    assert not stale
