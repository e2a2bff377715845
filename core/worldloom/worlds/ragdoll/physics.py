"""A batch of MuJoCo's simulations, in which none is left broken."""

from contextlib import suppress

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll import tables as at

_SENSED = int(mujoco.mjtStage.mjSTAGE_VEL)


class Physics:
    """Methods take the indices of the bodies that they are for, in order."""

    def __init__(self, model: mujoco.MjModel, count: int, threads: int) -> None:
        hush()
        self.model, self._substeps = model, round(at.DT / model.opt.timestep)
        self._batch = batch = Batch(model, count, min(threads, count))
        self.states, self.sensors = batch.state, batch.bind("sensordata")
        self.controls, self.pillars = batch.bind("ctrl"), batch.bind("mocap_pos")

    def sense(self, chosen: Table) -> None:
        self._batch.forward(chosen, _SENSED)

    def step(self, chosen: Table) -> Table:
        """Returns which of them blew up. Those are put back as they were."""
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
    """A blow-up is counted. Left to itself, MuJoCo would also print it, and leave a log in the working folder."""
    config = mujoco.MjLogConfig.get()
    config.logto_console = config.logto_file = False
    config.set()
