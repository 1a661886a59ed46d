"""The one kind of value that every rule yields, and the list of rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbgen.records.config import CONFIG_NAME

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A problem at a line of a file. `file` is relative to the base, with forward slashes."""

    rule: str
    severity: Severity
    file: str
    line: int
    message: str
    hint: str | None = None
    finding: str | None = None
    ignored: str | None = None
    """The author's reason, when the record's `ignore` demoted this to a note."""


class Rule(NamedTuple):
    severity: Severity
    summary: str


RULES: dict[str, Rule] = {
    "record-syntax": Rule("error", "A record's front matter or kbgen.yml can't be read."),
    "record-field": Rule("error", "A field is missing, unknown or wrong."),
    "duplicate-id": Rule("error", "Two records have the same id, ignoring case."),
    "unknown-reference": Rule("error", "A source, question, pin or record doesn't exist."),
    "no-records": Rule("error", "There is nothing to check."),
    "receipt-unpinned": Rule("error", "A file link is at a branch, a tag or a short id."),
    "no-pinned-receipt": Rule("warning", "Only web pages back a finding about a repository."),
    "prose-reference": Rule("warning", "Prose looks like a receipt or a search, and isn't one."),
    "commit-missing": Rule("error", "Upstream says that it has no such commit."),
    "commit-ambiguous": Rule("error", "A short id names more than one commit."),
    "commit-unreachable": Rule("warning", "Upstream serves the commit, but on no branch or tag."),
    "path-missing": Rule("error", "The commit has no such path."),
    "lines-out-of-range": Rule("error", "The file doesn't have the cited lines."),
    "quote-missing": Rule("error", "The quote is not in what the receipt cites."),
    "page-altered": Rule("error", "The saved copy of a web page was edited."),
    "not-text": Rule("error", "The path is not a text file."),
    "tag-missing": Rule("error", "Upstream has no such tag."),
    "tag-moved": Rule("error", "A tag no longer matches its pin."),
    "package-hash": Rule("error", "A source archive no longer matches its pin."),
    "search-mismatch": Rule("error", "A search's result isn't what `expect` says."),
    "search-vacuous": Rule("error", "A search could not have matched."),
    "version-mismatch": Rule("error", "None of the evidence is in a named version."),
    "version-partial": Rule("warning", "Only some of the evidence is in a named version."),
    "channel-mismatch": Rule("error", "None of the evidence was in the channel on the date."),
    "channel-partial": Rule("warning", "Only some of the evidence was in the channel on the date."),
    "evidence-postdates": Rule("warning", "A cited commit or release is later than the record."),
    "several-series": Rule("note", "A source's tags form several series of releases."),
    "fix-mismatch": Rule("error", "A fixed version is proved to lack the fix."),
    "fix-earlier": Rule("warning", "A release before a fixed version already has the fix."),
    "range-invalid": Rule(
        "error", "`introduced`, `fixed`, `versions` and `reviews` contradict each other."
    ),
    "range-disputed": Rule(
        "warning", "A release has signs that it is affected, and that it isn't."
    ),
    "fix-unlisted": Rule("warning", "A release may have a backport that `fixed` doesn't list."),
    "defect-unplaced": Rule("warning", "A defect cites a change, but not as its start or its fix."),
    "tag-unreadable": Rule("warning", "A tag looks like a version, and isn't understood."),
    "name-missing": Rule("warning", "A name in the prose is nowhere in the cited code."),
    "code-differs": Rule("warning", "The prose shows a cited line with another number or string."),
    "prose-version": Rule("warning", "The prose names a version that is wrong."),
    "name-not-in-release": Rule("warning", "A sentence ties a name to the wrong release."),
    "name-not-in-change": Rule("warning", "A sentence ties a name to a change that lacks it."),
    "prose-change": Rule("warning", "The prose names a change that upstream doesn't have."),
    "claim-differs": Rule("warning", "A claim's evidence lacks its number, name or quotation."),
    "prose-no-release": Rule(
        "warning", "A digest says that a source released nothing, and it did."
    ),
    "changelog-version": Rule("warning", "A cited changelog entry stands under another version."),
    "quote-partial": Rule("warning", "The quote matches only inside a longer word or number."),
    "date-future": Rule("warning", "`date` is after tomorrow."),
    "superseded-chain": Rule("warning", "`superseded_by` leads to no current record."),
}

PROSE_DOUBTS = frozenset(
    {
        "name-missing",
        "code-differs",
        "prose-version",
        "prose-change",
        "prose-no-release",
        "name-not-in-release",
        "name-not-in-change",
        "claim-differs",
    }
)
"""The rules that say a sentence may be false. A page shows them, and they lower its badge."""


def in_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Without repeats: kbgen.yml first, then by file and line."""
    unique = dict.fromkeys(diagnostics)
    return tuple(sorted(unique, key=lambda d: (d.file != CONFIG_NAME, d.file, d.line)))
