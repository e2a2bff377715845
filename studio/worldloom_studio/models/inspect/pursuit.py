"""A background job that runs again when its input changes, and keeps only the latest result."""

from collections.abc import Callable, Generator
from time import monotonic
from typing import Generic, TypeVar

from worldloom_studio.models.inspect.inspection import Inspection
from worldloom_studio.models.job import Job

T = TypeVar("T")
_SECONDS_BETWEEN_STARTS = 0.15
"""The least time between two starts. Threads share the GIL, so constant work would slow scrubbing."""


class Pursuit(Generic[T]):
    def __init__(self, inspection: Inspection) -> None:
        self.is_current = False
        """Whether the latest result answers the latest request."""
        self._inspection = inspection
        self._job: Job[T] | None = None
        self._asked: tuple[object, object] = (None, None)
        self._asked_at = 0.0
        self._answer: T | None = None

    def latest(self, topic: object, detail: object, work: Callable[[], T]) -> T | None:
        """Request `work`, and return the latest result for `key`. One for an older `version` is returned until the new
        one is ready."""
        if self._job and self._job.done:
            self._answer, self._job = self._job.latest, None
        is_new = self._asked != (topic, detail)
        if is_new and not self._job and monotonic() - self._asked_at > _SECONDS_BETWEEN_STARTS:
            self._answer = self._answer if self._asked[0] == topic else None
            self._job, self._asked, self._asked_at = self._inspection.start(_once(work)), (topic, detail), monotonic()
        self.is_current = not is_new and not self._job
        return self._answer if self._asked[0] == topic else None


def _once(work: Callable[[], T]) -> Generator[T, None, None]:
    yield work()
