"""Results saved beside a record. Nothing here runs a probe."""

import codecs
import datetime as dt
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, StringConstraints, ValidationError

from kbgen.errors import KbgenError
from kbgen.files import write_atomically
from kbgen.probes.compare import compare
from kbgen.probes.script import ScriptError, digests, read_files, read_inside
from kbgen.records.probe_fields import Probe, inside
from kbgen.records.record import Record
from kbgen.results import ProbeResult

Override = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9-]*==[0-9][a-z0-9.!+]*$")]


class SavedRun(BaseModel):
    """Format 1 of a saved result. It holds no verdict: that is worked out on each reading."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: Literal[1]
    script: str
    sha256: dict[str, str]
    """Of the script and each of its `files`."""
    date: dt.date
    overrides: tuple[Override, ...]
    versions: dict[str, str]
    """The script's own dependencies, whatever else it reported, and Python."""
    packages: dict[str, str]
    """Everything that was installed."""
    expected: dict[str, JsonValue]
    observed: dict[str, JsonValue]


def probe_results(record: Record) -> tuple[ProbeResult, ...]:
    """For each probe, its run on its own versions (or the lack of one), then its `--with` runs."""
    return tuple(result for probe in record.meta.probes for result in _results(record, probe))


def saved_path(record: Record, probe: Probe, overrides: Sequence[str] = ()) -> Path:
    """Such as `one.probes/count.json`, or with an override, `one.probes/count+widget-2.0.json`."""
    name = probe.name
    for requirement in overrides:
        name += "+" + requirement.replace("==", "-")
    return record.path.with_suffix(".probes") / f"{name}.json"


def save(record: Record, probe: Probe, run: SavedRun) -> Path:
    path = saved_path(record, probe, run.overrides)
    if not inside(path, record.root):
        raise KbgenError(f"{path} leads outside the knowledge base", "remove the link")
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, f"{run.model_dump_json(indent=2)}\n".encode())
    return path


def judge(record: Record, probe: Probe, run: SavedRun) -> ProbeResult:
    """The run beside what the record expects now, taking its script to be today's."""
    rows = compare(probe.expect, run.observed)
    return ProbeResult(
        script=probe.script,
        title=probe.title,
        state="reproduced" if all(row.matches for row in rows) else "differs",
        command=_command(record, run.overrides),
        rows=rows,
        date=run.date,
        versions=run.versions,
        overrides=run.overrides,
    )


def _results(record: Record, probe: Probe) -> Iterator[ProbeResult]:
    def not_run(message: str | None) -> ProbeResult:
        rows = compare(probe.expect, {})
        command = _command(record)
        return ProbeResult(probe.script, probe.title, "not-run", command, rows, message=message)

    pinned = saved_path(record, probe)
    paths = _paths(pinned, record.root)
    if pinned not in paths:
        yield not_run(None)
    for path in paths:
        run = _load(path, record.root)
        # A result that was renamed or copied must not speak for other versions than its own.
        if run is None or saved_path(record, probe, run.overrides) != path:
            yield not_run(f"The saved result {path.name} is damaged, or from a newer kbgen.")
        elif reason := _what_changed(record, probe, run):
            yield replace(judge(record, probe, run), state="out-of-date", message=reason)
        else:
            yield judge(record, probe, run)


def _paths(pinned: Path, root: Path) -> list[Path]:
    """The probe's saved files, the pinned run's first."""
    if not inside(pinned.parent, root):
        return []
    try:
        files = sorted(path for path in pinned.parent.iterdir() if path.suffix == ".json")
    except OSError:
        return []
    paths = [path for path in files if path.name.startswith(f"{pinned.stem}+")]
    if pinned in files:
        paths.insert(0, pinned)
    return paths


def _load(path: Path, root: Path) -> SavedRun | None:
    try:
        content = read_inside(path, root, path.name)
        return SavedRun.model_validate_json(content.removeprefix(codecs.BOM_UTF8))
    except (ScriptError, ValidationError):
        return None


def _what_changed(record: Record, probe: Probe, run: SavedRun) -> str | None:
    try:
        now = digests(read_files(record, probe))
    except ScriptError as error:
        return f"The probe can't be compared with this run: {error.message}."
    changed = [name for name in now | run.sha256 if now.get(name) != run.sha256.get(name)]
    if changed:
        return f"The probe has changed since this run: {', '.join(changed)}."
    if run.expected != probe.expect:
        return "The expectation has changed since this run."
    return None


def _command(record: Record, overrides: Sequence[str] = ()) -> str:
    words = ["kbgen", "probe", record.file]
    for requirement in overrides:
        words += ["--with", requirement]
    return shlex.join(words)
