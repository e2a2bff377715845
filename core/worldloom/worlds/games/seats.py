"""The record that each game keeps beside its cells, and the random numbers drawn from it."""

from typing import Any

import numpy as np

from worldloom.universe.town.rules import Table, f4, i8, row
from worldloom.worlds.compiling import part
from worldloom.worlds.town.chance import mix

NOBODY = -1
"""No opponent, ending, action or cell."""

SEAT = row(
    key=np.uint64,
    draws=np.uint64,
    **dict.fromkeys(("step", "action", "ending", "newest", "second", "opponent", "score"), i8),
    reward=f4,
)
"""One game's record. The field names are stored in checkpoints.

`key` and `draws` are the random stream. On a board, `newest` is the cell of the last stone, and `second` is 1 if the
agent moves second. In 2048, `newest` is the code of the last tile to appear: its cell, plus the number of cells if it
is a 4.
"""


@part
def uniform(seat: Any) -> float:
    """Draw a number in [0, 1) from the record's stream."""
    seat.draws += np.uint64(1)
    return (mix(seat.key, seat.draws) >> np.uint64(11)) * 2.0**-53


@part
def below(seat: Any, count: int) -> int:
    return int(uniform(seat) * count)


@part
def any_empty(seat: Any, cells: Table, among: int) -> int:
    """Draw an empty cell from the first `count`, of which at least one must be empty."""
    while True:
        cell = below(seat, among)
        if not cells[cell]:
            return cell
