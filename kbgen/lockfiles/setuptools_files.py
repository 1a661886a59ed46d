"""`setup.cfg`, and `setup.py`, which is parsed and never run."""

import ast
import configparser
import re
import warnings
from collections import Counter
from pathlib import Path

from kbgen.lockfiles import pyproject, requirements
from kbgen.lockfiles.dependency import Manifest
from kbgen.lockfiles.parsing import NameLines, UnreadableFileError, unreadable

_ARGUMENTS = ("install_requires", "extras_require", "tests_require")
_USES_SETUPTOOLS = re.compile(r"\b(?:setuptools|distutils|skbuild|install_requires)\b")
_COMPUTED = "its dependencies are worked out when it is run"


def is_setup_script(text: str) -> bool:
    """Many projects have some other module called `setup.py`."""
    return _USES_SETUPTOOLS.search(text) is not None and "setup" in text


def has_requirements(text: str) -> bool:
    """Most `setup.cfg` files hold only the settings of linters."""
    return any(name in text.replace("-", "_") for name in _ARGUMENTS)


def read_config(text: str, file: Path) -> Manifest:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None)
        raise unreadable(file, line, "this is not a valid setup.cfg", "mend its syntax") from None
    values = []
    for section in parser.sections():
        for key, value in parser.items(section):
            is_extra = section == "options.extras_require"
            if is_extra or (section == "options" and key.replace("-", "_") in _ARGUMENTS):
                values.append(value.strip())
    manifest = Manifest()
    lines = NameLines(text)
    for value in values:
        if value.startswith("file:"):
            for name in value.removeprefix("file:").split(","):
                pyproject.include(manifest, file.parent / name.strip())
            continue
        # On one line, setuptools parts requirements at semicolons, unless that starts a marker.
        for written in re.split(r"\n|;(?![^;\n]*[\"'])", value):
            # `%(test)s` repeats another list of this file.
            if written.strip() and not written.strip().startswith(("#", "%(")):
                manifest.requests.append(requirements.request(written, file, lines.of(written)))
    return manifest


def read_script(text: str, file: Path) -> Manifest:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None)
        raise unreadable(file, line, "this is not valid Python 3", "mend its syntax") from None
    script = _Script(tree, file)
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg in _ARGUMENTS:
            script.add(node.value)
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and key.value in _ARGUMENTS:
                    script.add(value)
        elif _passes_unseen_arguments(node):
            script.manifest.why_incomplete = _COMPUTED
    if script.manifest.why_incomplete and pyproject.states_dependencies(file.parent):
        script.manifest.why_incomplete = None
    return script.manifest


def _passes_unseen_arguments(node: ast.AST) -> bool:
    """Whether this is `setup(**arguments)`."""
    if not isinstance(node, ast.Call):
        return False
    name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
    return name == "setup" and any(keyword.arg is None for keyword in node.keywords)


class _Script:
    """Gathers the requirements that are written out, in place or in a variable."""

    def __init__(self, tree: ast.Module, file: Path) -> None:
        self.file = file
        self.manifest = Manifest()
        self._assigned: dict[str, list[ast.expr]] = {}
        self._followed: set[str] = set()
        self._changed: Counter[str] = Counter()
        for node in ast.walk(tree):
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        """Keep each value that is put in a variable, and count every way in which one changes."""
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name) | ast.Subscript(value=ast.Name(id=name))])
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.AugAssign(target=ast.Name(id=name))
            ) if node.value:
                self._assigned.setdefault(name, []).append(node.value)
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)):
                if method in ("append", "extend", "update", "add"):
                    self._assigned.setdefault(name, []).extend(node.args)
                    self._changed[name] += len(node.args) + len(node.keywords)
                elif method in ("insert", "setdefault"):
                    self._changed[name] += 1
            case ast.Call(func=ast.Attribute(value=ast.Subscript(value=ast.Name(id=name)))):
                self._changed[name] += 1
            case ast.Name(id=name, ctx=ast.Store()):
                self._changed[name] += 1
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                self._changed[name] += 1

    def add(self, value: ast.expr) -> None:
        pending = [value]
        while pending:
            pending += reversed(self._parts(pending.pop()))

    def _parts(self, value: ast.expr) -> list[ast.expr]:
        """Take in a piece of text, or give the expressions that a larger one is made of."""
        match value:
            case ast.Constant(value=str(text)):
                self._add_text(text, value.lineno)
            case ast.Constant(value=None):
                pass
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return items
            case ast.Dict(values=items):
                return items
            case ast.BinOp(op=ast.Add()):
                return [value.left, value.right]
            case ast.IfExp():
                return [value.body, value.orelse]
            case ast.Starred() | ast.Subscript():
                return [value.value]
            case ast.Name(id=name) if name in self._followed:
                pass
            case ast.Name(id=name) if name in self._assigned:
                self._followed.add(name)
                if self._changed[name] > len(self._assigned[name]):
                    self.manifest.why_incomplete = _COMPUTED
                return self._assigned[name]
            case _:
                self.manifest.why_incomplete = _COMPUTED
        return []

    def _add_text(self, text: str, line: int) -> None:
        for written in map(str.strip, text.splitlines()):
            if written and not written.startswith("#"):
                try:
                    self.manifest.requests.append(requirements.request(written, self.file, line))
                except UnreadableFileError:
                    # It is only a piece of a requirement, as in `"widget==" + VERSION`.
                    self.manifest.why_incomplete = _COMPUTED
