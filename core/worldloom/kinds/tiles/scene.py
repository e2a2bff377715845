"""What to draw of a game of tiles, as plain data."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class TileScene:
    """What to draw of a game of 2048."""

    painter: ClassVar[str] = "worldloom_studio.render.tiles:TilePainter"

    size: int
    tiles: tuple[int, ...]
    """The number on each tile, row by row from the top; 0 for an empty cell."""
    newest: int | None
    """The cell of the tile that has just appeared."""
    score: int
