"""Running one probe. Only `kbgen probe` may import this."""

import json
import re
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from packaging.utils import canonicalize_name
from pydantic import JsonValue
from pydantic_core import from_json

from kbgen.phrasing import shorten
from kbgen.probes import environment, processes, saved
from kbgen.probes.environment import CannotStartError, Environment
from kbgen.probes.probe_run import ProbeRun, Status
from kbgen.probes.script import digests
from kbgen.probes.selection import Job
from kbgen.records.probe_fields import VERSIONS_KEY

# The end of Python's traceback when `subprocess` is given a name that isn't on PATH.
_NO_PROGRAM = re.compile(
    r"child_exception_type\(.*\nFileNotFoundError: \[Errno 2\] .*: '([\w.+-]+)'\s*\Z"
)


def run_probe(job: Job, save: bool) -> ProbeRun:
    """Run the script. A run with no observations leaves the saved result as it was."""
    try:
        _require_programs(job)
        with tempfile.TemporaryDirectory(prefix="kbgen-", ignore_cleanup_errors=True) as scratch:
            env = environment.create(Path(scratch, "env"), job.metadata)
            script = _copy_files(job, Path(scratch, "base"))
            command = [str(env.python), str(script)]
            finished = processes.run(command, script.parent, env.variables, job.probe.timeout)
    except CannotStartError as error:
        return ProbeRun(job, "unchecked", error.message, error.hint, error.log)
    if finished.failure:
        return _ended_badly(job, finished.failure, finished.log)
    hint = "print one JSON object on standard output, and everything else on standard error"
    if not finished.stdout.strip():
        return ProbeRun(job, "failed", "it printed no observations", hint, finished.log)
    try:
        run = _saved_run(job, env, finished.stdout)
    except ValueError as error:
        printed = shorten(finished.stdout.decode(errors="replace"))
        message = f'its output, "{printed}", can\'t be used: {error}'
        return ProbeRun(job, "failed", message, hint, finished.log)
    result = saved.judge(job.record, job.probe, run)
    status: Status = "reproduced" if result.state == "reproduced" else "differs"
    saved_to = saved.save(job.record, job.probe, run) if save else None
    return ProbeRun(job, status, run=run, rows=result.rows, saved_to=saved_to)


def _ended_badly(job: Job, failure: str, log: str) -> ProbeRun:
    missing = _NO_PROGRAM.search(log)
    if missing and not shutil.which(missing[1]):
        advice = f"install {missing[1]}, and list it under the probe's `needs`"
        return ProbeRun(job, "unchecked", f"not on PATH: {missing[1]}", advice, log)
    hint = None
    if re.search(r"^ModuleNotFoundError: .*\s*\Z", log, re.M):
        hint = "list a package in the script's `dependencies`, or a file of yours under `files`"
    elif "time limit" in failure:
        hint = "if it needs longer, raise the probe's `timeout`"
    return ProbeRun(job, "failed", f"it {failure}", hint, log)


def _require_programs(job: Job) -> None:
    missing = [need for need in job.probe.needs if not shutil.which(need.program)]
    if not missing:
        return
    steps = []
    for need in missing:
        step = f"install {need.program}"
        if need.install:
            step += f": {need.install}"
        steps.append(step)
    names = ", ".join(need.program for need in missing)
    raise CannotStartError(f"not on PATH: {names}", "; ".join(steps))


def _copy_files(job: Job, folder: Path) -> Path:
    """In a copy, a script can't lean on a file that isn't hashed, nor litter the base."""
    for name, content in job.files.items():
        copy = folder / job.place(name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
    return folder / job.script


def _saved_run(job: Job, env: Environment, stdout: bytes) -> saved.SavedRun:
    observed: JsonValue = from_json(stdout, allow_inf_nan=False)
    if not isinstance(observed, dict):
        raise ValueError("it is not a JSON object")
    json.dumps(observed, allow_nan=False)  # 1e999 is valid JSON that can't be saved.
    reported = observed.pop(VERSIONS_KEY, {})
    if not isinstance(reported, dict) or not all(isinstance(v, str) for v in reported.values()):
        raise ValueError(f"`{VERSIONS_KEY}` must map names to text")
    versions = {}
    for requirement in job.metadata.dependencies:
        name = str(canonicalize_name(requirement.name))
        if name in env.packages:
            versions[name] = env.packages[name]
    versions["Python"] = env.python_version
    # What was installed is known, so the script can't report another version of it.
    for name, version in reported.items():
        versions.setdefault(name, str(version))
    return saved.SavedRun(
        format=1,
        script=job.probe.script,
        sha256=digests(job.files),
        date=datetime.now(UTC).date(),
        overrides=job.overrides,
        versions=versions,
        packages=env.packages,
        expected=job.probe.expect,
        observed=observed,
    )
