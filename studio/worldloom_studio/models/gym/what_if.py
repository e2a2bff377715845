"""An environment's what-if sliders: one for each number or choice in its observation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gymnasium.spaces import Discrete

from worldloom.analysis.episodes import Episode, Moment
from worldloom.analysis.supposing import with_inputs
from worldloom.kinds.gym.compiler import GymUniverse
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.inspect.what_if import MAX_INPUTS, WhatIfSlider, input_slider


def sliders(universe: GymUniverse, episode: Episode) -> Iterable[WhatIfSlider]:
    return islice(_observation_sliders(universe, episode), MAX_INPUTS)


def _observation_sliders(universe: GymUniverse, episode: Episode) -> Iterator[WhatIfSlider]:
    for part in universe.subspaces:
        columns = range(part.field.offset, part.field.offset + part.field.size)
        if isinstance(part.space, Discrete):
            yield _one_hot_slider(part.field.name, int(part.space.start), columns, episode)
        elif part.field.image is None:
            yield from (input_slider(column, episode) for column in columns)


def _one_hot_slider(name: str, first: int, columns: Sequence[int], episode: Episode) -> WhatIfSlider:
    names = episode.universe.observation.names

    def read(moment: Moment) -> int:
        return first + int(moment.observation[columns].argmax())

    def with_value(moment: Moment, value: float) -> Moment:
        old, new = (names[columns[min(max(round(at) - first, 0), len(columns) - 1)]] for at in (read(moment), value))
        return with_inputs(moment, episode.policy, {old: 0.0} | {new: 1.0})

    return WhatIfSlider(name, NumberRange(first, first + len(columns) - 1, is_integer=True), read, with_value)
