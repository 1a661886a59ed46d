"""`name-not-in-change` and `prose-change`: what a sentence says of a commit or a pull request."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from kbgen.cache import Namespace
from kbgen.checks.prose.change_mentions import NamedChange
from kbgen.checks.prose.enclosing import lines_around
from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.spans import Name, fold, spellings
from kbgen.checks.prose.tied_names import TiedName
from kbgen.checks.prose.verbs import Effect
from kbgen.checks.prose.word_search import WordSearch, is_media, text_of
from kbgen.checks.ref_quotes import landing_commit
from kbgen.evidence.git import diffs
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, series
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.forges import forge_of
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import default_tip
from kbgen.tracking.diff_quotes import MOST_FILES, diff_rows

_MOST_PATHS_SHOWN = 2
_ROOM_TO_GROW = 100
"""A copy that is behind may lack numbers up to twice its highest, and this many more."""


class ChangeTie(NamedTuple):
    name: TiedName
    effect: Effect
    change: NamedChange
    line: int


class _InDiff(NamedTuple):
    """Where a diff has a name."""

    added: bool
    removed: bool
    around: bool
    """It is beside an edit, or names what the edit is in."""
    paths: list[str]
    """All that the diff changes."""


_IN_DIFF = Namespace("name-in-diff", _InDiff)


def wrong_change(
    record: Record, tie: ChangeTie, scope: Scope, words: WordSearch
) -> Diagnostic | None:
    """Raises UnavailableError."""
    index, name = scope.index, tie.name.name
    assert index and name
    trees = trees_of(index, tie.change)
    if not trees:
        return None
    spelt = spellings(name, scope.own_names)
    found = index.cache.get(_IN_DIFF, (trees, spelt), lambda: _in_diff(index, *trees, spelt))
    label = tie.change.label
    if found.added or found.removed or found.around:
        if tie.effect == "adds" and not found.added:
            message = f"{label} adds no line that has `{tie.name.written}`"
        elif tie.effect == "removes" and not found.removed:
            message = f"{label} removes no line that has `{tie.name.written}`"
        else:
            return None
    elif _is_the_sources(scope, words, trees[1], spelt):
        message = f"`{tie.name.written}` is not in the diff of {label}"
        message += f", which changes {_listed(found.paths)}"
    else:
        return None
    hint = (
        "name the change that did it; a description may list edits that were dropped before merging"
    )
    return record.problem("name-not-in-change", tie.line, message, hint)


def trees_of(index: SourceIndex, change: NamedChange) -> tuple[str, str] | None:
    """The trees before and after it, if git shows all of it. Raises UnavailableError."""
    upstream = index.upstream
    if not upstream.has_history:
        raise upstream.why_unsure.with_traceback(None)
    if change.kind == "pull":
        commits = list(filter(None, [landing_commit(index, int(change.ref))]))
    else:
        commits = upstream.history.starting_with(change.ref)
    if len(commits) != 1 or not (parents := upstream.history.parents[commits[0]]):
        return None
    before, after = index.store.peel(parents[0]), index.store.peel(commits[0])
    return (before.tree, after.tree) if before and after else None


def missing_change(record: Record, change: NamedChange, index: SourceIndex) -> Diagnostic | None:
    """Raises UnavailableError, also where upstream may have what the copy at hand lacks."""
    upstream = index.upstream
    if not upstream.has_history or upstream.shallow:
        raise upstream.why_unsure.with_traceback(None)
    if change.kind == "pull":
        if not _lacks_pull(index, int(change.ref)):
            return None
        message = f"{index.name} has no pull request {change.ref}"
        hint = "check the number; if it is an issue, call it one"
    else:
        if not _lacks_commit(record, index, change.ref):
            return None
        message = f"no branch or tag of {index.name} has a commit {change.ref}"
        hint = "check the id; if it is another project's, put that name before it"
    return record.problem("prose-change", change.line, message, hint)


def _lacks_pull(index: SourceIndex, number: int) -> bool:
    upstream = index.upstream
    known = {*upstream.refs.pulls, *index.messages.pulls}
    if number in known:
        return False
    forge = forge_of(index.source.home or "///", index.source.forge)
    # Such a forge keeps a ref for every pull request, merged or not.
    if upstream.can_prove_absence and forge.pull_ref and upstream.refs.pulls:
        return True
    if known and number > 2 * max(known) + _ROOM_TO_GROW:
        return True
    raise UnavailableError("the copy that was read doesn't list every pull request")


def _lacks_commit(record: Record, index: SourceIndex, name: str) -> bool:
    upstream = index.upstream
    others = (*upstream.refs.pulls.values(), *upstream.refs.tags.values())
    if upstream.history.starting_with(name) or any(oid.startswith(name) for oid in others):
        return False
    if len(name) == len(index.store.empty_tree):
        found = upstream.locate(name)
        if found.state != "unknown":
            return found.state == "missing"
    written = datetime.max.replace(tzinfo=UTC)
    if record.meta.date and record.meta.date < written.date():
        written = datetime.combine(record.meta.date + timedelta(days=1), time.max, UTC)
    if not upstream.complete_until(written.timestamp()):
        raise upstream.why_unsure.with_traceback(None)
    return True


def _in_diff(index: SourceIndex, old: str, new: str, spelt: Sequence[Name]) -> _InDiff:
    """Any word that holds the name counts, as `DEFAULT_MAX_TURNS` does for `maxTurns`."""
    store = index.store
    changes = diffs.changes(store, old, new)
    if len(changes) > MOST_FILES:
        raise UnavailableError(f"the commit changes more than {MOST_FILES:,} files")
    texts = [change for change in changes if not is_media(change.path)]
    store.require(blob for change in texts for blob in (change.old, change.new) if blob)
    wanted = [fold(name.text) for name in spelt]

    def has_it(lines: Iterable[str]) -> bool:
        folded = fold("\n".join(lines))
        return any(each in folded for each in wanted)

    added = removed = around = False
    for change in changes:
        if has_it([change.path]):
            added |= bool(change.new)
            removed |= bool(change.old)
    for change in texts:
        blobs = filter(None, (change.old, change.new))
        if not has_it(text_of(store, blob).decode(errors="replace") for blob in blobs):
            continue
        rows = diff_rows(store, change)
        lines = [row.text for row in rows]
        edited = [number for number, row in enumerate(rows) if row.side != " "]
        added |= has_it(row.text for row in rows if row.side == "+")
        removed |= has_it(row.text for row in rows if row.side == "-")
        around |= has_it(lines_around(lines, edited))
    return _InDiff(added, removed, around, [change.path for change in changes])


def _is_the_sources(scope: Scope, words: WordSearch, tree: str, spelt: Sequence[Name]) -> bool:
    """A name that is nowhere may be built at run time, and is left to `name-missing`."""
    assert scope.index
    source = scope.index.name
    trees = [tree, *(t.snapshot.tree for t in (*scope.cited, *scope.others) if t.source == source)]
    if tip := default_tip(scope.index.upstream):
        trees.append(tip.tree)
    return any(words.in_tree(each, name).found for each in trees for name in spelt)


def _listed(paths: Sequence[str]) -> str:
    if not paths or len(paths) > _MOST_PATHS_SHOWN:
        return count(len(paths), "file")
    return series(paths)
