"""Pose a body by forward kinematics, for drawing."""

import mujoco
import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.motion.library import build_library
from worldloom.kinds.ragdoll.physics.model import kinematic_model
from worldloom.kinds.ragdoll.physics.shapes import bone_shapes
from worldloom.kinds.ragdoll.scene import Limb, RagdollScene
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.skeleton import BONES, JOINTS, bone_of
from worldloom.worlds.scene import FrozenArray

_BONE_OF_JOINT = np.array([BONES.index(bone_of(joint)) for joint in JOINTS])


class Mannequin:
    """A body without dynamics. `qpos` is MuJoCo's: the pelvis's position and quaternion, then the joint angles."""

    def __init__(self, body: BodyFile) -> None:
        self.rest_frame = build_library([], body).frames[0]
        """The standing pose, as a frame of a clip."""
        self._color, self._model = body.color, kinematic_model(body)
        self._data = mujoco.MjData(self._model)
        self._bodies = [self._model.body(name).id for name in BONES]
        self._limbs = tuple(
            Limb(name, shape.start, shape.end, shape.radius) for name, shape in bone_shapes(body.bones).items()
        )

    def pose(self, qpos: Table) -> Table:
        """Return each bone's rotation matrix and position, [bones, 3, 4]."""
        data = self._data
        data.qpos = qpos
        mujoco.mj_kinematics(self._model, data)
        return np.concatenate([data.xmat.reshape(-1, 3, 3), data.xpos[..., None]], 2)[self._bodies]

    def scene(self, qpos: Table, loads: Table | None = None, actions: Table | None = None) -> RagdollScene:
        """Return the scene of the posed body on a bare floor.

        `loads` holds the fraction of each motor's strength in use. `actions` may be the joints' or the bones'.
        """
        pose, data = self.pose(qpos), self._data
        mujoco.mj_comPos(self._model, data)
        magnitudes = np.zeros(len(BONES))
        if actions is not None:
            np.maximum.at(
                magnitudes, _BONE_OF_JOINT if len(actions) == len(JOINTS) else range(len(BONES)), np.abs(actions)
            )
        torque_vectors = data.xaxis[1:] * (0 if loads is None else loads[:, None])
        return RagdollScene(
            limbs=self._limbs,
            color=self._color,
            standing_height=float(self.rest_frame[tables.HEIGHT]),
            pose=FrozenArray.of(pose),
            centre_of_mass=tuple(data.subtree_com[self._bodies[0]].tolist()),
            torques=FrozenArray.of(np.stack([data.xanchor[1:], torque_vectors], 1)),
            action_magnitudes=FrozenArray.of(magnitudes),
        )


def frame_qpos(frame: Table, position: tuple[float, float, float] = (0, 0, 0), heading: float = 0) -> Table:
    """Return MuJoCo's `qpos` for a clip's frame, above a position on the ground."""
    rotation = np.zeros(4)
    mujoco.mju_euler2Quat(rotation, np.array([heading, frame[tables.LEAN], 0]), "zyx")
    return np.concatenate([np.add(position, (0, 0, frame[tables.HEIGHT])), rotation, frame[: tables.JOINT_COUNT]])
