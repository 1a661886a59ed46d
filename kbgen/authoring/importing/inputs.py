"""Finding the files to import, and telling what each is."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from kbgen import limits
from kbgen.authoring.importing import formats, rustsec
from kbgen.authoring.importing.frontier.labels import labelled
from kbgen.errors import KbgenError
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.frontmatter import read_text, split
from kbgen.records.record_files import FINDINGS
from kbgen.records.scalars import field_name, redact
from kbgen.records.yaml_reader import Document, Lines, UnreadableError, parse_yaml

Form = Literal["record", "text", "contract", "ledger", "osv", "digest", "profile"]

_SCHEMA = re.compile(r"^schema[_ -]version: *['\"]?([\w.-]+)", re.I | re.M)
_FORMS: dict[str, Form] = {
    "bitter.frontier_finding": "record",
    "bitter.frontier_source_contract": "contract",
    "bitter.frontier_corrections": "ledger",
    "bitter.frontier_digest": "digest",
    "bitter.frontier_profile": "profile",
}
_CONTRACT_FIELDS = {
    "label",
    "repo",
    "homepage",
    "primary_surfaces",
    "operator_questions",
    "rejected_evidence",
    "license",
}
# Enough to pick a folder's advisories, so that one which is damaged is reported and not skipped.
_LIKE_OSV = re.compile(r"""^'?affected'? *:|"affected"\s*:""", re.I | re.M)
_ABOUT_THE_FOLDER = ("readme", "license", "licence", "changelog", "contributing")
_FRONT_MATTER = re.compile(r"^---[ \t]*\n\s*+(?:#[^\n]*\n\s*+)*+[\w -]+:", re.M)
_ADVISORY_ID = re.compile(r"(?:x_)?[A-Z]{2,}-\w{4}[-:]")
_ID_LINE = re.compile(r"^(?=\d{4}-\d\d-\d\d-[^\s/]+[ \t]*$)", re.M)


@dataclass(slots=True)
class Input:
    path: Path
    form: Form
    fields: dict[str, Any] = field(default_factory=dict)
    lines: Lines = field(default_factory=Lines)
    body: str = ""
    body_line: int = 1

    def problem(self, line: int, message: str, hint: str) -> Diagnostic:
        return Diagnostic("record-field", "warning", str(self.path), line, message, hint)


@dataclass(slots=True)
class Scan:
    inputs: list[Input] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)


def scan(paths: Iterable[Path], root: Path) -> Scan:
    """Read files, and what is worth importing in folders. `root` is the base, which is left out."""
    found = Scan()
    seen: set[Path] = set()
    for given in paths:
        if not given.exists():
            raise KbgenError(f"{given} doesn't exist")
        for path in _wanted(given, root, found) if given.is_dir() else [given]:
            if (real := path.resolve()) in seen:
                continue
            seen.add(real)
            try:
                if real.is_relative_to(root / FINDINGS):
                    raise UnreadableError(1, "this is in the base already", "move it out first")
                found.inputs += _read(path, found)
            except UnreadableError as error:
                found.problems.append(unreadable(path, error))
    return found


def unreadable(path: Path, error: UnreadableError) -> Diagnostic:
    return Diagnostic("record-syntax", "error", str(path), error.line, error.message, error.hint)


def _wanted(folder: Path, root: Path, found: Scan) -> list[Path]:
    """In a publication, its findings, contracts and corrections; elsewhere, any prose too.

    Beside advisories, or a site's pages, prose that has no fields is taken to be about them.
    """
    sure: list[Path] = []
    with_fields: list[Path] = []
    bare: list[Path] = []
    digests: list[Path] = []
    is_publication = is_collection = False
    for path in _files(folder, root, found):
        suffix = path.suffix.lower()
        if suffix not in formats.PROSE + formats.DATA or path.stem.lower() in _ABOUT_THE_FOLDER:
            found.skipped.append(path)
            continue
        try:
            text = read_text(path)
        except UnreadableError:
            text = ""
        schema = _schema(path, text)
        is_publication |= schema in _FORMS
        # What can't be read may be a contract or an advisory, and so gets its error.
        is_missed = not text and (path.parent.name == "sources" or _ADVISORY_ID.match(path.name))
        if _FORMS.get(schema or "") == "digest":
            digests.append(path)
        elif schema in _FORMS or is_missed:
            sure.append(path)
        elif suffix in formats.DATA and not schema and _LIKE_OSV.search(text):
            is_collection = True
            sure.append(path)
        elif schema or suffix in formats.DATA:
            found.skipped.append(path)
        elif path.parent.name == FINDINGS or (suffix == ".txt" and _is_note(text)):
            sure.append(path)
        elif rustsec.is_rustsec(text):
            is_collection = True
            if _is_about_a_crate(path):
                sure.append(path)
            else:
                found.skipped.append(path)
        elif not formats.is_prose(text):
            is_collection = True
            with_fields.append(path)
        elif _FRONT_MATTER.match(text.lstrip()) or _is_note(text):
            with_fields.append(path)
        else:
            bare.append(path)
    if is_publication:
        # A publication also keeps each digest's working copies, outside its digests/ folder.
        published = [path for path in digests if path.parent.name == "digests"] or digests
        found.skipped += with_fields + bare + sorted(set(digests) - set(published))
        return sure + published
    if is_collection:
        found.skipped += bare
        return sorted(sure + with_fields)
    return sorted(sure + with_fields + bare)


def _is_about_a_crate(advisory: Path) -> bool:
    """RustSec's database also has a template, and under `rust/` the toolchain's advisories."""
    collection = advisory.resolve().parent.parent
    is_toolchain = collection.name == "rust" and (collection.parent / "crates").is_dir()
    return not is_toolchain and advisory.name != "EXAMPLE_ADVISORY.md"


def _files(folder: Path, root: Path, found: Scan) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        problem = UnreadableError(1, f"it can't be read: {error.strerror}", "check its permissions")
        found.problems.append(unreadable(Path(error.filename), problem))

    own = (root / FINDINGS, root / "build", root / "site")
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name != "node_modules"
            and Path(parent, name).resolve() not in own
        )
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            # A link in someone else's publication could pull a private file into the site.
            if path.is_symlink():
                found.skipped.append(path)
            else:
                yield path


def _schema(path: Path, text: str) -> str | None:
    """The format that the file says it has, less its version."""
    if path.suffix.lower() not in formats.DATA:
        opening = _FRONT_MATTER.search(text)
        if not opening or text.count("\n", 0, opening.start()) > 20:
            return None
        text = text[opening.start() :].partition("\n---")[0]
    match = _SCHEMA.search(text)
    # OSV has a field of the same name, which holds only a number.
    is_named = match and not match[1][0].isdigit()
    return re.sub(r"\.v\d+$", "", match[1].lower()) if match and is_named else None


def _is_note(text: str) -> bool:
    return len({label.name for label in labelled(text, 1)}) > 1


def _read(path: Path, found: Scan) -> list[Input]:
    if not formats.has_known_suffix(path):
        raise formats.ForeignFormatError
    text = redact(read_text(path))
    schema = _schema(path, text)
    is_settings = path.suffix.lower() in formats.SETTINGS
    if "\0" in text:
        raise UnreadableError(1, "the file is not text", "save it as UTF-8")
    if not text.strip():
        raise UnreadableError(1, "the file is empty", "leave it out")
    if (schema and schema not in _FORMS) or (is_settings and path.name == CONFIG_NAME):
        message = f"this is {schema or 'a base'}, not a record, a source contract or a ledger"
        raise UnreadableError(1, message, "leave it out")
    if is_settings:
        document = parse_yaml(text)
        form = _FORMS[schema] if schema else _form_of(document.data, may_be_contract=True)
        return [_with_fields(Input(path, form), document, found)]
    if path.suffix.lower() == ".json":
        return [Input(path, _form_of(fields), tidy_keys(fields)) for fields in _json_objects(text)]
    if rustsec.is_rustsec(text):
        return [Input(path, "osv", _plain(rustsec.as_osv(text)))]
    if not formats.is_prose(text):
        raise formats.ForeignFormatError
    if not schema and not _FRONT_MATTER.match(text.lstrip()):
        return _notes(path, text)
    parts = split(text)
    # A heading may stand above the front matter, and is then the title.
    above = "\n".join(text.split("\n")[: parts.front_line - 2]).strip()
    item = Input(path, _FORMS.get(schema or "", "record"), body_line=parts.body_line - bool(above))
    item.body = f"{above}\n{parts.body}" if above else parts.body
    return [_with_fields(item, parse_yaml(parts.front, parts.front_line), found)]


def _form_of(fields: dict[str, Any], may_be_contract: bool = False) -> Form:
    """What a JSON or YAML document that names no format is, by its fields."""
    names = set(map(field_name, fields))
    if "affected" in names or names >= {"id", "modified"}:
        return "osv"
    if may_be_contract and (names & _CONTRACT_FIELDS or names <= {"id"}):
        return "contract"
    raise formats.ForeignFormatError


def _json_objects(text: str) -> list[dict[str, Any]]:
    """One object, a list of them, or the `vulns` in an answer of OSV's API."""
    try:
        data = _plain(json.loads(text, parse_int=str, parse_float=str))
    except json.JSONDecodeError as error:
        raise UnreadableError(
            error.lineno, f"this is not JSON: {error.msg}", "correct it"
        ) from None
    except RecursionError:
        raise _too_deep() from None
    data = data.get("vulns", [data]) if isinstance(data, dict) else data
    if not (data and isinstance(data, list) and all(isinstance(each, dict) for each in data)):
        raise formats.ForeignFormatError
    return data


def _plain(value: Any, depth: int = limits.NESTING) -> Any:
    """Only text, lists and mappings, so that a record is the same in every notation."""
    if depth < 0:
        raise _too_deep()
    if isinstance(value, dict):
        return {_plain(key): _plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, depth - 1) for item in value]
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return str(value).encode(errors="replace").decode()


def _too_deep() -> UnreadableError:
    return UnreadableError(1, f"values are nested more than {limits.NESTING} deep", "flatten them")


def _with_fields(item: Input, document: Document, found: Scan) -> Input:
    item.fields, item.lines = tidy_keys(document.data), document.lines
    for line, rest in document.cut_short:
        message = f'YAML reads "{rest}" as a comment, so it was not imported'
        found.problems.append(item.problem(line, message, "add it to the record by hand"))
    return item


def tidy_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """With `Finding-ID` spelt `finding_id`, unless the file has both."""
    tidy: dict[str, Any] = {}
    for key, value in fields.items():
        name = field_name(key)
        tidy[key if name in fields or name in tidy else name] = value
    return tidy


def _notes(path: Path, text: str) -> list[Input]:
    """One text, or several findings pasted one after another, each under its id."""
    above, *pieces = _ID_LINE.split(text)
    if len(pieces) < 2 or not all(map(_is_note, pieces)):
        return [Input(path, "text", body=text)]
    pieces[0] = above + pieces[0]
    notes, line = [], 1
    for piece in pieces:
        notes.append(Input(path, "text", body=piece, body_line=line))
        line += piece.count("\n")
    return notes
