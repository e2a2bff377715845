"""The rows of a form, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.field_types import FieldType
from worldloom_studio.models.workspace.document import Document

_ACRONYMS = ("dqn", "gae", "icm", "lstm", "ppo", "rnd", "sgd", "vfs")


class ControlKind(Enum):
    TEXT = auto()
    MULTILINE = auto()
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
    NEW_ENTRY = auto()
    """A line in which a mapping's next `key: value` is typed."""
    NOTE = auto()
    """A sentence. If it has a value, that is the label of a button."""
    PAGER = auto()
    """A menu of the pages of a long collection. Its value is the first index and the count."""
    MORE = auto()


class CollectionEntry(NamedTuple):
    """An entry of a collection, which a row can remove and, in a list, move."""

    path: PackPath
    collection_size: int


class RowProblem(NamedTuple):
    text: str
    is_error: bool = True


@dataclass(frozen=True)
class FormRow:
    path: PackPath
    control: ControlKind
    label: str
    value: Any = None
    """The effective value. Text controls have it as text."""
    field_type: FieldType = field(default=FieldType(), compare=False)
    name: str = ""
    """The accessible name, which makes sense by itself, as in "Costs: money"."""
    help: str = ""
    placeholder: str = ""
    """The text shown in place of a missing value."""
    unit: str = ""
    color: str = ""
    depth: int = 0
    is_set: bool = True
    """Whether the pack's text gives the value."""
    can_reset: bool = False
    can_add: bool = False
    is_advanced: bool = False
    """Whether the row is hidden under More."""
    is_inactive: bool = False
    """Whether the rest of the pack keeps the value from having any effect."""
    entry: CollectionEntry | None = None
    key_row: "FormRow | None" = None
    """A control in place of the label: the key of a mapping's entry, or the meter of an amount."""
    extras: tuple["FormRow", ...] = ()
    """Small controls on the same line."""
    problem: RowProblem | None = None
    handler: Callable[[Document, Any], str | None] | None = field(default=None, compare=False)
    """Applies a value in place of the plain edit, where more than one line has to change. It may return a warning."""

    @property
    def parts(self) -> list["FormRow"]:
        """Every control on the line, from left to right."""
        return [*([self.key_row] if self.key_row else []), self, *self.extras]


def key_label(key: str | int) -> str:
    """Return a key as a label, such as "GAE lambda" for `gae_lambda`."""
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in str(key).split("_"))
    return text[:1].upper() + text[1:]


def marked_inactive(rows: list[FormRow]) -> list[FormRow]:
    return [replace(row, is_advanced=True, is_inactive=True) for row in rows]
