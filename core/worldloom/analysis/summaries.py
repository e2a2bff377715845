"""What is remembered of the steps of a long episode whose moments are too many to keep."""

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
    """Enough of N consecutive steps for totals and causes. Its indices count from the moment before the first."""

    opening: Scene
    levels: Floats  # [meters, N]: before each step
    ledger: Ledger
    events: tuple[Event, ...]
    waiting: Refusal | None
    """The refusal that the agent was sitting out at the end, which the next steps must not count again."""

    @classmethod
    def gather(cls, moments: Sequence["Moment"], waiting: Refusal | None) -> Generator[None, None, Self]:
        """Of the steps between those moments. Yields often, so that a caller can give up."""
        ledger = yield from Ledger.between(moments)
        events, waiting = events_between(moments, waiting)
        return cls(moments[0].scene, meter_levels(moments[:-1]), ledger, tuple(events), waiting)

    @property
    def steps(self) -> int:
        return self.levels.shape[1]


def meter_levels(moments: Sequence["Moment"]) -> Floats:
    """[meters, moments]. Only a town has any."""
    if not isinstance(town := moments[-1].universe, Town):
        return np.zeros((0, len(moments)), np.float32)
    return np.stack([moment.state["slots"][0, : len(town.meters)] for moment in moments], axis=1)
