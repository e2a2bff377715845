"""What the doctor answers with. Importing it loads neither torch nor numba."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.universe import PackSource
from worldloom.universe.findings import Path
from worldloom.universe.town.town import Town
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import State

Player = Literal["random", "best_constant", "planner", "reward_planner"]
Code = Literal["not-survived", "trivial", "reward-hack", "unreachable", "unused", "inert", "hidden-state"]

_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """A mean, and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: ArrayLike, least: float = -np.inf, most: float = np.inf) -> Self:
        values = np.asarray(samples, np.float64)
        mean, error = values.mean(), values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0
        return cls(float(mean), float(max(least, mean - _Z * error)), float(min(most, mean + _Z * error)))


@dataclass(frozen=True, eq=False)
class Witness:
    """An episode to watch."""

    town: Town
    start: State
    """Of one world."""
    actions: NDArray[np.int64]
    caption: str
    """Who plays, such as "The planner, playing for reward"."""

    def worlds(self) -> Iterator[World]:
        """The same lone world, at the start and after each action."""
        world = open_world(self.town)
        world.set_state(self.start)
        yield world
        for action in self.actions:
            world.step(action[None])
            yield world

    def scenes(self) -> Iterator[Scene]:
        return (world.scene() for world in self.worlds())


@dataclass(frozen=True, eq=False)
class Score:
    label: str
    """Such as "Random play" or "Always REST"."""
    episodes: int
    survival: Estimate
    """Steps lived."""
    returns: Estimate
    success_rate: float
    """The share of episodes that reached the lifespan."""
    witness: Witness


@dataclass(frozen=True)
class Remedy:
    label: str
    """Such as "Observe affordance_offsets"."""
    source: PackSource
    """The examined pack with that change."""
    fields: tuple[str, ...] = ()
    """Those that it adds to the observation."""


@dataclass(frozen=True, eq=False)
class Finding:
    code: Code
    message: str
    evidence: tuple[str, ...]
    """Sentences, with what was measured."""
    hint: str
    path: Path
    file: str
    line: int
    column: int
    """Where the path leads in the text, from 1."""
    witness: Witness
    remedy: Remedy | None = None

    def as_json(self) -> dict[str, Any]:
        keys = ("code", "message", "evidence", "hint", "file", "line", "column")
        return {key: getattr(self, key) for key in keys} | {"remedy": self.remedy and self.remedy.label}


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """As far as the examination has got. The planner's score is known to be reachable, and is no limit."""

    town: Town
    done: float = 0.0
    """From 0 to 1, at which it is final."""
    doing: str = ""
    """Such as "Playing for reward"."""
    scores: dict[Player, Score] = field(default_factory=dict)
    """In the order of `Player`. The first three arrive together, as a quick answer, and are refined later."""
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """Limits of this examination that the user should know."""

    @property
    def is_final(self) -> bool:
        return self.done == 1


def is_cut_short(town: Town) -> bool:
    """Whether only the beginning of its pack's lifespan is played."""
    return town.lifespan < town.training.curriculum.max_steps_per_episode
