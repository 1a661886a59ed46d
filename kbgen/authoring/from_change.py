"""`kbgen new --from`: the fields of a finding that a change upstream decides."""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote as escape

from kbgen.authoring.citing.citer import CiteDefaults, Citer, address_in, refusing
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import series
from kbgen.pipeline.changes import release_named, require_history
from kbgen.pipeline.run import Run, with_these_sources
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.dates import spell
from kbgen.records.models import Channel
from kbgen.records.permalinks import SHORT_ID
from kbgen.releases.answers import Evidence
from kbgen.releases.change_standing import standing_of
from kbgen.releases.change_window import ChangeWindow
from kbgen.releases.landings import Landing, Landings
from kbgen.releases.pull_requests import pull_evidence
from kbgen.releases.ranges import label
from kbgen.releases.release_list import day_of
from kbgen.releases.source_index import SourceIndex

_FORMS = "give a commit's id, a pull request as '#NUMBER', a version, or a link to one of those"


@dataclass(slots=True)
class ChangeFields:
    title: str
    """Upstream's own words for the change."""
    fields: dict[str, Any]
    notes: list[str] = field(default_factory=list)


class _Wanted(NamedTuple):
    kind: str
    """`commit`, `pull` or `tag`, as for a link."""
    name: str
    sources: list[str]
    """Where to look. A commit's id is enough to tell its source."""


def fields_from_change(
    base: Base, change: str, source: str | None, day: date | None, options: Options
) -> ChangeFields:
    """The finding speaks for `day`; by default, the day when the change reached its channel."""
    citer = Citer(base, CiteDefaults(source=source), options)
    wanted = _read(citer, change.strip())

    def work(run: Run) -> ChangeFields:
        if wanted.kind == "commit":
            index, commit = _find_commit(run, wanted.name)
            return _of_commit(run, citer, index, Evidence("commit", commit), day)
        (index,) = run.sources.values()
        require_history(index)
        if wanted.kind == "tag":
            return _of_release(citer, index, wanted.name)
        return _of_pull(run, citer, index, int(wanted.name), day)

    with refusing():
        return with_these_sources(base, wanted.sources, (), options, work)


def _read(citer: Citer, change: str) -> _Wanted:
    if url := address_in(change) or citer.pull_url(change):
        link = citer.link(url)
        if not link.traits.is_change:
            raise KbgenError("that link is not of a commit, a pull request or a release", _FORMS)
        if not link.source:
            hint = f"add it under `sources` in {CONFIG_NAME}"
            raise KbgenError(f"{link.home} is not a declared source, so it is never fetched", hint)
        return _Wanted(link.kind, link.ref, [link.source])

    if change.isdigit() and len(change) < 7:
        raise KbgenError(f"{change} could be several things", f"a pull request is '#{change}'")
    if SHORT_ID.fullmatch(change.lower()):
        sources = citer.base.config.sources
        if len(sources) > 1 and not citer.scope.source:
            names = [name for name in sources if sources[name].repo]
            return _Wanted("commit", change.lower(), names)
        return _Wanted("commit", change.lower(), [citer.source()])
    if re.search(r"\d", change):
        return _Wanted("tag", change, [citer.source()])
    raise KbgenError(f"`{change}` is not a commit, a pull request or a version", _FORMS)


def _find_commit(run: Run, prefix: str) -> tuple[SourceIndex, str]:
    found = []
    unread = []
    for name, index in run.sources.items():
        try:
            require_history(index)
            found += [(index, commit) for commit in index.upstream.history.starting_with(prefix)]
        except UnavailableError as fault:
            unread.append(f"{name} could not be read: {fault.reason}")
    if len(found) > 1:
        places = series([f"{commit[:12]} of {index.name}" for index, commit in found])
        raise KbgenError(f"{prefix} fits {places}", "give more of its id, or --source")
    if not found:
        raise KbgenError(
            "; ".join([f"no commit {prefix} was found on a branch or tag", *unread]),
            "`kbgen changes` lists the commits",
        )
    return found[0]


def _of_pull(
    run: Run, citer: Citer, index: SourceIndex, number: int, day: date | None
) -> ChangeFields:
    if evidence := pull_evidence(index, number):
        made = _of_commit(run, citer, index, evidence, day)
        made.fields["receipts"] = [citer.pull_url(f"#{number}", index.name)]
        return made
    # It was merged into a branch that was itself merged. Only its commit can be checked.
    for landing in Landings(index).all.values():
        if landing.pull == number:
            return _of_commit(run, citer, index, landing.evidence, day)
    raise KbgenError(
        f"no commit of {index.name} says that it merged pull request {number}",
        "if it was merged by rebase, give one of its commits",
    )


def _of_commit(
    run: Run, citer: Citer, index: SourceIndex, evidence: Evidence, day: date | None
) -> ChangeFields:
    releases, commit = index.releases, evidence.commit
    assert commit
    landings = Landings(index)
    landing = landings.of(commit)
    if not landing or landing.commit != commit:
        landing = Landing(commit, None, ())
    end = ChangeWindow(until=day).end_time(releases)
    arrival = landings.arrival(landing)
    if day and arrival > end:
        message = f"commit {commit[:12]} is from {spell(day_of(arrival))}, after {spell(day)}"
        raise KbgenError(message, "give a later --date, or none")
    place = partial(standing_of, index, time=end, at_release=None)
    (standing,) = run.each("Placing the change in releases", place, [evidence])

    url = citer.commit_url(citer.home_of(index.name), commit)
    fields = {"source": index.name, "receipts": [url], "date": str(day_of(arrival))}
    made = ChangeFields(landings.title(landing), fields)
    if standing.channel:
        made.fields["channel"] = standing.channel
    firsts = {"tagged-release": standing.first_stable, "preview-or-beta": standing.first_preview}
    if (first := firsts.get(standing.channel or "")) is not None:
        made.fields |= _release_fields(index, first)

    if standing.reverted_by:
        made.notes.append(f"the change was reverted by {standing.reverted_by[:12]}")
    if standing.doubt:
        made.notes.append(f"its channel can't be told: {standing.doubt}")
    elif not standing.channel and not standing.reverted_by:
        made.notes.append("it is in no release, and not on the default branch")
    return made


def _of_release(citer: Citer, index: SourceIndex, name: str) -> ChangeFields:
    position = release_named(index, name)
    release = index.releases[position]
    if position not in index.releases.tagged:
        raise KbgenError(f"{name} has no tag to cite", "use `kbgen new --version`, then `cite`")
    home = citer.home_of(index.name)
    url = f"{home}/{citer.forge_at(home).tag.format(tag=escape(release.name))}"
    fields = {"source": index.name, "receipts": [url], **_release_fields(index, position)}
    return ChangeFields(f"{index.source.label or index.name} {release.version}", fields)


def _release_fields(index: SourceIndex, position: int) -> dict[str, Any]:
    release = index.releases.infos[position]
    channel: Channel = "tagged-release" if release.kind == "stable" else "preview-or-beta"
    fields: dict[str, Any] = {"channel": channel, "versions": [label(release)]}
    if release.date:
        fields["date"] = str(release.date)
    return fields
