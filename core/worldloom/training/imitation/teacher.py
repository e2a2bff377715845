"""`Teacher`, the base class of the expert that a kind may bring for a learner to imitate."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from worldloom.agents.state import Stateful
from worldloom.universe import Universe
from worldloom.worlds import World


class Teacher(Stateful, ABC):
    """An expert for imitation learning, which gives its own action in each state that the learner visits (DAgger).

    A subclass lists in `saved` the attributes that a checkpoint must hold.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.is_ready = False
        """Whether it can act. Until then, training calls `prepare` and takes no step."""

    def set_universe(self, stage_universe: Universe, difficulty: float) -> None:
        """Switch to another version or stage of the pack. This is also called before the first step."""

    def prepare(self) -> None:
        """Do a few hundredths of a second of the work that sets `is_ready`."""
        self.is_ready = True

    @abstractmethod
    def act(self, world: World) -> NDArray[np.int64]:
        """Return the expert's action in each world, shape [W]."""
