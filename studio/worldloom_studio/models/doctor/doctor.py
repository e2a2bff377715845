"""Keep a diagnosis of the text up to date, and scores for the world that the open run trains in."""

import time
from collections.abc import Mapping

from worldloom.analysis.doctor.diagnosis import Diagnosis, Player, Score, is_cut_short
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.town.town import Town
from worldloom_studio.models.desk import Desk
from worldloom_studio.models.doctor.balance import Balance
from worldloom_studio.models.doctor.screening import Screening
from worldloom_studio.models.doctor.ward import Visit, Ward
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.snapshot import Lesson

_QUIET_SECONDS = 0.4
"""How long the text must stay unchanged before it is examined."""


class Doctor:
    def __init__(self, desk: Desk, engine: Engine, errands: Errands) -> None:
        self._desk, self._ward = desk, Ward(engine, errands)
        self.screening, self.balance = Screening(errands), Balance(desk, engine, errands)
        self.diagnosis: Diagnosis | None = None
        """This pack's newest diagnosis that has scores. It may be of older text."""
        self._taught: Town | None = None
        self._document: object = None
        self._source: object = None
        self._edited_at = 0.0

    @property
    def is_automatic(self) -> bool:
        return self._desk.memory.preferences.examines_by_itself

    @property
    def town(self) -> Town | None:
        """The town of the latest text that compiled."""
        return _town(self._desk.checker.universe)

    @property
    def visit(self) -> Visit | None:
        return self._ward.visit_of(self.town)

    @property
    def is_stale(self) -> bool:
        """Whether the text has errors, or compiles to another town than the one that was examined."""
        universe = self._desk.checker.report.universe
        return self.diagnosis is not None and (universe is None or universe.hash != self.diagnosis.town.hash)

    @property
    def yardsticks(self) -> Mapping[Player, Score]:
        """Each player's score at the open run's current stage. Empty if nothing was measured under just those rules."""
        visit = self._ward.visit_of(self._taught)
        if visit and (diagnosis := visit.diagnosis) and not is_cut_short(diagnosis.town):
            return diagnosis.scores
        return {}

    def set_automatic(self, is_automatic: bool) -> None:
        self._desk.memory.remember(examines_by_itself=is_automatic)
        if not is_automatic:
            self._ward.keep_to([self.visit.town] if self.visit and self.visit.was_asked_for else [])

    def examine(self) -> None:
        """Examine the town in full, even while training is running."""
        town = _town(self._desk.checker.check_now(self._desk.document.source).universe)
        if town is None:
            raise WorldloomError("The doctor examines a town whose text has no errors.")
        if (visit := self.visit) and visit.is_under_way:
            visit.was_asked_for = True
        else:
            self._ward.admit(town, was_asked_for=True)

    def stop(self) -> None:
        if self.visit:
            self.visit.job.cancel()

    def poll(self, lesson: Lesson | None, *, is_training: bool) -> None:
        self._follow_text()
        self._taught = town.at_difficulty(lesson.difficulty) if lesson and (town := _town(lesson.world)) else None
        towns = list(filter(None, (self.town, self._taught)))
        self._ward.keep_to(towns)
        has_rested = time.monotonic() - self._edited_at > _QUIET_SECONDS
        for town in towns:
            if self.is_automatic and has_rested and not self._ward.visit_of(town):
                self._ward.admit(town)
        is_busy = is_training or self.balance.is_under_way
        for visit in dict.fromkeys(filter(None, map(self._ward.visit_of, towns))):
            visit.gives_way = is_busy and not visit.was_asked_for
            is_busy |= visit.is_under_way
        if self.visit and (diagnosis := self.visit.diagnosis) and diagnosis.scores:
            self.diagnosis = diagnosis
        self.screening.poll()

    def _follow_text(self) -> None:
        document = self._desk.document
        if document is not self._document:
            self._document, self.diagnosis = document, None
            self.screening.clear()
            self.balance.clear()
        if document.source is not self._source:
            self._source, self._edited_at = document.source, time.monotonic()


def _town(universe: Universe | None) -> Town | None:
    return universe if isinstance(universe, Town) else None
