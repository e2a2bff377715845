"""Keep the live view on the right world and the newest policy, and measure that world's random baseline."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from worldloom.universe import Universe
from worldloom.worlds import open_world
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.train.playback import LivePlayback
from worldloom_studio.models.train.session import TrainingSession
from worldloom_studio.models.workspace.pretrained import pretrained_for

if TYPE_CHECKING:
    from worldloom.training import Policy
_MAX_BATCH_INPUTS = 2**22


@dataclass(frozen=True)
class RandomBaseline:
    mean_length: float
    mean_return: float


def measure_random_baseline(
    universe: Universe, difficulty: float = 1.0
) -> Generator[RandomBaseline | None, None, None]:
    """Play one episode in each of a batch of worlds. Yields None after each step, so that it can be cancelled, and then
    the result."""
    from worldloom.training import random_policy

    world = open_world(
        universe, max(1, min(universe.cheap_episodes, _MAX_BATCH_INPUTS // max(1, universe.observation.size)))
    )
    world.difficulty[:] = difficulty
    policy = random_policy(universe)
    alive, total_steps, total_reward = np.ones(world.count, bool), 0, 0.0
    while alive.any():
        total_steps += int(alive.sum())
        outcome = world.step(policy.act(world.observations, world.action_masks))
        total_reward += float(outcome.rewards[alive].sum())
        ended = outcome.terminated | outcome.truncated
        alive &= ~ended
        world.reset(ended)
        yield None
    yield RandomBaseline(total_steps / world.count, total_reward / world.count)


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
