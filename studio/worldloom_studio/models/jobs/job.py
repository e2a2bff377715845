"""Run a generator on a thread of its own, and keep its latest value for the window to poll."""

import threading
from collections.abc import Generator
from contextlib import closing
from typing import Generic, TypeVar

from worldloom.ui_priority import ui_priority

T = TypeVar("T")


class Job(Generic[T]):
    """A background job, which starts at once. Cancelling closes the generator at its next yield, so its clean-up runs
    on the job's thread."""

    def __init__(self, work: Generator[T, None, None]) -> None:
        self.latest: T | None = None
        self.error: Exception | None = None
        self.succeeded = False
        self._cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def cancel(self) -> None:
        self._cancelled = True

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the job, and return whether it ended in time."""
        with ui_priority.suspended():
            self._thread.join(seconds)
        return self.done

    def _run(self, work: Generator[T, None, None]) -> None:
        try:
            with closing(work):
                ui_priority.yield_to_ui()
                ui_priority.on_job_start()
                for self.latest in work:
                    if self._cancelled:
                        return
                    ui_priority.yield_to_ui()
            self.succeeded = True
        except Exception as error:
            self.error = error
