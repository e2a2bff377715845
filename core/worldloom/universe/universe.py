"""The frozen result of compiling a pack."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import Diagnostic
from worldloom.universe.members import Member
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.curriculum import Stage
from worldloom.universe.schema.novelty import Intrinsic
from worldloom.universe.schema.training import TrainingFile
from worldloom.universe.source import PackSource

Group = Literal["spatial", "bars", "affordance", "temporal", "custom"]

_USUAL_LENGTH = 1_000


@dataclass(frozen=True)
class ObservationField:
    """A named run of inputs."""

    name: str
    offset: int
    size: int
    group: Group
    image: tuple[int, ...] | None = None
    """For a map or a view: its shape as (channels, [depth,] height, width)."""


@dataclass(frozen=True, eq=False)
class ObservationLayout:
    fields: tuple[ObservationField, ...]
    names: tuple[str, ...]
    """One unique name per input."""
    low: NDArray[np.float32]
    high: NDArray[np.float32]
    varies: NDArray[np.bool_]
    """False for an input that is the same in every state, which a learner may skip."""
    usual: NDArray[np.float32] | None = None
    """[2, O]: the centre and the spread of each input, where they are known. A learner then need not measure them."""
    members: tuple[Member, ...] = ()
    """How the inputs come from an environment's own observation, if that has another form."""
    may_be_tiny: bool = False
    """Whether an input may matter although it varies by far less than 0.01."""

    @property
    def size(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Ending:
    """One way for an episode to end. The first of a universe's endings is living out the lifespan."""

    label: str
    color: str | None = None
    """The colour of the meter at fault."""


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A rearrangement that changes nothing in the rules. Each place holds the old place of what it now has."""

    inputs: NDArray[np.int64]
    actions: NDArray[np.int64]
    chance_codes: NDArray[np.int64]
    input_signs: NDArray[np.float32] | None = None
    action_signs: NDArray[np.float32] | None = None
    """For continuous actions: the factors, 1 or -1, that follow the rearrangement."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Universe:
    """What learners, runs and views need of any kind of pack. Each kind adds its own rules."""

    kind: ClassVar[str]
    can_be_copied: ClassVar[bool] = True
    """False where a saved state is only a seed and the actions since. Otherwise a state has `agents.step`,
    `agents.action` and, as the key of its random stream, `agents.key`."""
    blow_up: ClassVar[int | None] = None
    """The ending of an episode whose simulation failed, if that can happen."""
    has_lessons: ClassVar[bool] = False
    """Whether its stages are different tasks, rather than steps towards the pack's own."""
    is_about_survival: ClassVar[bool] = False
    """Whether a longer episode is always a better one."""
    is_played_in_moves: ClassVar[bool] = False
    """Whether only allowed actions exist, each position stands alone, and losing is no death."""
    has_planner: ClassVar[bool] = False
    """Whether the planner can play it, which the doctor and the teacher rest on."""
    cheap_episodes: ClassVar[int] = 20
    """How many can be played side by side in a moment. Worlds that are stepped in Python manage few."""
    world_limit: ClassVar[int | None] = None
    """The largest batch, where more than memory limits it."""

    source: PackSource
    hash: str
    """SHA-256 of the pack's meaning: spelling, comments, prose and looks do not count."""
    warnings: tuple[Diagnostic, ...]
    observation: ObservationLayout
    action_names: tuple[str, ...]
    action_labels: tuple[str, ...]
    action_bounds: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None
    """The range of continuous actions, whose dimensions `action_names` then names. None if they are discrete."""
    lifespan: int
    endings: tuple[Ending, ...]
    cut_off: int | None = None
    """Where there is no time limit, `lifespan` only guards against an endless episode, which gets this ending."""
    success: int = 0
    """The ending that counts as success. In a town, that is living out the lifespan."""
    reward_terms: tuple[str, ...]
    log_reward_terms: bool
    """Whether a run records each of them."""
    has_shaping: bool = False
    reward_factors: tuple[str, ...] = ()
    """The modifiers whose factors a world reports: those that novelty uses, or all if a run records them."""
    log_reward_factors: bool = False
    intrinsic: Intrinsic = field(default_factory=Intrinsic)
    stages: tuple[Stage, ...] = ()
    """Of its curriculum, whatever the kind. A loaded universe has at least one, and each has a name."""
    players: int = 1
    chance_names: tuple[str, ...] = ()
    """The ways in which chance can fall in one step, if the world tells which it was."""
    case_names: tuple[str, ...] = ()
    """The kinds of episode that an evaluation scores apart, if the world tells which each was."""
    symmetries: tuple[Symmetry, ...] = ()
    training: TrainingFile
    brain: BrainFile
    summary: str
    """One line, such as "8 × 8 grid · 4 meters · 6 affordances"."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def full_length(self) -> int:
        """The steps that count as a whole episode in shares and schedules: the lifespan, or with no limit 1,000."""
        return self.lifespan if self.cut_off is None else _USUAL_LENGTH

    @property
    def modules(self) -> tuple[str, ...]:
        """The top-level modules, other than Worldloom's, whose code decides what happens in it."""
        return ()

    @property
    def takes_turns(self) -> bool:
        """Whether successive steps are those of two players, each of whom loses what the other gains."""
        return False

    @property
    def can_fail(self) -> bool:
        """Whether any episode can end badly."""
        return True

    def against(self, opponent: str | None) -> Self:
        """The same game with another opponent. With None, the agent takes both seats."""
        raise WorldloomError(f"{self.name} is {self.source.kind.noun}, which has no opponent")

    def practice(self, earlier: Iterable[Self]) -> list[tuple[Self, float]]:
        """What some of the training worlds play instead, each with its share of them, given the earlier stages."""
        return []

    def stage_to_show(self, asked: int | None, reached: int) -> int | None:
        """Where a policy that has reached some stage is to play. None is the pack itself, at full difficulty."""
        return asked or (min(reached, len(self.stages)) if self.has_lessons else None)

    def stage(self, number: int) -> Stage:
        """Counting from 1."""
        if not 1 <= number <= len(self.stages):
            raise WorldloomError(f"there is no stage {number}: {self.name} has {len(self.stages)}, counted from 1")
        return self.stages[number - 1]

    def meter_colors(self) -> dict[str, str]:
        return {}

    def contents(self) -> dict[str, list[str]]:
        """The names of what this kind of universe is made of."""
        return {"meters": []}
