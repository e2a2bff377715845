"""The live view's playback: one episode after another, each simulated only as far as it has been shown."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from worldloom.universe import Universe
from worldloom.worlds import Scene, World, open_world
from worldloom_studio.models.meddling import Meddling, meddle_with
from worldloom_studio.models.reel import Reel

if TYPE_CHECKING:
    from worldloom.training import Actor, Policy

_MOST_SIMULATIONS = 50
"""The limit on simulations a move, because the search runs between two frames."""


class Playback(Reel):
    world: World
    """The world that is shown, at its newest step."""

    def __init__(self, universe: Universe, actor: "Actor", speed: int | None = None, difficulty: float = 1.0) -> None:
        self.universe, self.difficulty = universe, difficulty
        self.actor = actor
        self.seed = 0
        self.actions: list[NDArray[Any]] = []
        """The actions of this episode so far, each as a batch of one."""
        self.meddling: defaultdict[int, list[Meddling]] = defaultdict(list)
        """The user's perturbations in this episode, by the step after which they were applied."""
        episode = self._play(self.meddling, _MOST_SIMULATIONS)
        super().__init__(universe, [next(episode)], speed)
        self._coming = episode

    def hand_over(self, policy: "Policy") -> None:
        """Continue the episode with newer weights, carrying over the recurrent state."""
        from worldloom.training import Policy

        if policy is not self.actor:
            if isinstance(self.actor, Policy):
                policy.take_memory(self.actor)
            self.actor = policy

    def meddle(self, deed: Meddling) -> None:
        """Apply a perturbation at the newest step and play on. If the episode is over, the next one gets it."""
        if self._scenes[-1].ending is not None:
            self.next_episode()
        if self.step < self.last_step:
            self.seek(self.last_step)
        self.meddling[self.last_step].append(deed)
        self.playing = True

    def again(self) -> Iterator[Scene]:
        """Return this episode from its start, as the current weights would play it. Any thread may iterate over it."""
        twin = copy(self)
        twin.actor, twin.actions = deepcopy(self.actor), []  # The recurrent state is in use.
        return twin._play(deepcopy(self.meddling), None)

    def step_once(self) -> None:
        self.pause()
        if self.scene.ending is None:
            self._move_to(self.step + 1)
        else:
            self.next_episode()

    def next_episode(self) -> None:
        self.seed, self.actions, self.meddling = self.seed + 1, [], defaultdict(list)
        episode = self._play(self.meddling, _MOST_SIMULATIONS)
        self._load([next(episode)], episode)

    def _play(self, meddling: Mapping[int, Sequence[Meddling]], most_simulations: int | None) -> Iterator[Scene]:
        from worldloom.agents.policy import Policy, actions_in
        from worldloom.analysis.glow import glowing

        world = self.world = open_world(self.universe, seed=self.seed)
        world.difficulty[:] = self.difficulty
        self.actor.reset()
        while True:
            scene, actor = world.scene(), self.actor
            yield glowing(scene, actor, world.observations[0], actor.memory) if isinstance(actor, Policy) else scene
            if scene.ending is not None:
                return
            meddle_with(world, meddling.get(scene.step, ()))
            actor = self.actor
            if most_simulations and isinstance(actor, Policy) and actor.simulations > most_simulations:
                actor = copy(actor)
                actor.simulations = most_simulations
            self.actions.append(actions_in(world, actor))
            world.step(self.actions[-1])

    def _run_out(self) -> None:
        self.next_episode()

    def _resume(self) -> None:
        self.playing = True
