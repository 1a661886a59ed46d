"""What advisories are about, as sources: a package, and the repository that they say it is from."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from kbgen.authoring.ids import source_key
from kbgen.authoring.importing.osv.advisory import (
    Advisory,
    AffectedEntry,
    AffectedPackage,
    Range,
    ranges_of,
)
from kbgen.authoring.importing.sources import Sources
from kbgen.phrasing import shorten
from kbgen.records.config import Source, web_address
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.forges import BY_HOST, GITLAB
from kbgen.records.permalinks import repo_key
from kbgen.records.purl import Package, packages_in
from kbgen.records.yaml_reader import UnreadableError

# OSV's names for the registries whose versions are upstream's own, unlike a distribution's.
_PURL_TYPES = {
    **{row.osv_name.lower(): row.type for row in ECOSYSTEMS.values()},
    "maven": "maven",
    "rubygems": "gem",
    "packagist": "composer",
    "nuget": "nuget",
    "hex": "hex",
    "pub": "pub",
    "hackage": "hackage",
    "cran": "cran",
}
_MIRRORS = {"golang.org/x/": "github.com/golang/"}
"""Module paths whose code is read on a forge, under the same name."""
_KEY_CHARS = 60
"""A source's key is part of the file name of each finding that it shares with another."""
_NOT_OWNERS = ("advisories", "orgs", "sponsors", "users", "user-attachments")


class Subject(NamedTuple):
    """A package on a registry; or with no `type`, a repository, by its `repo_key`."""

    type: str
    name: str

    @property
    def package(self) -> Package | None:
        return Package(self.type, self.name) if self.type else None


def subjects_of(advisory: Advisory) -> dict[Subject, list[AffectedEntry]]:
    """A distribution numbers its own builds, so of its packages only the commits are taken."""
    found: dict[Subject, list[AffectedEntry]] = {}
    for entry in advisory.affected:
        if package := entry.package and _on_a_registry(entry.package):
            found.setdefault(Subject(package.type, package.name), []).append(entry)
            continue
        by_repo: dict[str, list[Range]] = {}
        for each in ranges_of([entry], "GIT"):
            if home := web_address(each.repo):
                by_repo.setdefault(repo_key(home), []).append(each)
        is_upstreams = not entry.package and len(by_repo) == 1
        for name, ranges in by_repo.items():
            own = entry if is_upstreams else entry.model_copy(update={"ranges": tuple(ranges)})
            found.setdefault(Subject("", name), []).append(own)
    return found


def _on_a_registry(package: AffectedPackage) -> Package | None:
    stated = (each.type for each in packages_in([package.purl]) if not package.ecosystem)
    kind = _PURL_TYPES.get(package.ecosystem.lower()) or next(stated, None)
    if not kind or kind not in _PURL_TYPES.values():
        return None
    if not re.fullmatch(r"[\w@][\w@./:~+-]*", package.name, re.A):
        raise UnreadableError(
            1, f'"{shorten(package.name)}" is not a package\'s name', "correct it"
        )
    return Package.named(kind, package.name.replace(":", "/"))


class SourceFinder:
    """Gives each subject the key of a source, which it declares if the base has none."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._by_package = {
            package: key
            for key, source in reversed(sources.config.sources.items())
            for package in packages_in(source.packages)
        }
        self._taken = {key.casefold() for key in (*sources.config.sources, *sources.wanted)}
        self.unlike: list[str] = []
        """New sources whose repository is not named as their package is."""

    def place(self, subject: Subject, told: Sequence[tuple[Advisory, list[AffectedEntry]]]) -> str:
        sources, package = self._sources, subject.package
        homes = _repositories(subject, told)
        key = self._existing(subject, homes)
        if not key:
            key = self._free_key(subject)
            if package and homes and not _is_named_for(subject, homes[0]):
                self.unlike.append(key)
        known = sources.config.sources.get(key, Source())
        settings: dict[str, Any] = {}
        if homes and not known.repo:
            settings["repo"] = sources.main_address(homes[0])
        home = known.home or settings.get("repo")
        if home and not known.aliases and (aliases := self._other_addresses(home, homes)):
            settings["aliases"] = aliases
        if package and _is_valid(package=package.purl):
            settings["package"] = package.purl
            if key not in sources.config.sources and key != package.name:
                settings["label"] = package.name
        sources.declare(key, settings)
        return key

    def _other_addresses(self, home: str, homes: list[str]) -> list[str]:
        """A repository of the same name is the same one before it moved, or a fork of it."""
        found = []
        for other in homes:
            is_new = repo_key(other) not in self._sources.repos and repo_key(other) != repo_key(
                home
            )
            if is_new and _bare(other) == _bare(home):
                found.append(other)
        return found

    def _existing(self, subject: Subject, homes: list[str]) -> str | None:
        """The base's source for this subject: by its `package`, or else its repository or name."""
        sources = self._sources
        if not subject.package:
            return sources.repos.get(subject.name)
        if subject.package in self._by_package:
            return self._by_package[subject.package]
        # `tokio-util` is in the repository of `tokio`, but a source of that one is not its own.
        own_homes = [home for home in homes if _are_akin(subject.package.unversioned_name, home)]
        keys = [sources.repos.get(repo_key(home)) for home in own_homes]
        named = sources.config.source_id(source_key(subject.name))
        # A source of the same name with another repository may be other software.
        if named and not (homes and sources.config.sources[named].repo):
            keys.append(named)
        for key in filter(None, keys):
            source = sources.config.sources.get(key)
            if source and not source.packages and "package" not in sources.wanted.get(key, {}):
                return key
        return None

    def _free_key(self, subject: Subject) -> str:
        """`widget`, or else `widget-npm`, `widget-npm-2` and so on."""
        name = subject.name if subject.package else subject.name.rpartition("/")[2]
        stem = source_key(name)[:_KEY_CHARS] or "source"
        typed = source_key(f"{stem}-{subject.type or 'git'}")
        numbered = (f"{typed}-{number}" for number in itertools.count(2))
        candidates = itertools.chain((stem, typed), numbered)
        key = next(key for key in candidates if key not in self._taken)
        self._taken.add(key)
        return key


def _is_valid(**settings: str) -> bool:
    try:
        return bool(Source.model_validate(settings))
    except ValidationError:
        return False


def _repositories(
    subject: Subject, told: Sequence[tuple[Advisory, list[AffectedEntry]]]
) -> list[str]:
    """The likeliest first. An advisory may give a bundled library's, or an address since left."""
    newest_first = sorted(told, key=lambda pair: pair[0].published or pair[0].modified)[::-1]
    stated = [
        home
        for _, entries in newest_first
        for each in ranges_of(entries, "GIT")
        if (home := web_address(each.repo))
    ]
    linked = Counter(
        home
        for advisory, _ in newest_first
        for home in _linked(advisory)
        if _is_named_for(subject, home)
    )
    akin = [home for home in stated if _is_named_for(subject, home)]
    if own := _in_module_path(subject):
        akin.insert(0, own)
    # Anyone may fork a repository to show an exploit, so of those only linked to, one is taken.
    first: dict[str, str] = {}
    for home in (*(akin or [home for home, _ in linked.most_common(1)]), *stated):
        first.setdefault(repo_key(home), home)
    return list(first.values())


def _in_module_path(subject: Subject) -> str | None:
    """A Go module's path usually starts with its repository's address."""
    if not subject.package or not subject.package.is_module:
        return None
    path = subject.name
    for prefix, mirror in _MIRRORS.items():
        if path.startswith(prefix):
            path = mirror + path.removeprefix(prefix)
    host, *steps = path.split("/")
    if host not in BY_HOST or len(steps) < 2:
        return None
    return web_address(f"https://{host}/{steps[0]}/{steps[1]}")


def _is_named_for(subject: Subject, home: str) -> bool:
    package = subject.package
    if not package:
        return _are_akin(subject.name, home)
    if own := _in_module_path(subject):
        return repo_key(own) == repo_key(home)
    # Where tags are the releases, `tokio-util` finds its own among those of `tokio`.
    has_own_tags = package.ecosystem and not package.ecosystem.registry
    if has_own_tags and _are_akin(re.split("[-_]", package.name)[0], home):
        return True
    return _are_akin(package.unversioned_name, home)


def _linked(advisory: Advisory) -> Iterator[str]:
    for reference in advisory.references:
        address = web_address(re.split("[?#]|/-/", reference.url)[0]) or "///"
        steps = address.split("/")
        if (forge := BY_HOST.get(steps[2])) and len(steps) > 4 and steps[3] not in _NOT_OWNERS:
            is_whole = forge is GITLAB and "/-/" in reference.url
            yield address if is_whole else "/".join(steps[:5]).removesuffix(".git")


def _bare(name: str) -> str:
    """A project's name without what is often added to it: `python-jinja2.js` is `jinja`."""
    last = re.split("[/:]", name.lower())[-1]
    return re.sub(r"^(?:python|node|py)(?=.)|[._-](?:js|py|python|rs|go)$|\d+$|[\W_]", "", last)


def _are_akin(name: str, home: str) -> bool:
    """Whether a repository is named for the package, with its owner's name or without."""
    *_, owner, repo = home.split("/")
    plain = re.sub(r"^@|/(?=[^/]*$)", "-", name).strip("-")
    return bool(_bare(repo)) and (
        _bare(repo) == _bare(name) or _bare(plain) in (_bare(repo), _bare(f"{owner}-{repo}"))
    )
