"""Getting a published site's `findings.json`, from its address or its folder."""

import io
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from kbgen import limits
from kbgen.errors import KbgenError
from kbgen.evidence.download import DownloadError, DownloadTooLargeError, download
from kbgen.records.config import CONFIG_NAME
from kbgen.records.scalars import redact_url

FILE = "findings.json"
WHAT_TO_GIVE = "give the address of the site's home page, or the folder that `kbgen build` wrote"


class SiteData(NamedTuple):
    place: str
    """The site as it was given, without credentials."""
    root: str
    """The address that its relative links start from."""
    content: bytes


def read_site_data(site: str) -> SiteData:
    if re.match("https?://", site, re.I):
        return _from_address(site)
    if site.startswith("file://"):
        from urllib.request import url2pathname

        site = url2pathname(urlsplit(site).path)
    folder = Path(site).parent if Path(site).name in (FILE, "index.html") else Path(site)
    file = folder / FILE
    if not file.is_file():
        why = f"it has no {FILE}" if folder.is_dir() else "there is no such folder"
        is_base = (folder / CONFIG_NAME).exists()
        hint = f"run `kbgen build` there, and give {folder / 'build'}" if is_base else WHAT_TO_GIVE
        raise KbgenError(f"{redact_url(site)} is not a kbgen site: {why}", hint)
    if file.stat().st_size > limits.SITE_DATA_BYTES:
        raise _too_large(site)
    return SiteData(site, folder.resolve().as_uri() + "/", file.read_bytes())


def _from_address(site: str) -> SiteData:
    home = re.split("[?#]", site)[0].removesuffix(f"/{FILE}").removesuffix("/index.html")
    home = home.rstrip("/") + "/"
    # A password with `/`, `?` or `#` in it would pass for part of the address, and be printed.
    if "@" in redact_url(site) and re.match(r"\w+://[^/?#@\[]*:(?!\d+(?:[/?#]|$))", site):
        raise KbgenError("a site's address can't be read", "percent-encode the password in it")
    root = redact_url(home)
    return SiteData(root, root, _download(home + FILE, root))


def _download(url: str, shown: str) -> bytes:
    content = io.BytesIO()
    try:
        download(url, content, limits.SITE_DATA_BYTES)
    except DownloadTooLargeError:
        raise _too_large(shown) from None
    except DownloadError as error:
        if error.status == 404:
            problem = f"{shown} is not a kbgen site: it has no {FILE}"
            raise KbgenError(problem, WHAT_TO_GIVE) from None
        raise _unreachable(shown, error.why) from None
    return content.getvalue()


def _unreachable(shown: str, why: str) -> KbgenError:
    hint = "check the address, or try again later; nothing was audited"
    return KbgenError(f"{shown} can't be read: {why}", hint)


def _too_large(shown: str) -> KbgenError:
    most = limits.SITE_DATA_BYTES // limits.MIB
    return KbgenError(f"{shown} can't be read: its {FILE} is larger than {most} MiB")
