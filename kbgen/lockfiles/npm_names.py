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
_RANGE_START = re.compile(r"[~^<>=*]|v?\d+(?:\.|$)")
_TARBALL = re.compile(r"/(?P<scope>@[^/]+/)?(?P<name>[^/@]+)/-/(?:@[^/]+/)?(?P<file>[^/]+)\.tgz$")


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


def without_alias(name: str, wanted: str) -> tuple[str, str]:
    """The real name and range: `gear` and `npm:widget@^1` are `widget` and `^1`."""
    if not wanted.startswith("npm:"):
        return name, wanted
    target = wanted.removeprefix("npm:")
    real_name, real_range = split_name(target)
    if not real_range and _RANGE_START.match(target):
        return name, target
    return real_name, real_range


def why_no_range(wanted: str, version: str | None = None) -> str | None:
    """None where a request is for a range or a tag, or for the registry's tarball of `version`."""
    if wanted.startswith("catalog:"):
        return None
    if ":" in wanted or wanted.startswith((".", "/", "~/")):
        return why_not_registry(wanted, version)
    # `acme/widget` is short for a repository on GitHub.
    return FROM_GIT if "/" in wanted else None


def tarball_name(address: str, version: str | None) -> str | None:
    """The package in an address such as `https://example.org/@acme/gear/-/gear-1.0.0.tgz`."""
    match = _TARBALL.search(unquote(address).partition("#")[0])
    if match and match["file"] == f"{match['name']}-{version}":
        return (match["scope"] or "") + match["name"]
    return None
