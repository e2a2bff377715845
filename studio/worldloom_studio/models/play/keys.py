"""The key bindings of Play: which key takes which action. Keys have the names that Qt gives them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from worldloom.universe import Universe
from worldloom.universe.town.actions import discretization
from worldloom.universe.town.rules import ActionKind
from worldloom.universe.town.town import Town
from worldloom.worlds.protocol import Floats

RESTART, STEP = "R", "Space"

_BY_NAME = {
    "Up": ("UP", "NORTH", "MAIN_ENGINE"),
    "Down": ("DOWN", "SOUTH"),
    "Left": ("LEFT", "WEST", "LEFT_ENGINE", "TORQUE_BACK"),
    "Right": ("RIGHT", "EAST", "RIGHT_ENGINE", "TORQUE_FORWARD"),
    "Space": ("INTERACT", "COAST"),
    "W": ("WAIT",),
}
_WAYS = (("Left", "Right"), ("Up", "Down"), ("PgUp", "PgDown"))
"""The keys that move back and forth along the horizontal axis, the vertical axis, and the first of the others."""
_SPARE = "1234567890ABCDEFGHIJKLMNOPQSTUVXYZ"
_PAIRS = (("Left", "Right"), ("Down", "Up"), *zip(_SPARE[::2], _SPARE[1::2], strict=True))


@dataclass(frozen=True)
class Choice:
    index: int
    label: str
    key: str = ""


@dataclass(frozen=True)
class Lever:
    """One dimension of a continuous action."""

    label: str
    low: float
    high: float
    keys: tuple[str, ...] = ()
    """The keys that set the value to `low` and to `high` while they are held."""

    @property
    def rest(self) -> float:
        return max(self.low, min(0.0, self.high))


def choices(universe: Universe, axes: tuple[int, int] = (0, 1)) -> list[Choice]:
    """Return every discrete action, those with a key first. The arrows move along the `axes` that are in view."""
    if universe.action_bounds:
        return []
    indices = {name: index for index, name in enumerate(universe.action_names)}
    keys = _moves(universe, axes) if isinstance(universe, Town) else {}
    for key, names in _BY_NAME.items():
        free = [indices[name] for name in names if name in indices and indices[name] not in keys]
        if free and key not in keys.values():
            keys[free[0]] = key
    rest = [index for index in indices.values() if index not in keys and _deserves_a_key(universe, index)]
    keys |= dict(zip(rest, _SPARE, strict=False))
    order = [*keys, *(index for index in indices.values() if index not in keys)]
    return [Choice(index, universe.action_labels[index], keys.get(index, "")) for index in order]


def levers(universe: Universe) -> list[Lever]:
    low, high = universe.action_bounds or ((), ())
    return [
        Lever(universe.action_labels[index], float(least), float(most), _PAIRS[index] if index < len(_PAIRS) else ())
        for index, (least, most) in enumerate(zip(low, high, strict=True))
    ]


def pushed(levers: list[Lever], settings: list[float], held: Collection[str]) -> Floats:
    """Return the sliders' values as an action, with each dimension whose key is held at that key's bound."""
    values = np.array(settings, np.float32)
    for index, lever in enumerate(levers):
        for key, end in zip(lever.keys, (lever.low, lever.high), strict=False):
            if key in held:
                values[index] = end
    return values


def _moves(town: Town, axes: tuple[int, int]) -> dict[int, str]:
    """Return the key of the built-in move that goes farthest in each direction, by action."""
    rules, every, keys = town.rules, range(town.geometry.axes), dict[int, str]()
    deltas = rules.vectors[:, 0] * (rules.actions["kind"] == ActionKind.MOVE)[:, None]
    order = [axis for axis in dict.fromkeys([*axes, *every]) if axis in every]
    for axis, (back, forth) in zip(order, _WAYS, strict=False):
        keys.setdefault(int(deltas[:, axis].argmin()), back)
        keys.setdefault(int(deltas[:, axis].argmax()), forth)
    return keys


def _deserves_a_key(universe: Universe, index: int) -> bool:
    """Whether an action gets a spare key. Disabled ones do not, nor discretised moves, which are too many."""
    if not isinstance(universe, Town):
        return universe.players == 1 or len(universe.action_names) < 10  # Cells have letters of their own.
    action = universe.rules.actions[index]
    return bool(action.enabled) and not (action.kind == ActionKind.MOVE and discretization(universe.pack))
