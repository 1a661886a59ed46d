"""`applies`: each finding's state in its source's releases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbgen.checks.states.finding_states import arguments_of
from kbgen.checks.states.version_sets import VersionSets
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.pipeline.verify import check_records
from kbgen.records.base import Base
from kbgen.records.diagnostics import Diagnostic, in_order
from kbgen.results import RecordResult, ReleaseInfo, Report, StateRange


def applies(
    base: Base, options: Options | None = None, at: Sequence[str] = (), explain: bool = False
) -> Report:
    """With `at`, each finding's states are those in just these versions.

    `explain` adds the signs and doubts that they were weighed from.
    """
    if not all(version.strip() for version in at):
        raise KbgenError("the version to ask about is empty", "give one such as 1.2.0")
    report = validate(base)
    if not base.config_ok:
        return report

    def work(run: Run) -> Report:
        checked = check_records(report, run, states=True, prose=False)
        results = []
        for result in checked.report.results:
            weighing = checked.weighings.get(result.record)
            if weighing and explain:
                result = replace(result, arguments=arguments_of(weighing))
            if weighing and at:
                result = replace(result, states=tuple(_at(result, weighing.finding.versions, at)))
            results.append(result)
        return replace(with_advice(checked.report), results=tuple(results))

    return with_sources(base, options or Options(), work, states=True)


def with_advice(report: Report) -> Report:
    """Adds a warning for each defect whose states would be decided by moving a link."""
    warnings = list(filter(None, map(_unplaced_defect, report.results)))
    return replace(report, diagnostics=in_order([*report.diagnostics, *warnings]))


def _unplaced_defect(result: RecordResult) -> Diagnostic | None:
    record = result.record
    if record.meta.half == "capability" or not any(part.change for part in result.states):
        return None
    lines = [citation.line for citation in record.citations if citation.link.traits.is_change]
    message = "the cited change may have caused this defect or fixed it, and the record doesn't say"
    hint = "put the change's link or version in `fixed` or `introduced`"
    if not record.meta.half:
        hint += ", or set `half: capability`"
    elif record.meta.fixed and not record.meta.introduced:
        message = "the record doesn't say where this defect began"
        hint = 'add `introduced`: a link, a version, or "0" for the beginning'
    return record.problem("defect-unplaced", min(lines, default=1), message, hint)


def _at(result: RecordResult, versions: VersionSets, at: Sequence[str]) -> Iterator[StateRange]:
    releases = versions.releases
    part_of = {release.name: part for part in result.states for release in part.releases}
    for version in dict.fromkeys(at):
        named = [releases.infos[position] for position in releases.named(version)]
        if len(named) == 1 and named[0].name in part_of:
            yield replace(part_of[named[0].name], releases=(named[0],))
            continue
        if len(named) > 1:
            why = f"{version} may mean {' or '.join(release.name for release in named[:4])}"
        elif named:
            why = f"{version} is not a stable or preview release"
        else:
            why = f"no release {version} of {result.record.source} is known"
            why += f"; {near}" if (near := versions.nearest(version)) else ""
        unlisted = ReleaseInfo(version, version, "stable", None, "git")
        yield StateRange((unlisted,), "unknown", None, why)
