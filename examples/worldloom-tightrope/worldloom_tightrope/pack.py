"""What a tightrope's pack may say, and the universe that it compiles to."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from worldloom.extend import (
    BrainFile,
    Ending,
    File,
    Findings,
    Kind,
    ObservationField,
    ObservationLayout,
    RewardFile,
    TrainingFile,
    Universe,
    shared_fields,
)

ACTIONS = ("LEAN_LEFT", "HOLD", "LEAN_RIGHT")


class RopeFile(File):
    """A walker who tips further with every step, unless they lean against it."""

    wind: Annotated[float, Field(ge=0, le=1)] = 0.08
    """The strongest gust, as a share of the tilt at which the walker falls."""
    lifespan: Annotated[int, Field(ge=1, le=100_000)] = 100
    """Steps to the other side."""


@dataclass(frozen=True)
class RopePack:
    rope: RopeFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile


@dataclass(frozen=True, eq=False, kw_only=True)
class Tightrope(Universe):
    kind: ClassVar[str] = "tightrope"
    is_about_survival: ClassVar[bool] = True

    wind: float


def compile_rope(pack: RopePack, findings: Findings) -> Tightrope:
    one = np.ones(1, np.float32)
    return Tightrope(
        **shared_fields(pack, findings),
        observation=ObservationLayout((ObservationField("tilt", 0, 1, "custom"),), ("tilt",), -one, one, one > 0),
        action_names=ACTIONS,
        action_labels=ACTIONS,
        lifespan=pack.rope.lifespan,
        endings=(Ending("crossed"), Ending("fell")),
        reward_terms=("upright",),
        summary=f"{pack.rope.lifespan} steps of rope",
        wind=pack.rope.wind,
    )


TIGHTROPE = Kind(
    "a tightrope",
    RopePack,
    required=("rope",),
    compiler="worldloom_tightrope.pack:compile_rope",
    world="worldloom_tightrope.world:RopeWorld",
)
