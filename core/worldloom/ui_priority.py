"""Give the UI thread priority for the GIL over background jobs.

Python runs one thread at a time, so beside three busy jobs the window would respond four times more slowly. In a
process with no window, nothing here has any effect.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

HEARTBEAT_MILLISECONDS = 20

_LATE_SECONDS = 0.05
_CLOSED_SECONDS = 1.0
"""After this long without a heartbeat, the window is taken to have closed."""
_POLL_SECONDS = 0.01
_JOB_START_SECONDS = 2.0
_DEFAULT_SWITCH_INTERVAL, _SHORT_SWITCH_INTERVAL = sys.getswitchinterval(), 0.0003
"""Qt releases the GIL hundreds of times a frame, and each time waits a switch interval to get it back."""


class UiPriority:
    """Pauses background threads while the UI thread's heartbeat is late."""

    def __init__(self) -> None:
        self._last_heartbeat, self._short_interval_until = -_CLOSED_SECONDS, 0.0

    def heartbeat(self) -> None:
        """Record that the UI thread is responsive. The window's timer calls this, and is late while it is busy."""
        self._last_heartbeat = time.monotonic()
        sys.setswitchinterval(
            _DEFAULT_SWITCH_INTERVAL if self._last_heartbeat > self._short_interval_until else _SHORT_SWITCH_INTERVAL
        )

    def on_job_start(self) -> None:
        """Shorten the switch interval for a while, since a new job cannot yield while it imports a library."""
        self._short_interval_until = time.monotonic() + _JOB_START_SECONDS

    def yield_to_ui(self) -> None:
        """Block until the UI thread has caught up. Background work calls this between two steps."""
        while _LATE_SECONDS < time.monotonic() - self._last_heartbeat < _CLOSED_SECONDS and not _is_ui_thread():
            sys.setswitchinterval(_SHORT_SWITCH_INTERVAL)
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Turn the priority off while the UI thread itself waits for a job. On other threads this does nothing."""
        if not _is_ui_thread():
            yield
            return
        last_heartbeat, self._last_heartbeat = self._last_heartbeat, -_CLOSED_SECONDS
        try:
            yield
        finally:
            self._last_heartbeat = last_heartbeat


def _is_ui_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


ui_priority = UiPriority()
