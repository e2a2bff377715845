"""Turn Gymnasium's spaces into named inputs and actions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple
from numpy.typing import NDArray

from worldloom.kinds.gym.registry import ID_PATH
from worldloom.universe import limits
from worldloom.universe.findings import Findings
from worldloom.universe.flatten_observation import ACTION_MASK_KEY, ObservationMember
from worldloom.universe.universe import ObservationField, ObservationLayout

Floats = NDArray[np.float32]
EnvActionSpace = Box | Discrete | MultiDiscrete | MultiBinary

_SUPPORTED = {
    "observation": "Worldloom takes Box and Discrete observations, and Tuples and Dicts of them",
    "action": "Worldloom takes Box, Discrete, MultiDiscrete and MultiBinary actions",
}
_UNBOUNDED = 1e30


@dataclass(frozen=True)
class Subspace:
    """One Box or Discrete leaf of an observation space."""

    member: ObservationMember
    space: Box | Discrete
    field: ObservationField


def check_spaces(observations: Space[Any], actions: Space[Any], findings: Findings) -> None:
    leaves = [space for _, space in _leaves(observations)]
    for role, spaces, types, size_of, limit in (
        ("observation", leaves, Box | Discrete, _size, limits.OBSERVATION),
        ("action", [actions], EnvActionSpace, _action_count, limits.ACTIONS),
    ):
        if unsupported := [type(space).__name__ for space in spaces if not isinstance(space, types)]:
            message = f"the environment has a {unsupported[0]} {role} space"
            findings.error("UNSUPPORTED_SPACE", ID_PATH, message, _SUPPORTED[role])
        elif not 1 <= (size := sum(map(size_of, spaces))) <= limit:
            findings.error("LIMIT", ID_PATH, f"the {role} space has size {size:,}", f"it must be from 1 to {limit:,}")
    findings.raise_if_errors()


def split_space(space: Space[Any]) -> tuple[Subspace, ...]:
    """Split an observation space into its Box and Discrete leaves."""
    subspaces, offset = [], 0
    for keys, leaf in _leaves(space):
        name = ".".join(map(str, keys if keys and isinstance(keys[0], str) else ("observation", *keys)))
        image = _image_shape(leaf)
        field = ObservationField(name, offset, _size(leaf), "spatial" if image else "custom", image)
        subspaces.append(Subspace(_member(name, keys, leaf), leaf, field))
        offset += field.size
    return tuple(subspaces)


def observation_layout(
    subspaces: tuple[Subspace, ...], known_names: list[str], *, sensitive: bool = True
) -> ObservationLayout:
    """Return the layout of the flattened observation, with `known_names` for its inputs if their number fits.

    With `sensitive`, equal bounds count as none, since environments often declare them for an input that varies.
    """
    names = [name for subspace in subspaces for name in _names(subspace.field.name, subspace.space)]
    low, high = (np.concatenate(side) for side in zip(*map(_input_bounds, subspaces), strict=True))
    if sensitive:
        low, high = np.where(low == high, np.array([[-np.inf], [np.inf]], np.float32), [low, high])
    return ObservationLayout(
        fields=tuple(subspace.field for subspace in subspaces),
        names=tuple(known_names if len(known_names) == len(names) else names),
        low=low,
        high=high,
        varies=low != high,
        members=tuple(subspace.member for subspace in subspaces),
        may_be_tiny=sensitive,
    )


def action_names(space: EnvActionSpace, known_names: list[str]) -> tuple[str, ...]:
    """Return a name for each action, each number of a Box, or each option of each of several choices."""
    if isinstance(space, Box | Discrete):
        return tuple(known_names if len(known_names) == _size(space) else _names("action", space))
    return tuple(f"{choice}={value}" for choice, values in _choice_values(space).items() for value in values)


def action_choices(space: EnvActionSpace) -> dict[str, int] | None:
    """Return the number of options of each entry of a MultiDiscrete or MultiBinary space, and None for another."""
    if isinstance(space, Box | Discrete):
        return None
    return {choice: len(values) for choice, values in _choice_values(space).items()}


def flat_bounds(space: Box) -> tuple[Floats, Floats]:
    """Return a Box's flattened bounds. A huge one, which some environments write for "no bound", becomes infinite."""
    sides = np.stack([space.low.ravel(), space.high.ravel()]).astype(np.float64)
    low, high = np.where(abs(sides) < _UNBOUNDED, sides, np.copysign(np.inf, sides)).astype(np.float32)
    return low, high


def inner_bounds(space: Box) -> tuple[Floats, Floats]:
    """Return `flat_bounds`, with any that 32 bits cannot hold exactly rounded towards the inside."""
    low, high = flat_bounds(space)
    low = np.where(np.isfinite(low) & (low < space.low.ravel()) & (low < high), np.nextafter(low, high), low)
    high = np.where(np.isfinite(high) & (high > space.high.ravel()) & (low < high), np.nextafter(high, low), high)
    return low, high


def finite_bounds(low: Floats, high: Floats, limit: float) -> tuple[Floats, Floats]:
    """Replace each infinite bound with one at `limit` from the other, or from 0 if both are infinite."""
    new_low = np.where(np.isinf(low), np.where(np.isinf(high), 0, high) - limit, low)
    new_high = np.where(np.isinf(high), np.where(np.isinf(low), 0, low) + limit, high)
    return new_low.astype(np.float32), new_high.astype(np.float32)


def _leaves(space: Any, keys: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    if isinstance(space, Dict | Tuple):
        for key, member in space.items() if isinstance(space, Dict) else enumerate(space):
            yield from _leaves(member, (*keys, key))
    elif keys == (ACTION_MASK_KEY,) and isinstance(space, MultiBinary):
        yield keys, Box(0, 1, space.shape, np.int8)
    else:
        yield keys, space


def _member(name: str, keys: tuple[str | int, ...], space: Box | Discrete) -> ObservationMember:
    if isinstance(space, Discrete):
        return ObservationMember(name=name, keys=keys, encoding="one_hot", classes=int(space.n), start=int(space.start))
    if _image_shape(space) is None:
        return ObservationMember(name=name, keys=keys, encoding="flat", shape=space.shape)
    return ObservationMember(
        name=name,
        keys=keys,
        encoding="channels_last" if _channels_last(space.shape) else "channels_first",
        shape=space.shape,
    )


def _size(space: Any) -> int:
    return int(space.n) if isinstance(space, Discrete) else math.prod(space.shape)


def _action_count(space: Any) -> int:
    """Return the number of `action_names`, without making them."""
    if isinstance(space, MultiDiscrete):
        return sum(space.nvec.ravel().tolist())
    return _size(space) * (2 if isinstance(space, MultiBinary) else 1)


def _choice_values(space: MultiDiscrete | MultiBinary) -> dict[str, range]:
    """Return the values that each entry of an action can have, by the entry's name."""
    if isinstance(space, MultiBinary):
        return dict.fromkeys(_names("action", space), range(2))
    entries = zip(_names("action", space), space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
    return {name: range(start, start + count) for name, start, count in entries}


def _names(stem: str, space: Space[Any]) -> list[str]:
    if isinstance(space, Discrete):
        return [f"{stem}={value}" for value in range(space.start, space.start + space.n)]
    return [stem] if _size(space) == 1 else [f"{stem}[{index}]" for index in range(_size(space))]


def _channels_last(shape: Any) -> bool:
    return len(shape) == 3 and shape[2] <= shape[0]


def _image_shape(space: Box | Discrete) -> tuple[int, ...] | None:
    """Return (channels, height, width) for a Box of bytes from 0 to 255 with two or three axes, or else None."""
    if isinstance(space, Discrete) or space.dtype != np.uint8 or space.low.any() or (space.high < 255).any():
        return None
    shape = space.shape
    if _channels_last(shape):
        return (shape[2], *shape[:2])
    return {2: (1, *shape), 3: shape}.get(len(shape))


def _input_bounds(subspace: Subspace) -> tuple[Floats, Floats]:
    if isinstance(subspace.space, Box) and subspace.field.image is None:
        return flat_bounds(subspace.space)
    return np.zeros(subspace.field.size, np.float32), np.ones(subspace.field.size, np.float32)
