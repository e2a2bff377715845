"""Turn Gymnasium's spaces into named inputs and actions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, Space, Tuple
from numpy.typing import NDArray

from worldloom.universe import limits
from worldloom.universe.findings import Findings
from worldloom.universe.gym.registry import ID
from worldloom.universe.members import MASK, Member
from worldloom.universe.universe import ObservationField, ObservationLayout

Floats = NDArray[np.float32]

_SUPPORTED = "Worldloom takes Box and Discrete spaces, and for observations also Tuples and Dicts of them"
_AS_GOOD_AS_INFINITE = 1e30


@dataclass(frozen=True)
class Part:
    """One Box or Discrete leaf of an observation space."""

    member: Member
    space: Box | Discrete
    field: ObservationField


def check_spaces(observations: Space[Any], actions: Space[Any], findings: Findings) -> None:
    leaves = [space for _, space in _leaves(observations)]
    for role, spaces, most in (("observation", leaves, limits.OBSERVATION), ("action", [actions], limits.ACTIONS)):
        if odd := [type(space).__name__ for space in spaces if not isinstance(space, Box | Discrete)]:
            findings.error("UNSUPPORTED_SPACE", ID, f"the environment has a {odd[0]} {role} space", _SUPPORTED)
        elif not 1 <= (size := sum(map(_size, spaces))) <= most:
            findings.error("LIMIT", ID, f"the {role} space has size {size:,}", f"it must be from 1 to {most:,}")
    findings.end_stage()


def split(space: Space[Any]) -> tuple[Part, ...]:
    """Split an observation space into its Box and Discrete leaves."""
    parts, offset = [], 0
    for keys, leaf in _leaves(space):
        name = ".".join(map(str, keys if keys and isinstance(keys[0], str) else ("observation", *keys)))
        image = _image_shape(leaf)
        field = ObservationField(name, offset, _size(leaf), "spatial" if image else "custom", image)
        parts.append(Part(_member(name, keys, leaf), leaf, field))
        offset += field.size
    return tuple(parts)


def lay_out(parts: tuple[Part, ...], known_names: list[str], *, sensitive: bool = True) -> ObservationLayout:
    """Return the layout of the flattened observation, with `known_names` for its inputs if their number fits.

    With `sensitive`, equal bounds count as none, since environments often declare them for an input that varies.
    """
    names = [name for part in parts for name in _names(part.field.name, part.space)]
    low, high = (np.concatenate(side) for side in zip(*map(_input_bounds, parts), strict=True))
    if sensitive:
        low, high = np.where(low == high, np.array([[-np.inf], [np.inf]], np.float32), [low, high])
    return ObservationLayout(
        fields=tuple(part.field for part in parts),
        names=tuple(known_names if len(known_names) == len(names) else names),
        low=low,
        high=high,
        varies=low != high,
        members=tuple(part.member for part in parts),
        may_be_tiny=sensitive,
    )


def name_actions(space: Box | Discrete, known_names: list[str]) -> tuple[str, ...]:
    return tuple(known_names if len(known_names) == _size(space) else _names("action", space))


def bounds(space: Box) -> tuple[Floats, Floats]:
    """Return a Box's flattened bounds. A huge one, which some environments write for "no bound", becomes infinite."""
    sides = np.stack([space.low.ravel(), space.high.ravel()]).astype(np.float64)
    low, high = np.where(abs(sides) < _AS_GOOD_AS_INFINITE, sides, np.copysign(np.inf, sides)).astype(np.float32)
    return low, high


def inner_bounds(space: Box) -> tuple[Floats, Floats]:
    """Return `flat_bounds`, with any that 32 bits cannot hold exactly rounded towards the inside."""
    low, high = bounds(space)
    low = np.where(np.isfinite(low) & (low < space.low.ravel()) & (low < high), np.nextafter(low, high), low)
    high = np.where(np.isfinite(high) & (high > space.high.ravel()) & (low < high), np.nextafter(high, low), high)
    return low, high


def closed(low: Floats, high: Floats, reach: float) -> tuple[Floats, Floats]:
    """Replace each infinite bound with one at `limit` from the other, or from 0 if both are infinite."""
    new_low = np.where(np.isinf(low), np.where(np.isinf(high), 0, high) - reach, low)
    new_high = np.where(np.isinf(high), np.where(np.isinf(low), 0, low) + reach, high)
    return new_low.astype(np.float32), new_high.astype(np.float32)


def _leaves(space: Any, keys: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    if isinstance(space, Dict | Tuple):
        for key, member in space.items() if isinstance(space, Dict) else enumerate(space):
            yield from _leaves(member, (*keys, key))
    elif keys == (MASK,) and isinstance(space, MultiBinary):
        yield keys, Box(0, 1, space.shape, np.int8)
    else:
        yield keys, space


def _member(name: str, keys: tuple[str | int, ...], space: Box | Discrete) -> Member:
    if isinstance(space, Discrete):
        return Member(name=name, keys=keys, encoding="one_hot", classes=int(space.n), start=int(space.start))
    if _image_shape(space) is None:
        return Member(name=name, keys=keys, encoding="flat", shape=space.shape)
    return Member(
        name=name,
        keys=keys,
        encoding="channels_last" if _channels_last(space.shape) else "channels_first",
        shape=space.shape,
    )


def _size(space: Any) -> int:
    return int(space.n) if isinstance(space, Discrete) else math.prod(space.shape)


def _names(stem: str, space: Box | Discrete) -> list[str]:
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


def _input_bounds(part: Part) -> tuple[Floats, Floats]:
    if isinstance(part.space, Box) and part.field.image is None:
        return bounds(part.space)
    return np.zeros(part.field.size, np.float32), np.ones(part.field.size, np.float32)
