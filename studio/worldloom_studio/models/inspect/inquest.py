"""Explain how the inspected episode ended, from its ledger, and search for a layout in which the agent dies."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from worldloom_studio.models.errands import Errands
from worldloom_studio.models.inspect.inspection import Inspection, Source, Subject
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.analysis.fates import Fate
    from worldloom.analysis.ledger import Ledger

LAYOUTS = 100


@dataclass(frozen=True, eq=False)
class Findings:
    ledger: "Ledger"
    fate: "Fate"


class Inquest:
    """Builds the report on the episode's ending in the background. It does nothing unless a view calls `sync`."""

    def __init__(self, inspection: Inspection, errands: Errands) -> None:
        self._inspection, self._errands = inspection, errands
        self._subject: Subject | None = None
        self._job: Job[Findings | None] | None = None
        self._search: Job[Subject | None] | None = None
        self.survived = 0
        """How many other layouts were searched without finding a death."""

    @property
    def findings(self) -> Findings | None:
        return self._job.latest if self._job else None

    @property
    def has_failed(self) -> bool:
        return bool(self._job and self._job.error)

    @property
    def is_searching(self) -> bool:
        return self._search is not None

    def follow(self) -> None:
        """Keep up with the inspected episode. If a search has found a death, show that episode at its last moment."""
        if (search := self._search) and search.done and self._inspection.subject is self._subject:
            self._search = None
            if found := search.latest:
                self._inspection.timeline.pause()
                self._inspection.adopt(found, len(found.episode.moments) - 1)
            elif search.succeeded:
                self.survived += LAYOUTS
        if (subject := self._inspection.subject) and subject is not self._subject:
            self.close()
            self._subject, self.survived = subject, 0
            self._job = self._errands.add(Job(_examine(subject)))

    def toggle_search(self) -> None:
        """Start or cancel the search for a death. Each search goes on from where the last one ended."""
        if self._search:
            self._search.cancel()
            self._search = None
        elif subject := self._subject:
            first = subject.source.seed + 1 + self.survived
            self._search = self._errands.add(Job(_search(subject, range(first, first + LAYOUTS))))

    def close(self) -> None:
        for job in (self._job, self._search):
            if job:
                job.cancel()
        self._subject = self._job = self._search = None


def _examine(subject: Subject) -> Generator[Findings | None, None, None]:
    from worldloom.analysis.fates import fate_of
    from worldloom.analysis.ledger import Ledger

    ledger = yield from Ledger.gather(subject.episode)
    yield Findings(ledger, fate_of(subject.episode, ledger))


def _search(subject: Subject, seeds: range) -> Generator[Subject | None, None, None]:
    from worldloom.analysis.deaths import find_death

    episode = subject.episode
    difficulty = float(episode.moments[-1].state.get("difficulty", [1])[0])
    if found := (yield from find_death(episode.universe, episode.policy, seeds, difficulty)):
        source = Source(None if subject.source.is_live else subject.steps, seed=found[0])
        yield Subject(subject.run, source, subject.steps, found[1])
