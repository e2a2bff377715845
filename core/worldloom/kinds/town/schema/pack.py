"""The parsed files of a town."""

from dataclasses import dataclass

from worldloom.kinds.town.schema.actions import ActionsFile, LabelsFile
from worldloom.kinds.town.schema.affordances import AffordancesFile
from worldloom.kinds.town.schema.bars import BarsFile
from worldloom.kinds.town.schema.cascades import CascadesFile
from worldloom.kinds.town.schema.cues import CuesFile
from worldloom.kinds.town.schema.substrate import SubstrateFile
from worldloom.kinds.town.schema.variables import VariablesFile
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.environment import Environment
from worldloom.universe.schema.reward import Reward, RewardFile
from worldloom.universe.schema.training import TrainingFile


@dataclass(frozen=True)
class TownPack:
    """A town's parsed files, each in the field named after it. An absent file has its defaults."""

    bars: BarsFile
    affordances: AffordancesFile
    substrate: SubstrateFile
    cascades: CascadesFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile
    variables_reference: VariablesFile
    cues: CuesFile
    global_actions: ActionsFile
    action_labels: LabelsFile

    @property
    def environment(self) -> Environment:
        return self.training.environment

    @property
    def reward(self) -> Reward:
        return self.drive_as_code.drive_as_code

    @property
    def clock(self) -> bool:
        """Whether the clock runs: `enable_temporal_mechanics`."""
        return self.environment.enable_temporal_mechanics
