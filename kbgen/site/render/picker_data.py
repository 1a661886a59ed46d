"""What the version picker loads: a source's releases, and its findings' states as ranges.

A range is stored once however many releases it covers, so the data grows with the changes.
"""

import json
from collections.abc import Iterator
from itertools import groupby

from kbgen.releases import ranges
from kbgen.releases.upgrades import CLEAR, STANDINGS, effect_of_move, safe_releases, standing_in
from kbgen.results import StateRange
from kbgen.site.render.escaping import sentence
from kbgen.site.views import reasons, wording
from kbgen.site.views.entries import PublishedRecord, PublishedSource


def releases(source: PublishedSource) -> str:
    """Lowest version first. A release is known elsewhere by its index here."""
    return _compact(
        [
            {
                "label": ranges.label(release),
                "name": release.name,
                "version": release.version,
                "series": release.series,
                "stable": release.kind == "stable",
                "yanked": release.yanked,
            }
            for release in source.result.by_version
        ]
    )


def states(source: PublishedSource) -> str:
    """Every finding that has states, worst first, and the texts that their ranges share.

    The page works nothing out for itself. `effects` says what a move between any two answers
    does, and `safe` has the ranges of releases with no known defect.
    """
    texts: dict[str, int] = {}

    def shared(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def finding(entry: PublishedRecord) -> dict[str, object]:
        meta = entry.meta
        return {
            "address": entry.address,
            "title": entry.title,
            "flag": entry.flag,
            "advice": meta.consequence,
            "onlyIf": meta.only_if,
            "half": meta.half,
            "severity": meta.severity,
            "marks": [[shared(text) for text in mark] for mark in entry.cautions],
            "ranges": [
                [positions.stop, standing_in(part), shared(_reason(part))]
                for positions, part in _spans(entry)
            ],
        }

    stated = [entry for entry in source.entries if entry.result.states]
    findings = [finding(entry) for entry in sorted(stated, key=lambda entry: entry.gravity)]
    words = {
        half: {standing: wording.state_mark(standing, half) for standing in STANDINGS}
        for half in ("defect", "capability")
    }
    effects = {
        before: {after: effect_of_move(before, after) for after in STANDINGS}
        for before in STANDINGS
    }
    return _compact(
        {
            "findings": findings,
            "texts": list(texts),
            "words": words,
            "effects": effects,
            "clear": CLEAR,
            "safe": _safe_ranges(source),
            "leftOut": len(source.left_out),
        }
    )


def _reason(part: StateRange) -> str:
    return sentence(reasons.for_readers(part.message))


def _spans(entry: PublishedRecord) -> Iterator[tuple[range, StateRange]]:
    start = 0
    for part in entry.result.states:
        yield range(start, start + len(part.releases)), part
        start += len(part.releases)


def _safe_ranges(source: PublishedSource) -> list[tuple[int, str]]:
    """In the shape of a finding's ranges: releases that are clear of every defect are `fixed`."""
    total = len(source.result.by_version)
    if source.left_out:
        return [(total, "unknown")]
    defects = [
        [(positions, part.state) for positions, part in _spans(entry)]
        for entry in source.entries
        if entry.meta.has_states and entry.meta.may_be_defect
    ]
    found = []
    end = 0
    for is_safe, run in groupby(safe_releases(total, defects)):
        end += len(list(run))
        found.append((end, "fixed" if is_safe else "unknown"))
    return found


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
