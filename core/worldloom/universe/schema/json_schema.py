"""Generate JSON Schemas for the pack's files, in draft 7, the newest that YAML editors fully support."""

from collections.abc import Mapping
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from worldloom.learners import learner_names
from worldloom.universe.schema.base import File, Section
from worldloom.universe.schema.introspection import key_help, section_help


def json_schemas(files: Mapping[str, type[File]]) -> dict[str, JsonSchemaValue]:
    """Return a JSON Schema for each of these files, by its stem."""
    return {
        stem: {
            "$schema": "http://json-schema.org/draft-07/schema#",
            **file.extended_for(dict.fromkeys(learner_names())).model_json_schema(schema_generator=_Draft7Generator),
            "title": f"{stem}.yaml",
        }
        for stem, file in files.items()
    }


class _Draft7Generator(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        section: type[Section] = schema["cls"]
        generated = super().model_schema(schema)
        generated["description"] = section_help(section)
        generated["additionalProperties"] = not section.strict_keys
        generated["properties"] = {
            key: _key_schema(section, key, value) for key, value in generated["properties"].items()
        }
        return generated

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        generated = super().tuple_schema(schema)
        if "prefixItems" in generated:
            generated["items"] = generated.pop("prefixItems")
        return generated

    def encode_default(self, dft: Any) -> Any:
        if isinstance(dft, Section):
            return dft.model_dump(mode="json", exclude_unset=True)
        return super().encode_default(dft)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _key_schema(section: type[Section], key: str, generated: JsonSchemaValue) -> JsonSchemaValue:
    """Add a key's help and default. A `$ref` is wrapped in `anyOf`, as draft 7 ignores whatever stands beside it."""
    annotations = {"description": key_help(section, key)}
    if (default := generated.pop("default", None)) is not None:
        annotations["default"] = default
    if not generated:
        return annotations
    choices = generated["anyOf"] if set(generated) == {"anyOf"} else [generated]
    empty = {"type": "null"}
    if not section.model_fields[key].is_required() and empty not in choices:
        choices = [*choices, empty]  # a key with no value counts as absent
    return annotations | (generated if len(choices) == 1 and "$ref" not in generated else {"anyOf": choices})
