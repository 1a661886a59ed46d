"""What npm, pnpm and Yarn share: how a package, and the place it comes from, are written."""

import re
from urllib.parse import unquote

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH

_GIT = re.compile(
    r"git[+:@]|ssh:|(?:github|gitlab|bitbucket|gist):|https?://codeload\.|"
    r"https?://.*(?:\.git(?:#|$)|#commit=|/(?:archive|tarball)/(?!-/))"
)
_PATH = re.compile(r"(?:file|link|portal|workspace|exec):|\.{0,2}/")
_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][\w.+-]*)?")


def split_name(text: str) -> tuple[str, str]:
    """`@acme/widget@^1` is `@acme/widget` and `^1`."""
    name, _, rest = text[1:].partition("@")
    return text[:1] + name, rest


def exact(version: str) -> str | None:
    return version if _VERSION.fullmatch(version) else None


def tarball_version(name: str, address: str) -> str | None:
    """The version in an address such as `https://example.org/widget/-/widget-1.0.0.tgz`."""
    _, found, rest = address.rpartition(f"/-/{name.rpartition('/')[2]}-")
    return exact(rest.partition(".tgz")[0]) if found else None


def why_not_registry(place: str, version: str | None) -> str | None:
    """None where `place` is empty, or is a registry's tarball on any host."""
    if not place or (version and place.endswith(f"-{version}.tgz") and "/-/" in place):
        return FROM_PATH if place.startswith("file:") else None
    if _GIT.match(place):
        return FROM_GIT
    if _PATH.match(place):
        return FROM_PATH
    # Mirrors lay their files out in many ways, but each puts the version in the address.
    return None if version and version in unquote(place) else FROM_ADDRESS
