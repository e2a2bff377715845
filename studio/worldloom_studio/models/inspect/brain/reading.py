"""The activations of each layer at the moment in view. Those of a large network are computed in the background."""

from functools import partial

from worldloom.analysis.activations import Probe, Values
from worldloom.analysis.episodes import Moment
from worldloom_studio.models.inspect.inspection import Inspection
from worldloom_studio.models.inspect.pursuit import Pursuit

_MOST_AT_ONCE = 2_000_000
"""A network with more parameters takes too long to evaluate between two frames."""


class Reading:
    def __init__(self, inspection: Inspection, probe: Probe) -> None:
        self.moment: Moment | None = None
        self.values: Values = {}
        self._probe, self._is_quick = probe, probe.anatomy.parameters <= _MOST_AT_ONCE
        self._pursuit = Pursuit[tuple[Moment, Values]](inspection)

    def follow(self, moment: Moment) -> bool:
        """Request the activations at `moment`, and return whether `values` has changed."""
        if moment is self.moment:
            return False
        news = self._read(moment) if self._is_quick else self._pursuit.latest(self, moment, partial(self._read, moment))
        if not news or news[0] is self.moment:
            return False
        self.moment, self.values = news
        return True

    def _read(self, moment: Moment) -> tuple[Moment, Values]:
        return moment, self._probe.now(moment)
