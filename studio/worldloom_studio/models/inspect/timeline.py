"""The playhead of an episode, with seeking and playback."""

from dataclasses import dataclass
from math import ceil

PLAYBACK_RATES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


@dataclass
class Timeline:
    """A position among an episode's moments, which are indexed from 0."""

    last_index: int = 0
    speed: float = 8
    """The normal playback speed, in steps a second."""
    playing: bool = False
    clip: tuple[int, int] | None = None
    """The first and the last moment to film, if the user has trimmed the episode."""
    rate: float = 1.0
    """The user's multiplier on `speed`, one of `PLAYBACK_RATES`."""
    _time: float = 0.0

    @property
    def index(self) -> int:
        return ceil(self._time)

    @property
    def blend(self) -> float:
        """The interpolation from the previous moment to this one, from 0 to 1."""
        return 1 + self._time - self.index

    def seek(self, index: int) -> None:
        self._time = max(0, min(index, self.last_index))

    def step(self, by: int) -> None:
        self.pause()
        self.seek(self.index + by)

    def pause(self) -> None:
        self.playing, self._time = False, self.index

    def toggle(self) -> None:
        """Play or pause. At the end, playback starts over."""
        if self.playing:
            self.pause()
        else:
            self.playing, self._time = True, 0 if self._time == self.last_index else self._time

    def change_rate(self, notches: int) -> None:
        self.rate = PLAYBACK_RATES[max(0, min(PLAYBACK_RATES.index(self.rate) + notches, len(PLAYBACK_RATES) - 1))]

    def advance(self, seconds: float) -> None:
        if self.playing:
            self._time = min(self._time + seconds * self.speed * self.rate, self.last_index)
            self.playing = self._time < self.last_index
