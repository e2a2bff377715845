"""Summaries of the early steps of an episode that is too long to keep whole in memory."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from worldloom.analysis.events import Event, events_between
from worldloom.analysis.ledger import Ledger
from worldloom.analysis.refusals import Refusal
from worldloom.universe.town.town import Town
from worldloom.worlds import Scene
from worldloom.worlds.protocol import Floats

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Moment


@dataclass(frozen=True, eq=False)
class Summary:
    """The ledger, events and meter values of N consecutive steps. Indices count from the moment before the first."""

    opening: Scene
    levels: Floats  # [meters, N]: before each step
    ledger: Ledger
    events: tuple[Event, ...]
    waiting: Refusal | None
    """The refusal that the agent was waiting out at the end, which the next segment must not count again."""

    @classmethod
    def gather(cls, moments: Sequence["Moment"], waiting: Refusal | None) -> Generator[None, None, Self]:
        """Summarise the steps between consecutive moments. Yields often, so that a caller can cancel."""
        ledger = yield from Ledger.between(moments)
        events, waiting = events_between(moments, waiting)
        return cls(moments[0].scene, meter_levels(moments[:-1]), ledger, tuple(events), waiting)

    @property
    def steps(self) -> int:
        return self.levels.shape[1]


def meter_levels(moments: Sequence["Moment"]) -> Floats:
    """Return each meter's value at each moment, [meters, moments]. Only a town has meters."""
    if not isinstance(town := moments[-1].universe, Town):
        return np.zeros((0, len(moments)), np.float32)
    return np.stack([moment.state["slots"][0, : len(town.meters)] for moment in moments], axis=1)
