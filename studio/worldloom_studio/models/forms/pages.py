"""Which sections of a pack have a form to themselves, and what they are called.

A page is a file, a section or entry directly in a file, or one directly in such a section. What lies deeper is shown
within its page.
"""

from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_snake

from worldloom.universe.editing.mentions import HOMES
from worldloom.universe.findings import Path
from worldloom.universe.schema.bars import TerminalCondition
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.structure import summary
from worldloom_studio.models.forms.rows import in_words
from worldloom_studio.models.forms.shapes import Spot, trail

_NAMING_KEYS = ("name", "cue_id", "label", "source_variable", "id")
_FAMILIAR = ("affordance", "meter")
"""Their forms need the room more than they need an introduction."""


@dataclass(frozen=True)
class Subject:
    """The page that the Inspector shows. By default, the list of files."""

    path: Path = ()
    title: str = "Inspector"
    noun: str = ""
    about: str = "Select something in an editor, the outline or the text to change it here. Or open a file:"
    above: Path = ()
    """The path of the parent page."""


def holds_pages(section: Path) -> bool:
    """Whether the sections directly inside this one are pages of their own."""
    return len(section) <= 2


def subject_of(pack: Any, selection: Path) -> Subject:
    pages: list[Spot] = []
    for spot in trail(pack, selection):
        if isinstance(spot.value, Section) and (not pages or holds_pages(pages[-1].path)):
            pages.append(spot)
    if not pages:
        return Subject()
    page, title = pages[-1], title_of(pages[-1])
    noun = "file" if len(pages) == 1 else _noun_of(page)
    about = "" if noun in _FAMILIAR else summary(type(page.value)).replace("`", "")
    above = pages[-2].path if pages[1:] else ()
    return Subject(page.path, title, "" if noun in title.lower() else noun, about, above)


def title_of(spot: Spot) -> str:
    section, key = spot.value, spot.path[-1]
    if isinstance(key, str):
        return key if spot.path[:-1] in HOMES.values() else in_words(key)
    values = dict(section)
    if isinstance(section, TerminalCondition):
        return f"{section.meter} {section.operator} {section.value:g}"
    if {"source", "target"} <= values.keys():
        return f"{section.source} → {section.target}"
    if name := next((values[key] for key in _NAMING_KEYS if isinstance(values.get(key), str)), None):
        return name
    return in_words(section.type) if spot.shape.variants else f"{in_words(_noun_of(spot))} {key + 1}"


def _noun_of(spot: Spot) -> str:
    """Return the noun for a kind of section, such as "meter"."""
    if spot.shape.variants:
        return str(spot.path[-2])
    declared = (kind for kind, home in HOMES.items() if home == spot.path[:-1])
    return next(declared, None) or to_snake(type(spot.value).__name__).replace("_", " ")
