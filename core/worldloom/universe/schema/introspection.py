"""Introspect the schema: the types that a key may hold, and its help text."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, TypeGuard, Union, get_args, get_origin

from worldloom.universe.schema.base import Section


def is_section(kind: Any) -> TypeGuard[type[Section]]:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Section)


def union_members(annotation: Any) -> list[Any]:
    """Return the types that an annotation allows, without their constraints and without None."""
    if get_origin(annotation) is Annotated:
        return union_members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for option in get_args(annotation) for kind in union_members(option)]
    return [] if annotation is NoneType else [annotation]


def sections_in(annotation: Any) -> list[type[Section]]:
    """Return the section classes that a value may be, or may hold as the members of a collection."""
    if is_section(annotation):
        return [annotation]
    return [section for part in get_args(annotation) for section in sections_in(part)]


def markers_of(section: type[Section], key: str) -> list[Any]:
    """Return what `Annotated` adds to a key's type, whether it is written inside or outside a `| None`."""
    field = section.model_fields[key]
    options = get_args(field.annotation) if get_origin(field.annotation) in (Union, UnionType) else ()
    return [*field.metadata, *(marker for option in options for marker in getattr(option, "__metadata__", ()))]


def is_prose(section: type[Section], key: str) -> bool:
    """Whether a key takes anything and has no effect."""
    return section.model_fields[key].annotation is Any


def key_help(section: type[Section], key: str) -> str:
    """Return a key's help: the docstring below it, or else that of the section which it holds or selects."""
    for owner in section.__mro__:
        if is_section(owner) and (text := _key_docstrings(owner.__module__).get((owner.__name__, key))):
            return text
    if description := section.model_fields[key].description:
        return description
    if is_prose(section, key):
        return "For people to read. It has no effect."
    held = sections_in(section.model_fields[key].annotation)
    if len(held) == 1:
        return section_help(held[0])
    return section_help(section) if key == "type" and section.model_fields[key].is_required() else ""


def section_help(section: type[Section]) -> str:
    """Return a section's docstring on one line."""
    return " ".join((section.__doc__ or "").split())


@cache
def _key_docstrings(module: str) -> dict[tuple[str, str], str]:
    """Return a module's field docstrings by class and key.

    They are read on demand, as pydantic's own reading would slow the start of every command.
    """
    found = {}
    for definition in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(definition, ast.ClassDef):
            for pair in pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(value=str(text))):
                        found[definition.name, key] = " ".join(text.split())
    return found
