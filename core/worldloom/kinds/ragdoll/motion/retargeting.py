"""Retarget motion capture to the ragdoll. Only joint positions are used, so any axes, units and rest pose will do."""

import math
import re
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.kinds.ragdoll.motion.bvh import BvhJoint, MotionCapture
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.schema.motion import FRAME_COLUMNS, MAX_FRAMES
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ, SIDES

Array = NDArray[np.float64]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_END_EFFECTOR_WORDS = {"foot": {"foot", "ankle"}, "hand": {"hand", "wrist"}}
_HELPER_BONE_WORDS = {"roll", "twist", "ik"}
_MAX_LIMB_BONES = 12
"""The most bones between a limb's root and its hand or foot."""
_SAMPLED_FRAMES = 100
_CROOKEDNESS_WEIGHT = 4
_PELVIS_LEAN_FRACTION = 0.4
"""The fraction of the trunk's lean that goes to the pelvis. The waist has the rest."""
_CONTACT_HEIGHT = 0.03
"""The height in metres up to which a foot counts as on the floor."""
_MAX_TRIM_FRAMES = 2 * CONTROL_HZ
"""The most frames that are cut from each end to make a loop."""


class _Limb(NamedTuple):
    """The trajectories of a limb's joints, [frames, 3] each."""

    root: Array
    middle: Array
    end: Array
    tip: Array | None


def retarget(capture: MotionCapture, body: BodyFile) -> list[str]:
    """Return the `frames` of a looping clip that imitates the capture with this body."""
    last = (len(capture.motion) - 1) * capture.frame_seconds
    if last * CONTROL_HZ >= MAX_FRAMES:
        raise WorldloomError(
            f"it lasts {last:,.0f} s, and the clips of a pack have room for {MAX_FRAMES // CONTROL_HZ} s"
        )
    times, source_times = (
        np.arange(round(last * CONTROL_HZ) + 1) / CONTROL_HZ,
        np.arange(len(capture.motion)) * capture.frame_seconds,
    )

    def trajectory(joint: BvhJoint) -> Array:
        return np.transpose([np.interp(times, source_times, along) for along in capture.trajectory(joint).T])

    def limb(side: str, end: str) -> _Limb:
        root, middle, last, tip = _limb_joints(capture, side, end)
        return _Limb(trajectory(root), trajectory(middle), trajectory(last), trajectory(tip) if tip else None)

    columns = _frame_columns([limb(side, "foot") for side in SIDES], [limb(side, "hand") for side in SIDES], body)
    frames = _make_loop(np.column_stack([columns[name] for name in FRAME_COLUMNS]))
    frames[:, 2:] = np.degrees(frames[:, 2:])
    return [" ".join(f"{value:z.{3 if column < 2 else 1}f}" for column, value in enumerate(frame)) for frame in frames]


def _name_words(joint: BvhJoint) -> set[str]:
    """Split a joint's name into words: left and foot for LeftFoot, lFoot, foot.L, lfoot or "Bip01 L Foot"."""
    words = {word.lower() for word in _WORD.findall(joint.name)}
    joined = (re.fullmatch(r"(l|r|left|right)(foot|ankle|hand|wrist)", word) for word in words)
    return words | {part for found in joined if found for part in found.groups()}


def _limb_joints(capture: MotionCapture, side: str, end: str) -> tuple[BvhJoint, BvhJoint, BvhJoint, BvhJoint | None]:
    """Return a limb's root, middle, end and tip. The end is found by name, and the others by the limb's shape."""
    last = _end_effector(capture, side, end)
    shared = {id(joint) for other in SIDES if other != side for joint in _ancestors(_end_effector(capture, other, end))}
    own = [joint for joint in _ancestors(last) if id(joint) not in shared][:_MAX_LIMB_BONES]
    if len(own) < 2:
        raise WorldloomError(f'"{last.name}" needs two joints of its own above it, to make a limb that can bend')
    sample = replace(capture, motion=capture.motion[:: len(capture.motion) // _SAMPLED_FRAMES + 1])
    trajectories = np.array([sample.trajectory(joint) for joint in (last, *own)])
    middle, root = max(combinations(range(1, len(trajectories)), 2), key=lambda pair: _limb_score(trajectories, *pair))
    return own[root - 1], own[middle - 1], last, _tip(capture, last)


def _end_effector(capture: MotionCapture, side: str, end: str) -> BvhJoint:
    for joint in capture.joints:
        words = _name_words(joint)
        if (
            words & {side, side[0]}
            and words & _END_EFFECTOR_WORDS[end]
            and not words & _HELPER_BONE_WORDS
            and len(_ancestors(joint)) >= 2
        ):
            return joint
    raise WorldloomError(
        f"no joint of it is named as a {side} {' or '.join(sorted(_END_EFFECTOR_WORDS[end], reverse=True))}"
    )


def _ancestors(joint: BvhJoint) -> list[BvhJoint]:
    """Return a joint's ancestors, nearest first, without helper bones such as those that twist the skin."""
    ancestors, link = [], joint.parent
    while link:
        ancestors += [] if _name_words(link) & _HELPER_BONE_WORDS else [link]
        link = link.parent
    return ancestors


def _limb_score(trajectories: Array, middle: int, root: int) -> float:
    """Score how well a middle and a root joint make a limb: two long, straight segments of about equal length.

    `trajectories` [joints, frames, 3] begins at the limb's end. A collarbone or a side of the pelvis would add a little
    length to the upper segment, but makes it crooked.
    """
    lengths, crookedness = [], 0.0
    for joints in (trajectories[: middle + 1], trajectories[middle : root + 1]):
        chord = joints[-1] - joints[0]
        lengths.append(max(float(np.median(np.linalg.norm(chord, axis=-1))), 1e-9))
        sideways = np.linalg.norm(np.cross(joints - joints[0], _unit(chord)), axis=-1)
        crookedness = max(crookedness, sideways.max() / lengths[-1])
    return float(np.log(sum(lengths) * min(lengths) / max(lengths)) - _CROOKEDNESS_WEIGHT * crookedness)


def _tip(capture: MotionCapture, end: BvhJoint) -> BvhJoint | None:
    """Return the farthest child of a limb's end, such as the toes and not the heel. Zero-length bones are skipped."""
    coincident, following = {id(end)}, []
    for joint in capture.joints:
        if id(joint.parent) in coincident and any(joint.offset):
            following.append(joint)
        elif id(joint.parent) in coincident:
            coincident.add(id(joint))
    return max(following, key=lambda joint: math.hypot(*joint.offset), default=None)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def _frame_columns(legs: list[_Limb], arms: list[_Limb], body: BodyFile) -> dict[str, Array]:
    """Return each of `FRAME_COLUMNS` over time, with angles in radians."""
    hips, shoulders = ((left.root + right.root) / 2 for left, right in (legs, arms))
    tall = (shoulders - legs[0].end).mean(0)
    up = np.sign(tall) * (np.arange(3) == np.abs(tall).argmax())
    forwards = _unit(np.cross(legs[0].root - legs[1].root, up))
    axes = np.stack([forwards, np.cross(up, forwards), np.broadcast_to(up, forwards.shape)], 1)
    source_leg = np.median(sum(np.linalg.norm(legs[0].middle - other, axis=1) for other in (legs[0].root, legs[0].end)))
    if source_leg < 1e-6 or not forwards.any():
        raise WorldloomError("its legs have no length, or begin at one point")
    scale = (body.bones.upper_leg.length + body.bones.lower_leg.length) / source_leg

    def direction(start: Array, end: Array) -> Array:
        """Return the unit vector from `start` to `end`, [3, frames]: forwards, to the left and upwards."""
        return np.einsum("fij,fj->if", axes, _unit(end - start))

    def bend(limb: _Limb) -> Array:
        return np.arccos((direction(limb.root, limb.middle) * direction(limb.middle, limb.end)).sum(0).clip(-1, 1))

    trunk = direction(hips, shoulders)
    pitch = np.arctan2(trunk[0], trunk[2])
    lean, lifts = _PELVIS_LEAN_FRACTION * pitch, []
    velocity = np.gradient(hips, axis=0) * CONTROL_HZ if len(hips) > 1 else 0 * hips
    columns = {"speed": scale * (velocity * forwards).sum(1), "lean": lean, "waist_pitch": pitch - lean}
    columns["waist_roll"] = -np.arcsin(trunk[1].clip(-1, 1))
    for side, outward, leg, arm in zip(SIDES, (1, -1), legs, arms, strict=True):
        thigh, upper_arm, knee = direction(leg.root, leg.middle), direction(arm.root, arm.middle), bend(leg)
        swing, roll = np.arctan2(thigh[0], -thigh[2]), outward * np.arcsin(thigh[1].clip(-1, 1))
        heights = [trajectory @ up for trajectory in (leg.end, leg.tip) if trajectory is not None]
        raised = [scale * (height - np.quantile(height, 0.1)) for height in heights]
        foot = np.outer((1, 0, 0), np.ones(len(knee))) if leg.tip is None else direction(leg.end, leg.tip)
        toes_up = np.arctan2(foot[2], foot[0])
        toes_up -= np.median(toes_up[raised[0] <= _CONTACT_HEIGHT])
        angles = {
            "shoulder": np.arctan2(upper_arm[0], np.abs(upper_arm[1]) - upper_arm[2]) + pitch,
            "elbow": bend(arm),
            "hip_pitch": swing + lean,
            "hip_roll": roll,
            "hip_yaw": outward * np.arcsin(foot[1].clip(-1, 1)),
            "knee": knee,
            "ankle_pitch": toes_up - swing + knee,
            "ankle_roll": -roll,
        }
        for joint, angle in angles.items():
            columns[f"{side}_{joint}"] = angle.clip(*np.radians(getattr(body.joints, joint).limits))
        lifts += raised
    clearance = np.min(lifts, 0)
    return columns | {
        "clearance": np.where(clearance > _CONTACT_HEIGHT, clearance, 0).clip(0, 10),
        "speed": columns["speed"].clip(-20, 20),
    }


def _make_loop(frames: Array) -> Array:
    """Trim a clip to a loop between the most similar frames near its two ends, and spread the remaining gap evenly."""
    trim = min(len(frames) // 3, _MAX_TRIM_FRAMES)
    if trim < 2:
        return frames
    states = np.hstack([frames[:, 2:], 3 * np.gradient(frames[:, 2:], axis=0)])
    gaps = np.square(states[:trim, None] - states[-trim:]).sum(2)
    first, last = np.unravel_index(gaps.argmin(), gaps.shape) + np.array([0, len(frames) - trim])
    loop = frames[first:last].copy()
    loop[:, 2:] -= np.outer(np.arange(len(loop)) / len(loop), frames[last, 2:] - frames[first, 2:])
    return loop
