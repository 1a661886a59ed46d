"""`--changed-since`: the records that a branch could have broken."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Mapping

from kbgen.errors import KbgenError
from kbgen.evidence.git.worktree import Worktree, is_blob, prefix_of, top_of
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.base import FINDINGS, Base, read_config
from kbgen.records.config import CONFIG_NAME, Config
from kbgen.records.permalinks import declared_repos, repo_key
from kbgen.records.record import Record
from kbgen.records.saved_pages import PAGES, copy_files, folder_of


def changed_since(base: Base, ref: str) -> Base:
    """The records that differ from where HEAD parted from `ref`, uncommitted edits included.

    With them come the records that rest on something else that differs: a source's settings, a
    record that is gone or that supersedes them, a probe's files, a saved page.
    """
    if not (top := top_of(base.root)):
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

    sources = {
        name.casefold()
        for name in {*before.sources, *base.config.sources}
        if _settings(before, name) != _settings(base.config, name)
    }
    repos = {
        key
        for config in (before, base.config)
        for key, name in declared_repos(config).items()
        if name.casefold() in sources
    }

    def differs(file: str) -> bool:
        path = base.root / file
        return not (file in blobs and path.is_file() and is_blob(path.read_bytes(), blobs[file]))

    saved_then: dict[str, set[str]] = defaultdict(set)
    for file in blobs:
        saved_then[file.rpartition("/")[0]].add(file)

    def copies_differ(url: str) -> bool:
        return any(map(differs, saved_then[folder_of(url)].union(copy_files(base.root, url))))

    def affected(record: Record) -> bool:
        meta, folder = record.meta, record.file.rpartition("/")[0]
        scripts = (name for probe in meta.probes for name in (probe.script, *probe.files))
        links = (*record.citations, *record.range_citations)
        return (
            differs(record.file)
            or any(copies_differ(citation.link.url) for citation in record.page_citations)
            or (meta.source or "").casefold() in sources
            or any(name.casefold() in sources for name in record.covers)
            or any(repo_key(citation.link.home or "") in repos for citation in links)
            or any(
                name and not base.record_id(name) for name in (*meta.related, meta.superseded_by)
            )
            or any(differs(successor.file) for successor in base.successors(record))
            or any(differs(os.path.normpath(f"{folder}/{name}")) for name in scripts)
        )

    # A base with no record at all is still an error.
    return base.only(filter(affected, base.records), may_be_empty=bool(base.selected))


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
    return None if any(found.severity == "error" for found in problems) else config


def _settings(config: Config, name: str) -> str | None:
    # As text, since the order of `tags` rules matters and equal dicts may differ in it.
    return config.sources[name].model_dump_json() if name in config.sources else None
