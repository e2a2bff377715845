"""What a form needs from the rest of its pack: names to refer to, the meters' colours, and the number of axes."""

from contextlib import suppress
from functools import cached_property
from typing import cast

from worldloom.universe import PackError
from worldloom.universe.editing.mentions import NameKind, declared
from worldloom.universe.findings import Findings
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.symbols import Symbols, declare
from worldloom.universe.town.town import meter_looks
from worldloom_studio.models.document import Document


class Vocabulary:
    """A read-only view of the document's draft as it is when this object is made."""

    def __init__(self, document: Document) -> None:
        self.source, self.pack = document.source, document.draft.pack

    def names(self, kind: str) -> list[str]:
        """Return the names of that kind that can be referred to, the pack's own first."""
        if not isinstance(self.pack, Pack):
            return list(self.pack.drive_as_code.drive_as_code.modifiers) if kind == "modifier" else []
        names = declared(self.pack, cast(NameKind, kind))
        if kind == "variable":
            names += [*self.names("meter"), *(self._symbols.variables if self._symbols else ())]
        elif kind == "action" and self._symbols:
            names += [action.name for action in self._symbols.actions]
        return list(dict.fromkeys(names))

    @cached_property
    def colors(self) -> dict[str, str]:
        looks = meter_looks(self.pack) if isinstance(self.pack, Pack) else {}
        return {name: look.color for name, look in looks.items()}

    @property
    def axes(self) -> int:
        return self._symbols.geometry.axes if self._symbols else 2

    @cached_property
    def _symbols(self) -> Symbols | None:
        if isinstance(self.pack, Pack):
            with suppress(PackError):
                return declare(self.pack, Findings(self.source))
        return None
