"""`kbgen pin`: full commit ids in the place of names that can move."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit
from kbgen.authoring.link_edits import WrittenLink, with_new_links, written_links
from kbgen.authoring.pin_releases import PinRecorder, release_named, releases_to_pin
from kbgen.authoring.pin_results import Pinning, PinResult, start_pinning
from kbgen.authoring.resolve_ref import RefError, Resolved, as_of, pinned_url, resolve_link
from kbgen.evidence.blob_text import decode
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream, open_upstreams
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.permalinks import Link, declared_repos
from kbgen.records.record import Record
from kbgen.tracking.quotes import RenderedText

_LOOKS_LIKE_A_VERSION = re.compile(r"\d\.\d")
# A finding is often dated by the change that it is about, and written up within the week.
_LATER_READING_SECONDS = 7 * 24 * 3600

WantedReleases = dict[tuple[str, str], bool]
"""By source and version: whether it is an error if nothing is found to record."""


def plan_pins(base: Base, options: Options, releases: Sequence[str] = ()) -> Pinning:
    """Pin the selected records' links and releases; given `releases`, those alone."""
    wanted: WantedReleases = {}
    records = []
    if releases:
        require_settings(base)
        plan = Pinning()
        wanted = {release_named(base, name): True for name in releases}
    else:
        plan = start_pinning(base)
        records = [record for record in base.records if record.meta.status != "withdrawn"]
    for record in records:
        for release, required in releases_to_pin(base, record):
            wanted[release] = wanted.get(release, False) or required

    sources = {source for source, _ in wanted}
    for record in records:
        sources.update(link.source for link in _loose_links(record) if link.source)
    recorder = PinRecorder(base)
    with open_upstreams(base.config, sources, options) as upstreams:
        pinner = _LinkPinner(base, upstreams, plan, wanted)
        for record in filter(_loose_links, records):
            options.progress(f"Pinning {record.file}")
            pinner.pin_record(record)
        for (source, version), required in wanted.items():
            recorder.record(upstreams[source], version, required)

    plan.outcomes += recorder.outcomes
    # kbgen.yml goes first: once a link is rewritten, nothing else recalls the tag that it was at.
    plan.edits = [edit for edit in (recorder.settings, *plan.edits) if edit.changes]
    return plan


def _loose_links(record: Record) -> list[Link]:
    links = (citation.link for citation in (*record.citations, *record.range_citations))
    return list(filter(_is_loose, links))


def _is_loose(link: Link) -> bool:
    return link.traits.names_commit and not link.commit


def _quotes_of(record: Record, link: Link) -> list[str]:
    receipts = (each.receipt for each in record.citations if each.link.url == link.url)
    return [receipt.quote for receipt in receipts if receipt.quote]


def _first_with_quotes(
    upstream: Upstream, branch: Resolved, estimate: str, path: str, quotes: Sequence[str]
) -> str | None:
    """If the file lacks a quote at the estimated commit, the first soon after that has them all."""
    if not quotes:
        return None
    history, store = upstream.history, upstream.store
    since = takewhile(lambda commit: commit != estimate, history.first_parents(branch.commit))
    later = list(since)[::-1]
    end = history.time[later[0]] + _LATER_READING_SECONDS if later else 0
    first_commit_of: dict[str, str] = {}
    for commit in (estimate, *takewhile(lambda commit: history.time[commit] <= end, later)):
        entry = store.lookup(upstream.locate(commit).snapshot.tree, path)
        if entry and entry.is_file:
            first_commit_of.setdefault(entry.oid, commit)
    store.require(first_commit_of)
    for blob, commit in first_commit_of.items():
        text = RenderedText(decode(store.text(blob).data))
        if all(map(text.has, quotes)):
            return None if commit == estimate else commit
    return None


class _LinkPinner:
    """Adds each record's edit and outcomes to `plan`, and the releases that it met to `wanted`."""

    def __init__(
        self, base: Base, upstreams: Mapping[str, Upstream], plan: Pinning, wanted: WantedReleases
    ) -> None:
        self._base = base
        self._repos = declared_repos(base.config)
        self._upstreams = upstreams
        self._plan = plan
        self._wanted = wanted

    def pin_record(self, record: Record) -> None:
        edit = Edit.of(self._base.root, record.file)
        tried: dict[str, str | None] = {}
        new_urls: dict[WrittenLink, str] = {}
        outcomes = []
        for written in written_links(record, edit.text, self._repos):
            url = written.link.url
            if not _is_loose(written.link):
                continue
            if url not in tried:
                tried[url], outcome = self._try_to_pin(record, written)
                outcomes.append(outcome)
            if pinned := tried[url]:
                new_urls[written] = pinned
        try:
            self._plan.edits.append(edit.to(with_new_links(edit.text, new_urls)))
        except yaml_edit.UnsafeEditError as error:
            outcomes = [PinResult("error", record.file, 1, str(error), "pin its links by hand")]
        self._plan.outcomes += outcomes

    def _try_to_pin(self, record: Record, written: WrittenLink) -> tuple[str | None, PinResult]:
        link, line = written.link, written.line
        left = f"{link.path or link.ref} is left as it is"
        try:
            return self._pin(record, link, line)
        except RefError as error:
            return None, PinResult(
                "error", record.file, line, f"{left}: {error.reason}", error.hint
            )
        except UnavailableError as fault:
            message = f"{left}: {fault.reason}"
            return None, PinResult("unchecked", record.file, line, message, fault.hint)

    def _pin(self, record: Record, link: Link, line: int) -> tuple[str, PinResult]:
        upstream = self._upstreams.get(link.source or "")
        if not upstream:
            hint = f"declare it under `sources` in {CONFIG_NAME}, or in a source's `aliases`"
            raise UnavailableError(f"{link.home} is not a declared source", hint)
        found, path = resolve_link(upstream, link)
        what = f"{path} at {found.name}" if path else found.name
        if found.kind == "release" and _LOOKS_LIKE_A_VERSION.search(found.name):
            self._wanted.setdefault((upstream.name, found.name), False)
        if found.kind != "branch":
            outcome = PinResult("pinned", record.file, line, f"{what} is {found.commit[:12]}")
            return pinned_url(link, found.name, found.commit, path), outcome

        day = record.meta.date
        if not day:
            reason = "a branch is resolved as of the record's `date`, and it has none"
            raise RefError(reason, "add it")
        commit = as_of(upstream, found, day)
        if later := _first_with_quotes(upstream, found, commit, path, _quotes_of(record, link)):
            message = f"{what} lacked the quote on {day}, and first has it at {later[:12]}"
            outcome = PinResult("estimate", record.file, line, message, "check the record's `date`")
            return pinned_url(link, found.name, later, path), outcome
        if not upstream.store.lookup(upstream.locate(commit).snapshot.tree, path):
            reason = f"on {day}, `{found.name}` was at {commit[:7]}, which has no such path"
            raise RefError(reason, "cite the commit that you read, with `kbgen cite`")
        message = f"{what} was about {commit[:12]} on {day}: check that it is what was read"
        outcome = PinResult("estimate", record.file, line, message)
        return pinned_url(link, found.name, commit, path), outcome
