"""The activations of each layer at the moment in view. Those of a large network are computed in the background."""

from functools import partial

from worldloom.analysis.activations import read_moment
from worldloom.analysis.episodes import Moment
from worldloom.analysis.network.reader import ActivationReader, LayerOutputs
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.throttled_job import ThrottledJob

_MAX_SYNC_PARAMETERS = 2_000_000
"""A network with more parameters takes too long to evaluate between two frames."""


class ActivationsModel:
    def __init__(self, inspection: InspectionModel, probe: ActivationReader) -> None:
        self.moment: Moment | None = None
        self.values: LayerOutputs = {}
        self._probe, self._is_small = probe, probe.graph.parameter_count <= _MAX_SYNC_PARAMETERS
        self._job = ThrottledJob[tuple[Moment, LayerOutputs]](inspection)

    def sync(self, moment: Moment) -> bool:
        """Request the activations at `moment`, and return whether `values` has changed."""
        if moment is self.moment:
            return False
        result = self._read(moment) if self._is_small else self._job.latest(self, moment, partial(self._read, moment))
        if not result or result[0] is self.moment:
            return False
        self.moment, self.values = result
        return True

    def _read(self, moment: Moment) -> tuple[Moment, LayerOutputs]:
        return moment, read_moment(self._probe, moment)
