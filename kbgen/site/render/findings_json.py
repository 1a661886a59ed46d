"""Format 1 of `findings.json`. Keys are only ever added."""

import datetime as dt
import json
from typing import Any, Literal, cast

from typing_extensions import TypedDict

from kbgen import results
from kbgen.records.models import Channel, FindingSeverity, Half, Kind
from kbgen.results import (
    Basis,
    Change,
    CheckKind,
    CheckStatus,
    DriftState,
    Ground,
    Proof,
    ReleaseClass,
    State,
)
from kbgen.site.render.overviews_json import Overview, overviews_of_kind
from kbgen.site.views.entries import PublishedRecord, PublishedRecords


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


class StateRange(TypedDict):
    """The releases from `first` to `last`, which are names in the source's `releases`.

    For a finding that cites only changes, `change` says whether these releases have them.
    """

    first: str
    last: str
    state: State
    ground: Ground | None
    message: str
    change: Change | None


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
        "verified",
        "package",
        "saved-page",
        "partial",
        "unchecked",
        "failed",
        "listed",
        "none",
        "withdrawn",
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
    severity: FindingSeverity | None
    proof: Proof | None
    aliases: list[str]
    fixed_versions: list[str]
    states: list[StateRange]
    only_if: str | None


class Release(TypedDict):
    name: str
    version: str
    kind: ReleaseClass
    date: dt.date | None
    yanked: str | None
    series: str | None


class Source(TypedDict):
    """`releases` are the stable and preview ones, lowest version first."""

    id: str
    label: str
    url: str
    repo: str | None
    license: str | None
    questions: dict[str, str]
    packages: list[str]
    releases: list[Release]


class LeftOut(TypedDict):
    """A record that may be a defect, and has a mistake that keeps it out of the answers.

    While there is one, no version of its source is known to be clear. With no `source`, that
    goes for every source.
    """

    source: str | None
    reason: str


class Findings(TypedDict):
    """Every published record of a kbgen site, newest first."""

    format: Literal[1]
    title: str
    url: str | None
    checked_at: dt.datetime
    sources: list[Source]
    findings: list[Finding]
    digests: list[Overview]
    profiles: list[Overview]
    left_out: list[LeftOut]


def render(published: PublishedRecords, url: str | None) -> str:
    document = Findings(
        format=1,
        title=published.config.title,
        url=url,
        checked_at=published.checked_at,
        sources=[
            Source(
                id=source.key,
                label=source.label,
                url=(url or "") + source.address,
                repo=source.settings.home,
                license=source.settings.license,
                questions=source.settings.questions,
                packages=list(source.settings.packages),
                releases=[
                    Release(
                        name=r.name,
                        version=r.version,
                        kind=r.kind,
                        date=r.date,
                        yanked=r.yanked,
                        series=r.series,
                    )
                    for r in source.result.by_version
                ],
            )
            for source in published.sources.values()
        ],
        findings=[
            _finding(entry, url or "")
            for entry in published.entries
            if entry.meta.status != "draft" and not entry.meta.is_overview
        ],
        digests=overviews_of_kind("digest", published, url or ""),
        profiles=overviews_of_kind("profile", published, url or ""),
        left_out=[LeftOut(source=each.source, reason=each.reason) for each in published.left_out],
    )
    return json.dumps(document, default=lambda day: day.isoformat(), separators=(",", ":")) + "\n"


def _finding(entry: PublishedRecord, root: str) -> Finding:
    meta, result, credit = entry.meta, entry.result, entry.meta.credit
    return Finding(
        id=entry.id,
        url=root + entry.address,
        kind=meta.kind,
        status=cast(Any, meta.status),
        title=entry.title,
        source=entry.source.key if entry.source else None,
        date=meta.date,
        channel=meta.channel,
        half=meta.half,
        consequence=meta.consequence,
        versions=list(meta.versions),
        questions=list(meta.questions),
        tags=list(meta.tags),
        evidence=cast(Any, entry.evidence),
        checks=[
            Check(kind=c.kind, target=c.target, status=c.status, basis=c.basis, message=c.message)
            for c in result.checks
        ],
        first_preview=_first(result.first_preview),
        first_stable=_first(result.first_stable),
        since_reached=result.since_reached,
        releases=[
            InRelease(source=source, release=cell.release, state=cast(Any, cell.state))
            for source, cells in entry.releases.items()
            for cell in cells.values()
        ],
        related=[other.id for other in entry.related],
        superseded_by=entry.successor.id if entry.successor else None,
        corrections=[
            Correction(date=c.date, note=c.note, field=c.field, before=c.before, after=c.after)
            for c in meta.corrections
        ],
        credit=Credit(name=credit.name, url=credit.url, license=credit.license) if credit else None,
        severity=meta.severity,
        proof=result.proof,
        aliases=list(meta.aliases),
        fixed_versions=list(result.fixed_versions),
        states=[
            StateRange(
                first=part.releases[0].name,
                last=part.releases[-1].name,
                state=part.state,
                ground=part.ground,
                message=part.message,
                change=part.change,
            )
            for part in result.states
        ],
        only_if=meta.only_if,
    )


def _first(first: results.FirstRelease | None) -> FirstRelease | None:
    if first is None:
        return None
    return FirstRelease(
        name=first.release.name,
        date=first.release.date,
        basis=first.basis,
        or_earlier=first.or_earlier,
    )
