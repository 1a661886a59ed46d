"""One request for a web page, sent only to an address that was checked first."""

import io
import os
import socket
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from kbgen import limits
from kbgen.evidence.download import DownloadError, copy_content
from kbgen.evidence.git.process import time_limit
from kbgen.evidence.pages.addresses import PrivateAccess, is_public
from kbgen.version import __version__

_PORTS = {"http": 80, "https": 443}
_HEADERS = {
    "User-Agent": f"kbgen/{__version__}",
    "Accept": "text/html, application/xhtml+xml, text/markdown;q=0.9, text/plain;q=0.8",
    "Accept-Encoding": "gzip, deflate",
}


class PrivateAddressError(DownloadError):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private or loopback address")


@dataclass(frozen=True, slots=True)
class PageAnswer:
    status: int
    location: str | None
    """Where a redirect leads."""
    media_type: str
    charset: str | None
    content: bytes
    is_from_public: bool
    """Whether the server is known to be at a public address."""


class _ToOneAddress(HTTPAdapter):
    """Connects to an IP address, so that a second look-up of the name can't give another."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        target, settings = super().build_connection_pool_key_attributes(*args, **kwargs)
        named: dict[str, Any] = dict(settings)
        if target["scheme"] == "https":
            # The certificate must still be that of the name.
            named["server_hostname"] = target["host"]
        return {**target, "host": self._address}, named


def request_page(url: str, access: PrivateAccess) -> PageAnswer:
    """Follows no redirect. Raises DownloadError.

    It goes through no `requests.Session`, which would bring cookies and ~/.netrc with it.
    """
    try:
        request = requests.Request("GET", url, headers=_HEADERS).prepare()
        request.headers.pop("Authorization", None)
        return _send(request, access)
    except (requests.RequestException, HTTPError, ValueError) as error:
        raise DownloadError.of(error) from None


def _send(request: requests.PreparedRequest, access: PrivateAccess) -> PageAnswer:
    url = str(request.url)
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise DownloadError("this is not an http or https address")
    host, port = parts.hostname, parts.port or _PORTS[parts.scheme]
    request.headers["Host"] = parts.netloc.rpartition("@")[2]

    is_allowed = access.allows(host, port)
    # Only a proxy knows where it connects, so none is used while that matters.
    if is_allowed and (proxies := proxies_for(url)):
        return _answer(HTTPAdapter(), request, is_from_public=False, proxies=proxies)

    addresses = look_up(host, port)
    all_public = all(map(is_public, addresses))
    if not all_public and not is_allowed:
        raise PrivateAddressError(host)
    for address in addresses[:-1]:
        try:
            return _answer(_ToOneAddress(address), request, all_public)
        except requests.ConnectionError:
            continue  # As with an IPv6 address on a network that has only IPv4.
    return _answer(_ToOneAddress(addresses[-1]), request, all_public)


def proxies_for(url: str) -> dict[str, str]:
    """The user's proxy settings, if they apply to this address."""
    proxies: dict[str, str] = requests.utils.get_environ_proxies(url)
    if requests.utils.select_proxy(url, proxies):
        return proxies
    return {}


def look_up(host: str, port: int) -> list[str]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        raise DownloadError(f"the host {host} was not found") from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _answer(
    adapter: HTTPAdapter,
    request: requests.PreparedRequest,
    is_from_public: bool,
    proxies: dict[str, str] | None = None,
) -> PageAnswer:
    certificates = os.environ.get("REQUESTS_CA_BUNDLE") or True
    content = io.BytesIO()
    try:
        with adapter.send(
            request, stream=True, timeout=time_limit(), verify=certificates, proxies=proxies
        ) as response:
            if response.status_code == 200:
                copy_content(response.raw, content, limits.PAGE_BYTES)
    finally:
        adapter.close()
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "text/html")
    return PageAnswer(
        status=response.status_code,
        location=requests.sessions.SessionRedirectMixin().get_redirect_target(response),
        media_type=header.get_content_type(),
        charset=header.get_content_charset(),
        content=content.getvalue(),
        is_from_public=is_from_public,
    )
