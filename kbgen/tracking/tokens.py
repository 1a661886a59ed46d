"""Comparing parsed code, less all that a formatter or a new comment can change."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from kbgen.tracking.languages import Language

_LITERAL = re.compile(r"(?<!concatenated_)string$|string_literal|char(acter)?_literal|regex$")
"""Kinds of node whose text is one token, white space included."""
_QUOTED = re.compile(rb"""([A-Za-z]*)('''|\"\"\"|'|")(.*)\2""", re.S)
_LONE_PARAMETER = re.compile(rb"\(\s*[\w$]+[\s,]*\)")
"""`(item) => …` is `item => …`."""
_CLOSING_BRACKETS = (")", "]", "}", ">")
_ONE_ITEM_TUPLES = ("subscript",)
"""Where a comma at the end changes the meaning but not the kind of node, as in `table[key,]`."""


def have_same_tokens(ones: Sequence[Node], others: Sequence[Node], language: Language) -> bool:
    """Whether two pieces of code have the same tokens, nested in the same way."""
    # A stack, since generated code can nest more deeply than Python can recurse.
    pending = [(ones, others)]
    while pending:
        ones, others = pending.pop()
        if len(ones) != len(others):
            return False
        for one, other in zip(ones, others, strict=True):
            if one.type != other.type:
                return False
            if one.text == other.text:
                continue
            if _is_token(one) or _is_token(other):
                if _token(one, language) != _token(other, language):
                    return False
            else:
                pending.append((_parts(one, language), _parts(other, language)))
    return True


def is_comment(node: Node, language: Language) -> bool:
    """A comment, or a string that stands alone as a docstring does."""
    kind = node.type
    if kind.endswith("comment"):
        return True
    if not language.has_docstrings or kind != "expression_statement" or node.child_count != 1:
        return False
    only = node.children[0]
    return only.type == "string" and all(part.type != "interpolation" for part in only.children)


def _is_token(node: Node) -> bool:
    return node.child_count == 0 or _LITERAL.search(node.type) is not None


def _token(node: Node, language: Language) -> bytes:
    text = node.text or b""
    if not _LITERAL.search(node.type):
        return b" ".join(text.split())
    text = text.replace(b"\r\n", b"\n")
    quoted = _QUOTED.fullmatch(text)
    if not quoted or not language.has_two_quotes:
        return text
    prefix, _, content = quoted.groups()
    return prefix.lower() + b'"' + content


def _parts(node: Node, language: Language) -> list[Node]:
    """The children that mean something."""
    parts = [child for child in node.children if not _is_layout(child, language)]
    ends_in_a_comma = (
        len(parts) > 1 and parts[-2].type == "," and parts[-1].type in _CLOSING_BRACKETS
    )
    if ends_in_a_comma and node.type not in _ONE_ITEM_TUPLES:
        del parts[-2]
    return [_without_brackets(part, language) for part in parts]


def _without_brackets(node: Node, language: Language) -> Node:
    """The nesting of what is inside already shows what brackets group."""
    if node.type == "formal_parameters" and _LONE_PARAMETER.fullmatch(node.text or b""):
        while node.named_child_count:
            node = node.named_children[0]
    while node.type == "parenthesized_expression":
        inside = [child for child in node.children[1:-1] if not _is_layout(child, language)]
        if len(inside) != 1:
            break
        node = inside[0]
    return node


def _is_layout(node: Node, language: Language) -> bool:
    kind = node.type
    if kind in language.optional_tokens or kind == "line_continuation":
        return True
    if kind == "jsx_text" or not node.is_named:
        return not (node.text or b"").strip()
    return is_comment(node, language)
