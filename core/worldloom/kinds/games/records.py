"""The record that each game keeps beside its cells, and the random numbers drawn from it."""

from typing import Any

import numpy as np

from worldloom.jit.decorators import jit_only
from worldloom.jit.rng import splitmix64
from worldloom.kinds.town.tables import Table, f4, i8, row_dtype

NONE = -1
"""No opponent, ending, action or cell."""

GAME_RECORD = row_dtype(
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


@jit_only
def uniform(record: Any) -> float:
    """Draw a number in [0, 1) from the record's stream."""
    record.draws += np.uint64(1)
    return (splitmix64(record.key, record.draws) >> np.uint64(11)) * 2.0**-53


@jit_only
def random_index(record: Any, count: int) -> int:
    return int(uniform(record) * count)


@jit_only
def random_empty_cell(record: Any, cells: Table, count: int) -> int:
    """Draw an empty cell from the first `count`, of which at least one must be empty."""
    while True:
        cell = random_index(record, count)
        if not cells[cell]:
            return cell
