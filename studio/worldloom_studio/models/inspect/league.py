"""Elo ratings, from a tournament among the open run's checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

from worldloom.runs import Run
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.curve import Curve
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.analysis.elo import Ratings


class League:
    """Runs the tournament when a view first asks about a run, and again only when the user says so."""

    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._run: Path | None = None
        self._job: Job[Ratings] | None = None

    @property
    def ratings(self) -> "Ratings | None":
        return self._job.latest if self._job else None

    @property
    def is_playing(self) -> bool:
        return self._job is not None and not self._job.done

    def follow(self, run: Run) -> None:
        if run.path != self._run:
            self.play(run)

    def play(self, run: Run) -> None:
        from worldloom.analysis.elo import tournament

        self.cancel()
        self._run, self._job = run.path, self._errands.add(Job(tournament(run)))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def chart(self, color: str) -> Chart:
        elo = self.ratings.elo if self.ratings else {}
        lines = (Line("Elo", color, (Curve().extended([*elo], [*elo.values()]),)),) if elo else ()
        return Chart("Elo over checkpoints", lines, levels={"random play": 0})
