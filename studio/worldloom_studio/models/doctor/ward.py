"""The doctor's running examinations, and a cache of the last few results, by the hash of their town."""

import time
from collections.abc import Collection, Generator

from worldloom.analysis.doctor.diagnosis import Diagnosis
from worldloom.errors import WorldloomError
from worldloom.universe.town.town import Town
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.job import Job

_KEPT = 12
_RESTING_SECONDS = 0.05


class Visit:
    """One examination, which starts at once."""

    def __init__(self, town: Town, engine: Engine, *, was_asked_for: bool) -> None:
        self.town, self.was_asked_for = town, was_asked_for
        self.gives_way = False
        """Whether the examination pauses once it has its first, quick scores."""
        self.problem = ""
        """Why the town cannot be examined."""
        self.job = Job(self._work(engine))

    @property
    def diagnosis(self) -> Diagnosis | None:
        return self.job.latest

    @property
    def is_final(self) -> bool:
        return bool(self.diagnosis and self.diagnosis.is_final)

    @property
    def is_under_way(self) -> bool:
        return not self.job.done and not self.is_final

    @property
    def is_resting(self) -> bool:
        return self.gives_way and not self.is_final and bool(self.diagnosis and self.diagnosis.scores)

    def _work(self, engine: Engine) -> Generator[Diagnosis | None, None, None]:
        try:
            yield from engine.await_planner()
            from worldloom.analysis.doctor.examination import examine

            for diagnosis in examine(self.town):
                yield diagnosis
                while self.is_resting:
                    time.sleep(_RESTING_SECONDS)
                    yield diagnosis
        except WorldloomError as error:
            self.problem = str(error)


class Ward:
    def __init__(self, engine: Engine, errands: Errands) -> None:
        self._engine, self._errands = engine, errands
        self._visits: dict[str, Visit] = {}

    def visit_of(self, town: Town | None) -> Visit | None:
        return self._visits.get(town.hash) if town else None

    def admit(self, town: Town, *, was_asked_for: bool = False) -> None:
        """Start examining a town, replacing any earlier examination of it."""
        if earlier := self._visits.pop(town.hash, None):
            earlier.job.cancel()
        visit = self._visits[town.hash] = Visit(town, self._engine, was_asked_for=was_asked_for)
        self._errands.add(visit.job)

    def keep_to(self, towns: Collection[Town]) -> None:
        """Cancel the unfinished examinations of all other towns, and forget the oldest results."""
        wanted = {town.hash for town in towns}
        for age, (meaning, visit) in enumerate(reversed([*self._visits.items()])):
            if meaning not in wanted and (age >= _KEPT or not visit.is_final):
                self._visits.pop(meaning).job.cancel()
