"""Field annotations that say when a field counts, and how a form shows it.

They change nothing about what a pack may hold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


@dataclass(frozen=True)
class UsedIf:
    """Marks a field that training reads only under a condition.

    Otherwise forms set the field aside, and `--set` and sweeps refuse it. Several on one field must all hold.
    """

    test: Callable[[Any, Any], object]
    """Takes the section that holds the field and the pack's `PackContext`, and returns whether the field is read."""
    needs_universe: bool = False
    """Whether to test only a compiled pack, whose context has a `universe`. Forms then offer the field regardless."""


def used_with(key: str, *values: object) -> UsedIf:
    """Mark a field that counts only while another key of its section has one of `values`, or, with none, is true."""
    return UsedIf(lambda section, _: getattr(section, key) in values if values else getattr(section, key))


def used_by_learners_with(field: str) -> UsedIf:
    """Mark a field that counts only for the learners that read the setting of that name."""
    return UsedIf(lambda _, pack: pack.learner.reads(field))


@dataclass(frozen=True)
class FormHeading:
    """Marks the field of a learner's section at which the Network tab begins a new group, under this heading."""

    text: str


class Advanced:
    """Marks a field that few packs need. A form keeps it behind "More"."""


@dataclass(frozen=True)
class TypicalRange:
    """The range of a number's slider, where its bounds are too wide for one. Other values can still be typed."""

    low: float
    high: float


class ValueRole(Enum):
    """What a value stands for where its type does not tell, so that a form can choose its control."""

    COLOR = auto()
    ICON = auto()
    HOURS = auto()
    POINT = auto()
    VARIABLE = auto()
    """Text that begins with the name of a variable."""
