"""The causes of death at a run's checkpoints, computed in the background while a view shows them."""

import time
from collections.abc import Generator, Sequence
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
"""The deaths of each sampled checkpoint, by its steps and oldest first. None until it has been played."""


class Mortality:
    def __init__(self, errands: Errands) -> None:
        self.survey: Survey = {}
        self.choice: int | None = None
        """The steps of the checkpoint that the user has chosen."""
        self._errands = errands
        self._job: Job[Survey] | None = None
        self._run: Run | None = None
        self._next_look = self._quiet_until = 0.0

    @property
    def is_working(self) -> bool:
        is_whole = self.survey and all(census and not census.untraced for census in self.survey.values())
        return self._job is not None and not is_whole

    @property
    def shown(self) -> "Census | None":
        """The deaths of the selected checkpoint, or else of the newest that had any."""
        return max(filter(None, self.survey.values()), key=self._interest, default=None)

    def follow(self, run: Run) -> None:
        """Collect the results so far, and now and then look for new checkpoints."""
        if not self._run or run.path != self._run.path:
            self.close()
            self._run, self.survey, self.choice = run, {}, None
        if job := self._job:
            is_done = job.done
            self.survey = self.survey if job.latest is None else job.latest
            if is_done:
                self._job = None
                self._next_look = np.inf if job.error else time.monotonic() + _SECONDS_BETWEEN_LOOKS
        elif time.monotonic() >= self._next_look:
            self._job = self._errands.add(Job(self._politely(self._take(run, self.survey))))

    def give_way(self) -> None:
        """Pause the job for an instant. It holds the GIL, and would slow a timeline that is being dragged."""
        self._quiet_until = time.monotonic() + _SECONDS_OF_WAY

    def close(self) -> None:
        """Cancel the job. Its results are kept, and the next `sync` goes on from there."""
        if self._job:
            self._job.cancel()
        self._job, self._next_look = None, 0.0

    def _interest(self, census: "Census") -> tuple[bool, bool, int]:
        return census.steps == self.choice, bool(census.endings), census.steps

    def _take(self, run: Run, known: Survey) -> Generator[Survey, None, None]:
        """Count the deaths of every checkpoint, and then trace their causes, those in view first."""
        chosen = spread([checkpoint.steps for checkpoint in run.checkpoints()], _MOST_CHECKPOINTS)
        survey = {steps: known.get(steps) for steps in chosen}
        yield known if survey == known else survey
        while (steps := self._next_in(survey)) is not None:
            try:
                census = survey[steps]
                for found in census.traced(run) if census else _counted(run, steps):
                    yield (survey := survey if found is survey[steps] else survey | {steps: found})
                    if self._next_in(survey) != steps:
                        break
            except WorldloomError:  # A checkpoint that is damaged, or was pruned meanwhile, is left out.
                yield (survey := {key: census for key, census in survey.items() if key != steps})

    def _next_in(self, survey: Survey) -> int | None:
        if uncounted := [steps for steps, census in survey.items() if not census]:
            return uncounted[-1]
        waiting = [census for census in survey.values() if census and census.untraced]
        return max(waiting, key=self._interest).steps if waiting else None

    def _politely(self, work: Generator[Survey, None, None]) -> Generator[Survey, None, None]:
        for survey in work:
            yield survey
            while (rest := self._quiet_until - time.monotonic()) > 0:
                time.sleep(rest)


def spread(steps: Sequence[int], most: int) -> list[int]:
    """Return at most `limit` of the steps, as evenly spaced as can be, including the first and the last."""
    if len(steps) <= most:
        return list(steps)
    nearest = np.abs(np.subtract.outer(np.linspace(steps[0], steps[-1], most), steps)).argmin(axis=1)
    return [steps[index] for index in np.unique(nearest)]


def _counted(run: Run, steps: int) -> Generator["Census | None", None, None]:
    from worldloom.analysis.deaths import Census

    yield (yield from Census.gather(run, steps))
