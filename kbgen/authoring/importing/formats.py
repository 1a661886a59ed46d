"""Formats that people may try to import and that kbgen doesn't read, so that it can name them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kbgen.records.yaml_reader import UnreadableError

_AS_OSV = "import the OSV record of the same advisory instead"
_AS_MARKDOWN = "convert it to Markdown first, with pandoc for example"
_AS_YAML = "rewrite its front matter as YAML, between two `---` lines"
_NOT_FINDINGS = "leave it out: import takes findings and OSV advisories"

_SUFFIXES = {
    ".zip .tar .gz .tgz .xz .bz2 .7z": ("an archive", "unpack it, and import the folder"),
    ".jsonl .ndjson": ("JSON Lines", "if it holds OSV records, make them one JSON list"),
    ".csv .tsv .xlsx .xls .ods": ("a spreadsheet", "write a Markdown file for each finding"),
    ".docx .doc .odt .rtf": ("a word processor's document", _AS_MARKDOWN),
    ".pdf": ("a PDF", "save its text as Markdown or plain text"),
    ".html .htm .xhtml": ("HTML", _AS_MARKDOWN),
    ".rst": ("reStructuredText", _AS_MARKDOWN),
    ".adoc .asciidoc": ("AsciiDoc", _AS_MARKDOWN),
    ".org": ("an Org file", _AS_MARKDOWN),
    ".tex": ("LaTeX", _AS_MARKDOWN),
    ".ipynb": ("a Jupyter notebook", _AS_MARKDOWN),
    ".xml .rss .atom": ("XML", _NOT_FINDINGS),
    ".sarif": ("a SARIF report", _NOT_FINDINGS),
}
_OPENINGS = [
    (
        r"(?:```toml\s+)?(?:#.*\s+)*+\[advisory\]",
        "a RustSec advisory",
        "import the OSV export, on that database's `osv` branch",
    ),
    (r"\+\+\+[ \t]*\n", "a Hugo or Zola page with TOML front matter (`+++`)", _AS_YAML),
    (r"---(?:toml|json|js)[ \t]*\n", "a page whose front matter is not YAML", _AS_YAML),
    (
        r"\{\s*\"[^\"\n]*\"\s*:",
        "JSON, or a page with JSON front matter",
        f"name an OSV record .json; for a page, {_AS_YAML}",
    ),
    (r"(?i:<!doctype html|<html[\s>])", "HTML", _AS_MARKDOWN),
    (r"<\?xml\s", "XML", _NOT_FINDINGS),
]
# The top-level fields that tell each format, in lower case.
_DOCUMENTS = [
    ("datatype cvemetadata", "a CVE record", _AS_OSV),
    ("cve_data_meta", "a CVE record", _AS_OSV),
    ("cve_items", "an NVD feed", _AS_OSV),
    ("resultsperpage vulnerabilities", "an NVD response", _AS_OSV),
    ("document product_tree", "a CSAF advisory", _AS_OSV),
    ("document vulnerabilities", "a CSAF advisory", _AS_OSV),
    ("ghsa_id", "an advisory from GitHub's API", _AS_OSV),
    ("identifier package_slug", "a GitLab advisory", _AS_OSV),
    ("gem title", "a Ruby advisory (rubysec)", _AS_OSV),
    ("branches reference", "a PHP advisory (FriendsOfPHP)", _AS_OSV),
    ("id modules", "a Go vulnerability report", _AS_OSV),
    ("id info", "a Nuclei template", _NOT_FINDINGS),
    (
        "bomformat",
        "a CycloneDX document",
        "to check its packages against a site, use `kbgen audit`",
    ),
    ("spdxversion", "an SPDX document", _NOT_FINDINGS),
    ("@context statements", "an OpenVEX document", _NOT_FINDINGS),
    ("runs version", "a SARIF report", _NOT_FINDINGS),
    ("auditreportversion", "the output of `npm audit`", _NOT_FINDINGS),
    ("dependencies fixes", "the output of pip-audit", _NOT_FINDINGS),
    ("results", "a scanner's report", _NOT_FINDINGS),
    ("format findings", "a kbgen site's findings.json", "copy the records from that base instead"),
]


class ForeignFormatError(UnreadableError):
    def __init__(self, name: str, hint: str = _NOT_FINDINGS) -> None:
        super().__init__(1, f"this is {name}, which kbgen doesn't import", hint)
        self.name = name


def refuse_suffix(path: Path) -> None:
    for suffixes, (name, hint) in _SUFFIXES.items():
        if path.suffix.lower() in suffixes.split():
            raise ForeignFormatError(name, hint)


def foreign_text(path: Path, text: str) -> ForeignFormatError | None:
    """The refusal of a file that would otherwise be read as prose, if it is something else."""
    for pattern, name, hint in _OPENINGS:
        if re.match(pattern, text.lstrip()):
            return ForeignFormatError(name, hint)
    return ForeignFormatError("TOML") if path.suffix.lower() == ".toml" else None


def foreign_document(fields: Mapping[str, Any]) -> ForeignFormatError | None:
    """The refusal of a JSON or YAML document, if its format is a known one."""
    has = {key.lower() for key in fields}
    known = ((name, hint) for keys, name, hint in _DOCUMENTS if has >= set(keys.split()))
    return next((ForeignFormatError(name, hint) for name, hint in known), None)
