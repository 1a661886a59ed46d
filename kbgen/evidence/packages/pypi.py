"""Talking to a Python package index through its simple API."""

import hashlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from kbgen import limits
from kbgen.evidence.git import process
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.scalars import redact_url

_HINT = "try again later; PIP_INDEX_URL names another index"
# A download may take this many times the time limit, as long as bytes keep coming.
_PATIENCE = 20


class PackageRelease(NamedTuple):
    version: str
    time: int | None
    """Its first upload. Some indexes don't say."""
    url: str | None
    """Its source archive; None if it has only wheels."""
    sha256: str | None


def index_url() -> str | None:
    """The index that the user chose; None for the standard one."""
    return os.environ.get("PIP_INDEX_URL") or None


def list_releases(name: str) -> list[PackageRelease]:
    import pypi_simple
    import requests

    try:
        with pypi_simple.PyPISimple(index_url() or pypi_simple.PYPI_SIMPLE_ENDPOINT) as client:
            page = client.get_project_page(name, timeout=process.time_limit())
    except pypi_simple.NoSuchProjectError:
        raise UnavailableError(
            f"the package index answered 404 for {name}", "check `package` in kbgen.yml"
        ) from None
    except requests.RequestException as error:
        raise _fault(error) from None
    except (ValueError, pypi_simple.UnsupportedRepoVersionError):
        raise UnavailableError("the package index's answer can't be read", _HINT) from None

    releases: dict[str, PackageRelease] = {}
    # Where there are both, the tarball comes last and wins.
    for file in sorted(page.packages, key=lambda file: file.filename.endswith(".tar.gz")):
        if not file.version or not re.fullmatch(r"[\w.!+-]{1,100}", file.version, re.A):
            continue
        known = releases.get(file.version, PackageRelease(file.version, None, None, None))
        if file.upload_time:
            uploaded = int(file.upload_time.timestamp())
            known = known._replace(time=min(uploaded, known.time or uploaded))
        if file.package_type == "sdist" and file.filename.endswith((".tar.gz", ".zip")):
            stated = file.digests.get("sha256", "").lower()
            sha256 = stated if re.fullmatch("[0-9a-f]{64}", stated) else None
            known = known._replace(url=redact_url(file.url), sha256=sha256)
        releases[file.version] = known
    return list(releases.values())


def download(url: str, to: Path) -> str:
    """Save the file at `url`, and return its SHA-256."""
    import requests
    from urllib3.exceptions import HTTPError

    parts, chosen = urlsplit(url), index_url()
    if chosen and urlsplit(redact_url(chosen))[:2] == parts[:2]:
        # The index's credentials go to its own host and to no other.
        url = urljoin(chosen, parts._replace(scheme="", netloc="").geturl())
    digest, size = hashlib.sha256(), 0
    deadline = time.monotonic() + _PATIENCE * process.time_limit()
    as_stored = {"Accept-Encoding": "identity"}
    try:
        with requests.get(
            url, stream=True, timeout=process.time_limit(), headers=as_stored
        ) as answer:
            answer.raise_for_status()
            with to.open("wb") as file:
                while chunk := answer.raw.read1(1 << 16):
                    size += len(chunk)
                    if size > limits.PACKAGE_BYTES:
                        most = limits.PACKAGE_BYTES // limits.MIB
                        raise UnavailableError(f"the source archive is larger than {most} MiB")
                    if time.monotonic() > deadline:
                        raise UnavailableError("the source archive took too long to come", _HINT)
                    digest.update(chunk)
                    file.write(chunk)
    except (requests.RequestException, HTTPError) as error:
        raise _fault(error) from None
    return digest.hexdigest()


def _fault(error: Exception) -> UnavailableError:
    # The library's own message may hold the address, and with it a password.
    kind = type(error).__name__
    if (answer := getattr(error, "response", None)) is not None:
        return UnavailableError(f"the package index answered {answer.status_code}", _HINT)
    if "Timeout" in kind:
        what = f"gave no answer within {process.time_limit():g} seconds"
    else:
        what = "dropped the connection" if kind == "ProtocolError" else f"is out of reach ({kind})"
    return UnavailableError(f"the package index {what}", _HINT)
