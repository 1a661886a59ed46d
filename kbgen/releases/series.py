"""Which series of tags are the source's own, in a repository that tags several products."""

from collections.abc import Mapping, Sequence, Set
from typing import Literal, NamedTuple
from urllib.parse import unquote

from kbgen.records.config import Source
from kbgen.releases.versions import series_of

Standing = Literal["own", "rival", "other", "unsure"]
"""own: the source's. rival: may be, so it counts as a series apart. other: another product's.
unsure: a single tag, which may be the first under a new prefix.
"""


class Dated(NamedTuple):
    time: int
    numbers: tuple[int, ...]


def own_names(key: str, source: Source) -> list[set[str]]:
    """The series that would plainly be the source's, the surest first."""
    repository = {series_of((source.home or "").rpartition("/")[2]), ""}
    packages = [unquote(purl).partition("/")[2] for purl in source.packages]
    named = {series_of(name) for each in packages for name in (each, each.rpartition("/")[2])}
    # A package that isn't named after its repository may be one of several there.
    return [(named or {series_of(key)}) - repository, repository | named | {series_of(key)}]


def standings(
    series: Mapping[str, Sequence[Dated]], names: Sequence[Set[str]], chosen: Set[str]
) -> dict[str, Standing]:
    """Each series is given oldest first. `chosen` are those that a `tags` rule names."""
    own = next(filter(None, (series.keys() & each for each in names)), set())
    if not own:
        own = set(series) if len(series) == 1 else set(chosen) if len(chosen) == 1 else set()
    if not own:
        return dict.fromkeys(series, "rival")
    tags = sorted(tag for name in own for tag in series[name])
    found: dict[str, Standing] = {}
    for name, theirs in series.items():
        standing = "own" if name in own else _beside(tags, theirs)
        if standing == "other" and own == {""} and len(theirs) >= 5 * len(tags):
            # The few tags with no prefix may be the strays.
            standing = "rival"
        found[name] = "rival" if name in chosen and standing != "own" else standing
    unsure = [name for name in found if found[name] == "unsure"]
    # Several new prefixes at once: the repository now tags each of its packages.
    return found | dict.fromkeys(unsure if len(unsure) > 1 else (), "rival")


def _beside(own: Sequence[Dated], theirs: Sequence[Dated]) -> Standing:
    if len(theirs) == 1:
        return "unsure" if _continues(own, theirs) else "other"
    if _continues(own, theirs) or _continues(theirs, own):
        return "own"
    since = sum(tag.time > own[-1].time for tag in theirs)
    return "rival" if since == len(theirs) or since > len(own) else "other"


def _continues(old: Sequence[Dated], new: Sequence[Dated]) -> bool:
    """Whether `new` takes up the numbering where `old` left it, as after a change of prefix."""
    last, first = max(tag.numbers for tag in old), min(tag.numbers for tag in new)
    step = (*first, 0)[0] - (*last, 0)[0]
    return old[-1].time < new[0].time and last < first and step <= 1
