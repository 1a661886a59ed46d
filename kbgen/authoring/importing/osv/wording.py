"""The sentences of a finding that an advisory doesn't have."""

import re
from typing import NamedTuple

from kbgen.authoring.importing.frontier import labels
from kbgen.authoring.importing.osv.advisory import Advisory, AffectedEntry, ranges_of
from kbgen.authoring.importing.osv.ranges import Carried
from kbgen.phrasing import series


class LossWording(NamedTuple):
    for_readers: str
    for_authors: str
    """Follows a count of findings."""


LOSSES = {
    "gap": LossWording(
        "The advisory has several ranges of affected versions, with unaffected ones between them. "
        "This finding can't say all of that: for a release that is unknown here, see the advisory.",
        "with unaffected versions between the advisory's ranges, so some releases are unknown",
    ),
    "returns": LossWording(
        "The advisory has affected versions that come after a fix. That fix is left out here, "
        "since it would clear them too.",
        "with a fix left out, since affected versions come after it",
    ),
    "unordered": LossWording(
        "The advisory's versions can't be compared with upstream's releases, so they are left out.",
        "with versions left out, since they can't be put in order",
    ),
    "foreign": LossWording(
        "A fix commit of the advisory is in a repository whose tags may be another package's, so "
        "it isn't used to tell which releases are fixed.",
        "with a fix commit left out: it is another source's, or on a host with no known `forge`",
    ),
}

# Advisories often open by saying what the software is, or only that there is an issue.
_PREAMBLE = re.compile(
    r"(?:\S+ ){1,8}?(?:is|are) (?:an?|the) (?!.*(?:vulnerab|attack|allow|affected|before|prior to))"
    r"|An? (?:issue|flaw|vulnerability) (?:was|has been) (?:discovered|found|identified) in "
    r"(?!.*(?:allow|lead|caus|where|which|due to|because))",
    re.I,
)


def title_of(advisory: Advisory) -> str:
    if advisory.summary:
        return " ".join(advisory.summary.split())
    paragraphs = (b.text for b in labels.blocks(advisory.details, 1) if b.kind == "paragraph")
    opening = text = labels.without_markup(" ".join(paragraphs)[:4000])
    for _ in range(2):
        sentence = labels.first_sentence(text)
        if not _PREAMBLE.match(sentence):
            break
        text = text[len(sentence) :].lstrip(". ")
    return labels.title_from(text or opening)


def consequence_of(
    advisory: Advisory, entries: list[AffectedEntry], carried: Carried, has_commits: bool
) -> str:
    if len(carried.fixed) == 1:
        return f"Upgrade to {carried.fixed[0]} or later."
    if carried.fixed:
        *older, newest = carried.fixed
        return f"Upgrade to {newest} or later. Older lines have the fix in {series(older)}."
    if has_commits:
        return "Upgrade to a release that has the fix commit."
    events = (
        event for each in ranges_of(entries, "ECOSYSTEM", "SEMVER", "GIT") for event in each.events
    )
    if any(event.kind == "fixed" for event in events):
        return "See the advisory for the versions that are fixed."
    parts: list[Advisory | AffectedEntry] = [advisory, *entries]
    if any(part.database_specific.get("informational") == "unmaintained" for part in parts):
        return "The package is not maintained. Plan to replace it."
    return "The advisory names no fixed version. Check whether your use is exposed."
