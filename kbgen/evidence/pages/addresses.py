"""Which addresses a page may be fetched from, and what of an address may be written down."""

import ipaddress
import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network
from urllib.parse import unquote

from kbgen.records.scalars import redact_url

# A gateway turns these into the IPv4 address in their last 32 bits (RFC 6052).
_NAT64 = IPv6Network("64:ff9b::/96")
# Every public IPv6 address is in this block.
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_PARAMETER = re.compile(r"(?<=[?&;])([^=&;#?]+)=([^&;#]+)")
_SECRET_NAME = re.compile(
    r"(?:.*[-_])?(?:token|secret|password|signature|credential)"
    r"|api[-_]?key|(?:access|auth)token|sig|jwt|j?session[-_]?id|phpsessid",
    re.I,
)


@dataclass(frozen=True, slots=True)
class PrivateAccess:
    """The private and loopback addresses that the user allows. By default, none."""

    everywhere: bool = False
    hosts: frozenset[str] = frozenset()
    """Each is `HOST` or `HOST:PORT`, in lower case."""
    if_typed: bool = False
    """The user typed the first address. If that is public, its redirects must be too."""

    def allows(self, host: str, port: int) -> bool:
        if self.everywhere or self.if_typed:
            return True
        return not self.hosts.isdisjoint({host, f"{host}:{port}", f"[{host}]", f"[{host}]:{port}"})


def is_public(address: str) -> bool:
    """Whether an IP address is one of the open internet's."""
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, IPv6Address):
        if wrapped := _wrapped_ipv4(parsed):
            return is_public(str(wrapped))
        return parsed in _GLOBAL_UNICAST and parsed.is_global
    return parsed.is_global and not parsed.is_multicast


def _wrapped_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def secret_parameter(url: str) -> str | None:
    """The name of a parameter in `url` that holds a credential, such as `access_token`."""
    for match in _PARAMETER.finditer(url):
        if _SECRET_NAME.fullmatch(unquote(match[1])):
            return match[1]
    return None


def without_secrets(url: str) -> str:
    """`url` with no user name or password, and with its secret parameters left empty."""

    def emptied(match: re.Match[str]) -> str:
        if _SECRET_NAME.fullmatch(unquote(match[1])):
            return f"{match[1]}="
        return match[0]

    return _PARAMETER.sub(emptied, redact_url(url))
