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
from kbgen.authoring.importing.osv.ranges import Carried, Versions, carry
from kbgen.authoring.importing.osv.severity import severity_of
from kbgen.authoring.importing.osv.subjects import SourceFinder, Subject, subjects_of
from kbgen.authoring.importing.osv.wording import LOSSES, consequence_of, title_of
from kbgen.authoring.importing.sources import Sources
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


def convert_advisories(
    inputs: Iterable[Input], sources: Sources, problems: list[Diagnostic]
) -> list[Converted]:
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
    released = {
        subject: Versions(
            subject.type, (v for _, entries in pairs for e in entries for v in e.versions)
        )
        for subject, pairs in told.items()
    }
    if unlike := sorted(finder.unlike):
        sources.advice.append(
            f"{count(len(unlike), 'new source')} whose `repo` is not named as the package is: "
            f"check that it is the package's own ({some(unlike)})."
        )
    # The newest revision goes first, where the files hold several of one advisory.
    read.sort(key=lambda each: _moment(each[1].modified), reverse=True)
    return [
        _Finding(item, advisory, entries, keys[subject], sources).converted(
            subject, released[subject], len(subjects)
        )
        for item, advisory, subjects in read
        for subject, entries in subjects.items()
    ]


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
    line, hint = (
        item.lines.of("affected"),
        "kbgen reads those of language registries, and git ranges",
    )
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


class _Finding:
    def __init__(
        self,
        item: Input,
        advisory: Advisory,
        entries: list[AffectedEntry],
        key: str,
        sources: Sources,
    ) -> None:
        self.item, self.advisory, self.entries = item, advisory, entries
        self.key, self.sources = key, sources
        self.losses: set[str] = set()
        self.spare_links: list[str] = []
        """Commits that the advisory calls fixes, and that `fixed` can't hold."""

    def converted(self, subject: Subject, released: Versions, subjects: int) -> Converted:
        advisory = self.advisory
        name = advisory.id if subjects == 1 else f"{advisory.id}-{self.key}"
        identity = f"osv\n{advisory.id}\n{subject.type}\n{subject.name}"
        out = Converted(self.item, record_id(name), record_id(name))
        out.digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
        out.revision = _moment(advisory.modified)
        out.body = re.sub(r"\r\n?", "\n", advisory.details).replace("\0", "") + "\n"
        title = title_of(advisory)
        out.untitled = not title

        carried = self.versions(subject, released)
        start, commits = self.commits(carried)
        fixed = [*commits, *carried.fixed]
        receipts, unused = self.receipts(fixed)
        has_releases = subject.package or carried.fixed or carried.unlisted
        day = _day(advisory.published) or _day(advisory.modified)
        fields: dict[str, Any] = {
            "title": title or advisory.id,
            "source": self.key,
            "date": day,
            "date_note": day and not _day(advisory.published) and "The advisory's last change.",
            "channel": has_releases and "tagged-release",
            "half": "defect",
            "severity": severity_of(advisory, self.entries),
            "consequence": consequence_of(self.entries, carried, bool(commits)),
            "versions": tuple(carried.versions),
            "introduced": carried.introduced or start,
            "fixed": fixed,
            "receipts": receipts,
            "not_reached": [LOSSES[loss].for_readers for loss in LOSSES if loss in self.losses],
            "aliases": tuple(dict.fromkeys(filter(None, [advisory.id, *advisory.aliases]))),
            "credit": self.credit(),
        }
        if advisory.withdrawn:
            # A withdrawn record must be whole, and one that isn't must not be shown as current.
            fields["status"] = (
                "withdrawn" if day and has_releases and (receipts or commits) else "draft"
            )
            fields["status_date"] = _day(advisory.withdrawn)
            fields["status_note"] = "The advisory was withdrawn by its database."
        else:
            out.advice = [LOSSES[loss].for_authors for loss in LOSSES if loss in self.losses]
        out.fields = {name: value for name, value in fields.items() if value}
        out.extra = {"osv": self.rest(carried, unused)}
        return out

    def versions(self, subject: Subject, released: Versions) -> Carried:
        ranges = list(ranges_of(self.entries, "ECOSYSTEM", "SEMVER"))
        listed = [version for entry in self.entries for version in entry.versions]
        # A repository's list is made from its git range, and holds tags of any kind.
        carried = carry(ranges, listed if subject.package else [], released)
        carried.unlisted += [] if subject.package else listed
        self.losses |= carried.losses
        return carried

    def commits(self, carried: Carried) -> tuple[str | None, list[str]]:
        """The start, if only git says where it is, and the fixes."""
        ranges = list(ranges_of(self.entries, "GIT"))
        starts: set[str | None] = set()
        fixes = []
        for each in ranges:
            for event in each.events:
                url = "0" if event.value == "0" else self.commit_url(each.repo, event.value)
                if event.kind == "introduced":
                    starts.add(url)
                elif event.kind == "fixed" and url and url != "0":
                    fixes.append(url)
                elif event.kind == "fixed":
                    self.losses.add("foreign")
        if not ranges and carried.fixed:
            named = (self.link(r.url) for r in self.advisory.references if r.type == "FIX")
            fixes = [link.url for link in named if link and link.commit and link.kind == "commit"]
        fixes = list(dict.fromkeys(fixes))
        own = [url for url in fixes if self.is_own(url)]
        versions = [e for r in ranges_of(self.entries, "ECOSYSTEM", "SEMVER") for e in r.events]
        # A release may hold one range's fix, and be in the next range all the same.
        may_return = (
            len(starts) > 1
            or any(_starts(each.events) > 1 for each in ranges)
            or "returns" in carried.losses
            or ("unordered" in carried.losses and _starts(versions) > 1)
        )
        if may_return and own:
            self.losses.add("returns")
            own = []
        elif ranges and len(own) < len(fixes):
            self.losses.add("foreign")
        self.spare_links = [url for url in fixes if url not in own]
        start = next(iter(starts)) if len(starts) == 1 and not versions and not may_return else None
        return start if start == "0" or (start and self.is_own(start)) else None, own

    def commit_url(self, repo: str, commit: str) -> str | None:
        home = web_address(repo)
        if not home or not FULL_ID.fullmatch(commit.lower()):
            return None
        source = self.sources.config.sources.get(self.sources.repos.get(repo_key(home), ""))
        forge = known_forge(home, source.forge if source else None)
        return f"{home}/{forge.commit.format(commit=commit.lower())}" if forge else None

    def link(self, url: str) -> Link | None:
        with suppress(BadLinkError, ValidationError):
            return parse_link(Receipt(url=url).url, self.sources.repos)
        return None

    def is_own(self, url: str) -> bool:
        """Of the sources that share a repository, only the first owns its commits.

        Its tags may number only that one's releases, and a commit would clear the wrong versions
        of the others.
        """
        return bool((link := self.link(url)) and link.source == self.key)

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
            filter(None, [self.original(), *self.spare_links, *in_body, *references])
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
