"""Retarget motion capture to the ragdoll. Only joint positions are used, so any axes, units and rest pose will do."""

import math
import re
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe.ragdoll.bvh import Capture, Joint
from worldloom.universe.ragdoll.skeleton import RATE, SIDES
from worldloom.universe.schema.body import BodyFile
from worldloom.universe.schema.motion import FRAME_COLUMNS, MOST_FRAMES

Array = NDArray[np.float64]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ENDS = {"foot": {"foot", "ankle"}, "hand": {"hand", "wrist"}}
_HELPERS = {"roll", "twist", "ik"}
_MOST_BONES = 12
"""The most bones between a limb's root and its hand or foot."""
_SAMPLED_FRAMES = 100
_CROOKEDNESS_WEIGHT = 4
_PELVIS_SHARE = 0.4
"""The fraction of the trunk's lean that goes to the pelvis. The waist has the rest."""
_GRAZE = 0.03
"""The height in metres up to which a foot counts as on the floor."""
_LOOSE_ENDS = 2 * RATE
"""The most frames that are cut from each end to make a loop."""


class _Limb(NamedTuple):
    """The trajectories of a limb's joints, [frames, 3] each."""

    root: Array
    middle: Array
    end: Array
    tip: Array | None


def retargeted(capture: Capture, body: BodyFile) -> list[str]:
    """Return the `frames` of a looping clip that imitates the capture with this body."""
    last = (len(capture.motion) - 1) * capture.frame_seconds
    if last * RATE >= MOST_FRAMES:
        raise WorldloomError(f"it lasts {last:,.0f} s, and the clips of a pack have room for {MOST_FRAMES // RATE} s")
    times, known = np.arange(round(last * RATE) + 1) / RATE, np.arange(len(capture.motion)) * capture.frame_seconds

    def path(joint: Joint) -> Array:
        return np.transpose([np.interp(times, known, along) for along in capture.path_of(joint).T])

    def limb(side: str, end: str) -> _Limb:
        root, middle, last, tip = _chain(capture, side, end)
        return _Limb(path(root), path(middle), path(last), path(tip) if tip else None)

    columns = _columns([limb(side, "foot") for side in SIDES], [limb(side, "hand") for side in SIDES], body)
    frames = _looped(np.column_stack([columns[name] for name in FRAME_COLUMNS]))
    frames[:, 2:] = np.degrees(frames[:, 2:])
    return [" ".join(f"{value:z.{3 if column < 2 else 1}f}" for column, value in enumerate(frame)) for frame in frames]


def _words(joint: Joint) -> set[str]:
    """Split a joint's name into words: left and foot for LeftFoot, lFoot, foot.L, lfoot or "Bip01 L Foot"."""
    words = {word.lower() for word in _WORD.findall(joint.name)}
    joined = (re.fullmatch(r"(l|r|left|right)(foot|ankle|hand|wrist)", word) for word in words)
    return words | {part for found in joined if found for part in found.groups()}


def _chain(capture: Capture, side: str, end: str) -> tuple[Joint, Joint, Joint, Joint | None]:
    """Return a limb's root, middle, end and tip. The end is found by name, and the others by the limb's shape."""
    last = _end_of_limb(capture, side, end)
    shared = {id(joint) for other in SIDES if other != side for joint in _above(_end_of_limb(capture, other, end))}
    own = [joint for joint in _above(last) if id(joint) not in shared][:_MOST_BONES]
    if len(own) < 2:
        raise WorldloomError(f'"{last.name}" needs two joints of its own above it, to make a limb that can bend')
    sample = replace(capture, motion=capture.motion[:: len(capture.motion) // _SAMPLED_FRAMES + 1])
    paths = np.array([sample.path_of(joint) for joint in (last, *own)])
    middle, root = max(combinations(range(1, len(paths)), 2), key=lambda pair: _likeness_to_limb(paths, *pair))
    return own[root - 1], own[middle - 1], last, _tip(capture, last)


def _end_of_limb(capture: Capture, side: str, end: str) -> Joint:
    for joint in capture.joints:
        words = _words(joint)
        if words & {side, side[0]} and words & _ENDS[end] and not words & _HELPERS and len(_above(joint)) >= 2:
            return joint
    raise WorldloomError(f"no joint of it is named as a {side} {' or '.join(sorted(_ENDS[end], reverse=True))}")


def _above(joint: Joint) -> list[Joint]:
    """Return a joint's ancestors, nearest first, without helper bones such as those that twist the skin."""
    above, link = [], joint.parent
    while link:
        above += [] if _words(link) & _HELPERS else [link]
        link = link.parent
    return above


def _likeness_to_limb(paths: Array, middle: int, root: int) -> float:
    """Score how well a middle and a root joint make a limb: two long, straight segments of about equal length.

    `trajectories` [joints, frames, 3] begins at the limb's end. A collarbone or a side of the pelvis would add a little
    length to the upper segment, but makes it crooked.
    """
    lengths, crookedness = [], 0.0
    for joints in (paths[: middle + 1], paths[middle : root + 1]):
        chord = joints[-1] - joints[0]
        lengths.append(max(float(np.median(np.linalg.norm(chord, axis=-1))), 1e-9))
        sideways = np.linalg.norm(np.cross(joints - joints[0], _unit(chord)), axis=-1)
        crookedness = max(crookedness, sideways.max() / lengths[-1])
    return float(np.log(sum(lengths) * min(lengths) / max(lengths)) - _CROOKEDNESS_WEIGHT * crookedness)


def _tip(capture: Capture, end: Joint) -> Joint | None:
    """Return the farthest child of a limb's end, such as the toes and not the heel. Zero-length bones are skipped."""
    places, following = {id(end)}, []
    for joint in capture.joints:
        if id(joint.parent) in places and any(joint.offset):
            following.append(joint)
        elif id(joint.parent) in places:
            places.add(id(joint))
    return max(following, key=lambda joint: math.hypot(*joint.offset), default=None)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def _columns(legs: list[_Limb], arms: list[_Limb], body: BodyFile) -> dict[str, Array]:
    """Return each of `FRAME_COLUMNS` over time, with angles in radians."""
    hips, shoulders = ((left.root + right.root) / 2 for left, right in (legs, arms))
    tall = (shoulders - legs[0].end).mean(0)
    up = np.sign(tall) * (np.arange(3) == np.abs(tall).argmax())
    forwards = _unit(np.cross(legs[0].root - legs[1].root, up))
    axes = np.stack([forwards, np.cross(up, forwards), np.broadcast_to(up, forwards.shape)], 1)
    own_leg = np.median(sum(np.linalg.norm(legs[0].middle - other, axis=1) for other in (legs[0].root, legs[0].end)))
    if own_leg < 1e-6 or not forwards.any():
        raise WorldloomError("its legs have no length, or begin at one point")
    scale = (body.bones.upper_leg.length + body.bones.lower_leg.length) / own_leg

    def way(start: Array, end: Array) -> Array:
        """Return the unit vector from `start` to `end`, [3, frames]: forwards, to the left and upwards."""
        return np.einsum("fij,fj->if", axes, _unit(end - start))

    def bend(limb: _Limb) -> Array:
        return np.arccos((way(limb.root, limb.middle) * way(limb.middle, limb.end)).sum(0).clip(-1, 1))

    trunk = way(hips, shoulders)
    pitch = np.arctan2(trunk[0], trunk[2])
    lean, lifts = _PELVIS_SHARE * pitch, []
    velocity = np.gradient(hips, axis=0) * RATE if len(hips) > 1 else 0 * hips
    columns = {"speed": scale * (velocity * forwards).sum(1), "lean": lean, "waist_pitch": pitch - lean}
    columns["waist_roll"] = -np.arcsin(trunk[1].clip(-1, 1))
    for side, out, leg, arm in zip(SIDES, (1, -1), legs, arms, strict=True):
        thigh, upper_arm, knee = way(leg.root, leg.middle), way(arm.root, arm.middle), bend(leg)
        swing, roll = np.arctan2(thigh[0], -thigh[2]), out * np.arcsin(thigh[1].clip(-1, 1))
        heights = [path @ up for path in (leg.end, leg.tip) if path is not None]
        raised = [scale * (height - np.quantile(height, 0.1)) for height in heights]
        foot = np.outer((1, 0, 0), np.ones(len(knee))) if leg.tip is None else way(leg.end, leg.tip)
        toes_up = np.arctan2(foot[2], foot[0])
        toes_up -= np.median(toes_up[raised[0] <= _GRAZE])
        angles = {
            "shoulder": np.arctan2(upper_arm[0], np.abs(upper_arm[1]) - upper_arm[2]) + pitch,
            "elbow": bend(arm),
            "hip_pitch": swing + lean,
            "hip_roll": roll,
            "hip_yaw": out * np.arcsin(foot[1].clip(-1, 1)),
            "knee": knee,
            "ankle_pitch": toes_up - swing + knee,
            "ankle_roll": -roll,
        }
        for joint, angle in angles.items():
            columns[f"{side}_{joint}"] = angle.clip(*np.radians(getattr(body.joints, joint).limits))
        lifts += raised
    clearance = np.min(lifts, 0)
    return columns | {
        "clearance": np.where(clearance > _GRAZE, clearance, 0).clip(0, 10),
        "speed": columns["speed"].clip(-20, 20),
    }


def _looped(frames: Array) -> Array:
    """Trim a clip to a loop between the most similar frames near its two ends, and spread the remaining gap evenly."""
    loose = min(len(frames) // 3, _LOOSE_ENDS)
    if loose < 2:
        return frames
    states = np.hstack([frames[:, 2:], 3 * np.gradient(frames[:, 2:], axis=0)])
    gaps = np.square(states[:loose, None] - states[-loose:]).sum(2)
    first, last = np.unravel_index(gaps.argmin(), gaps.shape) + np.array([0, len(frames) - loose])
    loop = frames[first:last].copy()
    loop[:, 2:] -= np.outer(np.arange(len(loop)) / len(loop), frames[last, 2:] - frames[first, 2:])
    return loop
