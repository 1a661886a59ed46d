"""Receipts that cite a changelog: which versions' sections they stand for."""

from collections.abc import Sequence
from dataclasses import replace

from kbgen.checks.changelog_history import backported_in, changes_named, undone_in
from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.checks.prose.reading import own_names
from kbgen.checks.whole_changelog import Topic, unbacked_section
from kbgen.evidence.git.store import Peeled
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import series, shorten
from kbgen.records.config import Source
from kbgen.records.permalinks import Link
from kbgen.releases.answers import Evidence
from kbgen.releases.changelog_presence import is_same_release
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Excerpt
from kbgen.tracking.changelogs import (
    ChangelogFile,
    Entry,
    changelogs_in,
    default_tip,
    is_changelog,
    read_changelog,
)
from kbgen.tracking.quotes import undecodable
from kbgen.tracking.sections import Section, sections_of_lines

_PATH_HINT = "give the source's `changelog` path in kbgen.yml"


def cites_changelog(link: Link, source: Source) -> bool:
    return link.traits.is_text and is_changelog(link.path, source.changelog.path)


def check_latest(case: ReceiptCheck, index: SourceIndex) -> ReceiptResult:
    """One of the changelog's web pages, or an unpinned link to the whole file.

    Neither names a commit, but a released section says the same in any. Raises UnavailableError.
    """
    changelogs, commit = _latest(index.upstream, case.link)
    for changelog in changelogs:
        where = f"{changelog.path} at {commit}"
        named = _named_sections(changelog, case.versions, index.releases)
        if case.quote and (entry := _find(case.quote, changelog, named)):
            message = f"the quote is under {entry.section.title} in {where}"
            result = case.verified(message, Evidence("file"), excerpt=entry.excerpt)
            return _as_entry(case, index, changelog, entry.excerpt, result.by_changelog())
        if named and not case.quote:
            message = f"{where} has a section for {_listed(named)}"
            result = case.verified(message, Evidence("file"), excerpt=changelog.opening(named[0]))
            return _as_whole(case, index, changelog, named, result.by_changelog())

    if case.quote and (
        missing := _missing_quote(case, case.quote, index.upstream, changelogs, commit)
    ):
        return missing
    wanted = "that has the quote" if case.quote else f"for {series(case.versions)}"
    hint = "check `versions`, or cite the lines" if changelogs else _PATH_HINT
    raise UnavailableError(f"no changelog section {wanted} was found at {commit}", hint)


def add_sections(case: ReceiptCheck, index: SourceIndex, result: ReceiptResult) -> ReceiptResult:
    """For a verified receipt that cites the changelog at a commit. Raises UnavailableError."""
    evidence, excerpt = result.evidence, result.check.excerpt
    if not evidence or not evidence.cited or evidence.kind == "tree":
        return result
    if not (case.versions or excerpt):
        return result._replace(sections=())
    changelog = read_changelog(evidence.cited.path, index.store.text(evidence.cited.blob))
    named = _named_sections(changelog, case.versions, index.releases)
    is_quote_in_file = case.link.kind == "file" and result.check.proof == "content"
    if is_quote_in_file and case.quote and (entry := _find(case.quote, changelog, named)):
        excerpt = entry.excerpt
        result = _showing(excerpt, result)
    if excerpt:
        return _as_entry(case, index, changelog, excerpt, result)

    message = f"{result.check.message}, and has a section for"
    unreleased = [s for s in changelog.sections if not s.released and s.body <= s.end]
    if named:
        result = _showing(changelog.opening(named[0]), result, f"{message} {_listed(named)}")
        return _as_whole(case, index, changelog, named, result)
    if unreleased:
        latest, since = _added_since(index.upstream, changelog)
        next_release = since[-1:]
        if set(next_release) & set(_named_sections(latest, case.versions, index.releases)):
            message += f" unreleased changes, whose next release was {_listed(next_release)}"
            result = _showing(changelog.opening(unreleased[0]), result, message)
            return _as_whole(case, index, latest, next_release, result)
    return _in_no_section(result, f"{changelog.path} has no section for that version")


def latest_commit(upstream: Upstream, link: Link) -> Peeled | None:
    """That of the link's branch or tag; for a web page, of the default branch."""
    if link.kind == "link":
        return default_tip(upstream)
    if tag := upstream.tags.get(link.ref):
        return tag
    tip = upstream.branch(link.ref)
    return upstream.store.peel(tip) if tip else None


def _find(quote: str, changelog: ChangelogFile, named: Sequence[Section]) -> Entry | None:
    """An entry may stand twice, so the sections that the record names come first."""
    return changelog.find(quote, named) or changelog.find(quote, changelog.sections)


def _missing_quote(
    case: ReceiptCheck,
    quote: str,
    upstream: Upstream,
    changelogs: Sequence[ChangelogFile],
    commit: str,
) -> ReceiptResult | None:
    """A page may be ahead of git, unless git has the named version or is known to be up to date."""
    if any(changelog.mentions(quote) for changelog in changelogs):
        return None
    for changelog in changelogs:
        has_version = any(map(changelog.sections_for, case.versions))
        if has_version or (upstream.can_prove_absence and not case.versions):
            if fault := undecodable(quote, "".join(changelog.lines)):
                raise fault
            message = f'"{shorten(quote)}" is not in {changelog.path} at {commit}'
            return case.failed("quote-missing", message, "copy the words again").by_changelog()
    return None


def _as_whole(
    case: ReceiptCheck,
    index: SourceIndex,
    changelog: ChangelogFile,
    named: Sequence[Section],
    result: ReceiptResult,
) -> ReceiptResult:
    """The whole file stands for each named section that speaks of what the record does."""
    topic = Topic(case.record, own_names(index.name, index.source))
    backing: list[Entry] = []
    unbacked: dict[str, str] = {}
    for section in named:
        if entry := topic.entry_in(changelog, section):
            backing.append(entry)
        elif section.version:
            unbacked[section.version] = topic.hint(changelog, section)
    result = result._replace(unbacked=tuple(unbacked.items()))
    if not backing:
        result = result._replace(evidence=Evidence("file"))
        return _in_no_section(result, unbacked_section(_listed(named)))
    sections = [entry.section for entry in backing]
    result = _standing_for(
        sections, changelog, index.releases, _showing(backing[0].excerpt, result)
    )
    return _with_history(index, changelog, backing[0].excerpt.text, result)


def _as_entry(
    case: ReceiptCheck,
    index: SourceIndex,
    changelog: ChangelogFile,
    excerpt: Excerpt,
    result: ReceiptResult,
) -> ReceiptResult:
    """Lines belong to the version whose section they stand in; a quote narrows them."""
    releases = index.releases
    start, end = _cited_lines(excerpt)
    own = sections_of_lines(changelog.sections, start, end)
    if not own:
        why = f"the cited lines of {changelog.path} are under no version's heading"
        return _in_no_section(result, why)
    start = max(start, own[0].body)
    lines = changelog.lines[start - 1 : end]

    if sections := [section for section in own if section.released]:
        sections += changelog.repeating(lines)
        sections += backported_in(index, changelog, lines, sections[0].title)
        result = _standing_for(sections, changelog, releases, result)
        if start <= end:
            result = _with_history(
                index, changelog, changelog.entry_text(own[0], start, end), result
            )
        return _held_against_versions(case, releases, sections, [], result)
    if not case.link.commit:
        return _in_no_section(result, "the entry is not yet released")

    # Unreleased lines arrive with their change, so they stay evidence as any lines are.
    latest, since = _added_since(index.upstream, changelog)
    sections = [section for section in latest.repeating(lines) if section in since]
    result = result._replace(sections=_release_names(sections, latest, releases))
    # A preview may be tagged while its entries are still under "Unreleased".
    previews = descending_from(index, case.link.commit) - releases.stable
    names = [releases[preview].name for preview in previews]
    return _held_against_versions(case, releases, sections, names, result)


def _cited_lines(excerpt: Excerpt) -> tuple[int, int]:
    if not excerpt.quote:
        return excerpt.start, excerpt.start + len(excerpt.lines) - 1
    first, last = (excerpt.text.count("\n", 0, offset) for offset in excerpt.quote)
    return excerpt.start + first, excerpt.start + last


def _with_history(
    index: SourceIndex, changelog: ChangelogFile, entry: str, result: ReceiptResult
) -> ReceiptResult:
    """Add what may show that the entry's change was undone."""
    if not (result.sections and result.evidence):
        return result
    latest, _ = _added_since(index.upstream, changelog)
    evidence = result.evidence._replace(
        entry_changes=changes_named(index, entry),
        undone_in=undone_in(index, latest, entry, result.sections),
    )
    return result._replace(evidence=evidence)


def _held_against_versions(
    case: ReceiptCheck,
    releases: ReleaseList,
    sections: Sequence[Section],
    previews: Sequence[str],
    result: ReceiptResult,
) -> ReceiptResult:
    """Add `changelog-version`, if the receipt is cited for none of the entry's versions."""
    if not (case.versions and result.sections):
        return result
    if _names_one_of(case.versions, [*result.sections, *previews], releases):
        return result
    named = series(case.versions)
    message = f"the entry stands under {_listed(sections)}, and `versions` names only {named}"
    hint = "correct `versions`, or give the receipt its own `versions` or `role: context`"
    warning = case.record.problem("changelog-version", case.citation.line, message, hint)
    return result._replace(diagnostics=(*result.diagnostics, warning))


def _showing(excerpt: Excerpt, result: ReceiptResult, message: str | None = None) -> ReceiptResult:
    check = replace(result.check, excerpt=excerpt, message=message or result.check.message)
    return result._replace(check=check)


def _in_no_section(result: ReceiptResult, why: str) -> ReceiptResult:
    return result._replace(sections=(), why_no_section=why)


def _names_one_of(versions: Sequence[str], others: Sequence[str], releases: ReleaseList) -> bool:
    return any(is_same_release(releases, one, other) for one in versions for other in others)


def _added_since(
    upstream: Upstream, changelog: ChangelogFile
) -> tuple[ChangelogFile, list[Section]]:
    """The changelog on the default branch, and its sections for the versions released since."""
    if tip := default_tip(upstream):
        for latest in changelogs_in(upstream.store, tip.tree, changelog.path):
            older = {section.version for section in changelog.sections if section.released}
            return latest, [s for s in latest.sections if s.released and s.version not in older]
    return changelog, []


def _standing_for(
    sections: Sequence[Section],
    changelog: ChangelogFile,
    releases: ReleaseList,
    result: ReceiptResult,
) -> ReceiptResult:
    if not (found := _release_names(sections, changelog, releases)):
        why = f"no release is known to be the {_listed(sections)} of {changelog.path}"
        return _in_no_section(result, why)
    assert result.evidence
    return result._replace(sections=found, evidence=result.evidence._replace(sections=found))


def _release_names(
    sections: Sequence[Section], changelog: ChangelogFile, releases: ReleaseList
) -> tuple[str, ...]:
    names = (_release_name(section, changelog, releases) for section in sections)
    return tuple(dict.fromkeys(filter(None, names)))


def _release_name(section: Section, changelog: ChangelogFile, releases: ReleaseList) -> str | None:
    """Its version; where tags have several series, the tag of the package that it is about."""
    assert section.version
    named = [releases[index] for index in releases.named(section.version)]
    if not named:
        # The top section is often written before its release is made.
        is_top = section == next(each for each in changelog.sections if each.version)
        return section.version if section.dated or not is_top else None
    if len(releases.series) < 2:
        return section.version
    about = [each for each in releases.series if each and changelog.is_about(section, each)]
    if about or len(named) > 1:
        named = [release for release in named if release.series in (about or [""])]
    return named[0].name if named else None


def _named_sections(
    changelog: ChangelogFile, versions: Sequence[str], releases: ReleaseList
) -> list[Section]:
    spellings = list(versions)
    for version in versions:
        spellings += (releases[release].version for release in releases.named(version))
    found: list[Section] = []
    for spelling in spellings:
        found += changelog.sections_for(spelling)
    return [section for section in dict.fromkeys(found) if section.released]


def _latest(upstream: Upstream, link: Link) -> tuple[list[ChangelogFile], str]:
    """The changelogs that an unpinned link shows, and where they were read."""
    if not (commit := latest_commit(upstream, link)):
        raise upstream.why_unsure.with_traceback(None)
    path = link.path or upstream.source.changelog.path
    label = Snapshot(commit.tree, commit.commit).label
    return list(changelogs_in(upstream.store, commit.tree, path)), label


def _listed(sections: Sequence[Section]) -> str:
    return shorten(series(list(dict.fromkeys(section.version or "" for section in sections))))
