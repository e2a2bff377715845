"""Pass 2: build the symbol table of what a pack declares, and refuse a name that is declared twice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from worldloom.kinds.town.compiler.actions import TownAction, discretization, list_actions
from worldloom.kinds.town.compiler.geometry import Geometry, build_geometry
from worldloom.kinds.town.compiler.variables import Variable, custom_variable, standard_variables
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import limits
from worldloom.universe.findings import Findings, PackPath

_ADDED_TO_TOWNLET = {"meters", "cues", "hour", "step", "affordance_offsets", "local_view"}
"""Standard variables whose names a pack written for Townlet may have taken for its own."""


@dataclass(frozen=True)
class SymbolTable:
    """Everything that a town declares, by name or by index."""

    geometry: Geometry
    meters: dict[str, int]
    affordances: dict[str, int]
    """The index of each affordance, by its name and by its id."""
    deployed: list[int]
    """The indices of the affordances that are placed in the world."""
    actions: list[TownAction]
    variables: dict[str, Variable]
    default_observation: list[Variable]
    slot_count: int
    """The number of slots that meters and variables take."""


def build_symbol_table(pack: TownPack, findings: Findings) -> SymbolTable:
    geometry = build_geometry(pack.substrate, findings)
    _check_sizes(pack, findings)
    findings.raise_if_errors()

    by_name, deployed = index_affordances(pack)
    actions = list_actions(pack, geometry, deployed)
    _check_duplicates(pack, actions, findings)
    findings.raise_if_errors()

    meters = {bar.name: index for index, bar in enumerate(pack.bars.ordered_bars())}
    variables, observed, slots = _declare_variables(
        pack, standard_variables(pack, geometry, deployed), meters, findings
    )
    findings.raise_if_errors()
    return SymbolTable(geometry, meters, by_name, deployed, actions, variables, observed, slots)


def index_affordances(pack: TownPack) -> tuple[dict[str, int], list[int]]:
    """Return the index of each affordance by its name and its id, and the indices of the deployed ones."""
    affordances = pack.affordances.affordances
    by_name = {a.id: n for n, a in enumerate(affordances) if a.id} | {a.name: n for n, a in enumerate(affordances)}
    enabled = pack.environment.enabled_affordances or by_name
    return by_name, sorted({by_name[name] for name in enabled if name in by_name})


def _check_sizes(pack: TownPack, findings: Findings) -> None:
    if (settings := discretization(pack)) and settings.num_directions * (settings.num_magnitudes - 1) > limits.ACTIONS:
        path = ("substrate", "continuous", "action_discretization")
        findings.error("UAC-VAL-006", path, f"this makes more than {limits.ACTIONS:,} actions", "use fewer directions")


def _check_duplicates(pack: TownPack, actions: list[TownAction], findings: Findings) -> None:
    def named(items: Iterable[object], key: str, *path: str) -> list[tuple[str | None, PackPath]]:
        return [(getattr(item, key), (*path, number, key)) for number, item in enumerate(items)]

    affordances, cues = pack.affordances.affordances, pack.cues
    kinds = {
        "meter": named(pack.bars.bars, "name", "bars", "bars"),
        "affordance": named(affordances, "name", "affordances", "affordances"),
        "affordance id": named(affordances, "id", "affordances", "affordances"),
        "cascade": named(pack.cascades.cascades, "name", "cascades", "cascades"),
        "variable": named(pack.variables_reference.variables, "id", "variables_reference", "variables"),
        "cue": named(cues.simple_cues, "cue_id", "cues", "simple_cues")
        + named(cues.compound_cues, "cue_id", "cues", "compound_cues"),
        "action": [(action.name, ()) for action in actions if not action.custom]
        + named(pack.global_actions.custom_actions, "name", "global_actions", "custom_actions"),
    }
    for kind, entries in kinds.items():
        seen: dict[str, PackPath] = {}
        for name, path in entries:
            if name is not None and seen.setdefault(name, path) != path and not findings.is_full():
                first = f"declared on line {findings.line_of(seen[name])}" if seen[name] else "built in"
                findings.error("DUPLICATE_NAME", path, f'the {kind} "{name}" is already {first}', "rename one of them")


def _declare_variables(
    pack: TownPack, standard: list[Variable], meters: dict[str, int], findings: Findings
) -> tuple[dict[str, Variable], list[Variable], int]:
    """Return the variables by name, those of the default observation, and the number of slots used.

    A meter hides a standard variable of the same name.
    """
    variables = {variable.name: variable for variable in standard}
    variables |= {variable.name: variable for variable in standard if variable.is_meter}
    redeclared, declared, slots = set(), [], len(meters)
    for number, declaration in enumerate(pack.variables_reference.variables):
        path, name = ("variables_reference", "variables", number), declaration.id
        if name in meters or (name in variables and name not in _ADDED_TO_TOWNLET):
            variable = variables[name]
            redeclared.add(variable)
            if declaration.size != variable.size:
                message = f"{name} has {variable.size} values in this universe, but is declared with {declaration.size}"
                findings.error("BAD_VARIABLE", (*path, "dims"), message, "correct it, or remove the declaration")
            if "engine" not in declaration.writable_by:
                message = f"the world fills {name}, but is not allowed to write it"
                findings.error("ACCESS", (*path, "writable_by"), message, "add `engine` to writable_by")
        elif slots + declaration.size > len(meters) + limits.VARIABLE_SLOTS:
            message = f"the variables hold more than {limits.VARIABLE_SLOTS:,} values"
            findings.error("UAC-VAL-006", (*path, "dims"), message, "that is the most that a pack may have")
            break
        else:
            variable = custom_variable(declaration, slots)
            slots += variable.size
            if None in declaration.default:
                message = f"the default of {name} is not a number, and counts as 0"
                findings.warn("BAD_VARIABLE", (*path, "default"), message, "write a number, true or false")
        variables[name] = replace(variable, declaration=declaration)
        if declaration.is_observed_by_default:
            declared.append(variables[name])
    if variables["meters"] in standard and "meters" not in meters:
        variables["meters"] = variables["meters"].with_members([variables[name] for name in meters])
    return variables, [*(v for v in standard if v.is_default_input and v not in redeclared), *declared], slots
