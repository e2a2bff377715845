"""The what-if sliders: the meters, hour or inputs of a moment that the user can change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from worldloom.analysis.episodes import Episode, Moment
from worldloom.analysis.supposing import with_inputs
from worldloom.universe import Universe
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.kind_hooks import kind_hook

MAX_INPUTS = 48
_UNBOUNDED = 1e5


@dataclass(frozen=True)
class WhatIfSlider:
    name: str
    value_range: NumberRange
    read: Callable[[Moment], float]
    with_value: Callable[[Moment, float], Moment]
    color: str = ""


def what_if_sliders(episode: Episode) -> list[WhatIfSlider]:
    universe = episode.universe
    return list(kind_hook(universe.source.kind, "what_if_sliders", _input_sliders)(universe, episode))


def _input_sliders(universe: Universe, episode: Episode) -> Iterable[WhatIfSlider]:
    """Return sliders for the first inputs. A game has none."""
    count = 0 if universe.is_played_in_moves else min(universe.observation.size, MAX_INPUTS)
    return (input_slider(column, episode) for column in range(count))


def input_slider(column: int, episode: Episode) -> WhatIfSlider:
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
