"""One world whose agent the user drives, a step at a time."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.runs.demonstrations import Demonstration
from worldloom.universe import Universe
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import Flags, WorldState
from worldloom.worlds.scene import Point
from worldloom_studio.models.kind_hooks import kind_hook

_MAX_TRAIL = 64


class ManualEpisode:
    """An episode that the user plays. The user has only the agent's actions: one that is masked is refused."""

    scene: Scene
    previous: Scene | None
    """The scene that the last step led from."""

    def __init__(self, universe: Universe, world: World | None = None) -> None:
        """Continue in `world`, a batch of one, if it is given, or else start a new episode."""
        self.universe, self._seed = universe, 0
        self._reset(world)

    @property
    def is_over(self) -> bool:
        return self.scene.ending is not None

    @property
    def total_reward(self) -> float:
        return sum(self.reward_totals.values())

    @property
    def action_mask(self) -> Flags:
        """The actions that can be taken now. As for an agent, a mask that allows nothing allows everything."""
        return self.universe.action_spec.effective_mask(self.world.action_masks[0]) & (not self.is_over)

    def act(self, action: ArrayLike) -> None:
        """Take an action, in the form of the universe's `action_spec`. If it is refused, `message` says why."""
        world, universe, chosen = self.world, self.universe, np.array(action)
        if self.is_over:
            return
        mask = self.action_mask
        masked = [output for output in universe.action_spec.chosen_outputs(chosen) if not mask[output]]
        kind, after = universe.source.kind, None
        before = world.get_state() if "explain_action" in kind.studio_hooks else {}  # A state may be slow to copy.
        if not masked:
            self._step(chosen)
            after = world.get_state() if before else {}
        explain = kind_hook(kind, "explain_action", _explain_action)
        self.message = explain(universe, masked[0] if masked else chosen.tolist(), before, after)

    def demonstration(self, name: str) -> Demonstration:
        """Return the episode so far as a demonstration, with the pack that it began in."""
        return Demonstration(name, *self._start, np.array(self._actions))

    def restart(self) -> None:
        """Start a new episode, with the next seed."""
        self._seed += 1
        self._reset()

    def set_universe(self, edited: Universe) -> None:
        """Continue under edited rules if the episode is in progress and compatible with them, or else start again."""
        fits, is_in_progress = (
            not find_incompatibilities(self.universe, edited),
            self.scene.step > 0 and not self.is_over,
        )
        self.universe = edited
        if is_in_progress and fits and self.world.change_rules(edited):
            self.previous, self.scene, self.message = None, self.world.scene(), ""
            return
        self._reset()
        if is_in_progress:
            self.message = "That edit changed the world too much to go on, so this is a new episode."

    def _reset(self, world: World | None = None) -> None:
        self.world = world or open_world(self.universe, seed=self._seed)
        self.previous, self.scene = None, self.world.scene()
        self.trail: deque[Point] = deque(maxlen=_MAX_TRAIL)
        self.last_rewards: dict[str, float] = {}
        """The last step's reward, by term."""
        self.reward_totals: defaultdict[str, float] = defaultdict(float)
        self.message = ""
        self.saved_path: Path | None = None
        self._start = self.universe.source, self.world.get_state()
        self._actions: list[NDArray[Any]] = []

    def _step(self, action: NDArray[Any]) -> None:
        terms = self.world.step(action[None]).reward_terms[0]
        self.last_rewards = dict(zip(self.universe.reward_terms, terms.tolist(), strict=True))
        for name, amount in self.last_rewards.items():
            self.reward_totals[name] += amount
        self._actions.append(action)
        self.trail.append(self.scene.position)
        self.previous, self.scene, self.message = self.scene, self.world.scene(), ""


def _explain_action(universe: Universe, action: Any, before: WorldState, after: WorldState | None) -> str:
    """Return why an action did nothing, or "" if it did something. `after` is None if the mask refused it."""
    return f"{universe.action_labels[action]} cannot be played now." if after is None else ""
