"""Pass 3: check that every name refers to something declared, and that its user has the right to read it.

Every unknown name becomes a diagnostic, so one pass reports them all. Later passes can look names up unchecked.
"""

from collections.abc import Collection

from worldloom.kinds.town.compiler.formulas.coordinate_check import axis_used_as_fraction
from worldloom.kinds.town.compiler.formulas.expressions import ExpressionError, compile_write
from worldloom.kinds.town.compiler.formulas.program import ProgramBuilder
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.compiler.variables import REQUIRED_SPACE, Variable, position_share_name
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.references import find_references
from worldloom.universe.diagnostics import suggest
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.schema.base import Reference

_DECLARATION_HINTS = {
    "meter": "Meters are declared in bars.yaml.",
    "affordance": "Affordances are declared in affordances.yaml.",
    "modifier": "Modifiers are declared under `modifiers`.",
    "variable": "Variables are meters, standard ones, or declared in variables_reference.yaml.",
    "action": "`worldloom inspect` lists the actions.",
}
_CODES = {
    "visual_cues": "UAC-VAL-009",
    "cues": "UAC-VAL-005",
    "required_affordances": "UAC-VAL-010",
    "skill": "UAC-VAL-012",
    "cascades": "UAC-RES-001",
    "affordances": "UAC-RES-002",
    "enabled_affordances": "UAC-RES-004",
    "enabled_actions": "UAC-ACT-001",
    "reads": "UAC-RES-005",
    "global_actions": "UAC-ACT-002",
    "apply_modifiers": "DAC-REF-016",
    "variable_bonuses": "DAC-REF-005",
    "bar_bonuses": "DAC-REF-004",
    "extrinsic": "DAC-REF-003",
}
"""The diagnostic code of an unknown name, chosen by the first of these keys that lies on its path."""
_SHAPING_TYPES = (
    *("approach_reward", "completion_bonus", "streak_bonus", "timing_bonus", "efficiency_bonus", "crisis_avoidance"),
    *("economic_efficiency", "balance_bonus", "state_achievement", "vfs_variable"),
)
"""The types of shaping term, in the order of their diagnostic codes, from DAC-REF-006."""


def resolve_names(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    declared: dict[str, Collection[str]] = {
        "meter": symbols.meters,
        "affordance": symbols.affordances,
        "modifier": pack.reward.modifiers,
        "variable": symbols.variables,
        "action": {action.name for action in symbols.actions},
    }
    for name, path in find_references(pack):
        if findings.is_full():
            break
        if name.kind == "variable" and name in REQUIRED_SPACE and name not in symbols.variables:
            message = f"{name} needs {REQUIRED_SPACE[name]}, and the space is {symbols.geometry.describe()}"
            findings.error(_error_code(pack, name, path), path, message, "remove it, or change substrate.yaml")
        elif name not in declared[name.kind]:
            hint = suggest(name, declared[name.kind], _DECLARATION_HINTS[name.kind])
            message = f'{_subject(pack, path)} names "{name}", but no {name.kind} has that name'
            findings.error(_error_code(pack, name, path), path, message, hint)
        elif name.kind == "variable" and path[0] == "drive_as_code":
            _check_reward_variable(symbols.variables[name].for_formulas(), path, findings)
    _check_writes(pack, symbols, findings)
    findings.raise_if_errors()


def _subject(pack: TownPack, path: PackPath) -> str:
    match path:
        case ("affordances", _, int(number), *_):
            return pack.affordances.affordances[number].name
        case ("global_actions", _, int(number), *_):
            return pack.global_actions.custom_actions[number].name
        case ("drive_as_code", *_):
            return "the reward"
    return f"`{path[2] if path[0] in ('training', 'substrate') else path[1]}`"


def _error_code(pack: TownPack, name: Reference, path: PackPath) -> str:
    match path:
        case ("drive_as_code", _, "shaping", int(number), *_):
            return f"DAC-REF-{6 + _SHAPING_TYPES.index(pack.reward.shaping[number].type):03}"
        case ("drive_as_code", _, "modifiers", *_):
            return "DAC-REF-001" if name.kind == "meter" else "DAC-REF-002"
    return next((code for key, code in _CODES.items() if key in path), "UAC-RES-006")


def _check_reward_variable(variable: Variable, path: PackPath, findings: Findings) -> None:
    if variable.size != 1 or not variable.is_readable:
        message = f"the reward needs one number, but {variable.name} is a vector"
        findings.error("BAD_VARIABLE", path, message, "name a meter or a scalar variable")
    elif not (owner := variable.owner_of(0)).allows("readable_by", "engine"):
        message = f"the reward reads {owner.name}, which is not readable by the engine"
        findings.error("ACCESS", path, message, "add `engine` to its readable_by")


def _check_writes(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    for number, action in enumerate(pack.global_actions.custom_actions):
        for index, write in enumerate(action.writes if not findings.is_full() else []):
            path = ("global_actions", "custom_actions", number, "writes", index)
            try:
                compile_write(ProgramBuilder(symbols.slot_count), symbols, action, write)
            except ExpressionError as error:
                findings.error(error.code, (*path, error.key), error.message, error.hint)
                continue
            if (axis := axis_used_as_fraction(write, symbols)) is not None:
                _warn_of_coordinate(pack, symbols, axis, (*path, "expression"), findings)


def _warn_of_coordinate(pack: TownPack, symbols: SymbolTable, axis: int, path: PackPath, findings: Findings) -> None:
    low, high = symbols.geometry.low[axis], symbols.geometry.high[axis]
    message = f"position[{axis}] is a coordinate from {low:g} to {high:g}, but this seems to expect a share of the axis"
    findings.warn(
        "POSITION_SHARE", path, message, f"for a share, from 0 to 1, read {position_share_name(pack)}[{axis}]"
    )
