"""Every kind of dependency file, and how it is recognised. A new format is a row in FORMATS."""

import fnmatch
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kbgen.lockfiles import (
    bun,
    cargo,
    go_mod,
    package_json,
    package_lock,
    pdm,
    pipenv,
    pnpm,
    poetry,
    pylock,
    pyproject,
    requirements,
    sbom,
    scripts,
    setuptools_files,
    tox,
    uv,
    yarn,
)
from kbgen.lockfiles.dependency import ANY, LockFile, Manifest

OTHER = "other"
"""The ecosystem of a file whose packages no site can cover."""
KNOWN = (
    "kbgen reads the lock files of uv, Poetry, PDM, Pipenv, npm, pnpm, Yarn, Bun and Cargo, "
    "pylock.toml, requirements files, go.mod, and CycloneDX or SPDX JSON"
)
_PROSE = ("readme", "license", "licence", "notice", "changes", "changelog", "copying")


@dataclass(frozen=True, slots=True)
class Format:
    names: str
    """Globs for the file's name, in lower case, with spaces between them."""
    ecosystem: str
    read: Callable[[str, Path], LockFile | Manifest] | None = None
    """None for a format that kbgen recognises and can't read."""
    has_content: Callable[[str, Path], bool] | None = None
    """Where other files have such names too, tells from a file's start whether it is this kind."""
    locks: str = ""
    """The names of the manifests whose own lock file it can be."""
    speaks_for_included: bool = False
    """Whether the files that it includes need not be read again on their own."""


def is_named_for_dependencies(file: Path) -> bool:
    """For a file that can't be looked into: `setup.py` may list some, and `notes.txt` won't."""
    return file.name.lower() == "setup.py" or _is_where_requirements_are(file)


def _is_where_requirements_are(file: Path) -> bool:
    name = file.name.lower()
    if "requirements" in name or name.startswith("constraints"):
        return True
    folder = file.parts[-2] if len(file.parts) > 1 else Path.cwd().name
    return folder.lower() == "requirements" and not name.startswith(_PROSE)


def _is_requirements(start: str, file: Path) -> bool:
    return requirements.is_requirements(start, expected=_is_where_requirements_are(file))


def _has_a_version(start: str, file: Path) -> bool:
    return requirements.is_requirements(start, expected=False)


def _is_sbom(start: str, file: Path) -> bool:
    return sbom.is_sbom(start)


def _is_setup_script(start: str, file: Path) -> bool:
    return setuptools_files.is_setup_script(start)


def _is_setup_config(start: str, file: Path) -> bool:
    return setuptools_files.has_requirements(start)


def _has_tox_dependencies(start: str, file: Path) -> bool:
    return tox.has_dependencies(start)


def _pins_in_commands(start: str, file: Path) -> bool:
    return bool(scripts.read_commands(start, file).requests)


def _is_go_module(start: str, file: Path) -> bool:
    """Fortran, GRUB and Bazel have `.mod` files too."""
    return all(re.search(rf"(?m)^{verb} ", start) for verb in ("module", "go", "require"))


def _has_npm_dependencies(start: str, file: Path) -> bool:
    """Haskell's `package.yaml` has a list there, and pnpm's has a table."""
    return re.search(r"""[dD]ependencies["']?:\s+[{"'@\w]""", start) is not None


def _imports_from_npm(start: str, file: Path) -> bool:
    return '"npm:' in start


def _is_conda_environment(start: str, file: Path) -> bool:
    return re.search(r"(?m)^(?:dependencies|package):", start) is not None


PYTHON_PROJECT = "pyproject.toml setup.py setup.cfg"
_SBOM_WORDS = "*bom*.{0} *cdx*.{0} *cyclonedx*.{0} *spdx*.{0}"

REQUIREMENTS = Format("requirements*.txt *[-_.]requirements.txt", "pypi", requirements.read)
COMPILED_FROM = Format("*.in", "pypi", requirements.read_as_manifest, _is_requirements)
SBOM = Format("bom.json sbom.json *.cdx.json *.bom.json *.sbom.json *.spdx.json", ANY, sbom.read)

FORMATS = (
    Format("uv.lock", "pypi", uv.read, locks=PYTHON_PROJECT),
    Format("*.py.lock", "pypi", uv.read),
    Format("poetry.lock", "pypi", poetry.read, locks=PYTHON_PROJECT),
    Format("pdm.lock", "pypi", pdm.read, locks=PYTHON_PROJECT),
    Format("pylock.toml pylock.*.toml", "pypi", pylock.read, locks=f"{PYTHON_PROJECT} pipfile"),
    Format("pipfile.lock", "pypi", pipenv.read, locks=f"{PYTHON_PROJECT} pipfile"),
    Format("package-lock.json npm-shrinkwrap.json", "npm", package_lock.read, locks="package.json"),
    Format("pnpm-lock.yaml", "npm", pnpm.read, locks="package.json"),
    Format("yarn.lock", "npm", yarn.read, locks="package.json"),
    Format("bun.lock", "npm", bun.read, locks="package.json"),
    Format("cargo.lock", "cargo", cargo.read, locks="cargo.toml"),
    Format("go.mod", "golang", go_mod.read),
    Format("go.work", "golang", go_mod.read_workspace, speaks_for_included=True),
    REQUIREMENTS,
    SBOM,
    # Manifests.
    Format("pyproject.toml", "pypi", pyproject.read),
    Format("pipfile", "pypi", pyproject.read_pipfile),
    Format("setup.py", "pypi", setuptools_files.read_script, _is_setup_script),
    Format("setup.cfg", "pypi", setuptools_files.read_config, _is_setup_config),
    Format("tox.ini", "pypi", tox.read, _has_tox_dependencies),
    Format("hatch.toml tox.toml", "pypi", pyproject.read_tool_settings),
    Format(
        "dockerfile containerfile *.dockerfile *.sh",
        "pypi",
        scripts.read_commands,
        _pins_in_commands,
    ),
    Format("package.json", "npm", package_json.read),
    Format("cargo.toml", "cargo", cargo.read_manifest),
    COMPILED_FROM,
    # Files that may hold a covered package, and that kbgen can't read.
    Format("pixi.lock pixi.toml conda-lock.yml *.conda-lock.yml", "pypi"),
    Format(
        "*environment*.yml *environment*.yaml conda*.yml conda*.yaml "
        "env.yml env.yaml env[-_]*.yml env[-_]*.yaml *[-_]env.yml *[-_]env.yaml",
        "pypi",
        None,
        _is_conda_environment,
    ),
    Format("bun.lockb deno.lock shrinkwrap.yaml", "npm"),
    Format("package.yaml package.json5", "npm", None, _has_npm_dependencies),
    Format("deno.json deno.jsonc", "npm", None, _imports_from_npm),
    Format("gopkg.lock glide.lock godeps.json", "golang"),
    Format("*.spdx *.spdx.yml *.spdx.yaml *.spdx.rdf *.cdx.xml bom.xml", ANY),
    Format(_SBOM_WORDS.format("xml"), ANY, None, _is_sbom),
    # Other languages' files are listed, so that nobody takes them for audited.
    Format(
        "gemfile.lock gems.locked composer.lock pom.xml *gradle.lockfile verification-metadata.xml "
        "packages.lock.json packages.config *.deps.json pubspec.lock mix.lock conan.lock renv.lock "
        "package.resolved podfile.lock cabal.project.freeze stack.yaml.lock",
        OTHER,
    ),
    # Files with no fixed name.
    Format("*.mod", "golang", go_mod.read, _is_go_module),
    Format(_SBOM_WORDS.format("json"), ANY, sbom.read, _is_sbom),
    Format(
        "*.txt *.pip *.lock *.list *.req *.reqs *.deps *.pins *.freeze *.frozen *.out "
        "*.requirements requirements *[-_]requirements requirements[-_]* "
        "constraints reqs deps pins",
        "pypi",
        requirements.read,
        _is_requirements,
    ),
)


_BY_CONTENT_ALONE = Format("*", "pypi", requirements.read, _has_a_version)
_NEVER_A_LIST = frozenset("py pyi pyc md rst html js ts go rs rb sh yml yaml json toml".split())  # noqa: SIM905
"""Endings of code and prose about requirements, where `a==1` is a comparison or an example."""


_SBOM_MARK = re.compile(
    rb'"(?:bomFormat": ?"CycloneDX|spdxVersion": ?"SPDX-|SPDXID": ?"SPDXRef-DOC)'
)
_CONDA_MARK = re.compile(rb"\n +- pip: *\r?\n +- |channels: *\r?\n *- (?:conda-forge|defaults)")
_SCRIPT_MARK = re.compile(rb"# /// script\r?\n")
_MARKED = (
    ((".json",), _SBOM_MARK, SBOM),
    ((".yml", ".yaml"), _CONDA_MARK, Format("*", "pypi")),
    ((".py",), _SCRIPT_MARK, Format("*.py", "pypi", scripts.read_header)),
)
_MARK_BYTES = 2048
"""Tools write these marks among a file's first keys."""


def _patterns_by_ending() -> dict[str, re.Pattern[str]]:
    """For each suffix, one pattern whose matching group is named after a row of FORMATS.

    A project has many files, and this rules out nearly all of them with one look-up.
    """
    rows: dict[str, dict[int, list[str]]] = {}
    for number, form in enumerate(FORMATS):
        for glob in form.names.split():
            globs = rows.setdefault(_ending(glob), {}).setdefault(number, [])
            globs.append(fnmatch.translate(glob))
    patterns = {}
    for ending, globs_by_row in rows.items():
        groups = [f"(?P<row{row}>{'|'.join(globs)})" for row, globs in globs_by_row.items()]
        patterns[ending] = re.compile("|".join(groups))
    return patterns


def _ending(name: str) -> str:
    """`txt` for `dev.txt`, and nothing for `Pipfile`."""
    _, dot, ending = name.rpartition(".")
    return ending if dot else ""


_PATTERNS = _patterns_by_ending()


def format_named(name: str, folder: str = "") -> Format | None:
    """The format that a file of this name has, or may have if it `has_content`."""
    name = name.lower()
    ending = _ending(name)
    pattern = _PATTERNS.get(ending)
    if pattern and (match := pattern.match(name)) and match.lastgroup:
        return FORMATS[int(match.lastgroup.removeprefix("row"))]
    if name.startswith(("dockerfile.", "containerfile.")) and ending not in _NEVER_A_LIST:
        return format_named("dockerfile")
    # As in `requirements.prod`, `requirements.txt.j2` and `requirements/prod`.
    may_be_a_list = "requirements." in name or folder.endswith("requirements")
    if may_be_a_list and ending not in _NEVER_A_LIST:
        return _BY_CONTENT_ALONE
    return None


def format_by_start(path: str) -> Format | None:
    """The format of a regular file whose name says only that it is JSON, YAML or Python."""
    for endings, mark, form in _MARKED:
        if path.endswith(endings):
            # A project has thousands of these, and `open` would take twice as long.
            try:
                descriptor = os.open(path, os.O_RDONLY)
            except OSError:
                return None
            try:
                return form if mark.search(os.read(descriptor, _MARK_BYTES)) else None
            finally:
                os.close(descriptor)
    return None


def format_asked_for(file: Path, text: str) -> Format | None:
    """The format of a file that the user names, and that may be called anything."""
    form = format_named(file.name)
    suffix = file.suffix.lower()
    if form and not (form.has_content and form.read is requirements.read):
        return form
    if suffix == ".json" or sbom.is_sbom(text):
        return SBOM
    if suffix == ".txt" or requirements.is_requirements(text, expected=True):
        return REQUIREMENTS
    return None
