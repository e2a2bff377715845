"""body.yaml and control.yaml: a ragdoll's bones and joints, and what its network reads and moves."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from worldloom.universe.schema.base import Color, Cosmetic, File, Name, Section, schema_error
from worldloom.universe.schema.markers import Advanced, TypicalRange

Metres = Annotated[float, Field(ge=0.02, le=2), TypicalRange(0.02, 0.6)]
Degrees = Annotated[float, Field(ge=-180, le=180)]


def _check_ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise schema_error(f"{pair[0]:g} is above {pair[1]:g}", "write the lower number first")
    return pair


Ascending = AfterValidator(_check_ascending)


class Bone(Section):
    """A rounded rod. A foot is a box."""

    length: Metres
    """The bone's length, in metres. The pelvis and a shoulder are measured sideways, and a foot from heel to toe."""
    width: Metres
    """The bone's width, in metres."""
    mass: Annotated[float, Field(ge=0.05, le=200), TypicalRange(0.1, 30)]
    """The bone's mass, in kilograms."""


class Bones(Section):
    """The body's bones. The last seven are pairs, which makes 17."""

    pelvis: Bone
    spine: Bone
    head: Bone
    shoulder: Bone
    upper_arm: Bone
    lower_arm: Bone
    hand: Bone
    upper_leg: Bone
    lower_leg: Bone
    foot: Bone


class Joint(Section):
    """A hinge and its motor. Angles are positive forwards and outwards, and for a knee as it bends."""

    limits: Annotated[tuple[Degrees, Degrees], Ascending]
    """The least and the greatest angle, in degrees."""
    rest: Annotated[Degrees, TypicalRange(-60, 60)] = 0
    """The angle in the standing pose, in degrees."""
    strength: Annotated[float, Field(gt=0, le=5000), TypicalRange(5, 400)]
    """The motor's greatest torque, in N·m."""
    stiffness: Annotated[float, Field(ge=0, le=20_000), TypicalRange(0, 800)]
    """Torque for each radian between the joint and its target, in N·m."""
    damping: Annotated[float, Field(ge=0, le=1000), TypicalRange(0, 50)]
    """Torque against each radian a second, in N·m."""

    @model_validator(mode="after")
    def _check_rest_angle(self) -> Self:
        low, high = self.limits
        if low == high:
            raise schema_error("the limits leave the joint no room", "part them by at least a degree", "limits")
        if not low <= self.rest <= high:
            message = f"the joint rests at {self.rest:g}°, outside its limits of {low:g}° to {high:g}°"
            raise schema_error(message, "move `rest`, or widen `limits`", "rest" if self.rest else "limits")
        return self


class Joints(Section):
    """The body's joints. All but the first two are pairs, which makes 18."""

    waist_pitch: Joint
    waist_roll: Joint
    shoulder: Joint
    elbow: Joint
    hip_pitch: Joint
    hip_roll: Joint
    hip_yaw: Joint
    knee: Joint
    ankle_pitch: Joint
    ankle_roll: Joint


class BodyFile(File):
    """A humanoid whose two sides are alike."""

    strict_keys = True

    bones: Bones
    joints: Joints
    color: Annotated[Color, Cosmetic] = "#e8a860"
    """The colour in which the body is drawn."""
    friction: Annotated[float, Field(ge=0.05, le=3)] = 1.0
    """The coefficient of friction between the soles and the ground."""
    substeps: Annotated[int, Field(ge=1, le=16), Advanced] = 2
    """Physics steps for each of the 30 actions in a second. More are more exact, and slower."""


class Drive(Section):
    """What one action does. An action of 0 does nothing, and one of 1 or -1 reaches the farther end of `range`."""

    range: Annotated[tuple[Degrees, Degrees], Ascending] | None = None
    """For a joint, how far its target may lie from its rest, in degrees; by default, as far as its limits allow.
    For a bone, the share of `strength` backwards and forwards; by default [-1, 1]."""
    strength: Annotated[float, Field(ge=0, le=1000), TypicalRange(0, 2)] | None = None
    """For a joint, the share of its motor's torque that it may use; by default 1. For a bone, the impulse in N·s;
    by default 0.2 for each kilogram."""


class ControlFile(File):
    """What the network observes, and how it moves the body."""

    strict_keys = True

    observation: Literal["full", "original"] = "full"
    """`full` has the joints, commands, teacher, ground and obstacles. `original` has 12 values: too few for walking."""
    actions: Literal["joint_targets", "bone_impulses"] = "joint_targets"
    """A target for each of the 18 motors, or a push on each of the 17 bones while the motors hold the standing pose."""
    joint_targets: dict[Name, Drive] = Field(default={}, max_length=100)
    """The range and strength of each joint's action. `knee` sets both knees, and `left_knee` overrules it for one."""
    bone_impulses: dict[Name, Drive] = Field(default={}, max_length=100)
    """The range and strength of each bone's action. `hand` sets both hands, and `left_hand` overrules it for one."""
