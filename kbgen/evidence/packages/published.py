"""A source's published releases, and their source archives as trees in the store."""

import contextlib
import json
import re
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from packaging.utils import canonicalize_name, canonicalize_version

from kbgen.cache import cache_dir
from kbgen.evidence.cache_paths import name_for, unwritable
from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store
from kbgen.evidence.options import Options
from kbgen.evidence.packages import pypi
from kbgen.evidence.packages.pypi import PackageRelease
from kbgen.evidence.packages.unpack import import_archive
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.files import write_atomically
from kbgen.records.config import Source
from kbgen.records.version_names import VersionNames, version_in, version_key


class Packages:
    def __init__(self, name: str, source: Source, store: Store, options: Options) -> None:
        self.name = name
        self._source = source
        self._store = store
        self._options = options
        origin = name_for(pypi.index_url() or "")
        self._folder = cache_dir() / "packages" / origin / canonicalize_name(name)
        self._opened: dict[object, Snapshot | UnavailableError] = {}
        self._used: list[Path] = []
        self.fault: UnavailableError | None = None
        """Why `releases` is not today's list."""
        self.repinned: dict[str, str] = {}
        """By pin, the hash that the index has now, where that is not the pinned one."""

    @cached_property
    def releases(self) -> dict[str, PackageRelease]:
        """By version: from the index, or else as it last answered."""
        saved = self._folder / "releases.json"
        listed: list[PackageRelease] = []
        try:
            if self._options.offline:
                raise UnavailableError("kbgen was run offline", "run it once without --offline")
            self._options.progress(f"Listing the releases of {self.name}")
            listed = pypi.list_releases(self.name)
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                write_atomically(saved, json.dumps(listed).encode())
        except UnavailableError as fault:
            self.fault = fault
            with contextlib.suppress(OSError, ValueError, TypeError):
                listed = [PackageRelease(*row) for row in json.loads(saved.read_bytes())]
        releases = {release.version: release for release in listed}
        for release in listed if not self.fault else ():
            name = self._source.pin_name(release.version) or ""
            pin = self._source.pins.get(name)
            if pin and pin.sha256 and release.sha256 not in (None, pin.sha256):
                assert release.sha256
                self.repinned[name] = release.sha256
        return releases

    def release(self, name: str) -> PackageRelease | None:
        found = self._names.find(version_in(name))
        return self.releases[found[0]] if found else None

    @cached_property
    def _names(self) -> VersionNames:
        return VersionNames({version: version for version in self.releases})

    def snapshot(self, version: str) -> Snapshot:
        """The files that a release ships, checked against its pin, or else the index's hash."""
        key = version_key(version_in(version))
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

    def archive_hash(self, version: str) -> str:
        """The SHA-256 of a release's source archive, as downloaded now."""
        with tempfile.TemporaryDirectory(prefix="kbgen-") as scratch:
            return self._download(self._listed(version), Path(scratch, "archive"))

    def discard(self) -> None:
        """Forget the archives that this run read, since one of them may be damaged."""
        for folder in self._used:
            shutil.rmtree(folder, ignore_errors=True)

    def _open(self, version: str) -> Snapshot:
        pin_name = self._source.pin_name(version)
        pin = self._source.pins[pin_name] if pin_name else None
        release = self.release(version)
        if pin_name in self.repinned:
            raise _unlike_pin(version)
        expected = (pin and pin.sha256) or (release and release.sha256)
        # The version is in the name, so a pin that holds another release's hash finds nothing.
        label = re.sub(r"[^\w.]", "_", canonicalize_version(version_in(version)))[:100]
        folder = self._folder / f"{label}-{expected or 'unhashed'}-{self._store.object_format}"
        trusted = expected or self.fault
        if not trusted or not (tree := self._stored(folder)):
            tree = self._import(self._listed(version), expected, pin_name, folder)
        self._used.append(folder)
        self._store.borrow(folder / "objects")
        return Snapshot(tree, pin.commit if pin else None, release.version if release else version)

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

    def _download(self, release: PackageRelease, to: Path) -> str:
        if not release.url:
            raise UnavailableError(f"release {release.version} has no source archive")
        self._options.progress(f"Downloading {self.name} {release.version}")
        actual = pypi.download(release.url, to)
        if release.sha256 not in (None, actual):
            raise UnavailableError(
                f"the package index sent bytes that don't match its own hash of {release.version}",
                "try again later",
            )
        return actual

    def _import(
        self, release: PackageRelease, expected: str | None, pin: str | None, folder: Path
    ) -> str:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
            archive, repository = Path(scratch, "archive"), Path(scratch, "git")
            actual = self._download(release, archive)
            process.make_bare(repository, self._store.object_format)
            tree = import_archive(archive, (release.url or "").endswith(".zip"), repository)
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


def _unlike_pin(version: str) -> UnavailableError:
    return UnavailableError(f"the source archive of {version} doesn't match its pinned hash")
