"""The flat tables that hold a town's rules: what the compiler emits and the kernel reads.

They hold indices, never names. A `first` and an `end` delimit rows of another table. An *amount list* is a number k
standing for `amounts[amount_offsets[k]:amount_offsets[k + 1]]`. A *place* is one copy of an affordance in the world.
"""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from worldloom.jit.tables import Table, f4, flag, i8, row_dtype

NONE = -1
NEAREST = -2
"""The target of an INTERACT that uses the nearest affordance. The target NONE means every affordance in reach."""
NO_AMOUNTS = 0
"""The empty amount list."""
HOURS_PER_DAY = 24
MAX_VALUE = 1e30
"""No formula stores a number further from zero, so that it stays finite even when it is normalised."""


class SpaceKind(IntEnum):
    GRID = auto()
    GRIDND = auto()
    CONTINUOUS = auto()
    ASPATIAL = auto()


class Boundary(IntEnum):
    CLAMP = auto()
    WRAP = auto()
    BOUNCE = auto()
    STICKY = auto()


class Metric(IntEnum):
    MANHATTAN = auto()
    EUCLIDEAN = auto()
    CHEBYSHEV = auto()


class ActionKind(IntEnum):
    MOVE = auto()
    INTERACT = auto()
    WAIT = auto()
    CUSTOM = auto()


class CouplingKind(IntEnum):
    """How one meter drains another: by a modulation, or by a cascade of either `math_type`."""

    MODULATION = auto()
    PENALTY = auto()
    MULTIPLIER = auto()


class Sensor(IntEnum):
    """A number that a program can read from a world's state. Some take an axis or an affordance as an argument."""

    POSITION = auto()
    RELATIVE_POSITION = auto()
    VELOCITY = auto()
    SPEED = auto()
    TIME_SIN = auto()
    TIME_COS = auto()
    PROGRESS = auto()
    LIFETIME = auto()
    HOUR = auto()
    STEP = auto()
    DISTANCE = auto()
    JUST_COMPLETED = auto()
    LAST_USED = auto()
    STREAK = auto()
    UNIQUE_USED = auto()


class FillMode(IntEnum):
    """How the kernel fills a field of the observation."""

    SLOTS = auto()
    SENSOR = auto()
    """Computed by the program's sensing section, and then copied from its slot."""
    ZEROS = auto()
    GRID = auto()
    WINDOW = auto()
    VIEW = auto()
    AT_POSITION = auto()
    OFFSETS = auto()
    CUES = auto()


class Op(IntEnum):
    """An opcode of the register machine. It sets slot `out` from the slots a, b and c. True is 1 and false is 0."""

    STORE = auto()
    SENSE = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MODULO = auto()
    POWER = auto()
    MIN = auto()
    MAX = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    EQUAL = auto()
    SELECT = auto()
    ABS = auto()
    FLOOR = auto()
    TRUNCATE = auto()
    TANH = auto()


AXIS = row_dtype(low=f4, high=f4, span=f4, extent=f4, size=i8, stride=i8)
"""`span` is what relative positions divide by. `extent` is the period of a wrap: cells, or length."""
AMOUNT = row_dtype(meter=i8, amount=f4)
COUPLING = row_dtype(kind=i8, source=i8, target=i8, rate=f4, threshold=f4, base=f4, range=f4)
CONDITION = row_dtype(meter=i8, low=f4, high=f4, inside=flag)
"""A condition holds when `low <= value <= high` equals `inside`."""
GATE = row_dtype(meter=i8, low=f4, high=f4, interaction_cost=f4)
"""The range that a meter must lie in for a use to begin, once INTERACT has taken its `interaction_cost`."""
DEATH = row_dtype(condition=i8, ending=i8)
CUE = row_dtype(first=i8, end=i8, needed=i8)
"""A cue shows when at least `needed` of its conditions hold."""
MODE = row_dtype(hours=i8, effects=i8)
"""Bit h of `hours` stands for hour h."""
PLACE = row_dtype(affordance=i8, fixed=flag)
AFFORDANCE = row_dtype(
    **dict.fromkeys(("hours", "ticks", "cooldown", "channel", "skill"), i8),
    **dict.fromkeys(("costs", "on_start", "per_tick", "on_completion", "on_failure", "on_early_exit"), i8),
    **dict.fromkeys(("first_place", "end_place", "first_gate", "end_gate"), i8),
    **dict.fromkeys(("first_required", "end_required", "first_mode", "end_mode"), i8),
    **dict.fromkeys(("price", "success", "skill_base", "skill_range"), f4),
    **dict.fromkeys(("resumable", "binding", "rests_alone"), flag),
)
"""`channel` is the index among the deployed affordances. A `binding` use cannot be left early. With `rests_alone`, a
cooldown applies only to the place that was used."""
ACTION = row_dtype(kind=i8, target=i8, effects=i8, first=i8, end=i8, enabled=flag, moves=flag, teleports=flag)
"""`first` and `end` delimit the instructions of the action's writes."""
INSTRUCTION = row_dtype(op=i8, out=i8, a=i8, b=i8, c=i8)
FIELD = row_dtype(filling=i8, offset=i8, size=i8, slot=i8)
SCALING = row_dtype(offset=i8, shift=f4, divisor=f4)


class TownRules(NamedTuple):
    """A compiled town, as the scalars and read-only arrays that the kernel takes.

    A world's *slots* are its meters, its variables, and the constants and working space of its programs.
    """

    space: int
    boundary: int
    metric: int
    reach: np.float32
    has_walls: bool
    vision_range: int
    absolute_offsets: bool
    """Whether offsets to affordances are observed in the space's own units, not as fractions of each axis."""
    start_avoids_places: bool
    """Whether a random start position avoids the affordances."""
    clock: bool
    lifespan: int
    money: int
    """The index of the currency's meter, or NONE."""
    money_per_interact: np.float32
    """The currency's `base_interaction_cost`."""
    move_costs: int
    interaction_costs: int
    """An amount list, as `move_costs` is."""
    retirement_bonus: np.float32
    reward_start: int
    sensing_start: int
    sensing_end: int
    """The program has three sections: it resets per-tick variables, computes the reward, then reads the sensors."""
    first_interact: int
    end_interact: int
    """With `first_interact`, the range of the actions that use affordances."""
    reward_slot: int
    """The slot in which the program leaves the total reward. The terms follow it."""

    axes: Table
    open_moves: Table  # [cells]: bit a is set if built-in move a leads somewhere. Only 2-D and 3-D grids have cells
    base_masks: Table  # [open_moves values + 1, actions]: action masks without INTERACT. The last row is all False
    walls: Table  # [cells]
    floor_cells: Table  # the cells that are not walls
    starts: Table  # [starts, axes]
    places: Table
    fixed_positions: Table  # [places, axes]
    initial_slots: Table  # [slots]
    depletion: Table  # [meters]
    amount_offsets: Table
    amounts: Table
    couplings: Table
    conditions: Table
    deaths: Table
    cues: Table
    affordances: Table
    gates: Table
    prerequisites: Table
    modes: Table
    actions: Table
    action_vectors: Table  # [actions, 2, axes]: each action's move, and where it teleports to
    program: Table
    hour_sin_cos: Table  # [HOURS, 2]: sine and cosine
    fields: Table
    scalings: Table


def read_only(rules: TownRules) -> TownRules:
    """Make the tables read-only. The kernel is compiled for read-only arrays, so all rules must pass through here."""
    for part in rules:
        if isinstance(part, np.ndarray):
            part.setflags(write=False)
    return rules
