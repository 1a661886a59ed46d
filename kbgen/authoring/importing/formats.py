"""Telling the files that `import` reads from those that it doesn't."""

import re
from pathlib import Path

from kbgen.records.yaml_reader import UnreadableError

WHAT_IS_READ = (
    "import reads OSV advisories as JSON or YAML, RustSec's advisories, findings as plain text or "
    "as Markdown with YAML front matter, "
    "and Bitter Frontier's digests, profiles, source contracts and corrections ledger"
)
PROSE = (".md", ".markdown", ".txt")
SETTINGS = (".yml", ".yaml")
DATA = (*SETTINGS, ".json")
_PROSE_IF_NAMED = ("", ".mdx", ".mdown", ".mkd", ".text")
"""Read as prose when the command line names the file, but not picked out of a folder."""

# Front matter that is not YAML, JSON, TOML, HTML or XML: any of them would pass for plain text.
_NOT_PROSE = re.compile(
    r"\+\+\+[ \t]*\n|---(?:toml|json|js)[ \t]*\n|\{\s*\"[^\"\n]*\"\s*:"
    r"|(?i:<!doctype html|<html[\s>])|<\?xml\s"
)


class ForeignFormatError(UnreadableError):
    def __init__(self) -> None:
        super().__init__(1, "this is not in a format that kbgen imports", WHAT_IS_READ)


def has_known_suffix(path: Path) -> bool:
    suffix = path.suffix.lower()
    # The end of a name such as `widget-1.2` is no suffix.
    is_part_of_name = not re.fullmatch(r"\.(?:[a-z][a-z\d]*|7z)", suffix)
    return suffix in (*PROSE, *DATA, *_PROSE_IF_NAMED) or is_part_of_name


def is_prose(text: str) -> bool:
    return not _NOT_PROSE.match(text.lstrip())
