"""A buffer of an episode's scenes, which can be played at a watchable speed and scrubbed."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import ceil, inf
from time import monotonic

from worldloom.universe import Universe
from worldloom.worlds import Scene
from worldloom.worlds.scene import Point

SPEEDS = (1, 2, 4, 8, 15, 30, 60, 120)
"""The playback speeds on offer, in steps a second."""

MAX_BUFFERED_STEPS = 5_000

_HOLD_ENDING_SECONDS = 1.5


class SceneBuffer:
    """Plays an episode's scenes. It pauses at the end, and playing from there starts over."""

    def __init__(self, universe: Universe, scenes: Iterable[Scene], speed: int | None = None) -> None:
        """`speed` is in steps a second, and defaults to the world's own pace."""
        self.universe = universe
        self.playing = True
        self._time = 0.0  # In steps. Between two whole numbers, the agent is on its way to the later one.
        self._load(scenes, iter(()))
        self.speed = speed or min(SPEEDS, key=lambda speed: abs(speed - self.scene.pace))

    @property
    def step(self) -> int:
        return min(ceil(self._time), self.last_step)

    @property
    def last_step(self) -> int:
        """The step of the newest scene in the buffer."""
        return self._scenes[-1].step

    @property
    def scene(self) -> Scene:
        return self._scenes[self._index]

    @property
    def previous(self) -> Scene | None:
        return self._scenes[self._index - 1] if self._index else None

    @property
    def blend(self) -> float:
        """The interpolation from `previous` to `scene`, from 0 to 1."""
        return min(1.0, 1 + self._time - self.step)

    @property
    def steps_past_end(self) -> float:
        """The steps since an ending that goes on being animated, as a fall does."""
        return max(0.0, self._time - self.last_step) if self.scene.plays_on else 0.0

    @property
    def _index(self) -> int:
        return self.step - self._scenes[0].step

    def trail(self, steps: int) -> list[Point]:
        """Return the agent's positions before `scene`, oldest first."""
        return [self._scenes[index].position for index in range(max(0, self._index - steps), self._index)]

    def advance(self, seconds: float, time_budget: float = inf) -> None:
        """Advance the playback by that much real time. An ending stays in view for a moment before anything follows it.

        If producing the scenes takes longer than `time_budget` seconds, playback falls behind its speed.
        """
        if self.playing:
            self._move_to(self._time + seconds * self.speed, monotonic() + time_budget)
            if self._time - self.last_step > _HOLD_ENDING_SECONDS * self.speed:
                self._on_end()

    def pause(self) -> None:
        self.playing = False
        self._time = self.step

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self._resume()

    def seek(self, step: int) -> None:
        """Go to a step that has been played, or as near to it as there is."""
        self._time = max(self._scenes[0].step, min(step, self.last_step))

    def _load(self, scenes: Iterable[Scene], upcoming: Iterator[Scene]) -> None:
        self._scenes, self._upcoming = deque(scenes, maxlen=MAX_BUFFERED_STEPS), upcoming
        self._time = self._scenes[0].step

    def _on_end(self) -> None:
        self.pause()

    def _resume(self) -> None:
        if self.step == self.last_step:
            self.seek(0)
        self.playing = True

    def _move_to(self, time: float, deadline: float = inf) -> None:
        while self.last_step < time and (scene := next(self._upcoming, None)):
            self._scenes.append(scene)
            if monotonic() > deadline:
                time = min(time, self.last_step)
        self._time = time
