"""The key bindings of Play: which key takes which action. Keys have the names that Qt gives them."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from worldloom.universe import Universe
from worldloom.universe.spaces import ActionChoice
from worldloom.worlds.protocol import Floats
from worldloom_studio.models.kind_hooks import kind_hook

RESTART_KEY, STEP_KEY = "R", "Space"

_ACTION_NAMES_BY_KEY = {
    "Up": ("UP", "NORTH", "MAIN_ENGINE"),
    "Down": ("DOWN", "SOUTH"),
    "Left": ("LEFT", "WEST", "LEFT_ENGINE", "TORQUE_BACK"),
    "Right": ("RIGHT", "EAST", "RIGHT_ENGINE", "TORQUE_FORWARD"),
    "Space": ("INTERACT", "COAST"),
    "W": ("WAIT",),
}
_SPARE_KEYS = "1234567890ABCDEFGHIJKLMNOPQSTUVXYZ"
_KEY_PAIRS = (("Left", "Right"), ("Down", "Up"), *zip(_SPARE_KEYS[::2], _SPARE_KEYS[1::2], strict=True))


@dataclass(frozen=True)
class DiscreteBinding:
    index: int
    label: str
    key: str = ""


@dataclass(frozen=True)
class ContinuousBinding:
    """One dimension of a continuous action."""

    label: str
    low: float
    high: float
    keys: tuple[str, ...] = ()
    """The keys that set the value to `low` and to `high` while they are held."""

    @property
    def neutral(self) -> float:
        return max(self.low, min(0.0, self.high))


@dataclass(frozen=True)
class PlayControls:
    """Everything that a player can press or set in one universe."""

    discrete: list[DiscreteBinding] = field(default_factory=list)
    continuous: list[ContinuousBinding] = field(default_factory=list)
    choices: tuple[ActionChoice, ...] = ()
    """The choices that the discrete actions are options of. Empty if one of those is a whole step by itself."""


def play_controls(universe: Universe, axes: tuple[int, int] = (0, 1)) -> PlayControls:
    spec = universe.action_spec
    choices = spec.choices if spec.shape else ()
    return PlayControls(discrete_bindings(universe, axes), continuous_bindings(universe), choices)


def discrete_bindings(universe: Universe, axes: tuple[int, int] = (0, 1)) -> list[DiscreteBinding]:
    """Return every discrete action, those with a key first. The arrows move along the `axes` that are in view."""
    spec = universe.action_spec
    options = [index for choice in spec.choices for index in range(spec.size)[choice.outputs]]
    indices = {spec.names[index]: index for index in options}
    reserved = [STEP_KEY] if spec.shape else []
    chosen = kind_keys(universe, axes)
    keys = {index: key for index, key in chosen.items() if key}
    for key, names in _ACTION_NAMES_BY_KEY.items():
        free = [indices[name] for name in names if name in indices and indices[name] not in keys]
        if free and key not in (*keys.values(), *reserved):
            keys[free[0]] = key
    rest = [index for index in indices.values() if index not in keys and index not in chosen]
    keys |= dict(zip(rest, _SPARE_KEYS, strict=False))
    order = [*keys, *(index for index in indices.values() if index not in keys)]
    return [DiscreteBinding(index, universe.action_labels[index], keys.get(index, "")) for index in order]


def continuous_bindings(universe: Universe) -> list[ContinuousBinding]:
    spec, pairs = universe.action_spec, iter(_KEY_PAIRS)
    return [ContinuousBinding(spec.labels[axis.output], axis.low, axis.high, next(pairs, ())) for axis in spec.axes]


def choices_action(controls: PlayControls, selected: list[int], held_keys: Collection[str]) -> NDArray[np.int64]:
    """Return the `selected` output of each choice as an action, unless the key of another of its options is held."""
    held = [binding.index for binding in controls.discrete if binding.key and binding.key in held_keys]
    options = [
        next(index - choice.start for index in (*held, default) if 0 <= index - choice.start < choice.size)
        for choice, default in zip(controls.choices, selected, strict=True)
    ]
    return np.array(options, np.int64)


def continuous_action(
    bindings: list[ContinuousBinding], slider_values: list[float], held_keys: Collection[str]
) -> Floats:
    """Return the sliders' values as an action, with each dimension whose key is held at that key's bound."""
    values = np.array(slider_values, np.float32)
    for index, binding in enumerate(bindings):
        for key, end in zip(binding.keys, (binding.low, binding.high), strict=False):
            if key in held_keys:
                values[index] = end
    return values


def kind_keys(universe: Universe, axes: tuple[int, int] = (0, 1)) -> dict[int, str]:
    """Return the keys that the universe's kind chooses, by action. With "" an action gets no spare key."""
    return dict(kind_hook(universe.source.kind, "action_keys", _action_keys)(universe, axes))


def _action_keys(universe: Universe, axes: tuple[int, int]) -> dict[int, str]:
    """Withhold spare keys from the moves of a large game, whose cells have letters of their own."""
    count = len(universe.action_names)
    return dict.fromkeys(range(count), "") if universe.players == 2 and count >= 10 else {}
