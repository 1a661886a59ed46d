"""Setting apart the findings that the reader has accepted."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbgen.lockfiles.audit_results import AcceptedFinding, AuditedFinding, AuditNote
from kbgen.lockfiles.settings import Acceptance
from kbgen.phrasing import did_you_mean
from kbgen.records.dates import spell
from kbgen.records.record_files import id_key


class Accepted(NamedTuple):
    remaining: list[AuditedFinding]
    accepted: list[AcceptedFinding]
    notes: list[AuditNote]


def apply_acceptances(
    findings: Sequence[AuditedFinding],
    acceptances: Sequence[Acceptance],
    every_id: Iterable[str],
    today: dt.date,
) -> Accepted:
    """`every_id` is of all the sites' findings. A name that is an id is never an alias."""
    if not acceptances:
        return Accepted(list(findings), [], [])
    ids = {id_key(name) for name in every_id}
    by_name: dict[str, list[Acceptance]] = defaultdict(list)
    for acceptance in acceptances:
        by_name[id_key(acceptance.finding)].append(acceptance)

    result = Accepted([], [], [])
    matched: set[Acceptance] = set()
    for found in findings:
        aliases = [key for key in map(id_key, found.aliases) if key not in ids]
        names = (id_key(found.finding), *aliases)
        matching = [acceptance for name in names for acceptance in by_name.get(name, ())]
        matched.update(matching)
        if holding := [acceptance for acceptance in matching if acceptance.holds_on(today)]:
            result.accepted.append(AcceptedFinding(found, holding[0]))
        else:
            result.remaining.append(found)

    for acceptance in acceptances:
        name = acceptance.finding
        if acceptance not in matched:
            message = f"`{name}` is accepted, but matches no finding about these versions"
            reported = {found.finding for found in result.remaining}
            if id_key(name) not in ids and (hint := did_you_mean(name, reported)):
                message += f"; {hint}"
        elif acceptance.until and not acceptance.holds_on(today):
            message = f"the acceptance of `{name}` expired after {spell(acceptance.until)}"
        else:
            continue
        result.notes.append(AuditNote(message, acceptance.file, acceptance.line))
    return result
