"""A body that hangs in the air on a spring, so that the editor can preview its actions one by one."""

from collections.abc import Mapping

import mujoco
import numpy as np

from worldloom.universe.ragdoll.drives import Gearing
from worldloom.universe.schema.body import BodyFile
from worldloom.universe.schema.task import Terrain
from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.mannequin import Mannequin, posture_of
from worldloom.worlds.ragdoll.model import model_of
from worldloom.worlds.ragdoll.motors import Motors
from worldloom.worlds.ragdoll.physics import hush
from worldloom.worlds.scene import RagdollStage

_LIFT = 0.15
"""The height at which the feet hang, as a fraction of the pelvis's standing height."""
_STIFFNESS, _DAMPING = 25.0, 5.0
"""The spring's constants, for each kilogram of the body."""


class Harness:
    """A MuJoCo simulation of one body that is suspended by its pelvis."""

    def __init__(self, body: BodyFile, gearings: Mapping[str, Gearing]) -> None:
        hush()
        self._mannequin, self._motors = Mannequin(body), Motors(body, gearings)
        self._model = model = model_of(body, gearings, Terrain())
        self._data, self._substeps = mujoco.MjData(model), body.substeps
        rest, mass = self._mannequin.rest, model.body_mass.sum()
        self._data.qpos = self._hanging = posture_of(rest, (0, 0, _LIFT * rest[at.HEIGHT]))
        model.qpos_spring[:7] = self._hanging[:7]
        model.qpos_spring[2] -= model.opt.gravity[2] / _STIFFNESS
        model.jnt_stiffness[0], model.dof_damping[:6] = _STIFFNESS * mass, _DAMPING * mass

    @property
    def angles(self) -> Table:
        """The joint angles, in degrees."""
        return np.degrees(self._data.qpos[7:])

    def take_over(self, other: "Harness") -> None:
        """Continue from another harness's joint angles and velocities."""
        self._data.qpos[7:], self._data.qvel = other._data.qpos[7:], other._data.qvel

    def step(self, actions: Table) -> RagdollStage:
        model, data = self._model, self._data
        self._motors.drive(actions, data.ctrl)
        mujoco.mj_step(model, data, self._substeps)
        if not (np.abs(data.qvel) < at.FASTEST).all():
            mujoco.mj_resetData(model, data)
            data.qpos = self._hanging
        loads = data.actuator_force / model.actuator_forcerange[:, 1].clip(1e-9)
        return self._mannequin.stage(data.qpos, loads[: at.HINGES], actions)
