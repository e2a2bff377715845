"""`Explainer`, through which a kind tells the analysis what its states and observations mean."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from worldloom.universe import Universe
from worldloom.universe.universe import ObservationField
from worldloom.worlds.protocol import Flags, Floats, WorldState
from worldloom.worlds.scene import Scene
from worldloom.worlds.traces import EpisodeTrace

_U = TypeVar("_U", bound=Universe)

_MAX_UNGROUPED_SIZE = 16
"""The entries of an observation field that is larger than this are reported as one group."""


class WorldMoment(Protocol):
    """One world at one moment of an episode."""

    @property
    def state(self) -> WorldState: ...

    @property
    def scene(self) -> Scene: ...

    @property
    def action_mask(self) -> Flags: ...


class Explainer(Generic[_U]):
    """Tells Inspect and `why` how to read one kind's observations and states.

    Each method has a default that suits any world, and a kind's subclass overrides those that it can improve. Every
    `state` here holds a single world.
    """

    splits_steps = False
    """Whether `split_step` can tell the agent's move from its opponent's reply."""

    def __init__(self, universe: _U) -> None:
        self.universe = universe

    def input_groups(self, field: ObservationField) -> Iterator[tuple[str, int]]:
        """Yield the name and length of each run of a field's entries that an attribution reports as one."""
        if field.image or field.size > _MAX_UNGROUPED_SIZE:
            yield field.name, field.size
        else:
            yield from ((name, 1) for name in self.universe.observation.names[field.offset :][: field.size])

    def meter_values(self, state: WorldState) -> Floats:
        """Return the value of each meter."""
        return np.zeros(0, np.float32)

    def describe_ending(self, state: WorldState) -> tuple[str, str] | None:
        """Return a headline and its reasons for the last state of an episode, or None for the general sentence."""
        return None

    def with_observation(self, scene: Scene, observation: Floats) -> Scene:
        """Return a scene as it looks once a what-if has edited its observation."""
        return scene

    def trace(self, moments: Sequence[WorldMoment]) -> EpisodeTrace | None:
        """Return the trace of consecutive moments, if recordings of the kind hold traces in place of states."""
        return None

    def chance_outcome(self, state: WorldState) -> int:
        """Return the index among the universe's `chance_names` of the outcome that led to a state."""
        return 0

    def split_step(self, before: WorldMoment, after: WorldMoment, action: NDArray[Any]) -> tuple[Floats, int] | None:
        """Return what the opponent observed after the agent's action, and its reply. None if it made none."""
        return None


def explainer_of(universe: Universe) -> Explainer[Any]:
    """Return the explainer of a universe's kind, or the general one."""
    name = universe.source.kind.explainer
    return (resolve_name(name) if name else Explainer)(universe)
