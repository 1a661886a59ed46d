"""The part of a site's `findings.json` that an audit reads."""

import contextlib
import datetime as dt
import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from kbgen.errors import KbgenError
from kbgen.evidence.site_data import FILE, WHAT_TO_GIVE, read_site_data
from kbgen.lockfiles.parsing import first_fault
from kbgen.records.models import FindingSeverity, Half, Kind, Status
from kbgen.results import Ground, ReleaseClass, State

FORMAT = 1


@dataclass(slots=True)
class SiteRelease:
    name: str
    version: str
    kind: ReleaseClass
    yanked: str | bool | None = None
    series: str | None = None


@dataclass(slots=True)
class SiteRange:
    first: str
    last: str
    state: State
    ground: Ground | None
    message: str


@dataclass(slots=True)
class SiteFinding:
    id: str
    url: str
    kind: Kind
    status: Status
    title: str
    source: str | None
    half: Half | None
    consequence: str | None
    severity: FindingSeverity | None
    evidence: str
    fixed_versions: list[str]
    states: list[SiteRange]


@dataclass(slots=True)
class SiteSource:
    id: str
    packages: list[str]
    releases: list[SiteRelease]


@dataclass(slots=True)
class _Content:
    format: Literal[1]
    title: str
    checked_at: AwareDatetime
    sources: list[SiteSource]
    findings: list[SiteFinding]


class PublishedSite:
    def __init__(self, site: str) -> None:
        """`site` is an address or a folder. Raises KbgenError unless it gives states."""
        self.place, self.root, data = read_site_data(site)
        content = self._parse(data)
        self.title = content.title
        self.checked_at: dt.datetime = content.checked_at
        self.sources = content.sources
        self._findings: dict[str | None, list[SiteFinding]] = defaultdict(list)
        for finding in content.findings:
            if finding.kind == "finding" and finding.status in ("published", "imported"):
                self._findings[finding.source].append(finding)

    def current_findings(self, source: SiteSource) -> list[SiteFinding]:
        """Those that are neither withdrawn nor superseded."""
        return self._findings[source.id]

    def link(self, finding: SiteFinding) -> str:
        """A web address, or a file's for a site that is a folder and has no `url`."""
        if finding.url.startswith(("https://", "http://")):
            return finding.url
        if finding.url.startswith("findings/"):
            return self.root + finding.url + "index.html" * self.root.startswith("file:")
        return self.root

    def damaged(self, why: str) -> KbgenError:
        hint = "ask the site's author to build it again, or upgrade kbgen"
        return KbgenError(f"{self.place} can't be read: in its {FILE}, {why}", hint)

    def _parse(self, content: bytes) -> _Content:
        reader = TypeAdapter(_Content)
        with contextlib.suppress(ValidationError):
            return reader.validate_json(content)
        # The slower way tells what is wrong, and takes text that isn't valid Unicode.
        try:
            data = json.loads(content)
        except (ValueError, RecursionError):
            data = None
        number = data.get("format") if isinstance(data, dict) else None
        if isinstance(number, int) and number > FORMAT:
            message = f"{self.place} has format {number}, and this kbgen reads format {FORMAT}"
            raise KbgenError(message, "upgrade kbgen")
        if number != FORMAT:
            why = "is not JSON" if data is None else "is of another kind"
            raise KbgenError(f"{self.place} is not a kbgen site: its {FILE} {why}", WHAT_TO_GIVE)
        try:
            return reader.validate_python(data)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["type"] == "missing" and fault["loc"][-1] == "packages":
                raise KbgenError(
                    f"{self.place} doesn't say which versions its findings apply to",
                    "an older kbgen built it; ask the site's author to build it again",
                ) from None
            raise self.damaged(first_fault(error)) from None
