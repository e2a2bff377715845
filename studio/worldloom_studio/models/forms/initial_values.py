"""Initial values for new entries and sections, which their schema accepts."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain, combinations, count
from typing import Any

from pydantic import ValidationError

from worldloom.errors import WorldloomError
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.introspection import is_prose
from worldloom.universe.schema.markers import ValueRole
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import FieldType, type_of_field

_INITIAL_FRACTIONS = {"min": 0.0, "max": 1.0}
"""The fraction of its range at which a new number begins, by its key. Any other begins halfway."""


def initial_value(field_type: FieldType, context: FormContext, key: str = "", ordinal: int = 0) -> Any:
    """Return a valid value of that type. `ordinal` counts earlier values of the type, from which it should differ."""
    if field_type.is_section:
        return initial_section(field_type.types[0], context)
    if examples := field_type.constraint("examples"):
        return examples[0]
    if kind := field_type.reference_kind or ("variable" if field_type.has_marker(ValueRole.VARIABLE) else ""):
        if not (names := context.names(kind)):
            raise WorldloomError(f"Not changed: the pack has no {kind} to name. Add one first.")
        return names[ordinal % len(names)]
    if field_type.choices:
        return field_type.choices[0]
    if field_type.is_number:
        return _initial_number(field_type, _INITIAL_FRACTIONS.get(key, 0.5))
    if field_type.has_marker(ValueRole.POINT):
        return [0] * context.axis_count
    if field_type.origin is tuple:
        return [_initial_number(part, fraction) for fraction, part in enumerate(field_type.type_args)]
    if field_type.origin is list:
        return [
            initial_value(field_type.type_args[0], context, key, number)
            for number in range(field_type.constraint("min_length") or 1)
        ]
    return {bool: False, dict: {}}.get(field_type.origin, "new")


def initial_section(section: type[Section], context: FormContext, kept: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return a valid section: `kept`, the required keys, and as few of the others as its validators demand."""
    values, ordinals = dict(kept or {}), Counter[Any]()
    for key, info in section.model_fields.items():
        if info.is_required() and key not in values:
            field_type = type_of_field(section, key)
            values[key] = initial_value(field_type, context, key, ordinals[field_type.origin])
            ordinals[field_type.origin] += 1
    values = {key: values[key] for key in sorted(values, key=lambda key: key != "type")}
    optional_keys = [key for key in section.model_fields if key not in values and not is_prose(section, key)]
    for keys in (keys for size in range(3) for keys in combinations(optional_keys, size)):
        try:
            section.model_validate(
                candidate := values | {key: initial_value(type_of_field(section, key), context, key) for key in keys}
            )
        except (ValidationError, WorldloomError):
            continue
        return candidate
    return values


def unique_name(wanted: str, taken: Collection[str | None]) -> str:
    """Return the first of Bed, Bed2, Bed3... that is not taken. A space would break expressions and addresses."""
    stem = re.sub(r"(?<=\D)\d+$", "", wanted)
    numbered = (f"{stem}{number}" for number in count(2))
    return next(name for name in chain([wanted], numbered) if name not in taken)


def _initial_number(field_type: FieldType, fraction: float) -> float:
    if slider_range := field_type.slider_range:
        return slider_range.value_at(fraction)
    return max(1 if fraction else 0, field_type.constraint("ge") or 0)
