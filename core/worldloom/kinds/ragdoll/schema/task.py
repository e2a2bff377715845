"""task.yaml: what a ragdoll is told to do, on what ground, for what reward, and when it has passed."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from worldloom.kinds.ragdoll.schema.body import Ascending
from worldloom.universe.schema.base import File, Fraction, Index, Section
from worldloom.universe.schema.markers import Advanced, TypicalRange

Move = Literal["stand", "walk", "run", "turn", "crouch", "jump"]
MOVES: tuple[Move, ...] = get_args(Move)

MAX_TARGETS = 8
MAX_OBSTACLES = 12

Seconds = Annotated[float, Field(ge=0.1, le=600), TypicalRange(1, 40)]
Speed = Annotated[float, Field(ge=0, le=10), TypicalRange(0, 3)]
PositiveSpeed = Annotated[Speed, Field(gt=0)]
Height = Annotated[float, Field(ge=0, le=1), TypicalRange(0, 0.4)]
Angle = Annotated[float, Field(ge=0, le=90)]
Distance = Annotated[float, Field(ge=0.1, le=50)]
Weight = Annotated[float, Field(ge=-1000, le=1000), TypicalRange(0, 1)]


class Start(Section):
    """How far the first pose of an episode may be from standing still. Each amount is drawn evenly, either way."""

    joints: Annotated[Angle, TypicalRange(0, 20)] = 6
    """The most that each joint's angle is changed, in degrees."""
    tilt: Annotated[Angle, TypicalRange(0, 15)] = 3
    """The most that the body tilts forwards and sideways, in degrees."""
    speed: Annotated[Speed, TypicalRange(0, 1)] = 0.2
    """The most speed forwards and sideways, in metres a second."""


class Commands(Section):
    """What the body is told to do."""

    moves: list[Move] = Field(default=["stand"], min_length=1, max_length=24)
    """Each episode draws one of these."""
    walk_speed: PositiveSpeed = 1.0
    """The commanded speed of a walk, in metres a second."""
    run_speed: PositiveSpeed = 2.2
    """The commanded speed of a run, in metres a second."""
    targets: Annotated[int, Field(ge=0, le=MAX_TARGETS)] = 0
    """Points to walk or run to, one after another. With none, it goes straight ahead. On a course they lie along it."""
    distance: Annotated[tuple[Distance, Distance], Ascending] = (2.0, 4.0)
    """The least and the most metres from one target to the next, on any bearing."""
    pause: Annotated[float, Field(ge=0, le=60), TypicalRange(0, 3)] = 0
    """Seconds for which it is told to stand, before its move and again after it."""


class Pushes(Section):
    """Shoves from any side."""

    speed: Annotated[Speed, TypicalRange(0, 1.5)] = 0
    """What each push adds to the speed of the whole body, in metres a second."""
    every: Annotated[Seconds, TypicalRange(0.5, 6)] = 2
    """Seconds from one push to the next."""


class Terrain(Section):
    """The ground. With slopes or roughness, an episode crosses a course that is 9.5 m long."""

    slopes: list[Annotated[float, Field(ge=0, le=45)]] = Field(default=[], max_length=12)
    """Slopes in degrees. Each makes a course with a hill that is this steep, up and down, and an episode draws one."""
    roughness: Annotated[Height, TypicalRange(0, 0.15)] = 0
    """The height of a course's bumps, in metres."""
    obstacles: Annotated[int, Field(ge=0, le=MAX_OBSTACLES)] = 0
    """Pillars on and beside the way, placed anew for each episode. One that finds no room is left out."""
    obstacle_radius: Annotated[tuple[Distance, Distance], Ascending] = (0.25, 0.45)
    """The radius of the thinnest and of the thickest pillar, in metres."""
    seed: Annotated[Index, Advanced] = 0
    """The random seed of the bumps."""


class Goal(Section):
    """An episode passes if the body never falls, and does its move as these say."""

    fall_height: Fraction = 0.55
    """The body has fallen when its pelvis is below this share of its standing height."""
    fall_tilt: Angle = 55
    """The body has also fallen when its pelvis tilts by more degrees than this."""
    may_touch: bool = False
    """Whether it may touch an obstacle."""
    reach: Annotated[Distance, TypicalRange(0.1, 1.5)] = 0.5
    """A target is reached within this many metres. With targets, reaching them all in time is enough."""
    distance: Annotated[float, Field(ge=0, le=1000), TypicalRange(0, 20)] = 0
    """walk: the least metres in the direction that it was given."""
    speed_tolerance: Fraction = 0.2
    """walk and run: how far its mean speed after the first second may be from the command, as a share of that."""
    alternation: Fraction = 0.9
    """walk and run: the least share of footfalls that follow one of the other foot."""
    step_length: Annotated[Height, TypicalRange(0, 0.8)] = 0.25
    """walk and run: the least metres by which each foot lands ahead of the other, on average."""
    flight: Fraction = 0.05
    """The share of the time with both feet in the air: at most this in a walk, and more in a run."""
    turn_tolerance: Angle = 20
    """turn: the most degrees from the new heading at the end, within a metre of where it began."""
    crouch_depth: Height = 0.15
    """crouch: how many metres the pelvis must be lowered, for four fifths of the time after the first second."""
    jump_height: Height = 0.08
    """jump: how many metres both feet must clear."""
    jumps: Annotated[int, Field(ge=1, le=1000), TypicalRange(1, 10)] = 2
    """jump: how many jumps it must make."""


class Weights(Section):
    """A step's reward is the sum of these terms, each times its weight. The last three are costs."""

    alive: Weight = 0.1
    """1 on every step."""
    upright: Weight = 0.15
    """Up to 1, for a pelvis that leans no more than the move needs."""
    height: Weight = 0.05
    """Up to 1, for a pelvis as high as the move needs."""
    velocity: Weight = 0.35
    """Up to 1, for a centre of mass that moves as commanded."""
    balance: Weight = 0
    """Up to 1 when told to stand or crouch, for feet around the point over which the body could come to rest."""
    progress: Weight = 0
    """From -1 to 1: its speed along the way, as a share of the command."""
    facing: Weight = 0.1
    """Up to 1, for facing the way to go, which leads round obstacles."""
    turning: Weight = 0.05
    """Up to 1, for turning towards that way at a steady rate."""
    air: Weight = 0
    """Up to 1: in a run for having both feet up, and in a jump for the height that they are at or heading for."""
    imitation: Weight = 0.2
    """Up to 1, for joints at the teacher's angles. It fades."""
    footwork: Weight = 0.2
    """Up to 1, for feet that lift and land with the teacher's. It fades."""
    slip: Weight = 0.05
    """Costs the squared speed of each foot that is on the ground, up to 1."""
    jerk: Weight = 0.2
    """Costs the mean squared change of the actions."""
    energy: Weight = 0.05
    """Costs the mean squared share of their strength that the actions use."""


class Practice(Section):
    """How training differs from the test. Evaluations, the curves and the watched body know nothing of it."""

    rehearsal: Annotated[float, Field(ge=0, le=0.9)] = 0.25
    """The share of the bodies that drill the earlier stages, so that those are not forgotten."""
    importance: Annotated[float, Field(ge=0, le=100), TypicalRange(0, 4)] = 1
    """How much of the rehearsal in later stages this one gets, beside the others."""
    drills: Annotated[float, Field(ge=0, le=0.95)] = 0.8
    """The share of the others that play drills: short episodes, which begin anywhere on the way."""
    seconds: Seconds = 5
    """The length of a drill."""
    moving_starts: Fraction = 0.5
    """The share of the drills that begin in one of the teacher's poses, at its speed."""
    push_factor: Annotated[float, Field(ge=0, le=5), TypicalRange(0, 2)] = 1.4
    """A drill's shoves are from half as strong as the test's to this many times."""


class TaskFile(File):
    """The ragdoll's task. The stages of a curriculum make others by overriding its values."""

    strict_keys = True

    seconds: Seconds = 10
    """The length of an episode."""
    start: Start = Start()
    commands: Commands = Commands()
    pushes: Pushes = Pushes()
    terrain: Terrain = Terrain()
    goal: Goal = Goal()
    reward: Weights = Weights()
    practice: Practice = Practice()
