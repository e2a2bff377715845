"""What a pack of Nim may say, and the universe that it compiles to."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Annotated, ClassVar, Literal, Self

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

MAX_HEAPS = 8
ENDINGS = (Ending("unfinished"), Ending("won", "#3ecf9a"), Ending("lost", "#f06e9c"))


class NimFile(File):
    """Two players take stones in turn, any number from one heap. Whoever takes the last stone wins."""

    heaps: Annotated[list[Annotated[int, Field(ge=1, le=7)]], Field(min_length=2, max_length=MAX_HEAPS)] = [3, 4, 5]
    """The stones in each heap at the start."""
    opponent: Literal["random", "perfect"] = "perfect"
    """Who answers the agent's moves, outside self-play."""


@dataclass(frozen=True)
class NimPack:
    nim: NimFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile


@dataclass(frozen=True, eq=False, kw_only=True)
class Nim(Universe):
    kind: ClassVar[str] = "nim"
    is_played_in_moves: ClassVar[bool] = True
    opponents = ("random", "perfect")

    heaps: tuple[int, ...]
    opponent: str | None

    @property
    def takes_turns(self) -> bool:
        return self.opponent is None

    def against(self, opponent: str | None) -> Self:
        return replace(self, opponent=opponent)


def stones_of(heaps: tuple[int, ...]) -> list[tuple[int, int]]:
    """Return each stone's heap and height. Action i takes stone i and those above it; input i says if it is there."""
    return [(heap, height) for heap, size in enumerate(heaps) for height in range(size)]


def compile_nim(pack: NimPack, findings: Findings) -> Nim:
    heaps = tuple(pack.nim.heaps)
    names = tuple(f"{ascii_uppercase[heap]}{height + 1}" for heap, height in stones_of(heaps))
    ones = np.ones(len(names), np.float32)
    return Nim(
        **shared_fields(pack, findings),
        observation=ObservationLayout(
            (ObservationField("stones", 0, len(names), "custom"),), names, 0 * ones, ones, ones > 0
        ),
        action_names=names,
        action_labels=names,
        lifespan=len(names),
        endings=ENDINGS,
        success=1,
        reward_terms=("result",),
        players=2,
        summary="heaps of " + ", ".join(map(str, heaps)),
        heaps=heaps,
        opponent=pack.nim.opponent,
    )


NIM = Kind(
    "a game of Nim",
    NimPack,
    required=("nim",),
    compiler="worldloom_nim.pack:compile_nim",
    world="worldloom_nim.world:NimWorld",
    editors=("worldloom_nim.editor:HeapsEditor", "worldloom_studio.extend:MatchEditor"),
)
