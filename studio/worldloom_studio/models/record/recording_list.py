"""The list of the open run's recordings, refreshed in the background, with the browser's filter and order."""

import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, RecordingFilter, Run
from worldloom.runs.recordings import RecordingOrder, open_recording, recording_files
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

_POLL_SECONDS = 1.0

_Stamp = tuple[Path, int, int]
"""A file, with its size and the time that it was written."""
_Contents = Mapping[_Stamp, RecordedEpisode | str]
"""Each file's episode, or why it cannot be read."""


class RecordingList:
    """The recordings of one run. It does nothing unless a view calls `sync`."""

    def __init__(self, jobs: JobManager) -> None:
        self.run: Run | None = None
        self.filter = RecordingFilter()
        self.order: RecordingOrder = "newest"
        self.episodes: list[RecordedEpisode] = []
        self.shown: list[RecordedEpisode] = []
        """The recordings that pass the filter, in order. It is a new list whenever anything has changed."""
        self.unreadable: list[str] = []
        """A sentence for each file that is left out."""
        self._jobs = jobs
        self._contents: _Contents | None = None
        self._job: Job[_Contents] | None = None
        self._next_poll_at = 0.0

    @property
    def is_loading(self) -> bool:
        return self.run is not None and self._contents is None

    def sync(self, run: Run | None) -> None:
        if run != self.run:
            self.run, self.filter = run, RecordingFilter()
            self._set_contents(None)
            self.refresh()
        if (job := self._job) and job.done:
            self._job, self._next_poll_at = None, time.monotonic() + _POLL_SECONDS
            if job.latest is not None and job.latest != self._contents:
                self._set_contents(job.latest)
        if run and not self._job and time.monotonic() >= self._next_poll_at:
            self._job = self._jobs.add(Job(_scan(run, self._contents or {})))

    def refresh(self) -> None:
        self._job, self._next_poll_at = None, 0.0

    def update_filter(self, **changes: Any) -> None:
        """Change some of the filter's fields."""
        self.set_filter_and_order(replace(self.filter, **changes), self.order)

    def set_filter_and_order(self, new_filter: RecordingFilter, order: RecordingOrder) -> None:
        self.filter, self.order, self.shown = new_filter, order, new_filter.select(self.episodes, order)

    def _set_contents(self, contents: _Contents | None) -> None:
        self._contents, found = contents, (contents or {}).values()
        self.episodes = [one for one in found if isinstance(one, RecordedEpisode)]
        self.unreadable = [one for one in found if isinstance(one, str)]
        self.set_filter_and_order(self.filter, self.order)


def _scan(run: Run, known: _Contents) -> Generator[_Contents, None, None]:
    """List the recordings, opening only the files that are new. Any may vanish meanwhile, as may the whole run."""
    contents = {}
    for path in recording_files(run.path):
        with suppress(OSError):
            status = path.stat()
            stamp = path, status.st_size, status.st_mtime_ns
            contents[stamp] = known.get(stamp) or _read(path)
    yield contents


def _read(path: Path) -> RecordedEpisode | str:
    try:
        return open_recording(path)
    except WorldloomError as error:
        path.stat()  # One that was thinned out just now is not damaged.
        return str(error)
