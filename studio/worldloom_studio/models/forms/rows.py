"""The lines of a form, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from worldloom.universe.findings import Path
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms.shapes import Shape

_ACRONYMS = ("dqn", "gae", "icm", "lstm", "ppo", "rnd", "sgd", "vfs")


class Control(Enum):
    TEXT = auto()
    LINES = auto()
    """Text that may run over several lines."""
    SLIDER = auto()
    SWITCH = auto()
    CHOICE = auto()
    HOURS = auto()
    COLOR = auto()
    ICON = auto()
    HEADING = auto()
    """Of a section or a collection, whose rows follow."""
    LINK = auto()
    """To a section that has a form of its own."""
    NEW = auto()
    """Where a mapping's next `key: value` is typed."""
    NOTE = auto()
    """A sentence. If it has a value, that is the label of a button."""
    PAGER = auto()
    """Chooses which stretch of a long collection is shown. Its value is the first index and the count."""
    MORE = auto()


class Member(NamedTuple):
    """An entry of a collection, which a row can remove and, in a list, move."""

    path: Path
    among: int
    """How many entries the collection has."""


class Problem(NamedTuple):
    text: str
    is_error: bool = True


@dataclass(frozen=True)
class Row:
    path: Path
    control: Control
    label: str
    value: Any = None
    """The one in force. Typed controls have it as text."""
    shape: Shape = field(default=Shape(), compare=False)
    name: str = ""
    """Says what it is even when read by itself, as in "Costs: money"."""
    help: str = ""
    hint: str = ""
    """Stands in for a value that is missing."""
    unit: str = ""
    color: str = ""
    depth: int = 0
    is_set: bool = True
    """Whether the text gives it."""
    can_reset: bool = False
    can_add: bool = False
    is_rare: bool = False
    is_idle: bool = False
    """Whether the rest of the pack keeps it from having any effect."""
    member: Member | None = None
    lead: "Row | None" = None
    """Takes the place of the label: the key of a mapping's entry, or the meter of an amount."""
    extras: tuple["Row", ...] = ()
    """Small controls that share its line."""
    problem: Problem | None = None
    action: Callable[[Document, Any], str | None] | None = field(default=None, compare=False)
    """Takes a value in place of the plain edit, where more than one line has to change. It may return a caution."""

    @property
    def parts(self) -> list["Row"]:
        """Every control on its line, from left to right."""
        return [*([self.lead] if self.lead else []), self, *self.extras]


def in_words(key: str | int) -> str:
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in str(key).split("_"))
    return text[:1].upper() + text[1:]
