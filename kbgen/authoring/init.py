"""`kbgen init`: the files of a new knowledge base."""

import re
import shlex
import uuid
from collections.abc import Mapping, Sequence
from datetime import date
from importlib import resources
from pathlib import Path

from kbgen.authoring import yaml_edit
from kbgen.authoring.edits import Edit
from kbgen.authoring.ids import source_key
from kbgen.authoring.yaml_writer import flow
from kbgen.errors import KbgenError
from kbgen.records.base import read_config
from kbgen.records.config import CONFIG_NAME, web_address
from kbgen.records.record_files import FINDINGS
from kbgen.records.scalars import redact, redact_url

WORKFLOWS = ("verify.yml", "publish.yml", "weekly.yml")
VARIABLE = "KBGEN_INSTALL_FROM"

_PLACE = re.compile(r"(?:(?:git\+)?(?:https?|ssh|file)://|\.{0,2}/)[\w.~:/@#=&?%+\[\]-]+", re.A)
_ARCHIVE = re.compile(r"\.(?:whl|zip|tar\.gz|tgz)(?:[?#]|$)")


def template(name: str, **values: str) -> str:
    """A file of `templates/`, with each `<<name>>` filled in."""
    text = (resources.files("kbgen.authoring") / "templates" / name).read_text(encoding="utf-8")
    return re.sub(r"<<(\w+)>>", lambda slot: values[slot[1]], text)


def scaffold(
    root: Path,
    schemas: Mapping[str, str],
    today: date,
    title: str | None = None,
    sources: Sequence[str] = (),
    install_from: str | None = None,
) -> tuple[list[Edit], list[str]]:
    """The files that `root` lacks, and the names of those that it has, which are left alone."""
    if root.exists() and not root.is_dir():
        raise KbgenError(f"{root} is not a folder")
    files = {
        ".gitignore": template("gitignore"),
        "AGENTS.md": template("AGENTS.md"),
        ".github/dependabot.yml": template("dependabot.yml"),
        ".vscode/settings.json": template("vscode.json"),
        "schema/config.schema.json": schemas["config.schema.json"],
        "schema/record.schema.json": schemas["record.schema.json"],
        **{
            f".github/workflows/{name}": template(name, install=_install_step(install_from))
            for name in WORKFLOWS
        },
    }
    # A base with no record at all is an error, so that a misspelt folder can't pass.
    if not any((root / FINDINGS).rglob("*.md")):
        files[f"{FINDINGS}/getting-started.md"] = template("getting-started.md", date=str(today))
    files[CONFIG_NAME] = _settings(root, title or "Findings", sources)
    kept = [name for name in files if (root / name).exists() or (root / name).is_symlink()]
    if CONFIG_NAME in kept and (title or sources):
        hint = "edit it to change the title or add a source"
        raise KbgenError(f"{root / CONFIG_NAME} exists, and init never overwrites", hint)
    return [Edit(root, name, None, text) for name, text in files.items() if name not in kept], kept


def _settings(root: Path, title: str, sources: Sequence[str]) -> str:
    text = template("kbgen.yml", title=flow(title), id=str(uuid.uuid4()))
    keys = set()
    for given in sources:
        name, _, repo = given.partition("=") if re.match(r"[\w.-]+=", given) else ("", "", given)
        home = web_address(repo)
        key = source_key(name or (home or "").rpartition("/")[2])
        if not home or not key:
            hint = "give a repository's https or ssh address, with ID= before it to choose its key"
            raise KbgenError(f"--source {redact_url(given)} is not [ID=]URL", hint)
        if key in keys:
            raise KbgenError(f"two sources would have the key `{key}`", "name them: ID=URL")
        keys.add(key)
        text = yaml_edit.add(text, ("sources", key), {"repo": redact(repo)})
    for problem in read_config(root, text)[2]:
        raise KbgenError(problem.message, problem.hint)
    return text


def _install_step(install_from: str | None) -> str:
    if install_from is None:
        return template("install-from-variable.yml", variable=VARIABLE).rstrip("\n")
    return template("install.yml", place=shlex.quote(_for_pip(install_from))).rstrip("\n")


def _for_pip(given: str) -> str:
    place = re.sub(r"^kbgen\s*@\s*", "", given.strip())
    if not _PLACE.fullmatch(place):
        raise KbgenError(
            f"--install-from {redact_url(given)} is not an address",
            "kbgen isn't on PyPI, so a bare name would install someone else's package; "
            "give git+https://HOST/OWNER/kbgen@COMMIT, or the address of a wheel",
        )
    if redact(place) != place:
        hint = "the workflows are committed: give the runner its credentials as a secret"
        raise KbgenError("--install-from holds a user name or a password", hint)
    is_repository = place.startswith(("http", "ssh")) and not _ARCHIVE.search(place)
    return f"git+{place}" if is_repository else place
