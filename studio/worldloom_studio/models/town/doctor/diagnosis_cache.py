"""The doctor's running examinations, and a cache of the last few results, by the hash of their town."""

import time
from collections.abc import Collection, Generator

from worldloom.errors import WorldloomError
from worldloom.kinds.town.doctor.diagnosis import Diagnosis
from worldloom.kinds.town.universe import Town
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

_CACHE_SIZE = 12
_PAUSE_SECONDS = 0.05


class ExaminationJob:
    """One examination, which starts at once."""

    def __init__(self, town: Town, engine: EngineLoader, *, is_user_requested: bool) -> None:
        self.town, self.is_user_requested = town, is_user_requested
        self.low_priority = False
        """Whether the examination pauses once it has its first, quick scores."""
        self.error = ""
        """Why the town cannot be examined."""
        self.job = Job(self._work(engine))

    @property
    def diagnosis(self) -> Diagnosis | None:
        return self.job.latest

    @property
    def is_final(self) -> bool:
        return bool(self.diagnosis and self.diagnosis.is_final)

    @property
    def is_running(self) -> bool:
        return not self.job.done and not self.is_final

    @property
    def is_paused(self) -> bool:
        return self.low_priority and not self.is_final and bool(self.diagnosis and self.diagnosis.scores)

    def _work(self, engine: EngineLoader) -> Generator[Diagnosis | None, None, None]:
        try:
            yield from engine.await_planner()
            from worldloom.kinds.town.doctor.examination import examine

            for diagnosis in examine(self.town):
                yield diagnosis
                while self.is_paused:
                    time.sleep(_PAUSE_SECONDS)
                    yield diagnosis
        except WorldloomError as error:
            self.error = str(error)


class DiagnosisCache:
    def __init__(self, engine: EngineLoader, jobs: JobManager) -> None:
        self._engine, self._jobs = engine, jobs
        self._examinations: dict[str, ExaminationJob] = {}

    def get(self, town: Town | None) -> ExaminationJob | None:
        return self._examinations.get(town.hash) if town else None

    def start(self, town: Town, *, is_user_requested: bool = False) -> None:
        """Start examining a town, replacing any earlier examination of it."""
        if earlier := self._examinations.pop(town.hash, None):
            earlier.job.cancel()
        examination = self._examinations[town.hash] = ExaminationJob(
            town, self._engine, is_user_requested=is_user_requested
        )
        self._jobs.add(examination.job)

    def retain(self, towns: Collection[Town]) -> None:
        """Cancel the unfinished examinations of all other towns, and forget the oldest results."""
        wanted = {town.hash for town in towns}
        for age, (town_hash, examination) in enumerate(reversed([*self._examinations.items()])):
            if town_hash not in wanted and (age >= _CACHE_SIZE or not examination.is_final):
                self._examinations.pop(town_hash).job.cancel()
