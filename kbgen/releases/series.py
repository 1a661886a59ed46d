"""Which series of tags are the source's own, in a repository that tags several products."""

import logging
from collections.abc import Mapping, Sequence, Set
from typing import Literal, NamedTuple
from urllib.parse import unquote

from kbgen.records.config import Source
from kbgen.releases.versions import series_of

log = logging.getLogger(__name__)

Standing = Literal["own", "rival", "other", "unsure"]
"""own: the source's. rival: may be, so it counts as a series apart. other: another product's.
unsure: a single tag, which may be the first under a new prefix.
"""


_OUTNUMBERING = 5
"""If another series has this many times as many tags, those with no prefix may be strays."""


class Dated(NamedTuple):
    time: int
    numbers: tuple[int, ...]


def own_names(key: str, source: Source) -> list[set[str]]:
    """The series that would plainly be the source's, the surest first."""
    of_repository = {series_of((source.home or "").rpartition("/")[2]), ""}
    of_packages = set()
    for purl in source.packages:
        name = unquote(purl).partition("/")[2]
        of_packages |= {series_of(name), series_of(name.rpartition("/")[2])}
    of_key = {series_of(key)}
    # A package that isn't named after its repository may be one of several there.
    return [(of_packages or of_key) - of_repository, of_repository | of_packages | of_key]


def standings(
    series: Mapping[str, Sequence[Dated]], names: Sequence[Set[str]], chosen: Set[str]
) -> dict[str, Standing]:
    """Each series is given oldest first. `chosen` are those that a `tags` rule names."""
    own = _own_series(series.keys(), names, chosen)
    if not own:
        return dict.fromkeys(series, "rival")
    own_tags = sorted(tag for name in own for tag in series[name])
    found: dict[str, Standing] = dict.fromkeys(series, "own")
    for name in series.keys() - own:
        standing = _standing_beside(own_tags, series[name])
        outnumbers_them = own == {""} and len(series[name]) >= _OUTNUMBERING * len(own_tags)
        if (standing == "other" and outnumbers_them) or (standing != "own" and name in chosen):
            standing = "rival"
        log.debug("the series of tags %r, beside %s: %s", name, sorted(own), standing)
        found[name] = standing
    unsure = [name for name in found if found[name] == "unsure"]
    if len(unsure) > 1:
        # Several new prefixes at once: the repository now tags each of its packages.
        found.update(dict.fromkeys(unsure, "rival"))
    return found


def _own_series(series: Set[str], names: Sequence[Set[str]], chosen: Set[str]) -> Set[str]:
    for likely in names:
        if series & likely:
            return series & likely
    for only in (series, chosen):
        if len(only) == 1:
            return set(only)
    return set()


def _standing_beside(own: Sequence[Dated], theirs: Sequence[Dated]) -> Standing:
    if len(theirs) == 1:
        if _continues(own, theirs):
            return "unsure"
        return "other"
    if _continues(own, theirs) or _continues(theirs, own):
        return "own"
    # It may have taken over if it began after the last own tag, or has had more tags since.
    since = sum(tag.time > own[-1].time for tag in theirs)
    if since == len(theirs) or since > len(own):
        return "rival"
    return "other"


def _continues(old: Sequence[Dated], new: Sequence[Dated]) -> bool:
    """Whether `new` takes up the numbering where `old` left it, as after a change of prefix."""
    last = max(tag.numbers for tag in old)
    first = min(tag.numbers for tag in new)
    skips_a_major = _major(first) > _major(last) + 1
    return old[-1].time < new[0].time and last < first and not skips_a_major


def _major(numbers: tuple[int, ...]) -> int:
    return next(iter(numbers), 0)
