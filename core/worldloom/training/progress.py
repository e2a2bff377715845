"""A run's progress so far, and the budget at which it stops."""

import math
from dataclasses import asdict, dataclass
from typing import Protocol

from worldloom.errors import WorldloomError
from worldloom.training.curriculum import CurriculumStatus


@dataclass(frozen=True, kw_only=True)
class Progress:
    """A snapshot of a run, safe to hand to another thread. Means and fractions are over recent episodes."""

    algorithm: str
    device: str
    threads: int
    steps: int
    """Environment steps, summed over the worlds."""
    episodes: int
    seconds: float
    """The time spent acting and learning, without setting up, saving or pauses."""
    steps_per_second: float
    mean_length: float | None
    mean_return: float | None
    """None before the first episode, and in self-play, where it would only count the games that were not drawn."""
    endings: tuple[float, ...]
    """The fraction of episodes with each of the universe's endings; all 0 until an episode has ended."""
    curriculum: CurriculumStatus
    saved_at: float | None
    """The `time.time()` of the last checkpoint."""
    teaching: str | None = None
    """The phase of a run with a teacher or demonstrations: "preparing", "imitating" or "reinforcing"."""
    evaluation: float | None = None
    """The mean return of the last evaluation during training, if there has been one."""
    is_settled: bool = True
    """False while the recent episodes include some from before the last edit or change of stage."""
    blow_ups: int = 0
    """The number of episodes that were cut short because their simulation failed."""


class RunCounters(Protocol):
    """The totals of a run that a `Budget` limits."""

    @property
    def steps(self) -> int: ...
    @property
    def episodes(self) -> int: ...
    @property
    def seconds(self) -> float: ...


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Limits on a whole run, of which the first to be reached ends it. With none, it never ends."""

    seconds: float | None = None
    steps: int | None = None
    episodes: int | None = None

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not 0 < limit < math.inf:
                raise WorldloomError(f"{name} must be a number above 0, not {limit}")

    def __bool__(self) -> bool:
        return any((self.seconds, self.steps, self.episodes))

    def fraction_spent(self, counts: RunCounters) -> float:
        """Return the fraction of the budget that is used up, from 0 to 1."""
        pairs = (counts.seconds, self.seconds), (counts.steps, self.steps), (counts.episodes, self.episodes)
        return min(1.0, max((used / limit for used, limit in pairs if limit), default=0.0))
