"""Train a learner in a universe, and evaluate its policy."""

from worldloom.agents import Actor, Policy
from worldloom.training.curriculum import CurriculumStatus, MilestoneReading
from worldloom.training.devices.selection import available_devices
from worldloom.training.episodes import Evaluation
from worldloom.training.errors import Diverged, Incompatible
from worldloom.training.evaluation import evaluate, load_policy, play, random_policy
from worldloom.training.headless import train, train_until
from worldloom.training.learner_classes import default_algorithm
from worldloom.training.progress import Budget, Progress
from worldloom.training.recording.playback import recorded_worlds, replay
from worldloom.training.trainer import Trainer

__all__ = [
    "Actor",
    "Budget",
    "CurriculumStatus",
    "Diverged",
    "Evaluation",
    "Incompatible",
    "MilestoneReading",
    "Policy",
    "Progress",
    "Trainer",
    "available_devices",
    "default_algorithm",
    "evaluate",
    "load_policy",
    "play",
    "random_policy",
    "recorded_worlds",
    "replay",
    "train",
    "train_until",
]
