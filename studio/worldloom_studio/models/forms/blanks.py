"""Initial values for new entries and sections, which their schema accepts."""

from collections import Counter
from itertools import combinations
from typing import Any

from pydantic import ValidationError

from worldloom.errors import WorldloomError
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.markers import Sense
from worldloom.universe.schema.structure import is_prose
from worldloom_studio.models.forms.shapes import Shape, field
from worldloom_studio.models.forms.vocabulary import Vocabulary

_SHARES = {"min": 0.0, "max": 1.0}
"""The fraction of its range at which a new number begins, by its key. Any other begins halfway."""


def blank(shape: Shape, words: Vocabulary, key: str = "", turn: int = 0) -> Any:
    """Return a valid value of that type. `ordinal` counts earlier values of the type, from which it should differ."""
    if shape.is_section:
        return blank_section(shape.kinds[0], words)
    if examples := shape.note("examples"):
        return examples[0]
    if kind := shape.reference or ("variable" if shape.has(Sense.VARIABLE) else ""):
        if not (names := words.names(kind)):
            raise WorldloomError(f"Not changed: the pack has no {kind} to name. Add one first.")
        return names[turn % len(names)]
    if shape.choices:
        return shape.choices[0]
    if shape.is_number:
        return _number(shape, _SHARES.get(key, 0.5))
    if shape.has(Sense.POINT):
        return [0] * words.axes
    if shape.kind is tuple:
        return [_number(part, share) for share, part in enumerate(shape.parts)]
    if shape.kind is list:
        return [blank(shape.parts[0], words, key, number) for number in range(shape.note("min_length") or 1)]
    return {bool: False, dict: {}}.get(shape.kind, "new")


def blank_section(section: type[Section], words: Vocabulary, kept: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return a valid section: `kept`, the required keys, and as few of the others as its validators demand."""
    values, turns = dict(kept or {}), Counter[Any]()
    for key, info in section.model_fields.items():
        if info.is_required() and key not in values:
            shape = field(section, key)
            values[key] = blank(shape, words, key, turns[shape.kind])
            turns[shape.kind] += 1
    values = {key: values[key] for key in sorted(values, key=lambda key: key != "type")}
    spare = [key for key in section.model_fields if key not in values and not is_prose(section, key)]
    for keys in (keys for count in range(3) for keys in combinations(spare, count)):
        try:
            section.model_validate(fuller := values | {key: blank(field(section, key), words, key) for key in keys})
        except (ValidationError, WorldloomError):
            continue
        return fuller
    return values


def _number(shape: Shape, share: float) -> float:
    if span := shape.span:
        return span.at(share)
    return max(1 if share else 0, shape.note("ge") or 0)
