"""`claim-differs`: a claim has a number, a name or a quotation that its evidence lacks."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbgen.checks.prose.change_mentions import NamedChange
from kbgen.checks.prose.change_ties import trees_of
from kbgen.checks.prose.claims import Claim, Details
from kbgen.checks.prose.details import numbers_of
from kbgen.checks.prose.enclosing import enclosing_lines, lines_around
from kbgen.checks.prose.names import is_sought
from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.spans import Name, fold, spellings
from kbgen.checks.prose.word_search import is_in_text, is_media, text_of
from kbgen.checks.ref_quotes import message_of
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import diffs
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import series, shorten
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.probe_fields import Probe
from kbgen.records.record import Record
from kbgen.results import Check, SearchRun
from kbgen.tracking.diff_quotes import MOST_FILES, diff_rows
from kbgen.tracking.quotes import cuts_a_word, find_rendered_quote

_SHOWN_CHARS = 60
# What starts each line of a comment, which a quotation that runs over lines leaves out.
_COMMENT_MARK = re.compile(r"^[ \t]*(?:#+|//+|\*|--|>)(?= )", re.M)


class _Evidence(NamedTuple):
    label: str
    text: str
    """Where numbers, quotations and names are looked for."""
    surroundings: str = ""
    """Where only names are: the file's path, and the definitions that the lines are in."""
    has_description: bool = False
    """Its page has words that git lacks, which may hold any number or quotation."""


def differing_claim(
    record: Record, claim: Claim, checks: Sequence[Check], scope: Scope
) -> Diagnostic | None:
    """`checks` are of the record's receipts and then its searches. Raises UnavailableError."""
    kind, position = claim.evidence
    details = claim.details
    if kind == "probe":
        evidence: _Evidence | None = _of_probe(record.meta.probes[position])
    else:
        check = checks[position if kind == "receipt" else len(record.citations) + position]
        if check.status != "verified":
            return None
        if check.search:
            evidence = _of_search(check.search)
            names = (*details.names, *details.denied_names)
            details = details._replace(
                names=[n for n in names if not is_sought(n, check.search.search)]
            )
        else:
            evidence = _of_receipt(check, scope)
    if not evidence or not (lacking := list(dict.fromkeys(_lacking(details, evidence, scope)))):
        return None
    words = shorten(claim.words, _SHOWN_CHARS)
    message = f'the claim "{words}" has {series(lacking)}, which {evidence.label} lacks'
    hint = "correct the words, or link them to evidence that has this"
    return record.problem("claim-differs", claim.line, message, hint)


def _lacking(details: Details, evidence: _Evidence, scope: Scope) -> Iterator[str]:
    for name in details.names:
        text = f"{evidence.text}\n{evidence.surroundings}"
        if not any(_has_name(each, text) for each in spellings(name, scope.own_names)):
            yield f"`{name.text}`"
    if evidence.has_description:
        return
    if details.amounts:
        numbers = numbers_of(evidence.text)
        yield from (amount.written for amount in details.amounts if not amount.is_among(numbers))
    for quotation in details.quotations:
        if not _has_quotation(quotation, evidence.text):
            yield f'"{shorten(quotation, _SHOWN_CHARS)}"'


def _has_name(name: Name, text: str) -> bool:
    """Cited lines that declare `dry_run` are evidence of `--dry-run`."""
    if name.kind == "flag":
        name = Name(fold(name.text), "word")
    return is_in_text(name, text.encode(errors="replace"))


def _has_quotation(quotation: str, text: str) -> bool:
    """A sentence may change a quotation's first letter, so letter case makes no difference."""
    for version in (text.lower(), _COMMENT_MARK.sub("", text.lower())):
        place = find_rendered_quote(quotation.lower(), version)
        if place and not (cuts_a_word(version, place) and quotation[-1].isdigit()):
            return True
    return False


def _of_probe(probe: Probe) -> _Evidence:
    """What it is expected to observe. Whether a run did is shown beside it."""
    rows = [
        f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in probe.expect.items()
    ]
    return _Evidence(f"the probe {probe.name}", "\n".join(rows), probe.script)


def _of_search(run: SearchRun) -> _Evidence | None:
    search = run.search
    if run.count and run.count > len(run.hits):
        # The lines that weren't kept may hold anything.
        return None
    paths = {hit.path for hit in run.hits}
    counts = f"{run.count} {len(paths)} {run.files}"
    text = "\n".join([search.pattern, counts, *(hit.text for hit in run.hits)])
    label = f'the search for "{shorten(search.pattern, 40)}"'
    return _Evidence(label, text, "\n".join([*paths, *search.paths]))


def _of_receipt(check: Check, scope: Scope) -> _Evidence | None:
    """None for a tag, a folder or a page of which nothing was read."""
    assert check.citation
    link, excerpt = check.citation.link, check.excerpt
    if link.traits.has_diff and check.source and check.commit:
        return _of_change(check, scope)
    if link.traits.is_text and (lines := _file_lines(check, scope)):
        if link.start is None or link.end is None:
            if not (excerpt and excerpt.kind == "changelog" and excerpt.quote):
                return _Evidence(link.path, "\n".join(lines), link.path)
        else:
            around = enclosing_lines(lines, range(link.start - 1, link.end))
            text = "\n".join(lines[link.start - 1 : link.end])
            return _Evidence(link.label, text, "\n".join([link.path, *around]))
    if excerpt and excerpt.quote:
        label = "the changelog's entry" if excerpt.kind == "changelog" else "the quoted passage"
        return _Evidence(label, excerpt.text, link.path)
    return None


def _file_lines(check: Check, scope: Scope) -> list[str]:
    assert check.citation
    tree = scope.tree_of(check) if check.source else None
    if not tree:
        return []
    store = scope.sources[tree.source].store
    entry = store.lookup(tree.snapshot.tree, check.citation.link.path)
    if not entry or not entry.is_file:
        return []
    return [decode(line) for line in store.text(entry.oid).lines]


def _of_change(check: Check, scope: Scope) -> _Evidence | None:
    """A commit's message and the lines that it adds or removes."""
    assert check.citation and check.source and check.commit
    link, index = check.citation.link, scope.sources[check.source]
    trees = trees_of(index, NamedChange("pull" if link.kind == "pull" else "commit", link.ref))
    if link.whole_tree or not trees:
        return None
    store = index.store
    changes = diffs.changes(store, *trees)
    if len(changes) > MOST_FILES:
        raise UnavailableError(f"the commit changes more than {MOST_FILES:,} files")
    readable = [change for change in changes if not is_media(change.path)]
    store.require(blob for change in readable for blob in (change.old, change.new) if blob)
    texts = [message_of(store, check.commit), check.excerpt.text if check.excerpt else ""]
    surroundings = [change.path for change in changes]
    # A claim may also give the counts of files and lines that a forge shows.
    total: Counter[str] = Counter()
    for change in readable:
        if not any(text_of(store, blob) for blob in (change.old, change.new) if blob):
            continue
        rows = diff_rows(store, change)
        edited = [number for number, row in enumerate(rows) if row.side != " "]
        texts += (rows[number].text for number in edited)
        surroundings += lines_around([row.text for row in rows], edited)
        sides = Counter(row.side for row in rows)
        texts.append(f"{sides['+']} {sides['-']} {len(edited)}")
        total.update(sides)
    texts.append(f"{len(changes)} {total['+']} {total['-']} {total['+'] + total['-']}")
    has_description = link.kind == "pull" and not check.excerpt
    return _Evidence(link.label, "\n".join(texts), "\n".join(surroundings), has_description)
