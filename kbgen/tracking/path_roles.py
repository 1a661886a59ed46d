"""What a file is for, going by its path."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from posixpath import splitext


class Role(IntEnum):
    """Ordered by how much an edit in such a file says about what the software does."""

    CODE = 0
    SUPPORT = 1
    """Tests, documentation, and the settings of CI and linters."""
    BOOKKEEPING = 2
    """Changelogs, news fragments, version and lock files: they differ from branch to branch."""


_PROSE = r"\.(?:mdx?|rst|txt|adoc)"
_BOOKKEEPING = re.compile(
    r"(?:^|/)(?:\.changeset|changelog\.d|news\.d|newsfragments|releasenotes|unreleased)/"
    r"|^(?:docs?/)?(?:changes|changelogs?|news)/"
    r"|(?:^|/)(?:change(?:s|log)|news|history|(?:release[-_]?)?notes|authors|contributors|thanks)"
    rf"(?:{_PROSE})?$"
    rf"|(?:^|/)(?:version(?:{_PROSE})?|_version\.py|__about__\.py|go\.sum)$"
    r"|(?:\.lock|-lock\.(?:json|yaml))$",
    re.I,
)
_SUPPORT = re.compile(
    r"(?:^|/)(?:(?:\w+[-_])?tests?|__tests__|__snapshots__|testdata|regress|docs?|examples?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py)$|[._](?:test|spec)\.\w+$|\.(?:mdx?|rst|adoc|snap)$",
    re.I,
)
_TEST_CASES = re.compile(
    r"\.(?:test|spec)\.[cm]?[jt]sx?$|_test\.go$|(?:^|/)(?:tests?/(?:.*/)?test_[^/]*|src/test/.*)$"
)
_TOOL_SETTINGS = re.compile(
    r"^\.?(?:github|gitlab|circleci|buildkite|devcontainer|vscode|ci)/|(?:^|/)\.[^/]+$"
    r"|(?:^|/)(?:tox\.ini|noxfile\.py|mypy\.ini|pytest\.ini|Jenkinsfile|appveyor\.yml|codecov\.yml)$"
    r"|(?:^|/)azure-pipelines[^/]*$"
)
_LOCK_FILE = re.compile(r"(?:\.lock|-lock\.(?:json|yaml))$")
_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|ico|webp|svg|pdf|mp[34]|woff2?|[to]tf|eot|zip|t?gz|xz|bz2|jar|whl|wasm|"
    r"exe|dll|so|dylib|bin|jsonl?|lock|snap|map|csv|po|mo)",
    re.I,
)


@lru_cache(65536)
def role_of(path: str) -> Role:
    if _BOOKKEEPING.search(path):
        return Role.BOOKKEEPING
    if _SUPPORT.search(path) or _TOOL_SETTINGS.search(path):
        return Role.SUPPORT
    return Role.CODE


@lru_cache(65536)
def has_test_cases(path: str) -> bool:
    """Narrower than `Role.SUPPORT`: by a test runner's convention, it is no part of the product."""
    return bool(_TEST_CASES.search(path))


def ships_no_behaviour(path: str) -> bool:
    """Tests, documents and the settings of CI and other tools: what a release does isn't there."""
    # A program ships with the dependencies that its lock file names.
    return role_of(path) != Role.CODE and not _LOCK_FILE.search(path)


def without_bookkeeping(paths: Sequence[str]) -> tuple[str, ...]:
    """The paths by which a commit and its pick are compared. If all are bookkeeping, all count."""
    return tuple([path for path in paths if role_of(path) != Role.BOOKKEEPING] or paths)


@lru_cache(65536)
def suffix_of(path: str) -> str:
    return splitext(path)[1].lower()


@lru_cache(1024)
def is_asset(suffix: str) -> bool:
    """An image, an archive or a data file, to which no code moves."""
    return bool(_ASSET.fullmatch(suffix))
