"""The causes of death at a run's checkpoints, computed in the background while a view shows them."""

import time
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

if TYPE_CHECKING:
    from worldloom.analysis.death_stats import DeathStats

_MAX_CHECKPOINTS = 10
_POLL_SECONDS = 5
_YIELD_SECONDS = 0.08

DeathsByCheckpoint = dict[int, "DeathStats | None"]
"""The deaths of each sampled checkpoint, by its steps and oldest first. None until it has been played."""


class DeathsModel:
    def __init__(self, jobs: JobManager) -> None:
        self.by_checkpoint: DeathsByCheckpoint = {}
        self.selected_steps: int | None = None
        """The steps of the checkpoint that the user has chosen."""
        self._jobs = jobs
        self._job: Job[DeathsByCheckpoint] | None = None
        self._run: Run | None = None
        self._next_poll_at = self._paused_until = 0.0

    @property
    def is_working(self) -> bool:
        is_complete = self.by_checkpoint and all(
            stats and not stats.untraced_seeds for stats in self.by_checkpoint.values()
        )
        return self._job is not None and not is_complete

    @property
    def shown(self) -> "DeathStats | None":
        """The deaths of the selected checkpoint, or else of the newest that had any."""
        return max(filter(None, self.by_checkpoint.values()), key=self._priority, default=None)

    def sync(self, run: Run) -> None:
        """Collect the results so far, and now and then look for new checkpoints."""
        if not self._run or run.path != self._run.path:
            self.close()
            self._run, self.by_checkpoint, self.selected_steps = run, {}, None
        if job := self._job:
            is_done = job.done
            self.by_checkpoint = self.by_checkpoint if job.latest is None else job.latest
            if is_done:
                self._job = None
                self._next_poll_at = np.inf if job.error else time.monotonic() + _POLL_SECONDS
        elif time.monotonic() >= self._next_poll_at:
            self._job = self._jobs.add(Job(self._with_pauses(self._analyse(run, self.by_checkpoint))))

    def pause_briefly(self) -> None:
        """Pause the job for an instant. It holds the GIL, and would slow a timeline that is being dragged."""
        self._paused_until = time.monotonic() + _YIELD_SECONDS

    def close(self) -> None:
        """Cancel the job. Its results are kept, and the next `sync` goes on from there."""
        if self._job:
            self._job.cancel()
        self._job, self._next_poll_at = None, 0.0

    def _priority(self, stats: "DeathStats") -> tuple[bool, bool, int]:
        return stats.steps == self.selected_steps, bool(stats.endings), stats.steps

    def _analyse(self, run: Run, known: DeathsByCheckpoint) -> Generator[DeathsByCheckpoint, None, None]:
        """Count the deaths of every checkpoint, and then trace their causes, those in view first."""
        chosen = evenly_spaced([checkpoint.steps for checkpoint in run.checkpoints()], _MAX_CHECKPOINTS)
        by_checkpoint = {steps: known.get(steps) for steps in chosen}
        yield known if by_checkpoint == known else by_checkpoint
        while (steps := self._next_checkpoint(by_checkpoint)) is not None:
            try:
                stats = by_checkpoint[steps]
                for found in stats.trace_causes(run) if stats else _count_deaths(run, steps):
                    yield (
                        by_checkpoint := by_checkpoint
                        if found is by_checkpoint[steps]
                        else by_checkpoint | {steps: found}
                    )
                    if self._next_checkpoint(by_checkpoint) != steps:
                        break
            except WorldloomError:  # A checkpoint that is damaged, or was pruned meanwhile, is left out.
                yield (by_checkpoint := {key: stats for key, stats in by_checkpoint.items() if key != steps})

    def _next_checkpoint(self, by_checkpoint: DeathsByCheckpoint) -> int | None:
        if uncounted := [steps for steps, stats in by_checkpoint.items() if not stats]:
            return uncounted[-1]
        waiting = [stats for stats in by_checkpoint.values() if stats and stats.untraced_seeds]
        return max(waiting, key=self._priority).steps if waiting else None

    def _with_pauses(
        self, work: Generator[DeathsByCheckpoint, None, None]
    ) -> Generator[DeathsByCheckpoint, None, None]:
        for by_checkpoint in work:
            yield by_checkpoint
            while (rest := self._paused_until - time.monotonic()) > 0:
                time.sleep(rest)


def evenly_spaced(steps: Sequence[int], limit: int) -> list[int]:
    """Return at most `limit` of the steps, as evenly spaced as can be, including the first and the last."""
    if len(steps) <= limit:
        return list(steps)
    nearest = np.abs(np.subtract.outer(np.linspace(steps[0], steps[-1], limit), steps)).argmin(axis=1)
    return [steps[index] for index in np.unique(nearest)]


def _count_deaths(run: Run, steps: int) -> Generator["DeathStats | None", None, None]:
    from worldloom.analysis.death_stats import DeathStats

    yield (yield from DeathStats.gather(run, steps))
