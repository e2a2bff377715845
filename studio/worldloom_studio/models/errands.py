"""Keep track of background jobs, and report their results and errors to the user."""

import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice

T = TypeVar("T")
Sequel = Callable[[], Notice | None]


class Errands:
    def __init__(self) -> None:
        self._sequels: dict[Job[Any], tuple[Sequel | None, Sequel | None]] = {}

    @property
    def jobs(self) -> list[Job[Any]]:
        return list(self._sequels)

    def add(self, job: Job[T], on_success: Sequel | None = None, on_failure: Sequel | None = None) -> Job[T]:
        """Track a job and return it. The callbacks run on the thread that calls `collect_finished`."""
        self._sequels[job] = on_success, on_failure
        return job

    def finish(self) -> Iterator[Notice]:
        """Run the callbacks of the jobs that have ended since the last call, and yield their notices and errors."""
        while job := next((job for job in self._sequels if job.done), None):  # A callback may add or end jobs.
            on_success, on_failure = self._sequels.pop(job)
            sequel = on_failure if job.error else on_success if job.succeeded else None
            if sequel and (notice := sequel()):
                yield notice
            if job.error:
                yield Notice.of_error(job.error)

    def cancel(self, sparing: Collection[Job[Any]] = ()) -> None:
        for job in self._sequels:
            if job not in sparing:
                job.cancel()

    def abandon(self, deadline: float) -> bool:
        """Forget every job, and return whether they all ended by `deadline`, a `time.monotonic()`."""
        jobs, self._sequels = self.jobs, {}
        return all(job.wait(max(0, deadline - time.monotonic())) for job in jobs)
