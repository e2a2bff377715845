"""Keep track of background jobs, and report their results and errors to the user."""

import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.notice import Notice

T = TypeVar("T")
Callback = Callable[[], Notice | None]


class JobManager:
    def __init__(self) -> None:
        self._callbacks: dict[Job[Any], tuple[Callback | None, Callback | None]] = {}

    @property
    def pending(self) -> list[Job[Any]]:
        return list(self._callbacks)

    def add(self, job: Job[T], on_success: Callback | None = None, on_failure: Callback | None = None) -> Job[T]:
        """Track a job and return it. The callbacks run on the thread that calls `collect_finished`."""
        self._callbacks[job] = on_success, on_failure
        return job

    def collect_finished(self) -> Iterator[Notice]:
        """Run the callbacks of the jobs that have ended since the last call, and yield their notices and errors."""
        while job := next((job for job in self._callbacks if job.done), None):  # A callback may add or end jobs.
            on_success, on_failure = self._callbacks.pop(job)
            callback = on_failure if job.error else on_success if job.succeeded else None
            if callback and (notice := callback()):
                yield notice
            if job.error:
                yield Notice.from_error(job.error)

    def cancel_all(self, exclude: Collection[Job[Any]] = ()) -> None:
        for job in self._callbacks:
            if job not in exclude:
                job.cancel()

    def join_all(self, deadline: float) -> bool:
        """Forget every job, and return whether they all ended by `deadline`, a `time.monotonic()`."""
        jobs, self._callbacks = self.pending, {}
        return all(job.wait(max(0, deadline - time.monotonic())) for job in jobs)
