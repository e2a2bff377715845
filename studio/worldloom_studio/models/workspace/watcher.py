"""Notice when another program changes the open pack's folder."""

import time
from contextlib import suppress

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource
from worldloom.universe.source.pack_source import YAML_SUFFIXES
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.document import Document

_POLL_SECONDS = 0.3

_FileStamps = frozenset[tuple[str, int, int, int]]


class ExternalChangeWatcher:
    """Polls the pack's files. Unlike the system's notifications, polling sees a file that was replaced, or is on a
    network drive."""

    def __init__(self) -> None:
        self._polled_at = 0.0
        self._latest_stamps: _FileStamps | None = None
        self._loaded_stamps: _FileStamps | None = None

    def poll(self, document: Document) -> Notice | None:
        """Reload changed files once they are the same at two polls in a row, so never while half written."""
        if document.saves_as_copy or time.monotonic() - self._polled_at < _POLL_SECONDS:
            return None
        self._polled_at, previous, self._latest_stamps = (
            time.monotonic(),
            self._latest_stamps,
            _file_stamps(document.source),
        )
        if self._latest_stamps != previous or self._latest_stamps == self._loaded_stamps:
            return None
        self._loaded_stamps = self._latest_stamps
        try:
            files = document.reload()
        except WorldloomError as error:
            return Notice(f"The pack cannot be reloaded: {error}.\nSave as keeps what is open here.", is_warning=True)
        return Notice(f"Reloaded what another program changed: {', '.join(files)}") if files else None


def _file_stamps(source: PackSource) -> _FileStamps:
    shared = [source.folder.parent / f"global_actions{suffix}" for suffix in YAML_SUFFIXES]
    stamps = set()
    for path in (*source.folder.glob("*.[yY]*[lL]"), *shared):
        with suppress(OSError):
            stat = path.stat()
            stamps.add((str(path), stat.st_mtime_ns, stat.st_size, stat.st_ino))
    return frozenset(stamps)
