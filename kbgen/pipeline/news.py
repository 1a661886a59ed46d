"""Dating each record's news, for the feeds and for OSV, by the base's own git history."""

import datetime as dt
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git.own_history import CommittedFile, OwnHistory, own_history
from kbgen.evidence.git.store import TooLargeError
from kbgen.evidence.git.worktree import is_blob
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records import news_times
from kbgen.records.config import CONFIG_NAME
from kbgen.records.field_errors import typed
from kbgen.records.frontmatter import split
from kbgen.records.models import FrontMatter
from kbgen.records.news_times import NewsTimes, RecordVersion
from kbgen.records.record import Record
from kbgen.records.record_files import FINDINGS, id_key
from kbgen.records.yaml_reader import UnreadableError, parse_yaml
from kbgen.results import Report

log = logging.getLogger(__name__)

_SAVED_PROBE = re.compile(r"([^/]+)\.probes/")
_TIMES = Namespace("news", NewsTimes)
_SECOND = dt.timedelta(seconds=1)


def with_news_times(report: Report, cache: Cache) -> Report:
    """Where there is no history, the records' own dates serve, and `no_history` says why."""
    records = [result.record for result in report.results]
    no_history = None
    try:
        with own_history(report.base.root, (FINDINGS, CONFIG_NAME)) as history:
            past = _Past(history, report, cache)
            times = [past.news_times(record) for record in records]
    except UnavailableError as fault:
        no_history = fault.reason
        if fault.hint:
            no_history += f" ({fault.hint})"
        times = [_stated_times(record, report) for record in records]
    results = [replace(r, news=news) for r, news in zip(report.results, times, strict=True)]
    return replace(report, results=tuple(results), no_history=no_history)


def _stated_times(record: Record, report: Report) -> NewsTimes:
    successors = report.base.successors(record)
    successor_date = successors[0].meta.date if successors else None
    # An edit with no date of its own must still count as later, so the files' times are used too.
    files = [record.path, report.base.root / CONFIG_NAME]
    files += [successor.path for successor in successors]
    edited = max(_saved_at(path, report.checked_at) for path in files)
    return news_times.stated_times(record.meta, edited, successor_date)


def _saved_at(path: Path, now: dt.datetime) -> dt.datetime:
    """Never after `now`, so that a build under SOURCE_DATE_EPOCH can be repeated."""
    try:
        return _time(min(path.stat().st_mtime, now.timestamp()))
    except OSError:
        return now


def _time(seconds: float) -> dt.datetime:
    try:
        return dt.datetime.fromtimestamp(int(seconds), dt.UTC)
    except (OverflowError, OSError, ValueError):
        raise UnavailableError("a commit of the base has an impossible date") from None


class _Past:
    """The versions of each record. They are found by its id, so it may move between folders."""

    def __init__(self, history: OwnHistory, report: Report, cache: Cache) -> None:
        self._cache = cache
        self._store = history.store
        self._base = report.base
        self._now = report.checked_at
        self._versions: dict[str, list[CommittedFile]] = defaultdict(list)
        self._probe_saved: dict[str, dt.datetime] = {}
        settings = []
        for version in history.versions:
            path = PurePosixPath(version.file)
            if version.file == CONFIG_NAME:
                settings.append(version)
            elif path.suffix.lower() in (".md", ".markdown"):
                self._versions[id_key(path.stem)].append(version)
            elif probe := _SAVED_PROBE.search(version.file):
                self._probe_saved[id_key(probe[1])] = _time(version.time)
        self._settings_edited = self._last_edit(report.base.root / CONFIG_NAME, settings)

    def news_times(self, record: Record) -> NewsTimes:
        times = self._own_times(record)
        if record.meta.status != "superseded":
            return times
        # It stands until its successor is published, which may be after its own last edit.
        for successor in self._base.successors(record)[:1]:
            replaced = self._own_times(successor).published or times.edited
            retired = max(times.retired or replaced, replaced)
            return times._replace(edited=max(times.edited, replaced), retired=retired)
        return times

    def _own_times(self, record: Record) -> NewsTimes:
        key = id_key(record.id)
        committed = self._versions[key]
        today = RecordVersion(self._last_edit(record.path, committed), record.meta)
        edited = max(today.time, self._settings_edited, self._probe_saved.get(key, today.time))

        earlier = [version for version in committed if _time(version.time) < today.time]
        if not earlier:
            return news_times.recorded_times([today], edited)

        def from_versions() -> NewsTimes:
            versions = []
            for version in self._published(earlier):
                versions.append(version)
                # Parsing is slow, and of most records only the first published version matters.
                if not news_times.needs_every_version(record.meta):
                    break
            return news_times.recorded_times([*versions, today], edited)

        # The status is in the key since a record stands for as long as its successor is a draft.
        state = (record.digest, record.meta.status, today.time, earlier)
        return self._cache.get(_TIMES, state, from_versions)._replace(edited=edited)

    def _last_edit(self, path: Path, committed: list[CommittedFile]) -> dt.datetime:
        """The time of the file's last commit or, if it has been edited since, of that edit."""
        if not committed:
            return _saved_at(path, self._now)
        last_commit = _time(committed[-1].time)
        try:
            if is_blob(path.read_bytes(), committed[-1].blob):
                return last_commit
        except OSError:
            log.debug("%s has gone since it was read", path)
        return max(_saved_at(path, self._now), last_commit + _SECOND)

    def _published(self, versions: list[CommittedFile]) -> Iterator[RecordVersion]:
        for version in versions:
            try:
                content = self._store.text(version.blob).data
                text = content.decode("utf-8-sig").replace("\r\n", "\n")
                meta, problems = typed(FrontMatter, parse_yaml(split(text).front))
            except (UnreadableError, UnicodeDecodeError, TooLargeError):
                log.debug("%s could not be read at blob %s", version.file, version.blob)
                continue
            # A version with wrong fields was not built, so it announced nothing.
            if meta.status != "draft" and not problems:
                yield RecordVersion(_time(version.time), meta)
