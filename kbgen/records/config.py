"""`kbgen.yml`."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from kbgen.records.purl import Package, packages_in, parse_purl
from kbgen.records.scalars import (
    Choice,
    CommitId,
    Many,
    Model,
    Name,
    Text,
    WebUrl,
    hexadecimal,
    redact_url,
)
from kbgen.records.version_names import VersionNames, version_in

CONFIG_NAME = "kbgen.yml"
FORMAT = 1

TagClass = Literal["stable", "preview", "nightly", "ignore"]
ForgeName = Literal["github", "gitlab", "gitea", "bitbucket", "sourcehut"]

_NOT_A_PURL = "it must be a package URL with no version, such as pkg:pypi/requests"
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])"
_USER = r"[A-Za-z0-9][\w.-]*@"
_PATH = r"(?P<path>[\w~][^\s?#\x00-\x1f\x7f\\]*)"
_REPO_FORMS = [
    re.compile(rf"(?P<scheme>https?)://(?:[^/\s]*@)?(?P<host>{_HOST}(?::\d+)?)/{_PATH}", re.I),
    re.compile(rf"ssh://(?:{_USER})?(?P<host>{_HOST})(?::\d+)?/{_PATH}"),
    re.compile(rf"{_USER}(?P<host>{_HOST}):{_PATH}"),
]


def web_address(repo: str) -> str | None:
    """The home page of a repository given by its web or ssh address; None for anything else."""
    for form in _REPO_FORMS:
        if match := form.fullmatch(repo):
            scheme = match.groupdict().get("scheme", "https").lower()
            path = match["path"].rstrip("/").removesuffix(".git")
            return f"{scheme}://{match['host'].lower()}/{path}"
    return None


def _repo(value: str) -> str:
    # A pull request may edit this file, so it never names a path or a transport helper.
    if not web_address(value.strip()):
        raise ValueError(
            "it must be an https, http or ssh address; "
            "to read a local repository, pass --repo SOURCE=PATH"
        )
    return value.strip()


def _source_id(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", value):
        raise ValueError("a source's key holds only letters, digits, dots, hyphens and underscores")
    return value


def _purl(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(_NOT_A_PURL)
    purl = parse_purl(value)
    if not purl or purl.version or purl.qualifiers:
        raise ValueError(_NOT_A_PURL)
    ecosystem = purl.package.ecosystem
    if ecosystem and not ecosystem.is_name(purl.package.name):
        raise ValueError(
            f"it must be a package URL, and no {ecosystem.label} package has this name"
        )
    return value.strip()


def _purls(value: object) -> object:
    """One package URL stays text, and a list becomes a tuple."""
    if isinstance(value, list | tuple):
        return tuple(map(_purl, value))
    return _purl(value)


RepoUrl = Annotated[str, AfterValidator(_repo)]


class Pin(Model):
    """What a release was when it was read. A bare commit id stands for `commit`."""

    commit: CommitId | None = Field(None, description="The commit that its tag pointed at.")
    sha256: Annotated[str, hexadecimal(64, what="a SHA-256 hash")] | None = Field(
        None, description="The hash of its source archive on the package index."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_commit(cls, data: Any) -> Any:
        return {"commit": data} if isinstance(data, str) else data


class Changelog(Model):
    """A source's release notes. Plain text stands for `path`."""

    path: Text | None = Field(None, description="Default: the usual names, at the top.")
    urls: Many[WebUrl] = Field((), description="Web pages that show the same text.")

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"path": data} if isinstance(data, str) else data


def _watched_path(value: str) -> str:
    from pathspec import GitIgnoreSpec

    path = value.replace("\\", "/").removeprefix("./")
    if path.startswith(("!", "#")) or not path.strip("/."):
        raise ValueError("it selects no file; name files or folders, such as src/auth/ or *.sql")
    try:
        GitIgnoreSpec.from_lines([path])
    except re.error as error:
        raise ValueError(f"it is not a pattern ({error.msg}); check its brackets") from None
    return path


class Watch(Model):
    """The changes that `kbgen changes` puts first."""

    paths: Many[Annotated[Text, AfterValidator(_watched_path)]] = Field(
        (), description="Files or folders, as .gitignore would name them."
    )
    words: Many[Text] = Field((), description="Words or phrases in a commit's message.")


class Source(Model):
    """A piece of software that findings are about."""

    label: Name | None = None
    repo: RepoUrl | None = Field(None, repr=False, description="The repository's address.")
    aliases: Many[RepoUrl] = Field((), repr=False, description="Its former addresses.")
    homepage: WebUrl | None = None
    license: Text | None = Field(None, description="Shown with every excerpt.")
    forge: Choice[ForgeName] | None = Field(None, description="What a self-hosted `repo` runs on.")
    package: Annotated[str | tuple[str, ...] | None, BeforeValidator(_purls)] = Field(
        None, description="One package URL or a list, such as pkg:pypi/requests or pkg:cargo/tokio."
    )
    changelog: Changelog = Field(default_factory=Changelog, description="Its release notes.")
    tags: dict[str, Choice[TagClass]] = Field({}, description="Glob to class; first match wins.")
    pins: dict[str, Pin] = Field({}, description="Releases by name.")
    questions: dict[str, Text] = Field({}, description="What operators ask, by key.")
    watch: Watch = Field(default_factory=Watch, description="What `kbgen changes` puts first.")
    rejected_evidence: Many[Text] = Field((), description="Kinds of evidence that don't count.")
    compare_releases: int | None = Field(None, ge=0, description="Replaces the base's setting.")
    extra: dict[str, Any] = Field({}, description="Anything; kept and not interpreted.")

    @model_validator(mode="before")
    @classmethod
    def _from_blank(cls, data: Any) -> Any:
        return {} if data == "" else data

    @property
    def home(self) -> str | None:
        """The repository's web address, without credentials: the form to show."""
        return self.repo and web_address(self.repo)

    @property
    def clone_url(self) -> str | None:
        """`repo` as a reader would give it to git."""
        return self.repo and redact_url(self.repo)

    @property
    def packages(self) -> tuple[str, ...]:
        """`package` as a list of package URLs."""
        if isinstance(self.package, str):
            return (self.package,)
        return self.package or ()

    @property
    def readable_package(self) -> Package | None:
        """The first of `packages` that is on a registry which kbgen reads."""
        for package in packages_in(self.packages):
            if package.ecosystem and package.ecosystem.registry:
                return package
        return None

    @property
    def ecosystem(self) -> str | None:
        """The type of package URL whose rules order this source's versions."""
        for package in (self.readable_package, *packages_in(self.packages)):
            if package and package.ecosystem:
                return package.type
        return None

    def pin_name(self, name: str) -> str | None:
        """The key of the pin that `name` means: `0.4.0` and `v0.4.0` find each other."""
        if name in self.pins:
            return name
        if not self.pins:
            return None
        versions = {key: version_in(key) for key in self.pins}
        found = VersionNames(versions, self.ecosystem).find(name)
        if len(found) != 1:
            return None
        return found[0]


class Config(Model):
    """A kbgen knowledge base's settings."""

    format: int = Field(FORMAT, description="The version of this file's format.")
    id: Name | None = Field(None, description="Makes the ids in this base's feeds unique to it.")
    title: Name = "Findings"
    description: Text | None = Field(None, description="One line for the home page.")
    url: WebUrl | None = Field(None, description="The site's public address.")
    edit_url: WebUrl | None = Field(
        None, description="Prefix of edit links; a record's path in the base is appended."
    )
    compare_releases: int = Field(
        8, ge=0, description="How many of a source's newest releases a build compares."
    )
    sources: dict[Annotated[str, AfterValidator(_source_id)], Source] = Field({})

    @field_validator("format")
    @classmethod
    def _is_known(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(f"this kbgen reads format {FORMAT}; a later one needs a newer kbgen")
        return number

    def source_id(self, name: str) -> str | None:
        """The key of the source that `name` means, ignoring case."""
        if name in self.sources:
            return name
        for key in self.sources:
            if key.casefold() == name.casefold():
                return key
        return None
