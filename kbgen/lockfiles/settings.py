"""`kbgen-audit.toml`: the reader's sites, and the findings that they accept.

Whatever is not understood is an error, so that a slip never accepts more than was meant.
"""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kbgen.errors import KbgenError
from kbgen.lockfiles.ignoring import IgnoreRules
from kbgen.lockfiles.parsing import matches_by_line, read_text, toml_in, unreadable
from kbgen.phrasing import did_you_mean, series, shorten
from kbgen.records.purl import Package, parse_purl
from kbgen.records.version_order import order_key

SETTINGS_NAME = "kbgen-audit.toml"
_TOP_KEYS = ("sites", "exclude", "based_on", "accept")
_ACCEPT_KEYS = ("finding", "reason", "until")
_KEY = r"""(?m)(?:^[ \t]*\[*|[{,])[ \t]*["']?([\w-]+)["']?[ \t]*[=\].]"""


@dataclass(frozen=True, slots=True)
class Acceptance:
    finding: str
    """Its id, or an alias."""
    reason: str
    until: dt.date | None = None
    """The last day on which it holds."""
    file: Path | None = None
    """None for `--accept`."""
    line: int = 0

    def holds_on(self, day: dt.date) -> bool:
        return self.until is None or day <= self.until


@dataclass(frozen=True, slots=True)
class AuditSettings:
    file: Path | None = None
    sites: tuple[str, ...] = ()
    acceptances: tuple[Acceptance, ...] = ()
    exclude: IgnoreRules | None = None
    real_folder: Path = Path()
    based_on: Mapping[Package | None, str] = field(default_factory=dict)
    """For each package that the project has a fork of, the version to audit in its place."""

    def excludes(self, real_path: Path, is_folder: bool) -> bool:
        if not self.exclude or not real_path.is_relative_to(self.real_folder):
            return False
        inside = real_path.relative_to(self.real_folder).as_posix()
        return bool(self.exclude.ignores(inside, is_folder))


def find_settings(start: Path) -> Path | None:
    """The nearest file at or above `start`, no higher than the top of its repository."""
    start = start.resolve()
    folders = [start, *start.parents]
    tops = [folder for folder in folders if (folder / ".git").exists()]
    if tops:
        folders = folders[: folders.index(tops[0]) + 1]
    for folder in folders:
        if (folder / SETTINGS_NAME).is_file():
            return folder / SETTINGS_NAME
    return None


def read_settings(file: Path) -> AuditSettings:
    return _SettingsReader(file).read()


class _SettingsReader:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.text = read_text(file)
        self.keys = [(key[1], line) for key, line in matches_by_line(_KEY, self.text)]

    def read(self) -> AuditSettings:
        try:
            data = toml_in(self.text, self.file)
        except KbgenError as error:
            hint = (
                "write text in double quotes, a day as 2027-06-01, and each entry under [[accept]]"
            )
            raise KbgenError(error.message, hint) from None
        self._refuse_others(data, _TOP_KEYS, after=1)
        entries = data.get("accept", [])
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            why = "`accept` is not a list of entries"
            raise self._mistake("accept", 1, why, "start each entry with a line [[accept]]")
        starts = self._starts_of_entries(len(entries))
        patterns = self._texts(data, "exclude")
        return AuditSettings(
            file=self.file,
            sites=tuple(self._site(site) for site in self._texts(data, "sites")),
            acceptances=tuple(map(self._acceptance, entries, starts)),
            exclude=IgnoreRules(patterns) if patterns else None,
            real_folder=self.file.parent.resolve(),
            based_on=self._based_on(data),
        )

    def _starts_of_entries(self, number: int) -> list[int]:
        """Each entry's `[[accept]]`, or in a list written inline, its `finding`."""
        for name in ("accept", "finding"):
            lines = [line for key, line in self.keys if key == name]
            if len(lines) == number:
                return lines
        return [self._line("accept", 1)] * number

    def _based_on(self, data: dict[str, Any]) -> dict[Package | None, str]:
        versions: dict[Package | None, str] = {}
        for written in self._texts(data, "based_on"):
            purl = parse_purl(written)
            if not (purl and purl.version and order_key(purl.version, purl.package.type)):
                why = f"`{shorten(written)}` is not a package URL with a version"
                raise self._mistake("based_on", 1, why, "write it as pkg:pypi/widget@1.0.0")
            if purl.package in versions:
                why = f"`based_on` names {purl.package.name} twice"
                raise self._mistake("based_on", 1, why, "keep one of them")
            versions[purl.package] = purl.version
        return versions

    def _site(self, site: str) -> str:
        """A folder is relative to this file."""
        return site if "://" in site else str(self.file.parent / site)

    def _texts(self, data: dict[str, Any], key: str) -> list[str]:
        value = data.get(key, [])
        if isinstance(value, str):
            value = [value]
        if not isinstance(value, list) or not all(_is_text(item) for item in value):
            raise self._mistake(key, 1, f"`{key}` is not a list of texts", f'write {key} = ["…"]')
        return [item.strip() for item in value]

    def _acceptance(self, entry: dict[str, Any], start: int) -> Acceptance:
        self._refuse_others(entry, _ACCEPT_KEYS, after=start)
        for key, example in (("finding", "proxy-auth"), ("reason", "We use no proxy.")):
            hint = f'write {key} = "{example}"'
            if key not in entry:
                raise unreadable(self.file, start, f"this entry has no `{key}`", hint)
            if not _is_text(entry[key]):
                raise self._mistake(key, start, f"`{key}` is empty, or is not one text", hint)
        until = None
        if "until" in entry:
            until = self._day(entry["until"], start)
        line = self._line("finding", start)
        return Acceptance(entry["finding"].strip(), entry["reason"].strip(), until, self.file, line)

    def _day(self, value: object, start: int) -> dt.date:
        if isinstance(value, dt.datetime):
            # It ends at some time on that day, so the day before is the last whole one.
            return max(value.date(), dt.date(1, 1, 2)) - dt.timedelta(days=1)
        if isinstance(value, dt.date):
            return value
        written = str(value).strip()
        if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", written):
            try:
                return dt.date(int(parts[1]), int(parts[2]), int(parts[3]))
            except ValueError:
                pass
        why = f"`until` is `{shorten(written, 40)}`, which is not a day"
        raise self._mistake("until", start, why, "write it as until = 2027-06-01")

    def _refuse_others(self, table: dict[str, Any], known: tuple[str, ...], after: int) -> None:
        for key in table:
            if key in known:
                continue
            hint = did_you_mean(key, known) or f"the settings here are {series(known)}"
            if key in _TOP_KEYS:
                hint = "move it above the first [[accept]]"
            elif key in _ACCEPT_KEYS:
                hint = "put a line [[accept]] above it"
            raise self._mistake(key, after, f"`{shorten(key, 40)}` is not a setting here", hint)

    def _line(self, key: str, after: int) -> int:
        for found, line in self.keys:
            if found == key and line >= after:
                return line
        return after

    def _mistake(self, key: str, after: int, why: str, hint: str) -> KbgenError:
        return unreadable(self.file, self._line(key, after), why, hint)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
