"""Import a whole OSV database, and hold each record against the advisory that it came from.

    python -m bench.osv_import PATH/TO/advisory-database/vulns

The advisories are evaluated here, by OSV's own algorithm, on every version that any advisory of the
same package lists. The database must be of PyPI packages.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import yaml
from packaging.version import InvalidVersion, Version

from kbgen.records.base import load_base
from kbgen.releases.stated_fixes import covering_fix


def kbgen(*args):
    """The command's CPU seconds and peak memory, with the first or last line that it prints."""
    with tempfile.TemporaryFile("w+") as out:
        child = subprocess.Popen([sys.executable, "-m", "kbgen", *args], stdout=out)
        _, status, used = os.wait4(child.pid, 0)
        out.seek(0)
        said = next(
            (line for line in out if line.startswith("Imported") or " records: " in line), "\n"
        )
    seconds, code = used.ru_utime + used.ru_stime, os.waitstatus_to_exitcode(status)
    return f"{seconds:5.1f} s CPU, {used.ru_maxrss / 1024:4.0f} MiB, exit {code}: {said.strip()}"


def parsed(names):
    found = set()
    for name in names:
        try:
            found.add(Version(name))
        except InvalidVersion:
            continue
    return found


def evaluator(entry):
    """Whether a version is affected; None if a range has a version that can't be read."""
    listed = parsed(entry.get("versions", ()))
    try:
        ranges = [
            sorted(
                (Version("0.dev0" if name == "0" else name), kind != "fixed", kind)
                for event in each["events"]
                for kind, name in event.items()
            )
            for each in entry.get("ranges", ())
            if each["type"] != "GIT"
        ]
    except InvalidVersion:
        return None

    def is_in(version, events):
        inside = False
        for at, _, kind in events:
            if version > at or (version == at and kind != "last_affected"):
                inside = kind == "introduced"
        return inside

    return lambda version: version in listed or any(is_in(version, events) for events in ranges)


def stated(meta, version):
    """What the record's versions alone say of a release."""
    fixed = [fix.version for fix in meta.fixed if fix.version]
    if covering_fix(str(version), fixed, Version, lambda v: (Version(v).major, Version(v).minor)):
        return "fixed"
    if not meta.introduced or "://" in meta.introduced:
        return "unknown"
    if meta.introduced != "0" and version < Version(meta.introduced):
        return "not-yet"
    if any(Version(gap.first) <= version < Version(gap.before) for gap in meta.range_gaps):
        return "unknown"
    if any(version < f for f in parsed(fixed)) or any(version <= v for v in parsed(meta.versions)):
        return "applies"
    return "unknown"


def compare(database, root):
    entries, known = {}, defaultdict(set)
    for file in sorted(database.rglob("*.yaml")):
        advisory = yaml.load(file.read_bytes(), yaml.CBaseLoader)
        (entries[advisory["id"]],) = (entry,) = advisory["affected"]
        known[entry["package"]["name"]] |= parsed(entry.get("versions", ()))
    counts, wrong = Counter(), defaultdict(list)
    for record in load_base(root).records:
        if record.id not in entries or not (is_affected := evaluator(entries[record.id])):
            continue
        for version in sorted(known[entries[record.id]["package"]["name"]]):
            state = stated(record.meta, version)
            agrees = state == "unknown" or (state == "applies") == is_affected(version)
            kind = "preview" if version.is_prerelease else "stable"
            counts[kind, state if agrees else f"WRONG {state}"] += 1
            if not agrees and (kind == "stable" or state != "applies"):
                wrong[record.id, state].append(str(version))
    for (kind, state), number in sorted(counts.items()):
        print(f"{kind:8}{state:14}{number:9,}")
    for (name, state), versions in wrong.items():
        print(f"{name}: {state}, against the advisory, in {', '.join(versions[:6])}")


def main(database):
    with tempfile.TemporaryDirectory() as root:
        kbgen("init", root)
        print("import      ", kbgen("-C", root, "import", "--offline", database))
        print("import again", kbgen("-C", root, "import", "--offline", database))
        print("validate    ", kbgen("-C", root, "validate"))
        compare(database, Path(root))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
