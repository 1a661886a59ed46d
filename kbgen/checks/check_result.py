"""A check with its diagnostics, and the ways in which a receipt's check can end."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.permalinks import Link
from kbgen.records.record import Citation, Record
from kbgen.releases.answers import Evidence
from kbgen.results import Check, CheckStatus, Excerpt, Proof
from kbgen.tracking.quotes import cuts_a_word, widened


class CheckResult(NamedTuple):
    check: Check
    diagnostics: tuple[Diagnostic, ...] = ()


class ReceiptResult(NamedTuple):
    check: Check
    diagnostics: tuple[Diagnostic, ...] = ()
    evidence: Evidence | None = None
    time: int | None = None
    """When the cited commit or release was made."""
    sections: tuple[str, ...] | None = None
    """For a receipt that cites a changelog, the released versions whose section it is."""
    why_no_section: str | None = None
    """Why that can't be told. With neither, it cites what was unreleased, or the file as such."""
    unbacked: tuple[tuple[str, str], ...] = ()
    """For a whole changelog: each version whose section has none of the record's names or quotes,
    with a hint that offers entries."""

    def by_changelog(self) -> "ReceiptResult":
        """The same, resting on upstream's word."""
        return self._replace(check=replace(self.check, basis="changelog"))


@dataclass(frozen=True, slots=True)
class ReceiptCheck:
    """One receipt of one record, and the ways in which its check can end."""

    record: Record
    citation: Citation

    @property
    def link(self) -> Link:
        return self.citation.link

    @property
    def quote(self) -> str | None:
        return self.citation.receipt.quote

    @property
    def versions(self) -> tuple[str, ...]:
        """Those that it is cited for: its own, or else the record's."""
        if self.citation.receipt.versions is not None:
            return self.citation.receipt.versions
        is_evidence = self.link.source == self.record.source and not self.is_context
        return self.record.meta.versions if is_evidence else ()

    @property
    def is_context(self) -> bool:
        return self.citation.receipt.role == "context"

    def verified(
        self,
        message: str,
        evidence: Evidence | None,
        time: int | None = None,
        read: Snapshot | None = None,
        excerpt: Excerpt | None = None,
    ) -> ReceiptResult:
        commit = evidence.commit if evidence else None
        proof: Proof = "lines" if self.link.kind == "lines" else "existence"
        warnings = []
        if excerpt and excerpt.quote and cuts_a_word(excerpt.text, excerpt.quote):
            whole = shorten(widened(excerpt.text, excerpt.quote))
            partly = f'the quote matches only as part of "{whole}"'
            hint = "quote whole words and numbers, and check what the finding says of them"
            warnings.append(
                self.record.problem("quote-partial", self.citation.quote_line, partly, hint)
            )
            message += f"; but {partly}"
        elif excerpt and excerpt.quote:
            proof = "content"
        check = self._check("verified", message, None, read, commit, excerpt, proof)
        return ReceiptResult(check, tuple(warnings), evidence, time)

    def failed(
        self,
        rule: str,
        message: str,
        hint: str,
        read: Snapshot | None = None,
        excerpt: Excerpt | None = None,
    ) -> ReceiptResult:
        line = self.citation.quote_line if rule == "quote-missing" else self.citation.line
        check = self._check("failed", message, hint, read, None, excerpt)
        problem = self.record.problem(rule, line, message, hint, self._severity_of_failure())
        return ReceiptResult(check, (problem,))

    def _severity_of_failure(self) -> Severity | None:
        """A dead link in someone else's advisory is shown as failed, and stops no build."""
        is_no_evidence = self.is_context or self.citation in self.record.range_citations
        if self.record.meta.status == "imported" and is_no_evidence:
            return "warning"
        return None

    def unchecked(self, fault: UnavailableError) -> ReceiptResult:
        link = self.link
        evidence = Evidence("unread", link.commit, tag=link.ref if link.kind == "tag" else None)
        return ReceiptResult(self._check("unchecked", fault.reason, fault.hint), (), evidence)

    def unreachable(self, commit: str) -> ReceiptResult:
        message = (
            f"upstream serves commit {commit[:7]}, but no branch or tag has it: "
            "it may be a fork's, an unmerged pull request's, or force-pushed away"
        )
        hint = "cite a commit that a branch or tag has, or mark the receipt `role: context`"
        warning = self.record.problem("commit-unreachable", self.citation.line, message, hint)
        return self.unchecked(UnavailableError(message, hint))._replace(diagnostics=(warning,))

    def missing(self, commit: str) -> ReceiptResult:
        hint = "check the id; if history was rewritten, cite the commit that replaced it"
        return self.failed("commit-missing", f"upstream has no commit {commit}", hint)

    def listed(self, message: str) -> ReceiptResult:
        return ReceiptResult(self._check("listed", message))

    def _check(
        self,
        status: CheckStatus,
        message: str,
        hint: str | None = None,
        read: Snapshot | None = None,
        commit: str | None = None,
        excerpt: Excerpt | None = None,
        proof: Proof | None = None,
    ) -> Check:
        link = self.link
        settled = status in ("verified", "failed")
        return Check(
            finding=self.record.id,
            kind=link.kind,
            target=link.url,
            status=status,
            line=self.citation.line,
            message=message,
            hint=hint,
            basis=(read.basis if read else "git") if settled else None,
            source=link.source,
            commit=commit or link.commit,
            package=read.package if read else None,
            citation=self.citation,
            excerpt=excerpt,
            proof=proof,
        )
