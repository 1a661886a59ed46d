"""Format 1 of `findings.json`. Keys are only ever added."""

import datetime as dt
from typing import Literal

from typing_extensions import TypedDict

from kbgen.records.models import Channel, Half, Kind
from kbgen.results import Basis, CheckKind, CheckStatus, DriftState, ReleaseClass


class Check(TypedDict):
    kind: CheckKind
    target: str
    status: CheckStatus
    basis: Basis | None
    message: str


class FirstRelease(TypedDict):
    name: str
    date: dt.date | None
    basis: Basis
    or_earlier: bool


class InRelease(TypedDict):
    """The cited code in one release. `partial`: the same wherever it could be compared."""

    source: str
    release: str
    state: DriftState | Literal["partial"]


class Correction(TypedDict):
    date: dt.date
    note: str | None
    field: str | None
    before: str | None
    after: str | None


class Credit(TypedDict):
    name: str
    url: str | None
    license: str | None


class Finding(TypedDict):
    """A finding or a guide. `url` is relative to this file unless kbgen.yml gives a `url`."""

    id: str
    url: str
    kind: Kind
    status: Literal["published", "imported", "superseded", "withdrawn"]
    title: str
    source: str | None
    date: dt.date | None
    channel: Channel | None
    half: Half | None
    consequence: str | None
    versions: list[str]
    questions: list[str]
    tags: list[str]
    evidence: Literal[
        "verified", "package", "partial", "unchecked", "failed", "listed", "none", "withdrawn"
    ]
    checks: list[Check]
    first_preview: FirstRelease | None
    first_stable: FirstRelease | None
    since_reached: ReleaseClass | None
    releases: list[InRelease]
    related: list[str]
    superseded_by: str | None
    corrections: list[Correction]
    credit: Credit | None


class Source(TypedDict):
    id: str
    label: str
    url: str
    repo: str | None
    license: str | None
    questions: dict[str, str]


class Findings(TypedDict):
    """Every published record of a kbgen site, newest first."""

    format: Literal[1]
    title: str
    url: str | None
    checked_at: dt.datetime
    sources: list[Source]
    findings: list[Finding]
