"""The watched agent: one episode after another, each played only as far as it has been shown."""

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray

from worldloom.universe import Universe
from worldloom.worlds import Scene, World
from worldloom_studio.models.reel import Reel

if TYPE_CHECKING:
    from worldloom.training import Actor, Policy

_MOST_SIMULATIONS = 50
"""The watched agent thinks between two frames."""


class Playback(Reel):
    """An actor itself, which passes each question on to the newest that it was handed."""

    def __init__(self, universe: Universe, actor: "Actor", speed: int | None = None, difficulty: float = 1.0) -> None:
        self.difficulty = difficulty
        self.actor = actor
        self.seed = 0
        self.actions: list[NDArray[Any]] = []
        """Those of this episode so far, each as a batch of one."""
        episode = self._play(universe)
        super().__init__(universe, [next(episode)], speed)
        self._coming = episode

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> NDArray[Any]:
        self.actions.append(self.actor.act(observations, action_masks))
        return self.actions[-1]

    def act_in(self, world: World) -> NDArray[Any]:
        from worldloom.agents.policy import Policy, actions_in

        actor = self.actor
        if isinstance(actor, Policy) and actor.simulations > _MOST_SIMULATIONS:
            actor = copy(actor)
            actor.simulations = _MOST_SIMULATIONS
        self.actions.append(actions_in(world, actor))
        return self.actions[-1]

    def reset(self, which: ArrayLike | None = None) -> None:
        self.actor.reset(which)

    def hand_over(self, policy: "Policy") -> None:
        """The episode goes on with newer weights, which remember what the older ones saw of it."""
        from worldloom.training import Policy

        if policy is not self.actor:
            if isinstance(self.actor, Policy):
                policy.take_memory(self.actor)
            self.actor = policy

    def step_once(self) -> None:
        self.pause()
        if self.scene.ending is None:
            self._move_to(self.step + 1)
        else:
            self.next_episode()

    def next_episode(self) -> None:
        self.seed, self.actions = self.seed + 1, []
        episode = self._play(self.universe)
        self._load([next(episode)], episode)

    def _play(self, universe: Universe) -> Iterator[Scene]:
        from worldloom.training import play

        return play(universe, self, self.seed, self.difficulty)

    def _run_out(self) -> None:
        self.next_episode()

    def _resume(self) -> None:
        self.playing = True
