"""The motion-matching database: a pack's clips end to end, with the features of each frame."""

from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch

from worldloom.universe.schema.body import BodyFile
from worldloom.universe.schema.motion import PURPOSES, MotionClip
from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.gaits import frames_of
from worldloom.worlds.ragdoll.model import bare_model


class Library(NamedTuple):
    """Every clip's frames, and the links between them.

    Frame 0 is the standing pose. It plays under a command that has no clip, and earns no imitation reward.
    """

    frames: Table
    links: Table

    @property
    def standing_height(self) -> float:
        return float(self.frames[0, at.HEIGHT])


def library_of(clips: list[MotionClip], body: BodyFile) -> Library:
    clips = [MotionClip(name="rest", move="stand"), *clips]
    reels = [frames_of(clip, body) for clip in clips]
    lengths = [len(reel) for reel in reels]
    links = np.zeros(sum(lengths), at.LINK)
    links["move"] = np.repeat([-1, *(PURPOSES.index(clip.move) for clip in clips[1:])], lengths)
    links["following"] = np.concatenate(
        [np.roll(own, -1) for own in np.split(np.arange(len(links)), np.cumsum(lengths))]
    )
    return Library(_surveyed(np.concatenate(reels), links["following"], bare_model(body)), links)


def _surveyed(poses: Table, following: Table, model: mujoco.MjModel) -> Table:
    """Return whole frames, [frames, FRAME_SIZE], by running forward kinematics on each pose and differentiating."""

    def rate(values: Table) -> Table:
        return (values[following] - values[np.argsort(following)]) / (2 * at.DT)

    pace, clearance, lean = poses[:, :3].T
    batch = Batch(model, len(poses), 1)
    sensors, pose = batch.bind("sensordata"), batch.bind("qpos")
    pose[:, 3], pose[:, 5], pose[:, 7:] = np.cos(lean / 2), np.sin(lean / 2), poses[:, 3:].clip(*model.jnt_range[1:].T)
    batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
    soles = sensors[:, at.STUDS + 2 : at.TOUCHES : 3].reshape(-1, 2, 4).min(2) - at.STUD
    height, marks = clearance - soles.min(1), sensors[:, at.MARKS : at.MARK_VELOCITIES]
    taught = np.arange(len(poses)) > 0
    columns = (pose[:, 7:], marks, rate(marks), height, rate(height), lean, pace, taught, soles + height[:, None])
    return np.ascontiguousarray(np.column_stack([*columns, rate(pose[:, 7:])]))
