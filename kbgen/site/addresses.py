"""Where things are in the site. Readers link to these, so they never change."""

from urllib.parse import quote

BROWSE = "browse/"
CORRECTIONS = "corrections/"
DIGESTS = "digests/"
PROBLEMS = "problems/"
RELEASES = "releases.html"
"""Beside a finding's own page."""
RELEASE_LIST = "releases.json"
STATES = "states.json"
"""These two are beside a source's page, and only its scripts and the findings' read them."""
SEARCH_INDEX = "assets/search/"


def record(record_id: str) -> str:
    return f"findings/{quote(record_id, safe='')}/"


def source(key: str) -> str:
    return f"sources/{key}/"


def paged(first: str, number: int) -> str:
    """The address of a list's page, counted from one."""
    return first if number == 1 else f"{first}{number}/"


def release_anchor(name: str) -> str:
    # Percent signs would be decoded on the way from a link to its target.
    return "in-" + quote(name, safe="", errors="replace").replace("%", "_")


def root_from(address: str) -> str:
    """The way back to the site's root from the page at `address`."""
    return "../" * address.count("/") or "./"
