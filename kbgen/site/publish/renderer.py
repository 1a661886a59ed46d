"""Rendering a base's records: from the cache where it can, and otherwise on every core."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from pydantic_core import PydanticSerializationError, to_json

from kbgen.cache import Cache, Key, Namespace, cache_dir
from kbgen.results import RecordResult
from kbgen.site.render import fragments, record_pages
from kbgen.site.render.fragments import Call, Fragments
from kbgen.site.render.record_pages import RecordJob, RecordJobs, RenderedRecord
from kbgen.site.render.templating import TEMPLATES
from kbgen.site.views.entries import PublishedRecord
from kbgen.site.workers import Workers

_RECORDS = Namespace("records", RenderedRecord)
_LIBRARIES = ("jinja2", "markdown-it-py", "pygments", "pystemmer")


@contextmanager
def rendering(base: Path) -> Iterator["Renderer"]:
    """A renderer for one build of the base at `base`. Its workers end with the block."""
    name = hashlib.sha256(bytes(base)).hexdigest()[:16]
    templates = [path.read_bytes() for path in sorted(TEMPLATES.iterdir())]
    versions = (*map(version, _LIBRARIES), hashlib.sha256(b"".join(templates)).hexdigest())
    cache = Cache(cache_dir() / "site" / f"{name}.sqlite", versions, prune=True)
    workers = Workers(prepare=record_pages.load_templates)
    renderer = Renderer(cache, workers)
    try:
        yield renderer
    finally:
        workers.close()
        # A build that stopped early didn't ask for all that the next one will.
        cache.close(prune=renderer.asked_for_all)


class Renderer:
    def __init__(self, cache: Cache, workers: Workers) -> None:
        self.fragments = Fragments(cache=cache)
        self.asked_for_all = False
        self._cache = cache
        self._workers = workers
        self._started: set[Call] = set()
        self._under_way: list[Iterator[tuple[Call, str]]] = []

    def start(self, results: Iterable[RecordResult]) -> None:
        """Begin on the bodies and excerpts that the cache lacks. They need only the receipts."""
        missing: list[Call] = []
        records = 0
        for result in results:
            if result.record.meta.status == "draft":
                continue
            calls = [call for call in record_pages.fragment_calls(result) if self._is_new(call)]
            missing += calls
            records += 1 if calls else 0
        self._workers.expect(records)
        rendered = self._workers.map(fragments.run, missing, all_at_once=True)
        self._under_way.append(zip(missing, rendered, strict=True))

    def finish_fragments(self) -> None:
        """Wait for what `start` began."""
        while self._under_way:
            for call, html in self._under_way.pop():
                self._cache.put(fragments.RENDERED, fragments.key_of(call), html)

    def records(
        self, jobs: RecordJobs, entries: Sequence[PublishedRecord]
    ) -> Iterator[tuple[PublishedRecord, RenderedRecord]]:
        """Each entry's pages, in any order. Workers start on them before any is asked for."""
        shared = {key: _hash([jobs.site, source]) for key, source in jobs.sources.items()}
        site = _hash(jobs.site)
        kept, missing = [], []
        for entry in entries:
            job = jobs.job(entry)
            key = (site, [shared[source] for source in job.sources], _job_hash(job))
            if self._cache.has(_RECORDS, key):
                kept.append((entry, job, key))
            else:
                missing.append((entry, job, key))
        self.asked_for_all = True
        self._workers.expect(len(missing))
        work = (self._with_fragments(job) for _, job, _ in missing)
        rendered = self._workers.map(record_pages.render_record, work)

        def from_workers() -> Iterator[tuple[PublishedRecord, RenderedRecord]]:
            for (entry, _, key), record in zip(missing, rendered, strict=True):
                self._cache.put(_RECORDS, key, record)
                yield entry, record

        from_cache = ((entry, self._recall(job, key)) for entry, job, key in kept)
        return chain(from_cache, from_workers())

    def _is_new(self, call: Call) -> bool:
        if call in self._started:
            return False
        self._started.add(call)
        return not self._cache.has(fragments.RENDERED, fragments.key_of(call))

    def _with_fragments(self, job: RecordJob) -> tuple[RecordJob, Mapping[Call, str]]:
        calls = record_pages.fragment_calls(job.result)
        return job, {call: self.fragments.render(call) for call in calls}

    def _recall(self, job: RecordJob, key: Key) -> RenderedRecord:
        """The cache has it, though it may yet turn out to be damaged."""
        return self._cache.get(
            _RECORDS, key, lambda: record_pages.render_record(self._with_fragments(job))
        )


def _job_hash(job: RecordJob) -> str:
    # The ranges cover the source's releases in order, so their lengths say which each has.
    states = [(len(part.releases), replace(part, releases=())) for part in job.result.states]
    return _hash([replace(job.result, states=()), states, job.links])


def _hash(value: object) -> str:
    try:
        text = to_json(value, bytes_mode="hex")
    except PydanticSerializationError:
        # It refuses the lone surrogates that stand for a path's bytes. This is far slower.
        text = ascii(value).encode()
    return hashlib.blake2b(text, digest_size=20).hexdigest()
