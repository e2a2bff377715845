"""The teacher: the planner's heuristic as an expert that labels the states which the learner visits."""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from worldloom.agents.state import State
from worldloom.kinds.town.teacher.heuristic_choice import choose_heuristic
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import Planner
from worldloom.training.imitation.teacher import Teacher
from worldloom.universe import Universe
from worldloom.worlds import World


class TownTeacher(Teacher):
    """An expert that never looks ahead, so that its action depends on the present state alone, as a network's does.

    It is prepared for each stage a little at a time. A preparation is not saved halfway: it depends only on what is
    saved, so after a resume it gives the same result.
    """

    saved = {"_parameters": "parameters", "_prepared_for": "prepared_for"}

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._parameters: list[float] | None = None
        self._prepared_for: str | None = None

    def set_universe(self, stage_universe: Universe, difficulty: float) -> None:
        """Switch to another version or stage of the town.

        The heuristic is tuned at a difficulty of at least 1, so that what it teaches in an easy stage still works at
        full difficulty.
        """
        assert isinstance(stage_universe, Town)
        self._planner = Planner(stage_universe, effort=0)  # Any compiling happens here, outside the run's time.
        self._difficulty = max(1.0, difficulty)
        self._update_readiness()

    def restore(self, state: State) -> None:
        super().restore(state)
        self._update_readiness()

    def prepare(self) -> None:
        """Do a few hundredths of a second of the work that sets `is_ready`."""
        next(self._preparation, None)

    def act(self, world: World) -> NDArray[np.int64]:
        return self._planner.act(world)

    @property
    def _task_key(self) -> str:
        return f"{self._planner.town.hash} {self._difficulty}"

    def _update_readiness(self) -> None:
        """Use the saved parameters if they were chosen for this town and difficulty, or else begin preparing."""
        parameters = np.array(self._parameters or [])
        self.is_ready = self._prepared_for == self._task_key and parameters.shape == self._planner.parameters.shape
        if self.is_ready:
            self._planner = self._planner.with_parameters(parameters)
        else:
            self._preparation = self._prepare(parameters)

    def _prepare(self, current: NDArray[np.float64]) -> Generator[None, None, None]:
        parameters = yield from choose_heuristic(self._planner.town, self._difficulty, self.seed, current)
        self._parameters, self._prepared_for = parameters.tolist(), self._task_key
        self._update_readiness()
