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
from worldloom.universe import Universe
from worldloom.universe.gym.environment import GymUniverse
from worldloom.universe.town.rules import HOURS
from worldloom.universe.town.town import Look, Town
from worldloom_studio.models.forms.numbers import Span

_MOST_INPUTS = 48
_UNBOUNDED = 1e5


@dataclass(frozen=True)
class Dial:
    name: str
    span: Span
    read: Callable[[Moment], float]
    turned: Callable[[Moment, float], Moment]
    color: str = ""


def dials(episode: Episode) -> list[Dial]:
    return list(_dials(episode.universe, episode))


@singledispatch
def _dials(universe: Universe, episode: Episode) -> Iterable[Dial]:
    """Return sliders for the first inputs, unless a kind registers something better. A game has none."""
    count = 0 if universe.is_played_in_moves else min(universe.observation.size, _MOST_INPUTS)
    return (_input(column, episode) for column in range(count))


@_dials.register
def _of_town(universe: Town, episode: Episode) -> Iterable[Dial]:
    meters = [_meter(number, look, episode.policy) for number, look in enumerate(universe.meters)]
    return [*meters, _hour(episode.policy)] if universe.rules.clock else meters


@_dials.register
def _of_environment(universe: GymUniverse, episode: Episode) -> Iterable[Dial]:
    return islice(_inputs(universe, episode), _MOST_INPUTS)


def _meter(number: int, look: Look, policy: Policy) -> Dial:
    def turned(moment: Moment, value: float) -> Moment:
        return supposed(moment, policy, meters={look.name: value})

    return Dial(look.name, Span(), lambda moment: round(moment.scene.gauges[number].value, 2), turned, look.color)


def _hour(policy: Policy) -> Dial:
    def turned(moment: Moment, value: float) -> Moment:
        return supposed(moment, policy, hour=round(value))

    return Dial("hour", Span(0, HOURS - 1, whole=True), lambda moment: moment.scene.hour or 0, turned)


def _inputs(universe: GymUniverse, episode: Episode) -> Iterator[Dial]:
    for part in universe.parts:
        columns = range(part.field.offset, part.field.offset + part.field.size)
        if isinstance(part.space, Discrete):
            yield _one_of(part.field.name, int(part.space.start), columns, episode)
        elif part.field.image is None:
            yield from (_input(column, episode) for column in columns)


def _input(column: int, episode: Episode) -> Dial:
    """Return a slider for one input. An unbounded one gets twice the range that the episode had."""
    layout = episode.universe.observation
    name, low, high = layout.names[column], float(layout.low[column]), float(layout.high[column])
    if high - low > _UNBOUNDED:
        seen = [moment.observation[column] for moment in episode.moments]
        reach = Span.around(float(np.abs(np.nan_to_num(seen)).max())).high
        low, high = max(low, -reach), min(high, reach)

    def turned(moment: Moment, value: float) -> Moment:
        return with_inputs(moment, episode.policy, {name: value})

    span = Span(float(f"{low:.4g}"), float(f"{high:.4g}"))
    return Dial(name, span, lambda moment: round(float(np.nan_to_num(moment.observation[column])), 3), turned)


def _one_of(name: str, first: int, columns: Sequence[int], episode: Episode) -> Dial:
    names = episode.universe.observation.names

    def read(moment: Moment) -> int:
        return first + int(moment.observation[columns].argmax())

    def turned(moment: Moment, value: float) -> Moment:
        old, new = (names[columns[min(max(round(at) - first, 0), len(columns) - 1)]] for at in (read(moment), value))
        return with_inputs(moment, episode.policy, {old: 0.0} | {new: 1.0})

    return Dial(name, Span(first, first + len(columns) - 1, whole=True), read, turned)
