"""Build a Gymnasium environment's scene from its own picture, if it has one, and its observation as gauges."""

import math
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from gymnasium.spaces import Discrete

from worldloom.kinds.gym.compiler import GymUniverse
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import Gauge, GymStage, Picture

_COLORS = ("#5cc8e8", "#f2c744", "#b48cf2", "#3ecf9a", "#f28c48", "#7fa6ff")
_MAX_BARS, _MAX_BARS_WITH_PICTURE = 48, 12
_MIN_DECIMAL_RANGE = 0.05
"""The narrowest range in which two decimals tell values apart."""


def build_scene(
    universe: GymUniverse, observation: Floats, picture: Picture | None, reason: str, score: float
) -> tuple[GymStage, tuple[Gauge, ...]]:
    """Return the GymStage and the gauges beside it. Without a picture, the gauges become the stage's bars."""
    readings = zip(_readings(universe, observation), cycle(_COLORS))
    gauges = tuple(
        Gauge(name, _bar_fraction(value, low, high), color, text=text, zero=_bar_fraction(0, low, high))
        for (name, text, value, low, high), color in islice(readings, _MAX_BARS + 1)
    )
    if picture := picture or _observed_image(universe, observation):
        return GymStage(picture, (), score, reason), gauges if len(gauges) <= _MAX_BARS_WITH_PICTURE else ()
    note = f"{reason} These are the first {_MAX_BARS} inputs." if len(gauges) > _MAX_BARS else reason
    return GymStage(None, gauges[:_MAX_BARS], score, note), ()


def _readings(universe: GymUniverse, observation: Floats) -> Iterator[tuple[str, str, float, float, float]]:
    """Yield each gauge's name, text, value and bounds. A Discrete space makes one gauge, and an image makes none."""
    layout = universe.observation
    for subspace in universe.subspaces:
        first, end = subspace.field.offset, subspace.field.offset + subspace.field.size
        if isinstance(subspace.space, Discrete):
            index = int(observation[first:end].argmax())
            yield subspace.field.name, str(subspace.space.start + index), index + 1, 0, subspace.field.size
        elif subspace.field.image is None:
            for position in range(first, end):
                value = float(observation[position])
                is_tiny = 0 < layout.high[position] - layout.low[position] < _MIN_DECIMAL_RANGE
                text = f"{value:.3g}" if is_tiny or abs(value) >= 100 else f"{value:z.2f}"
                yield layout.names[position], text, value, float(layout.low[position]), float(layout.high[position])


def _bar_fraction(value: float, low: float, high: float) -> float:
    """Return a value's position on its bar, from 0 to 1. An unbounded range is squashed so that every number fits."""
    if not math.isfinite(value) or low == high:
        return 0.5
    if math.isinf(high - low):
        return 0.5 + 0.5 * value / (1 + abs(value))
    return min(max((value - low) / (high - low), 0), 1)


def _observed_image(universe: GymUniverse, observation: Floats) -> Picture | None:
    """Return the observation's first image, if any: in colour if it has three channels, or else its last in grey."""
    for field in universe.observation.fields:
        if field.image:
            channels = np.rint(255 * observation[field.offset : field.offset + field.size]).reshape(field.image)
            return Picture.of(np.moveaxis(channels if len(channels) == 3 else channels[[-1] * 3], 0, -1))
    return None
