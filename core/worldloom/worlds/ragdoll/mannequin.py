"""Pose a body by forward kinematics, for drawing."""

import mujoco
import numpy as np

from worldloom.universe.ragdoll.skeleton import BONES, JOINTS, bone_of
from worldloom.universe.schema.body import BodyFile
from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.build import parts_of
from worldloom.worlds.ragdoll.library import library_of
from worldloom.worlds.ragdoll.model import bare_model
from worldloom.worlds.scene import Limb, Numbers, RagdollStage

_DRIVEN = np.array([BONES.index(bone_of(joint)) for joint in JOINTS])


class Mannequin:
    """A body without dynamics. `qpos` is MuJoCo's: the pelvis's position and quaternion, then the joint angles."""

    def __init__(self, body: BodyFile) -> None:
        self.rest = library_of([], body).frames[0]
        """The standing pose, as a frame of a clip."""
        self._color, self._model = body.color, bare_model(body)
        self._data = mujoco.MjData(self._model)
        self._bodies = [self._model.body(name).id for name in BONES]
        self._limbs = tuple(
            Limb(name, part.start, part.end, part.radius) for name, part in parts_of(body.bones).items()
        )

    def pose(self, posture: Table) -> Table:
        """Return each bone's rotation matrix and position, [bones, 3, 4]."""
        data = self._data
        data.qpos = posture
        mujoco.mj_kinematics(self._model, data)
        return np.concatenate([data.xmat.reshape(-1, 3, 3), data.xpos[..., None]], 2)[self._bodies]

    def stage(self, posture: Table, loads: Table | None = None, actions: Table | None = None) -> RagdollStage:
        """Return the scene of the posed body on a bare floor.

        `loads` holds the fraction of each motor's strength in use. `actions` may be the joints' or the bones'.
        """
        pose, data = self.pose(posture), self._data
        mujoco.mj_comPos(self._model, data)
        signals = np.zeros(len(BONES))
        if actions is not None:
            np.maximum.at(signals, _DRIVEN if len(actions) == len(JOINTS) else range(len(BONES)), np.abs(actions))
        twists = data.xaxis[1:] * (0 if loads is None else loads[:, None])
        return RagdollStage(
            limbs=self._limbs,
            color=self._color,
            stature=float(self.rest[at.HEIGHT]),
            pose=Numbers.of(pose),
            centre=tuple(data.subtree_com[self._bodies[0]].tolist()),
            torques=Numbers.of(np.stack([data.xanchor[1:], twists], 1)),
            signals=Numbers.of(signals),
        )


def posture_of(frame: Table, place: tuple[float, float, float] = (0, 0, 0), heading: float = 0) -> Table:
    """Return MuJoCo's `qpos` for a clip's frame, above a position on the ground."""
    rotation = np.zeros(4)
    mujoco.mju_euler2Quat(rotation, np.array([heading, frame[at.LEAN], 0]), "zyx")
    return np.concatenate([np.add(place, (0, 0, frame[at.HEIGHT])), rotation, frame[: at.HINGES]])
