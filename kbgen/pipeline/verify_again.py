"""After an edit, verifying only the records whose results it can change."""

from collections.abc import Set
from dataclasses import replace

from kbgen.evidence.options import Options
from kbgen.pipeline.validate import validate
from kbgen.pipeline.verify import verify
from kbgen.records.base import Base, load_base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import in_order
from kbgen.records.record_files import FINDINGS
from kbgen.records.saved_pages import PAGES
from kbgen.results import Report

_MOST_CHANGES = 200
"""A checkout that touches more files is checked whole: the system may not have reported all."""


def verify_again(previous: Report, changed: Set[str], options: Options) -> Report:
    """What `verify(…, compare=True)` would give, now that the paths `changed` have been edited."""
    before = previous.base
    if CONFIG_NAME in changed or len(changed) > _MOST_CHANGES:
        return verify(load_base(before.root), options, compare=True)
    changed = {path for path in changed if path.partition("/")[0] in (FINDINGS, PAGES)}
    if not changed:
        return previous

    folders = tuple(f"{path}/" for path in changed)
    edited = {file for file in before.selected if file in changed or file.startswith(folders)}
    base = _read_again(before, edited)
    if not (_is_sound(before) and _is_sound(base)):
        return verify(base, options, compare=True)

    affected = _affected_files(before, base, changed, edited)
    records = [record for record in base.records if record.file in affected]
    fresh = verify(base.only(records, may_be_empty=True), options, compare=True)
    return _merged(previous, fresh, base, affected)


def _is_sound(base: Base) -> bool:
    """False if the base as a whole has an error, which belongs to no one record."""
    return base.config_ok and bool(base.selected)


def _read_again(before: Base, edited: Set[str]) -> Base:
    """The whole base. If no file came or went, only the `edited` ones are read."""
    root = before.root
    if not edited:
        return load_base(root)
    part = load_base(root, [root / file for file in edited])
    if part.files != before.files:
        return load_base(root)

    unedited = set(before.selected) - edited
    records = [record for record in before.records if record.file in unedited]
    records += part.records
    records.sort(key=lambda record: record.file)
    problems = [found for found in before.problems if found.file in unedited]
    problems += part.problems
    return replace(part, records=tuple(records), selected=before.selected, problems=tuple(problems))


def _affected_files(before: Base, base: Base, changed: Set[str], edited: Set[str]) -> set[str]:
    """The files of the records whose results may differ. `edited` are the records in `changed`."""
    affected = set(edited)
    if base.files != before.files:
        # Other records may refer to one that came or went.
        affected |= set(base.selected) ^ set(before.selected)
        differing = set(validate(before).diagnostics) ^ set(validate(base).diagnostics)
        affected |= {found.file for found in differing if found.file != CONFIG_NAME}
    if changed - affected:
        # What isn't a record may be a probe's script, its saved results or a saved page.
        affected |= {r.file for r in base.records if r.meta.probes or r.page_citations}
    affected = before.with_predecessors(affected) | base.with_predecessors(affected)
    for files_of_one_id in base.files.values():
        if len(files_of_one_id) > 1:
            affected.update(files_of_one_id)
    return affected


def _merged(previous: Report, fresh: Report, base: Base, affected: Set[str]) -> Report:
    """`previous`, with `fresh` in the place of what it says about the `affected` files."""
    results = [result for result in previous.results if result.record.file not in affected]
    results += fresh.results
    results.sort(key=lambda result: result.record.file)

    unaffected = (set(base.selected) - affected) | {CONFIG_NAME}
    diagnostics = [found for found in previous.diagnostics if found.file in unaffected]
    diagnostics += fresh.diagnostics
    return replace(
        fresh,
        base=replace(base, records=tuple(result.record for result in results)),
        results=tuple(results),
        diagnostics=in_order(diagnostics),
        sources={**previous.sources, **fresh.sources},
    )
