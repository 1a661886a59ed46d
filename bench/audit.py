"""`kbgen audit` of 5,000 packages against 10,000 findings, beside parsing the two files; and of
a project of 100,000 files, beside walking it and parsing its dependency files.

`python -m bench.audit` runs this part alone.
"""

import base64
import datetime as dt
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.measure import KBGEN, Row, measure, print_table, within

PACKAGES, FINDINGS, SOURCES = 5000, 10_000, 200
TREE_FILES, FILES_IN_A_FOLDER, FILES_IN_A_SERVICE = 100_000, 10, 2000
PACKAGES_IN_A_SERVICE = 300
VERSIONS = [f"{major}.{minor}.0" for major in range(1, 6) for minor in range(10)]

# Collecting garbage would double the baseline, and kbgen all but turns that off too.
_PARSE = """
import gc, json, sys, tomllib
gc.disable()
json.loads(open(sys.argv[1], "rb").read())
(tomllib if sys.argv[2].endswith("uv.lock") else json).loads(open(sys.argv[2]).read())
"""
_WALK_AND_PARSE = """
import gc, json, os, sys, tomllib
gc.disable()
json.loads(open(sys.argv[1], "rb").read())
for folder, _, names in os.walk(sys.argv[2]):
    for name in names:
        if name in ("uv.lock", "pyproject.toml"):
            tomllib.loads(open(os.path.join(folder, name)).read())
        elif name in ("package-lock.json", "package.json"):
            json.loads(open(os.path.join(folder, name)).read())
"""
# One file in twenty is text, which must be opened to see whether it lists requirements.
_SUFFIXES = ("py", "ts", "js", "go", "rs", "md", "json", "html", "png") * 2 + ("yml", "txt")
_WORDS = ("retry", "call", "worker", "history", "tool", "timeout", "session", "replay", "queue")


def rows(corpora: object, scratch: Path) -> Iterator[Row]:
    """Every source is locked, so each of the findings has to be judged."""
    rng = random.Random(1)
    folder = scratch / "audit"
    folder.mkdir()
    site = folder / "findings.json"
    site.write_text(json.dumps(_site(rng), separators=(",", ":")))
    locked = {f"package-{number}": rng.choice(VERSIONS) for number in range(PACKAGES)}
    for name, write in (("package-lock.json", _package_lock), ("uv.lock", _uv_lock)):
        lock = folder / name
        lock.write_text(write(locked, rng))
        ours = measure([*KBGEN, "audit", lock, "--from", folder], exits=[1], runs=5)
        baseline = measure([sys.executable, "-c", _PARSE, site, lock], runs=5)
        work = f"audit, {name} of {PACKAGES:,} packages, {FINDINGS:,} findings (baseline: parsing)"
        yield within(work, ours, baseline, 3)
    yield tree_row(scratch, TREE_FILES)


def tree_row(scratch: Path, files: int) -> Row:
    """The site is small, so that the time is the project's."""
    rng = random.Random(1)
    project, site = scratch / "audit-tree", scratch / "audit-tree-site" / "findings.json"
    site.parent.mkdir()
    site.write_text(json.dumps(_site(rng, sources=10, findings=100)))
    for number in range(files // FILES_IN_A_SERVICE):
        _write_service(project / "services" / f"service-{number}", number % 2 == 0, rng)
    ignored = [f"*.tmp{n}" for n in range(60)] + [f"cache-{n}/" for n in range(60)]
    ignored += [f"/services/*/generated-{n}" for n in range(20)]
    (project / ".gitignore").write_text("\n".join(ignored))
    ours = measure([*KBGEN, "audit", project, "--from", site.parent], exits=[1], runs=5)
    baseline = measure([sys.executable, "-c", _WALK_AND_PARSE, site, project], runs=5)
    work = f"audit, a project of {files:,} files (baseline: os.walk and parsing)"
    return within(work, ours, baseline, 3)


def _write_service(service: Path, is_python: bool, rng: random.Random) -> None:
    """Its source files, a manifest and a lock file."""
    for number in range(FILES_IN_A_SERVICE - 2):
        group = number // FILES_IN_A_FOLDER
        folder = service / "src" / f"area-{group // 10}" / f"part-{group}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file-{number}.{rng.choice(_SUFFIXES)}").write_text(_sentence(rng, 40))
    locked = {f"package-{n}": rng.choice(VERSIONS) for n in range(PACKAGES_IN_A_SERVICE)}
    direct = rng.sample(sorted(locked), PACKAGES_IN_A_SERVICE // 10)
    if is_python:
        wanted = json.dumps([f"{name}>={locked[name]}" for name in direct], indent=2)
        (service / "pyproject.toml").write_text(f"[project]\ndependencies = {wanted}\n")
        (service / "uv.lock").write_text(_uv_lock(locked, rng))
    else:
        manifest = {"dependencies": {name: f"^{locked[name]}" for name in direct}}
        (service / "package.json").write_text(json.dumps(manifest, indent=2))
        (service / "package-lock.json").write_text(_package_lock(locked, rng))


def _site(rng: random.Random, sources: int = SOURCES, findings: int = FINDINGS) -> dict[str, Any]:
    releases = [
        {"name": f"v{v}", "version": v, "kind": "stable", "date": "2026-01-01", "yanked": None}
        for v in VERSIONS
    ]
    covered = [
        {"id": name, "packages": [f"pkg:npm/{name}", f"pkg:pypi/{name}"], "releases": releases}
        for name in (f"package-{number}" for number in range(sources))
    ]
    published = [_finding(number, f"package-{number % sources}", rng) for number in range(findings)]
    top = {"format": 1, "title": "Findings", "checked_at": dt.datetime.now(dt.UTC).isoformat()}
    return top | {"sources": covered, "findings": published, "left_out": []}


def _finding(number: int, source: str, rng: random.Random) -> dict[str, Any]:
    """With every key that a site writes: three receipts, compared in eight releases."""
    cuts = [0, *sorted(rng.sample(range(1, len(VERSIONS)), 3)), len(VERSIONS)]
    states = [
        {"first": f"v{VERSIONS[start]}", "last": f"v{VERSIONS[end - 1]}", "state": state}
        | {"ground": None if state == "unknown" else "commit", "message": _sentence(rng, 6)}
        for start, end, state in zip(
            cuts, cuts[1:], ("not-yet", "unknown", "applies", "fixed"), strict=False
        )
    ]
    link = f"https://example.org/acme/{source}/blob/{rng.randbytes(20).hex()}/src/main.py#L1-L9"
    check = {"kind": "lines", "target": link, "status": "verified", "basis": "git"}
    first = {"name": "v1.0.0", "date": "2026-01-01", "basis": "git", "or_earlier": False}
    return {
        "id": f"finding-{number}",
        "url": f"findings/finding-{number}/",
        "kind": "finding",
        "status": "published",
        "title": _sentence(rng, 10),
        "source": source,
        "date": "2026-06-01",
        "channel": "tagged-release",
        "half": rng.choice(("defect", "capability", "both")),
        "consequence": _sentence(rng, 20),
        "severity": rng.choice(("critical", "high", "medium", "low", None)),
        "evidence": "verified",
        "proof": "content",
        "checks": [check | {"message": "the lines hold the quote"}] * 3,
        "first_stable": first,
        "releases": [
            {"source": source, "release": f"v{v}", "state": "unchanged"} for v in VERSIONS[-8:]
        ],
        "fixed_versions": [VERSIONS[cuts[3]]],
        "states": states,
        **{
            key: []
            for key in ("versions", "questions", "tags", "related", "corrections", "aliases")
        },
        **dict.fromkeys(("first_preview", "since_reached", "superseded_by", "credit")),
    }


def _sentence(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS, k=words))


def _package_lock(locked: dict[str, str], rng: random.Random) -> str:
    names = list(locked)
    packages = {
        f"node_modules/{name}": {
            "version": version,
            "resolved": f"https://example.org/{name}/-/{name}-{version}.tgz",
            "integrity": f"sha512-{base64.b64encode(rng.randbytes(64)).decode()}",
            "dependencies": {other: f"^{locked[other]}" for other in rng.sample(names, 2)},
        }
        for name, version in locked.items()
    }
    return json.dumps({"lockfileVersion": 3, "packages": packages}, indent=2)


def _uv_lock(locked: dict[str, str], rng: random.Random) -> str:
    entries = (
        f'[[package]]\nname = "{name}"\nversion = "{version}"\n'
        'source = { registry = "https://example.org/simple" }\n'
        f'sdist = {{ url = "https://example.org/{name}-{version}.tar.gz", '
        f'hash = "sha256:{rng.randbytes(32).hex()}", size = 1000 }}\n'
        for name, version in locked.items()
    )
    return "\n".join(["version = 1\n", *entries])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="kbgen-bench-") as temporary:
        print_table(rows(None, Path(temporary)))
