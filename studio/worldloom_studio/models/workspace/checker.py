"""Compile the text in the background while it is being typed."""

import time
from collections.abc import Generator

from worldloom.universe import CompileResult, Diagnostic, PackSource, Universe, check
from worldloom_studio.models.jobs.job import Job

_DEBOUNCE_SECONDS = 0.035
"""How long the text must stay unchanged before it is compiled."""


class PackChecker:
    report: CompileResult
    universe: Universe | None = None
    """The universe of the latest text that compiled."""

    def __init__(self, source: PackSource) -> None:
        self._job: Job[tuple[PackSource, CompileResult]] | None = None
        self._latest_source, self._changed_at = source, 0.0
        self._set_report(source, check(source))

    @property
    def problems(self) -> list[Diagnostic]:
        """The diagnostics of the latest check, errors first."""
        return sorted(self.report.diagnostics, key=lambda problem: problem.severity != "error")

    def poll(self, source: PackSource) -> None:
        """Collect a finished check, and start another if `source` has not been checked."""
        if source is not self._latest_source:
            self._latest_source, self._changed_at = source, time.monotonic()
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                self._checked_source = source
                raise job.error
            if job.latest:
                self._set_report(*job.latest)
        if not self._job and not self.is_current(source) and time.monotonic() - self._changed_at > _DEBOUNCE_SECONDS:
            self._job = Job(_check_job(source))

    def is_current(self, source: PackSource) -> bool:
        return source is self._checked_source

    def check_now(self, source: PackSource) -> CompileResult:
        if not self.is_current(source):
            self._job = None
            self._set_report(source, check(source))
        return self.report

    def _set_report(self, source: PackSource, report: CompileResult) -> None:
        self._checked_source, self.report = source, report
        self.universe = report.universe or self.universe


def _check_job(source: PackSource) -> Generator[tuple[PackSource, CompileResult], None, None]:
    yield source, check(source)
