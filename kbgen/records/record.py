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

_MOST = dict.fromkeys(("receipts", "fixed", "reviews"), limits.RECEIPTS) | {
    "searches": limits.SEARCHES
}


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

    def report(rule: str, line: int, message: str, hint: str) -> None:
        found.append(Diagnostic(rule, "error", file, line, message, hint, name))

    for problem in problems:
        report("record-field", problem.line, problem.message, problem.hint)
    found += cut_short(document, file, name)
    wrong = {str(problem.location[0]) for problem in problems if problem.location}
    if "status" in wrong:
        # It may be a misspelt `draft`, which must not be published.
        meta = meta.model_copy(update={"status": "draft"})

    source = meta.source and config.source_id(meta.source)
    repos = repos.preferring(source)

    def link_at(url: str, line: int) -> Link | None:
        try:
            return parse_link(url, repos)
        except BadLinkError as error:
            report("record-field", line, str(error), "copy the link again: #L10 or #L10-L20")
            wrong.add("receipts")
            return None

    citations = []
    for index, receipt in enumerate(meta.receipts):
        at = document.lines.item("receipts", index)
        line = document.lines.of(*at, "url")
        if link := link_at(receipt.url, line):
            citations.append(Citation(receipt, link, line, document.lines.of(*at, "quote")))

    def change_at(url: str | None, *at: str | int) -> Citation | None:
        line = document.lines.of(*at)
        if not (url and is_link(url) and (link := link_at(url, line))):
            return None
        return Citation(Receipt.model_construct(url=url), link, line, line)

    introduced = change_at(meta.introduced, "introduced")
    fixes = tuple(
        change_at(fix.url, *document.lines.item("fixed", index), "url")
        for index, fix in enumerate(meta.fixed)
    )
    body = redact(parts.body)
    listed = filter(None, (*citations, introduced, *fixes))
    fields = [field for field in prose_fields(meta, document.lines) if "://" in field.text]
    seen = {cited(citation.link) for citation in listed} if fields or "://" in body else set()

    def is_news(url: str) -> bool:
        try:
            link = parse_link(url, repos)
        except BadLinkError:
            return True
        return "\\" in url or (link.traits.in_repository and cited(link) not in seen)

    # Parsing Markdown is slow, and most bodies only repeat the listed receipts.
    has_news = "://" in body and any(is_news(found[0]) for found in urls_in(body))
    in_body = body_urls(body, parts.body_line) if has_news else ()
    written: list[tuple[int, str, Literal["evidence", "context"]]]
    written = [(line, url, "evidence") for line, url in in_body]
    # A note often points at something else, such as the fix, so it can't decide a release.
    written += [(line, url, "context") for line, url in _field_urls(fields, text)]
    for line, url, role in written:
        link = link_at(url, line)
        if link and link.traits.in_repository and cited(link) not in seen:
            if len(citations) >= limits.RECEIPTS:
                report("record-syntax", line, _too_many("receipts", limits.RECEIPTS), "split it")
                return None, found
            seen.add(cited(link))
            receipt = Receipt.model_construct(url=url, role=role)
            citations.append(Citation(receipt, link, line, line, True))

    record = Record(
        id=name,
        path=path,
        file=file,
        meta=meta,
        body=body,
        body_line=parts.body_line,
        lines=document.lines,
        citations=tuple(citations),
        source=source,
        wrong=frozenset(wrong),
        digest=digest_of(text),
        introduced=introduced,
        fixes=fixes,
        covers=_covered_sources(meta, config),
    )
    return record, found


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
    rows = text.split("\n") if fields else []
    for field in fields:
        for _, url in body_urls(field.text, 0):
            near = range(field.line, min(field.line + len(field.text) // 10, len(rows)) + 1)
            yield next((line for line in near if url in rows[line - 1]), field.line), url


def cited(link: Link) -> tuple[object, ...]:
    """Equal for two links that cite the same thing."""
    repo = link.source or (link.home or link.url).lower()
    return (repo, link.kind, link.ref, link.path, link.start, link.end)


def cut_short(document: Document, file: str, finding: str | None) -> list[Diagnostic]:
    hint = "put the whole value in single quotes, or move the comment to a line of its own"
    return [
        Diagnostic(
            "record-field",
            "warning",
            file,
            line,
            f'YAML reads "{rest}" as a comment, so the value ends before it',
            hint,
            finding,
        )
        for line, rest in document.cut_short
    ]


def _refuse_excess(document: Document) -> None:
    for key, value in document.data.items():
        most = _MOST.get(key.lower())
        if most and isinstance(value, list) and len(value) > most:
            raise UnreadableError(document.lines.of(key), _too_many(key, most), "split it")


def _too_many(what: str, most: int) -> str:
    return f"the record has more than {most} {what}"
