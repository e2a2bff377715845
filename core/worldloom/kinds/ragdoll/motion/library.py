"""The motion-matching database: a pack's clips end to end, with the features of each frame."""

from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.motion.gaits import clip_frames
from worldloom.kinds.ragdoll.physics.model import kinematic_model
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.schema.motion import CLIP_MOVES, MotionClip


class MotionLibrary(NamedTuple):
    """Every clip's frames, and the links between them.

    Frame 0 is the standing pose. It plays under a command that has no clip, and earns no imitation reward.
    """

    frames: Table
    links: Table

    @property
    def standing_height(self) -> float:
        return float(self.frames[0, tables.HEIGHT])


def build_library(clips: list[MotionClip], body: BodyFile) -> MotionLibrary:
    clips = [MotionClip(name="rest", move="stand"), *clips]
    clip_poses = [clip_frames(clip, body) for clip in clips]
    lengths = [len(poses) for poses in clip_poses]
    links = np.zeros(sum(lengths), tables.FRAME_LINK)
    links["move"] = np.repeat([-1, *(CLIP_MOVES.index(clip.move) for clip in clips[1:])], lengths)
    links["following"] = np.concatenate(
        [np.roll(indices, -1) for indices in np.split(np.arange(len(links)), np.cumsum(lengths))]
    )
    return MotionLibrary(_with_features(np.concatenate(clip_poses), links["following"], kinematic_model(body)), links)


def _with_features(poses: Table, following: Table, model: mujoco.MjModel) -> Table:
    """Return whole frames, [frames, FRAME_SIZE], by running forward kinematics on each pose and differentiating."""

    def derivative(values: Table) -> Table:
        return (values[following] - values[np.argsort(following)]) / (2 * tables.DT)

    speed, clearance, lean = poses[:, :3].T
    batch = Batch(model, len(poses), 1)
    sensors, pose = batch.bind("sensordata"), batch.bind("qpos")
    pose[:, 3], pose[:, 5], pose[:, 7:] = np.cos(lean / 2), np.sin(lean / 2), poses[:, 3:].clip(*model.jnt_range[1:].T)
    batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
    soles = (
        sensors[:, tables.STUD_POSITIONS + 2 : tables.PILLAR_CONTACTS : 3].reshape(-1, 2, 4).min(2) - tables.STUD_RADIUS
    )
    height, landmarks = clearance - soles.min(1), sensors[:, tables.LANDMARK_POSITIONS : tables.LANDMARK_VELOCITIES]
    has_reference = np.arange(len(poses)) > 0
    columns = (
        pose[:, 7:],
        landmarks,
        derivative(landmarks),
        height,
        derivative(height),
        lean,
        speed,
        has_reference,
        soles + height[:, None],
    )
    return np.ascontiguousarray(np.column_stack([*columns, derivative(pose[:, 7:])]))
