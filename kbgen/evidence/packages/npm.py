"""An npm registry, through the user's own npm, which knows its address and its credentials."""

import contextlib
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from kbgen.evidence.download import PATIENCE
from kbgen.evidence.git.process import time_limit
from kbgen.evidence.packages.registry import REASON_CHARS, VERSION, Digest, PackageRelease
from kbgen.evidence.packages.unpack import Layout
from kbgen.evidence.unavailable import UnavailableError

# To npm, anything else may be a folder, a tarball's address or a git repository.
_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*", re.A)
_EVERY_STABLE = "0.0.0 || >0.0.0"
"""npm reads `>=0.0.0` as `*`, which it takes for `latest`."""
_RANGES_AT_ONCE = 150
"""So that a command line stays short enough for Windows."""
_HINT = "try again later; `npm config get registry` shows which registry is asked"


class _NotFoundError(UnavailableError):
    """The registry lacks the package, or has no version that matches."""


class Npm:
    lists_every_release = False
    """A mirror may list only the versions that someone has installed through it."""
    downloads_at_once = 32
    """Starting npm costs more than most downloads do."""
    rewritten: tuple[str, ...] = ("*",)

    def __init__(self, name: str) -> None:
        self.name = name

    def origin(self) -> str:
        scope, slash, _ = self.name.partition("/")
        with contextlib.suppress(UnavailableError):
            keys = [f"{scope}:registry"] if slash else []
            return "npm " + self._run("config", "get", *keys, "registry").decode(errors="replace")
        return "npm"

    def list_releases(self) -> list[PackageRelease]:
        try:
            listing = self._listing()
            listed = listing["versions"]
            if isinstance(listed, str):
                listed = [listed]
            versions = list(filter(VERSION.fullmatch, listed))
            manifests = self._manifests(versions)
            times = listing.get("time", {})
            return [self._release(v, times.get(v), manifests.get(v, {})) for v in versions]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnavailableError("the npm registry's answer can't be read", _HINT) from None

    def _listing(self) -> dict[str, Any]:
        """Every version and its time. npm shows them only as fields of a version that exists."""
        for version in self._likely_versions():
            if found := self._view(version, "versions", "time"):
                return found[0]
        raise UnavailableError(
            f"npm could not read {self.name} from its registry (E404)",
            "check `package` in kbgen.yml",
        )

    def _likely_versions(self) -> Iterator[str]:
        """The tag `latest` may be missing, or name a version that the registry doesn't list."""
        yield "latest"
        for manifest in self._view(_EVERY_STABLE, "version")[:1]:
            yield manifest["version"]
        # A package that has only prereleases matches no range, but has some other tag.
        with contextlib.suppress(UnavailableError):
            tags = self._run("dist-tag", "ls", self.name).decode(errors="replace")
            yield from filter(VERSION.fullmatch, re.findall(r"^\S+: (\S+)", tags, re.M))

    def _manifests(self, versions: list[str]) -> dict[str, dict[str, Any]]:
        """A range takes in the prereleases only of a version that it names with one."""
        with_prereleases = {version.partition("-")[0] for version in versions if "-" in version}
        ranges = [_EVERY_STABLE]
        for number in sorted(with_prereleases):
            ranges.append(f">={number}-0 <{number}")
        fields = ("version", "dist.integrity", "dist.shasum", "deprecated")
        manifests = {}
        for start in range(0, len(ranges), _RANGES_AT_ONCE):
            wanted = " || ".join(ranges[start : start + _RANGES_AT_ONCE])
            for manifest in self._view(wanted, *fields):
                manifests[manifest["version"]] = manifest
        return manifests

    def download(self, releases: Sequence[PackageRelease], folder: Path) -> list[Path]:
        wanted = (release.url or "" for release in releases)
        self._run("pack", f"--pack-destination={folder}", *wanted, patience=PATIENCE)
        stem = self.name.removeprefix("@").replace("/", "-")
        tarballs = [folder / f"{stem}-{release.version}.tgz" for release in releases]
        if absent := next((each for each in tarballs if not each.is_file()), None):
            raise UnavailableError(f"npm did not write {absent.name}", _HINT)
        return tarballs

    def layout(self) -> Layout:
        return _Tarball()

    def _release(self, version: str, time: str | None, manifest: dict[str, Any]) -> PackageRelease:
        digest = Digest.of_integrity(manifest.get("dist.integrity", ""))
        if not digest and re.fullmatch("[0-9a-f]{40}", manifest.get("dist.shasum", "")):
            digest = Digest("sha1", manifest["dist.shasum"])
        reason = manifest.get("deprecated")
        yanked = None
        if reason:
            yanked = reason[:REASON_CHARS] if isinstance(reason, str) else "deprecated"
        return PackageRelease(
            version=version,
            time=int(datetime.fromisoformat(time).timestamp()) if time else None,
            url=f"{self.name}@{version}",
            digest=digest,
            yanked=yanked,
        )

    def _view(self, versions: str, *fields: str) -> list[dict[str, Any]]:
        """Those fields of each version that matches, which may be none."""
        try:
            # With only one field to show, npm would leave out its key.
            printed = self._run("view", "--json", f"{self.name}@{versions}", "name", *fields)
        except _NotFoundError:
            return []
        answer = json.loads(printed.strip() or b"[]")
        return answer if isinstance(answer, list) else [answer]

    def _run(self, *args: str, patience: int = 3) -> bytes:
        if not _NAME.fullmatch(self.name):
            raise UnavailableError(
                "this is not an npm package's name", "check `package` in kbgen.yml"
            )
        if not (npm := shutil.which("npm")):
            raise UnavailableError("npm is not installed", "kbgen asks the registry through npm")
        seconds = time_limit()
        flags = ["--ignore-scripts", "--no-update-notifier", "--fetch-retries=0", "--prefer-online"]
        flags += [f"--fetch-timeout={seconds * 1000:.0f}", "--logs-max=0", "--loglevel=error"]
        # In an empty project, since a pull request to a base could add an .npmrc of its own.
        with tempfile.TemporaryDirectory(prefix="kbgen-") as empty:
            try:
                done = subprocess.run(
                    [npm, f"--prefix={empty}", *flags, *args],
                    cwd=empty,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=10 + patience * seconds,
                )
            except subprocess.TimeoutExpired:
                raise UnavailableError("the npm registry took too long to answer", _HINT) from None
        if done.returncode:
            # Only its code: the rest may hold an address, and with it a password.
            code = re.search(rb"\bcode (\w+)", done.stderr)
            what = code[1].decode() if code else f"exit {done.returncode}"
            reason = f"npm could not read {self.name} from its registry ({what})"
            if what == "E404":
                raise _NotFoundError(reason, "check `package` in kbgen.yml")
            raise UnavailableError(reason, _HINT)
        return done.stdout


class _Tarball:
    """A package from a monorepo says which of the repository's folders it was made from."""

    def __init__(self) -> None:
        self._folder = ""

    def keeps(self, path: str, start: bytes) -> bool:
        if path == "package.json":
            with contextlib.suppress(
                ValueError, KeyError, TypeError, AttributeError, RecursionError
            ):
                steps = json.loads(start)["repository"]["directory"].split("/")
                self._folder = "".join(f"{step}/" for step in steps if step not in ("", "."))
        return True

    def arrange(self, files: dict[str, int]) -> dict[str, int]:
        return {self._folder + path: file for path, file in files.items()}
