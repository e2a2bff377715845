"""Keep the live view on the right world and the newest policy, and measure that world's random baseline."""

from typing import TYPE_CHECKING

from worldloom.universe import Universe
from worldloom_studio.models.baseline import Baseline, measure_random_play
from worldloom_studio.models.job import Job
from worldloom_studio.models.playback import Playback
from worldloom_studio.models.pretrained import pretrained_for
from worldloom_studio.models.session import Session

if TYPE_CHECKING:
    from worldloom.training import Policy


class Spectator:
    """Owns the live view's playback. Use it only once the `EngineLoader` has succeeded."""

    def __init__(self) -> None:
        self.playback: Playback | None = None
        self._random_play: Job[Baseline | None] | None = None
        self._watched: tuple[Session | None, object, float] | None = None

    @property
    def baseline(self) -> Baseline | None:
        return self._random_play.latest if self._random_play else None

    def watch(self, session: Session | None, universe: Universe | None) -> None:
        """Show a run at its current stage, or else `universe` under its bundled policy or a random one."""
        snapshot = session.snapshot if session else None
        if snapshot:
            self._turn_to(session, snapshot.lesson.world, snapshot.lesson.difficulty, snapshot.policy)
            if not self._random_play:
                self._random_play = Job(measure_random_play(snapshot.lesson.world, snapshot.lesson.difficulty))
        elif universe and (ready := None if session else pretrained_for(universe)):
            self._turn_to(session, ready.lesson, 1.0, ready.policy)
        elif universe:
            self._turn_to(session, universe, 1.0, None)
        else:
            self.close()

    def close(self) -> Job[Baseline | None] | None:
        """Stop the playback, and return the baseline's job, which may still be ending."""
        job = self._random_play
        self.playback = self._random_play = self._watched = None
        if job:
            job.cancel()
        return job

    def _turn_to(self, session: Session | None, world: Universe, difficulty: float, policy: "Policy | None") -> None:
        from worldloom.training import random_policy

        if (watched := (session, world.source.files, difficulty)) == self._watched:
            if self.playback and policy:
                self.playback.hand_over(policy)
            return
        before, is_same_run = self.playback, self._watched is not None and self._watched[0] is session
        self.close()
        self._watched = watched
        self.playback = Playback(world, policy or random_policy(world, 0), difficulty=difficulty)
        if before and before.scene.pace == self.playback.scene.pace:
            self.playback.speed = before.speed
        if before and is_same_run:
            self.playback.playing = before.playing
