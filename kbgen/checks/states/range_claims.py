"""Whether `introduced`, `fixed` and `reviews` agree with the history, and with each other."""

from dataclasses import dataclass, field

from kbgen.checks.states.disputes import Dispute, by_history
from kbgen.checks.states.finding_evidence import reproduced_on
from kbgen.checks.states.stated_range import Bound, StatedRange
from kbgen.probes.saved import probe_results
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.record import Record
from kbgen.releases.presence import descending_from
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, CheckStatus

_CORRECT_ONE = "correct one of them; if the defect came back, write a second finding"


@dataclass(slots=True)
class RangeVerdict:
    checks: list[Check] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    contradictions: list[Dispute] = field(default_factory=list)
    """Where the record contradicts itself or the history. They last until it is corrected."""
    disputes: list[Dispute] = field(default_factory=list)
    contradicted: set[str] = field(default_factory=set)
    """The fixed versions and fix commits that can't be relied on."""


def check_range(record: Record, stated: StatedRange, index: SourceIndex) -> RangeVerdict:
    claims = _RangeClaims(record, stated, index)
    claims.check_order()
    for fix in stated.fixes:
        if fix.version:
            claims.check_fixed_version(fix, fix.version)
            claims.check_earlier(fix, fix.version)
    claims.check_parts()
    claims.check_applying()
    claims.check_probes()
    claims.check_names()
    claims.check_links()
    return claims.verdict


class _RangeClaims:
    def __init__(self, record: Record, stated: StatedRange, index: SourceIndex) -> None:
        self.record, self.stated, self.index = record, stated, index
        self.versions, self.releases = stated.versions, stated.versions.releases
        self.applying = [
            ("`versions`", version, record.lines.of("versions", number))
            for number, version in enumerate(record.meta.versions)
        ]
        self.applying += [
            ("a review", review.version, line)
            for review, line in stated.reviewed.values()
            if review.result == "applies"
        ]
        named = ReleaseSet.union(self.versions.named(version) for _, version, _ in self.applying)
        self.verdict = RangeVerdict(disputes=by_history(index, stated, named))

    def check_fixed_version(self, fix: Bound, version: str) -> None:
        stated, own = self.stated, self.versions.named(version)
        if not own:
            message, hint = self.why_unnamed(version)
            return self.add_check(fix, "unchecked", message, hint)
        label = self.releases.label(own.first)
        commits = [fix.commit] if fix.commit else stated.fix_commits
        if holder := next((commit for commit in commits if own & commit.presence.held), None):
            how = holder.presence.reason(own.first).text
            return self.add_check(fix, "verified", f"{label} has the fix, {holder.id[:7]} ({how})")
        if fix.is_unread:
            return self.add_check(fix, "unchecked", "the fix's commit could not be placed")
        if fix.commit and not own & fix.commit.presence.absent:
            why = fix.commit.presence.reason(own.first).text
            return self.add_check(fix, "unchecked", f"{label} may or may not have the fix: {why}")
        if not commits or any(not own & commit.presence.absent for commit in commits):
            return None

        # A version on its own may have been fixed by a commit that the record doesn't list.
        precedes = all(own & commit.ancestors for commit in commits)
        is_proved = bool(fix.commit) or (precedes and not any(f.is_unread for f in stated.fixes))
        held = ReleaseSet.union(commit.presence.held for commit in commits)
        later = held & self.versions.on_line(version) & self.versions.at_least(version)
        if not is_proved and not later:
            return None
        what = f"the fix, {commits[0].id[:7]}" if len(commits) == 1 else "any of the fix commits"
        message = f"{label} is said to be fixed, but doesn't have {what}"
        if (reason := commits[0].presence.reason(own.first)).kind == "reverted":
            message += f" ({reason.text})"
        first = self.lowest(later or held & self.versions.at_least(version) or held)
        message += f"; {first} does" if first else "; no release does"
        hint = "correct the version, or cite the commit that fixed it there"
        self.add_check(fix, "failed" if is_proved else "unchecked", message, hint)
        self.report("fix-mismatch", fix.line, message, hint, None if is_proved else "warning")
        why = f"the author says that it is fixed in {version}, which doesn't have the fix commit"
        self.contradict(self.stated.covered[version] - stated.holding_a_fix, why)
        self.verdict.contradicted.add(version)
        return None

    def check_earlier(self, fix: Bound, version: str) -> None:
        stated, versions = self.stated, self.versions
        commits = [fix.commit] if fix.commit else stated.fix_commits
        unexplained = versions.below(version) - stated.said_fixed - versions.previews_of(version)
        holding = unexplained & ReleaseSet.union(commit.presence.held for commit in commits)
        why = f"it has a fix commit, but the author says that the fix came in {version}"
        on_line = holding & versions.on_line(version)
        if stable := on_line & self.releases.stable:
            message = f"{self.lowest(stable)} already has a fix commit, and is before {version}"
            hint = "name that release as fixed, or remove a commit that is only part of the fix"
            self.report("fix-earlier", fix.line, message, hint)
            self.contradict(on_line, why)
        # A backport arrives in a patch release. A line that began with the commit has no backport.
        descending = holding & ReleaseSet.union(descending_from(self.index, c.id) for c in commits)
        if descending & versions.first_of_lines:
            self.verdict.disputes.append(Dispute(descending, why))

    def check_parts(self) -> None:
        """With no fixed version, nothing else shows that a commit was only the first part."""
        stated = self.stated
        if any(fix.version for fix in stated.fixes):
            return
        if partly := stated.partly_fixed(self.index) & self.releases.stable - stated.said_fixed:
            message = f"{self.lowest(partly)} counts as fixed, but lacks a later fix commit"
            hint = "if the fix needs both commits, list only the last; if not, add the version"
            self.report("fix-earlier", stated.fixes[0].line, message, hint)

    def check_links(self) -> None:
        record = self.record
        fixes = zip(record.fixes, record.meta.fixed, strict=True)
        alone = (record.introduced, *(citation for citation, fix in fixes if not fix.version))
        for citation in filter(None, alone):
            link = citation.link
            is_own = link.source in (None, record.source)
            if link.kind not in ("commit", "pull", "tag") or not is_own:
                message = f"{link.label} is not a commit, pull request or tag of {record.source}"
                hint = "link to the change itself, or give the version"
                self.report("range-invalid", citation.line, message, hint)

    def check_order(self) -> None:
        stated = self.stated
        if not (start := stated.introduced):
            return
        reviews = (entry for entry in stated.reviewed.values() if entry[0].result == "fixed")
        fixes = [*stated.fixes, *(Bound(line, review.version, None) for review, line in reviews)]
        early = [fix for fix in fixes if self.is_before(fix, start)]
        why = "the finding says that it was fixed before it began"
        for fix in early:
            message = f"the fix, {fix.name}, doesn't come after `introduced`, {start.name}"
            self.report("range-invalid", fix.line, message, _CORRECT_ONE)
            if fix.version:
                self.contradict(stated.covered[fix.version], why)
                self.verdict.contradicted.add(fix.version)
            if fix.commit:
                self.contradict(fix.commit.presence.held - stated.said_fixed, why)
                self.verdict.contradicted.add(fix.commit.id)
        # With no fix after it, `introduced` is as likely to be the mistake.
        if early and early == fixes:
            self.contradict(stated.not_started, why)

    def is_before(self, fix: Bound, start: Bound) -> bool:
        if fix.version and start.version:
            keys = self.versions.order_of(fix.version), self.versions.order_of(start.version)
            return keys[0] is not None and keys[1] is not None and keys[0] < keys[1]
        if start.commit and fix.version:
            return bool(self.versions.named(fix.version) & start.commit.ancestors)
        if not fix.commit:
            return False
        if start.commit:
            return self.index.upstream.history.descends(start.commit.id, fix.commit.id)
        # By ancestry alone, since a pick of a fix may go to a line that never had the defect.
        own = self.versions.named(start.version or "") & fix.commit.presence.held
        return bool(own & descending_from(self.index, fix.commit.id))

    def check_applying(self) -> None:
        """`versions` and `applies` reviews must name releases that the finding can apply to."""
        stated, fixed = self.stated, self.undisputed_fixed()
        for field_name, version, line in self.applying:
            own = self.versions.named(version)
            claim = f"{field_name} says that it applies to {version}"
            from_there = self.versions.at_least(version) | own
            if own & fixed:
                self.report("range-invalid", line, f"{claim}, which is fixed", _CORRECT_ONE)
                why = f"the finding says both that {version} is fixed and that it isn't"
                self.contradict(fixed & from_there, why)
                self.verdict.contradicted |= {v for v, of in stated.covered.items() if own & of}
            elif own & stated.not_started:
                message = f"{claim}, before `introduced`"
                self.report("range-invalid", line, message, "correct one of them", "warning")
                why = f"the finding says both that it applies to {version} and that it began later"
                self.contradict(stated.not_started & from_there, why)

    def check_probes(self) -> None:
        record, fixed = self.record, self.undisputed_fixed()
        for version in reproduced_on(probe_results(record), self.index.source.packages):
            if (own := self.versions.named(version)) & (fixed | self.stated.not_started):
                where = "fixed" if own & fixed else "before `introduced`"
                message = f"a probe reproduced it on {version}, which is {where}"
                hint = "correct the range, or make the probe test what the finding claims"
                self.report("range-invalid", record.lines.of("probes"), message, hint, "warning")

    def check_names(self) -> None:
        stated, start = self.stated, self.stated.introduced
        if not self.releases.by_version:
            return
        unplaced = [(r.version, n) for r, n in stated.reviews if not self.versions.named(r.version)]
        if start and start.version and not stated.started | stated.not_started:
            unplaced.append((start.version, start.line))
        for version, line in unplaced:
            why, advice = self.why_unnamed(version)
            self.report("range-invalid", line, f"{why}; this line is left out", advice, "warning")

    def undisputed_fixed(self) -> ReleaseSet:
        disputes = (*self.verdict.contradictions, *self.verdict.disputes)
        disputed = ReleaseSet.union(dispute.releases for dispute in disputes)
        return (self.stated.holding_a_fix | self.stated.said_fixed) - disputed

    def why_unnamed(self, version: str) -> tuple[str, str | None]:
        releases = self.releases
        if len(found := releases.named(version)) > 1:
            names = " or ".join(releases[position].name for position in found[:4])
            return f"{version} may mean {names}", "write the tag's whole name, or add `tags` rules"
        if fault := releases.why_incomplete(2**62):
            return f"{version} was not found: {fault.reason}", fault.hint
        near = self.versions.nearest(version)
        return f"no tag and no package is named {version}", near or "check the version"

    def lowest(self, among: ReleaseSet) -> str | None:
        ordered = self.versions.in_order(among & self.releases.stable or among)
        return self.releases.label(ordered[0]) if ordered else None

    def contradict(self, releases: ReleaseSet, why: str) -> None:
        self.verdict.contradictions.append(Dispute(releases, why))

    def report(
        self, rule: str, line: int, message: str, hint: str | None, severity: Severity | None = None
    ) -> None:
        self.verdict.diagnostics.append(self.record.problem(rule, line, message, hint, severity))

    def add_check(
        self, fix: Bound, status: CheckStatus, message: str, hint: str | None = None
    ) -> None:
        self.verdict.checks.append(
            Check(
                finding=self.record.id,
                kind="fixed",
                target=fix.version or "",
                status=status,
                line=fix.line,
                message=message,
                hint=hint,
                basis=None if status == "unchecked" else "git",
                source=self.index.name,
            )
        )
