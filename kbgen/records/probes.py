"""A record's `probes` entry."""

from pydantic import Field, JsonValue

from kbgen.records.scalars import Model, Text


class Probe(Model):
    """A reproduction: a Python script beside the record, and what it should observe."""

    script: Text = Field(description="The script's path, relative to the record.")
    title: Text | None = Field(None, description="What the probe tries.")
    expect: dict[str, JsonValue] = Field(description="The observations that it should print.")
