"""How a finding's evidence stands as a whole: at its pin, and in each compared release."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kbgen.phrasing import count, series
from kbgen.results import Drift, RecordResult

# A state's shape, its word in a release after the pin, and its word in any other.
_STATES = {
    "unchanged": ("same", "Same", "Same"),
    "moved": ("same", "Moved", "Moved"),
    "edited-around": ("partial", "Edited nearby", "Differs nearby"),
    "partial": ("partial", "Same in part", "Same in part"),
    "changed": ("changed", "Changed", "Differs"),
    "gone": ("gone", "Gone", "Absent"),
    "ambiguous": ("unclear", "Ambiguous", "Ambiguous"),
    "unchecked": ("unchecked", "Unchecked", "Unchecked"),
}


def evidence_state(result: RecordResult) -> str:
    """A key of `wording.EVIDENCE`: the weakest thing that is true of the checks."""
    statuses = {check.status for check in result.checks}
    if "failed" in statuses or any(found.severity == "error" for found in result.diagnostics):
        return "failed"
    if result.record.meta.status == "withdrawn":
        return "withdrawn"
    if "verified" not in statuses:
        if "unchecked" in statuses or (result.record.citations and not statuses):
            return "unchecked"
        return "listed" if statuses else "none"
    if "unchecked" in statuses or result.doubts or any(check.partial for check in result.checks):
        return "partial"
    bases = {check.basis for check in result.checks}
    if "package" in bases:
        return "package"
    return "saved-page" if "saved-page" in bases else "verified"


def shown_state(drift: Drift) -> str:
    """Lines that are the same in a definition that changed must not look untouched."""
    if drift.definition_diff and drift.state in ("unchanged", "moved"):
        return "edited-around"
    return drift.state


def shape_and_word(state: str, later: bool | None) -> tuple[str, str]:
    shape, after, otherwise = _STATES[state]
    return shape, after if later else otherwise


@dataclass(frozen=True, slots=True)
class ReleaseCell:
    """A finding's cited code in one release."""

    release: str
    state: str
    """A drift state, or `partial`: the same wherever it could be compared."""
    shape: str
    word: str
    later: bool
    drift: Sequence[Drift]

    @property
    def extent(self) -> str | None:
        """`2 of 8`: how many of the receipts and searches differ, where only some do."""
        if self.state != "changed":
            return None
        states = [drift.state for drift in self.drift if not drift.context]
        differing = sum(state in ("changed", "gone") for state in states)
        return f"{differing} of {len(states)}" if differing < len(states) else None

    @property
    def summary(self) -> str:
        """A sentence about the code. Whether the claim holds there is for the reader to judge."""
        deciding = [drift for drift in self.drift if not drift.context]
        cited = Counter(drift.state for drift in deciding if drift.kind != "search")
        searches = Counter(drift.state for drift in deciding if drift.kind == "search")
        where = f"in {self.release}"
        if self.state == "unchecked":
            return f"The cited code could not be compared with {self.release}."
        if self.state in ("unchanged", "moved"):
            if not cited:
                return f"Each search gives the expected result {where}."
            what = "lines" if any(drift.kind == "lines" for drift in deciding) else "files"
            moved = ", in another place" if self.state == "moved" else ""
            edited = any(drift.definition_diff for drift in deciding)
            around = ", but the code around them differs" if edited else ""
            return f"The cited {what} are the same {where}{moved}{around}."
        if self.state == "gone" and cited["gone"] == cited.total():
            return f"The cited code is {'gone' if self.later else 'absent'} {where}."
        passages = _clause(
            ("cited passage", "cited passages"),
            (cited["changed"], "differs", "differ"),
            (cited["gone"], "is not there", "are not there"),
            (cited["ambiguous"], "fits several places", "fit several places"),
            (cited["unchanged"] + cited["moved"], "is the same", "are the same"),
            (cited["unchecked"], "could not be compared", "could not be compared"),
        )
        results = _clause(
            ("search", "searches"),
            (searches["changed"], "gives another result", "give other results"),
            (searches["unchanged"], "is as expected", "are as expected"),
            (searches["unchecked"], "could not be run", "could not be run"),
        )
        return f"In {self.release}, {'; '.join(filter(None, (passages, results)))}."


def _clause(noun: tuple[str, str], *cases: tuple[int, str, str]) -> str:
    """`2 searches differ and 1 holds`, from each case's count and its verb for one and many."""
    parts: list[str] = []
    for number, one, many in cases:
        if number:
            parts.append(
                f"{number if parts else count(number, *noun)} {many if number > 1 else one}"
            )
    return series(parts) if parts else ""


def by_release(result: RecordResult) -> dict[str, dict[str, ReleaseCell]]:
    """By source, then by release. A release in which only `context` was followed is left out."""
    groups: dict[tuple[str, str], list[Drift]] = {}
    for drift in result.drift:
        if drift.source:
            groups.setdefault((drift.source, drift.to), []).append(drift)
    found: dict[str, dict[str, ReleaseCell]] = {}
    for (source, release), drifts in groups.items():
        if deciding := [drift for drift in drifts if not drift.context]:
            state = _overall(deciding)
            later = all(drift.later for drift in deciding if drift.state != "unchecked")
            shown = state
            if state in ("unchanged", "moved") and any(d.definition_diff for d in deciding):
                shown = "edited-around"
            cell = ReleaseCell(release, state, *shape_and_word(shown, later), later, drifts)
            found.setdefault(source, {})[release] = cell
    return found


def _overall(drifts: Sequence[Drift]) -> str:
    states = {drift.state for drift in drifts}
    if {drift.state for drift in drifts if drift.kind != "search"} == {"gone"}:
        return "gone"
    if states & {"changed", "gone"}:
        return "changed"
    if "ambiguous" in states:
        return "ambiguous"
    if "unchecked" in states:
        return "partial" if len(states) > 1 else "unchecked"
    return "moved" if "moved" in states else "unchanged"
