"""Convert between values and the text in a form's fields."""

import re
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe.editing.yaml_format import inline, to_raw
from worldloom.universe.parsing.yaml_tree import plain_scalar, read_document
from worldloom.universe.schema.base import Section
from worldloom_studio.models.forms.field_types import FieldType
from worldloom_studio.models.forms.numbers import format_number, parse_number
from worldloom_studio.models.forms.rows import ControlKind, FormRow


def to_plain_data(value: Any) -> Any:
    """Return a value as the dicts, lists and scalars that would be written for it."""
    if isinstance(value, Section):
        return {key: to_plain_data(member) for key, member in value if key in value.model_fields_set}
    if isinstance(value, dict):
        return {key: to_plain_data(member) for key, member in value.items()}
    return [to_plain_data(item) for item in value] if isinstance(value, list | tuple) else value


def value_to_text(field_type: FieldType, value: Any, written: Any) -> str:
    """Return a field's text. Numbers appear as written, so that changing one leaves the others alone."""
    if value is None:
        return ""
    if field_type.is_number or field_type.is_number_sequence:
        numbers, tokens = (list(each) if isinstance(each, list | tuple) else [each] for each in (value, written))
        is_literal = len(tokens) == len(numbers) and all(isinstance(token, str) for token in tokens)
        return ", ".join(tokens if is_literal else map(format_number, numbers))
    return value if isinstance(value, str) else inline(to_raw(to_plain_data(value)))


def value_from_text(row: FormRow, text: str, written: Any) -> Any:
    """Parse a field's text; None if it is empty. Invalid text is passed on as it is, for the schema to reject."""
    if not text.strip():
        return None
    if row.field_type.is_number:
        text = text.removesuffix(f"{row.unit}s").removesuffix(row.unit).strip() if row.unit else text
        return text if (number := parse_number(text)) is None else number
    if row.field_type.is_number_sequence:
        tokens = [plain_scalar(token) for token in re.findall(r"[^\s,\[\]]+", text)]
        return tokens[0] if isinstance(written, str) and len(tokens) == 1 else tokens
    if row.control is ControlKind.MULTILINE:
        return text.rstrip("\n") + "\n" if "\n" in text.strip() or str(written).endswith("\n") else text.strip()
    return from_yaml_text(text) if row.field_type.origin is Any else text


def entry_from_text(text: str) -> dict[str, Any]:
    if not isinstance(entry := from_yaml_text(text), dict):
        raise WorldloomError("Not changed: write a key, a colon, a space and a value.")
    return entry


def from_yaml_text(text: str) -> Any:
    document = read_document(text)
    if document.errors:
        raise WorldloomError(f"Not changed: {document.errors[0].message}. {document.errors[0].hint}")
    return document.data
