"""A RustSec advisory, which is Markdown below a block of TOML, as an OSV record."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import semver

from kbgen.phrasing import shorten
from kbgen.records.yaml_reader import UnreadableError

_OPENING = re.compile(
    r"\s*+```[ \t]*toml[ \t]*\n(?:[ \t]*+(?:#[^\n]*+)?\n)*+[ \t]*\[advisory\]", re.I
)
_CLOSING = re.compile(r"^```[ \t]*$", re.M)
_TITLE = re.compile(r"\s*+#[^\S\n]+([^\n]*)")
_COMPARATOR = re.compile(
    r"(?P<operator>[<>]=?|[=^~]?)\s*(?P<numbers>\d{1,18}(?:\.\d{1,18}){0,2})"
    r"(?P<wildcard>(?:\.[*xX])*)(?:-(?P<preview>[\w.-]+))?(?:\+[\w.-]+)?",
    re.A,
)
_LOWEST = semver.Version(0, prerelease="0")
_HIGHEST = semver.Version(10**19)


class _Interval(NamedTuple):
    """The versions from `start` on that are below `end`."""

    start: semver.Version = _LOWEST
    end: semver.Version = _HIGHEST


def is_rustsec(text: str) -> bool:
    return _OPENING.match(text) is not None


def as_osv(text: str) -> dict[str, Any]:
    """Raises UnreadableError."""
    front, body = _split(text)
    advisory = _table(front, "advisory")
    for name in ("id", "package"):
        if not isinstance(advisory.get(name), str):
            raise UnreadableError(1, f"this RustSec advisory has no `{name}`", "correct it")
    title = _TITLE.match(body)
    entry = {
        "package": {"ecosystem": "crates.io", "name": advisory["package"]},
        "ranges": _affected_ranges(_table(front, "versions"), text),
        "ecosystem_specific": _table(front, "affected"),
    }
    kept = ("categories", "keywords", "informational", "related")
    specific = {name: advisory[name] for name in kept if name in advisory}
    record = {
        "id": advisory["id"],
        "published": str(advisory.get("date", "")),
        "withdrawn": str(advisory.get("withdrawn", "")),
        "aliases": advisory.get("aliases"),
        "summary": title[1] if title else "",
        "details": body[title.end() if title else 0 :].strip(),
        "severity": _scores(advisory.get("cvss")),
        "affected": [entry],
        "references": _references(advisory),
        "database_specific": {"license": advisory.get("license", "CC0-1.0"), **specific},
    }
    return {name: value for name, value in record.items() if value}


def _split(text: str) -> tuple[dict[str, Any], str]:
    start = text.index("\n", text.index("```"))
    closing = _CLOSING.search(text, start)
    if not closing:
        raise UnreadableError(1, "its block of TOML never ends", "close it with a line of ```")
    # Blank lines stand in for what is above, so that the parser counts lines as the file does.
    padded = "\n" * text.count("\n", 0, start) + text[start : closing.start()]
    try:
        return tomllib.loads(padded), text[closing.end() :]
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        message = f"this is not TOML: {shorten(str(error))}"
        raise UnreadableError(int(line[1]) if line else 1, message, "correct it") from None


def _table(front: dict[str, Any], name: str) -> dict[str, Any]:
    table = front.get(name, {})
    if not isinstance(table, dict):
        raise UnreadableError(1, f"`{name}` must be a table", f"start it with [{name}]")
    return table


def _listed(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _scores(vector: object) -> list[dict[str, str]]:
    if version := re.match(r"CVSS:(\d)", str(vector)):
        return [{"type": f"CVSS_V{version[1]}", "score": str(vector)}]
    return []


def _references(advisory: dict[str, Any]) -> list[dict[str, Any]]:
    page = f"https://rustsec.org/advisories/{advisory['id']}.html"
    links = [*_listed(advisory.get("url")), *_listed(advisory.get("references"))]
    return [{"type": "ADVISORY", "url": page}, *({"type": "WEB", "url": url} for url in links)]


def _affected_ranges(versions: dict[str, Any], text: str) -> list[dict[str, Any]]:
    """RustSec lists the versions that are safe. Every other one is affected."""
    safe = []
    for requirement in (*_listed(versions.get("patched")), *_listed(versions.get("unaffected"))):
        try:
            safe.append(_interval(str(requirement)))
        except ValueError:
            line = text.count("\n", 0, max(text.find(str(requirement)), 0)) + 1
            message = f'"{shorten(str(requirement))}" is not a version requirement'
            raise UnreadableError(line, message, 'write it like ">= 1.2.3, < 1.3.0"') from None
    events = []
    for affected in _outside(safe):
        events.append({"introduced": "0" if affected.start == _LOWEST else str(affected.start)})
        if affected.end != _HIGHEST:
            events.append({"fixed": str(affected.end)})
    return [{"type": "SEMVER", "events": events}] if events else []


def _outside(intervals: list[_Interval]) -> Iterator[_Interval]:
    reached = _LOWEST
    for interval in sorted(intervals):
        if interval.start >= interval.end:
            continue
        if reached < interval.start:
            yield _Interval(reached, interval.start)
        reached = max(reached, interval.end)
    if reached < _HIGHEST:
        yield _Interval(reached, _HIGHEST)


def _interval(requirement: str) -> _Interval:
    """What one of Cargo's requirements matches, such as `>= 1.2, < 1.5`. Raises ValueError."""
    if requirement.strip() == "*":
        return _Interval()
    parts = [_matched_by(comparator.strip()) for comparator in requirement.split(",")]
    return _Interval(max(part.start for part in parts), min(part.end for part in parts))


def _matched_by(comparator: str) -> _Interval:
    match = _COMPARATOR.fullmatch(comparator)
    if not match:
        raise ValueError(comparator)
    numbers = [int(number) for number in match["numbers"].split(".")]
    version = _version(numbers).replace(prerelease=match["preview"])
    # `1.2` stands for every 1.2.x, so the next version after it is 1.3.0.
    following = _raised(numbers)
    if version.prerelease:
        following = version.replace(prerelease=f"{version.prerelease}.0")
    # `^` and `~` allow what keeps the first number that isn't zero, and the minor number.
    zeros = next((place for place, number in enumerate(numbers) if number), len(numbers))
    by_operator = {
        ">=": _Interval(start=version),
        ">": _Interval(start=following),
        "<": _Interval(end=version),
        "<=": _Interval(end=following),
        "=": _Interval(version, following),
        "^": _Interval(version, _raised(numbers[: zeros + 1])),
        "~": _Interval(version, _raised(numbers[:2])),
    }
    bare = "=" if match["wildcard"] else "^"
    return by_operator[match["operator"] or bare]


def _version(numbers: list[int]) -> semver.Version:
    major, minor, patch, *_ = *numbers, 0, 0
    return semver.Version(major, minor, patch)


def _raised(numbers: list[int]) -> semver.Version:
    """With its last number one higher."""
    return _version([*numbers[:-1], numbers[-1] + 1])
