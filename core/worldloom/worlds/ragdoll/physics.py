"""Step a batch of MuJoCo simulations, and roll back any that becomes unstable."""

from contextlib import suppress

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll import tables as at

_SENSED = int(mujoco.mjtStage.mjSTAGE_VEL)


class Physics:
    """A batch of simulations of one model. Its methods take the indices of the bodies to work on, in order."""

    def __init__(self, model: mujoco.MjModel, count: int, threads: int) -> None:
        hush()
        self.model, self._substeps = model, round(at.DT / model.opt.timestep)
        self._batch = batch = Batch(model, count, min(threads, count))
        self.states, self.sensors = batch.state, batch.bind("sensordata")
        self.controls, self.pillars = batch.bind("ctrl"), batch.bind("mocap_pos")

    def sense(self, chosen: Table) -> None:
        self._batch.forward(chosen, _SENSED)

    def step(self, chosen: Table) -> Table:
        """Advance one control step. Returns a mask of the bodies that became unstable, and rolls those back."""
        batch, before = self._batch, self.states[chosen]
        batch.warning[:] = 0
        with suppress(SimulationError):  # `status` tells which
            batch.step(chosen, self._substeps, _SENSED)
        sound = (np.abs(self.states[chosen, at.VELOCITY : at.STATE_END]) < at.FASTEST).all(1)
        broken = ~sound | (batch.status[chosen] != 0) | batch.warning[chosen].any((1, 2))
        if broken.any():
            self.states[chosen[broken]] = before[broken]
            self.sense(chosen[broken])
        return broken


def hush() -> None:
    """Stop MuJoCo from printing warnings and leaving a log in the working folder. Instabilities are counted instead."""
    config = mujoco.MjLogConfig.get()
    config.logto_console = config.logto_file = False
    config.set()
