"""kbgen's readers of lock files, against what the tests of google/osv-scalibr expect.

    python -m bench.lockfiles_vs_scalibr CHECKOUT

It prints each fixture on which the two differ, and how.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.lockfiles.dependency import Dependency
from kbgen.lockfiles.project import Project
from kbgen.lockfiles.settings import AuditSettings
from kbgen.records.purl import Package

# Each extractor's folder, the real name of its fixtures, and their ecosystem.
EXTRACTORS = (
    ("python/uvlock", "uv.lock", "pypi"),
    ("python/poetrylock", "poetry.lock", "pypi"),
    ("python/pdmlock", "pdm.lock", "pypi"),
    ("python/pipfilelock", "Pipfile.lock", "pypi"),
    ("python/pylock", "pylock.toml", "pypi"),
    ("python/requirements", "requirements.txt", "pypi"),
    ("javascript/packagelockjson", "package-lock.json", "npm"),
    ("javascript/pnpmlock", "pnpm-lock.yaml", "npm"),
    ("javascript/yarnlock", "yarn.lock", "npm"),
    ("javascript/bunlock", "bun.lock", "npm"),
    ("golang/gomod", "go.mod", "golang"),
    ("rust/cargolock", "Cargo.lock", "cargo"),
)
_CASE = re.compile(r'(?m)^\t\t\{\n\t\t\t[nN]ame: +"(?s:.*?)\n\t\t\},')
_FIXTURE = re.compile(r'[pP]ath: +"(testdata/[^"]+)"')
_PACKAGE = re.compile(r'(?m)^\t{4,}Name: +"([^"]*)",\n(?:\t+Version: +"([^"]*)",)?')
_PACKAGE_BY_HELPER = re.compile(r'\bpkg\(t, "([^"]*)", "([^"]*)"')

Listed = set[tuple[Package, str]]


def cases(folder: Path, ecosystem: str) -> Iterator[tuple[Path, Listed | None]]:
    """Each fixture with the packages that are expected of it, or None if an error is."""
    seen = set()
    for test in sorted(folder.glob("*_test.go")):
        for case in _CASE.findall(test.read_text()):
            fixture = _FIXTURE.search(case)
            if not fixture or fixture[1] in seen or not (folder / fixture[1]).is_file():
                continue
            if not re.search(r"[wW]antPackages: +(?:nil|\[)|[wW]ant(?:Err|Inventory)", case):
                continue
            seen.add(fixture[1])
            pairs = _PACKAGE.findall(case) + _PACKAGE_BY_HELPER.findall(case)
            expected = {(Package.named(ecosystem, name), version) for name, version in pairs}
            is_error = re.search(r"[wW]antErr: +(?!nil)\S", case)
            yield folder / fixture[1], None if is_error else expected


def read(fixture: Path, name: str) -> list[Dependency]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(fixture.parent, Path(temporary, "fixtures")))
        shutil.copy(fixture, folder / name)
        if fixture.with_suffix(".sum").exists():
            shutil.copy(fixture.with_suffix(".sum"), folder / "go.sum")
        project = Project(AuditSettings())
        project.add_path(folder / name)
        return project.dependencies


def compare(fixture: Path, name: str, expected: Listed | None) -> tuple[str, str]:
    """The outcome, and the details of a difference."""
    try:
        dependencies = read(fixture, name)
    except KbgenError as error:
        if expected is None:
            return "same", ""
        return "refused", error.message.partition(name)[2]
    if expected is None:
        return "read, though scalibr refuses it", f"{len(dependencies)} packages"
    listed = {(d.package, d.version.removeprefix("v")) for d in dependencies if d.version}
    skipped = {d.package: d.why_skipped for d in dependencies if not d.version}
    missing, extra = expected - listed, listed - expected
    if not missing and not extra:
        return "same", ""
    details = [
        f"-{p.name} {version} ({skipped.get(p, 'absent')})" for p, version in sorted(missing)
    ]
    details += [f"+{p.name} {version}" for p, version in sorted(extra)]
    if not extra and all(package in skipped for package, _ in missing):
        return "same, but for what kbgen says that it skipped", "; ".join(details)
    return "different", "; ".join(details)


def main(checkout: Path) -> None:
    outcomes: Counter[str] = Counter()
    for extractor, name, ecosystem in EXTRACTORS:
        folder = checkout / "extractor/filesystem/language" / extractor
        for fixture, expected in cases(folder, ecosystem):
            outcome, details = compare(fixture, name, expected)
            outcomes[outcome] += 1
            if outcome != "same":
                print(f"{extractor}/{fixture.name}: {outcome}: {details}")
    print(f"{outcomes.total()} fixtures:", dict(outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
