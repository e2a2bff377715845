"""Step a batch of MuJoCo simulations, and roll back any that becomes unstable."""

from contextlib import suppress

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables

_SENSOR_STAGE = int(mujoco.mjtStage.mjSTAGE_VEL)


class PhysicsBatch:
    """A batch of simulations of one model. Its methods take the indices of the bodies to work on, in order."""

    def __init__(self, model: mujoco.MjModel, count: int, threads: int) -> None:
        silence_mujoco()
        self.model, self._substeps = model, round(tables.DT / model.opt.timestep)
        self._batch = batch = Batch(model, count, min(threads, count))
        self.states, self.sensors = batch.state, batch.bind("sensordata")
        self.controls, self.pillars = batch.bind("ctrl"), batch.bind("mocap_pos")

    def update_sensors(self, indices: Table) -> None:
        self._batch.forward(indices, _SENSOR_STAGE)

    def step(self, indices: Table) -> Table:
        """Advance one control step. Returns a mask of the bodies that became unstable, and rolls those back."""
        batch, before = self._batch, self.states[indices]
        batch.warning[:] = 0
        with suppress(SimulationError):  # `status` tells which
            batch.step(indices, self._substeps, _SENSOR_STAGE)
        stable = (np.abs(self.states[indices, tables.VELOCITY : tables.STATE_END]) < tables.MAX_SPEED).all(1)
        unstable = ~stable | (batch.status[indices] != 0) | batch.warning[indices].any((1, 2))
        if unstable.any():
            self.states[indices[unstable]] = before[unstable]
            self.update_sensors(indices[unstable])
        return unstable


def silence_mujoco() -> None:
    """Stop MuJoCo from printing warnings and leaving a log in the working folder. Instabilities are counted instead."""
    config = mujoco.MjLogConfig.get()
    config.logto_console = config.logto_file = False
    config.set()
