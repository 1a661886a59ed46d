"""A virtual environment for one run of a probe, made by uv."""

import json
import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name
from uv import find_uv_bin

from kbgen.evidence.packages.pypi_settings import index_url
from kbgen.probes import processes
from kbgen.probes.script import Metadata

# Long enough to build a package from source.
SETUP_SECONDS = 300

_DESCRIBE = """\
import importlib.metadata, json, platform
packages = {d.metadata["Name"]: d.version for d in importlib.metadata.distributions()}
print(json.dumps([platform.python_version(), packages]))
"""


class CannotStartError(Exception):
    """This machine can't run the probe now, which says nothing about the probe."""

    def __init__(self, message: str, hint: str, log: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.log = log


@dataclass(frozen=True, slots=True)
class Environment:
    python: Path
    variables: dict[str, str]
    python_version: str
    packages: dict[str, str]


def create(folder: Path, metadata: Metadata) -> Environment:
    """Install the dependencies in a new environment at `folder`."""
    programs = folder / ("Scripts" if sys.platform == "win32" else "bin")
    python = programs / ("python.exe" if sys.platform == "win32" else "python")
    variables = _variables()

    def step(what: str, hint: str, command: tuple[str, ...]) -> bytes:
        finished = processes.run(command, folder.parent, variables, SETUP_SECONDS)
        if finished.failure:
            raise CannotStartError(f"{what} {finished.failure}", hint, finished.log)
        return finished.stdout

    try:
        uv = (find_uv_bin(), "--quiet", "--color=never", "--no-python-downloads")
    except FileNotFoundError:
        raise CannotStartError("uv's program is missing", "reinstall kbgen") from None
    make = (*uv, "venv", "--no-project", f"--python={_python_for(metadata)}", str(folder))
    step("making its environment", f"install Python {metadata.python}".strip(), make)
    if metadata.dependencies:
        install = (*uv, "pip", "install", f"--python={python}", *map(str, metadata.dependencies))
        hint = "check that those versions exist and that the package index can be reached"
        step("installing its dependencies", hint, install)
    described = step("its Python", "check its dependencies", (str(python), "-I", "-c", _DESCRIBE))
    # A package may print something as Python starts, so only the last line is the answer.
    python_version, installed = json.loads(described.splitlines()[-1])
    packages = {str(canonicalize_name(name)): version for name, version in installed.items()}
    variables |= {
        "VIRTUAL_ENV": str(folder),
        "PATH": os.pathsep.join([str(programs), *os.get_exec_path()]),
        "PYTHONUTF8": "1",
    }
    return Environment(python, variables, python_version, dict(sorted(packages.items())))


def _variables() -> dict[str, str]:
    """The user's own, with pip's index for uv, and without those that would add other packages."""
    variables = dict(os.environ)
    variables.pop("PYTHONPATH", None)
    variables.pop("PYTHONHOME", None)
    index = index_url()
    if index and "UV_INDEX_URL" not in variables:
        variables.setdefault("UV_DEFAULT_INDEX", index)
    return variables


def _python_for(metadata: Metadata) -> str:
    """The Python that runs kbgen if it suits, so that no other has to be found."""
    own_version = platform.python_version().rstrip("+")
    if metadata.python.contains(own_version, prereleases=True):
        return sys.executable
    return str(metadata.python)
