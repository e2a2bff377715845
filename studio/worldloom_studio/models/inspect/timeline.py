"""A place in an episode, which can be sought or played through."""

from dataclasses import dataclass
from math import ceil

RATES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


@dataclass
class Timeline:
    """Counts an episode's moments from 0."""

    last: int = 0
    speed: float = 8
    """Steps a second."""
    playing: bool = False
    clip: tuple[int, int] | None = None
    """The first and the last moment to film, if the user has trimmed the episode."""
    rate: float = 1.0
    """One of `RATES`: how many times faster than `speed` the user wants it."""
    _time: float = 0.0

    @property
    def index(self) -> int:
        return ceil(self._time)

    @property
    def blend(self) -> float:
        """How far the picture has come from the moment before."""
        return 1 + self._time - self.index

    def seek(self, index: int) -> None:
        self._time = max(0, min(index, self.last))

    def step(self, by: int) -> None:
        self.pause()
        self.seek(self.index + by)

    def pause(self) -> None:
        self.playing, self._time = False, self.index

    def toggle(self) -> None:
        """At the end, playing begins again."""
        if self.playing:
            self.pause()
        else:
            self.playing, self._time = True, 0 if self._time == self.last else self._time

    def change_rate(self, notches: int) -> None:
        self.rate = RATES[max(0, min(RATES.index(self.rate) + notches, len(RATES) - 1))]

    def advance(self, seconds: float) -> None:
        if self.playing:
            self._time = min(self._time + seconds * self.speed * self.rate, self.last)
            self.playing = self._time < self.last
