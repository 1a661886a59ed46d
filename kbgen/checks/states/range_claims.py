"""Whether `introduced`, `fixed` and `reviews` agree with the history, and with each other."""

from dataclasses import dataclass, field

from kbgen.checks.states.stated_range import Bound, StatedRange
from kbgen.evidence.git.graph import CommitGraph
from kbgen.phrasing import did_you_mean
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.record import Record
from kbgen.releases.presence import descending_from
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, CheckStatus


@dataclass(slots=True)
class RangeVerdict:
    checks: list[Check] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    disputes: list[tuple[ReleaseSet, str]] = field(default_factory=list)
    """The releases whose state is unknown because the record contradicts itself or the history."""
    contradicted: set[str] = field(default_factory=set)
    """The fixed versions and fix commits that can't be relied on."""


def check_range(record: Record, stated: StatedRange, index: SourceIndex) -> RangeVerdict:
    claims = _RangeClaims(record, stated, index)
    for fix in stated.fixes:
        claims.check_order(fix)
        if fix.version:
            claims.check_fixed_version(fix, fix.version)
            claims.check_earlier(fix, fix.version)
    claims.check_named_releases()
    claims.check_links()
    return claims.verdict


class _RangeClaims:
    def __init__(self, record: Record, stated: StatedRange, index: SourceIndex) -> None:
        self.record, self.stated, self.index = record, stated, index
        self.versions, self.releases = stated.versions, stated.versions.releases
        self.verdict = RangeVerdict()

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
        self.contradict(version, "the author's fixed version doesn't have the fix commit")
        return None

    def check_earlier(self, fix: Bound, version: str) -> None:
        stated, versions = self.stated, self.versions
        holding = fix.commit.presence.held if fix.commit else stated.holding_a_fix
        earlier = holding & versions.below(version) & versions.on_line(version)
        earlier -= ReleaseSet.union(stated.covered.values())
        if stable := earlier & self.releases.stable:
            message = f"{self.lowest(stable)} already has a fix commit, and is before {version}"
            hint = "name that release as fixed, or remove a commit that is only part of the fix"
            self.report("fix-earlier", fix.line, message, hint)
            last = self.releases[max(stable, key=self.releases.by_version.index)].version
            why = f"it has a fix commit, but the author says that the fix came in {version}"
            self.verdict.disputes.append((earlier & versions.up_to(last), why))

    def check_links(self) -> None:
        record = self.record
        fixes = zip(record.fixes, record.meta.fixed, strict=True)
        alone = (record.introduced, *(citation for citation, fix in fixes if not fix.version))
        for citation in filter(None, alone):
            link = citation.link
            if link.kind not in ("commit", "pull", "tag") or link.source not in (
                None,
                record.source,
            ):
                message = f"{link.label} is not a commit, pull request or tag of {record.source}"
                hint = "link to the change itself, or give the version"
                self.report("range-invalid", citation.line, message, hint)

    def check_order(self, fix: Bound) -> None:
        if not (start := self.stated.introduced) or not self.is_before(fix, start):
            return
        message = f"the fix, {_name(fix)}, is before `introduced`, {_name(start)}"
        hint = "correct one of them; if the defect came back, write a second finding"
        self.report("range-invalid", fix.line, message, hint)
        why = "the record's fix is before its start"
        if fix.version:
            self.contradict(fix.version, why)
            self.verdict.disputes.append((self.stated.covered[fix.version], why))
        if fix.commit:
            covered = ReleaseSet.union(self.stated.covered.values())
            self.verdict.disputes.append((fix.commit.presence.held - covered, why))
            self.verdict.contradicted.add(fix.commit.id)

    def is_before(self, fix: Bound, start: Bound) -> bool:
        if fix.version and start.version:
            keys = self.versions.order_of(fix.version), self.versions.order_of(start.version)
            return keys[0] is not None and keys[1] is not None and keys[0] < keys[1]
        if start.commit and fix.version:
            return bool(self.versions.named(fix.version) & start.commit.ancestors)
        if not fix.commit:
            return False
        history: CommitGraph = self.index.upstream.history
        if start.commit:
            return start.commit.id != fix.commit.id and history.descends(
                start.commit.id, fix.commit.id
            )
        # By ancestry alone, since a pick of a fix may go to a line that never had the defect.
        own = self.versions.named(start.version or "") & fix.commit.presence.held
        return bool(own & descending_from(self.index, fix.commit.id))

    def check_named_releases(self) -> None:
        """`versions`, reviews and `introduced` must name releases that can have that state."""
        stated, record = self.stated, self.record
        fixed = stated.holding_a_fix | ReleaseSet.union(stated.covered.values())
        fixed -= ReleaseSet.union(releases for releases, _ in self.verdict.disputes)
        named = [
            ("`versions`", v, record.lines.of("versions", n))
            for n, v in enumerate(record.meta.versions)
        ]
        named += [
            ("a review", r.version, line)
            for r, line in stated.reviewed.values()
            if r.result == "applies"
        ]
        for field_name, version, line in named:
            own = self.versions.named(version)
            if own & fixed:
                message = f"{field_name} says that it applies to {version}, which is fixed"
                hint = "correct one of them; if the defect came back, write a second finding"
                self.report("range-invalid", line, message, hint)
                why = f"the record says both that {version} is fixed and that it isn't"
                self.verdict.disputes.append((fixed & self.versions.at_least(version) | own, why))
                self.verdict.contradicted |= {v for v, of in stated.covered.items() if own & of}
            elif own & stated.not_started:
                message = f"{field_name} says that it applies to {version}, before `introduced`"
                self.report("range-invalid", line, message, "correct one of them", "warning")
                why = (
                    f"the record says both that it began after {version} and that it applies there"
                )
                self.verdict.disputes.append(
                    (stated.not_started & self.versions.at_least(version) | own, why)
                )
        if not self.releases.by_version:
            return
        unplaced = [
            (r.version, line) for r, line in stated.reviews if not self.versions.named(r.version)
        ]
        start = stated.introduced
        if (
            start
            and start.version
            and self.versions.order_of(start.version) is None
            and not stated.started
        ):
            unplaced.append((start.version, start.line))
        for version, line in unplaced:
            why, advice = self.why_unnamed(version)
            self.report("range-invalid", line, f"{why}, so this is left out", advice, "warning")

    def why_unnamed(self, version: str) -> tuple[str, str | None]:
        releases = self.releases
        if len(found := releases.named(version)) > 1:
            names = " or ".join(releases[position].name for position in found[:4])
            return f"{version} may mean {names}", "write the tag's whole name, or add `tags` rules"
        if fault := releases.why_incomplete(2**62):
            return f"{version} was not found: {fault.reason}", fault.hint
        near = did_you_mean(version, (release.version for release in releases.releases))
        return f"no tag and no package is named {version}", near or "check the version"

    def lowest(self, among: ReleaseSet) -> str | None:
        among = among & self.releases.stable or among
        return next((self.releases.label(p) for p in self.releases.by_version if p in among), None)

    def contradict(self, version: str, why: str) -> None:
        covered = self.stated.covered.get(version, NO_RELEASES)
        self.verdict.disputes.append((covered - self.stated.holding_a_fix, why))
        self.verdict.contradicted.add(version)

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


def _name(bound: Bound) -> str:
    return bound.version or (f"commit {bound.commit.id[:7]}" if bound.commit else "")
