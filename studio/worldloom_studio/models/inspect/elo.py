"""Elo ratings, from a tournament among the open run's checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

from worldloom.runs import Run
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import Curve

if TYPE_CHECKING:
    from worldloom.analysis.elo import EloRatings


class EloModel:
    """Runs the tournament when a view first asks about a run, and again only when the user says so."""

    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self._run_path: Path | None = None
        self._job: Job[EloRatings] | None = None

    @property
    def ratings(self) -> "EloRatings | None":
        return self._job.latest if self._job else None

    @property
    def is_running(self) -> bool:
        return self._job is not None and not self._job.done

    def sync(self, run: Run) -> None:
        if run.path != self._run_path:
            self.start_tournament(run)

    def start_tournament(self, run: Run) -> None:
        from worldloom.analysis.elo import tournament

        self.cancel()
        self._run_path, self._job = run.path, self._jobs.add(Job(tournament(run)))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def chart(self, color: str) -> Chart:
        elo = self.ratings.elo if self.ratings else {}
        lines = (ChartLine("Elo", color, (Curve().extended([*elo], [*elo.values()]),)),) if elo else ()
        return Chart("Elo over checkpoints", lines, reference_lines={"random play": 0})
