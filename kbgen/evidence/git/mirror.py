"""The cache's blobless copy of an upstream."""

import contextlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from kbgen.cache import cache_dir
from kbgen.evidence.cache_paths import name_for, unwritable
from kbgen.evidence.git import process
from kbgen.evidence.git.refs import Refs, list_refs, pulls_in, under
from kbgen.evidence.git.remote import HINT, REMOTE, Remote, why_failed
from kbgen.evidence.unavailable import UnavailableError
from kbgen.files import write_atomically

_CONFIG = f'[remote "{REMOTE}"]\n\tpromisor = true\n\tpartialclonefilter = blob:none\n'
_MIRRORED = ("refs/heads/", "refs/tags/")
_REFSPECS = [f"+{prefix}*:{prefix}*" for prefix in _MIRRORED]
_FETCH = ("--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_LOCK_SECONDS = 900
"""Longer than the other run's fetch may take by default."""
_SHA256_LENGTH = 64
_NOT_OURS = re.compile(r"not our ref ([0-9a-f]{40,64})")


class Mirror:
    def __init__(self, url: str) -> None:
        self._remote = Remote(url)
        self.path = cache_dir() / "git" / name_for(url)
        self._notes = self.path / "kbgen.json"
        self._damage_mark = self.path / "damaged"
        self.object_format = "sha1"

    def cached(self) -> Refs | None:
        """The refs as the last refresh left them; None if there was none, or it is unreadable."""
        try:
            notes = json.loads(self._notes.read_bytes())
            self.object_format = {"sha1": "sha1", "sha256": "sha256"}[notes["format"]]
            return self._refs(list_refs(self.path)[0], {}, str(notes["default"]))
        except (OSError, ValueError, KeyError, TypeError, UnavailableError):
            return None

    def refresh(self) -> Refs:
        """Bring the heads and tags up to date. If they are, that takes a single request."""
        advertised, default = self._advertised()
        wanted = {}
        for name, oid in advertised.items():
            # `NAME^{}` is no ref, but the commit behind an annotated tag.
            if name.startswith(_MIRRORED) and not name.endswith("^{}"):
                wanted[name] = oid
        any_id = next(iter(wanted.values()), "")
        self.object_format = "sha256" if len(any_id) == _SHA256_LENGTH else "sha1"
        notes = json.dumps({"format": self.object_format, "default": default}).encode()
        with self._locked():
            if self._damage_mark.exists():
                self._discard()
            try:
                ids = self._update(wanted)
            except UnavailableError as fault:
                if isinstance(fault, process.StoppedError) or self._is_sound():
                    raise
                self._discard()
                ids = self._update(wanted)
            if not self._notes.is_file() or self._notes.read_bytes() != notes:
                write_atomically(self._notes, notes)
        return self._refs(ids, pulls_in(advertised), default)

    def fetch_blobs(self, blobs: set[str]) -> set[str]:
        """Returns those that upstream says it lacks, which must not keep the others from coming."""
        with self._locked():
            missing, done = self._ask(self.path, blobs, "--filter=blob:none", negotiate=False)
            if done.code and "unadvertised object" in done.err:
                # The server filters, but won't then serve what it left out.
                whole = ("--refetch", "--no-filter", REMOTE)
                done = self._remote.run(self.path, "fetch", *_FETCH, *whole, *_REFSPECS)
            if done.code:
                if not self._is_sound():
                    self.mark_damaged()
                raise why_failed(done)
        return missing

    def fetch_commits(self, commits: set[str]) -> tuple[set[str], UnavailableError | None]:
        """Ask for commits by id. Returns those that upstream lacks, and why it won't say."""
        with self._locked():
            missing, done = self._ask(self.path, commits, "--filter=blob:none")
        if not done.code:
            return missing, None
        if "unadvertised object" in done.err:
            return missing, why_failed(done)
        raise why_failed(done)

    def since_dropped(self, commits: set[str]) -> set[str]:
        """Which of these cached commits, on no branch or tag, upstream now says it lacks."""
        tips = [f"--negotiation-tip={commit}" for commit in sorted(commits)]
        done = self._remote.run(self.path, "fetch", "--negotiate-only", *tips, REMOTE)
        doubtful = commits - set(done.out.decode().split())
        if done.code or not doubtful:
            return set()
        # git won't ask for what it has, so an empty repository asks.
        with tempfile.TemporaryDirectory(prefix="kbgen-") as scratch:
            process.make_bare(Path(scratch), self.object_format, _CONFIG)
            return self._ask(Path(scratch), doubtful, "--filter=blob:none", "--depth=1")[0]

    def mark_damaged(self) -> None:
        """Have the next refresh start afresh. Until then, what is readable still serves."""
        with contextlib.suppress(OSError):
            self._damage_mark.touch()

    def _advertised(self) -> tuple[dict[str, str], str | None]:
        with tempfile.TemporaryDirectory(prefix="kbgen-") as scratch:
            process.make_bare(Path(scratch), "sha1")
            done = self._remote.run(Path(scratch), "ls-remote", "--symref", REMOTE)
        if done.code:
            raise why_failed(done)
        listing = done.out.decode(errors="surrogateescape")
        head = re.search(r"^ref: refs/heads/(\S+)\tHEAD$", listing, re.M)
        ids = {name: oid for oid, name in re.findall(r"^([0-9a-f]+)\t(.+)$", listing, re.M)}
        if not any(name.startswith(_MIRRORED) for name in ids):
            # A web page in place of a repository can look like this, so it proves no absence.
            raise UnavailableError("the upstream lists no branch and no tag", HINT)
        return ids, head[1] if head else None

    def _update(self, wanted: dict[str, str]) -> dict[str, str]:
        process.make_bare(self.path, self.object_format, _CONFIG)
        ids, _ = list_refs(self.path)
        if ids == wanted:
            return ids
        # Left by a run that was killed: a live one would hold the cache's lock.
        for pattern in ("*.lock", "packed-refs.new", "refs/**/*.lock", "objects/pack/tmp_*"):
            for stale in self.path.glob(pattern):
                stale.unlink(missing_ok=True)
        done = self._remote.run(
            self.path, "fetch", *_FETCH, "--prune", "--filter=blob:none", REMOTE, *_REFSPECS
        )
        if done.code:
            raise why_failed(done)
        if "shallow roots are not allowed" in done.err:
            raise UnavailableError(
                "the upstream is itself a shallow clone", "give its path to --repo, not its URL"
            )
        process.run(self.path, "pack-refs", "--all")
        return list_refs(self.path)[0]

    def _ask(
        self, git_dir: Path, oids: set[str], *flags: str, negotiate: bool = True
    ) -> tuple[set[str], process.Done]:
        """Fetch objects by id. Returns those that upstream lacks, and how the last try ended."""
        algorithm = "default" if negotiate else "noop"
        setting = ("-c", f"fetch.negotiationAlgorithm={algorithm}")
        args = (*setting, "fetch", *_FETCH, "--no-prune", *flags, "--stdin", REMOTE)
        missing: set[str] = set()
        # The server names only the first that it lacks.
        while asking := oids - missing:
            stdin = "".join(f"{oid}\n" for oid in sorted(asking)).encode()
            done = self._remote.run(git_dir, *args, stdin=stdin)
            named = set(_NOT_OURS.findall(done.err)) & asking
            if not done.code or not named:
                return missing, done
            missing |= named
        return missing, process.Done(0, b"", "")

    def _is_sound(self) -> bool:
        return process.run(self.path, "fsck", "--connectivity-only", "--no-dangling").code == 0

    def _discard(self) -> None:
        # Moved aside first, so that a kill can't leave half of it to be taken for the whole.
        with tempfile.TemporaryDirectory(dir=self.path.parent) as rubbish:
            shutil.move(self.path, rubbish)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS):
                if self.path.is_file():
                    self.path.unlink()
                yield
        except Timeout:
            raise UnavailableError("another run is holding kbgen's cache", "try again") from None
        except OSError as error:
            raise unwritable(error) from None

    @staticmethod
    def _refs(ids: dict[str, str], pulls: dict[int, str], default: str | None) -> Refs:
        branches = under("refs/heads/", ids)
        known = next((name for name in (default, "main", "master") if name in branches), None)
        return Refs(branches, under("refs/tags/", ids), pulls, known)
