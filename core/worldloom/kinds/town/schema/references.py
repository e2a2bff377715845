"""Find every reference by name in a parsed pack, such as to a meter or an affordance."""

from collections.abc import Iterator
from typing import Any

from worldloom.universe.findings import KEY, PackPath
from worldloom.universe.schema.base import Reference, Section


def find_references(pack: object) -> Iterator[tuple[Reference, PackPath]]:
    """Yield each reference with its path in the pack."""
    for stem, file in vars(pack).items():
        yield from _references_in(file, (stem,))


def _references_in(value: Any, path: PackPath) -> Iterator[tuple[Reference, PackPath]]:
    if isinstance(value, Reference):
        yield value, path
    elif isinstance(value, Section):
        for key, field in type(value).model_fields.items():
            if key in value.model_fields_set and field.annotation is not Any:
                yield from _references_in(getattr(value, key), (*path, key))
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _references_in(key, (*path, key, KEY))
            yield from _references_in(member, (*path, key))
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from _references_in(member, (*path, index))
