"""Crash recovery: keep a copy of unsaved edits on disk, and find the copies that a crash left behind.

Each window holds a lock beside its copy. The system frees it when the process dies, which marks the copy as left.
"""

import time
import uuid
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from worldloom.universe import PackSource
from worldloom_studio.models.atomic import write_files
from worldloom_studio.models.document import Document
from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice

_REST_SECONDS = 0.5


class Unsaved(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)

    format: Literal[1] = 1
    time: float
    saved: PackSource
    edited: PackSource


@dataclass(frozen=True)
class Leftover:
    """The unsaved edits that a crashed window left on disk."""

    work: Unsaved
    path: Path
    lock: FileLock
    """The file's lock, which is held so that only one window offers to restore it."""


class Recovery:
    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self._path)
        self._kept: tuple[PackSource, PackSource] | None = None
        self._kept_at = 0.0
        self._job: Job[None] | None = None
        self._has_failed = False
        found = filter(None, map(_claim, folder.glob("*.json")))
        self.leftovers = sorted(found, key=lambda leftover: -leftover.work.time)
        """The files that crashed windows left, newest first."""

    def poll(self, document: Document) -> Notice | None:
        """Save the edits now and then. Returns a warning when the copy can no longer be written."""
        if self._job and self._job.done:
            error, self._job = self._job.error, None
            had_failed, self._has_failed = self._has_failed, error is not None
            if error and not had_failed:
                return Notice(f"Unsaved edits would not survive a crash: {error}", is_warning=True)
        if not self._job and time.monotonic() - self._kept_at > _REST_SECONDS:
            self._keep(document)
        return None

    def keep_now(self, document: Document | None) -> bool:
        """Save the edits and wait; None deletes the copy. Returns whether the copy on disk is up to date."""
        if self._job:
            self._job.wait()
        self._keep(document)
        return not self._job or (self._job.wait() and self._job.succeeded)

    def discard(self, leftover: Leftover) -> None:
        self.leftovers.remove(leftover)
        _remove(leftover.path, leftover.lock)

    def close(self) -> None:
        """Release the locks. Any copy that is still on disk is offered at the next start."""
        if self._job:
            self._job.wait()
        for lock in (self._lock, *(leftover.lock for leftover in self.leftovers)):
            lock.release()

    def _keep(self, document: Document | None) -> None:
        state = (document.store.saved, document.source) if document and document.unsaved_files else None
        if state != self._kept or self._has_failed:
            self._kept, self._kept_at = state, time.monotonic()
            self._job = Job(self._writing(state))

    def _writing(self, state: tuple[PackSource, PackSource] | None) -> Generator[None, None, None]:
        if state:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
            work = Unsaved(time=time.time(), saved=state[0], edited=state[1])
            write_files({self._path: work.model_dump_json().encode()})
        else:
            _remove(self._path, self._lock)
        yield


def _claim(path: Path) -> Leftover | None:
    """Lock and read a recovery file, or return None if its window is still open. One that cannot be read stays on disk,
    as a later version may have written it."""
    lock = _lock_of(path)
    try:
        lock.acquire()
        return Leftover(Unsaved.model_validate_json(path.read_bytes()), path, lock)
    except (OSError, ValidationError):
        lock.release()
        return None


def _lock_of(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)


def _remove(path: Path, lock: FileLock) -> None:
    path.unlink(missing_ok=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
