"""The rows of a form, as plain data."""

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
    """The heading of a section or a collection, whose rows follow."""
    LINK = auto()
    """A link to a section that has a form of its own."""
    NEW = auto()
    """A line in which a mapping's next `key: value` is typed."""
    NOTE = auto()
    """A sentence. If it has a value, that is the label of a button."""
    PAGER = auto()
    """A menu of the pages of a long collection. Its value is the first index and the count."""
    MORE = auto()


class Member(NamedTuple):
    """An entry of a collection, which a row can remove and, in a list, move."""

    path: Path
    among: int


class Problem(NamedTuple):
    text: str
    is_error: bool = True


@dataclass(frozen=True)
class Row:
    path: Path
    control: Control
    label: str
    value: Any = None
    """The effective value. Text controls have it as text."""
    shape: Shape = field(default=Shape(), compare=False)
    name: str = ""
    """The accessible name, which makes sense by itself, as in "Costs: money"."""
    help: str = ""
    hint: str = ""
    """The text shown in place of a missing value."""
    unit: str = ""
    color: str = ""
    depth: int = 0
    is_set: bool = True
    """Whether the pack's text gives the value."""
    can_reset: bool = False
    can_add: bool = False
    is_rare: bool = False
    """Whether the row is hidden under More."""
    is_idle: bool = False
    """Whether the rest of the pack keeps the value from having any effect."""
    member: Member | None = None
    lead: "Row | None" = None
    """A control in place of the label: the key of a mapping's entry, or the meter of an amount."""
    extras: tuple["Row", ...] = ()
    """Small controls on the same line."""
    problem: Problem | None = None
    action: Callable[[Document, Any], str | None] | None = field(default=None, compare=False)
    """Applies a value in place of the plain edit, where more than one line has to change. It may return a warning."""

    @property
    def parts(self) -> list["Row"]:
        """Every control on the line, from left to right."""
        return [*([self.lead] if self.lead else []), self, *self.extras]


def in_words(key: str | int) -> str:
    """Return a key as a label, such as "GAE lambda" for `gae_lambda`."""
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in str(key).split("_"))
    return text[:1].upper() + text[1:]
