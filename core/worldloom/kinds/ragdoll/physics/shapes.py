"""The shape of each of a body's bones, and where it attaches to its parent."""

from typing import NamedTuple

from worldloom.kinds.ragdoll.scene import Vector
from worldloom.kinds.ragdoll.schema.body import Bones
from worldloom.kinds.ragdoll.skeleton import BONES, side_of, without_side
from worldloom.kinds.ragdoll.universe import FOOT_THICKNESS

HEEL_FRACTION = 0.36
"""The fraction of a foot's length that lies behind its ankle."""


class BoneShape(NamedTuple):
    """A capsule or a box in the bone's own frame, whose origin is its joint. `anchor` is that joint in the parent's."""

    anchor: Vector
    start: Vector
    end: Vector
    """With `start`, the centres of a capsule's rounded ends, or opposite corners of a foot's box."""
    radius: float
    """The capsule's radius; 0 for a foot."""
    mass: float


def bone_shapes(bones: Bones) -> dict[str, BoneShape]:
    return {name: _bone_shape(bones, without_side(name), -1 if side_of(name) == "right" else 1) for name in BONES}


def _bone_shape(bones: Bones, bone_name: str, side_sign: int) -> BoneShape:
    bone, chest = getattr(bones, bone_name), bones.spine.length - bones.shoulder.width / 2
    length, radius, origin = bone.length, bone.width / 2, (0.0, 0.0, 0.0)

    def capsule(anchor: Vector, start: Vector, end: Vector) -> BoneShape:
        return BoneShape(anchor, start, end, radius, bone.mass)

    def inset_capsule(anchor: Vector, direction: int) -> BoneShape:
        """Return a vertical capsule whose rounded ends count towards the bone's length."""
        return capsule(anchor, (0, 0, direction * radius), (0, 0, direction * max(length - radius, 1.01 * radius)))

    parents = {"lower_arm": bones.upper_arm, "hand": bones.lower_arm, "lower_leg": bones.upper_leg}
    match bone_name:
        case "pelvis":
            half = max(length / 2 - radius / 2, 0.01)
            return capsule(origin, (0, -half, radius / 3), (0, half, radius / 3))
        case "spine":
            return inset_capsule((0, 0, bones.pelvis.width / 3), 1)
        case "head":
            return inset_capsule((0, 0, bones.spine.length), 1)
        case "shoulder":
            return capsule((0, 0, chest - 0.02), origin, (0, side_sign * length, 0))
        case "upper_arm":
            return capsule((0, side_sign * bones.shoulder.length, 0), origin, (0, 0, -length))
        case "upper_leg":
            return capsule((0, side_sign * bones.pelvis.length / 2, 0), origin, (0, 0, -length))
        case "hand":
            return inset_capsule((0, 0, -parents[bone_name].length), -1)
        case "foot":
            sole = (-HEEL_FRACTION * length, -radius, -FOOT_THICKNESS * bone.width)
            return BoneShape(
                (0, 0, -bones.lower_leg.length), sole, ((1 - HEEL_FRACTION) * length, radius, 0), 0, bone.mass
            )
    return capsule((0, 0, -parents[bone_name].length), origin, (0, 0, -length))
