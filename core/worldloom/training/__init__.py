"""Train a learner in a universe, and evaluate its policy."""

from worldloom.agents import Actor, Policy
from worldloom.training.algorithms import default_algorithm
from worldloom.training.curriculum import CurriculumStatus, Reading
from worldloom.training.devices import available_devices
from worldloom.training.episodes import Evaluation
from worldloom.training.evaluation import evaluate, load_policy, play, random_policy
from worldloom.training.faults import Diverged, Incompatible
from worldloom.training.progress import Budget, Progress
from worldloom.training.replays import recorded_worlds, replay
from worldloom.training.trainer import Trainer
from worldloom.training.unattended import train, train_until
from worldloom.universe.schema.learners import ALGORITHMS

__all__ = [
    "ALGORITHMS",
    "Actor",
    "Budget",
    "CurriculumStatus",
    "Diverged",
    "Evaluation",
    "Incompatible",
    "Policy",
    "Progress",
    "Reading",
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
