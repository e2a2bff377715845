"""Keep the live view on the right world and the newest policy, and measure that world's random baseline."""

from typing import TYPE_CHECKING

from worldloom.universe import Universe
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.train.baseline import RandomBaseline, measure_random_baseline
from worldloom_studio.models.train.playback import LivePlayback
from worldloom_studio.models.train.session import TrainingSession
from worldloom_studio.models.workspace.pretrained import pretrained_for

if TYPE_CHECKING:
    from worldloom.training import Policy


class LivePreview:
    """Owns the live view's playback. Use it only once the `EngineLoader` has succeeded."""

    def __init__(self) -> None:
        self.playback: LivePlayback | None = None
        self._baseline_job: Job[RandomBaseline | None] | None = None
        self._shown_key: tuple[TrainingSession | None, object, float] | None = None

    @property
    def baseline(self) -> RandomBaseline | None:
        return self._baseline_job.latest if self._baseline_job else None

    def sync(self, session: TrainingSession | None, universe: Universe | None) -> None:
        """Show a run at its current stage, or else `universe` under its bundled policy or a random one."""
        snapshot = session.snapshot if session else None
        if snapshot:
            self._show(session, snapshot.active_stage.stage_universe, snapshot.active_stage.difficulty, snapshot.policy)
            if not self._baseline_job:
                self._baseline_job = Job(
                    measure_random_baseline(snapshot.active_stage.stage_universe, snapshot.active_stage.difficulty)
                )
        elif universe and (pretrained := None if session else pretrained_for(universe)):
            self._show(session, pretrained.stage_universe, 1.0, pretrained.policy)
        elif universe:
            self._show(session, universe, 1.0, None)
        else:
            self.close()

    def close(self) -> Job[RandomBaseline | None] | None:
        """Stop the playback, and return the baseline's job, which may still be ending."""
        job = self._baseline_job
        self.playback = self._baseline_job = self._shown_key = None
        if job:
            job.cancel()
        return job

    def _show(
        self, session: TrainingSession | None, universe: Universe, difficulty: float, policy: "Policy | None"
    ) -> None:
        from worldloom.training import random_policy

        if (key := (session, universe.source.files, difficulty)) == self._shown_key:
            if self.playback and policy:
                self.playback.set_policy(policy)
            return
        before, is_same_run = self.playback, self._shown_key is not None and self._shown_key[0] is session
        self.close()
        self._shown_key = key
        self.playback = LivePlayback(universe, policy or random_policy(universe, 0), difficulty=difficulty)
        if before and before.scene.pace == self.playback.scene.pace:
            self.playback.speed = before.speed
        if before and is_same_run:
            self.playback.playing = before.playing
