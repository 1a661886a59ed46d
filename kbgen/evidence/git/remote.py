"""Talking to a git server: with whose credentials, for how long, and what a failure means."""

import base64
import os
import re
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.evidence.cache_paths import unwritable
from kbgen.evidence.git import process
from kbgen.evidence.unavailable import UnavailableError

REMOTE = "kbgen-upstream"
HINT = "check the address and your network, or read a clone with --repo SOURCE=PATH"

# These two are multiples of the time that an upstream may stay silent.
_LONGEST_FETCH = 20
_PAUSES = (1 / 15, 1 / 5, 1 / 2)
_THROTTLED = re.compile(r"(?:returned error:|HTTP) (?:429|50[234])\b|rate limit", re.I)
_WANTS_PASSWORD = re.compile(
    "could not read (Username|Password)|unable to get password|Authentication failed|publickey"
)
_SETTINGS = {
    "protocol.version": "2",
    "protocol.ext.allow": "never",
    "maintenance.auto": "false",
    "credential.interactive": "false",
    "fetch.fsckObjects": "false",
    "fetch.writeCommitGraph": "false",
    # A pack appears whole or not at all; loose objects wouldn't.
    "fetch.unpackLimit": "1",
}


class Remote:
    """The server at `url`, which git's arguments call `REMOTE`."""

    def __init__(self, url: str) -> None:
        self._settings = _SETTINGS | {f"remote.{REMOTE}.url": url}
        self._token = _token_settings(url)
        self._has_answered = False

    def run(self, git_dir: Path, *args: str, stdin: bytes = b"") -> process.Done:
        """Raises StoppedError at a time limit."""
        done = self._run_with_retries(git_dir, args, stdin)
        if done.code and self._token and not self._has_answered and not _THROTTLED.search(done.err):
            # The repository may have moved, or be one that only the user's own credentials open.
            self._token = {}
            done = self._run_with_retries(git_dir, args, stdin)
        if not done.code:
            self._has_answered = True
        return done

    def _run_with_retries(self, git_dir: Path, args: tuple[str, ...], stdin: bytes) -> process.Done:
        silence = process.time_limit()
        pauses = iter(_PAUSES)
        while True:
            try:
                done = process.run(
                    git_dir,
                    *args,
                    stdin=stdin,
                    transport=self._settings | self._token,
                    timeout=silence * _LONGEST_FETCH,
                    silence=silence,
                )
            except process.StoppedError as fault:
                hint = f"{HINT}; KBGEN_TIMEOUT sets the time limits"
                raise process.StoppedError(f"the upstream {fault.reason}", hint) from None
            if not done.code or not _THROTTLED.search(done.err):
                return done
            pause = next(pauses, None)
            if not pause or not process.pause(pause * silence):
                return done


def why_failed(done: process.Done) -> UnavailableError:
    if _WANTS_PASSWORD.search(done.err):
        return UnavailableError(
            "the upstream asks for a password, as forges also do for a repository that is gone",
            "check the address; for a private repository, set up a git credential helper",
        )
    if full := re.search("No space left on device|Disk quota exceeded|File too large", done.err):
        return unwritable(OSError(0, full[0]))
    if _THROTTLED.search(done.err):
        hint = "try again later; a forge allows more requests with a token in KBGEN_TOKEN"
        return UnavailableError.quoting("the upstream is too busy to answer", done.complaint, hint)
    return UnavailableError.quoting("the upstream could not be fetched", done.complaint, HINT)


def _token_settings(url: str) -> dict[str, str]:
    """What makes git send `KBGEN_TOKEN`, if `url` is on the forge that the token is for."""
    token = os.environ.get("KBGEN_TOKEN", "").strip()
    if not token:
        return {}
    forge = _origin(os.environ.get("KBGEN_TOKEN_URL", "").strip())
    if not forge:
        raise KbgenError(
            "KBGEN_TOKEN is set, and KBGEN_TOKEN_URL doesn't say which forge it is for",
            "set it to the forge's address, such as https://github.com",
        )
    if _origin(url) != forge:
        return {}
    # A credential helper wouldn't do: git asks it only after a refusal, not when throttled.
    login = token if ":" in token else f"x-access-token:{token}"
    header = f"Authorization: Basic {base64.b64encode(os.fsencode(login)).decode()}"
    # After a redirect, git would send the header to the new host.
    return {f"http.{forge}/.extraHeader": header, f"http.{forge}/.followRedirects": "false"}


def _origin(url: str) -> str | None:
    """The scheme and host of a web address that carries no credentials of its own."""
    origin = re.match(r"https?://[\w.:\[\]-]+(?=/|$)", url, re.I | re.A)
    return origin[0].lower() if origin else None
