"""List a town's built-in and custom actions, and their labels on screen."""

import math
from dataclasses import dataclass, replace

from worldloom.kinds.town.compiler.geometry import Geometry, Point
from worldloom.kinds.town.schema.actions import CustomAction
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.substrate import Discretization
from worldloom.kinds.town.tables import NEAREST, NONE, ActionKind

_DIRECTIONS = {"UP": (1, -1), "DOWN": (1, 1), "LEFT": (0, -1), "RIGHT": (0, 1), "UP_Z": (2, -1), "DOWN_Z": (2, 1)}
_LABEL_SLOTS = ("LEFT", "RIGHT", "DOWN", "UP", "INTERACT", "WAIT", "UP_Z", "DOWN_Z")
_LABEL_PRESETS = {
    "gaming": "LEFT RIGHT DOWN UP INTERACT WAIT FORWARD BACKWARD",
    "6dof": "SWAY_LEFT SWAY_RIGHT HEAVE_DOWN HEAVE_UP INTERACT WAIT SURGE_FORWARD SURGE_BACKWARD",
    "cardinal": "WEST EAST SOUTH NORTH INTERACT WAIT ASCEND DESCEND",
    "math": "X_NEG X_POS Y_NEG Y_POS INTERACT WAIT Z_POS Z_NEG",
}


@dataclass(frozen=True)
class TownAction:
    """One discrete action of a town."""

    name: str
    kind: ActionKind
    delta: Point | None = None
    """The displacement of a move, in cells or in multiples of the step length."""
    target: int = NONE
    """What an INTERACT uses: an affordance, NEAREST, or NONE for all in reach."""
    custom: CustomAction | None = None
    enabled: bool = True
    destination: Point | None = None
    """The position that the action teleports to."""


def discretization(pack: TownPack) -> Discretization | None:
    """Return the pack's `action_discretization` if it applies, which is only in continuous 2-D space."""
    space = pack.substrate.continuous
    return space.action_discretization if space and len(space.bounds) == 2 else None


def list_actions(pack: TownPack, geometry: Geometry, deployed: list[int]) -> list[TownAction]:
    """Return the actions in index order: moves, interactions, WAIT, and then the custom actions."""
    if pack.environment.interaction == "per_affordance":
        affordances = pack.affordances.affordances
        interactions = [
            TownAction(f"USE_{affordances[index].name}", ActionKind.INTERACT, target=index) for index in deployed
        ]
    else:
        target = NEAREST if pack.environment.interaction == "nearest" else NONE
        interactions = [TownAction("INTERACT", ActionKind.INTERACT, target=target)]
    customs = [_custom_action(custom, geometry) for custom in pack.global_actions.custom_actions]
    moves = _discretized_moves(settings) if (settings := discretization(pack)) else _axis_moves(geometry.axes)
    actions = [*moves, *interactions, TownAction("WAIT", ActionKind.WAIT), *customs]
    enabled_names = pack.training.training.enabled_actions
    enabled = {action.name for action in actions} if enabled_names is None else set(enabled_names)
    return [action if action.name in enabled else replace(action, enabled=False) for action in actions]


def _custom_action(custom: CustomAction, geometry: Geometry) -> TownAction:
    """Build a custom action. Sibling packs share actions, so a move that does not fit this space is dropped."""
    delta = custom.delta if custom.delta is not None and len(custom.delta) == geometry.axes else None
    destination = None if custom.teleport_to is None else geometry.clamp(custom.teleport_to)
    if destination is not None and geometry.position_error(destination):
        destination = None
    return TownAction(
        custom.name, ActionKind.CUSTOM, delta, custom=custom, enabled=custom.enabled, destination=destination
    )


def _axis_moves(axes: int) -> list[TownAction]:
    directions = _DIRECTIONS
    if axes > 3:
        directions = {
            f"DIM{axis}_{way}": (axis, sign) for axis in range(axes) for way, sign in (("NEG", -1), ("POS", 1))
        }
    return [
        TownAction(name, ActionKind.MOVE, tuple(sign * (other == axis) for other in range(axes)))
        for name, (axis, sign) in directions.items()
        if axis < axes
    ]


def _discretized_moves(settings: Discretization) -> list[TownAction]:
    moves = [TownAction("STOP", ActionKind.WAIT)]
    for direction in range(settings.num_directions):
        angle = math.tau * direction / settings.num_directions
        for magnitude in range(1, settings.num_magnitudes):
            length = magnitude / (settings.num_magnitudes - 1)
            delta = (math.cos(angle) * length, math.sin(angle) * length)
            moves.append(TownAction(f"MOVE_{direction}_{magnitude}", ActionKind.MOVE, delta))
    return moves


def label_actions(pack: TownPack, geometry: Geometry, actions: list[TownAction]) -> tuple[str, ...]:
    """Return each action's label. A label follows its action at any index, and a custom action keeps its name."""
    settings = pack.action_labels.action_labels or pack.action_labels
    custom = settings.custom or {}
    if geometry.axes > 3:
        labels = {
            a.name: custom.get(index, a.name.replace("DIM", "D", a.kind == ActionKind.MOVE))
            for index, a in enumerate(actions)
        }
    else:
        preset = _LABEL_PRESETS[settings.preset or "gaming"].split()
        labels = {name: custom.get(slot, preset[slot]) for slot, name in enumerate(_LABEL_SLOTS)}
    return tuple(action.name if action.custom else labels.get(action.name, action.name) for action in actions)
