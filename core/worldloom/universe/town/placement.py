"""Place the copies of the affordances, and check that they and the agent's start positions fit the space."""

from collections import defaultdict
from dataclasses import dataclass

from worldloom.universe import limits
from worldloom.universe.diagnostics import Severity
from worldloom.universe.findings import Findings, Path
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.geometry import Geometry, Point, show
from worldloom.universe.town.symbols import Symbols

_RANDOMIZE = ("training", "environment", "randomize_affordances")


@dataclass(frozen=True)
class Placement:
    """One copy of a deployed affordance."""

    affordance: int
    home: Point | None
    """The copy's fixed position, or None if it is placed at random in each episode."""


def place(pack: Pack, symbols: Symbols, findings: Findings) -> list[Placement]:
    """Return a placement for every copy of every deployed affordance, in the order of the affordances."""
    geometry, randomize = symbols.geometry, pack.environment.randomize_affordances
    drawn = defaultdict[int, list[Point]](list)
    for name, points in geometry.drawn.items():
        drawn[symbols.affordances[name]] += points
    placements: list[Placement] = []
    deployed = set(symbols.deployed)
    for number, affordance in enumerate(pack.affordances.affordances):
        path: Path = ("affordances", "affordances", number)
        written = [((*path, "position"), affordance.position)] if affordance.position is not None else []
        written += [((*path, "positions", index), point) for index, point in enumerate(affordance.positions)]
        stands = number in deployed and not randomize and geometry.axes > 0
        for where, point in written:
            if stands or (geometry.kind == "grid" and len(point) >= geometry.axes):
                # With no cells to index, a copy may stand beyond the edge, and may even be in reach from inside.
                tolerated = not geometry.has_cells and len(point) == geometry.axes
                _check_point(geometry, point, affordance.name, where, findings, "warning" if tolerated else "error")
        homes = [point for _, point in written] + drawn[number]
        copies = affordance.copies or max(1, len(homes))
        if copies < len(homes):
            message = f"{affordance.name} has {len(homes)} positions, but copies is {copies}"
            findings.error("UAC-VAL-010", (*path, "copies"), message, "remove `copies`: the positions say how many")
        elif stands and randomize is False and copies > len(homes):
            hint = "give it one, or remove `randomize_affordances: false` to have it placed at random"
            findings.error("UAC-VAL-010", (*path, "name"), f"{affordance.name} has no position", hint)
        if number in deployed and len(placements) + copies > limits.PLACES:
            message = f"there are more than {limits.PLACES:,} copies of affordances"
            findings.error("UAC-VAL-006", (*path, "name"), message, "that is the most that a pack may have")
            break
        if number in deployed:
            placements += [Placement(number, homes[n] if stands and n < len(homes) else None) for n in range(copies)]
    for number, start in enumerate(geometry.starts):
        _check_point(geometry, start, "start", ("substrate", pack.substrate.block_name, "start", number), findings)
    _check_moves(symbols, findings)
    if geometry.has_cells:
        _check_room(pack, geometry, placements, findings)
    return placements


def _check_point(
    geometry: Geometry, point: Point, subject: str, path: Path, findings: Findings, severity: Severity = "error"
) -> None:
    if fault := geometry.fault(point):
        hint = "coordinates count from 0, in the order x, y, z" if geometry.has_cells else "move it within the bounds"
        findings.add(severity, "UAC-VAL-010", path, f"{subject}: {show(point)} {fault}", hint)


def _check_moves(symbols: Symbols, findings: Findings) -> None:
    """Check that custom moves and teleports fit the space. A disabled one need not, as a sibling pack may use it."""
    geometry = symbols.geometry
    customs = [(action, action.custom) for action in symbols.actions if action.custom]
    for number, (action, own) in enumerate(customs):
        path = ("global_actions", "custom_actions", number)
        if not geometry.axes and (own.delta is not None or own.teleport_to is not None):
            findings.error("UAC-VAL-006", (*path, "name"), f"{own.name} moves, but there is no space", "remove it")
            continue
        if not action.enabled:
            continue
        if own.delta is not None and action.delta is None:
            message = f"{own.name} moves along {len(own.delta)} axes, but the space has {geometry.axes}"
            findings.error("UAC-VAL-010", (*path, "delta"), message, "give one number per axis")
        if own.teleport_to is None:
            continue
        if action.landing is None:
            _check_point(geometry, own.teleport_to, own.name, (*path, "teleport_to"), findings)
        elif fault := geometry.fault(own.teleport_to):
            message = f"{own.name}: {show(own.teleport_to)} {fault}"
            findings.warn("UAC-VAL-010", (*path, "teleport_to"), message, f"the agent lands on {show(action.landing)}")


def _check_room(pack: Pack, geometry: Geometry, placements: list[Placement], findings: Findings) -> None:
    room, path = geometry.free_cells, ("substrate", geometry.kind)
    random = sum(placement.home is None for placement in placements)
    needed = 1 + (random + len({placement.home for placement in placements} - {None}) if random else 0)
    message = f"the affordances and the agent need {needed} free cells, and the grid has {room}"
    if room < needed:
        findings.error("UAC-VAL-001", path, message, "enlarge the grid, or enable fewer affordances")
    elif random and needed > 0.8 * room:
        findings.warn("UAC-VAL-001", path, message, "so crowded a grid leaves little to explore")
    if pack.environment.randomize_affordances and any(geometry.drawn.values()):
        message = "affordances are placed at random, not where the map draws them"
        findings.warn("UNUSED_SETTING", _RANDOMIZE, message, "remove this line to follow the map")
