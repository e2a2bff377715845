"""The parsed files of a ragdoll."""

from dataclasses import dataclass

from worldloom.kinds.ragdoll.schema.body import BodyFile, ControlFile
from worldloom.kinds.ragdoll.schema.motion import MotionFile
from worldloom.kinds.ragdoll.schema.task import TaskFile
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.reward import RewardFile
from worldloom.universe.schema.training import TrainingFile


@dataclass(frozen=True)
class RagdollPack:
    """A ragdoll's parsed files, each in the field named after it. An absent file has its defaults."""

    body: BodyFile
    control: ControlFile
    task: TaskFile
    motion: MotionFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile
