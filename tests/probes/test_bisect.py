import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from kbgen.probes import bisection
from kbgen.probes.probe_run import ProbeRun

WONT_INSTALL, CRASHES = "won't install", "crashes"


@pytest.fixture
def releases(bench, widget, tmp_path):
    """Publishes widget: for each version, how often it sends. The probe expects 2."""

    def publish(sends, pinned):
        folder = tmp_path / "simple/widget"
        links = []
        for version, times in sends.items():
            name, info = f"widget-{version}-py3-none-any.whl", f"widget-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: widget\nVersion: {version}\n"
            if times == WONT_INSTALL:
                metadata += "Requires-Dist: absent\n"
            with zipfile.ZipFile(folder / name, "w") as wheel:
                wheel.writestr("widget.py", "" if times == CRASHES else f"SENDS = {times!r}\n")
                wheel.writestr(f"{info}/METADATA", metadata)
                wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
                wheel.writestr(f"{info}/RECORD", "")
            links.append(f'<a href="{name}">{name}</a>')
        (folder / "index.html").write_text("".join(links))
        bench.kb.configure(package="pkg:pypi/widget")
        bench.script(widget, [f"widget=={pinned}"])
        probes = [{"script": "count.py", "expect": {"sends": 2}}]
        bench.kb.finding("https://widget.example/", probes=probes)

    return publish


def saved(bench):
    return sorted(path.name for path in bench.saved.parent.glob("*"))


def test_the_fix_is_found_and_both_runs_are_saved(bench, releases):
    releases({"1.0": 2, "1.2": 2, "1.10rc1": 1, "1.10": 1, "2.0": 1}, pinned="1.0")
    run = bench.run("--bisect")
    assert run.code == 0
    assert "the outcome changes between widget 1.2 and 1.10\n" in run.out
    assert "kbgen cite --fixed 1.10 --into findings/one.md" in run.out
    assert "Tried widget 2.0 (3 releases in question): differs\n" in run.err
    assert saved(bench) == ["count+widget-1.10.json", "count+widget-1.2.json"]
    assert json.loads((bench.saved.parent / saved(bench)[0]).read_text())["observed"] == {
        "sends": 1
    }


def test_the_start_is_found_when_nothing_later_changes(bench, releases):
    releases({"0.1": WONT_INSTALL, "0.2": 1, "1.0": 2}, pinned="1.0")
    run = bench.run("--bisect", "--format=json", "--no-save")
    (found,) = run.json["bisections"]
    assert (run.code, found["before"], found["after"]) == (0, "0.2", "1.0")
    assert "--introduced 1.0" in found["command"]
    assert ([each["version"] for each in found["skipped"]], saved(bench)) == (["0.1"], [])


@pytest.mark.parametrize("fault", [WONT_INSTALL, CRASHES])
def test_a_release_with_no_outcome_is_named_and_never_taken_for_the_fix(bench, releases, fault):
    releases({"1.0": 2, "1.1": fault, "1.2": 1}, pinned="1.0")
    run = bench.run("--bisect")
    assert run.code == 3
    assert "somewhere between widget 1.0 and 1.2; 1.1 could not be tried" in run.out
    assert "skipped 1.1: " in run.out and "--fixed" not in run.out
    assert saved(bench) == ["count+widget-1.2.json", "count.json"]


def test_no_change_within_the_ends_that_were_given(bench, releases):
    releases({"1.0": 2, "1.1": 2, "1.2": 1}, pinned="1.0")
    run = bench.run("--bisect", "--to", "1.1")
    assert (run.code, "no change was found" in run.out, saved(bench)) == (1, True, [])
    assert "lists no widget 1.3" in bench.run("--bisect", "--to", "1.3").err
    assert "--bisect would vary" in bench.run("--bisect", "--with", "widget==1.1").err
    assert "would run" in bench.run("--bisect", "--dry-run").out


def test_a_probe_with_no_package_cannot_be_bisected(bench):
    assert "no selected probe depends on its source's package" in bench.run("--bisect").err


@given(st.integers(2, 60), st.data())
def test_the_answer_brackets_the_true_change_as_closely_as_can_be(total, data):
    change = data.draw(st.integers(1, total - 1))
    pinned = data.draw(st.integers(0, total - 1))
    broken = data.draw(st.sets(st.integers(1, total - 1))) - {pinned, total - 1}

    def run(job, release, left):
        number = int(release.split()[1])
        status = "reproduced" if number < change else "differs"
        return ProbeRun(job, "unchecked" if number in broken else status)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bisection, "listed_versions", lambda name: list(map(str, range(total))))
        patch.setattr(bisection, "with_versions", lambda job, versions: job)
        plan = bisection.BisectPlan(None, "widget", Version(str(pinned)), True)
        result = bisection.bisect(plan, None, None, run, save=False)
    working = set(range(total)) - broken
    assert result.before.version.major == max(n for n in working if n < change)
    assert result.after.version.major == min(n for n in working if n >= change)
    assert len(result.runs) <= 3 + total.bit_length() + len(broken)
