"""The shape of each of a body's bones, and where it attaches to its parent."""

from typing import NamedTuple

from worldloom.universe.ragdoll.ragdoll import FOOT_THICKNESS
from worldloom.universe.ragdoll.skeleton import BONES, side_of, unsided
from worldloom.universe.schema.body import Bones
from worldloom.worlds.scene import Vector

HEEL = 0.36
"""The fraction of a foot's length that lies behind its ankle."""


class Part(NamedTuple):
    """A capsule or a box in the bone's own frame, whose origin is its joint. `anchor` is that joint in the parent's."""

    anchor: Vector
    start: Vector
    end: Vector
    """With `start`, the centres of a capsule's rounded ends, or opposite corners of a foot's box."""
    radius: float
    """The capsule's radius; 0 for a foot."""
    mass: float


def parts_of(bones: Bones) -> dict[str, Part]:
    return {name: _part(bones, unsided(name), -1 if side_of(name) == "right" else 1) for name in BONES}


def _part(bones: Bones, part: str, out: int) -> Part:
    bone, chest = getattr(bones, part), bones.spine.length - bones.shoulder.width / 2
    length, radius, origin = bone.length, bone.width / 2, (0.0, 0.0, 0.0)

    def rod(anchor: Vector, start: Vector, end: Vector) -> Part:
        return Part(anchor, start, end, radius, bone.mass)

    def within(anchor: Vector, way: int) -> Part:
        """Return a vertical capsule whose rounded ends count towards the bone's length."""
        return rod(anchor, (0, 0, way * radius), (0, 0, way * max(length - radius, 1.01 * radius)))

    above = {"lower_arm": bones.upper_arm, "hand": bones.lower_arm, "lower_leg": bones.upper_leg}
    match part:
        case "pelvis":
            half = max(length / 2 - radius / 2, 0.01)
            return rod(origin, (0, -half, radius / 3), (0, half, radius / 3))
        case "spine":
            return within((0, 0, bones.pelvis.width / 3), 1)
        case "head":
            return within((0, 0, bones.spine.length), 1)
        case "shoulder":
            return rod((0, 0, chest - 0.02), origin, (0, out * length, 0))
        case "upper_arm":
            return rod((0, out * bones.shoulder.length, 0), origin, (0, 0, -length))
        case "upper_leg":
            return rod((0, out * bones.pelvis.length / 2, 0), origin, (0, 0, -length))
        case "hand":
            return within((0, 0, -above[part].length), -1)
        case "foot":
            sole = (-HEEL * length, -radius, -FOOT_THICKNESS * bone.width)
            return Part((0, 0, -bones.lower_leg.length), sole, ((1 - HEEL) * length, radius, 0), 0, bone.mass)
    return rod((0, 0, -above[part].length), origin, (0, 0, -length))
