"""What the version picker loads: a source's releases, and its findings' states as ranges.

A range is stored once however many releases it covers, so the data grows with the changes.
"""

import json
from itertools import accumulate

from kbgen.releases import ranges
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
    """Every finding that has states, worst first, and the texts that their ranges share."""
    texts: dict[str, int] = {}

    def shared(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def finding(entry: PublishedRecord) -> dict[str, object]:
        meta, parts = entry.meta, entry.result.states
        ends = accumulate(len(part.releases) for part in parts)
        return {
            "address": entry.address,
            "title": entry.title,
            "flag": entry.flag,
            "advice": meta.consequence,
            "half": meta.half,
            "severity": meta.severity,
            "marks": [[shared(text) for text in mark] for mark in entry.cautions],
            "ranges": [
                [end, part.state, shared(sentence(reasons.for_readers(part.message)))]
                for end, part in zip(ends, parts, strict=True)
            ],
        }

    stated = [entry for entry in source.entries if entry.result.states]
    findings = [finding(entry) for entry in sorted(stated, key=lambda entry: entry.gravity)]
    words = {
        half: {state: wording.state_mark(state, half) for state in wording.STATES}
        for half in ("defect", "capability")
    }
    return _compact({"findings": findings, "texts": list(texts), "words": words})


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
