"""One record, read from its file."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from kbgen import limits
from kbgen.records.body import body_urls, urls_in
from kbgen.records.config import Config
from kbgen.records.diagnostics import RULES, Diagnostic, Severity
from kbgen.records.field_errors import FieldProblem, typed
from kbgen.records.frontmatter import Parts, read_text, split
from kbgen.records.models import FrontMatter, Receipt
from kbgen.records.permalinks import BadLinkError, DeclaredRepos, Link, parse_link
from kbgen.records.prose import ProseField, prose_fields
from kbgen.records.scalars import is_link, redact
from kbgen.records.yaml_reader import Document, Lines, UnreadableError, parse_yaml

_MOST_ITEMS = {
    "receipts": limits.RECEIPTS,
    "fixed": limits.RECEIPTS,
    "reviews": limits.RECEIPTS,
    "searches": limits.SEARCHES,
}
_SHORTEST_ROW_CHARS = 10
"""A guess at how tightly a field is wrapped, which bounds the lines that it may span."""


@dataclass(frozen=True, slots=True)
class Citation:
    """A receipt, what its URL cites, and where it stands in the record."""

    receipt: Receipt
    link: Link
    line: int
    quote_line: int
    in_body: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """A record of any kind. Fields that were wrong are absent from `meta`, and named in `wrong`."""

    id: str
    path: Path
    file: str
    """The path relative to the base, with forward slashes."""
    meta: FrontMatter
    body: str
    body_line: int
    lines: Lines
    citations: tuple[Citation, ...]
    """The listed receipts, then the other links to repositories in the body and in prose fields."""
    source: str | None
    """The key in kbgen.yml of the source that `meta.source` names."""
    wrong: frozenset[str] = frozenset()
    digest: bytes = b""
    """A hash of the file's text."""
    introduced: Citation | None = None
    """The link in `introduced`, if it is one."""
    fixes: tuple[Citation | None, ...] = ()
    """The link of each of `meta.fixed`."""
    awaits_successor: bool = False
    """Its file says `superseded`, and `meta` says `published` until readers can see a successor."""
    covers: tuple[str, ...] = ()
    """The keys of the sources that a digest or a profile is about. Empty for other kinds."""

    @property
    def range_citations(self) -> tuple[Citation, ...]:
        """These are checked as receipts are, and are never evidence for the finding."""
        return tuple(filter(None, (self.introduced, *self.fixes)))

    @property
    def page_citations(self) -> list[Citation]:
        """The receipts that a saved copy can back: web pages, other than a changelog's."""
        if self.meta.status == "withdrawn":
            return []
        return [citation for citation in self.citations if citation.link.is_web_page]

    @property
    def root(self) -> Path:
        """The folder of its base."""
        return self.path.parents[self.file.count("/")]

    def problem(
        self, rule: str, line: int, message: str, hint: str | None, severity: Severity | None = None
    ) -> Diagnostic:
        """A diagnostic on this record; a note, if the record ignores the rule."""
        for entry in self.meta.ignore:
            if entry.rule == rule:
                return Diagnostic(
                    rule, "note", self.file, line, message, hint, self.id, entry.reason
                )
        severity = severity or RULES[rule].severity
        return Diagnostic(rule, severity, self.file, line, message, hint, self.id)


class _SplitFile(NamedTuple):
    text: str
    parts: Parts
    document: Document


def read_record(
    path: Path, file: str, config: Config, repos: DeclaredRepos, text: str | None = None
) -> tuple[Record | None, list[Diagnostic]]:
    """Read the record at `path`, or `text` as if it stood there. None if nothing can be read."""
    try:
        split_file = _split_file(read_text(path) if text is None else text)
    except UnreadableError as error:
        return None, [_unreadable(file, error)]
    front = typed(FrontMatter, split_file.document)
    return _make_record(path, file, config, repos, split_file, front)


def read_records(
    paths: Mapping[str, Path], config: Config, repos: DeclaredRepos
) -> tuple[list[Record], list[Diagnostic]]:
    """As `read_record`, for the path of each file.

    Each step is done for all the files before the next begins. Its code then stays in the
    processor's caches, which saves about a third of the time.
    """
    found = []
    texts = {}
    for file, path in paths.items():
        try:
            texts[file] = read_text(path)
        except UnreadableError as error:
            found.append(_unreadable(file, error))
    split_files = {}
    for file, text in texts.items():
        try:
            split_files[file] = _split_file(text)
        except UnreadableError as error:
            found.append(_unreadable(file, error))
    fronts = {file: typed(FrontMatter, each.document) for file, each in split_files.items()}
    records = []
    for file, split_file in split_files.items():
        record, problems = _make_record(paths[file], file, config, repos, split_file, fronts[file])
        found += problems
        if record:
            records.append(record)
    return records, found


def _split_file(text: str) -> _SplitFile:
    parts = split(text)
    document = parse_yaml(parts.front, parts.front_line)
    _refuse_excess(document)
    return _SplitFile(text, parts, document)


def _unreadable(file: str, error: UnreadableError) -> Diagnostic:
    name = Path(file).stem
    return Diagnostic("record-syntax", "error", file, error.line, error.message, error.hint, name)


def _make_record(
    path: Path,
    file: str,
    config: Config,
    repos: DeclaredRepos,
    split_file: _SplitFile,
    front: tuple[FrontMatter, list[FieldProblem]],
) -> tuple[Record | None, list[Diagnostic]]:
    name = path.stem
    text, parts, document = split_file
    meta, problems = front
    found: list[Diagnostic] = []
    for problem in problems:
        line, message, hint = problem.line, problem.message, problem.hint
        found.append(Diagnostic("record-field", "error", file, line, message, hint, name))
    found += cut_short(document, file, name)
    wrong = {str(problem.location[0]) for problem in problems if problem.location}
    if "status" in wrong:
        # It may be a misspelt `draft`, which must not be published.
        meta = meta.model_copy(update={"status": "draft"})

    source = meta.source and config.source_id(meta.source)
    body = redact(parts.body)
    links = _LinkReader(file, name, document.lines, repos.preferring(source))
    links.read_front_matter(meta)
    try:
        links.read_prose(meta, body, parts.body_line, text)
    except UnreadableError as error:
        return None, [*found, *links.problems, _unreadable(file, error)]
    if links.problems:
        found += links.problems
        wrong.add("receipts")

    record = Record(
        id=name,
        path=path,
        file=file,
        meta=meta,
        body=body,
        body_line=parts.body_line,
        lines=document.lines,
        citations=tuple(links.citations),
        source=source,
        wrong=frozenset(wrong),
        digest=digest_of(text),
        introduced=links.introduced,
        fixes=tuple(links.fixes),
        covers=_covered_sources(meta, config),
    )
    return record, found


class _LinkReader:
    """Gathers one record's citations, and the errors for links that can't be read."""

    def __init__(self, file: str, record_id: str, lines: Lines, repos: DeclaredRepos) -> None:
        self._file = file
        self._record_id = record_id
        self._lines = lines
        self._repos = repos
        self._seen: set[tuple[object, ...]] = set()
        self.citations: list[Citation] = []
        self.introduced: Citation | None = None
        self.fixes: list[Citation | None] = []
        self.problems: list[Diagnostic] = []

    def read_front_matter(self, meta: FrontMatter) -> None:
        lines = self._lines
        for index, receipt in enumerate(meta.receipts):
            at = lines.item("receipts", index)
            line = lines.of(*at, "url")
            if link := self._parse(receipt.url, line):
                self.citations.append(Citation(receipt, link, line, lines.of(*at, "quote")))
        self.introduced = self._range_citation(meta.introduced, "introduced")
        for index, fix in enumerate(meta.fixed):
            self.fixes.append(self._range_citation(fix.url, *lines.item("fixed", index), "url"))

    def read_prose(self, meta: FrontMatter, body: str, body_line: int, text: str) -> None:
        """Add the links in the body and in text fields. `text` is the whole file's."""
        fields = [field for field in prose_fields(meta, self._lines) if "://" in field.text]
        if not fields and "://" not in body:
            return
        for citation in (*self.citations, self.introduced, *self.fixes):
            if citation:
                self._seen.add(cited(citation.link))
        # Parsing Markdown is slow, and most bodies only repeat the listed receipts.
        if any(self._may_be_new(found[0]) for found in urls_in(body)):
            for line, url in body_urls(body, body_line):
                self._add_if_new(url, line, "evidence")
        # A note often points at something else, such as the fix, so it can't decide a release.
        for line, url in _field_urls(fields, text):
            self._add_if_new(url, line, "context")

    def _range_citation(self, value: str | None, *at: str | int) -> Citation | None:
        """The link in `introduced` or in a fix; None if it gives only a version."""
        if not value or not is_link(value):
            return None
        line = self._lines.of(*at)
        link = self._parse(value, line)
        if not link:
            return None
        return Citation(Receipt.model_construct(url=value), link, line, line)

    def _may_be_new(self, url: str) -> bool:
        try:
            link = parse_link(url, self._repos)
        except BadLinkError:
            return True
        # Markdown may take a backslash out, and so change what the address cites.
        return "\\" in url or self._is_new(link)

    def _is_new(self, link: Link) -> bool:
        return link.traits.in_repository and cited(link) not in self._seen

    def _add_if_new(self, url: str, line: int, role: Literal["evidence", "context"]) -> None:
        link = self._parse(url, line)
        if not link or not self._is_new(link):
            return
        if len(self.citations) >= limits.RECEIPTS:
            raise UnreadableError(line, _too_many("receipts", limits.RECEIPTS), "split it")
        self._seen.add(cited(link))
        receipt = Receipt.model_construct(url=url, role=role)
        self.citations.append(Citation(receipt, link, line, line, in_body=True))

    def _parse(self, url: str, line: int) -> Link | None:
        try:
            return parse_link(url, self._repos)
        except BadLinkError as error:
            hint = "copy the link again: #L10 or #L10-L20"
            where = self._file, line
            self.problems.append(
                Diagnostic("record-field", "error", *where, str(error), hint, self._record_id)
            )
            return None


def _covered_sources(meta: FrontMatter, config: Config) -> tuple[str, ...]:
    if not meta.is_overview:
        return ()
    names = list(meta.sources)
    if meta.source:
        names.append(meta.source)
    if not names and meta.kind == "digest":
        return tuple(config.sources)
    keys = dict.fromkeys(config.source_id(name) for name in names)
    return tuple(key for key in keys if key)


def digest_of(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def _field_urls(fields: list[ProseField], text: str) -> Iterator[tuple[int, str]]:
    """Each address in these fields, with its line in the file's `text`."""
    if not fields:
        return
    rows = text.split("\n")
    for field in fields:
        last_line = min(field.line + len(field.text) // _SHORTEST_ROW_CHARS, len(rows))
        near = range(field.line, last_line + 1)
        for _, url in body_urls(field.text, 0):
            yield next((line for line in near if url in rows[line - 1]), field.line), url


def cited(link: Link) -> tuple[object, ...]:
    """Equal for two links that cite the same thing."""
    repo = link.source or (link.home or link.url).lower()
    return (repo, link.kind, link.ref, link.path, link.start, link.end)


def cut_short(document: Document, file: str, finding: str | None) -> list[Diagnostic]:
    hint = "put the whole value in single quotes, or move the comment to a line of its own"
    warnings = []
    for line, rest in document.cut_short:
        message = f'YAML reads "{rest}" as a comment, so the value ends before it'
        warnings.append(Diagnostic("record-field", "warning", file, line, message, hint, finding))
    return warnings


def _refuse_excess(document: Document) -> None:
    for key, value in document.data.items():
        most = _MOST_ITEMS.get(key.lower())
        if most and isinstance(value, list) and len(value) > most:
            raise UnreadableError(document.lines.of(key), _too_many(key, most), "split it")


def _too_many(what: str, most: int) -> str:
    return f"the record has more than {most} {what}"
