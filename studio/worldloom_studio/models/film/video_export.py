"""The one video export that a window runs at a time."""

from collections.abc import Generator

from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import Callback, JobManager


class VideoExport:
    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self.job: Job[float] | None = None
        """The latest export. It yields the fraction that is done."""

    @property
    def is_running(self) -> bool:
        return self.job is not None and not self.job.done

    def start(self, work: Generator[float, None, None], on_success: Callback) -> None:
        """Run an export in the background. `work` writes the files and yields the fraction that is done."""
        self.job = self._jobs.add(Job(work), on_success)

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
