"""Keep a diagnosis of the text up to date, and scores for the world that the open run trains in."""

import time
from collections.abc import Mapping

from worldloom.errors import WorldloomError
from worldloom.kinds.town.doctor.diagnosis import Diagnosis, Player, PlayerScore, is_lifespan_capped
from worldloom.kinds.town.universe import Town
from worldloom.universe import Universe
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.town.doctor.balance import BalanceModel
from worldloom_studio.models.town.doctor.diagnosis_cache import DiagnosisCache, ExaminationJob
from worldloom_studio.models.town.doctor.episode_player import ExampleEpisodePlayer
from worldloom_studio.models.town.doctor.formatting import player_name
from worldloom_studio.models.train.snapshot import ActiveStage
from worldloom_studio.models.workspace.workspace import Workspace

_DEBOUNCE_SECONDS = 0.4
"""How long the text must stay unchanged before it is examined."""


class DoctorModel:
    def __init__(self, workspace: Workspace, engine: EngineLoader, jobs: JobManager) -> None:
        self._workspace, self._cache = workspace, DiagnosisCache(engine, jobs)
        self.episode_player, self.balance = ExampleEpisodePlayer(jobs), BalanceModel(workspace, engine, jobs)
        self.diagnosis: Diagnosis | None = None
        """This pack's newest diagnosis that has scores. It may be of older text."""
        self._training_town: Town | None = None
        self._document: object = None
        self._source: object = None
        self._edited_at = 0.0

    @property
    def is_automatic(self) -> bool:
        return self._workspace.preference_store.preferences.examines_by_itself

    @property
    def town(self) -> Town | None:
        """The town of the latest text that compiled."""
        return _as_town(self._workspace.checker.universe)

    @property
    def examination(self) -> ExaminationJob | None:
        return self._cache.get(self.town)

    @property
    def is_stale(self) -> bool:
        """Whether the text has errors, or compiles to another town than the one that was examined."""
        universe = self._workspace.checker.report.universe
        return self.diagnosis is not None and (universe is None or universe.hash != self.diagnosis.town.hash)

    @property
    def reference_scores(self) -> Mapping[Player, PlayerScore]:
        """Each player's score at the open run's current stage. Empty if nothing was measured under just those rules."""
        examination = self._cache.get(self._training_town)
        if examination and (diagnosis := examination.diagnosis) and not is_lifespan_capped(diagnosis.town):
            return diagnosis.scores
        return {}

    def reference_means(self, *, of_survival: bool) -> dict[str, float]:
        """Return the mean survival or return of `reference_scores`, by name. Of two planners, the better counts."""
        means: dict[str, float] = {}
        for player, score in self.reference_scores.items():
            name = player_name("planner" if player == "reward_planner" else player, score)
            mean = (score.survival if of_survival else score.returns).mean
            means[name] = max(mean, means.get(name, mean))
        return means

    def set_automatic(self, is_automatic: bool) -> None:
        self._workspace.preference_store.update(examines_by_itself=is_automatic)
        if not is_automatic:
            self._cache.retain(
                [self.examination.town] if self.examination and self.examination.is_user_requested else []
            )

    def examine(self) -> None:
        """Examine the town in full, even while training is running."""
        town = _as_town(self._workspace.checker.check_now(self._workspace.document.source).universe)
        if town is None:
            raise WorldloomError("The doctor examines a town whose text has no errors.")
        if (examination := self.examination) and examination.is_running:
            examination.is_user_requested = True
        else:
            self._cache.start(town, is_user_requested=True)

    def stop(self) -> None:
        if self.examination:
            self.examination.job.cancel()

    def poll(self, active_stage: ActiveStage | None, *, is_training: bool) -> None:
        self._sync_document()
        self._training_town = (
            town.at_difficulty(active_stage.difficulty)
            if active_stage and (town := _as_town(active_stage.stage_universe))
            else None
        )
        towns = list(filter(None, (self.town, self._training_town)))
        self._cache.retain(towns)
        is_debounced = time.monotonic() - self._edited_at > _DEBOUNCE_SECONDS
        for town in towns:
            if self.is_automatic and is_debounced and not self._cache.get(town):
                self._cache.start(town)
        is_busy = is_training or self.balance.is_running
        for examination in dict.fromkeys(filter(None, map(self._cache.get, towns))):
            examination.low_priority = is_busy and not examination.is_user_requested
            is_busy |= examination.is_running
        if self.examination and (diagnosis := self.examination.diagnosis) and diagnosis.scores:
            self.diagnosis = diagnosis
        self.episode_player.poll()

    def _sync_document(self) -> None:
        document = self._workspace.document
        if document is not self._document:
            self._document, self.diagnosis = document, None
            self.episode_player.clear()
            self.balance.clear()
        if document.source is not self._source:
            self._source, self._edited_at = document.source, time.monotonic()


def _as_town(universe: Universe | None) -> Town | None:
    return universe if isinstance(universe, Town) else None
