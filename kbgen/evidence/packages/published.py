"""A source's published releases, and their source archives as trees in the store."""

import contextlib
import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from kbgen import limits
from kbgen.cache import cache_dir
from kbgen.evidence.cache_paths import name_for, unwritable
from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store
from kbgen.evidence.options import Options
from kbgen.evidence.packages.npm import Npm
from kbgen.evidence.packages.progress import DownloadProgress
from kbgen.evidence.packages.pypi import PyPI
from kbgen.evidence.packages.registry import PackageRelease, Registry, archive_too_large
from kbgen.evidence.packages.unpack import import_archive
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.files import write_atomically
from kbgen.records.config import Pin, Source
from kbgen.records.ecosystems import RegistryName
from kbgen.records.purl import Package
from kbgen.records.version_names import VersionNames, version_in, version_key

_CLIENTS: dict[RegistryName, Callable[[str], Registry]] = {"simple-api": PyPI, "npm": Npm}


class Packages:
    def __init__(self, package: Package, source: Source, store: Store, options: Options) -> None:
        self.name = package.name
        self._ecosystem = package.type
        assert package.ecosystem and package.ecosystem.registry
        self._registry = _CLIENTS[package.ecosystem.registry](self.name)
        self.lists_every_release = self._registry.lists_every_release
        self._source = source
        self._store = store
        self._options = options
        self._opened: dict[str, Snapshot | UnavailableError] = {}
        self._used: list[Path] = []
        self._prefetched: dict[str, Path] = {}
        self._progress = DownloadProgress(self.name, options.progress)
        self.fault: UnavailableError | None = None
        """Why `releases` is not today's list."""
        self.repinned: dict[str, str] = {}
        """By pin, the hash that the index has now, where that is not the pinned one."""

    @cached_property
    def _folder(self) -> Path:
        return cache_dir() / "packages" / name_for(f"{self._registry.origin()} {self.name}")

    @cached_property
    def releases(self) -> dict[str, PackageRelease]:
        """By version: from the index, or else as it last answered."""
        saved = self._folder / "releases.json"
        listed: list[PackageRelease] = []
        try:
            if self._options.offline:
                raise UnavailableError("kbgen was run offline", "run it once without --offline")
            self._options.progress(f"Listing the releases of {self.name}")
            listed = self._registry.list_releases()
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                write_atomically(saved, json.dumps(listed).encode())
        except UnavailableError as fault:
            self.fault = fault
            with contextlib.suppress(OSError, ValueError):
                listed = TypeAdapter(list[PackageRelease]).validate_json(saved.read_bytes())
        if not self.fault:
            self._note_changed_hashes(listed)
        return {release.version: release for release in listed}

    def _note_changed_hashes(self, listed: list[PackageRelease]) -> None:
        for release in listed:
            name = self._source.pin_name(release.version)
            if not name or not release.digest or release.digest.algorithm != "sha256":
                continue
            if self._source.pins[name].sha256 not in (None, release.digest.hex):
                self.repinned[name] = release.digest.hex

    def release(self, name: str) -> PackageRelease | None:
        found = self._names.find(version_in(name))
        return self.releases[found[0]] if found else None

    def releases_of_tags(self, versions: Iterable[str]) -> dict[str, PackageRelease]:
        """The release that each tag's version was published as: `1.0.0-rc.1` for `1.0.0rc1`."""
        exact: dict[str, PackageRelease] = {}
        alike: dict[str, PackageRelease] = {}
        for version in versions:
            found = self._names.find(version)
            if not found:
                continue
            if version_key(version, self._ecosystem) == version_key(found[0], self._ecosystem):
                exact[version] = self.releases[found[0]]
            elif len(found) == 1:
                alike[version] = self.releases[found[0]]
        # A release whose own tag exists is not also that of a tag which is only spelt alike.
        taken = {release.version for release in exact.values()}
        return exact | {tag: each for tag, each in alike.items() if each.version not in taken}

    @cached_property
    def _names(self) -> VersionNames:
        return VersionNames({version: version for version in self.releases}, self._ecosystem)

    def snapshot(self, version: str) -> Snapshot:
        """The files that a release ships, checked against its pin, or else the index's hash."""
        key = self._spelling(version)
        if key not in self._opened:
            try:
                self._opened[key] = self._open(version)
            except UnavailableError as fault:
                self._opened[key] = fault
            except OSError as error:
                self._opened[key] = unwritable(error)
        if isinstance(opened := self._opened[key], UnavailableError):
            raise opened.with_traceback(None)
        return opened

    def prefetch(self, versions: Iterable[str]) -> None:
        """Download together what `snapshot` would download one at a time. It changes no result."""
        wanted = []
        for release in filter(None, map(self.release, versions)):
            is_at_hand = release.version in self._opened or self._place(release.version).is_dir()
            if not is_at_hand:
                wanted.append(release)
        size = self._registry.downloads_at_once
        for start in range(0, len(wanted), size):
            batch = wanted[start : start + size]
            if self.fault or len(batch) == 1:
                return
            # After a fault, `snapshot` asks for each alone, so one bad archive spoils no other.
            with contextlib.suppress(UnavailableError, OSError):
                self._open_together(batch)
            self._prefetched = {}

    def _open_together(self, releases: list[PackageRelease]) -> None:
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
            archives = self._fetch(releases, Path(scratch))
            for release, archive in zip(releases, archives, strict=True):
                self._prefetched = {release.version: archive}
                with contextlib.suppress(UnavailableError):
                    self.snapshot(release.version)

    def _fetch(self, releases: list[PackageRelease], folder: Path) -> list[Path]:
        with self._progress.watching(folder, len(releases)):
            return self._registry.download(releases, folder)

    def archive_hash(self, version: str) -> str:
        """The SHA-256 of a release's source archive, as downloaded now."""
        with tempfile.TemporaryDirectory(prefix="kbgen-") as scratch:
            return _hash(self._download(self._listed(version), Path(scratch)), "sha256")

    def discard(self) -> None:
        """Forget the archives that this run read, since one of them may be damaged."""
        for folder in self._used:
            shutil.rmtree(folder, ignore_errors=True)

    def _open(self, version: str) -> Snapshot:
        pin_name = self._source.pin_name(version)
        if pin_name in self.repinned:
            raise _unlike_pin(version)
        pin = self._pin(version)
        release = self.release(version)
        folder = self._place(version)
        # With no hash to go by, a stored archive may be stale. It is used only in an outage.
        tree = None
        if pin.sha256 or (release and release.digest) or self.fault:
            tree = self._stored(folder)
        if not tree:
            tree = self._import(self._listed(version), pin.sha256, pin_name, folder)
        self._used.append(folder)
        self._store.borrow(folder / "objects")
        return Snapshot(tree, pin.commit, self._spelling(version), self._registry.rewritten)

    def _pin(self, version: str) -> Pin:
        return self._source.pins.get(self._source.pin_name(version) or "", Pin())

    def _spelling(self, version: str) -> str:
        """As the registry has it, if it does."""
        release = self.release(version)
        return release.version if release else version

    def _place(self, version: str) -> Path:
        """Named for all that a download is checked against, so that a warm cache passes no more."""
        release = self.release(version)
        hashes = (self._pin(version).sha256, release and release.digest)
        checked = (self._spelling(version), *hashes, self._store.object_format)
        return self._folder / name_for(ascii(checked))

    def _listed(self, version: str) -> PackageRelease:
        release = self.release(version)
        if self.fault:
            raise self.fault
        if not release:
            raise UnavailableError(f"the package index has no release {version} of {self.name}")
        return release

    def _stored(self, folder: Path) -> str | None:
        if not (folder / "HEAD").is_file():
            return None
        done = process.run(folder, "rev-parse", "--verify", "refs/heads/package^{tree}")
        return None if done.code else done.out.decode().strip()

    def _download(self, release: PackageRelease, folder: Path) -> Path:
        if not release.url:
            raise UnavailableError(f"release {release.version} has no source archive")
        if not (archive := self._prefetched.get(release.version)):
            (archive,) = self._fetch([release], folder)
        if archive.stat().st_size > limits.PACKAGE_BYTES:
            raise archive_too_large()
        if release.digest and _hash(archive, release.digest.algorithm) != release.digest.hex:
            raise UnavailableError(
                f"the package index sent bytes that don't match its own hash of {release.version}",
                "try again later",
            )
        return archive

    def _import(
        self, release: PackageRelease, expected: str | None, pin: str | None, folder: Path
    ) -> str:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
            archive = self._download(release, Path(scratch))
            repository = Path(scratch, "git")
            actual = _hash(archive, "sha256")
            process.make_bare(repository, self._store.object_format)
            is_zip = (release.url or "").endswith(".zip")
            tree = import_archive(archive, is_zip, self._registry.layout(), repository)
            # Only now: bytes that are no archive at all are the index's fault, not the pin's.
            if pin and expected not in (None, actual):
                self.repinned[pin] = actual
                raise _unlike_pin(release.version)
            if self._stored(folder) != tree:
                shutil.rmtree(folder, ignore_errors=True)
                try:
                    repository.rename(folder)
                except OSError:
                    if self._stored(folder) != tree:
                        raise
        return tree


def _hash(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _unlike_pin(version: str) -> UnavailableError:
    return UnavailableError(f"the source archive of {version} doesn't match its pinned hash")
