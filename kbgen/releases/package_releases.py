"""Which of a source's releases are one package's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from packaging.utils import canonicalize_name

from kbgen.records.purl import Package
from kbgen.records.version_order import order_key

_UNPREFIXED = "unprefixed"


class Versioned(Protocol):
    @property
    def version(self) -> str: ...
    @property
    def series(self) -> str | None: ...


def releases_of(
    package: Package, siblings: Iterable[Package], releases: Sequence[Versioned]
) -> list[int]:
    """Indexes into `releases`. `siblings` are all the source's packages."""
    siblings = list(siblings)
    indexes = _in_its_series(package, siblings, releases)
    if not package.is_module:
        return indexes
    return [i for i in indexes if _has_its_major(package, siblings, releases[i].version)]


def module_folders(module: Package) -> list[str]:
    """The folders that a module may be in, longest first: `tools/gopls`, then `gopls`."""
    steps = module.unversioned_name.split("/")
    return ["/".join(steps[start:]) for start in range(1, len(steps))]


def _in_its_series(
    package: Package, siblings: list[Package], releases: Sequence[Versioned]
) -> list[int]:
    """A series that is named after the package, such as `sdk-v1.0.0` for `@acme/sdk`, is its own.

    Without one, a version that several series have means the tag with no prefix, or none.
    """
    series = {release.series for release in releases if release.series}
    if own := _named_after(package, series):
        return [index for index, release in enumerate(releases) if release.series in own]
    taken: set[str] = set()
    for other in siblings:
        taken |= _named_after(other, series)
    left = {index: release for index, release in enumerate(releases) if release.series not in taken}
    distinct = {(release.version, release.series) for release in left.values()}
    series_with = Counter(version for version, _ in distinct)
    return [
        index
        for index, release in left.items()
        if series_with[release.version] == 1 or release.series == _UNPREFIXED
    ]


def _named_after(package: Package, series: set[str]) -> set[str]:
    if package.is_module:
        folders = [folder for folder in module_folders(package) if folder in series]
        return set(folders[:1])

    def last_part(name: str) -> str:
        return canonicalize_name(name.rpartition("/")[2])

    whole = {name for name in series if canonicalize_name(name) == canonicalize_name(package.name)}
    return whole or {name for name in series if last_part(name) == last_part(package.name)}


def _has_its_major(module: Package, siblings: list[Package], version: str) -> bool:
    """`widget/v2` has only the versions 2.x.

    `widget` has 0.x and 1.x, and as `+incompatible` the later ones that no sibling has.
    """
    key = order_key(version, module.type)
    if not key:
        return module.major is None
    major = key.line[0]
    if module.major is not None:
        # `gopkg.in/yaml.v1` serves the versions 0.x too, as pseudo-versions.
        return major == module.major or (major, module.major) == (0, 1)
    return not any(
        other.major == major and other.unversioned_name == module.name for other in siblings
    )
