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
    contents = _PackContents(run)
    results = []
    diagnostics = list(report.diagnostics)
    for record, outcomes in run.check_receipts(run.records).items():
        checks = []
        for outcome in outcomes:
            citation = outcome.check.citation
            if citation and citation.link.traits.names_path:
                diagnostics += outcome.diagnostics
                checks.append(contents.add(outcome.check))
        results.append(RecordResult(record, tuple(checks)))
    report = replace(
        report, results=tuple(results), diagnostics=in_order(diagnostics), receipts_checked=True
    )
    if not contents.objects:
        return Archived(report, None)
    packed = pack.make_pack(contents.stores.values(), contents.objects)
    return Archived(report, packed, frozenset(contents.objects))


class _PackContents:
    """The objects that prove the receipts added so far, and the stores that hold them."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.objects: dict[str, str] = {}
        self.stores: dict[str, Store] = {}

    def add(self, check: Check) -> Check:
        """Returns the check, which becomes unchecked if a pack can't prove it."""
        if check.status != "verified":
            return check
        try:
            self._add_proof(check)
        except UnavailableError as fault:
            return replace(
                check, status="unchecked", message=fault.reason, hint=fault.hint, basis=None
            )
        return check

    def _add_proof(self, check: Check) -> None:
        assert check.source and check.citation
        store = self._run.sources[check.source].store
        link = check.citation.link
        if check.basis == "changelog" and not FULL_ID.fullmatch(link.ref):
            raise UnavailableError("the link is not pinned to a commit", "`kbgen pin` pins it")
        if check.package:
            reason = f"only package {check.package} is at hand, and it has no git objects"
            raise UnavailableError(reason, "run it where the upstream or a clone can be read")
        if any(other.object_format != store.object_format for other in self.stores.values()):
            reason = "a pack can't hold both SHA-1 and SHA-256 objects"
            raise UnavailableError(reason, "archive this source apart, with --source")
        self.objects.update(pack.proof_of(store, link.ref, link.path))
        self.stores[check.source] = store
