"""`name-missing`: a name, path or flag in the prose that is nowhere in what the record cites."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.scope import Scope, SourceTree
from kbgen.checks.prose.spans import Name, fold, names_in, spellings
from kbgen.checks.prose.word_search import NameLookup, WordSearch, is_in_text
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import count, series
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import Search
from kbgen.records.record import Record
from kbgen.records.sentences import CODE, Code, Sentence
from kbgen.tracking.path_roles import Role, role_of

_LIST = rf"(?:{CODE}(?:,? (?:and|or|nor) |, | ?/ ?))*"
_MORE = rf"(?:(?:,? (?:and|or|nor) |, | ?/ ?){CODE})*"
_FILLER = r"(?:(?:the|an?|any|its|their|such|old|separate|deprecated|legacy|support for) ){0,2}"
_HAVE = "(?:have|has|had|accept|take|support|define|expose|provide|offer|ship|export|include)s?"
_ABSENT_BEFORE = regex(
    r"(?:\b(?:no|neither|nor|without|lack(?:s|ed|ing)?|missing|absence of|removal of|"
    r"(?:remov|delet|renam|replac|retir)(?:e[sd]?|ing)|drop(?:s|ped|ping)?|renamed from|"
    r"former(?:ly)?(?: called| named)?|previously(?: called| named)?|used to be|old|"
    r"instead of|rather than|in place of|unlike|e\.g\.,?|for example,?|for instance,?|"
    r"(?:should|could|would|might) (?:add|have|be)|propos\w+|hypothetical|your own|"
    r"no (?:such )?\w+ (?:called|named|like|such as))"
    rf"|(?:\bnot|n['\u2019]t|\bno longer|\bnever|\bnothing) {_HAVE}):? {_FILLER}{_LIST}$",
    re.I,
)
_ABSENT_AFTER = regex(
    rf"{_MORE}(?: [\w-]+){{0,2}}?,? \(?(?:(?:which|is|are|was|were|has|have|had|been|now|since|"
    r"later|also|both|all|got|then) ){0,4}(?:removed|gone|absent|missing|dropped|deleted|renamed|"
    r"replaced|retired|became|undefined|nowhere|no longer (?:exist|there|present|avail|supp|accep)|"
    r"(?:does|do|did|is|are|was|were)(?: not|n['\u2019]t) (?:yet )?(?:exist|appear|occur|there|"
    r"defined|implemented|supported|present|available|in )|never (?:exist|appear|occur|ship))",
    re.I,
)
_ABSENCE_CHARS = 120
"""How far before a name the words that deny it may stand."""
_SLIP_IN_FILE = 0.7
_SLIP_IN_TREE = 0.88
"""How like a real name a missing one must be to count as a slip, when little else is known."""
_SHORTEST_STEM = 4
"""A shorter piece of a search's pattern would cover names that the search isn't about."""
_MOST_LISTED = 3
_COMMON_WORDS = {"the", "and", "it", "that", "with", "for", "of", "to", "this", "are", "from", "is"}
_COMMON_SHARE = 0.03
"""These are about a fifth of the words in English, and few in any other language."""
_FEWEST_TO_TELL = 20


def is_said_absent(span: Code) -> bool:
    """Whether the words around it deny the name: "there is no `cap_all`"."""
    before = span.before[-_ABSENCE_CHARS:]
    return bool(_ABSENT_BEFORE.search(before) or _ABSENT_AFTER.match(span.after))


def is_english(sentences: Iterable[Sentence]) -> bool:
    """In another language, the words that deny a name can't be told. A few words pass."""
    text = " ".join(sentence.text for sentence in sentences if not sentence.field).lower()
    letters = re.findall(r"[^\W\d_]", text)
    words = text.split()
    if sum(not letter.isascii() for letter in letters) > len(letters) / 2:
        return False
    common = sum(word in _COMMON_WORDS for word in words)
    return len(words) < _FEWEST_TO_TELL or common >= _COMMON_SHARE * len(words)


def is_sought(name: Name, search: Search) -> bool:
    """Whether a search's pattern spells out the name, or a good part of it."""
    folded = fold(name.text)
    for choice in re.split(r"[|()^$]", search.pattern):
        stem = fold(re.sub(r"\\[bswBSW]|\[.*?\]|[\\?*+]", "", choice))
        if folded in stem or (len(stem) >= _SHORTEST_STEM and stem in folded):
            return True
    return False


class ForeignNames:
    """The names that a record uses and that are not the source's."""

    def __init__(self, record: Record, own_names: Container[str]) -> None:
        meta = record.meta
        self._own_names = own_names
        self._outside = [name.strip("`") for name in meta.outside_names]
        names = [*self._outside, *meta.aliases, *meta.related, record.id]
        for span in self._outside:
            names += (name.text for name in names_in(span, own_names))
        for probe in meta.probes:
            names += (probe.script, PurePosixPath(probe.script).name, *probe.files)
        self._folded = set(map(fold, names))

    def covers(self, span: str) -> bool:
        """`requests` in `outside_names` also covers `requests.get()`."""
        first_word = re.split(r"[.(:/ ]", span, maxsplit=1)[0]
        return fold(span) in self._folded or first_word in self._outside

    def others_in(self, span: str) -> list[Name]:
        """The names in a span that may be the source's."""
        if self.covers(span):
            return []
        names = names_in(span, self._own_names)
        return [name for name in names if fold(name.text) not in self._folded]


def asserted_names(record: Record, spans: Iterable[Code], foreign: ForeignNames) -> dict[Name, int]:
    """The names that the record says the source has, each with its first line."""
    first_lines: dict[Name, int] = {}
    denied = set()
    for span in spans:
        names = foreign.others_in(span.text)
        if names and is_said_absent(span):
            denied |= {fold(name.text) for name in names}
        for name in names:
            first_lines.setdefault(name, span.line)
    proving_absence = [search for search in record.meta.searches if search.expect in ("none", 0)]
    asserted = {}
    for name, line in first_lines.items():
        is_proved_absent = any(is_sought(name, search) for search in proving_absence)
        if fold(name.text) not in denied and not is_proved_absent:
            asserted[name] = line
    return asserted


def missing_names(
    record: Record, names: Mapping[Name, int], scope: Scope, searches: Mapping[str, WordSearch]
) -> Iterator[Diagnostic]:
    """Raises UnavailableError."""
    if not scope.cited:
        return
    doubts = gather(lambda name: _doubt(name, scope, searches), names)
    for name, doubt in zip(names, doubts, strict=True):
        if doubt is None:
            continue
        message = f"`{name.text}` is nowhere in {_where([*scope.cited, *scope.others])}"
        hint = f"did you mean `{doubt.nearest}`? If" if doubt.nearest else "check it; if"
        hint += " it belongs to other software, list it in `outside_names`"
        yield record.problem("name-missing", names[name], message, hint)


def _doubt(name: Name, scope: Scope, searches: Mapping[str, WordSearch]) -> NameLookup | None:
    """The nearest real name, if this one is to be doubted."""
    spelt = spellings(name, scope.own_names)
    in_files = []
    for file in scope.near_files:
        lookups = [searches[file.source].in_file(file.blob, each) for each in spelt]
        if any(lookup.found for lookup in lookups):
            return None
        # A changelog speaks of everything, so a loose likeness to one of its words means little.
        if role_of(file.path) != Role.BOOKKEEPING:
            in_files.append(lookups[0])
    near_in_file = _most_alike(in_files)
    is_slip = near_in_file.likeness >= (_SLIP_IN_TREE if name.kind == "word" else _SLIP_IN_FILE)
    if (name.kind == "word" and not is_slip) or is_in_text(name, scope.messages):
        return None

    def look(tree: SourceTree) -> NameLookup:
        lookups = [searches[tree.source].in_tree(tree.snapshot.tree, each) for each in spelt]
        return next((lookup for lookup in lookups if lookup.found), lookups[0])

    # Most names are in the first tree, and then the others need not be fetched.
    in_trees = [look(scope.cited[0])]
    if not in_trees[0].found:
        in_trees += gather(look, [*scope.cited[1:], *scope.others])
    if any(lookup.found for lookup in in_trees):
        return None
    near_in_tree = _most_alike(in_trees)
    if is_slip and near_in_tree.likeness < max(near_in_file.likeness, _SLIP_IN_TREE):
        return near_in_file
    if (scope.is_whole and scope.is_english) or is_slip or near_in_tree.likeness >= _SLIP_IN_TREE:
        return near_in_tree
    return None


def _most_alike(lookups: Iterable[NameLookup]) -> NameLookup:
    return max(lookups, key=lambda lookup: lookup.likeness, default=NameLookup(False))


def _where(trees: Sequence[SourceTree]) -> str:
    labels = list(dict.fromkeys(tree.label for tree in trees))
    if len(labels) > _MOST_LISTED:
        return f"{labels[0]}, nor in {count(len(labels) - 1, 'other')} that the record names"
    return series(labels).replace(" and ", " or ")
