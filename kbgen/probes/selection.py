"""Which probes a command would run, settled before any of them does."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from kbgen.errors import KbgenError
from kbgen.phrasing import did_you_mean
from kbgen.probes.script import (
    Metadata,
    ScriptError,
    exact_version,
    read_files,
    read_metadata,
)
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic, in_order
from kbgen.records.probe_fields import Probe, file_problems
from kbgen.records.record import Record
from kbgen.results import Report


@dataclass(frozen=True, slots=True)
class Job:
    record: Record
    probe: Probe
    index: int
    files: Mapping[str, bytes]
    """Read once, so that what is run is what gets hashed."""
    metadata: Metadata
    """With `overrides` applied."""
    overrides: tuple[str, ...] = ()

    def place(self, name: str) -> Path:
        """Where one of `files` lies, relative to the base."""
        return Path(os.path.relpath(self.record.path.parent / name, self.record.root))

    @property
    def script(self) -> str:
        return self.place(self.probe.script).as_posix()

    def line(self, *field: str) -> int:
        return _line(self.record, self.index, *field)


@dataclass(frozen=True, slots=True)
class ProbeSelection:
    jobs: tuple[Job, ...]
    errors: tuple[Diagnostic, ...]


def plan(validated: Report, overrides: Sequence[str] = ()) -> ProbeSelection:
    """The selected records' probes; with `overrides`, those that depend on such a package."""
    versions = _parse_overrides(overrides)
    base = validated.base
    diagnostics = list(validated.diagnostics)
    jobs = []
    for record in base.records:
        if record.meta.status == "withdrawn":
            continue
        for item in _jobs(record, base.root):
            if isinstance(item, Job):
                jobs.append(item)
            else:
                diagnostics.append(item)
    errors = in_order(found for found in diagnostics if found.severity == "error")
    if not jobs and not errors:
        message, hint = "no selected record has a probe", "list one under `probes` in a record"
        errors = (Diagnostic("no-records", "error", CONFIG_NAME, 1, message, hint),)
    if versions and jobs:
        jobs = _overridden(jobs, versions)
    return ProbeSelection(tuple(jobs), errors)


def _overridden(jobs: Sequence[Job], versions: Mapping[str, str]) -> list[Job]:
    used: set[str] = set()
    for job in jobs:
        used.update(canonicalize_name(each.name) for each in job.metadata.dependencies)
    for name in versions:
        if name not in used:
            hint = did_you_mean(name, used) or "add it to a script's `dependencies`"
            raise KbgenError(f"--with {name}: no selected probe depends on it", hint)
    changed = [with_versions(job, versions) for job in jobs]
    return [job for job in changed if job.overrides]


def _jobs(record: Record, root: Path) -> Iterator[Job | Diagnostic]:
    def error(line: int, message: str, hint: str) -> Diagnostic:
        # Not `record.problem`: an `ignore` must not let a probe that never ran pass.
        return Diagnostic("record-field", "error", record.file, line, message, hint, record.id)

    broken = set()
    for problem in file_problems(record.meta.probes, record.lines, record.path.parent, root):
        broken.add(problem.location[1])
        yield error(problem.line, problem.message, problem.hint)
    for index, probe in enumerate(record.meta.probes):
        if index in broken:
            continue
        try:
            files = read_files(record, probe)
            metadata = read_metadata(probe.script, files[probe.script])
        except ScriptError as fault:
            yield error(_line(record, index, "script"), fault.message, fault.hint)
        else:
            yield Job(record, probe, index, files, metadata)


def _line(record: Record, index: int, *field: str) -> int:
    return record.lines.of(*record.lines.item("probes", index), *field)


def _parse_overrides(given: Sequence[str]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for text in given:
        name, version = _parse_override(text)
        if name in versions:
            raise KbgenError(f"--with names {name} twice", "run once for each version")
        versions[name] = version
    return versions


def _parse_override(text: str) -> tuple[str, str]:
    refusal = KbgenError(f"--with {text} is not PACKAGE==VERSION", "name one exact version")
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise refusal from None
    version = exact_version(requirement)
    if not version or requirement.extras or requirement.marker:
        raise refusal
    return canonicalize_name(requirement.name), str(Version(version))


def with_versions(job: Job, versions: Mapping[str, str]) -> Job:
    """The job with other versions of those of these packages that it depends on."""
    dependencies = []
    overrides = set(job.overrides)
    for declared in job.metadata.dependencies:
        name = canonicalize_name(declared.name)
        requirement = Requirement(str(declared))
        if name in versions:
            requirement.specifier = SpecifierSet(f"=={versions[name]}")
            overrides.add(f"{name}=={versions[name]}")
        dependencies.append(requirement)
    metadata = replace(job.metadata, dependencies=tuple(dependencies))
    return replace(job, metadata=metadata, overrides=tuple(sorted(overrides)))
