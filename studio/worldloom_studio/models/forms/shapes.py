"""The type and constraints that the schema gives a field, and the lookup of a value in a pack by its path."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from worldloom.universe import limits
from worldloom.universe.findings import Path
from worldloom.universe.schema.base import Reference, Section
from worldloom.universe.schema.markers import Usual
from worldloom.universe.schema.structure import is_section
from worldloom_studio.models.forms.numbers import Span, number_text

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_WIDEST_SLIDER = 100


@dataclass(frozen=True)
class Shape:
    kinds: tuple[Any, ...] = (Any,)
    """The types that the value may have. Only a union of sections has several."""
    notes: tuple[Any, ...] = ()
    """The field's constraints and markers, the innermost first."""
    is_optional: bool = False

    @property
    def kind(self) -> Any:
        """The type without its parameters: `list` for `list[int]`."""
        return get_origin(self.kinds[0]) or self.kinds[0]

    @property
    def parts(self) -> list["Shape"]:
        """The types of a list's items, a tuple's members, or a mapping's keys and values, with its usual range."""
        return [shape_of(part, *self._usual) for part in get_args(self.kinds[0]) if part is not ...]

    @property
    def is_section(self) -> bool:
        return is_section(self.kinds[0])

    @property
    def is_number(self) -> bool:
        return self.kind in (int, float)

    @property
    def is_numbers(self) -> bool:
        return self.kind in (list, tuple) and all(part.is_number for part in self.parts)

    @property
    def is_collection(self) -> bool:
        return self.kind in (list, dict) and not self.is_numbers

    @property
    def reference(self) -> str:
        """The kind of declared name that the value refers to, such as "meter". Empty if it is not a reference."""
        return self.kind.kind if isinstance(self.kind, type) and issubclass(self.kind, Reference) else ""

    @property
    def choices(self) -> tuple[str, ...]:
        if self.kind is Literal:
            return get_args(self.kinds[0])
        return tuple((self.note("json_schema") or {}).get("enum", ()))

    @property
    def variants(self) -> dict[str, type[Section]]:
        """The sections among which `type` chooses."""
        return {field(kind, "type").choices[0]: kind for kind in self.kinds} if self.kinds[1:] else {}

    @property
    def span(self) -> Span | None:
        """The range of the value's slider, short of any exclusive bound. None if it has no slider."""
        ends = [self._either("ge", "gt"), self._either("le", "lt")]
        if None in ends or not 0 < ends[1] - ends[0] <= _WIDEST_SLIDER:
            if not self._usual:
                return None
            ends = [self._usual[-1].low, self._usual[-1].high]
        span = Span(ends[0], ends[1], whole=self.kind is int)
        low = span.stepped(span.low, 1) if self.note("gt") == span.low else span.low
        high = span.stepped(span.high, -1) if self.note("lt") == span.high else span.high
        return Span(low, high, span.whole)

    @property
    def range_in_words(self) -> str:
        given = {words: self.note(name) for name, words in _BOUNDS.items()}
        ends = {words: at for words, at in given.items() if at is not None and abs(at) != limits.MAGNITUDE}
        return " and ".join(f"{words} {number_text(at)}" for words, at in ends.items())

    def has(self, marker: object) -> bool:
        return any(note is marker for note in self.notes)

    def note(self, name: str) -> Any:
        """Return the constraint of that name, such as `le`, or None."""
        values = (getattr(note, name, None) for note in reversed(self.notes))
        return next((value for value in values if value is not None), None)

    def with_range_of(self, owner: "Shape") -> "Shape":
        return Shape(self.kinds, (*owner._usual, *self.notes), self.is_optional)

    @property
    def _usual(self) -> list[Usual]:
        return [note for note in self.notes if isinstance(note, Usual)]

    def _either(self, closed: str, opened: str) -> Any:
        return self.note(opened) if self.note(closed) is None else self.note(closed)


def shape_of(annotation: Any, *notes: Any) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return shape_of(arguments[0], *(note for marker in arguments[1:] for note in _unpacked(marker)), *notes)
    if origin in (Union, UnionType):
        options = [shape_of(option, *notes) for option in arguments if option is not NoneType]
        return Shape(tuple(kind for each in options for kind in each.kinds), options[0].notes, NoneType in arguments)
    return Shape((annotation,), notes)


def field(section: type[Section], key: str) -> Shape:
    info = section.model_fields[key]
    return shape_of(info.annotation, *_unpacked(info))


def _unpacked(note: Any) -> list[Any]:
    return [note, *note.metadata] if isinstance(note, FieldInfo) else [note]


class Spot(NamedTuple):
    """A value of a pack with its path and type, whether the text gives it or it is a default."""

    path: Path
    value: Any
    shape: Shape

    def member(self, key: str | int) -> "Spot | None":
        path, value = (*self.path, key), self.value
        if isinstance(value, Section) and key in type(value).model_fields:
            return Spot(path, getattr(value, str(key)), field(type(value), str(key)))
        if isinstance(value, list) and isinstance(key, int) and key < len(value) and self.shape.kind is list:
            return Spot(path, value[key], self.shape.parts[0])
        if isinstance(value, dict) and self.shape.kind is dict:
            found = (Spot(path, value[own], self.shape.parts[1]) for own in value if str(own) == key)
            return next(found, None)
        return None


def trail(pack: Any, path: Path) -> Iterator[Spot]:
    """Yield the file, and each value on the way from it along `path`, for as far as the pack goes."""
    file = getattr(pack, str(path[0]), None) if path else None
    spot = Spot(path[:1], file, shape_of(type(file))) if file is not None else None
    while spot:
        yield spot
        spot = spot.member(path[len(spot.path)]) if len(spot.path) < len(path) else None


def spot_at(pack: Any, path: Path) -> Spot | None:
    return next((spot for spot in trail(pack, path) if spot.path == path), None)
