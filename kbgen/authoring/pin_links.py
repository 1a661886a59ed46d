"""`kbgen pin`: full commit ids in the place of names that can move."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit
from kbgen.authoring.pin_releases import Recorder, release_named, releases_of
from kbgen.authoring.pin_results import Pinning, PinResult, PinState, start_pinning
from kbgen.authoring.resolve_ref import RefError, as_of, pinned_url, resolve_link
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream, open_upstreams
from kbgen.records.base import Base
from kbgen.records.body import body_urls, urls_in
from kbgen.records.config import CONFIG_NAME
from kbgen.records.frontmatter import split
from kbgen.records.permalinks import BadLinkError, Link, declared_repos, parse_link
from kbgen.records.prose import prose_fields
from kbgen.records.record import Record
from kbgen.records.scalars import field_name
from kbgen.records.yaml_reader import Location, parse_yaml


class _Written(NamedTuple):
    """A link, and where its address stands: in a field, or else on a line of the body."""

    link: Link
    line: int
    location: Location | None = None
    value: str = ""


def plan_pins(base: Base, options: Options, releases: Sequence[str] = ()) -> Pinning:
    """Pin the selected records' links and releases; given `releases`, those alone."""
    require_settings(base)
    plan = Pinning() if releases else start_pinning(base)
    # For each release: whether it is an error if nothing is found to record.
    wanted: dict[tuple[str, str], bool] = {release_named(base, r): True for r in releases}
    records = [r for r in base.records if r.meta.status != "withdrawn" and not releases]
    for record in records:
        for key, required in releases_of(base, record):
            wanted[key] = wanted.get(key, False) or required
    repos = declared_repos(base.config)
    links = {r: [c.link for c in (*r.citations, *r.range_citations)] for r in records}
    loose = [record for record in records if any(map(_is_loose, links[record]))]
    names = {link.source for r in loose for link in links[r] if link.source and _is_loose(link)}

    with open_upstreams(base.config, names | {name for name, _ in wanted}, options) as upstreams:
        for record in loose:
            options.progress(f"Pinning {record.file}")
            _pin_record(plan, base, record, repos, upstreams, wanted)
        recorder = Recorder(base)
        for (name, version), required in wanted.items():
            recorder.record(upstreams[name], version, required)
    plan.outcomes += recorder.outcomes
    plan.edits = [edit for edit in (recorder.settings, *plan.edits) if edit.changes]
    return plan


def _is_loose(link: Link) -> bool:
    return link.traits.names_commit and not link.commit


def _pin_record(
    plan: Pinning,
    base: Base,
    record: Record,
    repos: Mapping[str, str],
    upstreams: Mapping[str, Upstream],
    wanted: dict[tuple[str, str], bool],
) -> None:
    edit = Edit.of(base.root, record.file)
    written = list(_loose_links(record, edit.text, repos))
    urls: dict[str, str | None] = {}
    outcomes = []
    for link, line, _, _ in written:
        if link.url in urls:
            continue
        urls[link.url] = None
        try:
            if not link.source or link.source not in upstreams:
                hint = f"declare it under `sources` in {CONFIG_NAME}, or in a source's `aliases`"
                raise UnavailableError(f"{link.home} is not a declared source", hint)
            urls[link.url], state, message = _pin_link(record, link, upstreams[link.source], wanted)
            outcomes.append(PinResult(state, record.file, line, message))
        except (UnavailableError, RefError) as error:
            state = "error" if isinstance(error, RefError) else "unchecked"
            message = f"{link.path or link.ref} is left as it is: {error.reason}"
            outcomes.append(PinResult(state, record.file, line, message, error.hint))
    try:
        changes = {old: new for old, new in urls.items() if new}
        plan.edits.append(edit.to(_rewritten(edit.text, written, changes)))
    except yaml_edit.UnsafeEditError as error:
        outcomes = [PinResult("error", record.file, 1, str(error), "pin its links by hand")]
    plan.outcomes += outcomes


def _pin_link(
    record: Record, link: Link, upstream: Upstream, wanted: dict[tuple[str, str], bool]
) -> tuple[str, PinState, str]:
    found, path = resolve_link(upstream, link)
    what = f"{path} at {found.name}" if path else found.name
    if found.kind != "branch":
        if found.kind == "release" and re.search(r"\d\.\d", found.name):
            wanted.setdefault((upstream.name, found.name), False)
        url = pinned_url(link, found.name, found.commit, path)
        return url, "pinned", f"{what} is {found.commit[:12]}"
    if not (day := record.meta.date):
        raise RefError("a branch is resolved as of the record's `date`, and it has none", "add it")
    commit = as_of(upstream, found, day)
    if not upstream.store.lookup(upstream.locate(commit).snapshot.tree, path):
        reason = f"on {day}, `{found.name}` was at {commit[:7]}, which has no such path"
        raise RefError(reason, "cite the commit that you read, with `kbgen cite`")
    message = f"{what} was about {commit[:12]} on {day}: check that it is what was read"
    return pinned_url(link, found.name, commit, path), "estimate", message


def _loose_links(record: Record, text: str, repos: Mapping[str, str]) -> Iterator[_Written]:
    parts = split(text)
    document = parse_yaml(parts.front, parts.front_line)
    prose = {(field.name, field.text) for field in prose_fields(record.meta, record.lines)}
    places: list[tuple[str, int, Location | None, str]] = []
    for at, value in _texts((), document.data):
        top, *_ = names = [field_name(step) for step in at if isinstance(step, str)]
        if top in ("receipts", "introduced", "fixed") and names[1:] in ([], ["url"]):
            places.append((value.strip().strip("<>"), document.lines.of(*at), at, value))
        elif names[1:] in ([], ["note"]) and (top, value.strip()) in prose:
            places += [(url, document.lines.of(*at), at, value) for _, url in body_urls(value, 0)]
    places += [(url, line, None, "") for line, url in body_urls(parts.body, parts.body_line)]
    for url, line, location, value in places:
        with suppress(BadLinkError):
            if _is_loose(link := parse_link(url, repos)):
                yield _Written(link, line, location, value)


def _texts(at: Location, value: Any) -> Iterator[tuple[Location, str]]:
    if isinstance(value, str):
        yield at, value
    else:
        for step, inner in enumerate(value) if isinstance(value, list) else value.items():
            yield from _texts((*at, step), inner)


def _rewritten(text: str, written: list[_Written], urls: Mapping[str, str]) -> str:
    written = [place for place in written if place.link.url in urls]
    before = [url for _, url in body_urls(split(text).body, 1)]
    rows = text.split("\n")
    for line in {place.line for place in written if place.location is None}:
        rows[line - 1] = _with_urls(rows[line - 1], urls)
    text = "\n".join(rows)
    if [url for _, url in body_urls(split(text).body, 1)] != [urls.get(u, u) for u in before]:
        raise yaml_edit.UnsafeEditError(("the body",))
    values = {
        location: value.replace(link.url, urls[link.url])
        if value.strip().strip("<>") == link.url
        else _with_urls(value, urls)
        for link, _, location, value in written
        if location
    }
    return yaml_edit.in_front_matter(text, yaml_edit.replace, values)


def _with_urls(row: str, urls: Mapping[str, str]) -> str:
    pieces = re.split("(`[^`]*`)", row)
    for index, piece in enumerate(pieces):
        is_command = index % 2 and piece[1:-1] not in urls
        for found in [] if is_command else reversed(list(urls_in(piece))):
            piece = piece[: found.start()] + urls.get(found[0], found[0]) + piece[found.end() :]
        pieces[index] = piece
    return "".join(pieces)
