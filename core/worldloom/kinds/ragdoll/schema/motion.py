"""motion.yaml: the clips that a ragdoll's teacher plays, and how it chooses among them."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from worldloom.kinds.ragdoll.schema.task import Angle, Height, Move, Speed
from worldloom.kinds.ragdoll.skeleton import JOINTS
from worldloom.universe.schema.base import Cosmetic, File, Fraction, Name, NonNegative, Section, schema_error
from worldloom.universe.schema.markers import Advanced, TypicalRange, UsedIf

MAX_FRAMES = 10_000
"""The most frames of all recorded clips together."""
FRAME_COLUMNS = ("speed", "clearance", "lean", *JOINTS)

ClipMove = Literal[Move, "recover"]
CLIP_MOVES: tuple[ClipMove, ...] = get_args(ClipMove)
Period = Annotated[float, Field(ge=0.3, le=10), TypicalRange(0.4, 2.5)]
ShortSeconds = Annotated[float, Field(ge=0, le=10), TypicalRange(0, 1)]


def _normalise_frame(frame: str) -> str:
    try:
        numbers = [float(word) for word in frame.split()]
    except ValueError:
        numbers = []
    if len(numbers) != len(FRAME_COLUMNS) or not all(abs(number) <= 360 for number in numbers):
        hint = "part them by spaces, with decimal points; `worldloom clip` writes them from a BVH file"
        raise schema_error(f"a frame is {len(FRAME_COLUMNS)} numbers from -360 to 360", hint)
    return " ".join(f"{number:zg}" for number in numbers)


class Stride(Section):
    """A gait in which the legs take turns."""

    speed: Speed = 1.0
    """The forward speed, in metres a second."""
    period: Period = 0.9
    """Seconds for a step with each foot."""
    stance: Annotated[float, Field(ge=0.2, le=0.9)] = 0.6
    """The share of that time for which a foot is down. Below 0.5 it is a run."""
    lift: Height = 0.08
    """How high a foot swings, in metres."""
    arm_swing: Angle = 15
    """How far the arms swing either way, in degrees."""


class Leap(Section):
    """A jump on the spot, again and again."""

    height: Annotated[Height, Field(gt=0)] = 0.15
    """What the feet clear, in metres."""
    dip: Annotated[Height, Field(gt=0)] = 0.18
    """How far the pelvis sinks before and after, in metres."""
    rest: ShortSeconds = 0.3
    """Seconds of standing between two jumps."""


_WITHOUT_FRAMES = UsedIf(lambda clip, _: not clip.frames)


class MotionClip(Section):
    """A loop of poses: a `stride`, a `leap` or recorded `frames`. With none of them, it is one still pose."""

    name: Annotated[Name, Cosmetic]
    """What it is called."""
    move: ClipMove
    """The command under which the teacher may play it. It plays `recover` when a standing body has stumbled."""
    sink: Annotated[Height, _WITHOUT_FRAMES] = 0
    """How much lower than standing the pelvis is held, in metres."""
    lean: Annotated[Angle, TypicalRange(0, 40), _WITHOUT_FRAMES] = 0
    """How far the pelvis leans forwards, in degrees."""
    elbow: Annotated[float, Field(ge=0, le=150), _WITHOUT_FRAMES] = 0
    """How much more than at rest the elbows bend, in degrees."""
    stride: Annotated[Stride | None, _WITHOUT_FRAMES] = None
    leap: Annotated[Leap | None, _WITHOUT_FRAMES] = None
    frames: Annotated[
        list[Annotated[str, AfterValidator(_normalise_frame)]], Field(max_length=MAX_FRAMES), Advanced
    ] = []
    """Recorded poses, 30 to a second. Each is a line of numbers: the speed, the height of the lower foot, the lean, and
    the 18 joints."""

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        given = [key for key in ("stride", "leap", "frames") if getattr(self, key)]
        given += [key for key in ("sink", "lean", "elbow") if self.frames and getattr(self, key)]
        if len(given) > 1:
            raise schema_error(f"a clip cannot have both `{given[0]}` and `{given[1]}`", "remove one of them", given[1])
        return self


class Matching(Section):
    """Motion matching: the teacher plays on, and now and then looks for the frame nearest to the body's pose."""

    every: Annotated[ShortSeconds, Field(gt=0)] = 0.15
    """Seconds between two searches."""
    margin: Annotated[NonNegative, TypicalRange(0, 1)] = 0.3
    """It jumps to that frame if its squared distance is less than the playing one's by more than this."""
    blend: ShortSeconds = 0.2
    """Seconds over which it fades from one frame to the other."""
    stumble: Annotated[Height, Field(gt=0)] = 0.13
    """A standing body has stumbled when the point over which it could come to rest is this many metres from the
    middle of its soles."""
    recovery: ShortSeconds = 0.7
    """Seconds for which the teacher then plays a `recover` clip, before it looks again."""
    velocity_weight: Annotated[NonNegative, TypicalRange(0, 0.5)] = 0.15
    """The weight of velocities in the distance between two poses, which compares the knees, feet and hands."""


class Fading(Section):
    """The rewards for imitation fade during each stage of training, leaving the task to decide."""

    half_life: Annotated[float, Field(gt=0, le=1e9), TypicalRange(60, 3600)] = 1200
    """The half-life of the fading, in seconds of each body's simulated time."""
    floor: Fraction = 0.5
    """The share of their weights that they fade to."""


class MotionFile(File):
    """The motion-matching teacher. It rewards and gives cues, and never moves the body."""

    strict_keys = True

    clips: list[MotionClip] = Field(default=[], max_length=100)
    """The motion clips. A move that has none is learned without a teacher."""
    matching: Matching = Matching()
    fading: Fading = Fading()

    @model_validator(mode="after")
    def _check_frame_count(self) -> Self:
        if sum(len(clip.frames) for clip in self.clips) > MAX_FRAMES:
            raise schema_error(f"the clips have more than {MAX_FRAMES:,} frames in all", "remove some", "clips")
        return self
