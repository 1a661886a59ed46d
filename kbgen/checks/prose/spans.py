"""The names, paths and flags that a code span holds."""

import builtins
import re
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

SOURCE_CODE = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|mts|go|rs|rb|java|kt|c|h|cpp|hpp|cs|php|swift|scala|lua|sql"
)
EXTENSIONS = f"{SOURCE_CODE}|md|mdx|rst|txt|yml|yaml|toml|json|ini|cfg|html|css|vue|svelte|proto|tf"

_WORD = r"[A-Za-z_]\w*+(?:-\w++)*+"
_DOTTED = re.compile(
    rf"(?:(?:await|new|def|class|fn|func) )?[@$.]?({_WORD}(?:(?:\.|::|#){_WORD})*+)"
)
_AFTER_A_NAME = re.compile(r"$|[(\[]| ?[=:]")
_METHOD_OR_PROMPT = re.compile(r"^(?:GET|POST|PUT|PATCH|DELETE|\$) ")
_FLAG = re.compile(r"(?<![^\s\[|])--[A-Za-z][\w-]*")
_KEYWORD = re.compile(r"[(,{] ?([A-Za-z_]\w*+) ?[=:]")
_STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
_PATH = re.compile(r"([\w.@~$/*<>{}\[\]…+-]+?)(?::\d+(?:-\d+)?|#L[\dL-]+|::?[A-Za-z_][\w:.()]*)?")
_FILE = re.compile(rf"[^/]*[^/.]\.(?:{EXTENSIONS})|\.[\w.-]+")
_SYSTEM_FOLDER = re.compile("/(dev|etc|proc|sys|usr|var)/")
_PLACEHOLDER = re.compile(r"[*<>{}\[\]…$~]|^\.+$|^\d+$")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
# A commit id, an advisory's id, a version or a host.
_NO_NAME = re.compile(
    r"(?=.*\d)[0-9a-f]{7,64}|[A-Z]{2,7}-\w{3,4}-[\w-]*\d.*|GHSA-.*|.*\d\.\d.*"
    r"|[\w.-]+\.(?:com|org|net|io|ai|dev|app|sh)(?:/.*)?"
)
_EXAMPLE = re.compile(
    r"(?:my|your|foo|some|example)(?:[_A-Z-].*)?|(?:My|Your|Foo|MY_|YOUR_)[A-Z].*"
)
_LONGEST_SPAN = 200
_SHORTEST_NAME = 3
_SHORTEST_WORD = 4
"""Shorter ones are in nearly every file."""


class Name(NamedTuple):
    text: str
    kind: Literal["identifier", "flag", "path", "word"]
    """A `word` may as well be English, a value or another program."""

    @property
    def is_distinctive(self) -> bool:
        """Whether it likely means one thing, as `clampDelay` does and `send` doesn't."""
        return self.kind in ("flag", "path") or bool(_LOOKS_LIKE_CODE.search(self.text))


def fold(name: str) -> str:
    """Equal for `--dry-run`, `dry_run` and `dryRun`."""
    return name.lower().replace("_", "").replace("-", "")


def names_in(span: str, own_names: Container[str]) -> list[Name]:
    """`own_names` are the folded names of the source: only its own commands' flags count."""
    if len(span) > _LONGEST_SPAN or "://" in span or _NO_NAME.fullmatch(span):
        return []
    return [name for name in dict.fromkeys(_names(span, own_names)) if _is_worth_finding(name)]


def spellings(name: Name, own_names: Container[str]) -> list[Name]:
    """The name, and what a program may build it from: `pool_size` for `WIDGET_POOL_SIZE`."""
    if name.kind == "flag":
        if name.text.startswith("--no-"):
            return [name, Name("--" + name.text.removeprefix("--no-"), "flag")]
        return [name]
    prefix, *rest = re.split("[_/]", name.text, maxsplit=1)
    is_prefixed = fold(prefix) in own_names and (prefix.isupper() or name.kind == "path")
    if is_prefixed and rest and len(rest[0]) >= _SHORTEST_WORD:
        return [name, name._replace(text=rest[0])]
    return [name]


def is_file_name(name: str) -> bool:
    return bool(_FILE.fullmatch(name))


def _is_worth_finding(name: Name) -> bool:
    shortest = _SHORTEST_WORD if name.kind == "word" else _SHORTEST_NAME
    if not name.text.isascii() or len(fold(name.text)) < shortest:
        return False
    return not (_EXAMPLE.fullmatch(name.text) or hasattr(builtins, name.text))


def _names(span: str, own_names: Container[str]) -> Iterator[Name]:
    span = _METHOD_OR_PROMPT.sub("", span)
    path = _PATH.fullmatch(span)
    dotted = _DOTTED.match(span)
    is_own_command = " " in span and fold(span.split()[0]) in own_names
    if path and ("/" in path[1] or is_file_name(path[1])):
        yield from _names_in_path(path[1].removeprefix("./"))
    elif span.startswith("--") or is_own_command:
        for flag in _FLAG.findall(span):
            yield Name(flag, "flag")
    elif dotted and _AFTER_A_NAME.match(span, dotted.end()):
        yield from _names_in_expression(dotted[1], span[dotted.end() :])


def _names_in_expression(dotted: str, rest: str) -> Iterator[Name]:
    first, *members = re.split(r"\.|::|#", dotted)
    # In `client.send()`, `client` may be the author's own variable.
    yield _word(first, is_code=not members and rest.startswith("("))
    for member in members:
        yield _word(member, is_code=True)
    for keyword in _KEYWORD.findall(_STRING.sub("", rest)):
        yield _word(keyword, is_code=False)


def _names_in_path(path: str) -> Iterator[Name]:
    """A file by all of its path that is spelt out; a folder or a route by its last part."""
    parts = path.rstrip("/").split("/")
    spelt_out = [bool(part) and not _PLACEHOLDER.search(part) for part in parts]
    words = [part for part in parts if re.fullmatch(_WORD, part)]
    if spelt_out[-1] and is_file_name(parts[-1]):
        yield Name("/".join(parts) if all(spelt_out) else parts[-1], "path")
    elif words:
        # Outside a repository's own folders and routes, a slash may only mean "or".
        is_route = path.startswith(("/", "@")) or path.endswith("/") or len(parts) > 2
        yield _word(words[-1], is_code=is_route and not _SYSTEM_FOLDER.match(path))


def _word(text: str, is_code: bool) -> Name:
    if is_code or _LOOKS_LIKE_CODE.search(text):
        return Name(text, "identifier")
    return Name(text, "word")
