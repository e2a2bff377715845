"""The type and constraints that the schema gives a field, and the lookup of a value in a pack by its path."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from worldloom.universe import limits
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.base import Reference, Section
from worldloom.universe.schema.introspection import is_section
from worldloom.universe.schema.markers import TypicalRange
from worldloom_studio.models.forms.numbers import NumberRange, format_number

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_MAX_SLIDER_RANGE = 100


@dataclass(frozen=True)
class FieldType:
    types: tuple[Any, ...] = (Any,)
    """The types that the value may have. Only a union of sections has several."""
    metadata: tuple[Any, ...] = ()
    """The field's constraints and markers, the innermost first."""
    is_optional: bool = False

    @property
    def origin(self) -> Any:
        """The type without its parameters: `list` for `list[int]`."""
        return get_origin(self.types[0]) or self.types[0]

    @property
    def type_args(self) -> list["FieldType"]:
        """The types of a list's items, a tuple's members, or a mapping's keys and values, with its usual range."""
        return [type_of_annotation(part, *self._usual_ranges) for part in get_args(self.types[0]) if part is not ...]

    @property
    def is_section(self) -> bool:
        return is_section(self.types[0])

    @property
    def is_number(self) -> bool:
        return self.origin in (int, float)

    @property
    def is_number_sequence(self) -> bool:
        return self.origin in (list, tuple) and all(part.is_number for part in self.type_args)

    @property
    def is_collection(self) -> bool:
        return self.origin in (list, dict) and not self.is_number_sequence

    @property
    def reference_kind(self) -> str:
        """The kind of declared name that the value refers to, such as "meter". Empty if it is not a reference."""
        return self.origin.kind if isinstance(self.origin, type) and issubclass(self.origin, Reference) else ""

    @property
    def choices(self) -> tuple[str, ...]:
        if self.origin is Literal:
            return get_args(self.types[0])
        return tuple((self.constraint("json_schema") or {}).get("enum", ()))

    @property
    def variants(self) -> dict[str, type[Section]]:
        """The sections among which `type` chooses."""
        return {type_of_field(kind, "type").choices[0]: kind for kind in self.types} if self.types[1:] else {}

    @property
    def slider_range(self) -> NumberRange | None:
        """The range of the value's slider, short of any exclusive bound. None if it has no slider."""
        ends = [self._bound("ge", "gt"), self._bound("le", "lt")]
        if None in ends or not 0 < ends[1] - ends[0] <= _MAX_SLIDER_RANGE:
            if not self._usual_ranges:
                return None
            ends = [self._usual_ranges[-1].low, self._usual_ranges[-1].high]
        span = NumberRange(ends[0], ends[1], is_integer=self.origin is int)
        low = span.stepped(span.low, 1) if self.constraint("gt") == span.low else span.low
        high = span.stepped(span.high, -1) if self.constraint("lt") == span.high else span.high
        return NumberRange(low, high, span.is_integer)

    @property
    def range_text(self) -> str:
        given = {words: self.constraint(name) for name, words in _BOUNDS.items()}
        ends = {words: at for words, at in given.items() if at is not None and abs(at) != limits.MAGNITUDE}
        return " and ".join(f"{words} {format_number(at)}" for words, at in ends.items())

    def has_marker(self, marker: object) -> bool:
        return any(item is marker for item in self.metadata)

    def constraint(self, name: str) -> Any:
        """Return the constraint of that name, such as `le`, or None."""
        values = (getattr(item, name, None) for item in reversed(self.metadata))
        return next((value for value in values if value is not None), None)

    def with_range_of(self, owner: "FieldType") -> "FieldType":
        return FieldType(self.types, (*owner._usual_ranges, *self.metadata), self.is_optional)

    @property
    def _usual_ranges(self) -> list[TypicalRange]:
        return [item for item in self.metadata if isinstance(item, TypicalRange)]

    def _bound(self, closed: str, opened: str) -> Any:
        return self.constraint(opened) if self.constraint(closed) is None else self.constraint(closed)


def type_of_annotation(annotation: Any, *metadata: Any) -> FieldType:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return type_of_annotation(
            arguments[0], *(item for marker in arguments[1:] for item in _unpacked(marker)), *metadata
        )
    if origin in (Union, UnionType):
        options = [type_of_annotation(option, *metadata) for option in arguments if option is not NoneType]
        return FieldType(
            tuple(kind for each in options for kind in each.types), options[0].metadata, NoneType in arguments
        )
    return FieldType((annotation,), metadata)


def type_of_field(section: type[Section], key: str) -> FieldType:
    info = section.model_fields[key]
    return type_of_annotation(info.annotation, *_unpacked(info))


def _unpacked(item: Any) -> list[Any]:
    return [item, *item.metadata] if isinstance(item, FieldInfo) else [item]


class PackNode(NamedTuple):
    """A value of a pack with its path and type, whether the text gives it or it is a default."""

    path: PackPath
    value: Any
    field_type: FieldType

    def child(self, key: str | int) -> "PackNode | None":
        path, value = (*self.path, key), self.value
        if isinstance(value, Section) and key in type(value).model_fields:
            return PackNode(path, getattr(value, str(key)), type_of_field(type(value), str(key)))
        if isinstance(value, list) and isinstance(key, int) and key < len(value) and self.field_type.origin is list:
            return PackNode(path, value[key], self.field_type.type_args[0])
        if isinstance(value, dict) and self.field_type.origin is dict:
            found = (PackNode(path, value[own], self.field_type.type_args[1]) for own in value if str(own) == key)
            return next(found, None)
        return None


def nodes_along(pack: Any, path: PackPath) -> Iterator[PackNode]:
    """Yield the file, and each value on the way from it along `path`, for as far as the pack goes."""
    file = getattr(pack, str(path[0]), None) if path else None
    node = PackNode(path[:1], file, type_of_annotation(type(file))) if file is not None else None
    while node:
        yield node
        node = node.child(path[len(node.path)]) if len(node.path) < len(path) else None


def node_at(pack: Any, path: PackPath) -> PackNode | None:
    return next((node for node in nodes_along(pack, path) if node.path == path), None)


def is_amount(schema: object) -> bool:
    """Whether a schema is just a meter and an amount, which a form shows in one row."""
    return getattr(schema, "model_fields", {}).keys() == {"meter", "amount"}
