"""A probe's observations, grouped by scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kbgen.results import ProbeRow

OUTCOME = "outcome"


@dataclass(slots=True)
class Scenario:
    name: str
    """Empty for the observations that name none."""
    outcome: ProbeRow | None = None
    rows: list[ProbeRow] = field(default_factory=list)

    @property
    def matches(self) -> bool:
        return all(row.matches for row in filter(None, (self.outcome, *self.rows)))


def scenarios(rows: Sequence[ProbeRow]) -> list[Scenario]:
    """`Killed early: attempts` is an observation of `Killed early`, whose `outcome` leads it."""
    found: dict[str, Scenario] = {}
    for row in rows:
        name, _, observation = row.name.rpartition(": ")
        scenario = found.setdefault(name, Scenario(name))
        if name and observation.casefold() == OUTCOME and not scenario.outcome:
            scenario.outcome = row
        else:
            scenario.rows.append(replace(row, name=observation))
    return list(found.values())
