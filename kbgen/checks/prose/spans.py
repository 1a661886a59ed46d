"""The names, paths and flags that a code span claims to be in the source."""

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
_FLAG = re.compile(r"(?<![^\s\[|])--[A-Za-z][\w-]*")
_KEYWORD = re.compile(r"[(,{] ?([A-Za-z_]\w*+) ?[=:]")
_STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
_PATH = re.compile(r"([\w.@~$/*<>{}\[\]…+-]+?)(?::\d+(?:-\d+)?|#L[\dL-]+|::?[A-Za-z_][\w:.()]*)?")
_FILE = re.compile(rf"[^/]*[^/.]\.(?:{EXTENSIONS})|\.[\w.-]+")
_PLACEHOLDER = re.compile(r"[*<>{}\[\]…$~]|^\.+$|^\d+$")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
# A commit id, an advisory's id, a host, or an example.
_NO_NAME = re.compile(
    r"(?=.*\d)[0-9a-f]{7,64}|[A-Z]{2,7}-\w{3,4}-[\w-]*\d.*|GHSA-.*|.*\d\.\d.*"
    r"|[\w.-]+\.(?:com|org|net|io|ai|dev|app|sh)(?:/.*)?"
)
_EXAMPLE = re.compile(
    r"(?:my|your|foo|some|example)(?:[_A-Z-].*)?|(?:My|Your|Foo|MY_|YOUR_)[A-Z].*"
)
_LONGEST = 200


class Name(NamedTuple):
    text: str
    kind: Literal["identifier", "flag", "path", "word"]
    """A `word` may as well be English, a value or another program."""


def fold(name: str) -> str:
    """Equal for `--dry-run`, `dry_run` and `dryRun`."""
    return name.lower().replace("_", "").replace("-", "")


def names_in(span: str, own_names: Container[str]) -> list[Name]:
    """`own_names` are the folded names of the source: only its own commands' flags count."""
    if len(span) > _LONGEST or "://" in span or _NO_NAME.fullmatch(span):
        return []
    return [
        name
        for name in dict.fromkeys(_names(span, own_names))
        if name.text.isascii()
        and len(fold(name.text)) > (3 if name.kind == "word" else 2)
        and not (_EXAMPLE.fullmatch(name.text) or hasattr(builtins, name.text))
    ]


def is_file_name(name: str) -> bool:
    return bool(_FILE.fullmatch(name))


def _names(span: str, own_names: Container[str]) -> Iterator[Name]:
    span = re.sub(r"^(?:GET|POST|PUT|PATCH|DELETE|\$) ", "", span)
    path, dotted = _PATH.fullmatch(span), _DOTTED.match(span)
    rest = span[dotted.end() :] if dotted else span
    if path and ("/" in path[1] or is_file_name(path[1])):
        yield from _path(path[1].removeprefix("./"))
    elif span.startswith("--") or (" " in span and fold(span.split()[0]) in own_names):
        yield from (Name(flag, "flag") for flag in _FLAG.findall(span))
    elif dotted and re.match(r"$|[(\[]| ?[=:]", rest):
        parts = re.split(r"\.|::|#", dotted[1])
        for index, part in enumerate(parts):
            # In `client.send()`, `client` is the author's own variable.
            is_member = index > 0 or (len(parts) == 1 and rest.startswith("("))
            yield _word(part, is_member)
        yield from (_word(key) for key in _KEYWORD.findall(_STRING.sub("", rest)))


def _word(text: str, is_code: bool = False) -> Name:
    return Name(text, "identifier" if is_code or _LOOKS_LIKE_CODE.search(text) else "word")


def _path(path: str) -> Iterator[Name]:
    """A file by all of its path that is spelt out; a folder or a route by its last part."""
    parts = path.rstrip("/").split("/")
    fixed = [not _PLACEHOLDER.search(part) and bool(part) for part in parts]
    if fixed[-1] and is_file_name(parts[-1]):
        yield Name(path.rstrip("/") if all(fixed) else parts[-1], "path")
    elif words := [part for part in parts if re.fullmatch(_WORD, part)]:
        # Outside a repository's own folders and routes, a slash may only mean "or".
        is_code = path.startswith(("/", "@")) or path.endswith("/") or len(parts) > 2
        yield _word(words[-1], is_code and not re.match("/(dev|etc|proc|sys|usr|var)/", path))
