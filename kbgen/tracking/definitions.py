"""The definitions in a source file: its functions, methods and top-level statements."""

import bisect
import importlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import tree_sitter
from tree_sitter import Node

from kbgen import limits
from kbgen.evidence.blob_text import BlobText, decode
from kbgen.tracking.languages import Language, language_of
from kbgen.tracking.tokens import have_same_tokens, is_comment

_NAME_FIELDS = ("name", "declarator", "left", "key", "property")
_VALUE_FIELDS = ("value", "right")
_LONGEST_NAME = 120
"""Anything longer is an expression, such as a pattern that unpacks many names."""
_DECORATIONS = ("decorator", "template_parameter_list")
"""What a wrapper may hold besides the definition that it wraps."""


class UnparsedError(Exception):
    """Why a file has no definitions, in words that can follow "since"."""


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    """Such as `Client.send`. It is empty for a statement that names nothing."""
    kind: Literal["function", "statement", "member"]
    """A `statement` is at the top level. A `member` is a class or the like inside another."""
    start: int
    """Its first line, which may be a decorator's."""
    end: int
    nodes: Sequence[Node]
    language: Language

    def is_same_as(self, other: "Definition") -> bool:
        """Whether the two differ only in comments, docstrings or layout."""
        return have_same_tokens(self.nodes, other.nodes, self.language)

    @property
    def has_error(self) -> bool:
        return any(node.has_error for node in self.nodes)

    def contains(self, other: "Definition") -> bool:
        return self is not other and self.start <= other.start and other.end <= self.end


class _Level(NamedTuple):
    """Sibling nodes that are still to be walked."""

    nodes: list[Node]
    scope: tuple[str, ...]
    is_top: bool
    in_function: bool


class ParsedFile:
    """Raises UnparsedError for a file that is in another language, or is too large."""

    def __init__(self, path: str, text: BlobText) -> None:
        language = language_of(path)
        if not language or text.not_text:
            raise UnparsedError("kbgen doesn't parse this kind of file")
        if len(text.data) > limits.PARSED_BYTES:
            raise UnparsedError("the file is too large to parse")
        self._language = language
        self._text = text
        self._root = _parser(language).parse(text.data).root_node
        self._top_level = self._root.named_children

    def definitions(self) -> list[Definition]:
        """All that have a name, in the file's order."""
        found = [each for each in self._walk(lambda nodes: range(len(nodes))) if each.name]
        return sorted(found, key=lambda each: each.start)

    def named(self, name: str) -> list[Definition]:
        """Those with this whole name. Overloads, or a getter and its setter, share one."""
        last_part = name.rpartition(".")[2].encode(errors="replace")
        offsets = [found.start() for found in re.finditer(re.escape(last_part), self._text.data)]

        def mentioning(nodes: list[Node]) -> Iterator[int]:
            first = bisect.bisect_left(offsets, nodes[0].start_byte)
            stop = bisect.bisect_left(offsets, nodes[-1].end_byte)
            for offset in offsets[first:stop]:
                yield bisect.bisect_right(nodes, offset, key=lambda node: node.end_byte)

        def is_elsewhere(found: Definition) -> bool:
            """What is inside a named definition has a name that starts with its name."""
            return bool(found.name) and not name.startswith(f"{found.name}.")

        return [each for each in self._walk(mentioning, is_elsewhere) if each.name == name]

    def around(self, start: int, end: int) -> list[Definition]:
        """For each of these lines, the innermost function, or else its top-level statement.

        A comment or a blank line outside any function belongs to no definition.
        """

        def overlapping(nodes: list[Node]) -> range:
            first = bisect.bisect_left(nodes, start, key=_last)
            return range(first, bisect.bisect_right(nodes, end, first, key=_first))

        def is_within(found: Definition) -> bool:
            return start <= found.start and found.end <= end

        candidates = [each for each in self._walk(overlapping, is_within) if each.kind != "member"]
        candidates.sort(key=lambda each: (each.start - each.end, each.kind == "function"))
        innermost: dict[int, Definition] = {}
        for each in candidates:
            lines = range(max(each.start, start), min(each.end, end) + 1)
            innermost.update(dict.fromkeys(lines, each))
        chosen: dict[Definition, None] = {}
        for line, each in innermost.items():
            if each not in chosen and (each.kind == "function" or self.has_code(line)):
                chosen[each] = None
        outermost: list[Definition] = []
        for each in sorted(chosen, key=lambda each: (each.start, -each.end)):
            if not outermost or not outermost[-1].contains(each):
                outermost.append(each)
        return outermost

    def has_code(self, line: int) -> bool:
        """False for a line that is blank, or that begins within a comment or a docstring."""
        text = self._text.lines[line - 1]
        indent = len(text) - len(text.lstrip())
        return bool(text.strip()) and not self.is_in_comment(line, indent)

    def is_in_comment(self, line: int, column: int) -> bool:
        node = self._root.descendant_for_point_range((line - 1, column), (line - 1, column + 1))
        while node:
            if is_comment(node, self._language):
                return True
            node = node.parent
        return False

    def _walk(
        self,
        choose: Callable[[list[Node]], Iterable[int]],
        is_enough: Callable[[Definition], bool] = lambda found: False,
    ) -> Iterator[Definition]:
        """Every definition reached by going down only into the siblings that are chosen.

        It doesn't look inside a function or a statement for which `is_enough` is true.
        """
        language = self._language
        levels = [_Level(self._top_level, (), is_top=True, in_function=False)]
        while levels:
            level = levels.pop()
            chosen = choose(level.nodes) if level.nodes else ()
            for nodes in _with_prefixes(level.nodes, chosen, language):
                first, last = _first(nodes[0]), _last(nodes[-1])
                # A callback of one line is a detail of the function that holds it.
                if level.in_function and first == last:
                    continue
                core = _unwrapped(nodes[-1], language)
                is_namespace = level.is_top and core.type in language.namespaces
                kind = None if is_namespace else self._kind(core, level)
                scope = level.scope
                if kind or core.type in language.scopes:
                    name = _name(core)
                    names = (*level.scope, name) if name else ()
                    scope = names or scope
                    if kind:
                        found = Definition(".".join(names), kind, first, last, nodes, language)
                        yield found
                        if kind != "member" and is_enough(found):
                            continue
                in_function = level.in_function or kind == "function"
                levels.append(_Level(core.named_children, scope, is_namespace, in_function))

    def _kind(self, node: Node, level: _Level) -> Literal["function", "statement", "member"] | None:
        if _is_function(node, self._language):
            return "function"
        if level.is_top:
            return "statement"
        if node.type in self._language.scopes and not level.in_function:
            return "member"
        return None


@cache
def _parser(language: Language) -> tree_sitter.Parser:
    grammar = getattr(importlib.import_module(language.module), language.loader)()
    return tree_sitter.Parser(tree_sitter.Language(grammar))


def _first(node: Node) -> int:
    return node.start_point[0] + 1


def _last(node: Node) -> int:
    row, column = node.end_point
    # Some nodes, such as a macro's definition in C, end with their line break.
    return row + 1 if column else max(row, _first(node))


def _with_prefixes(
    siblings: list[Node], chosen: Iterable[int], language: Language
) -> Iterator[list[Node]]:
    """Each chosen node that isn't a comment, together with its attributes or decorators."""

    def is_comment_at(position: int) -> bool:
        return siblings[position].type.endswith("comment")

    def leads_up(position: int) -> bool:
        return siblings[position].type in language.prefixes or is_comment_at(position)

    passed = -1
    for position in chosen:
        if position <= passed or is_comment_at(position):
            continue
        first = passed = position
        while passed + 1 < len(siblings) and leads_up(passed):
            passed += 1
        while language.prefixes and first > 0 and leads_up(first - 1):
            first -= 1
        yield [siblings[each] for each in range(first, passed + 1) if not is_comment_at(each)]


def _unwrapped(node: Node, language: Language) -> Node:
    while node.type in language.wrappers:
        inside = [
            child
            for child in node.named_children
            if child.type not in _DECORATIONS and not child.type.endswith("comment")
        ]
        if len(inside) != 1:
            break
        node = inside[0]
    return node


def _is_function(node: Node, language: Language) -> bool:
    if node.type in language.functions:
        return True
    if not language.lambdas:
        return False
    if node.type in language.lambdas:
        return node.child_by_field_name("name") is not None
    value = _field(node, _VALUE_FIELDS)
    return value is not None and value.type in language.lambdas and bool(_name(node))


def _name(node: Node) -> str:
    """What a definition is called, such as `send`, or `Client.send` for a method in Go."""
    if node.type == "impl_item":
        return _type_name(node.child_by_field_name("type"))
    if node.type.startswith(("import", "for_")):
        return ""
    named = _field(node, _NAME_FIELDS)
    # C wraps a name in its pointers and parameters.
    while named and named.type.endswith("declarator") and named.named_child_count:
        named = _field(named, _NAME_FIELDS) or named.named_children[0]
    name = decode(named.text or b"").strip("'\"").replace("::", ".") if named else ""
    if len(name) > _LONGEST_NAME or "\n" in name:
        return ""
    receiver = node.child_by_field_name("receiver")
    if receiver and receiver.named_child_count:
        owner = _type_name(receiver.named_children[0].child_by_field_name("type"))
        return f"{owner}.{name}"
    return name


def _type_name(node: Node | None) -> str:
    """`Queue` for each of `*Queue[T]`, `&'a mut Queue` and `sync::Queue<T>`."""
    text = decode(node.text or b"") if node else ""
    words = re.findall(r"\w+", re.split(r"[<\[]", text)[0])
    return words[-1] if words else ""


def _field(node: Node, names: Sequence[str]) -> Node | None:
    for name in names:
        if child := node.child_by_field_name(name):
            return child
    return None
