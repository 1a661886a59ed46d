"""The versions of a Python package that an installer could be asked for."""

from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kbgen.evidence.packages.pypi import PyPI
from kbgen.evidence.packages.pypi_settings import index_url
from kbgen.evidence.unavailable import UnavailableError


def listed_versions(name: str) -> list[str]:
    """Those that aren't yanked. `name` is in its normal form. Raises UnavailableError."""
    index = urlsplit(index_url() or "")
    if index.scheme == "file":
        return _in_folder(Path(url2pathname(index.path), name, "index.html"), name)
    return [release.version for release in PyPI(name).list_releases() if not release.yanked]


def _in_folder(page: Path, name: str) -> list[str]:
    from pypi_simple import ProjectPage

    try:
        files = ProjectPage.from_html(name, page.read_bytes()).packages
    except OSError:
        raise UnavailableError(f"the package index has no {name}", f"check {page}") from None
    return [file.version for file in files if file.version and not file.is_yanked]
