"""Let one launcher at a time change the environment.

The operating system holds the lock, so a launcher that is killed leaves no stale one behind.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldloom_launcher.messages import say

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


@contextmanager
def locked(path: Path) -> Iterator[tuple[int, ...]]:
    """Wait for the lock, and yield the descriptors by which a child process can share it.

    A child that shares the lock keeps it even if the launcher is killed. Windows has no such sharing.
    """
    with path.open("ab") as file:
        if not _acquire(file.fileno()):
            say("Waiting for another install in this checkout to finish...")
            while not _acquire(file.fileno()):
                time.sleep(0.1)
        yield () if sys.platform == "win32" else (file.fileno(),)


def _acquire(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
