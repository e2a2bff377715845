"""The plug-in API: all that a plug-in imports from Worldloom. Names that need torch are imported on first use."""

from pkgutil import resolve_name
from typing import Any

from worldloom.universe.findings import Findings
from worldloom.universe.kinds import Kind
from worldloom.universe.schema.base import File
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.encoder import EncoderSettings
from worldloom.universe.schema.learners import LearnerSection
from worldloom.universe.schema.markers import TypicalRange, UsedIf, used_with
from worldloom.universe.schema.reward import RewardFile
from worldloom.universe.schema.training import TrainingFile
from worldloom.universe.shared_fields import shared_fields
from worldloom.universe.spaces import ActionSpec
from worldloom.universe.universe import Ending, ObservationField, ObservationLayout, Universe
from worldloom.worlds.explainer import Explainer
from worldloom.worlds.protocol import ChanceOutcome, EnvError, Outcome, World, check_state
from worldloom.worlds.scene import Gauge, GymStage, Picture, Scene

_LAZY_MODULES = {
    "Learner": "agents.learner",
    "LearnerSettings": "agents.config",
    "Transition": "agents.learner",
    "PPO": "agents.ppo.learner",
    "PPOSettings": "agents.ppo.config",
    "DQN": "agents.dqn.learner",
    "DQNSettings": "agents.dqn.config",
    "LossTerm": "agents.learner",
    "MuZeroLearner": "agents.muzero.learner",
    "AlphaZeroSettings": "agents.muzero.config",
    "MuZeroSettings": "agents.muzero.config",
    "EfficientZeroSettings": "agents.muzero.config",
    "GumbelMuZeroSettings": "agents.muzero.config",
    "SampledEfficientZeroSettings": "agents.muzero.config",
    "StochasticMuZeroSettings": "agents.muzero.config",
    "ReplaySettings": "agents.config",
    "Optimiser": "agents.optimiser",
    "TargetNetwork": "agents.networks.target",
    "MeanMetrics": "agents.metrics",
    "ReplayBuffer": "agents.buffers.replay",
    "PrioritisedReplayBuffer": "agents.buffers.replay",
    "TransitionBatch": "agents.buffers.replay",
    "RolloutBuffer": "agents.buffers.rollout",
    "RolloutBatch": "agents.buffers.rollout",
    "generalised_advantages": "agents.ppo.losses",
    "Categorical": "agents.networks.distributions",
    "MultiCategorical": "agents.networks.distributions",
    "Gaussian": "agents.networks.distributions",
    "graph_scalar": "agents.cuda_graphs",
    "graph_index": "agents.cuda_graphs",
    "on_host": "agents.cuda_graphs",
    "Teacher": "training.imitation.teacher",
}

__all__ = [
    "ActionSpec",
    "BrainFile",
    "ChanceOutcome",
    "EncoderSettings",
    "Ending",
    "EnvError",
    "Explainer",
    "File",
    "Findings",
    "Gauge",
    "GymStage",
    "Kind",
    "LearnerSection",
    "ObservationField",
    "ObservationLayout",
    "Outcome",
    "Picture",
    "RewardFile",
    "Scene",
    "TrainingFile",
    "TypicalRange",
    "Universe",
    "UsedIf",
    "World",
    "check_state",
    "shared_fields",
    "used_with",
]
__all__ += list(_LAZY_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"worldloom.{_LAZY_MODULES[name]}:{name}")
