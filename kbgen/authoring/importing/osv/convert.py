"""An advisory as a finding for each package that it affects."""

import datetime
import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from kbgen.authoring.ids import record_id
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.inputs import Input, unreadable
from kbgen.authoring.importing.osv.advisory import (
    Advisory,
    AffectedEntry,
    Event,
    ranges_of,
    read_advisory,
)
from kbgen.authoring.importing.osv.pairing import Fixes
from kbgen.authoring.importing.osv.ranges import Carried, carry
from kbgen.authoring.importing.osv.severity import severity_of
from kbgen.authoring.importing.osv.subjects import SourceFinder, Subject, subjects_of
from kbgen.authoring.importing.osv.wording import LOSSES, LossWording, consequence_of, title_of
from kbgen.authoring.importing.sources import Sources
from kbgen.authoring.importing.stamps import undated_revision
from kbgen.authoring.wording import some
from kbgen.phrasing import count, series
from kbgen.records.body import body_urls
from kbgen.records.config import web_address
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.forges import known_forge
from kbgen.records.models import Receipt
from kbgen.records.permalinks import FULL_ID, BadLinkError, Link, parse_link, repo_key
from kbgen.records.record import cited
from kbgen.records.yaml_reader import UnreadableError

# Each database's name and licence, by the prefix of its ids.
_DATABASES = {
    "PYSEC": ("Python Packaging Advisory Database", "CC BY 4.0"),
    "GHSA": ("GitHub Advisory Database", "CC BY 4.0"),
    "GO": ("Go Vulnerability Database", "CC BY 4.0"),
    "RUSTSEC": ("RustSec Advisory Database", None),
}
_MOST_REFERENCES = 100
"""Some advisories link to every vendor's notice. The rest are kept in `extra`."""


def read_findings(
    inputs: Iterable[Input], sources: Sources, problems: list[Diagnostic]
) -> list["AdvisoryFinding"]:
    """Also declares the sources that they need."""
    read: list[tuple[Input, Advisory, dict[Subject, list[AffectedEntry]]]] = []
    told: dict[Subject, list[tuple[Advisory, list[AffectedEntry]]]] = {}
    for item in inputs:
        try:
            advisory = read_advisory(item)
            subjects = subjects_of(advisory)
            _report_others(item, advisory, subjects, problems)
        except UnreadableError as error:
            problems.append(unreadable(item.path, error))
            continue
        read.append((item, advisory, subjects))
        for subject, entries in subjects.items():
            told.setdefault(subject, []).append((advisory, entries))
    finder = SourceFinder(sources)
    # Where packages share a repository, the plainest name goes first, and so owns the commits.
    in_turn = sorted(told, key=lambda subject: (not subject.package, len(subject.name), subject))
    keys = {subject: finder.place(subject, told[subject]) for subject in in_turn}
    if unlike := sorted(finder.unlike):
        sources.advice.append(
            f"{count(len(unlike), 'new source')} whose `repo` is not named as the package is: "
            f"check that it is the package's own ({some(unlike)})."
        )
    # The newest revision goes first, where the files hold several of one advisory.
    read.sort(key=lambda each: _moment(each[1].modified), reverse=True)
    findings = []
    for item, advisory, subjects in read:
        for subject in subjects:
            findings.append(
                AdvisoryFinding(item, advisory, subjects, subject, keys[subject], sources)
            )
    return findings


def _report_others(
    item: Input,
    advisory: Advisory,
    subjects: dict[Subject, list[AffectedEntry]],
    problems: list[Diagnostic],
) -> None:
    """Raises UnreadableError if there is nothing else."""
    taken = {entry.package for entries in subjects.values() for entry in entries}
    others = (entry.package for entry in advisory.affected if entry.package not in taken)
    names = sorted(
        {package.ecosystem.partition(":")[0] or "no ecosystem" for package in others if package}
    )
    line = item.lines.of("affected")
    hint = "kbgen reads those of language registries, and git ranges"
    if names and subjects:
        problems.append(
            item.problem(line, f"{advisory.id}'s packages of {some(names)} are left out", hint)
        )
    elif names:
        raise UnreadableError(line, f"{advisory.id} is only about packages of {some(names)}", hint)
    elif not subjects:
        raise UnreadableError(
            line, f"{advisory.id} names no package and no repository", "leave it out"
        )


class AdvisoryFinding:
    """What an advisory says of one subject. Pair its `fixes`, then ask for `converted`."""

    def __init__(
        self,
        item: Input,
        advisory: Advisory,
        subjects: dict[Subject, list[AffectedEntry]],
        subject: Subject,
        key: str,
        sources: Sources,
    ) -> None:
        self.item = item
        self.advisory = advisory
        self.subject = subject
        self.entries = subjects[subject]
        self.key = key
        self.sources = sources
        self.repos = sources.repos_of(self.key)
        self.name = advisory.id if len(subjects) == 1 else f"{advisory.id}-{self.key}"
        self.git_ranges = list(ranges_of(self.entries, "GIT"))
        self.version_ranges = list(ranges_of(self.entries, "ECOSYSTEM", "SEMVER"))
        self.carried = self.carry_versions()
        self.stated_fixes = self.fix_links()
        self.fixes = self.sort_commits()

    def converted(self) -> Converted:
        advisory = self.advisory
        identity = f"osv\n{advisory.id}\n{self.subject.type}\n{self.subject.name}"
        out = Converted(self.item, record_id(self.name), record_id(self.name))
        out.digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
        out.revision = self.revision()
        out.rests_on_history = self.fixes.was_read
        out.body = re.sub(r"\r\n?", "\n", advisory.details).replace("\0", "") + "\n"
        title = title_of(advisory)
        out.untitled = not title

        carried = self.carried
        commits = self.fixes.links()
        receipts, unused = self.receipts(commits)
        losses = self.losses()
        has_releases = self.subject.package or carried.fixed or carried.unlisted
        day = _day(advisory.published) or _day(advisory.modified)
        fields: dict[str, Any] = {
            "title": title or advisory.id,
            "source": self.key,
            "date": day,
            "date_note": day and not _day(advisory.published) and "The advisory's last change.",
            "channel": has_releases and "tagged-release",
            "half": "defect",
            "severity": severity_of(advisory, self.entries),
            "consequence": consequence_of(advisory, self.entries, carried, bool(commits)),
            "versions": tuple(carried.versions),
            "introduced": carried.introduced or self.start_in_git(),
            "fixed": self.fixes.entries(),
            "range_gaps": carried.gaps,
            "receipts": receipts,
            "not_reached": [loss.for_readers for loss in losses],
            "aliases": tuple(dict.fromkeys(filter(None, [advisory.id, *advisory.aliases]))),
            "credit": self.credit(),
        }
        if advisory.withdrawn:
            # A withdrawn record must be whole, and one that isn't must not be shown as current.
            is_whole = day and has_releases and (receipts or commits)
            fields["status"] = "withdrawn" if is_whole else "draft"
            fields["status_date"] = _day(advisory.withdrawn)
            fields["status_note"] = "The advisory was withdrawn by its database."
        else:
            # It is a third party's word, so a mistake in it is shown and stops no build.
            fields["status"] = "imported"
            out.advice = [loss.for_authors for loss in losses]
        out.fields = {name: value for name, value in fields.items() if value}
        out.extra = {"osv": self.rest(carried, unused)}
        return out

    def revision(self) -> str:
        """When it last changed. RustSec's files and Go's don't say, so their content must."""
        if _day(self.advisory.modified):
            return _moment(self.advisory.modified)
        return undated_revision(self.advisory.model_dump_json())

    def carry_versions(self) -> Carried:
        listed = [version for entry in self.entries for version in entry.versions]
        if self.subject.package:
            return carry(self.version_ranges, listed, self.subject.type)
        # A repository's list is made from its git range, and holds tags of any kind.
        carried = carry(self.version_ranges, [], self.subject.type)
        carried.unlisted += listed
        return carried

    def git_events(self, kind: str) -> list[str | None]:
        """The link to each such commit; "0" for the beginning, and None where there is no link."""
        found: list[str | None] = []
        for each in self.git_ranges:
            for event in each.events:
                if event.kind == kind and event.value == "0":
                    found.append("0")
                elif event.kind == kind:
                    found.append(self.commit_url(each.repo, event.value))
        return list(dict.fromkeys(found))

    def fix_links(self) -> list[str]:
        """The commits that the advisory calls fixes."""
        if self.git_ranges:
            return [url for url in self.git_events("fixed") if url and url != "0"]
        if not self.carried.fixed:
            return []
        named = [reference.url for reference in self.advisory.references if reference.type == "FIX"]
        links = filter(None, map(self.link, named))
        return list(
            dict.fromkeys(link.url for link in links if link.commit and link.kind == "commit")
        )

    def may_return(self) -> bool:
        """Whether a release may hold one range's fix, and be in the next range all the same."""
        if len(self.git_events("introduced")) > 1 or "returns" in self.carried.losses:
            return True
        if any(_starts(each.events) > 1 for each in self.git_ranges):
            return True
        starts = sum(_starts(each.events) for each in self.version_ranges)
        return "unordered" in self.carried.losses and starts > 1

    def sort_commits(self) -> Fixes:
        fixes = Fixes(self.key, self.carried.fixed, [], [])
        if self.may_return():
            return fixes
        references = [reference.url for reference in self.advisory.references]
        seen = set()
        for url in (*self.stated_fixes, *references):
            link = self.link(url)
            if not link or link.kind != "commit" or cited(link) in seen:
                continue
            seen.add(cited(link))
            if url in self.stated_fixes and self.is_own(url):
                fixes.commits.append(link)
            elif link.source == self.key:
                fixes.candidates.append(link)
        return fixes

    def start_in_git(self) -> str | None:
        starts = self.git_events("introduced")
        if len(starts) != 1 or self.version_ranges or self.may_return():
            return None
        start = starts[0]
        return start if start == "0" or (start and self.is_own(start)) else None

    def losses(self) -> list[LossWording]:
        lost: set[str] = set(self.carried.losses)
        if self.may_return() and any(map(self.is_own, self.stated_fixes)):
            lost.add("returns")
        elif not set(self.git_events("fixed")) <= set(self.fixes.links()):
            lost.add("foreign")
        return [wording for name, wording in LOSSES.items() if name in lost]

    def commit_url(self, repo: str, commit: str) -> str | None:
        home = web_address(repo)
        if not home or not FULL_ID.fullmatch(commit.lower()):
            return None
        source = self.sources.config.sources.get(self.sources.repos.get(repo_key(home), ""))
        forge = known_forge(home, source.forge if source else None)
        return f"{home}/{forge.commit.format(commit=commit.lower())}" if forge else None

    def link(self, url: str) -> Link | None:
        with suppress(BadLinkError, ValidationError):
            return parse_link(Receipt(url=url).url, self.repos)
        return None

    def is_own(self, url: str) -> bool:
        """Of the sources that share a repository, only the first owns its commits.

        Its tags may number only that one's releases. So the others take a commit only where the
        history shows that their fixed version is the first to hold it.
        """
        link = self.link(url)
        if not link or not link.home:
            return False
        return self.sources.repos.get(repo_key(link.home)) == self.key

    def original(self) -> str | None:
        name = self.advisory.id
        own = (r.url for r in self.advisory.references if r.type == "ADVISORY" and name in r.url)
        if url := next((url for url in own if self.link(url)), None):
            return url
        # OSV keeps ids that start with x_ for databases that it doesn't collect.
        is_public = re.fullmatch(r"[A-Z][A-Za-z]*-[\w:.-]+", name, re.A)
        return f"https://osv.dev/vulnerability/{name}" if is_public else None

    def credit(self) -> dict[str, str]:
        advisory = self.advisory
        name, terms = _DATABASES.get(advisory.id.partition("-")[0], (None, None))
        name = f"{name}, {advisory.id}" if name else advisory.id
        if people := list(dict.fromkeys(person.name for person in advisory.credits)):
            name += f", which credits {series(people)}"
        stated = advisory.database_specific.get("license")
        terms = stated.strip() if isinstance(stated, str) else terms
        credit = {"name": name, "url": self.original(), "license": terms}
        return {field: value for field, value in credit.items() if value}

    def receipts(self, fixed: list[str]) -> tuple[list[Any], list[str]]:
        """Every link is context, since none is said to show the defect; and those left out."""
        seen = {cited(link) for link in map(self.link, fixed) if link}
        in_body = [url for _, url in body_urls(self.advisory.details, 1)]
        references = [reference.url for reference in self.advisory.references]
        receipts: list[Any] = []
        unused = []
        for url in dict.fromkeys(
            filter(None, [self.original(), *self.stated_fixes, *in_body, *references])
        ):
            link = self.link(url)
            if link and cited(link) in seen:
                continue
            is_needed = link and link.kind != "link" and url in in_body
            if link and (is_needed or (not link.unpinned and len(receipts) < _MOST_REFERENCES)):
                seen.add(cited(link))
                receipts.append(
                    link.url if link.kind == "link" else {"url": link.url, "role": "context"}
                )
            else:
                unused.append(url)
        return receipts, [url for url in unused if url in references]

    def rest(self, carried: Carried, unused: list[str]) -> dict[str, Any]:
        """What no field of a record holds in full, as the advisory has it."""
        taken = ("details", "summary", "aliases", "affected", "references")
        rest = {name: value for name, value in self.item.fields.items() if name not in taken}
        rest["affected"] = [_written(entry, set(carried.unlisted)) for entry in self.entries]
        return rest | ({"references": unused} if unused else {})


def _starts(events: Iterable[Event]) -> int:
    return sum(event.kind == "introduced" for event in events)


def _written(entry: AffectedEntry, unlisted: set[str]) -> dict[str, Any]:
    """Less the versions that its ranges imply, which may be thousands."""
    written = entry.model_dump(mode="json", exclude_defaults=True)
    for each in written.get("ranges", ()):
        each["events"] = tuple({event["kind"]: event["value"]} for event in each["events"])
    written["versions"] = tuple(version for version in entry.versions if version in unlisted)
    return {name: value for name, value in written.items() if value}


def _time(text: str) -> datetime.datetime | None:
    with suppress(ValueError, OverflowError):
        time = datetime.datetime.fromisoformat(text.upper())
        return time.astimezone(datetime.UTC) if time.tzinfo else time
    return None


def _day(text: str) -> datetime.date | None:
    # Go's database writes the year 1 where it has no date.
    return time.date() if (time := _time(text)) and time.year > 1970 else None


def _moment(text: str) -> str:
    """Spelt so that the later of two sorts last."""
    time = _time(text) or datetime.datetime.min
    return f"{time.replace(tzinfo=None).isoformat(timespec='microseconds')}Z"
