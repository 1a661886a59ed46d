"""`tox.ini`, whose environments have dependencies that no lock file lists."""

import re
from pathlib import Path

from kbgen.lockfiles import requirements
from kbgen.lockfiles.dependency import Manifest
from kbgen.lockfiles.parsing import NameLines

_DEPS = re.compile(r"(?m)^deps *[=:](.*(?:\n(?:[ \t#].*)?$)*)")
_FACTORS = re.compile(r"^[\w.,{}! -]+: +")
"""The environments that a line is for, as in `py{311,312}-old: widget==1.0`."""
_NOT_A_PACKAGE = ("#", ";", "{", "-")
"""A comment, another section's list, or an option. A requirements file is found on its own."""


def has_dependencies(text: str) -> bool:
    """Many `tox.ini` files hold only the settings of linters."""
    return _DEPS.search(text) is not None


def read(text: str, file: Path) -> Manifest:
    manifest = Manifest()
    lines = NameLines(text)
    for value in _DEPS.findall(text):
        for row in value.split("\n"):
            written = _FACTORS.sub("", row.strip())
            if written and not written.startswith(_NOT_A_PACKAGE):
                manifest.requests += requirements.pins(written, file, lines.of(written))
    return manifest
