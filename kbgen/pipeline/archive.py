"""`archive`: the git objects that prove each line and file receipt."""

from dataclasses import replace
from typing import NamedTuple

from kbgen.evidence.git import pack
from kbgen.evidence.git.store import Store
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.diagnostics import in_order
from kbgen.records.permalinks import FULL_ID
from kbgen.results import Check, RecordResult, Report


class Archived(NamedTuple):
    report: Report
    """The line and file receipts: `verified` ones are in the pack, and no others."""
    pack: bytes | None
    objects: frozenset[str] = frozenset()


def make_archive(base: Base, options: Options | None = None) -> Archived:
    report = validate(base)
    if not base.config_ok:
        return Archived(report, None)
    return with_sources(base, options or Options(), lambda run: _collect(report, run))


def _collect(report: Report, run: Run) -> Archived:
    objects: dict[str, str] = {}
    stores: dict[str, Store] = {}

    def keep(check: Check) -> Check:
        if check.status != "verified":
            return check
        assert check.source and check.citation
        store, link = run.sources[check.source].store, check.citation.link
        try:
            if check.basis == "changelog" and not FULL_ID.fullmatch(link.ref):
                raise UnavailableError("the link is not pinned to a commit", "`kbgen pin` pins it")
            if check.package:
                reason = f"only package {check.package} is at hand, and it has no git objects"
                raise UnavailableError(reason, "run it where the upstream or a clone can be read")
            if any(other.object_format != store.object_format for other in stores.values()):
                reason = "a pack can't hold both SHA-1 and SHA-256 objects"
                raise UnavailableError(reason, "archive this source apart, with --source")
            objects.update(pack.proof_of(store, link.ref, link.path))
        except UnavailableError as fault:
            return replace(
                check, status="unchecked", message=fault.reason, hint=fault.hint, basis=None
            )
        stores[check.source] = store
        return check

    results = []
    found = list(report.diagnostics)
    for record, outcomes in run.check_receipts(run.records).items():
        files = [
            o for o in outcomes if o.check.citation and o.check.citation.link.traits.names_path
        ]
        found += [diagnostic for outcome in files for diagnostic in outcome.diagnostics]
        results.append(RecordResult(record, tuple(keep(outcome.check) for outcome in files)))
    report = replace(
        report, results=tuple(results), diagnostics=in_order(found), receipts_checked=True
    )
    content = pack.make_pack(stores.values(), objects) if objects else None
    return Archived(report, content, frozenset(objects))
