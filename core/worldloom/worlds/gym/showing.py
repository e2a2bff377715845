"""Build a Gymnasium environment's scene from its own picture, if it has one, and its observation as gauges."""

import math
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from worldloom.universe import Universe
from worldloom.universe.gym.environment import GymUniverse
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import Gauge, GymStage, Picture

_COLORS = ("#5cc8e8", "#f2c744", "#b48cf2", "#3ecf9a", "#f28c48", "#7fa6ff")
_MOST_BARS, _MOST_BESIDE_A_PICTURE = 48, 12
_LEAST_SHOWN = 0.05
"""The narrowest range in which two decimals tell values apart."""


def show(
    universe: GymUniverse, inputs: Floats, picture: Picture | None, fault: str, score: float
) -> tuple[GymStage, tuple[Gauge, ...]]:
    """Return the GymStage and the gauges beside it. Without a picture, the gauges become the stage's bars."""
    readings = zip(_readings(universe, inputs), cycle(_COLORS))
    gauges = tuple(
        Gauge(name, _share(value, low, high), color, text=text, zero=_share(0, low, high))
        for (name, text, value, low, high), color in islice(readings, _MOST_BARS + 1)
    )
    if picture := picture or _observed_image(universe, inputs):
        return GymStage(picture, (), score, fault), gauges if len(gauges) <= _MOST_BESIDE_A_PICTURE else ()
    note = f"{fault} These are the first {_MOST_BARS} inputs." if len(gauges) > _MOST_BARS else fault
    return GymStage(None, gauges[:_MOST_BARS], score, note), ()


def action_label(universe: Universe, action: Any) -> str:
    """Return the text for an action: its label, or the first numbers of a continuous one."""
    if not universe.action_bounds:
        return universe.action_labels[int(action)]
    numbers = " ".join(f"{number:+z.2f}" for number in action[:8])
    return f"{universe.action_labels[0]} {numbers}" if len(action) == 1 else numbers


def _readings(universe: GymUniverse, inputs: Floats) -> Iterator[tuple[str, str, float, float, float]]:
    """Yield each gauge's name, text, value and bounds. A Discrete space makes one gauge, and an image makes none."""
    layout = universe.observation
    for part in universe.parts:
        first, end = part.field.offset, part.field.offset + part.field.size
        if isinstance(part.space, Discrete):
            index = int(inputs[first:end].argmax())
            yield part.field.name, str(part.space.start + index), index + 1, 0, part.field.size
        elif part.field.image is None:
            for at in range(first, end):
                value = float(inputs[at])
                is_tiny = 0 < layout.high[at] - layout.low[at] < _LEAST_SHOWN
                text = f"{value:.3g}" if is_tiny or abs(value) >= 100 else f"{value:z.2f}"
                yield layout.names[at], text, value, float(layout.low[at]), float(layout.high[at])


def _share(value: float, low: float, high: float) -> float:
    """Return a value's position on its bar, from 0 to 1. An unbounded range is squashed so that every number fits."""
    if not math.isfinite(value) or low == high:
        return 0.5
    if math.isinf(high - low):
        return 0.5 + 0.5 * value / (1 + abs(value))
    return min(max((value - low) / (high - low), 0), 1)


def _observed_image(universe: GymUniverse, inputs: Floats) -> Picture | None:
    """Return the observation's first image, if any: in colour if it has three channels, or else its last in grey."""
    for field in universe.observation.fields:
        if field.image:
            channels = np.rint(255 * inputs[field.offset : field.offset + field.size]).reshape(field.image)
            return Picture.of(np.moveaxis(channels if len(channels) == 3 else channels[[-1] * 3], 0, -1))
    return None
