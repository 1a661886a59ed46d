"""Where fetched evidence is kept. All of it can be deleted at any time."""

import hashlib
import os
from pathlib import Path

import platformdirs

from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.scalars import redact_url


def cache_dir() -> Path:
    """`KBGEN_CACHE_DIR`, else the platform's cache folder. It may not exist yet."""
    chosen = os.environ.get("KBGEN_CACHE_DIR")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("kbgen")


def name_for(url: str) -> str:
    """A file name for what comes from `url`: the same with or without credentials."""
    plain = redact_url(url).rstrip("/")
    return hashlib.sha256(plain.encode(errors="surrogateescape")).hexdigest()[:32]


def unwritable(error: OSError) -> UnavailableError:
    return UnavailableError(
        f"kbgen's cache can't be written ({error.strerror})",
        f"make room in {cache_dir()}, or set KBGEN_CACHE_DIR to a folder that you can write to",
    )
