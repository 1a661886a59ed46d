"""Verify findings about software against its git history, and publish them.

The names in `__all__` are the public API; `docs/api.md` describes them. Modules are not.
"""

import importlib
from typing import TYPE_CHECKING

from kbgen.errors import KbgenError
from kbgen.version import __version__

if TYPE_CHECKING:
    from kbgen.api import applies, audit, build, drift, load, validate, verify
    from kbgen.lockfiles.audit_results import AuditedFinding, AuditReport, SkippedPackage
    from kbgen.records.base import Base
    from kbgen.records.diagnostics import Diagnostic
    from kbgen.records.record import Record
    from kbgen.results import Applies, Check, Drift, RecordResult, Report, StateRange

__all__ = [
    "Applies",
    "AuditReport",
    "AuditedFinding",
    "Base",
    "Check",
    "Diagnostic",
    "Drift",
    "KbgenError",
    "Record",
    "RecordResult",
    "Report",
    "SkippedPackage",
    "StateRange",
    "__version__",
    "applies",
    "audit",
    "build",
    "drift",
    "load",
    "validate",
    "verify",
]

_HOMES = {
    **dict.fromkeys(("AuditReport", "AuditedFinding", "SkippedPackage"), "lockfiles.audit_results"),
    **dict.fromkeys(("applies", "audit", "build", "drift", "load", "validate", "verify"), "api"),
    **dict.fromkeys(
        ("Applies", "StateRange", "Check", "Drift", "RecordResult", "Report"), "results"
    ),
    "Base": "records.base",
    "Diagnostic": "records.diagnostics",
    "Record": "records.record",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `kbgen validate` doesn't pay for git and MkDocs.
    if name not in _HOMES:
        raise AttributeError(f"module 'kbgen' has no attribute {name!r}")
    return getattr(importlib.import_module(f"kbgen.{_HOMES[name]}"), name)
