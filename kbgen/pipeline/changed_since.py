"""`--changed-since`: the records that a branch could have broken."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from kbgen.errors import KbgenError
from kbgen.evidence.git.worktree import Worktree, is_blob, prefix_of, top_of
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.base import Base, read_config
from kbgen.records.config import CONFIG_NAME, Config
from kbgen.records.permalinks import declared_repos, repo_key
from kbgen.records.record import Record
from kbgen.records.record_files import FINDINGS
from kbgen.records.saved_pages import PAGES, copy_files, folder_of


def changed_since(base: Base, ref: str) -> Base:
    """The records that differ from where HEAD parted from `ref`, uncommitted edits included.

    With them come the records that rest on something else that differs: a source's settings, a
    record that is gone or that supersedes them, a probe's files, a saved page.
    """
    top = top_of(base.root)
    if not top:
        raise KbgenError(f"--changed-since needs a git repository, and {base.root} is in none")
    tree, prefix = Worktree.at(top), prefix_of(base.root)
    try:
        # `main...HEAD` is how git spells this very comparison, and CI often has only `origin/main`.
        start = re.sub(r"\.{2,3}(?:HEAD)?$", "", ref)
        commit = tree.branched_from(tree.commit(start, f"refs/remotes/origin/{start}"))
        listed = tree.blobs(commit, prefix + FINDINGS, prefix + PAGES, prefix + CONFIG_NAME)
    except UnavailableError as fault:
        raise KbgenError(f"--changed-since {ref}: {fault.reason}", fault.hint) from None
    blobs = {path.removeprefix(prefix): oid for path, oid in listed.items()}
    before = _settings_then(base, tree, blobs)
    if before is None:
        return base
    edits = _Edits(base, before, blobs)
    # A base with no record at all is still an error.
    return base.only(filter(edits.affect, base.records), may_be_empty=bool(base.selected))


class _Edits:
    """How the base differs from an earlier commit, whose settings and files are given."""

    def __init__(self, base: Base, config_then: Config, blobs_then: Mapping[str, str]) -> None:
        self._base = base
        self._blobs_then = blobs_then
        self._files_by_folder: dict[str, set[str]] = defaultdict(set)
        for file in blobs_then:
            self._files_by_folder[file.rpartition("/")[0]].add(file)

        self._edited_sources: set[str] = set()
        for name in {*config_then.sources, *base.config.sources}:
            if _settings(config_then, name) != _settings(base.config, name):
                self._edited_sources.add(name.casefold())
        self._edited_repos: set[str] = set()
        for config in (config_then, base.config):
            for key, name in declared_repos(config).items():
                if name.casefold() in self._edited_sources:
                    self._edited_repos.add(key)

    def affect(self, record: Record) -> bool:
        if any(map(self._differs, self._files_behind(record))):
            return True
        return self._uses_edited_source(record) or self._names_missing_record(record)

    def _files_behind(self, record: Record) -> Iterator[str]:
        """The record's own file, and the other files that its checks read."""
        yield record.file
        for citation in record.page_citations:
            yield from self._files_by_folder[folder_of(citation.link.url)]
            yield from copy_files(self._base.root, citation.link.url)
        for successor in self._base.successors(record):
            yield successor.file
        folder = record.file.rpartition("/")[0]
        for probe in record.meta.probes:
            for name in (probe.script, *probe.files):
                yield os.path.normpath(f"{folder}/{name}")

    def _differs(self, file: str) -> bool:
        path = self._base.root / file
        if file not in self._blobs_then or not path.is_file():
            return True
        return not is_blob(path.read_bytes(), self._blobs_then[file])

    def _uses_edited_source(self, record: Record) -> bool:
        for name in (record.meta.source or "", *record.covers):
            if name.casefold() in self._edited_sources:
                return True
        for citation in (*record.citations, *record.range_citations):
            if repo_key(citation.link.home or "") in self._edited_repos:
                return True
        return False

    def _names_missing_record(self, record: Record) -> bool:
        names = (*record.meta.related, record.meta.superseded_by)
        return any(name and not self._base.record_id(name) for name in names)


def _settings_then(base: Base, tree: Worktree, blobs: Mapping[str, str]) -> Config | None:
    """None if they can't be compared, and so anything may have changed."""
    if CONFIG_NAME not in blobs or not base.config_ok:
        return None
    if is_blob((base.root / CONFIG_NAME).read_bytes(), blobs[CONFIG_NAME]):
        return base.config
    try:
        with tree.store() as store:
            content = io.BytesIO(store.text(blobs[CONFIG_NAME]).data)
        text = io.TextIOWrapper(content, encoding="utf-8-sig").read()
    except (UnavailableError, UnicodeDecodeError):
        return None
    config, _, problems = read_config(base.root, text)
    if any(found.severity == "error" for found in problems):
        return None
    return config


def _settings(config: Config, name: str) -> str | None:
    if name not in config.sources:
        return None
    # As text, since the order of `tags` rules matters and equal dicts may differ in it.
    return config.sources[name].model_dump_json()
