"""Let the window go first. Python runs one thread at a time, so a window that works beside three jobs would take four
times as long to answer."""

import time

BEAT_MILLISECONDS = 20

_LATE_SECONDS = 0.05
_GONE_SECONDS = 1.0
"""A window that is silent for this long has closed, or is waiting for a job."""
_GLANCE_SECONDS = 0.01


class RightOfWay:
    def __init__(self) -> None:
        self._heard_at = -_GONE_SECONDS

    def beat(self) -> None:
        """The window calls this from a timer, which falls silent while the window is busy."""
        self._heard_at = time.monotonic()

    def waive(self) -> None:
        """Until the next beat."""
        self._heard_at = -_GONE_SECONDS

    def give(self) -> None:
        """Jobs call this between two pieces of work. It returns once the window has caught up."""
        while _LATE_SECONDS < time.monotonic() - self._heard_at < _GONE_SECONDS:
            time.sleep(_GLANCE_SECONDS)


right_of_way = RightOfWay()
