"""The versions and channels that a record states, and combining its receipts' answers to each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbgen.checks.check_result import CheckResult
from kbgen.checks.placed_receipts import PlacedReceipt, PlacedSearch, basis_of, routes
from kbgen.records.dates import spell
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.release_list import day_of
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Basis, Check, CheckStatus

StatedKind = Literal["version", "channel"]

_FIELD_OF = {"version": "`versions`", "channel": "`channel`"}
_GOING_BY: dict[Basis, str] = {
    "changelog": ", going by upstream's changelog",
    "package": ", going by the published packages",
}
"""The bases that a message must mention, weakest first."""
_MOST_NAMED = 3
"""How many receipts a message lists."""


@dataclass(frozen=True, slots=True)
class StatedValue:
    """One version or channel that a record states, and the receipts that must bear it out."""

    kind: StatedKind
    value: str
    line: int
    index: SourceIndex
    receipts: list[PlacedReceipt]


class Verdict(NamedTuple):
    """`doubtful` is a no that rests only on the date of a recent lightweight tag."""

    answer: Literal["yes", "no", "doubtful", "unknown"]
    release: int | None = None
    """The release that settles it."""
    why: str | None = None
    hint: str | None = None


Answers = list[tuple[PlacedReceipt, Verdict]]
UNREAD = Verdict("unknown", why="its receipt is unchecked")


def stated_values(record: Record, receipts: Sequence[PlacedReceipt]) -> list[StatedValue]:
    """Each version and channel that the record or one of its receipts states."""
    values: dict[tuple[object, ...], StatedValue] = {}
    for placed in receipts:
        for kind, value, line in dict.fromkeys(_stated_for(record, placed)):
            # A receipt for context answers for itself alone.
            key = (placed.index.name, kind, value, placed.is_context and line)
            stated = values.setdefault(key, StatedValue(kind, value, line, placed.index, []))
            stated.receipts.append(placed)

    def order(stated: StatedValue) -> tuple[bool, bool]:
        return stated.kind == "channel", stated.receipts[0].is_context

    return sorted(values.values(), key=order)


def _stated_for(record: Record, placed: PlacedReceipt) -> Iterator[tuple[StatedKind, str, int]]:
    """A receipt's own versions and channel, or else the record's, each with its line."""
    check = placed.outcome.check
    receipt = check.citation.receipt if check.citation else None
    backs_the_record = placed.index.name == record.source and not placed.is_context
    if receipt and receipt.versions is not None:
        for version in receipt.versions:
            yield "version", version, check.line
    elif backs_the_record:
        for position, version in enumerate(record.meta.versions):
            yield "version", version, record.lines.of("versions", position)
    if receipt and receipt.channel:
        yield "channel", receipt.channel, check.line
    elif backs_the_record and record.meta.channel:
        yield "channel", record.meta.channel, record.lines.of("channel")


def conclude(
    record: Record,
    stated: StatedValue,
    answers: Answers,
    right: str,
    wrong: Callable[[list[PlacedReceipt]], str],
) -> CheckResult:
    """One check from all the answers. `right` and `wrong` complete "the evidence is …"."""
    by_answer: dict[str, Answers] = defaultdict(list)
    for placed, verdict in answers:
        # A receipt that could not be read may agree with the others, but settles nothing.
        if not placed.is_read and verdict.answer in ("no", "doubtful"):
            verdict = UNREAD
        by_answer[verdict.answer].append((placed, verdict))
    agreeing = [placed for placed, _ in by_answer["yes"] if placed.is_read]
    against = [placed for placed, _ in by_answer["no"] + by_answer["doubtful"]]

    if agreeing and against:
        names = ", ".join(placed.name for placed in against[:_MOST_NAMED])
        message = f"only some of the evidence is {right}: {names} is {wrong(against)}"
        return _in_part(record, stated, message, against[0], answers)
    if by_answer["unknown"]:
        placed, verdict = by_answer["unknown"][0]
        message = f"{placed.name} could not be placed: {verdict.why}"
        return unchecked(record, stated, message, verdict.hint or placed.outcome.check.hint)
    if by_answer["doubtful"]:
        return _doubted(record, stated, f"the evidence is {wrong(against)}", answers)
    if against:
        return _failed(record, stated, f"the evidence is {wrong(against)}", answers)
    if not answers:
        message = "the cited tags speak only for other releases"
        return unchecked(record, stated, message, "cite its tag, a commit or lines")
    if not agreeing:
        return unchecked(record, stated, "its receipts are unchecked", None)

    settling = [verdict.release for _, verdict in by_answer["yes"] if verdict.release is not None]
    if stated.kind == "version":
        message = f"the evidence is {right}"
        if settling:
            message += f" ({routes(agreeing, max(settling))})"
    else:
        message = f"the evidence was {right}"
        if settling:
            message += f" (held by {stated.index.releases.label(max(settling))})"
    return CheckResult(_check(record, stated, "verified", message, None, answers))


def unchecked(record: Record, stated: StatedValue, message: str, hint: str | None) -> CheckResult:
    return CheckResult(_check(record, stated, "unchecked", message, hint, []))


def postdates(record: Record, line: int, what: str, time: int) -> Diagnostic:
    message = f"{what} is from {spell(day_of(time))}, after the record's date, {record.meta.date}"
    hint = "correct `date`, or cite what existed on that day"
    return record.problem("evidence-postdates", line, message, hint)


def _in_part(
    record: Record, stated: StatedValue, message: str, against: PlacedReceipt, answers: Answers
) -> CheckResult:
    field = _FIELD_OF[stated.kind]
    if isinstance(against, PlacedSearch):
        hint = f"correct {field}, or the search's `paths` or `expect`"
    else:
        hint = f"give that receipt its own {field}, or `role: context`"
    check = _check(record, stated, "verified", message, hint, answers, partial=True)
    warning = record.problem(f"{stated.kind}-partial", stated.line, message, hint)
    return CheckResult(check, (warning,))


def _doubted(record: Record, stated: StatedValue, message: str, answers: Answers) -> CheckResult:
    message += ", but that is a lightweight tag's date, and it may have been pushed later"
    hint = "look up when the release was published, and correct `channel` if it was before"
    check = _check(record, stated, "unchecked", message, hint, answers)
    warning = record.problem(f"{stated.kind}-mismatch", stated.line, message, hint, "warning")
    return CheckResult(check, (warning,))


def _failed(record: Record, stated: StatedValue, message: str, answers: Answers) -> CheckResult:
    fields = _FIELD_OF[stated.kind]
    if stated.kind == "channel":
        fields += " or `date`"
    hint = f"correct {fields}, or cite other evidence"
    check = _check(record, stated, "failed", message, hint, answers)
    error = record.problem(f"{stated.kind}-mismatch", stated.line, message, hint)
    return CheckResult(check, (error,))


def _check(
    record: Record,
    stated: StatedValue,
    status: CheckStatus,
    message: str,
    hint: str | None,
    answers: Answers,
    partial: bool = False,
) -> Check:
    basis: Basis | None = None
    if status != "unchecked":
        releases = stated.index.releases
        bases = {basis_of([placed], releases, verdict.release) for placed, verdict in answers}
        basis = next((weak for weak in _GOING_BY if weak in bases), "git")
        message += _GOING_BY.get(basis, "")
    return Check(
        finding=record.id,
        kind=stated.kind,
        target=stated.value,
        status=status,
        line=stated.line,
        message=message,
        hint=hint,
        basis=basis,
        source=stated.index.name,
        partial=partial,
    )
