"""The ragdoll's observation layout for its two presets, and its left-right mirror symmetry."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from worldloom.kinds.ragdoll.constants import GROUND_AHEAD, SECTOR_DEGREES, SECTORS
from worldloom.kinds.ragdoll.skeleton import JOINTS, SIDES, mirror_name
from worldloom.universe.universe import ObservationField, ObservationGroup, ObservationLayout, Symmetry

ORIGINAL_INPUTS = (
    *("height", "up[z]", "spin[x]", "spin[y]", "spin[z]", "velocity[x]", "velocity[y]", "velocity[z]"),
    *("contact[left]", "contact[right]", "direction[x]", "direction[y]"),
)
_BOUND = 1e6
"""The bound of every input. The simulation becomes unstable long before it is reached."""
_MIRROR_NEGATED = ("up[y]", "spin[x]", "spin[z]", "velocity[y]", "direction[y]", "command[turn]", ",y]", "[waist_roll]")
"""The suffixes of the names whose values change sign in the mirror image."""


class _Input(NamedTuple):
    field: str
    name: str
    group: ObservationGroup
    mean: float
    std: float


def _full_inputs(actions: Sequence[str], height: float) -> list[_Input]:
    """Return the inputs of the `full` preset, in the order in which the world writes them."""

    def field(name: str, parts: Iterable[str], group: ObservationGroup, std: float, mean: float = 0) -> list[_Input]:
        return [_Input(name, f"{name}[{part}]", group, mean, std) for part in parts]

    def sided(*parts: str) -> list[str]:
        return [f"{side},{part}" for side in SIDES for part in parts]

    half = SECTORS // 2
    sectors = [
        f"{SIDES[step < 0]} {abs(step) * SECTOR_DEGREES}°" if step else "ahead" for step in range(half, ~half, -1)
    ]
    return [
        _Input("height", "height", "spatial", height, 0.1),
        *field("up", "xy", "spatial", 0.1),
        *field("up", "z", "spatial", 0.1, mean=1),
        *field("spin", "xyz", "spatial", 1.2),
        *field("velocity", "xyz", "spatial", 0.4),
        *field("contact", SIDES, "spatial", 0.7, mean=0.5),
        *field("direction", "xy", "custom", 1.0),
        *field("command", ("speed", "turn", "nearness", "step", "crouch", "jump"), "custom", 0.7),
        *field("angle", JOINTS, "bars", 0.3),
        *field("speed", JOINTS, "bars", 3.0),
        *field("foot", sided("x", "y", "lift"), "bars", 0.12),
        *field("teacher", (*sided("x", "lift", "pace"), "height", "rise"), "temporal", 0.1),
        *field("ground", sided(*(f"{ahead:g} m" for ahead in GROUND_AHEAD)), "affordance", 0.25),
        *field("obstacle", sectors, "affordance", 0.5),
        *field("action", actions, "bars", 0.5),
    ]


def observation_layout(preset: str, actions: Sequence[str], height: float) -> ObservationLayout:
    """Return a preset's layout. `original` is the beginning of `full`, less the two sideways parts of `up`."""
    inputs = [each for each in _full_inputs(actions, height) if preset == "full" or each.name in ORIGINAL_INPUTS]
    field_names = [each.field for each in inputs]
    groups = {each.field: each.group for each in inputs}
    return ObservationLayout(
        fields=tuple(
            ObservationField(name, field_names.index(name), field_names.count(name), groups[name]) for name in groups
        ),
        names=tuple(each.name for each in inputs),
        low=np.full(len(inputs), -_BOUND, np.float32),
        high=np.full(len(inputs), _BOUND, np.float32),
        varies=np.ones(len(inputs), bool),
        usual=np.array([[each.mean for each in inputs], [each.std for each in inputs]], np.float32),
    )


def mirror_symmetry(inputs: Sequence[str], actions: Sequence[str]) -> Symmetry:
    """Return the symmetry that swaps left and right in the named inputs and actions."""

    def permutation(names: Sequence[str]) -> np.ndarray:
        return np.array([names.index(mirror_name(name)) for name in names])

    def signs(names: Iterable[str]) -> np.ndarray:
        return np.array([-1 if name.endswith(_MIRROR_NEGATED) else 1 for name in names], np.float32)

    return Symmetry(
        permutation(inputs),
        permutation(actions),
        np.zeros(0, np.int64),
        signs(inputs),
        signs(f"[{name}]" for name in actions),
    )
