"""Draw a layout as the ASCII art of a grid's `map`."""

import itertools
import re
import string
from collections import defaultdict
from collections.abc import Iterator

from worldloom.kinds.town.compiler.geometry import FLOOR, WALL, Geometry, Point
from worldloom.kinds.town.schema.substrate import Grid

_MARKER_PATTERN = re.compile(f"[^{FLOOR}{WALL}]")
_SPARE_SYMBOLS = string.ascii_uppercase + string.ascii_lowercase + string.digits
_FIRST_IDEOGRAPH = 0x4E00
"""The start of a block of Unicode with more letters than a pack may have affordances."""


class AsciiMap:
    """The editable text of a grid's `map`. A cell holds one character, so any more has to be listed elsewhere."""

    def __init__(self, grid: Grid, geometry: Geometry, numbers: dict[str, int]) -> None:
        """Start with the walls that `grid` draws, cut or padded to size, and with its legend."""
        width, height, depth = (*geometry.sizes, 1)[:3]
        self._original = [[row.strip() for row in floor.strip().split("\n")] for floor in grid.map]
        self._floors = [
            [_MARKER_PATTERN.sub(FLOOR, row)[:width].ljust(width, FLOOR) for row in [*rows, *[""] * height][:height]]
            for rows in [*self._original, *[list[str]()] * depth][:depth]
        ]
        self.legend: dict[str, str] = dict(grid.legend)
        self._symbols = defaultdict[int | None, list[str]](list)
        for symbol, name in grid.legend.items():
            self._symbols[numbers.get(name)].append(symbol)

    @property
    def floors(self) -> list[str]:
        return ["\n".join(rows) + "\n" for rows in self._floors]

    def draw(self, point: Point, symbol: str, over: str = FLOOR) -> bool:
        """Draw a symbol if the cell holds `over`, and return whether it did."""
        x, y, z = _indices(point)
        rows = self._floors[z]
        if is_free := rows[y][x] == over:
            rows[y] = rows[y][:x] + symbol + rows[y][x + 1 :]
        return is_free

    def redraw_if_present(self, point: Point, affordance: int) -> bool:
        """Draw an affordance only if it was drawn there before."""
        return (symbol := self.original_symbol(point)) in self._symbols[affordance] and self.draw(point, symbol)

    def add(self, point: Point, affordance: int, name: str) -> bool:
        """Draw an affordance, giving it a character if it has none."""
        symbols = self._symbols[affordance]
        symbol = symbols[0] if symbols else next(new for new in _symbol_candidates(name) if new not in self.legend)
        if (drawn := self.draw(point, symbol)) and not symbols:
            symbols.append(symbol)
            self.legend[symbol] = name
        return drawn

    def original_symbol(self, point: Point) -> str:
        x, y, z = _indices(point)
        floor = self._original[z] if z < len(self._original) else []
        return floor[y][x : x + 1] if y < len(floor) else ""


def _indices(point: Point) -> tuple[int, int, int]:
    return int(point[0]), int(point[1]), int(point[2]) if len(point) > 2 else 0


def _symbol_candidates(name: str) -> Iterator[str]:
    own = [letter for letter in name if letter in _SPARE_SYMBOLS]
    yield from (case for letter in own for case in (letter.upper(), letter.lower()))
    yield from _SPARE_SYMBOLS
    yield from map(chr, itertools.count(_FIRST_IDEOGRAPH))
