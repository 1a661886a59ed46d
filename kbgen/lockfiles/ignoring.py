"""Patterns in the syntax of `.gitignore`, asked about one file or folder at a time."""

import logging
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from pathspec import GitIgnoreSpec

_log = logging.getLogger(__name__)
_GROUP_NAME = re.compile(r"(?<!\\)\(\?P<\w+>")


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    """False for a pattern that starts with `!`."""
    position: int


class IgnoreRules:
    """One file's patterns. The caller never enters an ignored folder, as git doesn't."""

    def __init__(self, lines: Iterable[str], prefix: str = "") -> None:
        """`prefix` starts the path of everything in the file's folder, as in `web/`."""
        self._prefix = prefix
        of_names: list[_Rule] = []
        of_paths: list[_Rule] = []
        for position, line in enumerate(lines):
            # A pattern with no slash inside it is about a name, in whatever folder.
            is_of_name = "/" not in line.removeprefix("**/").rstrip().rstrip("/")
            rules = of_names if is_of_name else of_paths
            rules += _rules(line, position)
        # The same names come up in folder after folder.
        self._by_name = cache(_RuleList(of_names).last_match)
        self._by_path = _RuleList(of_paths).last_match

    def ignores(self, path: str, is_folder: bool) -> bool | None:
        """None if no pattern speaks of it. The last pattern that does, decides."""
        path = path.removeprefix(self._prefix)
        name = path.rpartition("/")[2]
        slash = "/" if is_folder else ""
        by_name = self._by_name(name + slash)
        by_path = self._by_path(path + slash)
        if by_name and by_path:
            return max(by_name, by_path, key=lambda rule: rule.position).ignores
        rule = by_name or by_path
        return rule.ignores if rule else None


def _rules(line: str, position: int) -> list[_Rule]:
    """A line has one rule, or none if it is blank, a comment or malformed."""
    written = line.rstrip()
    if written.endswith("/**"):
        # This is about what a folder holds, so `!folder/kept` must still be reached.
        line = f"{written}/*"
    try:
        patterns = GitIgnoreSpec.from_lines([line]).patterns
    except (ValueError, re.error):
        _log.debug("git would pass over the malformed pattern %r", line)
        return []
    return [
        _Rule(pattern.regex, pattern.include, position)
        for pattern in patterns
        if pattern.regex and pattern.include is not None
    ]


class _RuleList:
    def __init__(self, rules: list[_Rule]) -> None:
        self._rules = rules
        # Most paths match no rule, and one search tells so.
        unnamed = [_GROUP_NAME.sub("(?:", rule.regex.pattern) for rule in rules]
        self._any = re.compile("|".join(f"(?:{pattern})" for pattern in unnamed))
        self._is_anchored = all(pattern.startswith("^") for pattern in unnamed)

    def last_match(self, path: str) -> _Rule | None:
        find = self._any.match if self._is_anchored else self._any.search
        if not find(path):
            return None
        for rule in reversed(self._rules):
            match = rule.regex.search(path)
            # The library also matches everything beneath a folder, and marks that folder's slash.
            if match and not (match.lastgroup and match.end(match.lastgroup) < len(path)):
                return rule
        return None
