"""The ranges of versions that manifests ask for, to tell whether a lock file is out of date."""

import logging
import re
from collections.abc import Callable

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

Allows = Callable[[str], bool]

_log = logging.getLogger(__name__)


def python_pin(specifiers: SpecifierSet) -> str | None:
    """The one version that `specifiers` allow, if they name one."""
    for specifier in sorted(specifiers, key=str):
        if specifier.operator in ("==", "===") and "*" not in specifier.version:
            return specifier.version
    return None


def python_range(specifiers: SpecifierSet) -> Allows:
    return lambda version: specifiers.contains(version, prereleases=True)


def poetry_specifiers(written: str) -> list[SpecifierSet]:
    """Poetry's range in the standard syntax, as alternatives. Empty if it can't be read."""
    alternatives = []
    try:
        for alternative in re.split(r"\|\|?", written):
            parts = re.findall(r"([~^<>=!]*)\s*([\w.*+!-]+)", alternative)
            standard = [_standard_part(operator, version) for operator, version in parts]
            alternatives.append(SpecifierSet(",".join(standard)))
    except (InvalidSpecifier, InvalidVersion):
        _log.debug("the range %r can't be read, so any locked version settles it", written)
        return []
    return alternatives


def _standard_part(operator: str, version: str) -> str:
    if version == "*":
        return ""
    if operator in ("", "="):
        return f"=={version}"
    if operator not in ("^", "~"):
        return operator + version
    numbers = Version(version).release
    kept = numbers[:2]
    if operator == "^":
        # The numbers up to the first that isn't zero stay as they are: ^0.2.3 is 0.2.*.
        kept = numbers
        for position, number in enumerate(numbers, 1):
            if number:
                kept = numbers[:position]
                break
    return f">={version},=={'.'.join(map(str, kept))}.*"


def npm_range(written: str) -> Allows:
    """A tag such as `latest`, or anything else that is no range, allows every version."""

    def allows(version: str) -> bool:
        from semantic_version import NpmSpec
        from semantic_version import Version as SemanticVersion

        # npm takes a space after an operator, and the library doesn't.
        tidy = re.sub(r"(?<=[<>=~^]) ", "", " ".join(written.split()))
        try:
            return bool(NpmSpec(tidy).match(SemanticVersion(version).truncate("prerelease")))
        except (ValueError, AttributeError):
            _log.debug("the range %r can't be read, so any locked version settles it", written)
            return True

    return allows


def cargo_range(written: str) -> Allows:
    """Cargo's syntax is npm's, but for its commas, and that a bare `1.2` means `^1.2`."""
    parts = []
    for part in written.split(","):
        part = part.strip().partition("+")[0]
        if part[:1].isdigit() and "*" not in part:
            part = f"^{part}"
        parts.append(part)
    return npm_range(" ".join(parts))
