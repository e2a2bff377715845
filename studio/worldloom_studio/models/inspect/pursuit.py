"""Work that is too slow for a frame, done on a thread for the latest wish only."""

from collections.abc import Callable, Generator
from time import monotonic
from typing import Generic, TypeVar

from worldloom_studio.models.inspect.inspection import Inspection
from worldloom_studio.models.job import Job

T = TypeVar("T")
_SECONDS_BETWEEN_STARTS = 0.15
"""Threads share the interpreter, and work without a break would slow the scrubbing that it follows."""


class Pursuit(Generic[T]):
    def __init__(self, inspection: Inspection) -> None:
        self.is_current = False
        """Whether the last answer was to the last wish."""
        self._inspection = inspection
        self._job: Job[T] | None = None
        self._asked: tuple[object, object] = (None, None)
        self._asked_at = 0.0
        self._answer: T | None = None

    def latest(self, topic: object, detail: object, work: Callable[[], T]) -> T | None:
        """An answer about another `detail` stands in until this one is ready. One on another `topic` does not."""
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
