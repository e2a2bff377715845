"""Field annotations that tell a form how to show a field. They change nothing about what a pack may hold."""

from dataclasses import dataclass
from enum import Enum, auto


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
