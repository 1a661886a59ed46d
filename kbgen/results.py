"""What the checks found. Every output format, and the site, renders only these values."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from kbgen.records.base import Base
from kbgen.records.diagnostics import PROSE_DOUBTS, Diagnostic, Severity
from kbgen.records.link_kinds import LinkKind
from kbgen.records.models import ReviewResult, Search
from kbgen.records.news_times import NewsTimes, stated_times
from kbgen.records.record import Citation, Record

CheckStatus = Literal["verified", "failed", "unchecked", "listed"]
CheckKind = LinkKind | Literal["search", "channel", "version", "fixed"]
Basis = Literal["git", "package", "changelog", "saved-page"]
Proof = Literal["content", "lines", "existence"]
ReleaseClass = Literal["stable", "preview", "nightly"]
DriftState = Literal["unchanged", "moved", "changed", "gone", "ambiguous", "unchecked"]
State = Literal["applies", "likely", "fixed", "not-yet", "included", "unknown"]
Ground = Literal["review", "commit", "stated", "probe", "code", "between", "changelog"]
Change = Literal["has", "lacks"]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The cited lines, all of them, without their line ends."""

    start: int
    lines: tuple[str, ...]
    quote: tuple[int, int] | None = None
    """Where the quote is, as a slice of `text`."""
    kind: Literal["lines", "diff", "message", "changelog", "page"] = "lines"
    path: str | None = None
    """The file, where the receipt's link doesn't name it."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True, slots=True)
class Hit:
    path: str
    line: int
    text: str


@dataclass(frozen=True, slots=True)
class SearchRun:
    search: Search
    command: str
    """The search as a shell command, to paste in a clone."""
    commit: str | None = None
    files: int | None = None
    """How many text files were searched; None if the search didn't run."""
    count: int | None = None
    """How many lines matched."""
    hits: tuple[Hit, ...] = ()
    """The first of them."""
    idle_paths: tuple[str, ...] = ()
    """Those of `paths` that select no file, when others do."""


@dataclass(frozen=True, slots=True)
class Check:
    """One receipt, search, version or channel, and how it stands."""

    finding: str
    kind: CheckKind
    target: str
    status: CheckStatus
    line: int
    message: str
    """What was checked, or why it couldn't be, in words that suit the site's readers too."""
    hint: str | None = None
    """What would settle it, for the researcher."""
    basis: Basis | None = None
    source: str | None = None
    commit: str | None = None
    """The full id that a receipt resolved to."""
    package: str | None = None
    """The version of the package that was read, when the basis is `package`."""
    partial: bool = False
    """A version or channel that holds only some of the evidence."""
    citation: Citation | None = None
    excerpt: Excerpt | None = None
    search: SearchRun | None = None
    proof: Proof | None = None
    """For a verified receipt or search, how far it was checked."""
    definition: str | None = None
    """The function or the like that cited lines stand in. Filled with `drift`, for the site."""
    saved_on: dt.date | None = None
    """The day of the copy that was read, when the basis is `saved-page`."""


@dataclass(frozen=True, slots=True)
class ReleaseInfo:
    name: str
    """The tag, or the package's version."""
    version: str
    kind: ReleaseClass
    date: dt.date | None
    basis: Basis
    commit: str | None = None
    series: str | None = None
    """The tag's prefix, when the source has several series."""
    yanked: str | None = None
    """Why its registry advises against it, if it was yanked or deprecated."""


@dataclass(frozen=True, slots=True)
class FirstRelease:
    """The earliest release of its class that holds all of a finding's evidence."""

    release: ReleaseInfo
    route: str
    """What proved it: `ancestor`, `cherry-picked as 700c961 (same patch)`, `lines moved`."""
    basis: Basis
    or_earlier: bool = False
    """Earlier releases could not all be examined."""


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, slots=True)
class Drift:
    """Where a line receipt, a file receipt or a search stands in another release."""

    finding: str
    kind: Literal["lines", "file", "search", "page"]
    target: str
    line: int
    """The receipt's or search's line in the record: with `target`, it identifies its Check."""
    source: str | None
    to: str
    state: DriftState
    message: str
    place: Place | None = None
    basis: Basis | None = None
    diff: str | None = None
    """For `changed` lines: a unified diff of just those lines, starting at its first `@@`."""
    quote_survives: bool | None = None
    candidates: tuple[Place, ...] = ()
    permalink: str | None = None
    """The new place's address, where the release's commit is known."""
    hits: tuple[Hit, ...] = ()
    later: bool | None = None
    """Whether `to` is newer than the pin; None where that can't be told."""
    context: bool = False
    """The receipt has `role: context`."""
    definition_diff: str | None = None
    """How the definition around the lines changed, whether or not the lines themselves did."""


@dataclass(frozen=True, slots=True)
class ProbeRow:
    name: str
    expected: str | None
    observed: str | None
    matches: bool


@dataclass(frozen=True, slots=True)
class ProbeResult:
    """One run of a probe, or the lack of one, beside what the record expects now."""

    script: str
    title: str | None
    state: Literal["reproduced", "differs", "out-of-date", "not-run"]
    command: str
    """How to repeat it."""
    rows: tuple[ProbeRow, ...] = ()
    date: dt.date | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    overrides: tuple[str, ...] = ()
    """The `--with` requirements of a run on other versions than the script's own."""
    message: str | None = None


@dataclass(frozen=True, slots=True)
class StateRange:
    """Neighbouring releases, lowest version first, in which a finding has one answer."""

    releases: tuple[ReleaseInfo, ...]
    state: State
    ground: Ground | None
    message: str
    """The ground in a reader's words, or why the state is unknown."""
    change: Change | None = None
    """For a finding that cites only changes: whether these releases have them."""


@dataclass(frozen=True, slots=True)
class Argument:
    """A sign or a doubt that was weighed for some releases, as `applies --explain` shows it."""

    side: Literal["affected", "clear", "doubt"]
    releases: tuple[ReleaseInfo, ...]
    ground: Ground | None
    reason: str
    is_weak: bool = False


@dataclass(frozen=True, slots=True)
class Applies:
    """A finding's state in one release. `release` is its tag, or its version on a registry."""

    finding: str
    source: str
    release: str
    version: str
    state: State
    ground: Ground | None
    message: str
    change: Change | None = None


@dataclass(frozen=True, slots=True)
class RecordResult:
    record: Record
    checks: tuple[Check, ...] = ()
    """Receipts in the order of `record.citations`, the links of `introduced` and `fixed`, then
    searches, versions, channels and fixed versions."""
    diagnostics: tuple[Diagnostic, ...] = ()
    first_preview: FirstRelease | None = None
    first_stable: FirstRelease | None = None
    since_reached: ReleaseClass | None = None
    """A wider channel than the record states, which its evidence reached after its date."""
    drift: tuple[Drift, ...] = ()
    """By receipt or search, then by release, oldest first."""
    states: tuple[StateRange, ...] = ()
    """They cover its source's `by_version`. Only published and imported findings have any."""
    fixed_versions: tuple[str, ...] = ()
    """The versions that the author states as fixed; none, if one of them is contradicted."""
    probes: tuple[ProbeResult, ...] = ()
    """The saved results of its probes. Filled with `states`."""
    arguments: tuple[Argument, ...] = ()
    """What `states` were weighed from. Filled only by `applies --explain`."""
    news: NewsTimes | None = None
    """When the base recorded it and its news. Filled for the site."""

    @property
    def news_times(self) -> NewsTimes:
        return self.news or stated_times(self.record.meta)

    @property
    def proof(self) -> Proof | None:
        """How far the best of its own evidence was checked; None if none of it was."""
        proofs = {
            check.proof
            for check in self.checks
            if not (check.citation and check.citation.receipt.role == "context")
        }
        if any(probe.state == "reproduced" for probe in self.probes):
            return "content"
        return next((proof for proof in get_args(Proof) if proof in proofs), None)

    @property
    def doubts(self) -> list[Diagnostic]:
        """The doubts about its prose that the author has neither mended nor ignored."""
        return [d for d in self.diagnostics if d.rule in PROSE_DOUBTS and not d.ignored]

    @property
    def first_changes(self) -> list[Drift]:
        """For each receipt and search, the first release after its pin in which it differs."""
        first: dict[tuple[int, str], Drift] = {}
        for drift in self.drift:
            if drift.later and drift.state in ("changed", "gone", "ambiguous"):
                first.setdefault((drift.line, drift.target), drift)
        return list(first.values())


@dataclass(frozen=True, slots=True)
class SourceResult:
    releases: tuple[ReleaseInfo, ...] = ()
    """Every known release, oldest first."""
    compared: tuple[str, ...] = ()
    """The `to` of every Drift of this source, oldest version first."""
    by_version: tuple[ReleaseInfo, ...] = ()
    """The stable and preview releases, lowest version first."""
    unread: str | None = None
    """Why none of its releases could be listed, though it has a repository or a package."""
    read_until: dt.date | None = None
    """The last day for which `releases` is known to lack none. None if upstream wasn't read."""


@dataclass(frozen=True, slots=True)
class Difference:
    """How a receipt's lines, or a search's matches, differ between two releases."""

    line: int
    subject: str
    message: str
    diff: str | None = None


@dataclass(frozen=True, slots=True)
class TracedCommit:
    """A commit that changed a finding's cited definitions."""

    direction: Literal["earlier", "later"]
    commit: str
    picks: tuple[str, ...]
    subject: str
    date: dt.date
    releases: tuple[ReleaseInfo, ...]
    """The first to have it, on each line that it or a pick reached."""
    diff: str
    """Of the cited definitions alone."""


@dataclass(frozen=True, slots=True)
class ToReview:
    """A finding, and the first release in which it is not settled."""

    record: Record
    release: ReleaseInfo
    state: State
    message: str
    since: ReleaseInfo | None
    """The nearest release in which it applies. Without one, `differences` are from the pin."""
    differences: tuple[Difference, ...]
    commits: tuple[TracedCommit, ...]
    """Those that changed the cited definitions between the two releases."""
    if_clear: ReviewResult
    """The review to record if the finding doesn't apply there."""


@dataclass(frozen=True, slots=True)
class LinkedEvidence:
    """The receipt, search or probe that some words of a sentence are tied to."""

    words: str
    target: str
    """A receipt's address, a search's pattern or a probe's script."""
    id: str | None
    status: CheckStatus
    message: str
    excerpt: str | None
    quote_row: int = 0
    """The line of `excerpt` in which the quote starts, counted from 0."""


@dataclass(frozen=True, slots=True)
class SentenceResult:
    record: Record
    line: int
    field: str | None
    """None in the body."""
    text: str
    evidence: tuple[LinkedEvidence, ...]


@dataclass(frozen=True, slots=True)
class Report:
    base: Base
    results: tuple[RecordResult, ...]
    diagnostics: tuple[Diagnostic, ...]
    """All of them, those of `results` included, by file and line."""
    checked_at: dt.datetime
    """In UTC; `SOURCE_DATE_EPOCH` where that is set."""
    sources: Mapping[str, SourceResult] = field(default_factory=dict)
    receipts_checked: bool = False
    """False for `validate`, and when errors in kbgen.yml stopped `verify`."""
    outages: Mapping[str, str] = field(default_factory=dict)
    """By source: why its repository or its registry didn't answer in this run."""
    no_history: str | None = None
    """Why the base's git history could not date its news."""

    @property
    def checks(self) -> Iterator[Check]:
        return (check for result in self.results for check in result.checks)

    @property
    def drift(self) -> Iterator[Drift]:
        return (drift for result in self.results for drift in result.drift)

    @property
    def applies(self) -> Iterator[Applies]:
        """Each finding's state in each release, lowest version first."""
        for result in self.results:
            finding, source = result.record.id, result.record.source or ""
            for part in result.states:
                answer = part.state, part.ground, part.message, part.change
                yield from (
                    Applies(finding, source, r.name, r.version, *answer) for r in part.releases
                )

    @property
    def summary(self) -> dict[str, int]:
        severities = Counter(found.severity for found in self.diagnostics)
        statuses = Counter(check.status for check in self.checks)
        return {
            "findings": len(self.base.selected),
            "errors": severities["error"],
            "warnings": severities["warning"],
            "verified": statuses["verified"],
            "failed": statuses["failed"],
            "unchecked": statuses["unchecked"],
            "listed": statuses["listed"],
        }

    def exit_code(self, allow_unchecked: bool = False, fail_on: Severity = "error") -> int:
        """1 for a problem as severe as `fail_on`, else 3 if something is unchecked, else 0."""
        summary = self.summary
        if summary["errors"] or (fail_on == "warning" and summary["warnings"]):
            return 1
        return 3 if summary["unchecked"] and not allow_unchecked else 0
