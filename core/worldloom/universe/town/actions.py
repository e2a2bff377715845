"""List a town's built-in and custom actions, and their labels on screen."""

import math
from dataclasses import dataclass, replace

from worldloom.universe.schema.actions import CustomAction
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.substrate import Discretization
from worldloom.universe.town.geometry import Geometry, Point
from worldloom.universe.town.rules import NEAREST, NONE, ActionKind

_COMPASS = {"UP": (1, -1), "DOWN": (1, 1), "LEFT": (0, -1), "RIGHT": (0, 1), "UP_Z": (2, -1), "DOWN_Z": (2, 1)}
_SLOTS = ("LEFT", "RIGHT", "DOWN", "UP", "INTERACT", "WAIT", "UP_Z", "DOWN_Z")
_PRESETS = {
    "gaming": "LEFT RIGHT DOWN UP INTERACT WAIT FORWARD BACKWARD",
    "6dof": "SWAY_LEFT SWAY_RIGHT HEAVE_DOWN HEAVE_UP INTERACT WAIT SURGE_FORWARD SURGE_BACKWARD",
    "cardinal": "WEST EAST SOUTH NORTH INTERACT WAIT ASCEND DESCEND",
    "math": "X_NEG X_POS Y_NEG Y_POS INTERACT WAIT Z_POS Z_NEG",
}


@dataclass(frozen=True)
class Action:
    """One discrete action of a town."""

    name: str
    kind: ActionKind
    delta: Point | None = None
    """The displacement of a move, in cells or in multiples of the step length."""
    target: int = NONE
    """What an INTERACT uses: an affordance, NEAREST, or NONE for all in reach."""
    custom: CustomAction | None = None
    enabled: bool = True
    landing: Point | None = None
    """The position that the action teleports to."""


def discretization(pack: Pack) -> Discretization | None:
    """Return the pack's `action_discretization` if it applies, which is only in continuous 2-D space."""
    space = pack.substrate.continuous
    return space.action_discretization if space and len(space.bounds) == 2 else None


def list_actions(pack: Pack, geometry: Geometry, deployed: list[int]) -> list[Action]:
    """Return the actions in index order: moves, interactions, WAIT, and then the custom actions."""
    if pack.environment.interaction == "per_affordance":
        affordances = pack.affordances.affordances
        uses = [Action(f"USE_{affordances[index].name}", ActionKind.INTERACT, target=index) for index in deployed]
    else:
        target = NEAREST if pack.environment.interaction == "nearest" else NONE
        uses = [Action("INTERACT", ActionKind.INTERACT, target=target)]
    customs = [_custom_action(own, geometry) for own in pack.global_actions.custom_actions]
    moves = _fan_moves(fan) if (fan := discretization(pack)) else _axis_moves(geometry.axes)
    actions = [*moves, *uses, Action("WAIT", ActionKind.WAIT), *customs]
    listed = pack.training.training.enabled_actions
    enabled = {action.name for action in actions} if listed is None else set(listed)
    return [action if action.name in enabled else replace(action, enabled=False) for action in actions]


def _custom_action(own: CustomAction, geometry: Geometry) -> Action:
    """Build a custom action. Sibling packs share actions, so a move that does not fit this space is dropped."""
    delta = own.delta if own.delta is not None and len(own.delta) == geometry.axes else None
    landing = None if own.teleport_to is None else geometry.clamp(own.teleport_to)
    if landing is not None and geometry.fault(landing):
        landing = None
    return Action(own.name, ActionKind.CUSTOM, delta, custom=own, enabled=own.enabled, landing=landing)


def _axis_moves(axes: int) -> list[Action]:
    directions = _COMPASS
    if axes > 3:
        directions = {
            f"DIM{axis}_{way}": (axis, sign) for axis in range(axes) for way, sign in (("NEG", -1), ("POS", 1))
        }
    return [
        Action(name, ActionKind.MOVE, tuple(sign * (other == axis) for other in range(axes)))
        for name, (axis, sign) in directions.items()
        if axis < axes
    ]


def _fan_moves(fan: Discretization) -> list[Action]:
    moves = [Action("STOP", ActionKind.WAIT)]
    for direction in range(fan.num_directions):
        angle = math.tau * direction / fan.num_directions
        for magnitude in range(1, fan.num_magnitudes):
            length = magnitude / (fan.num_magnitudes - 1)
            delta = (math.cos(angle) * length, math.sin(angle) * length)
            moves.append(Action(f"MOVE_{direction}_{magnitude}", ActionKind.MOVE, delta))
    return moves


def label_actions(pack: Pack, geometry: Geometry, actions: list[Action]) -> tuple[str, ...]:
    """Return each action's label. A label follows its action at any index, and a custom action keeps its name."""
    settings = pack.action_labels.action_labels or pack.action_labels
    custom = settings.custom or {}
    if geometry.axes > 3:
        labels = {
            a.name: custom.get(index, a.name.replace("DIM", "D", a.kind == ActionKind.MOVE))
            for index, a in enumerate(actions)
        }
    else:
        preset = _PRESETS[settings.preset or "gaming"].split()
        labels = {name: custom.get(slot, preset[slot]) for slot, name in enumerate(_SLOTS)}
    return tuple(action.name if action.custom else labels.get(action.name, action.name) for action in actions)
