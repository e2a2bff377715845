"""tiles.yaml: the rules of 2048."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from worldloom.universe.schema.base import Count, File, Fraction
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.markers import TypicalRange
from worldloom.universe.schema.reward import RewardFile
from worldloom.universe.schema.training import TrainingFile


class TilesFile(File):
    """2048. A move slides every tile one way, equal tiles merge and pay their sum, and a new one appears."""

    strict_keys = True

    size: Annotated[int, Field(ge=2, le=8)] = 4
    """Cells along each side."""
    chance_of_four: Fraction = 0.1
    """How often the new tile is a 4 and not a 2."""
    goal: Annotated[int, Field(ge=8, le=32_768), TypicalRange(8, 4096)] = 2048
    """A game that made a tile of at least this counts as a success. It goes on until no move is left."""
    lifespan: Count = 10_000
    """Moves after which a game is cut short."""


@dataclass(frozen=True)
class TilesPack:
    """A tile game's parsed files, each in the field named after it. An absent file has its defaults."""

    tiles: TilesFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile
