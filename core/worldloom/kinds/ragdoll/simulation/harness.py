"""A body that hangs in the air on a spring, so that the editor can preview its actions one by one."""

from collections.abc import Mapping

import mujoco
import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.compiler.action_scales import ActionScale
from worldloom.kinds.ragdoll.physics.batch import silence_mujoco
from worldloom.kinds.ragdoll.physics.model import build_model
from worldloom.kinds.ragdoll.physics.motors import Motors
from worldloom.kinds.ragdoll.scene import RagdollScene
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.schema.task import Terrain
from worldloom.kinds.ragdoll.simulation.mannequin import Mannequin, frame_qpos

_LIFT = 0.15
"""The height at which the feet hang, as a fraction of the pelvis's standing height."""
_STIFFNESS, _DAMPING = 25.0, 5.0
"""The spring's constants, for each kilogram of the body."""


class Harness:
    """A MuJoCo simulation of one body that is suspended by its pelvis."""

    def __init__(self, body: BodyFile, action_scales: Mapping[str, ActionScale]) -> None:
        silence_mujoco()
        self._mannequin, self._motors = Mannequin(body), Motors(body, action_scales)
        self._model = model = build_model(body, action_scales, Terrain())
        self._data, self._substeps = mujoco.MjData(model), body.substeps
        rest, mass = self._mannequin.rest_frame, model.body_mass.sum()
        self._data.qpos = self._hanging = frame_qpos(rest, (0, 0, _LIFT * rest[tables.HEIGHT]))
        model.qpos_spring[:7] = self._hanging[:7]
        model.qpos_spring[2] -= model.opt.gravity[2] / _STIFFNESS
        model.jnt_stiffness[0], model.dof_damping[:6] = _STIFFNESS * mass, _DAMPING * mass

    @property
    def angles(self) -> Table:
        """The joint angles, in degrees."""
        return np.degrees(self._data.qpos[7:])

    def copy_motion(self, other: "Harness") -> None:
        """Continue from another harness's joint angles and velocities."""
        self._data.qpos[7:], self._data.qvel = other._data.qpos[7:], other._data.qvel

    def step(self, actions: Table) -> RagdollScene:
        model, data = self._model, self._data
        self._motors.write_controls(actions, data.ctrl)
        mujoco.mj_step(model, data, self._substeps)
        if not (np.abs(data.qvel) < tables.MAX_SPEED).all():
            mujoco.mj_resetData(model, data)
            data.qpos = self._hanging
        loads = data.actuator_force / model.actuator_forcerange[:, 1].clip(1e-9)
        return self._mannequin.scene(data.qpos, loads[: tables.JOINT_COUNT], actions)
