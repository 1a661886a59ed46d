"""Text that is safe to print: users' and upstream words can't move the cursor or fake a line."""

import re

_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A CI runner obeys these wherever its log holds them.
_RUNNER_COMMAND = re.compile(r"^(\s*:)(?=:)|(##)(?=\[)")
_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "cyan": "36"}


def one_line(text: str) -> str:
    """`text` with its control characters spelt out."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    return _RUNNER_COMMAND.sub(lambda found: found[0] + " ", text)


def paint(text: str, style: str, color: bool) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if color else text
