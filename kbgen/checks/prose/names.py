"""`name-missing`: a name, path or flag in the prose that is nowhere in what the record cites."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from kbgen.checks.prose.scope import Scope, SourceTree
from kbgen.checks.prose.spans import Name, fold, names_in
from kbgen.checks.prose.word_search import Sighting, WordSearch, key_of, words_of
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import count, series
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.prose import CODE, Code
from kbgen.records.record import Record
from kbgen.tracking.path_roles import Role, role_of

_LIST = rf"(?:{CODE}(?:,? (?:and|or|nor) |, | ?/ ?))*"
_MORE = rf"(?:(?:,? (?:and|or|nor) |, | ?/ ?){CODE})*"
_FILLER = r"(?:(?:the|an?|any|its|their|such|old|separate|deprecated|legacy|support for) ){0,2}"
_HAVE = "(?:have|has|had|accept|take|support|define|expose|provide|offer|ship|export|include)s?"
_ABSENT_BEFORE = re.compile(
    r"(?:\b(?:no|neither|nor|without|lack(?:s|ed|ing)?|missing|absence of|removal of|"
    r"(?:remov|delet|renam|replac|retir)(?:e[sd]?|ing)|drop(?:s|ped|ping)?|renamed from|"
    r"former(?:ly)?(?: called| named)?|previously(?: called| named)?|used to be|old|"
    r"instead of|rather than|in place of|unlike|e\.g\.,?|for example,?|for instance,?|"
    r"(?:should|could|would|might) (?:add|have|be)|propos\w+|hypothetical|your own|"
    r"no (?:such )?\w+ (?:called|named|like|such as))"
    rf"|(?:\bnot|n['\u2019]t|\bno longer|\bnever|\bnothing) {_HAVE}):? {_FILLER}{_LIST}$",
    re.I,
)
_ABSENT_AFTER = re.compile(
    rf"{_MORE}(?: [\w-]+){{0,2}}?,? \(?(?:(?:which|is|are|was|were|has|have|had|been|now|since|"
    r"later|also|both|all|got|then) ){0,4}(?:removed|gone|absent|missing|dropped|deleted|renamed|"
    r"replaced|retired|became|undefined|nowhere|no longer (?:exist|there|present|avail|supp|accep)|"
    r"(?:does|do|did|is|are|was|were)(?: not|n['\u2019]t) (?:yet )?(?:exist|appear|occur|there|"
    r"defined|implemented|supported|present|available|in )|never (?:exist|appear|occur|ship))",
    re.I,
)
_SLIP_IN_FILE = 0.7
_SLIP_IN_TREE = 0.88
"""How like a real name a missing one must be to count as a slip, when little else is known."""


def claimed_names(
    record: Record, spans: Iterable[Code], own_names: Container[str]
) -> dict[Name, int]:
    """The names that the record says the source has, each with its first line."""
    meta = record.meta
    outside = [name.strip("`") for name in meta.outside_names]
    excused = {fold(name.text) for span in outside for name in names_in(span, own_names)}
    excused |= {fold(name) for name in (*outside, *meta.aliases, *meta.related, record.id)}
    claimed: dict[Name, int] = {}
    for span in spans:
        if span.fenced or fold(span.text) in excused:
            continue
        names = names_in(span.text, own_names)
        lead = re.split(r"[.(:/ ]", span.text, maxsplit=1)[0]
        if _ABSENT_BEFORE.search(span.before[-120:]) or _ABSENT_AFTER.match(span.after):
            excused |= {fold(name.text) for name in names}
        elif lead not in outside:
            claimed = dict.fromkeys(names, span.line) | claimed
    excused |= {fold(PurePosixPath(probe.script).name) for probe in meta.probes}
    excused |= {fold(path) for probe in meta.probes for path in (probe.script, *probe.files)}
    sought = [
        fold(re.sub(r"\\[bswBSW]|\[.*?\]|[\\?*+]", "", choice))
        for search in meta.searches
        if search.expect in ("none", 0)
        for choice in re.split(r"[|()^$]", search.pattern)
    ]
    return {
        name: line
        for name, line in claimed.items()
        if (folded := fold(name.text)) not in excused
        and not any(folded in words or (len(words) > 3 and words in folded) for words in sought)
    }


def missing_names(
    record: Record,
    names: Mapping[Name, int],
    scope: Scope,
    searches: Mapping[str, WordSearch],
    own_names: Container[str],
) -> Iterator[Diagnostic]:
    """Raises UnavailableError."""

    def doubt(name: Name) -> Sighting | None:
        spelt = list(spellings(name, own_names))
        files = scope.near_files
        in_files = [searches[f.source].in_file(f.blob, s) for f in files for s in spelt]
        if any(seen.found for seen in in_files):
            return None
        # A changelog speaks of everything, so a loose likeness to one of its words means little.
        by_file = zip(files, in_files[:: len(spelt)], strict=True)
        near = _best(seen for file, seen in by_file if role_of(file.path) != Role.BOOKKEEPING)
        is_slip = near.likeness >= (_SLIP_IN_TREE if name.kind == "word" else _SLIP_IN_FILE)
        if (name.kind == "word" and not is_slip) or _in_messages(name, scope.messages):
            return None

        if name.kind == "flag" and scope.spells_out_flags:
            spelt = [each for each in spelt if each.kind == "flag"]

        def look(tree: SourceTree) -> list[Sighting]:
            return [searches[tree.source].in_tree(tree.snapshot.tree, each) for each in spelt]

        # Most names are in the first tree, and then the others need not be fetched.
        in_trees = look(scope.cited[0])
        if not any(seen.found for seen in in_trees):
            in_trees += (
                s for more in gather(look, [*scope.cited[1:], *scope.others]) for s in more
            )
        if any(seen.found for seen in in_trees):
            return None
        nearest = _best(in_trees[:: len(spelt)])
        if not (scope.is_whole or is_slip or nearest.likeness >= _SLIP_IN_TREE):
            return None
        return near if is_slip and nearest.likeness < max(near.likeness, _SLIP_IN_TREE) else nearest

    if not scope.cited:
        return
    for name, nearest in zip(names, gather(doubt, names), strict=True):
        if nearest is not None:
            message = f"`{name.text}` is nowhere in {_where([*scope.cited, *scope.others])}"
            hint = f"did you mean `{nearest.nearest}`? If" if nearest.nearest else "check it; if"
            hint += " it belongs to other software, list it in `outside_names`"
            yield record.problem("name-missing", names[name], message, hint)


def spellings(name: Name, own_names: Container[str]) -> Iterator[Name]:
    """The name, and what a program may build it from."""
    yield name
    first, rest = [*re.split("[_/]", name.text, maxsplit=1), ""][:2]
    if name.kind == "flag":
        # Some libraries make a flag of each of a function's parameters.
        bare = name.text[2:].removeprefix("no-")
        yield from [Name(f"--{bare}", "flag")] * name.text.startswith("--no-")
        yield from [Name(bare, "word")] * bare.isalnum()
    elif len(rest) > 3 and fold(first) in own_names and (first.isupper() or name.kind == "path"):
        yield name._replace(text=rest)


def _in_messages(name: Name, messages: bytes) -> bool:
    if name.kind == "path":
        return name.text.encode() in messages
    return key_of(name) in words_of(messages)


def _best(sightings: Iterable[Sighting]) -> Sighting:
    return max(sightings, key=lambda seen: seen.likeness, default=Sighting(False))


def _where(trees: Sequence[SourceTree]) -> str:
    read = (tree.snapshot for tree in trees)
    labels = list(dict.fromkeys(s.label if s.package else f"commit {s.label}" for s in read))
    if len(labels) > 3:
        return f"{labels[0]}, nor in {count(len(labels) - 1, 'other')} that the record names"
    return series(labels).replace(" and ", " or ")
