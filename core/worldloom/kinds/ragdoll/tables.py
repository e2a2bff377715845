"""The layout of the arrays that the ragdoll's kernel reads and writes: offsets, record dtypes and constants."""

from typing import NamedTuple

import numpy as np

from worldloom.jit.tables import Table, f4, flag, i8, row_dtype
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ, JOINTS

f8 = np.float64

DT = 1 / CONTROL_HZ
JOINT_COUNT = len(JOINTS)
STAND, WALK, RUN, TURN, CROUCH, JUMP, RECOVER = range(7)
"""Indices into the schema's `CLIP_MOVES`."""
RUNNING = -1
"""The `ending` of an episode that has not ended."""
NEVER = 2**40
GRAVITY = 9.81
MAX_SPEED = 500.0
"""Any speed above this, in metres or radians a second, means that the simulation is unstable."""

# Offsets in a row of MuJoCo's state. The pelvis's velocity is in the world frame, and its angular velocity in its own.
POSITION, QUATERNION, JOINT_ANGLES = 1, 4, 8
VELOCITY = JOINT_ANGLES + JOINT_COUNT
ANGULAR_VELOCITY, JOINT_VELOCITIES = VELOCITY + 3, VELOCITY + 6
STATE_END = JOINT_VELOCITIES + JOINT_COUNT

# Offsets in a row of sensors. Each landmark and stud has three numbers, and each pillar one.
LANDMARKS = tuple(f"{side}_{bone}" for bone in ("foot", "lower_leg", "hand") for side in ("left", "right"))
LANDMARK_SIZE = 3 * len(LANDMARKS)
COM, COM_VELOCITY, LANDMARK_POSITIONS = 0, 3, 6
LANDMARK_VELOCITIES = LANDMARK_POSITIONS + LANDMARK_SIZE
STUD_POSITIONS = LANDMARK_VELOCITIES + LANDMARK_SIZE
PILLAR_CONTACTS = STUD_POSITIONS + 24
STUD_RADIUS = 0.015
"""The radius of a stud, the small sphere under each corner of a sole."""
CONTACT_HEIGHT = 0.01
"""A foot that is nearer to the ground than this counts as in contact."""

# Offsets in a clip's frame, after its angles. The features are the landmarks' positions and velocities from the pelvis.
FEATURES = JOINT_COUNT
HEIGHT, VERTICAL_SPEED, LEAN, FORWARD_SPEED, HAS_REFERENCE, FOOT_HEIGHTS = range(
    FEATURES + 2 * LANDMARK_SIZE, FEATURES + 2 * LANDMARK_SIZE + 6
)
FRAME_JOINT_VELOCITIES = FOOT_HEIGHTS + 2
FRAME_SIZE = FRAME_JOINT_VELOCITIES + JOINT_COUNT

FRAME_LINK = row_dtype(move=i8, following=i8)
"""For each frame: the command that it serves, and the frame that plays after it."""

TASK_CONFIG = row_dtype(
    **dict.fromkeys(("lifespan", "pause", "targets", "lanes", "push_every", "search_every", "blend", "jumps"), i8),
    **dict.fromkeys(("joint_noise", "tilt_noise", "speed_noise", "walk_speed", "run_speed", "nearest", "farthest"), f8),
    **dict.fromkeys(
        ("least_push", "most_push", "moving_starts", "margin", "velocity_weight", "half_life", "floor"), f8
    ),
    **dict.fromkeys(("standing_height", "fall_height", "fall_uprightness", "reach", "distance", "speed_tolerance"), f8),
    **dict.fromkeys(("alternation", "step_length", "flight", "turn_tolerance", "crouch_depth", "jump_height"), f8),
    **dict.fromkeys(("is_drill", "may_touch", "has_full_observation"), flag),
    stumble=f8,
    recovery=i8,
)
"""The task's settings, in steps, metres and radians. `lanes` is 0 on the bare floor."""

AGENT = row_dtype(
    key=np.uint64,
    draws=np.uint64,
    **dict.fromkeys(("step", "ending", "case", "move", "begins", "ends", "extra", "target", "targets"), i8),
    **dict.fromkeys(
        ("frame", "former", "blending", "recovering", "practised", "blow_ups", "pushed_at", "next_push"), i8
    ),
    **dict.fromkeys(("course", "origin_x", "origin_y", "heading", "push_x", "push_y"), f8),
    reward=f4,
)
"""One body's episode state. The field names are stored in checkpoints.

Its `move` lasts from the step `begins` until `ends`, and before and after that it is told to stand. It heads for the
`target`-th point of its route, or with no `targets` along the heading `course`. The teacher plays `frame`; for
`blending` more steps it fades from `former`, and for `recovering` more it shows a recovery. `practised` counts steps
across episodes. `extra` steps are added to the lifespan when a person sets the target.
"""

TALLY = row_dtype(
    **dict.fromkeys(("steps", "airborne", "footfalls", "alternations", "last_foot", "crouched", "jumps"), i8),
    **dict.fromkeys(("left_falls", "right_falls"), i8),
    **dict.fromkeys(("left_reach", "right_reach", "travelled", "peak"), f8),
    **dict.fromkeys(("left_down", "right_down"), flag),
)
"""The gait statistics of a move, from the end of its first second. The field names are stored in checkpoints.

`left_falls` counts that foot's footfalls, and `left_reach` sums how far ahead of the other it landed.
"""

DERIVED_STATE = row_dtype(
    **dict.fromkeys(("heading", "cos", "sin", "up_x", "up_y", "up_z", "ground", "height"), f8),
    **dict.fromkeys(("left_lift", "right_lift", "forward_speed", "sideways_speed", "vertical_speed", "imbalance"), f8),
    **dict.fromkeys(("speed", "bearing", "detour_bearing", "distance"), f8),
    move=i8,
)
"""Quantities that are recomputed from a body's state on each step.

`up` is the vertical in the pelvis's frame, and a `lift` is a foot's height. The three signed speeds are the centre of
mass's velocity in the heading frame. `imbalance` is the distance from the capture point (Pratt et al., 2006) to the
middle of the soles. The rest is the current command: `speed` is the one asked for, `bearing` is the angle from the
heading to the target, and `detour_bearing` that to the detour round any obstacle.
"""


class RagdollRules(NamedTuple):
    """A ragdoll's pack, as the arrays that the kernel takes."""

    config: Table  # [1] TASK_CONFIG
    weights: Table  # [1]: a field for each reward term
    moves: Table  # [moves, 2]: each entry of the pack's list, and the number of its first case
    joints: Table  # [5, joints]: rest, lower limit, upper limit, stiffness and damping, the last two over the strength
    heights: Table
    pillar_radii: Table  # [pillars]
    frames: Table  # [frames, FRAME_SIZE]
    links: Table  # [frames] FRAME_LINK


class BodyArrays(NamedTuple):
    """One body's row of each of a batch's arrays."""

    state: Table
    sensors: Table
    controls: Table
    action: Table
    route: Table  # [MAX_TARGETS, 2]
    pillars: Table  # [MAX_OBSTACLES, 2]
    reference: Table  # [FRAME_SIZE]: the teacher's blended frame
