"""The live view's playback: one episode after another, each simulated only as far as it has been shown."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from worldloom.universe import Universe
from worldloom.worlds import Scene, World, open_world
from worldloom_studio.models.train.scene_buffer import SceneBuffer

if TYPE_CHECKING:
    from worldloom.training import Actor, Policy

Perturbation = Callable[[World], None]
"""Something that the user does to the first world of a batch between two steps, such as a push."""

_MAX_SIMULATIONS = 50
"""The limit on simulations a move, because the search runs between two frames."""


class LivePlayback(SceneBuffer):
    world: World
    """The world that is shown, at its newest step."""

    def __init__(self, universe: Universe, actor: "Actor", speed: int | None = None, difficulty: float = 1.0) -> None:
        self.universe, self.difficulty = universe, difficulty
        self.actor = actor
        self.seed = 0
        self.actions: list[NDArray[Any]] = []
        """The actions of this episode so far, each as a batch of one."""
        self.perturbations: defaultdict[int, list[Perturbation]] = defaultdict(list)
        """The user's perturbations in this episode, by the step after which they were applied."""
        episode = self._play(self.perturbations, _MAX_SIMULATIONS)
        super().__init__(universe, [next(episode)], speed)
        self._upcoming = episode

    def set_policy(self, policy: "Policy") -> None:
        """Continue the episode with newer weights, carrying over the recurrent state."""
        from worldloom.training import Policy

        if policy is not self.actor:
            if isinstance(self.actor, Policy):
                policy.take_memory(self.actor)
            self.actor = policy

    def perturb(self, perturbation: Perturbation) -> None:
        """Apply a perturbation at the newest step and play on. If the episode is over, the next one gets it."""
        if self._scenes[-1].ending is not None:
            self.next_episode()
        if self.step < self.last_step:
            self.seek(self.last_step)
        self.perturbations[self.last_step].append(perturbation)
        self.playing = True

    def replay_episode(self) -> Iterator[Scene]:
        """Return this episode from its start, as the current weights would play it. Any thread may iterate over it."""
        clone = copy(self)
        clone.actor, clone.actions = deepcopy(self.actor), []  # The recurrent state is in use.
        return clone._play(deepcopy(self.perturbations), None)

    def step_once(self) -> None:
        self.pause()
        if self.scene.ending is None:
            self._move_to(self.step + 1)
        else:
            self.next_episode()

    def next_episode(self) -> None:
        self.seed, self.actions, self.perturbations = self.seed + 1, [], defaultdict(list)
        episode = self._play(self.perturbations, _MAX_SIMULATIONS)
        self._load([next(episode)], episode)

    def _play(
        self, perturbations: Mapping[int, Sequence[Perturbation]], max_simulations: int | None
    ) -> Iterator[Scene]:
        from worldloom.agents.policy import Policy, actions_in
        from worldloom.analysis.network.activation_overlay import with_activations

        world = self.world = open_world(self.universe, seed=self.seed)
        world.difficulty[:] = self.difficulty
        self.actor.reset()
        while True:
            scene, actor = world.scene(), self.actor
            yield (
                with_activations(scene, actor, world.observations[0], actor.memory)
                if isinstance(actor, Policy)
                else scene
            )
            if scene.ending is not None:
                return
            for perturb in perturbations.get(scene.step, ()):
                perturb(world)
            actor = self.actor
            if max_simulations and isinstance(actor, Policy) and actor.simulations > max_simulations:
                actor = copy(actor)
                actor.simulations = max_simulations
            self.actions.append(actions_in(world, actor))
            world.step(self.actions[-1])

    def _on_end(self) -> None:
        self.next_episode()

    def _resume(self) -> None:
        self.playing = True
