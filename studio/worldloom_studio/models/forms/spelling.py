"""Convert between values and the text in a form's fields."""

import re
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe.document import read_document, unquoted
from worldloom.universe.editing.spelling import as_read, inline
from worldloom.universe.schema.base import Section
from worldloom_studio.models.forms.numbers import number_text, read_number
from worldloom_studio.models.forms.rows import Control, Row
from worldloom_studio.models.forms.shapes import Shape


def plain(value: Any) -> Any:
    """Return a value as the dicts, lists and scalars that would be written for it."""
    if isinstance(value, Section):
        return {key: plain(member) for key, member in value if key in value.model_fields_set}
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def as_text(shape: Shape, value: Any, written: Any) -> str:
    """Return a field's text. Numbers appear as written, so that changing one leaves the others alone."""
    if value is None:
        return ""
    if shape.is_number or shape.is_numbers:
        numbers, tokens = (list(each) if isinstance(each, list | tuple) else [each] for each in (value, written))
        is_literal = len(tokens) == len(numbers) and all(isinstance(token, str) for token in tokens)
        return ", ".join(tokens if is_literal else map(number_text, numbers))
    return value if isinstance(value, str) else inline(as_read(plain(value)))


def from_text(row: Row, text: str, written: Any) -> Any:
    """Parse a field's text; None if it is empty. Invalid text is passed on as it is, for the schema to reject."""
    if not text.strip():
        return None
    if row.shape.is_number:
        text = text.removesuffix(f"{row.unit}s").removesuffix(row.unit).strip() if row.unit else text
        return text if (number := read_number(text)) is None else number
    if row.shape.is_numbers:
        tokens = [unquoted(token) for token in re.findall(r"[^\s,\[\]]+", text)]
        return tokens[0] if isinstance(written, str) and len(tokens) == 1 else tokens
    if row.control is Control.LINES:
        return text.rstrip("\n") + "\n" if "\n" in text.strip() or str(written).endswith("\n") else text.strip()
    return _from_yaml(text) if row.shape.kind is Any else text


def entry_from_text(text: str) -> dict[str, Any]:
    if not isinstance(entry := _from_yaml(text), dict):
        raise WorldloomError("Not changed: write a key, a colon, a space and a value.")
    return entry


def _from_yaml(text: str) -> Any:
    document = read_document(text)
    if document.flaws:
        raise WorldloomError(f"Not changed: {document.flaws[0].message}. {document.flaws[0].hint}")
    return document.data
