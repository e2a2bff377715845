"""Markers that tell a form how to offer a field. They change nothing about what a pack may hold."""

from dataclasses import dataclass
from enum import Enum, auto


class Rare:
    """Marks a field that few packs need. A form keeps it behind "More"."""


@dataclass(frozen=True)
class Usual:
    """The stretch that a slider covers, for numbers whose bounds are too wide for one. Others can still be typed."""

    low: float
    high: float


class Sense(Enum):
    """What a value stands for, where its type does not tell."""

    COLOR = auto()
    ICON = auto()
    HOURS = auto()
    POINT = auto()
    VARIABLE = auto()
    """Begins with the name of a variable."""
