"""board.yaml: the rules of an n-in-a-row game."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from worldloom.kinds.board.constants import Opponent
from worldloom.universe.schema.base import Count, File, schema_error
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.markers import TypicalRange, used_with
from worldloom.universe.schema.reward import RewardFile
from worldloom.universe.schema.training import TrainingFile

MAX_SOLVED_CELLS = 12
"""The largest board of the perfect opponent, which looks its moves up in a table of every position."""

BoardSize = Annotated[int, Field(ge=1, le=19)]


class BoardFile(File):
    """A game in which two players take turns to place a stone, and the first to make a line wins."""

    strict_keys = True

    width: BoardSize = 3
    """The number of columns."""
    height: BoardSize = 3
    """The number of rows."""
    in_a_row: Annotated[int, Field(ge=2, le=19)] = 3
    """How many stones make a line: across, down or diagonally. A longer one counts too."""
    gravity: bool = False
    """A move names a column, and the stone falls to its lowest free cell."""
    opponent: Opponent = "rules"
    """Whom the agent is judged and watched against, and trains against unless it plays itself. `rules` wins or blocks
    where it can, `mcts` searches with random games, and `perfect` needs a board of at most 12 cells."""
    opponent_simulations: Annotated[Count, Field(le=100_000), TypicalRange(10, 2000), used_with("opponent", "mcts")] = (
        200
    )
    """How many random games the opponent `mcts` plays for each move."""

    @property
    def can_be_solved(self) -> bool:
        return self.width * self.height <= MAX_SOLVED_CELLS

    @model_validator(mode="after")
    def _check_playable(self) -> Self:
        size = f"{self.width} × {self.height}"
        if self.in_a_row > max(self.width, self.height):
            raise schema_error(
                f"no line of {self.in_a_row} fits on {size}", "lower it, or enlarge the board", "in_a_row"
            )
        if self.opponent == "perfect" and not self.can_be_solved:
            hint = f"it needs at most {MAX_SOLVED_CELLS} cells; `mcts` plays any size"
            raise schema_error(f"{size} is too large for the perfect opponent", hint, "opponent")
        return self


@dataclass(frozen=True)
class BoardPack:
    """A board game's parsed files, each in the field named after it. An absent file has its defaults."""

    board: BoardFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile
