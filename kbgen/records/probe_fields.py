"""A record's `probes` entry."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from kbgen.records.field_errors import FieldProblem
from kbgen.records.scalars import EvidenceId, Many, Model, Text
from kbgen.records.yaml_reader import Lines

VERSIONS_KEY = "versions"
"""The key of a script's output that holds versions, not an observation."""
_LONGEST_TIMEOUT = 86_400


def _relative(value: str) -> str:
    if PureWindowsPath(value).anchor or not value.isprintable():
        raise ValueError("it is not a relative path; give the path from the record's folder")
    return str(PurePosixPath(value.replace("\\", "/")))


RelativePath = Annotated[Text, AfterValidator(_relative)]


class Program(Model):
    """A program that must be on PATH. Plain text stands for `program`."""

    program: Text
    install: Text | None = Field(None, description="How to get it; shown, never run.")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"program": data} if isinstance(data, str) else data


class Probe(Model):
    """A reproduction: a Python script beside the record, and what it should observe."""

    script: RelativePath = Field(description="The script's path, relative to the record.")
    title: Text | None = Field(None, description="What the probe tries.")
    expect: dict[str, JsonValue] = Field(description="The observations that it should print.")
    files: Many[RelativePath] = Field((), description="Other files that it imports or reads.")
    needs: Many[Program] = Field((), description="Programs that must be on PATH.")
    timeout: int = Field(120, description="Seconds until the script is stopped.")
    id: EvidenceId | None = Field(None, description="Lets the prose link to it, as `#ID`.")

    @field_validator("script")
    @classmethod
    def _is_python(cls, script: str) -> str:
        if PurePosixPath(script).suffix.lower() != ".py":
            raise ValueError("it is not a Python script; name a .py file")
        return script

    @field_validator("expect")
    @classmethod
    def _can_fail(cls, expect: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if not expect:
            raise ValueError("it is empty, so the probe could not fail; name an observation")
        if VERSIONS_KEY in expect:
            raise ValueError(f"`{VERSIONS_KEY}` is not an observation; use another name")
        return expect

    @field_validator("timeout")
    @classmethod
    def _is_usable(cls, seconds: int) -> int:
        if not 1 <= seconds <= _LONGEST_TIMEOUT:
            raise ValueError(f"it is out of range; give 1 to {_LONGEST_TIMEOUT} seconds")
        return seconds

    @property
    def name(self) -> str:
        """What its saved results are called."""
        return PurePosixPath(self.script).stem


def inside(path: Path, root: Path) -> bool:
    """Whether `path` is in the base, both as written and once links are followed."""
    return all(
        place.is_relative_to(root) and ".git" not in place.relative_to(root).parts
        for place in (Path(os.path.normpath(path)), Path(os.path.realpath(path)))
    )


def file_problems(
    probes: Sequence[Probe], lines: Lines, folder: Path, root: Path
) -> Iterator[FieldProblem]:
    """What is wrong with the files named by the probes of a record in `folder`."""
    names: set[str] = set()
    for index, probe in enumerate(probes):
        wrong = []
        if probe.name.casefold() in names:
            message = f"another probe's script is also called `{probe.name}`"
            wrong.append(("script", message, "rename one, or their results would share a file"))
        names.add(probe.name.casefold())
        for field, name in (("script", probe.script), *(("files", f) for f in probe.files)):
            if not inside(folder / name, root):
                wrong.append((field, f"{name} is outside the knowledge base", "copy it in"))
            elif not os.path.isfile(folder / name):  # noqa: PTH113 (Path raises on long names)
                hint = "give the path from the record's folder"
                wrong.append((field, f"there is no file {name}", hint))
        for field, message, hint in wrong:
            at = lines.item("probes", index)
            yield FieldProblem(("probes", index, field), lines.of(*at, field), message, hint)
