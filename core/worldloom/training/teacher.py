"""The teacher: the planner's heuristic as an expert that labels the states which the learner visits."""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from worldloom.agents.state import State, Stateful
from worldloom.search.planner import Planner
from worldloom.training.syllabus import routine_to_teach
from worldloom.universe import Universe
from worldloom.universe.town.town import Town
from worldloom.worlds import World


class Teacher(Stateful):
    """An expert that never looks ahead, so that its action depends on the present state alone, as a network's does.

    It is prepared for each stage a little at a time. A preparation is not saved halfway: it depends only on what is
    saved, so after a resume it gives the same result.
    """

    saved = {"_genes": "parameters", "_prepared_for": "prepared_for"}

    def __init__(self, seed: int) -> None:
        self.is_ready = False
        self._seed = seed
        self._genes: list[float] | None = None
        self._prepared_for: str | None = None

    def turn_to(self, lesson: Universe, difficulty: float) -> None:
        """Switch to another town. It prepares for at least full difficulty, so that its teaching holds later too."""
        assert isinstance(lesson, Town)
        self._planner = Planner(lesson, effort=0)  # Any compiling happens here, where the run's time is not counted.
        self._difficulty = max(1.0, difficulty)
        self._take_stock()

    def restore(self, state: State) -> None:
        super().restore(state)
        self._take_stock()

    def prepare(self) -> None:
        """Do a few hundredths of a second of the work that sets `is_ready`."""
        next(self._preparations, None)

    def advice(self, world: World) -> NDArray[np.int64]:
        return self._planner.act(world)

    @property
    def _subject(self) -> str:
        return f"{self._planner.town.hash} {self._difficulty}"

    def _take_stock(self) -> None:
        """Use the saved parameters if they were chosen for this town and difficulty, or else begin preparing."""
        genes = np.array(self._genes or [])
        self.is_ready = self._prepared_for == self._subject and genes.shape == self._planner.genes.shape
        if self.is_ready:
            self._planner = self._planner.with_routine(genes)
        else:
            self._preparations = self._prepare(genes)

    def _prepare(self, taught: NDArray[np.float64]) -> Generator[None, None, None]:
        genes = yield from routine_to_teach(self._planner.town, self._difficulty, self._seed, taught)
        self._genes, self._prepared_for = genes.tolist(), self._subject
        self._take_stock()
