"""Turn a motion clip into frames. A procedural gait places the pelvis and feet, and solves for the legs' angles."""

import math

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll.physics.model import rest_angles
from worldloom.kinds.ragdoll.physics.shapes import HEEL_FRACTION
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.schema.motion import Leap, MotionClip, Stride
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ, JOINTS, SIDES
from worldloom.kinds.ragdoll.tables import GRAVITY
from worldloom.kinds.ragdoll.universe import FOOT_THICKNESS

_MAX_EXTENSION = 0.99
"""The furthest that a leg extends, as a fraction of its full length."""
_HEEL_RISE = 0.45
"""The heel's angle in radians at the end of a stance, at a metre a second or more."""


def clip_frames(clip: MotionClip, body: BodyFile) -> Table:
    """Return [frames, 3 + joints]: the speed, the lower foot's height, then the lean and joint angles in radians."""
    if clip.frames:
        frames = np.array([frame.split() for frame in clip.frames], float)
        frames[:, 2:] = np.radians(frames[:, 2:])
        return frames
    legs = _LegKinematics(body, math.radians(clip.lean))
    if clip.stride:
        frames = _stride_frames(clip.stride, legs, clip.sink)
    elif clip.leap:
        frames = _leap_frames(clip.leap, legs, clip.sink)
    else:
        frames = legs.two_footed_frames(np.array([-clip.sink]))
    for side in SIDES:
        frames[:, _column(f"{side}_elbow")] += math.radians(clip.elbow)
    return frames


def _column(joint: str) -> int:
    return 3 + JOINTS.index(joint)


class _LegKinematics:
    """Two-bone inverse kinematics of a leg, seen from the side. From the hip, x is forwards and depth is downwards."""

    def __init__(self, body: BodyFile, lean: float) -> None:
        bones, self._rest, self._lean = body.bones, rest_angles(body), lean
        self._thigh, self._shin = bones.upper_leg.length, bones.lower_leg.length
        self.max_length = _MAX_EXTENSION * (self._thigh + self._shin)
        self.toe, self.sole = (1 - HEEL_FRACTION) * bones.foot.length, FOOT_THICKNESS * bones.foot.width
        hip, knee = (math.radians(joint.rest) for joint in (body.joints.hip_pitch, body.joints.knee))
        self.rest_x = self._thigh * math.sin(hip) + self._shin * math.sin(hip - knee)
        self.rest_depth = self._thigh * math.cos(hip) + self._shin * math.cos(hip - knee)

    def rest_frames(self, count: int) -> Table:
        return np.tile([0, 0, self._lean, *self._rest], (count, 1))

    def two_footed_frames(self, rise: Table) -> Table:
        """Return frames with both feet flat, and the pelvis `rise` higher than when standing."""
        frames = self.rest_frames(len(rise))
        for side in SIDES:
            self.place_ankle(frames, side, self.rest_x + self.lean_offset + 0 * rise, self.rest_depth + rise, 0 * rise)
        return frames

    @property
    def lean_offset(self) -> float:
        """How far the pelvis shifts back from the feet to balance its lean."""
        return 0.2 * self.rest_depth * math.sin(self._lean)

    def place_ankle(self, frames: Table, side: str, x: Table, depth: Table, heel: Table) -> None:
        """Set a leg's joint angles so that its ankle is at (x, depth), with the heel raised by the angle `heel`."""
        thigh, shin = self._thigh, self._shin
        span = np.hypot(x, depth).clip(abs(thigh - shin) + 0.01, self.max_length)
        knee = np.arccos(((span**2 - thigh**2 - shin**2) / (2 * thigh * shin)).clip(-1, 1))
        hip = np.arctan2(x, depth) + np.arctan2(shin * np.sin(knee), thigh + shin * np.cos(knee))
        for joint, angle in (("hip_pitch", hip + self._lean), ("knee", knee), ("ankle_pitch", knee - hip - heel)):
            frames[:, _column(f"{side}_{joint}")] = angle


def _stride_frames(stride: Stride, legs: _LegKinematics, sink: float) -> Table:
    count, stance = round(stride.period * CONTROL_HZ), stride.stance
    phase, period = np.arange(count) / count, count / CONTROL_HZ
    stance_length = stride.speed * period * stance
    frames = legs.rest_frames(count)
    frames[:, 0] = stride.speed
    depth = _pelvis_height(
        phase % 0.5,
        stance,
        period,
        legs.rest_depth - sink,
        math.sqrt(max(legs.max_length**2 - (0.45 * stance_length) ** 2, 0.01)),
    )
    lifts = []
    for side, leg_phase in zip(SIDES, (phase, (phase + 0.5) % 1), strict=True):
        stance_progress, swing_progress = (
            (leg_phase / stance).clip(0, 1),
            ((leg_phase - stance) / (1 - stance)).clip(0, 1),
        )
        x = (
            stance_length * (0.45 - stance_progress + swing_progress**2 * (3 - 2 * swing_progress))
            + legs.rest_x
            + legs.lean_offset
        )
        heel = (
            _HEEL_RISE
            * min(stride.speed, 1)
            * (2.5 * stance_progress - 1.5).clip(0) ** 2
            * (1 - 1.5 * swing_progress).clip(0)
        )
        lifts.append(lift := stride.lift * np.sin(np.pi * swing_progress))
        ankle = legs.toe * np.sin(heel) + legs.sole * (np.cos(heel) - 1) + lift
        legs.place_ankle(
            frames, side, x + legs.toe * (1 - np.cos(heel)) + legs.sole * np.sin(heel), depth - ankle, heel
        )
        frames[:, _column(f"{side}_shoulder")] -= math.radians(stride.arm_swing) * np.cos(2 * np.pi * leg_phase)
        for roll in ("hip_roll", "ankle_roll"):  # The faster it goes, the nearer to one line its feet land.
            frames[:, _column(f"{side}_{roll}")] *= max(0, 1 - stride.speed)
    frames[:, 1] = np.min(lifts, 0)
    return frames


def _pelvis_height(phase: Table, stance: float, period: float, highest: float, at_footfall: float) -> Table:
    """Return the pelvis's height above the ankles over a step. A walk vaults over the leg; a run bounces and flies."""
    at_footfall = min(at_footfall, highest)
    if stance >= 0.5:
        return highest - (highest - at_footfall) * (1 + np.cos(4 * np.pi * (phase - (stance - 0.5) / 2))) / 2
    flight, flown = (0.5 - stance) * period, (phase - stance) * period
    bounce = GRAVITY * flight / 2 * stance * period / np.pi * np.sin(np.pi * phase / stance)
    return at_footfall + np.where(phase < stance, -bounce, GRAVITY * flown * (flight - flown) / 2)


def _leap_frames(leap: Leap, legs: _LegKinematics, sink: float) -> Table:
    """Return the frames of a jump: rest, dip, push and rise, and then the same backwards."""
    speed = math.sqrt(2 * GRAVITY * leap.height)
    climb, push, dip = speed / GRAVITY, 2 * leap.dip / speed, 0.8 * math.sqrt(leap.dip)
    count = round((2 * (climb + push + dip) + leap.rest) * CONTROL_HZ)
    from_peak = np.abs(np.arange(count) - count / 2) / CONTROL_HZ
    grounded = from_peak - climb
    rise = np.where(
        grounded < push,
        -leap.dip * (1 - (1 - grounded.clip(0) / push) ** 2),
        -leap.dip * (1 + np.cos(np.pi * ((grounded - push) / dip).clip(0, 1))) / 2,
    )
    frames = legs.two_footed_frames(rise - sink)
    frames[:, 1] = (leap.height - GRAVITY * from_peak**2 / 2).clip(0)
    frames[:, _column("waist_pitch")] -= 2 * rise
    return frames
