"""Summaries of the early steps of an episode that is too long to keep whole in memory."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from worldloom.analysis.events import EpisodeEvent, events_between
from worldloom.analysis.ledger import Ledger
from worldloom.kinds.town.analysis.refusals import AffordanceRefusal
from worldloom.kinds.town.universe import Town
from worldloom.worlds import Scene
from worldloom.worlds.protocol import Floats

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Moment


@dataclass(frozen=True, eq=False)
class SegmentSummary:
    """The ledger, events and meter values of N consecutive steps. Indices count from the moment before the first."""

    first_scene: Scene
    meter_values: Floats  # [meters, N]: before each step
    ledger: Ledger
    events: tuple[EpisodeEvent, ...]
    ongoing_refusal: AffordanceRefusal | None
    """The refusal that the agent was waiting out at the end, which the next segment must not count again."""

    @classmethod
    def gather(
        cls, moments: Sequence["Moment"], ongoing_refusal: AffordanceRefusal | None
    ) -> Generator[None, None, Self]:
        """Summarise the steps between consecutive moments. Yields often, so that a caller can cancel."""
        ledger = yield from Ledger.from_moments(moments)
        events, ongoing_refusal = events_between(moments, ongoing_refusal)
        return cls(moments[0].scene, meter_history(moments[:-1]), ledger, tuple(events), ongoing_refusal)

    @property
    def steps(self) -> int:
        return self.meter_values.shape[1]


def meter_history(moments: Sequence["Moment"]) -> Floats:
    """Return each meter's value at each moment, [meters, moments]. Only a town has meters."""
    if not isinstance(town := moments[-1].universe, Town):
        return np.zeros((0, len(moments)), np.float32)
    return np.stack([moment.state["slots"][0, : len(town.meters)] for moment in moments], axis=1)
