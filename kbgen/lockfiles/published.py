"""The part of a site's `findings.json` that an audit reads."""

import contextlib
import datetime as dt
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from kbgen.errors import KbgenError
from kbgen.evidence.site_data import FILE, WHAT_TO_GIVE, read_site_data
from kbgen.lockfiles.parsing import first_fault
from kbgen.records.models import FindingSeverity, Half, Kind, Status
from kbgen.results import Change, Ground, ReleaseClass, State

FORMAT = 1
STALE_AFTER_DAYS = 90
"""Past this, nobody may be watching upstream, so the site speaks only for releases that it saw."""


@dataclass(slots=True)
class SiteRelease:
    name: str
    version: str
    kind: ReleaseClass
    yanked: str | bool | None = None
    series: str | None = None
    date: dt.date | None = None


@dataclass(slots=True)
class SiteRange:
    first: str
    last: str
    state: State
    ground: Ground | None
    message: str
    change: Change | None = None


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
    aliases: tuple[str, ...] = ()
    only_if: str | None = None
    superseded_by: str | None = None

    @property
    def is_defect(self) -> bool:
        return self.half != "capability"


@dataclass(slots=True)
class SiteLeftOut:
    source: str | None
    """None if it may be about any source."""
    reason: str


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
    left_out: list[SiteLeftOut] | None = None
    """None on a site that is older than this key."""


class PublishedSite:
    def __init__(self, site: str) -> None:
        """`site` is an address or a folder. Raises KbgenError unless it gives states."""
        self.place, self.root, data = read_site_data(site)
        content = self._parse(data)
        self.title = content.title
        self.checked_at: dt.datetime = content.checked_at
        self.age_in_days = (dt.datetime.now(dt.UTC) - content.checked_at).days
        self.sources = content.sources
        self.finding_ids = [finding.id for finding in content.findings]
        if content.left_out is None:
            content.left_out = list(_take_back_unearned(content.findings))
        self._left_out = content.left_out
        self._findings: dict[str | None, list[SiteFinding]] = defaultdict(list)
        for finding in content.findings:
            if finding.kind == "finding" and finding.status in ("published", "imported"):
                self._findings[finding.source].append(finding)

    @property
    def is_stale(self) -> bool:
        return self.age_in_days > STALE_AFTER_DAYS

    def left_out_of(self, source: SiteSource) -> list[SiteLeftOut]:
        return [each for each in self._left_out if each.source in (source.id, None)]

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


def _take_back_unearned(findings: list[SiteFinding]) -> Iterator[SiteLeftOut]:
    """Mend what an older kbgen published as an all-clear, and give what it left out."""
    for finding in findings:
        if finding.kind != "finding" or not finding.is_defect:
            continue
        if finding.status == "superseded" and not finding.superseded_by:
            # Its successor is not published. It has no states, so it is unknown everywhere.
            finding.status = "published"
        if finding.status == "published" and not finding.source:
            yield SiteLeftOut(None, f"`{finding.id}` has no known source")
        cites_only_changes = any(part.state == "included" for part in finding.states)
        for part in finding.states:
            if part.state == "included":
                part.change = "has"
            elif part.state == "not-yet" and _only_lacks_a_change(part, cites_only_changes):
                part.change = "lacks"
            else:
                continue
            part.state, part.ground = "unknown", None
            part.message += (
                ", but the finding doesn't say whether that caused the problem or fixed it"
            )


def _only_lacks_a_change(part: SiteRange, cites_only_changes: bool) -> bool:
    """That kbgen said `not-yet` of a release before `introduced` too. Only its words differ."""
    if part.ground == "stated" or "where this began" in part.message:
        return False
    return cites_only_changes or part.message.startswith("it doesn't have ")
