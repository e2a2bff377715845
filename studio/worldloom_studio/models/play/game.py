"""One world whose agent the user drives, a step at a time."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.analysis.refusals import why_idle, why_masked
from worldloom.runs.demonstrations import Demonstration
from worldloom.universe import Universe
from worldloom.universe.fit import misfits
from worldloom.universe.town.town import Town
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import Flags
from worldloom.worlds.scene import Point

_LONGEST_TRAIL = 64


class Game:
    """An episode that the user plays. The user has only the agent's actions: one that is masked is refused."""

    scene: Scene
    previous: Scene | None
    """The scene that the last step led from."""

    def __init__(self, universe: Universe, world: World | None = None) -> None:
        """Continue in `world`, a batch of one, if it is given, or else start a new episode."""
        self.universe, self._seed = universe, 0
        self._begin(world)

    @property
    def is_over(self) -> bool:
        return self.scene.ending is not None

    @property
    def earned(self) -> float:
        return sum(self.totals.values())

    @property
    def allowed(self) -> Flags:
        """The actions that can be taken now. As for an agent, a mask that allows nothing allows everything."""
        mask = self.world.action_masks[0]
        return (mask >= mask.any()) & (not self.is_over)

    def act(self, action: ArrayLike) -> None:
        """Take an action, given its index or its continuous values. If it is refused, `message` says why."""
        world, universe, chosen = self.world, self.universe, np.array(action)
        if self.is_over:
            return
        if not (isinstance(universe, Town) or universe.action_bounds or self.allowed[chosen]):
            self.remark = f"{universe.action_labels[chosen]} cannot be played now."
        elif not isinstance(universe, Town):
            self._step(chosen)
        elif not self.allowed[chosen]:
            self.remark = why_masked(universe, world.get_state(), int(chosen))
        else:
            before = world.get_state()
            self._step(chosen)
            if (world.get_state()["history.used_at"] == before["history.used_at"]).all():
                self.remark = why_idle(universe, before, int(chosen))

    def demonstration(self, name: str) -> Demonstration:
        """Return the episode so far as a demonstration, with the pack that it began in."""
        return Demonstration(name, *self._opening, np.array(self._actions))

    def restart(self) -> None:
        """Start a new episode, with the next seed."""
        self._seed += 1
        self._begin()

    def follow(self, edited: Universe) -> None:
        """Continue under edited rules if the episode is in progress and compatible with them, or else start again."""
        fits, is_under_way = not misfits(self.universe, edited), self.scene.step > 0 and not self.is_over
        self.universe = edited
        if is_under_way and fits and self.world.change_rules(edited):
            self.previous, self.scene, self.remark = None, self.world.scene(), ""
            return
        self._begin()
        if is_under_way:
            self.remark = "That edit changed the world too much to go on, so this is a new episode."

    def _begin(self, world: World | None = None) -> None:
        self.world = world or open_world(self.universe, seed=self._seed)
        self.previous, self.scene = None, self.world.scene()
        self.trail: deque[Point] = deque(maxlen=_LONGEST_TRAIL)
        self.paid: dict[str, float] = {}
        """The last step's reward, by term."""
        self.totals: defaultdict[str, float] = defaultdict(float)
        self.remark = ""
        self.kept_as: Path | None = None
        self._opening = self.universe.source, self.world.get_state()
        self._actions: list[NDArray[Any]] = []

    def _step(self, action: NDArray[Any]) -> None:
        terms = self.world.step(action[None]).reward_terms[0]
        self.paid = dict(zip(self.universe.reward_terms, terms.tolist(), strict=True))
        for name, amount in self.paid.items():
            self.totals[name] += amount
        self._actions.append(action)
        self.trail.append(self.scene.position)
        self.previous, self.scene, self.remark = self.scene, self.world.scene(), ""
