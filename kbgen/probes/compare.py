"""Expected beside observed."""

import json
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation

from pydantic import JsonValue

from kbgen.results import ProbeRow

_WORDS = {True: ("true", "yes"), False: ("false", "no"), None: ("null", "~")}


def compare(
    expected: Mapping[str, JsonValue], observed: Mapping[str, JsonValue]
) -> tuple[ProbeRow, ...]:
    """A row for each expectation, then for each observation that has none."""
    rows = []
    for name, value in expected.items():
        if name in observed:
            seen = observed[name]
            rows.append(ProbeRow(name, _shown(value), _shown(seen), _same(value, seen)))
        else:
            rows.append(ProbeRow(name, _shown(value), None, False))
    for name, seen in observed.items():
        if name not in expected:
            rows.append(ProbeRow(name, None, _shown(seen), True))
    return tuple(rows)


def _same(expected: JsonValue, observed: JsonValue) -> bool:
    """A record's scalars are all text, so the observed value decides how one is read."""
    match expected, observed:
        case list(wanted), list(seen):
            return len(wanted) == len(seen) and all(map(_same, wanted, seen))
        case dict(wanted_by_key), dict(seen_by_key):
            return wanted_by_key.keys() == seen_by_key.keys() and all(
                _same(value, seen_by_key[key]) for key, value in wanted_by_key.items()
            )
        case str(text), (True | False | None) as word:
            return text.lower() in _WORDS[word]
        case str(text), int(number) | float(number):
            try:
                return Decimal(text) == Decimal(str(number))
            except InvalidOperation:
                return False
    return expected == observed


def _shown(value: JsonValue) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, dict):
        entries = ", ".join(f"{key}: {_shown(item)}" for key, item in value.items())
        return "{" + entries + "}"
    if isinstance(value, str) and value:
        return value
    return json.dumps(value)
