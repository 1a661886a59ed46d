"""The package indexes that the user has set for pip or uv.

Files in the current folder are not read, since a pull request to a base could add one.
"""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import platformdirs

from kbgen.errors import KbgenError

_INDEX_NAME = re.compile(r"[\w.-]+", re.A)


class _UvIndex(NamedTuple):
    url: str
    name: str = ""
    is_default: bool = False
    is_searched: bool = True
    """False for one that serves only the packages pinned to it, and for a flat list of files."""


def indexes() -> list[str | None]:
    """In the order in which they are asked for a package. None is the standard index."""
    if chosen := os.environ.get("PIP_INDEX_URL"):
        return [chosen]
    configured = _uv_indexes()
    extra = []
    for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL"):
        for value in os.environ.get(variable, "").split():
            extra.append(_from_variable(variable, value, configured))
    extra += [index for index in configured if index.is_searched and not index.is_default]
    found: list[str | None] = [_with_credentials(index) for index in extra]
    default = index_url()
    # A default index that is also explicit only takes the standard one away.
    if default or not any(index.is_default for index in configured):
        found.append(default)
    return list(dict.fromkeys(found))


def index_url() -> str | None:
    """The default index: from a variable, else pip's files, else uv's. None is the standard one."""
    if chosen := os.environ.get("PIP_INDEX_URL"):
        return chosen
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        if value := os.environ.get(variable):
            return _with_credentials(_from_variable(variable, value, _uv_indexes()))
    if chosen := _from_pip():
        return chosen
    for index in _uv_indexes():
        if index.is_default:
            return _with_credentials(index) if index.is_searched else None
    return None


def _from_variable(variable: str, value: str, configured: list[_UvIndex]) -> _UvIndex:
    """uv takes an address, `name=address`, or the name of an index in its settings."""
    name, _, address = value.partition("=")
    if not _INDEX_NAME.fullmatch(name):
        return _UvIndex(value)
    if address:
        return _UvIndex(address, name)
    for index in configured:
        if index.name == name:
            return index
    raise KbgenError(
        f"{variable} names the index `{name}`, which is not in your own or the system's uv.toml",
        f"set it to {name}=ADDRESS; a project's own settings are not read",
    )


def _with_credentials(index: _UvIndex) -> str:
    """uv reads those of a named index from two variables."""
    variable = "UV_INDEX_" + re.sub("[^A-Z0-9]", "_", index.name.upper())
    user = os.environ.get(f"{variable}_USERNAME", "")
    password = os.environ.get(f"{variable}_PASSWORD", "")
    if not index.name or not (user or password):
        return index.url
    parts = urlsplit(index.url)
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=f"{quote(user, '')}:{quote(password, '')}@{host}").geturl()


def _from_pip() -> str | None:
    settings = configparser.RawConfigParser()
    for path in _pip_files():
        try:
            settings.read(path, "utf-8-sig")
        except (configparser.Error, UnicodeError) as error:
            raise _unreadable(path, error) from None
    for section in ("install", "global"):
        for key in ("index-url", "index_url"):
            if url := settings.get(section, key, fallback=""):
                return url
    return None


def _pip_files() -> Iterator[Path]:
    """Each overrides those before it."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return
    name, old = ("pip.ini", "pip") if sys.platform == "win32" else ("pip.conf", ".pip")
    shared = platformdirs.site_config_dir("pip", appauthor=False, multipath=True)
    yield from (Path(folder, name) for folder in (*shared.split(os.pathsep), "/etc"))
    if not Path(chosen).is_file():
        yield Path.home() / old / name
        if sys.platform == "darwin":
            yield Path.home() / ".config" / "pip" / name
        yield platformdirs.user_config_path("pip", appauthor=False, roaming=True) / name
    yield Path(sys.prefix, name)
    yield Path(chosen)


def _uv_files() -> list[Path]:
    """Each outranks those after it."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true"):
        return []
    # uv follows the XDG rules on macOS too.
    if sys.platform == "win32":
        folders = [os.environ.get("APPDATA"), os.environ.get("PROGRAMDATA")]
    else:
        own = os.environ.get("XDG_CONFIG_HOME") or str(Path.home() / ".config")
        folders = [own, *(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    return [Path(folder, "uv", "uv.toml") for folder in folders if folder]


def _uv_indexes() -> list[_UvIndex]:
    found: list[_UvIndex] = []
    for path in _uv_files():
        try:
            found += _listed_in(tomllib.loads(path.read_text("utf-8-sig")))
        except OSError:
            continue
        except (ValueError, KeyError, AttributeError, TypeError) as error:
            raise _unreadable(path, error) from None
    return found


def _listed_in(settings: dict[str, Any]) -> Iterator[_UvIndex]:
    for table in settings.get("index", ()):
        is_searched = not table.get("explicit") and table.get("format") != "flat"
        is_default = bool(table.get("default"))
        yield _UvIndex(table["url"].strip(), table.get("name", "").strip(), is_default, is_searched)
    for table in (settings, settings.get("pip", {})):
        for url in table.get("extra-index-url", ()):
            yield _UvIndex(url.strip())
        if url := table.get("index-url"):
            yield _UvIndex(url.strip(), is_default=True)


def _unreadable(path: Path, error: Exception) -> KbgenError:
    # The parser's own message quotes the line, which may hold a password.
    line = getattr(error, "lineno", None)
    if not line and isinstance(error, configparser.ParsingError):
        line = error.errors[0][0]
    where = f"{path}:{line}" if line else path
    return KbgenError(
        f"{where}: these settings can't be read", "mend the file, or set PIP_INDEX_URL"
    )
