"""Notice when another program changes the open pack's folder."""

import time
from contextlib import suppress

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource
from worldloom.universe.source import SUFFIXES
from worldloom_studio.models.document import Document
from worldloom_studio.models.notice import Notice

_REST_SECONDS = 0.3

_Marks = frozenset[tuple[str, int, int, int]]


class Watcher:
    """Polls the pack's files. Unlike the system's notifications, polling sees a file that was replaced, or is on a
    network drive."""

    def __init__(self) -> None:
        self._looked_at = 0.0
        self._seen: _Marks | None = None
        self._read: _Marks | None = None

    def poll(self, document: Document) -> Notice | None:
        """Reload changed files once they are the same at two polls in a row, so never while half written."""
        if document.saves_as_copy or time.monotonic() - self._looked_at < _REST_SECONDS:
            return None
        self._looked_at, earlier, self._seen = time.monotonic(), self._seen, _marks(document.source)
        if self._seen != earlier or self._seen == self._read:
            return None
        self._read = self._seen
        try:
            files = document.reload()
        except WorldloomError as error:
            return Notice(f"The pack cannot be reloaded: {error}.\nSave as keeps what is open here.", is_warning=True)
        return Notice(f"Reloaded what another program changed: {', '.join(files)}") if files else None


def _marks(source: PackSource) -> _Marks:
    shared = [source.folder.parent / f"global_actions{suffix}" for suffix in SUFFIXES]
    marks = set()
    for path in (*source.folder.glob("*.[yY]*[lL]"), *shared):
        with suppress(OSError):
            facts = path.stat()
            marks.add((str(path), facts.st_mtime_ns, facts.st_size, facts.st_ino))
    return frozenset(marks)
