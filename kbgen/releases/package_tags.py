"""Which series of tags are a Go module's or a crate's, where no registry lists its releases.

Such a repository often holds many packages, each with its own tags. Their names decide here, and
not the guess of `series.py`, to which `tokio-util-0.2.0` seems to follow `tokio-codec-0.1.2`.
"""

import logging
from collections.abc import Mapping, Set

from kbgen.records.config import Source
from kbgen.records.purl import Package, packages_in
from kbgen.releases.package_releases import module_folders
from kbgen.releases.series import Standing
from kbgen.releases.versions import series_of

_log = logging.getLogger(__name__)


def standings_by_package(
    source: Source, prefixes: Mapping[str, str], guessed: dict[str, Standing], chosen: Set[str]
) -> dict[str, Standing]:
    """`prefixes` has each series as its tags spell it, and `chosen` those that a rule names."""
    packages = [package for package in packages_in(source.packages) if package.ecosystem]
    if not packages or source.readable_package:
        return guessed
    groups: set[frozenset[str]] = set()
    for package in packages:
        if package.is_module:
            found = _of_module(package, source, prefixes)
        else:
            found = _of_crate(package, source, prefixes, guessed)
        _log.debug("the tags of %s have the prefixes %s", package.name, sorted(found))
        if found:
            groups.add(frozenset(found))
    named = {series for group in groups for series in group}
    groups |= {frozenset([series]) for series in chosen - named if series in prefixes}

    standings: dict[str, Standing] = dict.fromkeys(prefixes, "other")
    for group in groups:
        for series in group:
            # The numbers of two packages don't compare, so their series stay apart.
            standings[series] = "own" if len(groups) == 1 else "rival"
    return standings


def _of_module(module: Package, source: Source, prefixes: Mapping[str, str]) -> set[str]:
    """A module in the folder `gopls` is tagged `gopls/v0.4.0`, and one at the top `v0.4.0`."""
    by_folder = {prefix.rstrip("/"): key for key, prefix in prefixes.items() if prefix[-1:] == "/"}
    folders = module_folders(module)
    repository = (source.home or "").partition("://")[2].lower()
    for folder in folders:
        # A path that starts with the repository's address leaves no doubt about the folder.
        if f"{repository}/{folder}".lower() == module.unversioned_name.lower():
            return {by_folder[folder]} if folder in by_folder else set()
    if repository != module.unversioned_name.lower():
        for folder in folders:
            if folder in by_folder:
                return {by_folder[folder]}
    # Go's own tags have the repository's name as their prefix: `go1.22.0`.
    for series in ("", _repository_series(source)):
        if series in prefixes and (not series or series not in by_folder.values()):
            return {series}
    return set()


def _of_crate(
    crate: Package, source: Source, prefixes: Mapping[str, str], guessed: Mapping[str, Standing]
) -> set[str]:
    """The tags that are named after it, or else the repository's plain ones."""
    name = series_of(crate.name)
    repository = _repository_series(source)
    plain = prefixes.keys() & {"", repository}
    if name == repository and plain:
        return plain
    if name in prefixes:
        return {name}
    if len(prefixes) == 1 and (
        plain or not any(series.startswith(repository) for series in prefixes)
    ):
        return set(prefixes)
    # `openssl` is the main crate of `rust-openssl`. Any other shares the plain tags only if the
    # repository tags no crate by itself.
    tags_each_crate = any(guessed[series] != "own" for series in prefixes.keys() - plain)
    if name in repository or not tags_each_crate:
        return {series for series in prefixes if guessed[series] == "own"}
    return set()


def _repository_series(source: Source) -> str:
    return series_of((source.home or "").rpartition("/")[2])
