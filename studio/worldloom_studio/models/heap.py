"""Return freed memory to the system with `malloc_trim`.

glibc keeps what each thread once used, and the studio starts thousands.
"""

import ctypes
import sys
import threading
import time

_EVERY_SECONDS = 5.0


class Heap:
    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._due = time.monotonic() + _EVERY_SECONDS

    def poll(self) -> None:
        if self._trim and time.monotonic() > self._due:
            threading.Thread(target=self._trim, args=(0,), daemon=True).start()  # It may take a tenth of a second.
            self._due = time.monotonic() + _EVERY_SECONDS
