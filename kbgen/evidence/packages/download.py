"""An HTTP download, with limits on its size and time."""

import time
from pathlib import Path

from kbgen import limits
from kbgen.evidence.git.process import time_limit
from kbgen.evidence.unavailable import UnavailableError

INDEX_HINT = "try again later; PIP_INDEX_URL names another index"
# A download may take this many times the time limit, as long as bytes keep coming.
PATIENCE = 20


def download(url: str, to: Path) -> None:
    import requests
    from urllib3.exceptions import HTTPError

    deadline = time.monotonic() + PATIENCE * time_limit()
    as_stored = {"Accept-Encoding": "identity"}
    try:
        with requests.get(url, stream=True, timeout=time_limit(), headers=as_stored) as answer:
            answer.raise_for_status()
            with to.open("wb") as file:
                while chunk := answer.raw.read1(1 << 16):
                    refuse_if_too_large(file.tell() + len(chunk))
                    if time.monotonic() > deadline:
                        raise UnavailableError(
                            "the source archive took too long to come", INDEX_HINT
                        )
                    file.write(chunk)
    except (requests.RequestException, HTTPError) as error:
        raise http_fault(error) from None


def refuse_if_too_large(size: int) -> None:
    if size > limits.PACKAGE_BYTES:
        most = limits.PACKAGE_BYTES // limits.MIB
        raise UnavailableError(f"the source archive is larger than {most} MiB")


def http_fault(error: Exception) -> UnavailableError:
    # The library's own message may hold the address, and with it a password.
    kind = type(error).__name__
    if (answer := getattr(error, "response", None)) is not None:
        return UnavailableError(f"the package index answered {answer.status_code}", INDEX_HINT)
    if "Timeout" in kind:
        what = f"gave no answer within {time_limit():g} seconds"
    else:
        what = "dropped the connection" if kind == "ProtocolError" else f"is out of reach ({kind})"
    return UnavailableError(f"the package index {what}", INDEX_HINT)
