"""A background job that runs again when its input changes, at a limited rate, and keeps only the latest result."""

from collections.abc import Callable, Generator
from time import monotonic
from typing import Generic, TypeVar

from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.jobs.job import Job

T = TypeVar("T")
_MIN_INTERVAL_SECONDS = 0.15
"""The least time between two starts. Threads share the GIL, so constant work would slow scrubbing."""


class ThrottledJob(Generic[T]):
    def __init__(self, inspection: InspectionModel) -> None:
        self.is_current = False
        """Whether the latest result answers the latest request."""
        self._inspection = inspection
        self._job: Job[T] | None = None
        self._request: tuple[object, object] = (None, None)
        self._requested_at = 0.0
        self._result: T | None = None

    def latest(self, key: object, version: object, work: Callable[[], T]) -> T | None:
        """Request `work`, and return the latest result for `key`. One for an older `version` is returned until the new
        one is ready."""
        if self._job and self._job.done:
            self._result, self._job = self._job.latest, None
        is_new = self._request != (key, version)
        if is_new and not self._job and monotonic() - self._requested_at > _MIN_INTERVAL_SECONDS:
            self._result = self._result if self._request[0] == key else None
            self._job, self._request, self._requested_at = (
                self._inspection.start_job(_once(work)),
                (key, version),
                monotonic(),
            )
        self.is_current = not is_new and not self._job
        return self._result if self._request[0] == key else None


def _once(work: Callable[[], T]) -> Generator[T, None, None]:
    yield work()
