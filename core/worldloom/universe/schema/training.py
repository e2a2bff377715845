"""training.yaml: the world's switches, the curriculum, exploration and the pace of training.

A setting left at None takes the learner's tuned default.
"""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from worldloom.universe.schema.base import (
    ActionName,
    Cosmetic,
    Count,
    File,
    Fraction,
    LenientSection,
    NonNegative,
    OpenFraction,
    Positive,
    Prose,
    Section,
    Unordered,
    schema_error,
)
from worldloom.universe.schema.curriculum import Curriculum
from worldloom.universe.schema.environment import Environment
from worldloom.universe.schema.intrinsic import FeatureDim
from worldloom.universe.schema.markers import UsedIf, used_by_learners_with
from worldloom.universe.schema.recording import Recording

_FOR_RECURRENT = UsedIf(lambda _, pack: pack.brain.architecture and pack.brain.architecture.type == "recurrent")


class Population(Section):
    """How many worlds train side by side."""

    retired_keys: ClassVar[dict[str, str]] = {
        "learning_rate": "move it to optimizer.learning_rate in brain.yaml",
        "gamma": "move it to q_learning.gamma in brain.yaml",
        "replay_buffer_capacity": "move it to replay.capacity in brain.yaml",
    }

    num_agents: Count | None = None
    """The number of independent worlds that share the network."""
    mask_unused_obs: Prose = None
    """Accepted for Townlet's packs. Learners always skip inputs that cannot vary."""


class Exploration(LenientSection):
    """Settings of the novelty reward that `intrinsic` in drive_as_code.yaml asks for."""

    embed_dim: FeatureDim = 64
    """Size of the embedding that novelty is measured in."""
    initial_intrinsic_weight: NonNegative = 1.0
    """A further factor on novelty. With `adaptive_rnd`, it is the one that fades."""
    variance_threshold: Positive = 100.0
    """Adaptive novelty fades while the variance of recent episode lengths is below this."""
    min_survival_fraction: OpenFraction = 0.4
    """It fades only while their mean is above this share of the lifespan."""
    survival_window: Annotated[Count, Field(le=100_000)] = 100
    """How many episodes count as recent."""


class Training(Section):
    """How long training lasts, where it runs, and how often it updates."""

    retired_keys: ClassVar[dict[str, str]] = {
        "target_update_frequency": "move it to q_learning.target_update_frequency in brain.yaml",
        "use_double_dqn": "move it to q_learning.use_double_dqn in brain.yaml",
    }

    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where the network learns."""
    max_episodes: Count | None = None
    """Training ends after this many episodes, unless another budget is given."""
    train_frequency: Annotated[Count | None, used_by_learners_with("train_frequency")] = None
    """The steps, summed over all worlds, between two of DQN's gradient updates."""
    batch_size: Count | None = None
    """Samples in one gradient update."""
    sequence_length: Annotated[Count | None, _FOR_RECURRENT] = None
    """Steps in one training sequence of a recurrent network."""
    max_grad_norm: Positive | None = None
    """Limit on the norm of the gradient."""
    epsilon_start: Annotated[Fraction | None, used_by_learners_with("epsilon_start")] = None
    """DQN's initial ε, the probability of a random action."""
    epsilon_decay: Annotated[OpenFraction | None, used_by_learners_with("epsilon_decay")] = None
    """The factor on DQN's ε after each episode."""
    epsilon_min: Annotated[Fraction | None, used_by_learners_with("epsilon_min")] = None
    """The lowest that DQN's ε falls."""
    allow_unfeasible_universe: Annotated[bool, Cosmetic] = False
    """Report a universe that cannot be survived with warnings instead of errors."""
    enabled_actions: Annotated[list[ActionName] | None, Unordered] = None
    """The actions that the mask may allow. By default, all."""

    @model_validator(mode="after")
    def _check_epsilon(self) -> Self:
        if self.epsilon_start is not None and self.epsilon_min is not None and self.epsilon_start < self.epsilon_min:
            raise schema_error("epsilon_start is below epsilon_min", "epsilon falls from start to min", "epsilon_start")
        return self


class RunMetadata(LenientSection):
    """How runs of this pack are named."""

    output_subdir: Annotated[str | None, Field(max_length=200), Cosmetic] = None
    """The start of a run folder's name when none is given. By default, the pack's name."""


class TrainingFile(File):
    """The world's switches and the trainer's settings."""

    environment: Environment = Environment()
    population: Population = Population()
    curriculum: Curriculum = Curriculum()
    exploration: Annotated[Exploration, UsedIf(lambda _, pack: pack.intrinsic.strategy != "none")] = Exploration()
    training: Training = Training()
    run_metadata: RunMetadata = RunMetadata()
    recording: Recording = Recording()
