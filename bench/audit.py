"""`kbgen audit` of 5,000 packages against 10,000 findings, beside parsing the two files.

`python -m bench.audit` runs this part alone.
"""

import base64
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.measure import KBGEN, Row, measure, print_table, within

PACKAGES, FINDINGS, SOURCES = 5000, 10_000, 200
VERSIONS = [f"{major}.{minor}.0" for major in range(1, 6) for minor in range(10)]

# Collecting garbage would double the baseline, and kbgen all but turns that off too.
_PARSE = """
import gc, json, sys, tomllib
gc.disable()
json.loads(open(sys.argv[1], "rb").read())
(tomllib if sys.argv[2].endswith("uv.lock") else json).loads(open(sys.argv[2]).read())
"""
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


def _site(rng: random.Random) -> dict[str, Any]:
    releases = [
        {"name": f"v{v}", "version": v, "kind": "stable", "date": "2026-01-01", "yanked": None}
        for v in VERSIONS
    ]
    sources = [
        {"id": name, "packages": [f"pkg:npm/{name}", f"pkg:pypi/{name}"], "releases": releases}
        for name in (f"package-{number}" for number in range(SOURCES))
    ]
    findings = [_finding(number, rng) for number in range(FINDINGS)]
    top = {"format": 1, "title": "Findings", "checked_at": "2026-06-01T00:00:00+00:00"}
    return top | {"sources": sources, "findings": findings}


def _finding(number: int, rng: random.Random) -> dict[str, Any]:
    """With every key that a site writes: three receipts, compared in eight releases."""
    source = f"package-{number % SOURCES}"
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
