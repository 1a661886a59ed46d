"""The JSON Schemas in `schema/`, generated from the models."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from kbgen.records.config import Config
from kbgen.records.models import REQUIRED, FrontMatter
from kbgen.report import (
    applies_output,
    audit_json,
    changes_json,
    cite_output,
    claims_output,
    error_output,
    json_v1,
    new_output,
    review_output,
    trace_output,
)
from kbgen.site.render import findings_json

# Models that a single line of text may stand for.
_SHORT_FORMS = ("Receipt", "Credit", "Pin", "Program", "Changelog", "DigestWindow")


class _AsAuthorsWrite(GenerateJsonSchema):
    """Admits the short forms that the models' validators do, and leaves out generated titles."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        many = super().tuple_schema(schema)
        return {"anyOf": [many, many["items"]]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        fields = super().model_schema(schema)
        name = schema["cls"].__name__
        if name in _SHORT_FORMS:
            fields["type"] = ["object", "string"]
        elif name == "Fix":
            fields["type"] = ["object", "string", "number"]
        elif name == "Source":
            fields["type"] = ["object", "null"]
        return fields


def schema_files() -> dict[str, str]:
    """The text of each schema, by file name."""
    models: dict[str, Any] = {
        "audit": audit_json.Audit,
        "record": FrontMatter,
        "config": Config,
        "report": json_v1.Report,
        "drift": json_v1.DriftReport,
        "applies": applies_output.AppliesReport,
        "review": review_output.ReviewReport,
        "trace": trace_output.TraceReport,
        "changes": changes_json.ChangesReport,
        "new": new_output.NewReport,
        "error": error_output.ErrorReport,
        "cite": cite_output.CiteReport,
        "claims": claims_output.ClaimsReport,
        "findings": findings_json.Findings,
    }
    files = {}
    for name, model in models.items():
        schema = TypeAdapter(model).json_schema(schema_generator=_AsAuthorsWrite)
        schema = {"$schema": GenerateJsonSchema.schema_dialect, **schema, "title": f"kbgen {name}"}
        if name == "record":
            schema |= _required_fields()
        files[f"{name}.schema.json"] = json.dumps(schema, indent=2) + "\n"
    return files


def _required_fields() -> JsonSchemaValue:
    def has(field: str, *values: str) -> JsonSchemaValue:
        return {"properties": {field: {"enum": list(values)}}, "required": [field]}

    # `receipts` isn't among them, since a permalink in the body is enough.
    required: JsonSchemaValue = {"required": list(REQUIRED["finding"])}
    for kind, fields in REQUIRED.items():
        if kind != "finding":
            required = {"if": has("kind", kind), "then": {"required": fields}, "else": required}
    return {"if": {"not": has("status", "draft", "imported")}, "then": required}
