"""The causes of death at a run's checkpoints, worked out in the background while somebody looks."""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.analysis.deaths import Census

_MOST_CHECKPOINTS = 10
_SECONDS_BETWEEN_LOOKS = 5
_SECONDS_OF_WAY = 0.08

Survey = dict[int, "Census | None"]
"""By the steps of each chosen checkpoint, oldest first. None until it has been played."""


class Mortality:
    def __init__(self, errands: Errands) -> None:
        self.survey: Survey = {}
        self._errands = errands
        self._job: Job[Survey] | None = None
        self._run: Run | None = None
        self._next_look = self._quiet_until = 0.0

    @property
    def is_working(self) -> bool:
        return self._job is not None and (not self.survey or None in self.survey.values())

    def follow(self, run: Run) -> None:
        """Take in what was worked out, and now and then look for new checkpoints."""
        if not self._run or run.path != self._run.path:
            self.close()
            self._run, self.survey = run, {}
        if job := self._job:
            is_done = job.done
            self.survey = self.survey if job.latest is None else job.latest
            if is_done:
                self._job = None
                self._next_look = np.inf if job.error else time.monotonic() + _SECONDS_BETWEEN_LOOKS
        elif time.monotonic() >= self._next_look:
            self._job = self._errands.add(Job(self._politely(_take(run, self.survey))))

    def give_way(self) -> None:
        """Rest for an instant. The work holds the GIL, and would slow a timeline that is being dragged."""
        self._quiet_until = time.monotonic() + _SECONDS_OF_WAY

    def close(self) -> None:
        """What is known is kept, and the next `follow` goes on from there."""
        if self._job:
            self._job.cancel()
        self._job, self._next_look = None, 0.0

    def _politely(self, work: Generator[Survey, None, None]) -> Generator[Survey, None, None]:
        for survey in work:
            yield survey
            while (rest := self._quiet_until - time.monotonic()) > 0:
                time.sleep(rest)


def spread(steps: Sequence[int], most: int) -> list[int]:
    """Those nearest to evenly spaced points, the first and the last among them."""
    if len(steps) <= most:
        return list(steps)
    nearest = np.abs(np.subtract.outer(np.linspace(steps[0], steps[-1], most), steps)).argmin(axis=1)
    return [steps[index] for index in np.unique(nearest)]


def _take(run: Run, known: Survey) -> Generator[Survey, None, None]:
    from worldloom.analysis.deaths import Census

    chosen = spread([checkpoint.steps for checkpoint in run.checkpoints()], _MOST_CHECKPOINTS)
    survey = {steps: known.get(steps) for steps in chosen}
    yield known if survey == known else survey
    for steps in reversed([steps for steps in chosen if not survey[steps]]):
        gathering = Census.gather(run, steps)
        with suppress(WorldloomError):  # A checkpoint that is damaged, or was pruned meanwhile, is left out.
            try:
                while True:
                    next(gathering)
                    yield survey
            except StopIteration as end:
                survey = survey | {steps: end.value}
        yield (survey := {key: census for key, census in survey.items() if census or key != steps})
