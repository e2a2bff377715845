"""Keep track of a folder that is being written, wherever the user moves it."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from worldloom.errors import WorldloomError


class FolderGone(WorldloomError):
    """A folder that was being written is no longer on its disk."""


class FolderTracker:
    """Finds a folder by the files that a process has open in it, such as its lock.

    Windows moves no folder with an open file in it, so there is nothing to follow there.
    """

    def __init__(self, folder: Path, pid: int | None = None) -> None:
        """`pid` is the process that has files open in the folder, by default this one."""
        self._folder, self._pid = folder, pid
        self._handle = None if os.name == "nt" else os.open(folder, os.O_RDONLY)

    def current_path(self) -> Path:
        """Return the folder's present path. Raises FolderGone if it was deleted or moved to another disk."""
        if not self._is_at(self._folder):
            parents = set[Path]()
            with suppress(psutil.Error):  # It may have ended.
                parents = {Path(file.path).parent for file in psutil.Process(self._pid).open_files()}
            if not (found := next(filter(self._is_at, parents), None)):
                raise FolderGone(f"{self._folder} was deleted, or moved to another disk, while it was in use")
            self._folder = found
        return self._folder

    def close(self) -> None:
        """Stop tracking. From now on, `current_path` returns where the folder was last seen."""
        if self._handle is not None:
            os.close(self._handle)
            self._handle = None

    def _is_at(self, path: Path) -> bool:
        with suppress(OSError):
            return self._handle is None or os.path.samestat(os.fstat(self._handle), path.stat())
        return False
