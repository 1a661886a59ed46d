"""A piece of parsed code, less all that a formatter or a new comment can change."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from kbgen.tracking.languages import Language

_LITERAL = re.compile(r"string$|string_literal|char_literal|character_literal|regex$")
"""Kinds of node whose text is one token, white space included."""
_QUOTED = re.compile(rb"""([A-Za-z]*)('''|\"\"\"|'|")(.*)\2""", re.S)
_CLOSING_BRACKETS = (")", "]", "}", ">")
_ONE_ITEM_TUPLES = ("subscript",)
"""Where a comma at the end changes the meaning but not the kind of node, as in `table[key,]`."""


def digest_of(nodes: Sequence[Node], language: Language) -> str:
    """Equal for two pieces of code with the same tokens, nested in the same way."""
    return hashlib.sha256(b"\0".join(_tokens(nodes, language))).hexdigest()[:32]


def is_comment(node: Node, language: Language) -> bool:
    """A comment, or a string that stands alone as a docstring does."""
    kind = node.type
    if kind.endswith("comment"):
        return True
    if not language.has_docstrings or kind != "expression_statement" or node.child_count != 1:
        return False
    only = node.children[0]
    return only.type == "string" and all(part.type != "interpolation" for part in only.children)


def _tokens(nodes: Sequence[Node], language: Language) -> Iterator[bytes]:
    # A stack, since generated code can nest more deeply than Python can recurse.
    pending: list[Node | None] = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node is None:
            yield b"\1"
        elif _is_layout(node, language):
            continue
        elif node.type != "concatenated_string" and _LITERAL.search(node.type):
            yield _literal(node.text or b"", language)
        elif node.child_count == 0:
            yield b" ".join((node.text or b"").split())
        elif node.type == "parenthesized_expression":
            # The nesting of what is inside already shows what the brackets group.
            pending += reversed(node.children[1:-1])
        else:
            yield b"\2" + node.type.encode()
            pending.append(None)
            pending += reversed(_without_last_comma(node, language))


def _is_layout(node: Node, language: Language) -> bool:
    kind = node.type
    if kind in language.optional_tokens or kind == "line_continuation":
        return True
    if kind == "jsx_text" or not node.is_named:
        return not (node.text or b"").strip()
    return is_comment(node, language)


def _without_last_comma(node: Node, language: Language) -> list[Node]:
    children = [child for child in node.children if not is_comment(child, language)]
    if len(children) < 2 or node.type in _ONE_ITEM_TUPLES:
        return children
    if children[-2].type == "," and children[-1].type in _CLOSING_BRACKETS:
        del children[-2]
    return children


def _literal(text: bytes, language: Language) -> bytes:
    text = text.replace(b"\r\n", b"\n")
    quoted = _QUOTED.fullmatch(text)
    if not quoted or not language.has_two_quotes:
        return text
    prefix, _, content = quoted.groups()
    return prefix.lower() + b'"' + content
