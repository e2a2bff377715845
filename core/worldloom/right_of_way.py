"""Let a window go first. Python runs one thread at a time, so one that works beside three jobs would take four times
as long to answer. In a process that has no window, nothing here has any effect."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

BEAT_MILLISECONDS = 20

_LATE_SECONDS = 0.05
_GONE_SECONDS = 1.0
"""A window that is silent for this long has closed."""
_GLANCE_SECONDS = 0.01
_WARY_SECONDS = 2.0
_USUAL_TURN, _SHORT_TURN = sys.getswitchinterval(), 0.0003
"""Qt lets go of Python's lock hundreds of times in a frame, and each time waits out the turn of whoever took it."""


class RightOfWay:
    def __init__(self) -> None:
        self._heard_at, self._wary_until = -_GONE_SECONDS, 0.0

    def beat(self) -> None:
        """The window calls this from a timer, which falls silent while the window is busy."""
        self._heard_at = time.monotonic()
        sys.setswitchinterval(_USUAL_TURN if self._heard_at > self._wary_until else _SHORT_TURN)

    def beware(self) -> None:
        """A job begins. It may have a library to import, and cannot give way until that is done."""
        self._wary_until = time.monotonic() + _WARY_SECONDS

    def give(self) -> None:
        """Long work calls this between two pieces. It returns once the window has caught up."""
        while _LATE_SECONDS < time.monotonic() - self._heard_at < _GONE_SECONDS and not _is_window():
            sys.setswitchinterval(_SHORT_TURN)
            time.sleep(_GLANCE_SECONDS)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For a job to end. If it is the window that waits, nothing gives way to it meanwhile."""
        if not _is_window():
            yield
            return
        heard_at, self._heard_at = self._heard_at, -_GONE_SECONDS
        try:
            yield
        finally:
            self._heard_at = heard_at


def _is_window() -> bool:
    return threading.current_thread() is threading.main_thread()


right_of_way = RightOfWay()
