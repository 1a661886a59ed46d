"""The package index that the user has set for pip or uv.

Files in the current folder are not read, since a pull request to a base could add one.
"""

import configparser
import os
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from kbgen.errors import KbgenError

_VARIABLES = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL")


def index_url() -> str | None:
    """From a variable, else pip's files, else uv's; None for the standard index."""
    if chosen := next(filter(None, map(os.environ.get, _VARIABLES)), None):
        # uv also takes `name=address`.
        name, _, address = chosen.partition("=")
        return address if address and "://" not in name else chosen
    return _from_pip() or next(filter(None, map(_from_uv, _uv_files())), None)


def _from_pip() -> str | None:
    settings = configparser.RawConfigParser()
    for path in _pip_files():
        try:
            settings.read(path, "utf-8-sig")
        except (configparser.Error, UnicodeError) as error:
            raise _unreadable(path, error) from None
    places = [(part, key) for part in ("install", "global") for key in ("index-url", "index_url")]
    return next(filter(None, (settings.get(*place, fallback="") for place in places)), None)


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
    """The first that names an index decides."""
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


def _from_uv(path: Path) -> str | None:
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        named = [index["url"] for index in settings.get("index", ()) if index.get("default")]
        named += [table.get("index-url") for table in (settings, settings.get("pip", {}))]
    except OSError:
        return None
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise _unreadable(path, error) from None
    return next((url for url in named if isinstance(url, str)), None)


def _unreadable(path: Path, error: Exception) -> KbgenError:
    # The parser's own message quotes the line, which may hold a password.
    line = getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), [None])[0]
    where = f"{path}:{line}" if line else path
    return KbgenError(
        f"{where}: these settings can't be read", "mend the file, or set PIP_INDEX_URL"
    )
