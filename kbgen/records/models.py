"""The front matter of a record."""

import datetime
import re
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    WithJsonSchema,
    field_validator,
)
from pydantic import model_validator as validator

from kbgen import limits
from kbgen.phrasing import did_you_mean
from kbgen.records.diagnostics import RULES
from kbgen.records.probe_fields import Probe
from kbgen.records.scalars import (
    Choice,
    Day,
    EvidenceId,
    Many,
    Model,
    Name,
    Text,
    VersionName,
    WebUrl,
    field_name,
    is_link,
    version_name,
    web_url,
)

Channel = Literal[
    "tagged-release",
    "preview-or-beta",
    "main-unreleased",
    "docs-only",
    "pinned-changelog-only",
    "paper",
]
Half = Literal["capability", "defect", "both"]
Status = Literal["published", "draft", "imported", "superseded", "withdrawn"]
Kind = Literal["finding", "guide", "digest", "profile"]
FindingSeverity = Literal["critical", "high", "medium", "low"]
ReviewResult = Literal["applies", "fixed", "not-yet"]

SEVERITIES: tuple[FindingSeverity, ...] = get_args(FindingSeverity)
"""Worst first."""

REQUIRED: dict[Kind, tuple[str, ...]] = {
    "finding": ("title", "source", "date", "channel", "half", "consequence"),
    "guide": ("title", "date"),
    "digest": ("title", "date", "window"),
    "profile": ("title", "date", "source"),
}


class Receipt(Model):
    """A link to evidence. A bare URL stands for a receipt with only `url`."""

    url: WebUrl = Field(description="A permalink, or a commit, tag, pull request or web page.")
    quote: str | None = Field(
        None, description="Words from the cited lines, commit, pull request or release."
    )
    note: Text | None = Field(None, description="What the reader should notice.")
    role: Choice[Literal["evidence", "context"]] = Field(
        "evidence", description="Release checks skip `context`."
    )
    channel: Choice[Channel] | None = Field(None, description="Replaces the finding's channel.")
    versions: Many[Name] | None = Field(None, description="Replace the finding's versions.")
    id: EvidenceId | None = Field(None, description="Lets the prose link to it, as `#ID`.")

    @validator(mode="before")
    @classmethod
    def _from_url(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data

    @classmethod
    def _blank_means_absent(cls, field: str) -> bool:
        # `quote: # a comment in the code` reads as blank, and must not pass as "no quote".
        return field != "quote"

    @field_validator("quote")
    @classmethod
    def _has_words(cls, quote: str | None) -> str | None:
        if quote is not None and not quote.strip():
            raise ValueError("it is empty; put text that starts with # in single quotes")
        return quote and quote.strip()


class OnlyIn(Model):
    """The pattern occurs, and only in these files."""

    only_in: Many[Text] = Field(min_length=1)


def _expectation(value: object) -> object:
    if isinstance(value, str):
        word = value.strip().lower()
        if word in ("none", "some"):
            return word
        if word.isascii() and word.isdigit() and len(word) < 12:
            return int(word)
    elif isinstance(value, dict):
        if [field_name(key) for key in value] == ["only_in"]:
            (globs,) = value.values()
            globs = [globs] if isinstance(globs, str) else globs
            if isinstance(globs, list) and globs and all(g and isinstance(g, str) for g in globs):
                return OnlyIn(only_in=tuple(globs))
    elif isinstance(value, int | OnlyIn):
        return value
    raise ValueError("it must be none, some, a count of lines, or {only_in: [globs]}")


Expectation = Annotated[Literal["none", "some"] | int | OnlyIn, BeforeValidator(_expectation)]


class Search(Model):
    """Where a pattern is said to occur, re-run with git grep."""

    pattern: str = Field(
        max_length=limits.PATTERN_CHARS, description="An extended regular expression."
    )
    ignore_case: bool = False
    at: Name = Field(description="A pin's name or a full commit id.")
    paths: Many[Text] = Field((), description="Folders or globs; ** spans any depth. Default: all.")
    expect: Expectation = Field(description="none, some, a count of lines, or only_in.")
    note: Text | None = Field(None, description="What the result shows.")
    id: EvidenceId | None = Field(None, description="Lets the prose link to it, as `#ID`.")


class Fix(Model):
    """Where a defect was fixed, or a capability ended. Plain text is a link or a version."""

    url: WebUrl | None = Field(None, description="The commit or pull request that did it.")
    version: VersionName | None = Field(None, description="The first release that has the fix.")

    @validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        return {"url" if is_link(data) else "version": data} if isinstance(data, str) else data

    @validator(mode="after")
    def _names_something(self) -> "Fix":
        if not self.url and not self.version:
            raise ValueError("it is empty; give a `url`, a `version` or both")
        return self


class RangeGap(Model):
    """Versions between `introduced` and `fixed` that the range doesn't speak for."""

    first: VersionName = Field(description="The lowest of them.")
    before: VersionName = Field(description="The version at which the range goes on.")


class Review(Model):
    """The author read this release."""

    version: VersionName
    date: Day = Field(description="The day of the review.")
    result: Choice[ReviewResult]
    note: Text | None = Field(None, description="What the reviewer saw.")
    model_labelled: bool = Field(False, description="A language model, not a person, read it.")


def _link_or_version(value: str) -> str:
    return web_url(value) if is_link(value) else version_name(value)


class Credit(Model):
    """Whose work the record rests on. Plain text stands for `name`."""

    name: Text
    url: WebUrl | None = None
    license: Text | None = None

    @validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class Correction(Model):
    """A mistake in an earlier version of the record."""

    date: Day = Field(description="The day of the correction.")
    note: Text | None = Field(None, description="What was wrong, in a sentence or two.")
    field: Text | None = Field(None, description="The part of the record that was wrong.")
    before: Name | None = None
    after: Name | None = None
    url: WebUrl | None = Field(None, description="Where the right answer can be seen; not checked.")
    by: Text | None = Field(None, description="Who found the mistake.")
    extra: dict[str, JsonValue] = Field({}, description="Anything; kept and not interpreted.")


class DigestWindow(Model):
    """The days that a digest covers. Plain text is `START..END`."""

    start: Day = Field(description="The first day.")
    end: Day = Field(description="The last day.")

    @validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        days = re.split(r"\.{2,3}| to ", data)
        if len(days) != 2:
            raise ValueError("it is not two days; write it as 2026-07-27..2026-08-03")
        return {"start": days[0], "end": days[1]}

    @validator(mode="after")
    def _is_in_order(self) -> "DigestWindow":
        if self.end < self.start:
            raise ValueError("it ends before it starts; check `start` and `end`")
        return self

    def holds(self, day: datetime.date | None) -> bool:
        return day is not None and self.start <= day <= self.end


class Ignore(Model):
    """Demotes a rule's diagnostics on this record to notes, which its page shows."""

    rule: Annotated[Choice[str], WithJsonSchema({"enum": list(RULES)})]
    reason: Text

    @field_validator("rule")
    @classmethod
    def _is_a_rule(cls, rule: str) -> str:
        if rule not in RULES:
            raise ValueError(
                f"there is no such rule; {did_you_mean(rule, RULES) or 'see the docs'}"
            )
        return rule


class FrontMatter(Model):
    """A kbgen record: a finding, a guide, a digest or a profile."""

    # Which fields are required depends on `kind` and `status`, so here all are optional.
    title: Name | None = Field(None, description="The claim, as a sentence.")
    kind: Choice[Kind] = Field("finding", description="Only a finding needs evidence.")
    status: Choice[Status] = "published"
    status_note: Text | None = Field(None, description="Why it is superseded or withdrawn.")
    status_date: Day | None = Field(None, description="When it was superseded or withdrawn.")
    source: Name | None = Field(None, description="A key of `sources` in kbgen.yml.")
    date: Day | None = Field(None, description="The day that the finding speaks for.")
    date_note: Text | None = None
    window: DigestWindow | None = Field(None, description="The days that a digest covers.")
    sources: Many[Name] = Field((), description="The sources that a digest covers. Default: all.")
    channel: Choice[Channel] | None = Field(None, description="How it was available on `date`.")
    channel_note: Text | None = None
    half: Choice[Half] | None = Field(None, description="What it can do, what is wrong, or both.")
    half_note: Text | None = None
    consequence: Text | None = Field(None, description="What an operator should do.")
    only_if: Text | None = Field(None, description='When it matters, as in "You run on Windows".')
    versions: Many[Name] = Field((), description="Releases said to hold this.")
    severity: Choice[FindingSeverity] | None = Field(None, description="The author's judgement.")
    introduced: Annotated[Name, AfterValidator(_link_or_version)] | None = Field(
        None, description='A version, "0" for the beginning, or a link to a commit or pull request.'
    )
    fixed: Many[Fix] = Field((), description="Versions, or links to the commits that fixed it.")
    range_gaps: Many[RangeGap] = Field((), description="Versions that the range leaves out.")
    reviews: Many[Review] = Field((), description="Releases that the author has read.")
    questions: Many[Name] = Field((), description="Keys of the source's `questions`.")
    receipts: Many[Receipt] = Field((), description="The evidence.")
    searches: Many[Search] = ()
    not_reached: Many[Text] = Field((), description="What the research did not get to.")
    confidence: Name | None = None
    tags: Many[Name] = ()
    rejected_evidence: Many[Text] = Field((), description="Kinds of evidence that were refused.")
    related: Many[Name] = Field((), description="Ids of other records.")
    aliases: Many[Name] = Field((), description="Its ids elsewhere, such as a CVE's.")
    outside_names: Many[Name] = Field((), description="Names that belong to other software.")
    credit: Credit | None = None
    corrections: Many[Correction] = ()
    superseded_by: Name | None = Field(None, description="The id of the record to read instead.")
    probes: Many[Probe] = ()
    extra: JsonValue = Field({}, description="Anything; kept and not interpreted.")
    ignore: Many[Ignore] = ()

    @property
    def states_a_range(self) -> bool:
        return bool(self.introduced or self.fixed or self.reviews)

    @property
    def is_overview(self) -> bool:
        """Whether it is a digest or a profile. These sum up findings, and state no defect."""
        return self.kind in ("digest", "profile")

    @property
    def may_be_defect(self) -> bool:
        """A finding that doesn't say which half it is counts as a defect."""
        return self.kind == "finding" and self.half != "capability"

    @property
    def has_states(self) -> bool:
        """Whether it is a current finding, and so has a state in each release."""
        return self.kind == "finding" and self.status in ("published", "imported")

    def gets_states(self, drafts: bool) -> bool:
        """As `has_states`, in a run that may also work them out for drafts."""
        return self.has_states or (drafts and self.kind == "finding" and self.status == "draft")
