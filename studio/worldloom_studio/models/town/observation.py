"""The fields that a town's agent observes, and the edits that choose, order and normalise them."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.compiler.variables import Variable
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.variables import Exposure
from worldloom.universe import PackSource, editing
from worldloom.universe.schema.base import VariableName
from worldloom_studio.models.formatting import join_dotted, pluralise
from worldloom_studio.models.town.actions import symbols_of
from worldloom_studio.models.workspace.document import Document

EXPOSED = ("variables_reference", "exposed_observations")
VARIABLES = ("variables_reference", "variables")

_IDENTITY_NORMALISATION = {"minmax": {"min": 0, "max": 1}, "zscore": {"mean": 0, "std": 1}}
"""For each kind of normalisation, the numbers that change nothing."""


@dataclass(frozen=True)
class ObservedField:
    exposure: Exposure
    variable: Variable | None
    """The variable that is exposed, or None if nothing has that name."""

    @property
    def summary(self) -> str:
        if self.variable is None:
            return "no such variable"
        if "agent" not in self.exposure.exposed_to:
            return "not exposed to the agent"
        scaling = self.exposure.normalization
        return join_dotted(scaling.kind if scaling else "", pluralise(self.variable.size, "input"))


def observed_fields(pack: TownPack, symbols: SymbolTable) -> list[ObservedField]:
    """Return the fields that the pack exposes, or else the standard ones."""
    standard = (Exposure(source_variable=VariableName(variable.name)) for variable in symbols.default_observation)
    exposures = pack.variables_reference.exposed_observations or standard
    return [ObservedField(exposure, symbols.variables.get(exposure.source_variable)) for exposure in exposures]


def unobserved_variables(pack: TownPack, symbols: SymbolTable) -> list[Variable]:
    """Return the variables that the agent may observe and does not."""
    seen = {field.variable for field in observed_fields(pack, symbols)}
    return [
        variable
        for variable in symbols.variables.values()
        if variable not in seen and variable.size and variable.allows("readable_by", "agent")
        if not variable.declaration or variable.declaration.scope != "agent_private"
    ]


def add_field(document: Document, name: str) -> None:
    _change(document, f"observe {name}", lambda source: editing.insert(source, EXPOSED, name), _field_count(document))


def remove_field(document: Document, index: int) -> None:
    if (left := _field_count(document) - 1) == 0:
        raise WorldloomError("The agent must see something. Add another field first.")
    _change(document, "hide a field", lambda source: editing.remove(source, (*EXPOSED, index)), min(index, left - 1))


def move_field(document: Document, index: int, to: int) -> None:
    _change(document, "reorder the observation", lambda source: editing.move(source, (*EXPOSED, index), to), to)


def set_normalisation(document: Document, index: int, kind: str | None) -> None:
    path = (*EXPOSED, index)

    def edit(source: PackSource) -> PackSource:
        if isinstance(name := editing.raw_value(source, path), str):
            source = editing.put(source, path, {"source_variable": name})
        if kind:
            return editing.put(source, (*path, "normalization"), {"kind": kind, **_IDENTITY_NORMALISATION[kind]})
        source = editing.remove(source, (*path, "normalization"))
        rest = editing.raw_value(source, path)
        return editing.put(source, path, rest["source_variable"]) if len(rest) == 1 else source

    present = observed_fields(document.draft.pack, symbols_of(document))[index].exposure.normalization
    if kind != (present and present.kind):
        _change(document, "change the normalisation", edit, index)


def add_variable(document: Document) -> None:
    """Add a scalar variable, which the agent observes."""
    file, taken = document.draft.pack.variables_reference, symbols_of(document).variables
    name = next(name for number in itertools.count(1) if (name := f"variable_{number}") not in taken)
    path = (*VARIABLES, len(file.variables))

    def edit(source: PackSource) -> PackSource:
        source = editing.insert(source, VARIABLES, {"id": name, "type": "scalar", "default": 0})
        return editing.insert(source, EXPOSED, name) if file.exposed_observations else source

    document.apply_edit(f"add {name}", edit, path)
    document.select(path)


def _field_count(document: Document) -> int:
    return len(observed_fields(document.draft.pack, symbols_of(document)))


def _change(document: Document, label: str, edit: Callable[[PackSource], PackSource], selected: int) -> None:
    """Edit `exposed_observations`. The standard observation is first written out, since a list replaces it."""
    standard = [variable.name for variable in symbols_of(document).default_observation]

    def expand_and_edit(source: PackSource) -> PackSource:
        return edit(source if editing.raw_value(source, EXPOSED) else editing.put(source, EXPOSED, standard))

    document.apply_edit(label, expand_and_edit, (*EXPOSED, selected))
    document.select((*EXPOSED, selected))
