"""`Universe`, the frozen result of compiling a pack, with its observation layout, endings and symmetries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import Diagnostic
from worldloom.universe.flatten_observation import ObservationMember
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.curriculum import Stage
from worldloom.universe.schema.intrinsic import Intrinsic
from worldloom.universe.schema.training import TrainingFile
from worldloom.universe.source.pack_source import PackSource
from worldloom.universe.spaces import ActionBounds, ActionSpec

ObservationGroup = Literal["spatial", "bars", "affordance", "temporal", "custom"]

SUCCESS_COLOR, FAILURE_COLOR = "#3ecf9a", "#f06e9c"
"""The usual colours of a good and a bad `Ending`."""

PALETTE = ("#f2c744", "#5cc8e8", "#f28c48", "#3ecf9a", "#b48cf2", "#7fa6ff", "#f06e9c", "#a8d45c")
"""The colours of the things to which a pack gives none."""
_DEFAULT_EPISODE_LENGTH = 1_000


@dataclass(frozen=True)
class ObservationField:
    """A named, contiguous slice of the flat observation."""

    name: str
    offset: int
    size: int
    group: ObservationGroup
    image: tuple[int, ...] | None = None
    """For a map or a view: its shape as (channels, [depth,] height, width)."""


@dataclass(frozen=True, eq=False)
class ObservationLayout:
    """The flat observation's fields, and the name and bounds of each of its inputs."""

    fields: tuple[ObservationField, ...]
    names: tuple[str, ...]
    """One unique name per input."""
    low: NDArray[np.float32]
    high: NDArray[np.float32]
    varies: NDArray[np.bool_]
    """False for an input that is the same in every state, which a learner may skip."""
    usual: NDArray[np.float32] | None = None
    """[2, O]: the mean and standard deviation of each input, if known. A learner then need not estimate them."""
    members: tuple[ObservationMember, ...] = ()
    """How an environment's own observation is flattened into the inputs, if it has another form."""
    may_be_tiny: bool = False
    """Whether an input may matter although it varies by far less than 0.01."""

    @property
    def size(self) -> int:
        return len(self.names)

    def split(self, inputs: Any) -> dict[str, Any]:
        """Split a tensor or an array [B, O] by the fields' names, into [B, size] or, for an image, [B, *image]."""
        return {
            each.name: inputs[:, each.offset : each.offset + each.size].reshape(-1, *(each.image or (each.size,)))
            for each in self.fields
        }


@dataclass(frozen=True)
class Ending:
    """One way for an episode to end. The first of a universe's endings is living out the lifespan."""

    label: str
    color: str | None = None
    """The colour in which it is shown. In a town, that of the meter that caused the death."""


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A permutation of the inputs, actions and chance outcomes that leaves the rules unchanged.

    Each array holds source indices: the transformed observation is `observation[inputs]`.
    """

    inputs: NDArray[np.int64]
    actions: NDArray[np.int64]
    chance_codes: NDArray[np.int64]
    input_signs: NDArray[np.float32] | None = None
    action_signs: NDArray[np.float32] | None = None
    """For continuous actions: the factors, 1 or -1, that are applied after the permutation."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Universe:
    """A compiled pack, as learners, runs and views see it. Each kind subclasses it and adds its own rules."""

    kind: ClassVar[str]
    can_be_copied: ClassVar[bool] = True
    """Whether a world's state can be copied. If so, it has `agents.step`, `agents.action` and the key of its random
    stream, `agents.key`. If not, a saved state is only a seed and the actions since."""
    unstable_ending: ClassVar[int | None] = None
    """The index of the ending of an episode whose simulation became unstable, if that can happen."""
    has_lessons: ClassVar[bool] = False
    """Whether the curriculum's stages are different tasks, rather than steps towards the pack's own task."""
    is_about_survival: ClassVar[bool] = False
    """Whether a longer episode is always a better one."""
    is_played_in_moves: ClassVar[bool] = False
    """Whether it is a game of moves: only legal actions exist, each position stands alone, and losing is no death."""
    has_planner: ClassVar[bool] = False
    """Whether the planner can play it, as the doctor needs."""
    shows_whole_position: ClassVar[bool] = False
    """Whether the observation is zeros and ones that show a game's whole position. If so, it has `rules_files`, and its
    world has `set_positions(observations)`, so that a policy can search without being given a world."""
    cheap_episodes: ClassVar[int] = 20
    """How many episodes can be played side by side with little delay. It is low for worlds stepped in Python."""
    max_worlds: ClassVar[int | None] = None
    """The most worlds in one batch, where something other than memory limits that."""

    source: PackSource
    hash: str
    """SHA-256 of the pack's content. Formatting, comments, prose and looks do not count."""
    warnings: tuple[Diagnostic, ...]
    observation: ObservationLayout
    action_names: tuple[str, ...]
    action_labels: tuple[str, ...]
    action_bounds: ActionBounds | None = None
    """Declares continuous actions: the lowest and the highest value of each of `action_names`."""
    action_choices: Mapping[str, int] | None = None
    """Declares several discrete choices a step: in order, each one's name and how many of `action_names` it has."""
    lifespan: int
    """The most steps in an episode, after which it is truncated."""
    endings: tuple[Ending, ...]
    cut_off: int | None = None
    """With no time limit, `lifespan` only guards against an endless episode. This is the index of that ending."""
    success: int = 0
    """The index of the ending that counts as success. In a town, that is living out the lifespan."""
    reward_terms: tuple[str, ...]
    log_reward_terms: bool
    """Whether a run logs each reward term."""
    has_shaping: bool = False
    reward_factors: tuple[str, ...] = ()
    """The modifiers whose factors a world reports: those of the intrinsic reward, or all if a run logs them."""
    log_reward_factors: bool = False
    intrinsic: Intrinsic = field(default_factory=Intrinsic)
    stages: tuple[Stage, ...] = ()
    """The curriculum's stages, whatever its type. A loaded universe has at least one, and each has a name."""
    players: int = 1
    opponent: str | None = None
    """In a game for two, who answers each move within its step. With None, the players take steps in turn."""
    chance_names: tuple[str, ...] = ()
    """The names of a step's chance outcomes, if the world reports which one occurred."""
    case_names: tuple[str, ...] = ()
    """The kinds of episode that an evaluation scores separately, if the world reports the kind of each."""
    symmetries: tuple[Symmetry, ...] = ()
    training: TrainingFile
    brain: BrainFile
    summary: str
    """One line, such as "8 × 8 grid · 4 meters · 6 affordances"."""

    def __post_init__(self) -> None:
        _ = self.action_spec  # It refuses fields that disagree.

    @cached_property
    def action_spec(self) -> ActionSpec:
        """The actions that the `action_` fields declare. Shared code asks this, and never tests those fields."""
        names, labels = self.action_names, self.action_labels
        return ActionSpec.of(names, labels, bounds=self.action_bounds, choices=self.action_choices)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def full_length(self) -> int:
        """The episode length that fractions and schedules refer to: the lifespan, or 1,000 with no time limit."""
        return self.lifespan if self.cut_off is None else _DEFAULT_EPISODE_LENGTH

    @property
    def modules(self) -> tuple[str, ...]:
        """The top-level modules, other than Worldloom's, whose code decides what happens in an episode."""
        return ()

    @property
    def takes_turns(self) -> bool:
        """Whether two players of a zero-sum game take the steps in turn."""
        return False

    @property
    def can_fail(self) -> bool:
        """Whether any episode can end badly."""
        return True

    @property
    def opponents(self) -> tuple[str, ...]:
        """The names of the opponents that `against` takes."""
        return ()

    def against(self, opponent: str | None) -> Self:
        """Return the same game with another opponent. With None, the agent plays both sides."""
        raise WorldloomError(f"{self.name} is {self.source.kind.noun}, which has no opponent")

    def with_opponent_of(self, other: Self) -> Self:
        """Return the same game with the opponent that another version of it has."""
        return self

    def rules_files(self) -> dict[str, str] | None:
        """With `shows_whole_position`: the text of the files, by name, that make a pack with the same rules."""
        return None

    def task_mix(self, earlier: Iterable[Self]) -> list[tuple[Self, float]]:
        """Return the universes that some training worlds play instead of this one, each with its fraction of them.

        `earlier` holds the universes of the earlier curriculum stages.
        """
        return []

    def stage_to_show(self, asked: int | None, reached: int) -> int | None:
        """Return the stage in which to play a policy that has `reached` one. None is the pack at full difficulty."""
        return asked or (min(reached, len(self.stages)) if self.has_lessons else None)

    def stage(self, number: int) -> Stage:
        """Return a stage of the curriculum, counting from 1."""
        if not 1 <= number <= len(self.stages):
            raise WorldloomError(f"there is no stage {number}: {self.name} has {len(self.stages)}, counted from 1")
        return self.stages[number - 1]

    def meter_colors(self) -> dict[str, str]:
        return {}

    def contents(self) -> dict[str, list[str]]:
        """Return the names of the universe's parts by category, such as its meters and affordances."""
        return {"meters": []}
