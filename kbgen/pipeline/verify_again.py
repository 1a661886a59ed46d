"""After an edit, verifying only the records whose results it can change."""

from collections.abc import Set
from dataclasses import replace

from kbgen.evidence.options import Options
from kbgen.pipeline.validate import validate
from kbgen.pipeline.verify import verify
from kbgen.records.base import FINDINGS, Base, load_base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import in_order
from kbgen.results import Report

# A checkout that touches more is checked whole: the system may not have reported all of it.
_MOST_CHANGES = 200


def verify_again(previous: Report, changed: Set[str], options: Options) -> Report:
    """What `verify(…, compare=True)` would give, now that the paths `changed` have been edited."""
    before = previous.base
    if CONFIG_NAME in changed or len(changed) > _MOST_CHANGES:
        return verify(load_base(before.root), options, compare=True)
    if not (changed := {path for path in changed if path.partition("/")[0] == FINDINGS}):
        return previous
    folders = tuple(f"{path}/" for path in changed)
    touched = {file for file in before.selected if file in changed or file.startswith(folders)}
    base = _read_again(before, touched)
    if not (before.config_ok and base.config_ok and before.selected and base.selected):
        return verify(base, options, compare=True)

    if base.files != before.files:
        touched |= set(base.selected) ^ set(before.selected)
        differing = set(validate(before).diagnostics) ^ set(validate(base).diagnostics)
        touched |= {found.file for found in differing} - {CONFIG_NAME}
    if changed - touched:
        # What isn't a record may be a probe's script or its saved results.
        touched |= {record.file for record in base.records if record.meta.probes}
    touched = before.with_predecessors(touched) | base.with_predecessors(touched)
    touched |= {file for files in base.files.values() if len(files) > 1 for file in files}
    selection = base.only((r for r in base.records if r.file in touched), may_be_empty=True)
    fresh = verify(selection, options, compare=True)

    results = [result for result in previous.results if result.record.file not in touched]
    results = sorted([*results, *fresh.results], key=lambda result: result.record.file)
    others = set(base.selected) - touched | {CONFIG_NAME}
    kept = [found for found in previous.diagnostics if found.file in others]
    return replace(
        fresh,
        base=replace(base, records=tuple(result.record for result in results)),
        results=tuple(results),
        diagnostics=in_order([*kept, *fresh.diagnostics]),
        sources={**previous.sources, **fresh.sources},
    )


def _read_again(before: Base, edited: Set[str]) -> Base:
    """The whole base. If no file came or went, only the `edited` ones are read."""
    root = before.root
    part = load_base(root, [root / file for file in edited])
    if not edited:
        return part
    if part.files != before.files:
        return load_base(root)
    others = set(before.selected) - edited
    records = [*(record for record in before.records if record.file in others), *part.records]
    return replace(
        part,
        records=tuple(sorted(records, key=lambda record: record.file)),
        selected=before.selected,
        problems=(*(found for found in before.problems if found.file in others), *part.problems),
    )
