"""Receipts that cite a changelog: which versions' sections they stand for."""

from collections.abc import Sequence
from dataclasses import replace

from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.evidence.git.store import Peeled
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import series, shorten
from kbgen.records.config import Source
from kbgen.records.permalinks import Link
from kbgen.releases.changelog_presence import is_same_release
from kbgen.releases.presence import Evidence, descending_from
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Excerpt
from kbgen.tracking.changelogs import (
    ChangelogFile,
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


def check_latest(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    """One of the changelog's web pages, or an unpinned link to the whole file.

    Neither names a commit, but a released section says the same in any. Raises UnavailableError.
    """
    upstream, quote, versions = source_index.upstream, case.quote, case.versions
    changelogs, label = _latest(upstream, case.link)
    for changelog in changelogs:
        where = f"{changelog.path} at {label}"
        named = _named_sections(changelog, versions, source_index.releases)
        if quote:
            found = changelog.find(quote, named) or changelog.find(quote, changelog.sections)
            if not found:
                continue
            section, excerpt = found[0]
            message = f"the quote is under {section.version or 'the unreleased changes'} in {where}"
            result = case.verified(message, Evidence("file"), excerpt=excerpt).by_changelog()
            return _as_entry(case, source_index, changelog, excerpt, result)
        if named:
            message = f"{where} has a section for {_listed(named)}"
            result = case.verified(message, Evidence("file"), excerpt=changelog.opening(named[0]))
            return _standing_for(named, changelog, source_index.releases, result.by_changelog())

    # The page may be ahead of git, unless git has the named version or is known to be up to date.
    current = [
        each
        for each in changelogs
        if (any(map(each.sections_for, versions)) if versions else upstream.can_prove_absence)
    ]
    if quote and current and not any(each.mentions(quote) for each in changelogs):
        if fault := undecodable(quote, "".join(current[0].lines)):
            raise fault
        message = f'"{shorten(quote)}" is not in {current[0].path} at {label}'
        return case.failed("quote-missing", message, "copy the words again").by_changelog()
    wanted = "that has the quote" if quote else f"for {series(versions)}"
    raise UnavailableError(
        f"no changelog section {wanted} was found at {label}",
        "check `versions`, or cite the lines" if changelogs else _PATH_HINT,
    )


def add_sections(
    case: ReceiptCheck, source_index: SourceIndex, result: ReceiptResult
) -> ReceiptResult:
    """For a verified receipt that cites the changelog at a commit. Raises UnavailableError."""
    if not (result.evidence and (cited := result.evidence.cited)) or result.evidence.kind == "tree":
        return result
    if not (case.versions or result.check.excerpt):
        return result._replace(sections=())
    changelog = read_changelog(cited.path, source_index.store.text(cited.blob))
    named = _named_sections(changelog, case.versions, source_index.releases)
    excerpt = result.check.excerpt
    if case.link.kind == "file" and case.quote:
        found = changelog.find(case.quote, named) or changelog.find(case.quote, changelog.sections)
        if found and result.check.proof == "content":
            excerpt = found[0][1]
            result = result._replace(check=replace(result.check, excerpt=excerpt))
    if excerpt:
        return _as_entry(case, source_index, changelog, excerpt, result)
    message = f"{result.check.message}, and has a section for"
    unreleased = [s for s in changelog.sections if not s.released and s.body <= s.end]
    shown = [changelog.opening(section) for section in (*named, *unreleased)[:1]]
    if unreleased and not named:
        changelog, since = _added_since(source_index.upstream, changelog)
        named = _named_sections(changelog, case.versions, source_index.releases)
        named = [section for section in named if section in since[-1:]]
        message += " unreleased changes, whose next release was"
    if not named:
        why = f"{cited.path} has no section for that version"
        return result._replace(sections=(), why_no_section=why)
    check = replace(result.check, message=f"{message} {_listed(named)}", excerpt=shown[0])
    return _standing_for(named, changelog, source_index.releases, result._replace(check=check))


def _as_entry(
    case: ReceiptCheck,
    source_index: SourceIndex,
    changelog: ChangelogFile,
    excerpt: Excerpt,
    result: ReceiptResult,
) -> ReceiptResult:
    """Lines belong to the version whose section they stand in; a quote narrows them."""
    releases = source_index.releases
    start, end = excerpt.start, excerpt.start + len(excerpt.lines) - 1
    if excerpt.quote:
        start, end = (excerpt.start + excerpt.text.count("\n", 0, at) for at in excerpt.quote)
    own = sections_of_lines(changelog.sections, start, end)
    if not own:
        why = f"the cited lines of {changelog.path} are under no version's heading"
        return result._replace(sections=(), why_no_section=why)
    entry = changelog.lines[max(start, own[0].body) - 1 : end]
    expected: list[str] = []
    if sections := [section for section in own if section.released]:
        sections += changelog.repeating(entry)
        result = _standing_for(sections, changelog, releases, result)
    elif not case.link.commit:
        return result._replace(sections=(), why_no_section="the entry is not yet released")
    else:
        # Such lines arrive with their change, so they stay evidence as any lines are.
        changelog, since = _added_since(source_index.upstream, changelog)
        sections = [section for section in changelog.repeating(entry) if section in since]
        result = result._replace(sections=_release_names(sections, changelog, releases))
        # A preview may be tagged while its entries are still under "Unreleased".
        later = descending_from(source_index, case.link.commit) - releases.stable
        expected += (releases[index].name for index in later)
    expected += result.sections or ()
    if not case.versions or not result.sections or _names_one_of(case.versions, expected, releases):
        return result
    message = f"the entry stands under {_listed(sections)}, and `versions` names only "
    hint = "correct `versions`, or give the receipt its own `versions` or `role: context`"
    line = case.citation.line
    warning = case.record.problem("changelog-version", line, message + series(case.versions), hint)
    return result._replace(diagnostics=(*result.diagnostics, warning))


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
        return result._replace(sections=(), why_no_section=why)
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
    spellings = [*versions]
    spellings += (releases[i].version for each in versions for i in releases.named(each))
    found = (section for each in spellings for section in changelog.sections_for(each))
    return [section for section in dict.fromkeys(found) if section.released]


def latest_commit(upstream: Upstream, link: Link) -> Peeled | None:
    """That of the link's branch or tag; for a web page, of the default branch."""
    if link.kind == "link":
        return default_tip(upstream)
    tip = upstream.branch(link.ref)
    return upstream.tags.get(link.ref) or (upstream.store.peel(tip) if tip else None)


def _latest(upstream: Upstream, link: Link) -> tuple[list[ChangelogFile], str]:
    """The changelogs that an unpinned link shows, and where they were read."""
    if not (commit := latest_commit(upstream, link)):
        raise upstream.why_unsure.with_traceback(None)
    path = link.path or upstream.source.changelog.path
    label = Snapshot(commit.tree, commit.commit).label
    return list(changelogs_in(upstream.store, commit.tree, path)), label


def _listed(sections: Sequence[Section]) -> str:
    return shorten(series(list(dict.fromkeys(section.version or "" for section in sections))))
