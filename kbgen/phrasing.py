"""Plurals, lists and hints, for messages."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 error`, `2 errors`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


_MANY = 200


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    """A hint that names the nearest of `choices`, if one is near."""
    from difflib import get_close_matches

    word, known = word[:200].casefold(), list(choices)
    if len(known) > _MANY:
        # Comparing is slow, and a slip of the hand leaves one end of a name as it was.
        half = len(word) // 2
        known = [c for c in known if c.startswith(word[:half]) or c.endswith(word[half:])][:_MANY]
    folded = {choice.casefold(): choice for choice in known}
    near = get_close_matches(word, folded, n=1)
    return f"did you mean `{folded[near[0]]}`?" if near else None


def shorten(text: str, width: int = 80) -> str:
    """One line of at most `width` characters, for use inside a message."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def series(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
