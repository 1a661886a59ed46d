"""Naming what is fetched into the cache, and saying why it can't be."""

import hashlib

from kbgen.cache import cache_dir
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.scalars import redact_url


def name_for(url: str) -> str:
    """A file name for what comes from `url`: the same with or without credentials."""
    plain = redact_url(url).rstrip("/")
    return hashlib.sha256(plain.encode(errors="surrogateescape")).hexdigest()[:32]


def unwritable(error: OSError) -> UnavailableError:
    return UnavailableError(
        f"kbgen's cache can't be written ({error.strerror})",
        f"make room in {cache_dir()}, or set KBGEN_CACHE_DIR to a folder that you can write to",
    )
