"""The watched agent: episodes played at a pace that a person can follow, with a memory to scrub through."""

from collections import deque
from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray

from worldloom.universe import Universe
from worldloom.worlds import Scene
from worldloom.worlds.scene import Point

if TYPE_CHECKING:
    from worldloom.training import Actor, Policy

SPEEDS = (1, 2, 4, 8, 15, 30, 60, 120)
"""Steps a second."""

KEPT_STEPS = 5_000

_ENDING_SECONDS = 1.5


class Playback:
    """An actor itself, which passes each question on to the newest that it was handed."""

    def __init__(self, universe: Universe, actor: "Actor", speed: int | None = None, difficulty: float = 1.0) -> None:
        """By default it goes at the pace that suits the world."""
        self.universe = universe
        self.difficulty = difficulty
        self.actor = actor
        self.playing = True
        self.seed = -1
        self.actions: list[NDArray[Any]] = []
        """Those of this episode so far, each as a batch of one."""
        self._scenes: deque[Scene] = deque(maxlen=KEPT_STEPS)
        self._episode: Iterator[Scene] = iter(())
        self._time = 0.0  # In steps. Between two whole numbers, the agent is on its way to the later one.
        self.next_episode()
        self.speed = speed or min(SPEEDS, key=lambda speed: abs(speed - self.scene.pace))

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> NDArray[Any]:
        self.actions.append(self.actor.act(observations, action_masks))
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

    @property
    def step(self) -> int:
        return min(ceil(self._time), self.last_step)

    @property
    def last_step(self) -> int:
        """How far the episode has been played."""
        return self._scenes[-1].step

    @property
    def scene(self) -> Scene:
        return self._scenes[self._index]

    @property
    def previous(self) -> Scene | None:
        return self._scenes[self._index - 1] if self._index else None

    @property
    def blend(self) -> float:
        """How far the picture has come from `previous` to `scene`."""
        return min(1.0, 1 + self._time - self.step)

    @property
    def _index(self) -> int:
        return self.step - self._scenes[0].step

    def trail(self, steps: int) -> list[Point]:
        """Where the agent was before `scene`, oldest first."""
        return [self._scenes[index].position for index in range(max(0, self._index - steps), self._index)]

    def advance(self, seconds: float) -> None:
        """Let time pass. An ending stays in view for a moment before the next episode."""
        if self.playing:
            self._move_to(self._time + seconds * self.speed)
            if self._time - self.last_step > _ENDING_SECONDS * self.speed:
                self.next_episode()

    def pause(self) -> None:
        self.playing = False
        self._time = self.step

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.playing = True

    def step_once(self) -> None:
        self.pause()
        if self.scene.ending is None:
            self._move_to(self.step + 1)
        else:
            self.next_episode()

    def seek(self, step: int) -> None:
        """Go to a step that has been played, or as near to it as there is."""
        self._time = max(self._scenes[0].step, min(step, self.last_step))

    def next_episode(self) -> None:
        from worldloom.training import play

        self.seed, self.actions = self.seed + 1, []
        self._episode = play(self.universe, self, self.seed, self.difficulty)
        self._scenes.clear()
        self._scenes.append(next(self._episode))
        self._time = 0.0

    def _move_to(self, time: float) -> None:
        while self.last_step < time and (scene := next(self._episode, None)):
            self._scenes.append(scene)
        self._time = time
