"""Whether `introduced`, `fixed` and `reviews` agree with the history, and with each other."""

from dataclasses import dataclass, field

from kbgen.checks.states.signs import FIXED_ON_SOMEONES_WORD, Doubt
from kbgen.checks.states.stated_range import Bound, PlacedCommit, StatedRange
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.record import Record
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, CheckStatus

CORRECT_ONE = "correct one of them; if the defect came back, write a second finding"
_MOST_NAMED = 4


@dataclass(slots=True)
class RangeVerdict:
    checks: list[Check] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    """About the signs that rest on a field that failed its check."""


def check_range(record: Record, stated: StatedRange, index: SourceIndex) -> RangeVerdict:
    rules = _RangeRules(record, stated, index)
    rules.check_order()
    for fix in stated.fixes:
        if fix.version:
            rules.check_fixed_version(fix, fix.version)
            rules.check_earlier(fix, fix.version)
    rules.check_names()
    rules.check_links()
    return rules.verdict


def range_problem(
    record: Record, rule: str, line: int, message: str, hint: str, severity: Severity | None = None
) -> Diagnostic:
    """An imported record's contradiction is someone else's mistake, and stops no build."""
    if record.meta.status == "imported":
        severity = "warning"
    return record.problem(rule, line, message, hint, severity)


class _RangeRules:
    def __init__(self, record: Record, stated: StatedRange, index: SourceIndex) -> None:
        self.record = record
        self.stated = stated
        self.index = index
        self.versions = stated.versions
        self.releases = index.releases
        self.verdict = RangeVerdict()

    def check_fixed_version(self, fix: Bound, version: str) -> None:
        """A fixed version must hold its own commit, or else one of the listed ones."""
        own = self.versions.named(version)
        if not own:
            self._add_check(fix, "unchecked", *self._why_unnamed(version))
            return
        label = self.releases.label(own.first)
        commits = [fix.commit] if fix.commit else self.stated.fix_commits
        holder = next((commit for commit in commits if own & commit.presence.held), None)
        if holder:
            how = holder.presence.reason(own.first).text
            self._add_check(fix, "verified", f"{label} has the fix, {holder.id[:7]} ({how})")
        elif fix.is_unread:
            self._add_check(fix, "unchecked", "the fix's commit could not be placed")
        elif commits and all(own & commit.presence.absent for commit in commits):
            self._report_mismatch(fix, version, commits)
        elif fix.commit:
            why = fix.commit.presence.reason(own.first).text
            self._add_check(fix, "unchecked", f"{label} may or may not have the fix: {why}")

    def _report_mismatch(self, fix: Bound, version: str, commits: list[PlacedCommit]) -> None:
        stated, own = self.stated, self.versions.named(version)
        # A version on its own may have been fixed by a commit that the record doesn't list.
        precedes_all = all(own & commit.ancestors for commit in commits)
        all_were_read = not any(each.is_unread for each in stated.fixes)
        is_proved = fix.commit is not None or (precedes_all and all_were_read)
        any_holders = ReleaseSet.union(commit.presence.held for commit in commits)
        later_holders = any_holders & self.versions.at_least(version)
        later_on_its_line = later_holders & self.versions.on_line(version)
        if not is_proved and not later_on_its_line:
            return

        what = f"the fix, {commits[0].id[:7]}" if len(commits) == 1 else "any of the fix commits"
        message = f"{self.releases.label(own.first)} is said to be fixed, but doesn't have {what}"
        reason = commits[0].presence.reason(own.first)
        if reason.kind == "reverted":
            message += f" ({reason.text})"
        first = self._lowest(later_on_its_line or later_holders or any_holders)
        message += f"; {first or 'no release'} does"
        hint = "correct the version, or cite the commit that fixed it there"
        self._add_check(fix, "failed" if is_proved else "unchecked", message, hint)
        self._report("fix-mismatch", fix.line, message, hint, None if is_proved else "warning")
        why = f"{version} is said to be fixed, but doesn't have the fix commit"
        self.verdict.doubts.append(Doubt(stated.covered[version], why, ("fixed-version",), version))

    def check_earlier(self, fix: Bound, version: str) -> None:
        """A release that has the commit, and is below the fixed version, may have only a part."""
        stated, versions = self.stated, self.versions
        commits = [fix.commit] if fix.commit else stated.fix_commits
        unexplained = versions.below(version) - stated.said_fixed - versions.previews_of(version)
        holding = unexplained & ReleaseSet.union(commit.presence.held for commit in commits)
        why = f"it has a fix commit, but the author says that the fix came in {version}"
        on_line = holding & versions.on_line(version)
        if stable := on_line & self.releases.stable:
            message = f"{self._lowest(stable)} already has a fix commit, and is before {version}"
            hint = "name that release as fixed, or list the commit that completed the fix"
            self._report("fix-earlier", fix.line, message, hint)
            self.verdict.doubts.append(Doubt(on_line, why, ("fix-commit",)))
        # A backport arrives in a patch release. A line that began with the commit has no backport.
        descending = holding & ReleaseSet.union(
            descending_from(self.index, commit.id) for commit in commits
        )
        if descending & versions.first_of_lines:
            self.verdict.doubts.append(Doubt(descending, why, ("fix-commit",)))

    def check_links(self) -> None:
        record = self.record
        fixes = zip(record.fixes, record.meta.fixed, strict=True)
        alone = [citation for citation, fix in fixes if not fix.version]
        for citation in filter(None, (record.introduced, *alone)):
            link = citation.link
            is_own = link.source in (None, record.source)
            if link.kind not in ("commit", "pull", "tag") or not is_own:
                message = f"{link.label} is not a commit, pull request or tag of {record.source}"
                hint = "link to the change itself, or give the version"
                self._report("range-invalid", citation.line, message, hint)

    def check_order(self) -> None:
        stated, doubts = self.stated, self.verdict.doubts
        if not (start := stated.introduced):
            return
        fixes = list(stated.fixes)
        for review, line in stated.reviewed.values():
            if review.result == "fixed":
                fixes.append(Bound(line, review.version, None))
        early = [fix for fix in fixes if self._is_before(fix, start)]
        why = "the finding says that it was fixed before it began"
        for fix in early:
            message = f"the fix, {fix.name}, doesn't come after `introduced`, {start.name}"
            self._report("range-invalid", fix.line, message, CORRECT_ONE)
            if fix.version:
                # The reviewed release is left out, or its review would answer the doubt.
                covered = stated.covered[fix.version] - ReleaseSet.of(*stated.reviewed)
                doubts.append(Doubt(covered, why, FIXED_ON_SOMEONES_WORD, fix.version))
            if fix.commit:
                doubts.append(Doubt(fix.commit.presence.held, why, ("fix-commit",), fix.commit.id))
        # With no fix after it, `introduced` is as likely to be the mistake.
        if early and early == fixes:
            doubts.append(Doubt(stated.not_started, why, ("before-introduced",)))

    def _is_before(self, fix: Bound, start: Bound) -> bool:
        if fix.version and start.version:
            fixed = self.versions.order_of(fix.version)
            began = self.versions.order_of(start.version)
            return fixed is not None and began is not None and fixed < began
        if start.commit and fix.version:
            return bool(self.versions.named(fix.version) & start.commit.ancestors)
        if not fix.commit:
            return False
        if start.commit:
            return self.index.upstream.history.descends(start.commit.id, fix.commit.id)
        # By ancestry alone, since a pick of a fix may go to a line that never had the defect.
        own = self.versions.named(start.version or "") & fix.commit.presence.held
        return bool(own & descending_from(self.index, fix.commit.id))

    def check_names(self) -> None:
        stated, start = self.stated, self.stated.introduced
        if not self.releases.by_version:
            return
        unplaced = [
            (review.version, line)
            for review, line in stated.reviews
            if not self.versions.named(review.version)
        ]
        if start and start.version and not (stated.started | stated.not_started):
            unplaced.append((start.version, start.line))
        for version, line in unplaced:
            why, hint = self._why_unnamed(version)
            message = f"{why}; this line is left out"
            problem = self.record.problem("range-invalid", line, message, hint, "warning")
            self.verdict.diagnostics.append(problem)

    def _why_unnamed(self, version: str) -> tuple[str, str | None]:
        releases = self.releases
        if len(found := releases.named(version)) > 1:
            names = " or ".join(releases[position].name for position in found[:_MOST_NAMED])
            return f"{version} may mean {names}", "write the tag's whole name, or add `tags` rules"
        if fault := releases.why_incomplete(2**62):
            return f"{version} was not found: {fault.reason}", fault.hint
        near = self.versions.nearest(version)
        return f"no tag and no package is named {version}", near or "check the version"

    def _lowest(self, among: ReleaseSet) -> str | None:
        ordered = self.versions.in_order((among & self.releases.stable) or among)
        return self.releases.label(ordered[0]) if ordered else None

    def _report(
        self, rule: str, line: int, message: str, hint: str, severity: Severity | None = None
    ) -> None:
        problem = range_problem(self.record, rule, line, message, hint, severity)
        self.verdict.diagnostics.append(problem)

    def _add_check(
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
