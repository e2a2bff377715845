"""Explain how the inspected episode ended, from its ledger, and search for a layout in which the agent dies."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectedEpisode, InspectionModel
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

if TYPE_CHECKING:
    from worldloom.analysis.fates import Fate
    from worldloom.analysis.ledger import Ledger

LAYOUTS_PER_SEARCH = 100


@dataclass(frozen=True, eq=False)
class TerminationReport:
    ledger: "Ledger"
    fate: "Fate"


class TerminationModel:
    """Builds the report on the episode's ending in the background. It does nothing unless a view calls `sync`."""

    def __init__(self, inspection: InspectionModel, jobs: JobManager) -> None:
        self._inspection, self._jobs = inspection, jobs
        self._inspected: InspectedEpisode | None = None
        self._job: Job[TerminationReport | None] | None = None
        self._search_job: Job[InspectedEpisode | None] | None = None
        self.layouts_survived = 0
        """How many other layouts were searched without finding a death."""

    @property
    def report(self) -> TerminationReport | None:
        return self._job.latest if self._job else None

    @property
    def has_failed(self) -> bool:
        return bool(self._job and self._job.error)

    @property
    def is_searching(self) -> bool:
        return self._search_job is not None

    def sync(self) -> None:
        """Keep up with the inspected episode. If a search has found a death, show that episode at its last moment."""
        if (search := self._search_job) and search.done and self._inspection.inspected is self._inspected:
            self._search_job = None
            if found := search.latest:
                self._inspection.timeline.pause()
                self._inspection.show_episode(found, len(found.episode.moments) - 1)
            elif search.succeeded:
                self.layouts_survived += LAYOUTS_PER_SEARCH
        if (inspected := self._inspection.inspected) and inspected is not self._inspected:
            self.close()
            self._inspected, self.layouts_survived = inspected, 0
            self._job = self._jobs.add(Job(_build_report(inspected)))

    def toggle_search(self) -> None:
        """Start or cancel the search for a death. Each search goes on from where the last one ended."""
        if self._search_job:
            self._search_job.cancel()
            self._search_job = None
        elif inspected := self._inspected:
            first = inspected.source.seed + 1 + self.layouts_survived
            self._search_job = self._jobs.add(
                Job(_search_for_death(inspected, range(first, first + LAYOUTS_PER_SEARCH)))
            )

    def close(self) -> None:
        for job in (self._job, self._search_job):
            if job:
                job.cancel()
        self._inspected = self._job = self._search_job = None


def _build_report(inspected: InspectedEpisode) -> Generator[TerminationReport | None, None, None]:
    from worldloom.analysis.fates import fate_of
    from worldloom.analysis.ledger import Ledger

    ledger = yield from Ledger.gather(inspected.episode)
    yield TerminationReport(ledger, fate_of(inspected.episode, ledger))


def _search_for_death(inspected: InspectedEpisode, seeds: range) -> Generator[InspectedEpisode | None, None, None]:
    from worldloom.analysis.death_stats import find_death

    episode = inspected.episode
    difficulty = float(episode.moments[-1].state.get("difficulty", [1])[0])
    if found := (yield from find_death(episode.universe, episode.policy, seeds, difficulty)):
        source = EpisodeSource(None if inspected.source.is_live else inspected.steps, seed=found[0])
        yield InspectedEpisode(inspected.run, source, inspected.steps, found[1])
