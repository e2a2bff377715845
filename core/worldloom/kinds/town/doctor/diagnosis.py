"""The doctor's results: scores, findings and example episodes. Importing this loads neither torch nor numba."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.kinds.town.universe import Town
from worldloom.universe import PackSource
from worldloom.universe.findings import PackPath
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import WorldState

Player = Literal["random", "best_constant", "planner", "reward_planner"]
FindingCode = Literal["not-survived", "trivial", "reward-hack", "unreachable", "unused", "inert", "hidden-state"]

_Z_95 = 1.96


@dataclass(frozen=True)
class ConfidenceInterval:
    """A mean, and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: ArrayLike, minimum: float = -np.inf, maximum: float = np.inf) -> Self:
        values = np.asarray(samples, np.float64)
        mean, standard_error = values.mean(), values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0
        return cls(
            float(mean),
            float(max(minimum, mean - _Z_95 * standard_error)),
            float(min(maximum, mean + _Z_95 * standard_error)),
        )


@dataclass(frozen=True, eq=False)
class ExampleEpisode:
    """An episode that illustrates a score or a finding, stored as an initial state and actions."""

    town: Town
    initial_state: WorldState
    """The state of a single world before the first action."""
    actions: NDArray[np.int64]
    caption: str
    """The player's description, such as "The planner, playing for reward"."""

    def worlds(self) -> Iterator[World]:
        """Replay the episode, yielding the same world object at the start and after each action."""
        world = open_world(self.town)
        world.set_state(self.initial_state)
        yield world
        for action in self.actions:
            world.step(action[None])
            yield world

    def scenes(self) -> Iterator[Scene]:
        return (world.scene() for world in self.worlds())


@dataclass(frozen=True, eq=False)
class PlayerScore:
    """The survival and return of one player, over several episodes."""

    label: str
    """The player's display name, such as "Random play" or "Always REST"."""
    episodes: int
    survival: ConfidenceInterval
    """The number of steps lived."""
    returns: ConfidenceInterval
    success_rate: float
    """The fraction of episodes that reached the lifespan."""
    example: ExampleEpisode


@dataclass(frozen=True)
class Remedy:
    """An edit of the pack that would fix a finding."""

    label: str
    """The edit's display name, such as "Observe affordance_offsets"."""
    source: PackSource
    """The examined pack with the edit applied."""
    fields: tuple[str, ...] = ()
    """The fields that the edit adds to the observation."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A problem that the doctor found in a town, with its location in the pack and its evidence."""

    code: FindingCode
    message: str
    evidence: tuple[str, ...]
    """Sentences that give the measurements behind the finding."""
    hint: str
    path: PackPath
    file: str
    line: int
    column: int
    """With `file` and `line`, the location of `path` in the pack's text, counted from 1."""
    example: ExampleEpisode
    remedy: Remedy | None = None

    def as_json(self) -> dict[str, Any]:
        keys = ("code", "message", "evidence", "hint", "file", "line", "column")
        return {key: getattr(self, key) for key in keys} | {"remedy": self.remedy and self.remedy.label}


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The results of an examination so far. The planner's score is a lower bound on what can be reached."""

    town: Town
    progress: float = 0.0
    """The fraction of the examination that is done. At 1 the diagnosis is final."""
    status: str = ""
    """The current phase, such as "Playing for reward"."""
    scores: dict[Player, PlayerScore] = field(default_factory=dict)
    """The scores in the order of `Player`. The first three arrive together and early, and are refined later."""
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """Limits of this examination that the user should know."""

    @property
    def is_final(self) -> bool:
        return self.progress == 1


def is_lifespan_capped(town: Town) -> bool:
    """Whether the doctor plays fewer steps than the pack's lifespan."""
    return town.lifespan < town.training.curriculum.max_steps_per_episode
