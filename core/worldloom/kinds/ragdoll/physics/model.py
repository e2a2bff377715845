"""Build MuJoCo's model of a body and its ground."""

from collections.abc import Mapping
from itertools import product

import mujoco
import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll.compiler.action_scales import ActionScale, are_joint_targets
from worldloom.kinds.ragdoll.physics import ground
from worldloom.kinds.ragdoll.physics.shapes import BoneShape, bone_shapes
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.schema.task import Terrain
from worldloom.kinds.ragdoll.skeleton import (
    BONES,
    CONTROL_HZ,
    HINGES,
    JOINTS,
    SIDES,
    bone_of,
    parent_of,
    side_of,
    without_side,
)
from worldloom.kinds.ragdoll.tables import LANDMARKS, STUD_RADIUS

PILLAR_HEIGHT = 1.6
_ARMATURE = 0.03
_LIMP_DAMPING = 2.0
"""The damping of a joint whose motor is off, in N·m for each radian a second."""
_GROUND, _PILLARS = 1, 2
"""MuJoCo's collision bits for the ground and the pillars."""
_GEOM, _OBJECT, _SENSOR = mujoco.mjtGeom, mujoco.mjtObj, mujoco.mjtSensor


def build_model(body: BodyFile, action_scales: Mapping[str, ActionScale], terrain: Terrain) -> mujoco.MjModel:
    """Return the model for training. Only the soles meet the ground, as an episode ends before anything else could."""
    spec = _body_spec(body, _PILLARS * bool(terrain.obstacles))
    _add_motors(spec, body, action_scales)
    _add_terrain(spec, terrain)
    return spec.compile()


def kinematic_model(body: BodyFile) -> mujoco.MjModel:
    """Return a model with no motors or terrain, for forward kinematics."""
    return _body_spec(body, 0).compile()


def limp_model(body: BodyFile, terrain: Terrain) -> mujoco.MjModel:
    """Return the model for animating a fall. It has no motors, and every bone collides with the ground."""
    spec = _body_spec(body, _GROUND | _PILLARS)
    _add_terrain(spec, terrain)
    model = spec.compile()
    model.dof_damping[6:] = _LIMP_DAMPING
    return model


def terrain_heights(terrain: Terrain) -> Table:
    return ground.heightfield(tuple(dict.fromkeys(terrain.slopes)), terrain.roughness, terrain.seed)


def pillar_radii(terrain: Terrain) -> Table:
    thinnest, thickest = terrain.obstacle_radius
    return thinnest + (thickest - thinnest) * ((0.5 + 0.618 * np.arange(terrain.obstacles)) % 1)


def rest_angles(body: BodyFile) -> Table:
    return np.radians([getattr(body.joints, without_side(joint)).rest for joint in JOINTS])


def _body_spec(body: BodyFile, collides_with: int) -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.compiler.degree, spec.memory = False, 2**20
    option = spec.option
    # This integrator is stable however stiff the motors are. With no warm start, angles and speeds are all the state.
    option.integrator, option.timestep = mujoco.mjtIntegrator.mjINT_DISCRETE, 1 / (CONTROL_HZ * body.substeps)
    option.iterations, option.tolerance = 20, 1e-2
    option.disableflags = mujoco.mjtDisableBit.mjDSBL_WARMSTART | mujoco.mjtDisableBit.mjDSBL_AUTORESET
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    spec.default.geom.friction[0] = body.friction

    shapes = bone_shapes(body.bones)
    for name in dict.fromkeys(bone for joint in JOINTS for bone in _lineage(bone_of(joint))) | dict.fromkeys(BONES):
        parent = spec.body(parent_name) if (parent_name := parent_of(name)) else spec.worldbody
        _add_shape(parent.add_body(name=name, pos=shapes[name].anchor), shapes[name], collides_with)
    spec.body("pelvis").add_freejoint()
    for name in JOINTS:
        joint, (x, y, z), sign = (
            getattr(body.joints, without_side(name)),
            HINGES[without_side(name)].axis,
            _side_sign(name),
        )
        hinge = spec.body(bone_of(name)).add_joint(name=name, axis=(sign * x, y, sign * z), armature=_ARMATURE)
        hinge.range = np.radians(joint.limits)
    _add_sensors(spec)
    return spec


def _lineage(bone: str) -> list[str]:
    """Return the bones from the root down to this one."""
    return [*(_lineage(parent) if (parent := parent_of(bone)) else ()), bone]


def _side_sign(name: str) -> int:
    return -1 if side_of(name) == "right" else 1


def _add_shape(bone: mujoco.MjsBody, limb: BoneShape, collides_with: int) -> None:
    shape = bone.add_geom(name=bone.name, mass=limb.mass, contype=collides_with)
    if limb.radius:
        shape.type, shape.fromto, shape.size[0] = _GEOM.mjGEOM_CAPSULE, (*limb.start, *limb.end), limb.radius
        return
    low, high = np.array(limb.start), np.array(limb.end)
    shape.type, shape.pos, shape.size = _GEOM.mjGEOM_BOX, (low + high) / 2, (high - low) / 2
    # A ball under each corner meets uneven ground at half the cost of a box.
    corners = product(
        (low[0] + STUD_RADIUS, high[0] - STUD_RADIUS),
        (low[1] + STUD_RADIUS, high[1] - STUD_RADIUS),
        [low[2] + STUD_RADIUS],
    )
    for index, corner in enumerate(corners):
        bone.add_geom(name=f"{bone.name}_{index}", pos=corner, size=(STUD_RADIUS, 0, 0), mass=0, contype=_GROUND)


def _add_sensors(spec: mujoco.MjSpec) -> None:
    """Add the sensors, in the order of the offsets in tables.py."""
    for kind in (_SENSOR.mjSENS_SUBTREECOM, _SENSOR.mjSENS_SUBTREELINVEL):
        spec.add_sensor(type=kind, objtype=_OBJECT.mjOBJ_BODY, objname="pelvis")
    for kind, bone in product((_SENSOR.mjSENS_FRAMEPOS, _SENSOR.mjSENS_FRAMELINVEL), LANDMARKS):
        spec.add_sensor(type=kind, objtype=_OBJECT.mjOBJ_XBODY, objname=bone)
    for side, index in product(SIDES, range(4)):
        spec.add_sensor(type=_SENSOR.mjSENS_FRAMEPOS, objtype=_OBJECT.mjOBJ_GEOM, objname=f"{side}_foot_{index}")


def _add_motors(spec: mujoco.MjSpec, body: BodyFile, action_scales: Mapping[str, ActionScale]) -> None:
    """Add a position servo for each joint, and a thruster for each bone if the actions are impulses."""
    for name in JOINTS:
        joint = getattr(body.joints, without_side(name))
        torque = joint.strength * (action_scales[name].strength if name in action_scales else 1)
        servo = spec.add_actuator(trntype=mujoco.mjtTrn.mjTRN_JOINT, target=name)
        servo.set_to_position(kp=joint.stiffness * bool(torque), kv=joint.damping * bool(torque))
        servo.forcerange = -torque, torque
    for name in () if are_joint_targets(action_scales) else action_scales:
        limb = bone_shapes(body.bones)[name]
        spec.body(name).add_site(name=name, pos=np.add(limb.start, limb.end) / 2)
        gear = (CONTROL_HZ * action_scales[name].strength, 0, 0, 0, 0, 0)
        spec.add_actuator(trntype=mujoco.mjtTrn.mjTRN_SITE, target=name, gear=gear)


def _add_terrain(spec: mujoco.MjSpec, terrain: Terrain) -> None:
    spec.worldbody.add_geom(type=_GEOM.mjGEOM_PLANE, size=(0, 0, 1), conaffinity=_GROUND)
    if (heights := terrain_heights(terrain)).size:
        (rows, columns), half = heights.shape, (np.array(heights.shape) - 1) * ground.CELL_SIZE / 2
        size = (half[1], half[0], heights.max(), 0.1)
        spec.add_hfield(name="courses", nrow=rows, ncol=columns, size=size, userdata=heights.ravel())
        centre = (ground.FIRST_X + half[1], half[0] - ground.LANE_WIDTH / 2, 0)
        spec.worldbody.add_geom(type=_GEOM.mjGEOM_HFIELD, hfieldname="courses", pos=centre, conaffinity=_GROUND)
    for index, radius in enumerate(pillar_radii(terrain)):
        pillar = spec.worldbody.add_body(name=f"pillar_{index}", mocap=True)
        pillar.add_geom(type=_GEOM.mjGEOM_CAPSULE, size=(radius, PILLAR_HEIGHT, 0), conaffinity=_PILLARS)
        touch = spec.add_sensor(type=_SENSOR.mjSENS_CONTACT, objtype=_OBJECT.mjOBJ_BODY, objname=pillar.name)
        touch.intprm[:] = 1, 0, 1
