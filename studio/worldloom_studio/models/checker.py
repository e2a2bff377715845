"""Compile the text in the background while it is being typed."""

import time
from collections.abc import Generator

from worldloom.universe import Diagnostic, PackSource, Report, Universe, check
from worldloom_studio.models.job import Job

_QUIET_SECONDS = 0.035
"""How long the text must stay unchanged before it is compiled."""


class Checker:
    report: Report
    universe: Universe | None = None
    """The universe of the latest text that compiled."""

    def __init__(self, source: PackSource) -> None:
        self._job: Job[tuple[PackSource, Report]] | None = None
        self._seen, self._seen_at = source, 0.0
        self._accept(source, check(source))

    @property
    def problems(self) -> list[Diagnostic]:
        """The diagnostics of the latest check, errors first."""
        return sorted(self.report.diagnostics, key=lambda problem: problem.severity != "error")

    def poll(self, source: PackSource) -> None:
        """Collect a finished check, and start another if `source` has not been checked."""
        if source is not self._seen:
            self._seen, self._seen_at = source, time.monotonic()
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                self._checked = source
                raise job.error
            if job.latest:
                self._accept(*job.latest)
        if not self._job and not self.is_current(source) and time.monotonic() - self._seen_at > _QUIET_SECONDS:
            self._job = Job(_checking(source))

    def is_current(self, source: PackSource) -> bool:
        return source is self._checked

    def check_now(self, source: PackSource) -> Report:
        if not self.is_current(source):
            self._job = None
            self._accept(source, check(source))
        return self.report

    def _accept(self, source: PackSource, report: Report) -> None:
        self._checked, self.report = source, report
        self.universe = report.universe or self.universe


def _checking(source: PackSource) -> Generator[tuple[PackSource, Report], None, None]:
    yield source, check(source)
