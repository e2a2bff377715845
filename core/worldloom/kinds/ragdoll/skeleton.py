"""The ragdoll's skeleton: its bones, its joints and their hierarchy. x is forwards, y to its left and z up."""

from typing import NamedTuple

CONTROL_HZ = 30
"""Control steps, and frames of a clip, in a second."""
SIDES = ("left", "right")


def _paired(*names: str) -> list[str]:
    return [f"{side}_{name}" for name in names for side in SIDES]


BONES = (
    *("pelvis", "spine", "head"),
    *_paired("upper_arm", "lower_arm", "upper_leg", "lower_leg", "hand", "foot", "shoulder"),
)
"""The names of the bones, in the order of the `bone_impulses` actions."""

PARENTS = {
    "spine": "pelvis",
    "head": "spine",
    "shoulder": "spine",
    "upper_arm": "shoulder",
    "lower_arm": "upper_arm",
    "hand": "lower_arm",
    "upper_leg": "pelvis",
    "lower_leg": "upper_leg",
    "foot": "lower_leg",
}


class Hinge(NamedTuple):
    """The bone that a joint turns, and its axis of rotation."""

    bone: str
    axis: tuple[int, int, int]
    """The axis on the left side. On the right it is mirrored, so that equal angles make a symmetrical pose."""


HINGES = {
    "waist_pitch": Hinge("spine", (0, 1, 0)),
    "waist_roll": Hinge("spine", (1, 0, 0)),
    "shoulder": Hinge("upper_arm", (0, -1, 0)),
    "elbow": Hinge("lower_arm", (0, -1, 0)),
    "hip_pitch": Hinge("upper_leg", (0, -1, 0)),
    "hip_roll": Hinge("upper_leg", (1, 0, 0)),
    "hip_yaw": Hinge("upper_leg", (0, 0, 1)),
    "knee": Hinge("lower_leg", (0, 1, 0)),
    "ankle_pitch": Hinge("foot", (0, -1, 0)),
    "ankle_roll": Hinge("foot", (1, 0, 0)),
}
_NAMES = list(HINGES)
JOINTS = (*_NAMES[:2], *(f"{side}_{name}" for limb in (_NAMES[2:4], _NAMES[4:]) for side in SIDES for name in limb))
"""The names of the joints, in the order of the `joint_targets` actions, which is also the simulator's."""


def side_of(name: str) -> str:
    """Return "left" or "right" for a bone or joint, or "" for one in the middle."""
    return next((side for side in SIDES if name.startswith(f"{side}_")), "")


def without_side(name: str) -> str:
    return name.removeprefix(f"{side_of(name)}_")


def with_side(part: str, side: str) -> str:
    """Return the full name of a bone on a side. A bone that is not one of a pair keeps its name."""
    return part if part in BONES else f"{side}_{part}"


def bone_of(joint: str) -> str:
    """Return the bone that a joint turns."""
    return with_side(HINGES[without_side(joint)].bone, side_of(joint))


def parent_of(bone: str) -> str | None:
    return None if bone == "pelvis" else with_side(PARENTS[without_side(bone)], side_of(bone))


def mirror_name(name: str) -> str:
    """Swap "left" and "right" everywhere in a name."""
    return name.replace("left", "\0").replace("right", "left").replace("\0", "right")
