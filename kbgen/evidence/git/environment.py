"""The variables that git runs with, so that the user's settings can't change an answer."""

import os
import re
from collections.abc import Mapping

# Some builds of git for Windows refuse `nul`, and all of them take this.
_NO_FILE = "/dev/null"

# The rest of git's variables, such as those that a hook inherits, would redirect or alter a read.
_TRANSPORT_VARIABLES = re.compile(
    r"GIT_(ALLOW_PROTOCOL|ASKPASS|CONFIG_.*|EXEC_PATH|HTTP_.*|PROTOCOL_FROM_USER|PROXY_.*|"
    r"SSH.*|SSL_.*)"
)
_READ_VARIABLES = re.compile("GIT_EXEC_PATH")
_ALWAYS = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": f"{_NO_FILE}/none",
    # For fetches too: from a shallow upstream, each lazy fetch would start another.
    "GIT_NO_LAZY_FETCH": "1",
    "LANGUAGE": "C",
    "LC_ALL": "C",
}
_READING = {
    "GIT_CONFIG_GLOBAL": _NO_FILE,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
}
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = {"core.hooksPath": _NO_FILE, "core.fsmonitor": "false", "gc.auto": "0"}
_READ_SETTINGS = {"core.attributesFile": _NO_FILE, "core.quotePath": "false"}


def for_reading() -> dict[str, str]:
    """git sees none of the user's configuration, and can't reach a network."""
    variables = _inherited(_READ_VARIABLES) | _ALWAYS | _READING
    return _with_settings(variables, _SETTINGS | _READ_SETTINGS)


def for_transport(settings: Mapping[str, str]) -> dict[str, str]:
    """The user's configuration applies, beneath `settings`, but git never prompts."""
    variables = _inherited(_TRANSPORT_VARIABLES) | _ALWAYS | _NO_PROMPTS
    return _with_settings(variables, _SETTINGS | dict(settings))


def _inherited(kept: re.Pattern[str]) -> dict[str, str]:
    """This process's variables, less those of git's that `kept` doesn't match."""
    variables = {}
    for name, value in os.environ.copy().items():
        if not name.startswith("GIT_") or kept.fullmatch(name):
            variables[name] = value
    return variables


def _with_settings(variables: dict[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """Settings go in variables rather than arguments, since a URL may hold a password."""
    count = 0
    if variables.get("GIT_CONFIG_COUNT", "").isdecimal():
        count = int(variables["GIT_CONFIG_COUNT"])
    for key, value in settings.items():
        variables[f"GIT_CONFIG_KEY_{count}"] = key
        variables[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
    variables["GIT_CONFIG_COUNT"] = str(count)
    return variables
