"""Find every reference by name in a parsed pack, such as to a meter or an affordance."""

from collections.abc import Iterator
from typing import Any

from worldloom.universe.findings import KEY, Path
from worldloom.universe.schema.base import Reference, Section
from worldloom.universe.schema.pack import Pack


def references(pack: Pack) -> Iterator[tuple[Reference, Path]]:
    """Yield each reference with its path in the pack."""
    for stem, file in vars(pack).items():
        yield from _within(file, (stem,))


def _within(value: Any, path: Path) -> Iterator[tuple[Reference, Path]]:
    if isinstance(value, Reference):
        yield value, path
    elif isinstance(value, Section):
        for key, field in type(value).model_fields.items():
            if key in value.model_fields_set and field.annotation is not Any:
                yield from _within(getattr(value, key), (*path, key))
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _within(key, (*path, key, KEY))
            yield from _within(member, (*path, key))
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from _within(member, (*path, index))
