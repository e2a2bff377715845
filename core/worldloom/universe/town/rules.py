"""The flat tables that hold a town's rules: what the compiler emits and the kernel reads.

Nothing here is a name. A `first` and an `end` delimit rows of another table, and an *amount list* is
a number k standing for `amounts[lists[k]:lists[k + 1]]`.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]

NONE = -1
NEAREST = -2
"""As the target of an INTERACT; NONE is then every affordance in reach."""
NO_AMOUNTS = 0
"""The empty amount list."""
HOURS = 24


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


class Coupling(IntEnum):
    MODULATION = auto()
    PENALTY = auto()
    MULTIPLIER = auto()


class Sensor(IntEnum):
    """A number worked out from a world's state. Some take an axis or an affordance as their argument."""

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
    VARIETY = auto()


class Filling(IntEnum):
    """How a stretch of the observation is written."""

    SLOTS = auto()
    SENSOR = auto()
    """Worked out by the sensing program, and then copied from its slot."""
    ZEROS = auto()
    GRID = auto()
    WINDOW = auto()
    VIEW = auto()
    UNDERFOOT = auto()
    OFFSETS = auto()
    CUES = auto()


class Op(IntEnum):
    """An instruction sets slot `out` from the slots a, b and c. Truth is 1 or 0."""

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
    AT_MOST = auto()
    EQUAL = auto()
    SELECT = auto()
    ABS = auto()
    FLOOR = auto()
    TRUNCATE = auto()
    TANH = auto()


def row(**fields: type) -> np.dtype[Any]:
    """The type of a table's rows, whose fields read as attributes in numba and in plain Python alike."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


f4, i8, flag = np.float32, np.int64, np.bool_

AXIS = row(low=f4, high=f4, span=f4, extent=f4, size=i8, stride=i8)
"""`span` is what relative positions divide by. `extent` is the period of a wrap: cells, or length."""
AMOUNT = row(meter=i8, amount=f4)
COUPLING = row(kind=i8, source=i8, target=i8, rate=f4, threshold=f4, base=f4, range=f4)
CONDITION = row(meter=i8, low=f4, high=f4, inside=flag)
"""Holds when `low <= value <= high` is `inside`."""
GATE = row(meter=i8, low=f4, high=f4, toll=f4)
"""`toll` is what INTERACT takes from the meter before the gate is tested."""
DEATH = row(condition=i8, ending=i8)
CUE = row(first=i8, end=i8, needed=i8)
"""Shows when at least `needed` of its conditions hold."""
MODE = row(hours=i8, effects=i8)
"""Bit h of `hours` stands for hour h."""
PLACE = row(affordance=i8, fixed=flag)
AFFORDANCE = row(
    **dict.fromkeys(("hours", "ticks", "cooldown", "channel", "skill"), i8),
    **dict.fromkeys(("costs", "on_start", "per_tick", "on_completion", "on_failure", "on_early_exit"), i8),
    **dict.fromkeys(("first_place", "end_place", "first_gate", "end_gate"), i8),
    **dict.fromkeys(("first_required", "end_required", "first_mode", "end_mode"), i8),
    **dict.fromkeys(("price", "success", "skill_base", "skill_range"), f4),
    **dict.fromkeys(("resumable", "binding", "rests_alone"), flag),
)
"""`channel` counts the deployed affordances. A `binding` use cannot be left early."""
ACTION = row(kind=i8, target=i8, effects=i8, first=i8, end=i8, enabled=flag, moves=flag, teleports=flag)
"""`first` and `end` are the instructions of its writes."""
INSTRUCTION = row(op=i8, out=i8, a=i8, b=i8, c=i8)
FIELD = row(filling=i8, offset=i8, size=i8, slot=i8)
SCALING = row(offset=i8, shift=f4, divisor=f4)


class Rules(NamedTuple):
    """A world's *slots* are its meters, its variables, and the constants and working space of its programs."""

    space: int
    boundary: int
    metric: int
    reach: np.float32
    has_walls: bool
    vision: int
    raw_offsets: bool
    starts_apart: bool
    """Whether a random start avoids the affordances."""
    clock: bool
    lifespan: int
    money: int
    money_toll: np.float32
    move_costs: int
    interaction_costs: int
    retirement_bonus: np.float32
    reward_first: int
    sensing_first: int
    sensing_end: int
    """The program resets the variables that last a tick, works out the reward, then senses for the observation."""
    first_use: int
    end_use: int
    """The actions that use affordances."""
    reward_slot: int
    """Where the reward program leaves the total. The terms follow it."""

    axes: Table
    exits: Table  # [cells]: bit a is set if built-in move a leads somewhere. Only 2-D and 3-D grids have cells
    menus: Table  # [any exits + 1, actions]: the mask, less the uses of affordances. The last row allows nothing
    walls: Table  # [cells]
    floor: Table  # the cells that are not walls
    starts: Table  # [starts, axes]
    places: Table
    homes: Table  # [places, axes]
    initial: Table  # [slots]
    depletion: Table  # [meters]
    lists: Table
    amounts: Table
    couplings: Table
    conditions: Table
    deaths: Table
    cues: Table
    affordances: Table
    gates: Table
    required: Table
    modes: Table
    actions: Table
    vectors: Table  # [actions, 2, axes]: each action's move, and where it teleports to
    program: Table
    dial: Table  # [HOURS, 2]: sine and cosine
    fields: Table
    scalings: Table


def frozen(rules: Rules) -> Rules:
    """Lock the tables. The kernel is compiled for read-only ones, so all rules must pass through here."""
    for part in rules:
        if isinstance(part, np.ndarray):
            part.setflags(write=False)
    return rules


def table(dtype: np.dtype[Any], rows: list[dict[str, Any]]) -> Table:
    """Fields that a row leaves out are 0."""
    names = dtype.names or ()
    return np.array([tuple(entry.get(name, 0) for name in names) for entry in rows], dtype)
