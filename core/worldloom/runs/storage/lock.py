"""The file lock that a run's one writer holds. The system frees it if the process dies.

The only portable way to ask whether a lock is held is to try it. So that a reader's try can never turn a writer
away, or mislead another reader, everyone tries it from behind a second lock, the gate, for which they wait.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from worldloom.errors import WorldloomError
from worldloom.ownership import GATE_LOCK, WRITER_LOCK, refuse_links

_GATE_TIMEOUT_SECONDS = 30


@contextmanager
def writer_lock(folder: Path) -> Iterator[None]:
    """Hold the writer's lock of a run or a sweep. Raises WorldloomError if another writer has it."""
    if not folder.is_dir():  # filelock would make it again
        raise WorldloomError(f"there is no run at {folder}")
    with ExitStack() as held:
        with _gate_file_lock(folder):
            try:
                held.enter_context(_writer_file_lock(folder))
            except Timeout:
                raise WorldloomError(f"{folder} is being trained already. Stop that training first.") from None
        yield


def is_locked(folder: Path) -> bool:
    """Whether a writer holds the folder. False also where this process may not write, and so cannot try the lock."""
    try:
        if (folder / WRITER_LOCK).exists():
            with _gate_file_lock(folder), _writer_file_lock(folder):
                pass
    except Timeout:
        return True
    except OSError:
        pass
    return False


def _writer_file_lock(folder: Path) -> FileLock:
    refuse_links([folder / WRITER_LOCK])
    return FileLock(folder / WRITER_LOCK, timeout=0, thread_local=False)


def _gate_file_lock(folder: Path) -> FileLock:
    refuse_links([folder / GATE_LOCK])
    return FileLock(folder / GATE_LOCK, timeout=_GATE_TIMEOUT_SECONDS, poll_interval=0.001)
