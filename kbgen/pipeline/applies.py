"""`applies`: each finding's state in its source's releases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbgen.checks.states.version_sets import VersionSets
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.pipeline.verify import check_records
from kbgen.records.base import Base
from kbgen.records.diagnostics import Diagnostic, in_order
from kbgen.results import RecordResult, ReleaseInfo, Report, StateRange


def applies(base: Base, options: Options | None = None, at: Sequence[str] = ()) -> Report:
    """With `at`, each finding's states are those in just these versions."""
    if not all(version.strip() for version in at):
        raise KbgenError("the version to ask about is empty", "give one such as 1.2.0")
    report = validate(base)
    if not base.config_ok:
        return report

    def work(run: Run) -> Report:
        checked = with_advice(check_records(report, run, states=True, prose=False).report)
        if not at:
            return checked
        results = [
            replace(result, states=tuple(_at(result, run.version_sets(source), at)))
            if result.record.meta.has_states and (source := result.record.source)
            else result
            for result in checked.results
        ]
        return replace(checked, results=tuple(results))

    return with_sources(base, options or Options(), work, states=True)


def with_advice(report: Report) -> Report:
    """Adds a note for each defect whose states would be decided by moving a link."""
    notes = list(filter(None, map(_unplaced_defect, report.results)))
    return replace(report, diagnostics=in_order([*report.diagnostics, *notes]))


def _unplaced_defect(result: RecordResult) -> Diagnostic | None:
    record = result.record
    changes = [c for c in record.citations if c.link.kind in ("commit", "pull")]
    if record.meta.half != "defect" or not changes:
        return None
    if not any(part.state == "included" for part in result.states):
        return None
    message = "the cited change may have caused this defect or fixed it, and the record doesn't say"
    hint = "move the link to `fixed` or `introduced`"
    return record.problem("defect-unplaced", changes[0].line, message, hint)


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
