"""Which of a source's releases are one package's, where its tags form several series."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from packaging.utils import canonicalize_name

from kbgen.records.purl import Package

_UNPREFIXED = "unprefixed"


class Versioned(Protocol):
    @property
    def version(self) -> str: ...
    @property
    def series(self) -> str | None: ...


def releases_of(
    package: Package, siblings: Iterable[Package], releases: Sequence[Versioned]
) -> list[int]:
    """Indexes into `releases`. `siblings` are all the source's packages.

    A series that is named after the package, such as `sdk-v1.0.0` for `@acme/sdk`, is its own.
    Without one, a version that several series have means the tag with no prefix, or none.
    """
    series = {release.series for release in releases if release.series}
    if own := _named_after(package, series):
        return [index for index, release in enumerate(releases) if release.series in own]
    taken = {name for other in siblings for name in _named_after(other, series)}
    left = {index: release for index, release in enumerate(releases) if release.series not in taken}
    shared = Counter(version for version, _ in {(r.version, r.series) for r in left.values()})
    return [i for i, r in left.items() if shared[r.version] == 1 or r.series == _UNPREFIXED]


def _named_after(package: Package, series: set[str]) -> set[str]:
    def last_part(name: str) -> str:
        return canonicalize_name(name.rpartition("/")[2])

    whole = {name for name in series if canonicalize_name(name) == canonicalize_name(package.name)}
    return whole or {name for name in series if last_part(name) == last_part(package.name)}
