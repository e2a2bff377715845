"""The what-if sliders: the meters, hour or inputs of a moment that the user can change."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import singledispatch
from itertools import islice

import numpy as np
from gymnasium.spaces import Discrete

from worldloom.agents import Policy
from worldloom.analysis.episodes import Episode, Moment
from worldloom.analysis.supposing import supposed, with_inputs
from worldloom.kinds.gym.compiler import GymUniverse
from worldloom.kinds.town.tables import HOURS_PER_DAY
from worldloom.kinds.town.universe import Appearance, Town
from worldloom.universe import Universe
from worldloom_studio.models.forms.numbers import NumberRange

_MAX_INPUTS = 48
_UNBOUNDED = 1e5


@dataclass(frozen=True)
class WhatIfSlider:
    name: str
    value_range: NumberRange
    read: Callable[[Moment], float]
    with_value: Callable[[Moment, float], Moment]
    color: str = ""


def what_if_sliders(episode: Episode) -> list[WhatIfSlider]:
    return list(_sliders(episode.universe, episode))


@singledispatch
def _sliders(universe: Universe, episode: Episode) -> Iterable[WhatIfSlider]:
    """Return sliders for the first inputs, unless a kind registers something better. A game has none."""
    count = 0 if universe.is_played_in_moves else min(universe.observation.size, _MAX_INPUTS)
    return (_input_slider(column, episode) for column in range(count))


@_sliders.register
def _town_sliders(universe: Town, episode: Episode) -> Iterable[WhatIfSlider]:
    meters = [_meter_slider(number, look, episode.policy) for number, look in enumerate(universe.meters)]
    return [*meters, _hour_slider(episode.policy)] if universe.rules.clock else meters


@_sliders.register
def _gym_sliders(universe: GymUniverse, episode: Episode) -> Iterable[WhatIfSlider]:
    return islice(_observation_sliders(universe, episode), _MAX_INPUTS)


def _meter_slider(number: int, look: Appearance, policy: Policy) -> WhatIfSlider:
    def with_value(moment: Moment, value: float) -> Moment:
        return supposed(moment, policy, meters={look.name: value})

    return WhatIfSlider(
        look.name, NumberRange(), lambda moment: round(moment.scene.gauges[number].value, 2), with_value, look.color
    )


def _hour_slider(policy: Policy) -> WhatIfSlider:
    def with_value(moment: Moment, value: float) -> Moment:
        return supposed(moment, policy, hour=round(value))

    return WhatIfSlider(
        "hour", NumberRange(0, HOURS_PER_DAY - 1, is_integer=True), lambda moment: moment.scene.hour or 0, with_value
    )


def _observation_sliders(universe: GymUniverse, episode: Episode) -> Iterator[WhatIfSlider]:
    for part in universe.subspaces:
        columns = range(part.field.offset, part.field.offset + part.field.size)
        if isinstance(part.space, Discrete):
            yield _one_hot_slider(part.field.name, int(part.space.start), columns, episode)
        elif part.field.image is None:
            yield from (_input_slider(column, episode) for column in columns)


def _input_slider(column: int, episode: Episode) -> WhatIfSlider:
    """Return a slider for one input. An unbounded one gets twice the range that the episode had."""
    layout = episode.universe.observation
    name, low, high = layout.names[column], float(layout.low[column]), float(layout.high[column])
    if high - low > _UNBOUNDED:
        seen = [moment.observation[column] for moment in episode.moments]
        reach = NumberRange.around(float(np.abs(np.nan_to_num(seen)).max())).high
        low, high = max(low, -reach), min(high, reach)

    def with_value(moment: Moment, value: float) -> Moment:
        return with_inputs(moment, episode.policy, {name: value})

    span = NumberRange(float(f"{low:.4g}"), float(f"{high:.4g}"))
    return WhatIfSlider(
        name, span, lambda moment: round(float(np.nan_to_num(moment.observation[column])), 3), with_value
    )


def _one_hot_slider(name: str, first: int, columns: Sequence[int], episode: Episode) -> WhatIfSlider:
    names = episode.universe.observation.names

    def read(moment: Moment) -> int:
        return first + int(moment.observation[columns].argmax())

    def with_value(moment: Moment, value: float) -> Moment:
        old, new = (names[columns[min(max(round(at) - first, 0), len(columns) - 1)]] for at in (read(moment), value))
        return with_inputs(moment, episode.policy, {old: 0.0} | {new: 1.0})

    return WhatIfSlider(name, NumberRange(first, first + len(columns) - 1, is_integer=True), read, with_value)
