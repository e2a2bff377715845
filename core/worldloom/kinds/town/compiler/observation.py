"""Pass 5: build the observation's layout, and the tables from which the kernel fills the observation."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.jit.tables import Table, make_table
from worldloom.kinds.town.compiler.formulas.program import ProgramBuilder
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.compiler.variables import Variable
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.variables import Declaration, Exposure
from worldloom.kinds.town.tables import FIELD, SCALING, FillMode
from worldloom.universe import limits
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.universe import ObservationField, ObservationLayout

_EXPOSED = ("variables_reference", "exposed_observations")
_MAPS = {"grid_encoding", "local_window"}
_EPSILON = np.float32(1e-8)

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class ObservedVariable:
    """A variable in the observation, with its normalisation."""

    variable: Variable
    scaling: tuple[Floats, Floats] | None = None
    """What is subtracted from each value, and what it is then divided by."""


def select_observed(pack: TownPack, symbols: SymbolTable, findings: Findings) -> list[ObservedVariable]:
    """Return the variables that the agent observes: those of `exposed_observations`, or else the default ones."""
    exposures = pack.variables_reference.exposed_observations
    variables = [symbols.variables[entry.source_variable] for entry in exposures] or symbols.default_observation
    if (size := sum(variable.size for variable in variables)) > limits.OBSERVATION:
        path: PackPath = _EXPOSED if exposures else ("training", "environment", "vision_range")
        message = f"the observation has {size:,} values, and the limit is {limits.OBSERVATION:,}"
        findings.error("UAC-VAL-006", path, message, "shorten vision_range, or observe fewer fields")
        return []
    if not exposures:
        for number, declaration in enumerate(pack.variables_reference.variables):
            _check_default(declaration, symbols, ("variables_reference", "variables", number), findings)
        return [ObservedVariable(variable) for variable in variables]
    chosen = [_expose(entry, symbols, (*_EXPOSED, number), findings) for number, entry in enumerate(exposures)]
    observed = [entry for entry in chosen if entry and entry.variable.size]
    if not observed:
        findings.error("BAD_VARIABLE", _EXPOSED, "the agent observes nothing", "expose at least one field to `agent`")
    _check_zero_fields(pack, chosen, findings)
    return observed


def _check_zero_fields(pack: TownPack, chosen: list[ObservedVariable | None], findings: Findings) -> None:
    """Warn of fields that are always zero under the pack's view.

    Townlet lists both maps to keep one layout under either view, so there one of them is meant to be zero.
    """
    intended = _MAPS if {entry.variable.name for entry in chosen if entry} >= _MAPS else set()
    view = "partial" if pack.environment.partial_observability else "full"
    for number, entry in enumerate(chosen):
        if entry and entry.variable.fill_mode == FillMode.ZEROS and entry.variable.name not in intended:
            message = f"{entry.variable.name} is all zeros under a {view} view"
            hint = "list local_view instead, which is filled under either view"
            findings.warn("UNUSED_SETTING", (*_EXPOSED, number, "source_variable"), message, hint)


def _is_private(variable: Variable) -> bool:
    return variable.declaration is not None and variable.declaration.scope == "agent_private"


def _check_readable(variable: Variable, path: PackPath, findings: Findings) -> None:
    if not variable.allows("readable_by", "agent"):
        hint = "add `agent` to its readable_by, or list exposed_observations without it"
        findings.error("ACCESS", path, f"{variable.name} is observed, but is not readable by the agent", hint)


def _check_default(declaration: Declaration, symbols: SymbolTable, path: PackPath, findings: Findings) -> None:
    variable = symbols.variables[declaration.id]
    if not declaration.is_observed_by_default:
        if variable.group != "custom" and variable.is_default_input:
            message = f"declaring {variable.name} as a {declaration.type} takes it out of the observation"
            hint = "only a scalar or a vecNf is observed by default; change the type, or list exposed_observations"
            findings.warn("BLIND", (*path, "type"), message, hint)
        return
    _check_readable(variable, (*path, "readable_by"), findings)
    if _is_private(variable):
        message = f"{variable.name} is private, but the default observation holds every declared variable"
        findings.warn("ACCESS", (*path, "scope"), message, "list exposed_observations to hide it")


def _visible_part(variable: Variable, path: PackPath, findings: Findings) -> Variable | None:
    """Return the part of an exposed variable that the agent may see, or None if all of it is private."""
    if variable.members:
        shown = [member for member in variable.members if _visible_part(member, path, findings)]
        return variable.with_members(shown) if shown else None
    if _is_private(variable):
        message = f"{variable.name} is private, so it is left out"
        findings.warn("ACCESS", path, message, "make its scope `agent` to show it")
        return None
    _check_readable(variable, path, findings)
    return variable


def _expose(entry: Exposure, symbols: SymbolTable, path: PackPath, findings: Findings) -> ObservedVariable | None:
    at = (*path, "source_variable")
    variable = (
        _visible_part(symbols.variables[entry.source_variable], at, findings) if "agent" in entry.exposed_to else None
    )
    if variable is None:
        return None
    if entry.shape is not None and np.prod(entry.shape, dtype=float) != variable.size:
        message = f"{variable.name} has {variable.size} values, which does not fit this shape"
        findings.error("BAD_VARIABLE", (*path, "shape"), message, "correct `shape`, or remove it")
    if entry.normalization is None:
        return ObservedVariable(variable)
    path, (first, second) = (*path, "normalization"), entry.normalization.keys
    numbers = {key: np.array(getattr(entry.normalization, key), np.float32) for key in (first, second)}
    for key, values in numbers.items():
        if len(values) not in (1, variable.size):
            message = f"{key} has {len(values)} numbers, but {variable.name} has {variable.size}"
            findings.error("BAD_VARIABLE", (*path, key), message, "give one number, or one for each")
            return ObservedVariable(variable)
    shift, scale = (np.broadcast_to(values, variable.size) for values in numbers.values())
    scale = scale - shift if entry.normalization.kind == "minmax" else scale
    if (scale <= 0).any():
        message = "max must be above min" if entry.normalization.kind == "minmax" else "std must be above 0"
        findings.error("BAD_VARIABLE", (*path, second), message, "the values are divided by their spread")
    return ObservedVariable(variable, (shift, scale + _EPSILON))


def observation_layout(observed: list[ObservedVariable], written: set[str]) -> ObservationLayout:
    """Return the layout. `written` names the variables that some action writes; other custom ones are constant."""
    fields, names, columns, offset = [], [], [], 0
    repeats: Counter[str] = Counter()
    for entry in observed:
        variable = entry.variable
        repeats[variable.name] += 1
        suffix = f" ({repeats[variable.name]})" if repeats[variable.name] > 1 else ""
        fields.append(ObservationField(variable.name + suffix, offset, variable.size, variable.group, variable.image))
        names += [name + suffix for name in variable.input_names()]
        low, high = (
            np.broadcast_to(np.asarray(bound, np.float32), variable.size) for bound in (variable.low, variable.high)
        )
        if entry.scaling:
            low, high = ((bound - entry.scaling[0]) / entry.scaling[1] for bound in (low, high))
        varies = variable.varies if variable.group != "custom" else variable.name in written
        columns.append((low, high, np.broadcast_to(varies, variable.size)))
        offset += variable.size
    low, high, varying = (np.concatenate(column) for column in zip(*columns, strict=True))
    for array in (low, high, varying):
        array.setflags(write=False)
    return ObservationLayout(tuple(fields), tuple(names), low, high, varying)


def observation_tables(observed: list[ObservedVariable], program: ProgramBuilder) -> tuple[Table, Table]:
    """Return the kernel's `fields` and `scalings` tables, and add the sensor reads that they need to the program."""
    fields, scalings, offset = [], [], 0
    for entry in observed:
        variable = entry.variable
        if variable.is_readable:
            slots = [program.read(variable, index).slot for index in range(variable.size)]
            fields += [
                {"filling": FillMode.SLOTS, "offset": offset + index, "size": 1, "slot": slot}
                for index, slot in enumerate(slots)
                if slot != program.constants.get(0)
            ]
        elif variable.fill_mode != FillMode.ZEROS:
            fields.append({"filling": variable.fill_mode, "offset": offset, "size": variable.size})
        for index, (shift, divisor) in enumerate(zip(*entry.scaling or ((), ()), strict=True)):
            scalings.append({"offset": offset + index, "shift": shift, "divisor": divisor})
        offset += variable.size
    return make_table(FIELD, fields), make_table(SCALING, scalings)
