"""The plug-in API: all that a plug-in imports from Worldloom. Names that need torch are imported on first use."""

from pkgutil import resolve_name
from typing import Any

from worldloom.universe.findings import Findings
from worldloom.universe.kinds import Kind
from worldloom.universe.schema.base import File
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.learners import LearnerSection
from worldloom.universe.schema.markers import TypicalRange, UsedIf, used_with
from worldloom.universe.schema.reward import RewardFile
from worldloom.universe.schema.training import TrainingFile
from worldloom.universe.shared_fields import shared_fields
from worldloom.universe.universe import Ending, ObservationField, ObservationLayout, Universe
from worldloom.worlds.protocol import Outcome, World
from worldloom.worlds.scene import Gauge, GymStage, Picture, Scene

_LEARNER_MODULES = {
    "Learner": "learner",
    "LearnerSettings": "config",
    "Transition": "learner",
    "PPO": "ppo.learner",
    "PPOSettings": "ppo.config",
    "DQN": "dqn.learner",
    "DQNSettings": "dqn.config",
}

__all__ = [
    "BrainFile",
    "Ending",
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
    "shared_fields",
    "used_with",
]
__all__ += list(_LEARNER_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _LEARNER_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"worldloom.agents.{_LEARNER_MODULES[name]}:{name}")
