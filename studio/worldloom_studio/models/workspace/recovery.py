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
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.atomic_write import write_files
from worldloom_studio.models.workspace.document import Document

_AUTOSAVE_SECONDS = 0.5


class UnsavedEdits(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)

    format: Literal[1] = 1
    time: float
    saved: PackSource
    edited: PackSource


@dataclass(frozen=True)
class RecoveryFile:
    """The unsaved edits that a crashed window left on disk."""

    edits: UnsavedEdits
    path: Path
    lock: FileLock
    """The file's lock, which is held so that only one window offers to restore it."""


class CrashRecovery:
    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self._path)
        self._saved_state: tuple[PackSource, PackSource] | None = None
        self._saved_at = 0.0
        self._job: Job[None] | None = None
        self._has_failed = False
        found = filter(None, map(_claim, folder.glob("*.json")))
        self.recoverable = sorted(found, key=lambda file: -file.edits.time)
        """The files that crashed windows left, newest first."""

    def poll(self, document: Document) -> Notice | None:
        """Save the edits now and then. Returns a warning when the copy can no longer be written."""
        if self._job and self._job.done:
            error, self._job = self._job.error, None
            had_failed, self._has_failed = self._has_failed, error is not None
            if error and not had_failed:
                return Notice(f"Unsaved edits would not survive a crash: {error}", is_warning=True)
        if not self._job and time.monotonic() - self._saved_at > _AUTOSAVE_SECONDS:
            self._start_save(document)
        return None

    def save_now(self, document: Document | None) -> bool:
        """Save the edits and wait; None deletes the copy. Returns whether the copy on disk is up to date."""
        if self._job:
            self._job.wait()
        self._start_save(document)
        return not self._job or (self._job.wait() and self._job.succeeded)

    def discard(self, file: RecoveryFile) -> None:
        self.recoverable.remove(file)
        _remove(file.path, file.lock)

    def close(self) -> None:
        """Release the locks. Any copy that is still on disk is offered at the next start."""
        if self._job:
            self._job.wait()
        for lock in (self._lock, *(file.lock for file in self.recoverable)):
            lock.release()

    def _start_save(self, document: Document | None) -> None:
        state = (document.store.saved, document.source) if document and document.unsaved_files else None
        if state != self._saved_state or self._has_failed:
            self._saved_state, self._saved_at = state, time.monotonic()
            self._job = Job(self._write_job(state))

    def _write_job(self, state: tuple[PackSource, PackSource] | None) -> Generator[None, None, None]:
        if state:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
            edits = UnsavedEdits(time=time.time(), saved=state[0], edited=state[1])
            write_files({self._path: edits.model_dump_json().encode()})
        else:
            _remove(self._path, self._lock)
        yield


def _claim(path: Path) -> RecoveryFile | None:
    """Lock and read a recovery file, or return None if its window is still open. One that cannot be read stays on disk,
    as a later version may have written it."""
    lock = _lock_of(path)
    try:
        lock.acquire()
        return RecoveryFile(UnsavedEdits.model_validate_json(path.read_bytes()), path, lock)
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
