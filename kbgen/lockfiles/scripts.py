"""The Python packages that a Dockerfile or a script pins, which no lock file lists."""

import re
from pathlib import Path

from kbgen.lockfiles import requirements
from kbgen.lockfiles.dependency import Manifest

_INSTALL = re.compile(
    r"\b(?:pip[\d.]*|pipx|uv tool)(?:[ \t]+-\S+){0,8}[ \t]+install\b(?:\\\r?\n|[^\n;&|#])*"
)
"""A command and its continued lines."""
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
_HEADER = re.compile(r"(?m)^# /// script\r?\n(?:#.*\n?)*")
"""PEP 723's block of comments."""
_HEADER_COMMENT = re.compile(r"(?m)^#[ \t]*#.*")
_PIN = re.compile(r"""(?<=[\s"'])[A-Za-z0-9][\w.-]*(?:\[[\w,. -]*\])? *===? *\d[\w.!+*-]*""")


def read_commands(text: str, file: Path) -> Manifest:
    # A comment may stand between a Dockerfile's continued lines.
    text = _COMMENT.sub(r"\\", text)
    return _pins_in(_INSTALL, text, file)


def read_header(text: str, file: Path) -> Manifest:
    return _pins_in(_HEADER, _HEADER_COMMENT.sub("#", text), file)


def _pins_in(parts: re.Pattern[str], text: str, file: Path) -> Manifest:
    manifest = Manifest()
    line, counted = 1, 0
    for part in parts.finditer(text):
        for pin in _PIN.finditer(text, part.start(), part.end()):
            line += text.count("\n", counted, pin.start())
            counted = pin.start()
            manifest.requests += requirements.pins(pin[0], file, line)
    return manifest
