"""Return freed memory to the system with `malloc_trim`.

glibc keeps what each thread once used, and the studio starts thousands.
"""

import ctypes
import sys
import threading
import time

_INTERVAL_SECONDS = 5.0


class HeapTrimmer:
    def __init__(self) -> None:
        self._malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._next_trim_at = time.monotonic() + _INTERVAL_SECONDS

    def poll(self) -> None:
        if self._malloc_trim and time.monotonic() > self._next_trim_at:
            threading.Thread(
                target=self._malloc_trim, args=(0,), daemon=True
            ).start()  # It may take a tenth of a second.
            self._next_trim_at = time.monotonic() + _INTERVAL_SECONDS
