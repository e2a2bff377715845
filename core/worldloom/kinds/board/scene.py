"""What to draw of a board game, as plain data."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class BoardScene:
    """What to draw of a board game."""

    painter: ClassVar[str] = "worldloom_studio.render.board:BoardPainter"

    width: int
    height: int
    gravity: bool
    cells: tuple[int, ...]
    """The board, row by row from the top: 0 is empty, 1 is the first player's stone and 2 the second's."""
    newest: int | None
    """The cell of the last stone that was placed."""
    winning_line: tuple[int, ...]
    """The cells that won the game, from one end to the other."""
    players: tuple[str, str]

    @property
    def player_to_move(self) -> int:
        return 1 + sum(map(bool, self.cells)) % 2

    def landing_cell(self, action: int) -> int | None:
        """Return the cell that a move would fill, or None if the move is illegal."""
        free = range(action, len(self.cells), self.width) if self.gravity else [action]
        return max((cell for cell in free if not self.cells[cell]), default=None)
