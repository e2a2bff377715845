"""Place the copies of the affordances, and check that they and the agent's start positions fit the space."""

from collections import defaultdict
from dataclasses import dataclass

from worldloom.kinds.town.compiler.geometry import Geometry, Point, format_point
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import limits
from worldloom.universe.diagnostics import Severity
from worldloom.universe.findings import Findings, PackPath

_RANDOMIZE = ("training", "environment", "randomize_affordances")


@dataclass(frozen=True)
class AffordancePlacement:
    """One copy of a deployed affordance."""

    affordance: int
    position: Point | None
    """The copy's fixed position, or None if it is placed at random in each episode."""


def place_affordances(pack: TownPack, symbols: SymbolTable, findings: Findings) -> list[AffordancePlacement]:
    """Return a placement for every copy of every deployed affordance, in the order of the affordances."""
    geometry, randomize = symbols.geometry, pack.environment.randomize_affordances
    drawn = defaultdict[int, list[Point]](list)
    for name, points in geometry.map_positions.items():
        drawn[symbols.affordances[name]] += points
    placements: list[AffordancePlacement] = []
    deployed = set(symbols.deployed)
    for number, affordance in enumerate(pack.affordances.affordances):
        path: PackPath = ("affordances", "affordances", number)
        written = [((*path, "position"), affordance.position)] if affordance.position is not None else []
        written += [((*path, "positions", index), point) for index, point in enumerate(affordance.positions)]
        is_fixed = number in deployed and not randomize and geometry.axes > 0
        for where, point in written:
            if is_fixed or (geometry.kind == "grid" and len(point) >= geometry.axes):
                # With no cells to index, a copy may stand beyond the edge, and may even be in reach from inside.
                tolerated = not geometry.has_cells and len(point) == geometry.axes
                _check_point(geometry, point, affordance.name, where, findings, "warning" if tolerated else "error")
        positions = [point for _, point in written] + drawn[number]
        copies = affordance.copies or max(1, len(positions))
        if copies < len(positions):
            message = f"{affordance.name} has {len(positions)} positions, but copies is {copies}"
            findings.error("UAC-VAL-010", (*path, "copies"), message, "remove `copies`: the positions say how many")
        elif is_fixed and randomize is False and copies > len(positions):
            hint = "give it one, or remove `randomize_affordances: false` to have it placed at random"
            findings.error("UAC-VAL-010", (*path, "name"), f"{affordance.name} has no position", hint)
        if number in deployed and len(placements) + copies > limits.PLACES:
            message = f"there are more than {limits.PLACES:,} copies of affordances"
            findings.error("UAC-VAL-006", (*path, "name"), message, "that is the most that a pack may have")
            break
        if number in deployed:
            placements += [
                AffordancePlacement(number, positions[n] if is_fixed and n < len(positions) else None)
                for n in range(copies)
            ]
    for number, start in enumerate(geometry.starts):
        _check_point(geometry, start, "start", ("substrate", pack.substrate.block_name, "start", number), findings)
    _check_moves(symbols, findings)
    if geometry.has_cells:
        _check_free_cells(pack, geometry, placements, findings)
    return placements


def _check_point(
    geometry: Geometry, point: Point, subject: str, path: PackPath, findings: Findings, severity: Severity = "error"
) -> None:
    if error := geometry.position_error(point):
        hint = "coordinates count from 0, in the order x, y, z" if geometry.has_cells else "move it within the bounds"
        findings.add(severity, "UAC-VAL-010", path, f"{subject}: {format_point(point)} {error}", hint)


def _check_moves(symbols: SymbolTable, findings: Findings) -> None:
    """Check that custom moves and teleports fit the space. A disabled one need not, as a sibling pack may use it."""
    geometry = symbols.geometry
    customs = [(action, action.custom) for action in symbols.actions if action.custom]
    for number, (action, custom) in enumerate(customs):
        path = ("global_actions", "custom_actions", number)
        if not geometry.axes and (custom.delta is not None or custom.teleport_to is not None):
            findings.error("UAC-VAL-006", (*path, "name"), f"{custom.name} moves, but there is no space", "remove it")
            continue
        if not action.enabled:
            continue
        if custom.delta is not None and action.delta is None:
            message = f"{custom.name} moves along {len(custom.delta)} axes, but the space has {geometry.axes}"
            findings.error("UAC-VAL-010", (*path, "delta"), message, "give one number per axis")
        if custom.teleport_to is None:
            continue
        if action.destination is None:
            _check_point(geometry, custom.teleport_to, custom.name, (*path, "teleport_to"), findings)
        elif error := geometry.position_error(custom.teleport_to):
            message = f"{custom.name}: {format_point(custom.teleport_to)} {error}"
            findings.warn(
                "UAC-VAL-010", (*path, "teleport_to"), message, f"the agent lands on {format_point(action.destination)}"
            )


def _check_free_cells(
    pack: TownPack, geometry: Geometry, placements: list[AffordancePlacement], findings: Findings
) -> None:
    free, path = geometry.free_cells, ("substrate", geometry.kind)
    random_count = sum(placement.position is None for placement in placements)
    needed = 1 + (random_count + len({placement.position for placement in placements} - {None}) if random_count else 0)
    message = f"the affordances and the agent need {needed} free cells, and the grid has {free}"
    if free < needed:
        findings.error("UAC-VAL-001", path, message, "enlarge the grid, or enable fewer affordances")
    elif random_count and needed > 0.8 * free:
        findings.warn("UAC-VAL-001", path, message, "so crowded a grid leaves little to explore")
    if pack.environment.randomize_affordances and any(geometry.map_positions.values()):
        message = "affordances are placed at random, not where the map draws them"
        findings.warn("UNUSED_SETTING", _RANDOMIZE, message, "remove this line to follow the map")
