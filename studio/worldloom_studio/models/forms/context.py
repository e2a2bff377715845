"""What a form needs from the rest of its pack: names to refer to, the meters' colours, and the number of axes."""

from contextlib import suppress
from functools import cached_property
from typing import cast

from worldloom.kinds.town.compiler.symbols import SymbolTable, build_symbol_table
from worldloom.kinds.town.editing.mentions import NameKind, names_declared
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import meter_appearances
from worldloom.universe import PackError
from worldloom.universe.findings import Findings
from worldloom_studio.models.workspace.document import Document


class FormContext:
    """A read-only view of the document's draft as it is when this object is made."""

    def __init__(self, document: Document) -> None:
        self.source, self.pack = document.source, document.draft.pack

    def names(self, kind: str) -> list[str]:
        """Return the names of that kind that can be referred to, the pack's own first."""
        if not isinstance(self.pack, TownPack):
            return list(self.pack.drive_as_code.drive_as_code.modifiers) if kind == "modifier" else []
        names = names_declared(self.pack, cast(NameKind, kind))
        if kind == "variable":
            names += [*self.names("meter"), *(self._symbols.variables if self._symbols else ())]
        elif kind == "action" and self._symbols:
            names += [action.name for action in self._symbols.actions]
        return list(dict.fromkeys(names))

    @cached_property
    def meter_colors(self) -> dict[str, str]:
        looks = meter_appearances(self.pack) if isinstance(self.pack, TownPack) else {}
        return {name: look.color for name, look in looks.items()}

    @property
    def axis_count(self) -> int:
        return self._symbols.geometry.axes if self._symbols else 2

    @cached_property
    def _symbols(self) -> SymbolTable | None:
        if isinstance(self.pack, TownPack):
            with suppress(PackError):
                return build_symbol_table(self.pack, Findings(self.source))
        return None
