"""Give the UI thread priority for the GIL over background jobs.

Python runs one thread at a time, so beside three busy jobs the window would respond four times more slowly. In a
process with no window, nothing here has any effect.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

BEAT_MILLISECONDS = 20

_LATE_SECONDS = 0.05
_GONE_SECONDS = 1.0
"""After this long without a heartbeat, the window is taken to have closed."""
_GLANCE_SECONDS = 0.01
_WARY_SECONDS = 2.0
_USUAL_TURN, _SHORT_TURN = sys.getswitchinterval(), 0.0003
"""Qt releases the GIL hundreds of times a frame, and each time waits a switch interval to get it back."""


class RightOfWay:
    """Pauses background threads while the UI thread's heartbeat is late."""

    def __init__(self) -> None:
        self._heard_at, self._wary_until = -_GONE_SECONDS, 0.0

    def beat(self) -> None:
        """Record that the UI thread is responsive. The window's timer calls this, and is late while it is busy."""
        self._heard_at = time.monotonic()
        sys.setswitchinterval(_USUAL_TURN if self._heard_at > self._wary_until else _SHORT_TURN)

    def beware(self) -> None:
        """Shorten the switch interval for a while, since a new job cannot yield while it imports a library."""
        self._wary_until = time.monotonic() + _WARY_SECONDS

    def give(self) -> None:
        """Block until the UI thread has caught up. Background work calls this between two steps."""
        while _LATE_SECONDS < time.monotonic() - self._heard_at < _GONE_SECONDS and not _is_window():
            sys.setswitchinterval(_SHORT_TURN)
            time.sleep(_GLANCE_SECONDS)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Turn the priority off while the UI thread itself waits for a job. On other threads this does nothing."""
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
