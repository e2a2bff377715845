"""The fields that a town's agent observes, and the edits that choose, order and normalise them."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.schema.base import VariableName
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.variables import Exposure
from worldloom.universe.town.symbols import Symbols
from worldloom.universe.town.variables import Variable
from worldloom_studio.models.document import Document
from worldloom_studio.models.learning.actions import symbols_of
from worldloom_studio.models.wording import counted, dotted

EXPOSED = ("variables_reference", "exposed_observations")
VARIABLES = ("variables_reference", "variables")

_NEUTRAL = {"minmax": {"min": 0, "max": 1}, "zscore": {"mean": 0, "std": 1}}
"""For each kind of normalisation, the numbers that change nothing."""


@dataclass(frozen=True)
class Observed:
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
        return dotted(scaling.kind if scaling else "", counted(self.variable.size, "input"))


def observed(pack: Pack, symbols: Symbols) -> list[Observed]:
    """Return the fields that the pack exposes, or else the standard ones."""
    standard = (Exposure(source_variable=VariableName(variable.name)) for variable in symbols.default_observation)
    exposures = pack.variables_reference.exposed_observations or standard
    return [Observed(exposure, symbols.variables.get(exposure.source_variable)) for exposure in exposures]


def unobserved(pack: Pack, symbols: Symbols) -> list[Variable]:
    """Return the variables that the agent may observe and does not."""
    seen = {field.variable for field in observed(pack, symbols)}
    return [
        variable
        for variable in symbols.variables.values()
        if variable not in seen and variable.size and variable.allows("readable_by", "agent")
        if not variable.declaration or variable.declaration.scope != "agent_private"
    ]


def observe(document: Document, name: str) -> None:
    _change(document, f"observe {name}", lambda source: editing.insert(source, EXPOSED, name), _count(document))


def hide(document: Document, index: int) -> None:
    if (left := _count(document) - 1) == 0:
        raise WorldloomError("The agent must see something. Add another field first.")
    _change(document, "hide a field", lambda source: editing.remove(source, (*EXPOSED, index)), min(index, left - 1))


def reorder(document: Document, index: int, to: int) -> None:
    _change(document, "reorder the observation", lambda source: editing.move(source, (*EXPOSED, index), to), to)


def normalise(document: Document, index: int, kind: str | None) -> None:
    path = (*EXPOSED, index)

    def edit(source: PackSource) -> PackSource:
        if isinstance(name := editing.written(source, path), str):
            source = editing.put(source, path, {"source_variable": name})
        if kind:
            return editing.put(source, (*path, "normalization"), {"kind": kind, **_NEUTRAL[kind]})
        source = editing.remove(source, (*path, "normalization"))
        rest = editing.written(source, path)
        return editing.put(source, path, rest["source_variable"]) if len(rest) == 1 else source

    present = observed(document.draft.pack, symbols_of(document))[index].exposure.normalization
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

    document.change(f"add {name}", edit, path)
    document.select(path)


def _count(document: Document) -> int:
    return len(observed(document.draft.pack, symbols_of(document)))


def _change(document: Document, label: str, edit: Callable[[PackSource], PackSource], selected: int) -> None:
    """Edit `exposed_observations`. The standard observation is first written out, since a list replaces it."""
    standard = [variable.name for variable in symbols_of(document).default_observation]

    def spelt_out(source: PackSource) -> PackSource:
        return edit(source if editing.written(source, EXPOSED) else editing.put(source, EXPOSED, standard))

    document.change(label, spelt_out, (*EXPOSED, selected))
    document.select((*EXPOSED, selected))
