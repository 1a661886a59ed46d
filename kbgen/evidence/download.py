"""The one HTTP download, with limits on its size and time."""

import time
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

from kbgen import limits
from kbgen.evidence.git.process import time_limit

PATIENCE = 20
"""A download may take this many times the time limit, as long as bytes keep coming."""
_CHUNK_BYTES = 1 << 16
_FAULTS = {
    "ConnectionError": "no connection could be made",
    "ProtocolError": "it dropped the connection",
    "SSLError": "no secure connection could be made; REQUESTS_CA_BUNDLE names your certificates",
    "InvalidURL": "this is not a valid address",
    "TooManyRedirects": "it redirects without end",
}


class DownloadError(Exception):
    """`why` reads after "X can't be read: ". It omits the address, which may hold a password."""

    def __init__(self, why: str, status: int | None = None) -> None:
        super().__init__(why)
        self.why = why
        self.status = status

    @classmethod
    def of(cls, error: Exception) -> "DownloadError":
        """From an error of the `requests` library."""
        answer = getattr(error, "response", None)
        kind = type(error).__name__
        if kind in _FAULTS:
            return cls(_FAULTS[kind])
        if answer is not None:
            return cls(f"it answered {answer.status_code}", answer.status_code)
        if "Timeout" in kind:
            return cls(f"no answer within {time_limit():g} seconds")
        return cls(kind)


class DownloadTooLargeError(DownloadError):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(f"it is larger than {most_bytes / limits.MIB:g} MiB")


def download(
    url: str,
    to: BinaryIO,
    most_bytes: int,
    *,
    headers: Mapping[str, str] | None = None,
    as_stored: bool = False,
    on_bytes: Callable[[int], None] | None = None,
) -> None:
    """Write what `url` holds to `to`. Raises DownloadError.

    `as_stored` keeps a compressed file compressed, whatever the server calls it. Otherwise the
    limit is on the size after decompression. `on_bytes` is told the size of each piece.
    """
    import requests
    from urllib3.exceptions import HTTPError

    sent = dict(headers or {})
    if as_stored:
        sent["Accept-Encoding"] = "identity"
    try:
        with requests.get(url, stream=True, timeout=time_limit(), headers=sent) as answer:
            if answer.status_code != 200:
                raise DownloadError(f"it answered {answer.status_code}", answer.status_code)
            copy_content(answer.raw, to, most_bytes, as_stored, on_bytes)
    except (requests.RequestException, HTTPError, ValueError) as error:
        raise DownloadError.of(error) from None


def copy_content(
    raw: Any,
    to: BinaryIO,
    most_bytes: int,
    as_stored: bool = False,
    on_bytes: Callable[[int], None] | None = None,
) -> None:
    """Write the body of a streamed response, its `raw`, to `to`. Raises DownloadError."""
    if (raw.length_remaining or 0) > most_bytes:
        raise DownloadTooLargeError(most_bytes)
    deadline = time.monotonic() + PATIENCE * time_limit()
    size = 0
    while chunk := raw.read1(_CHUNK_BYTES, decode_content=not as_stored):
        size += len(chunk)
        if size > most_bytes:
            raise DownloadTooLargeError(most_bytes)
        if time.monotonic() > deadline:
            raise DownloadError("its answer took too long to come")
        to.write(chunk)
        if on_bytes:
            on_bytes(len(chunk))
