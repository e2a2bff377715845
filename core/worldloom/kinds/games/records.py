"""The record that each game keeps beside its cells, and the commands that a game's kernel takes."""

from typing import Any

import numpy as np

from worldloom.jit.decorators import jit_only
from worldloom.jit.rng import random_index
from worldloom.jit.tables import Table, f4, i8, row_dtype

NONE = -1
"""No opponent, ending, action or cell."""

OBSERVE, RESET = -1, -2
"""The commands that are not actions. Any other command is the index of an action."""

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
def record_command(record: Any, command: int) -> bool:
    """Note a command in a game's record, and return whether the rules must run. A finished game ignores actions."""
    if command == RESET:
        record.step, record.action, record.ending, record.score, record.reward = 0, NONE, NONE, 0, 0
    elif command != OBSERVE:
        record.reward = 0
        if record.ending != NONE:
            return False
        record.step, record.action = record.step + 1, command
    return command != OBSERVE


@jit_only
def random_empty_cell(record: Any, cells: Table, count: int) -> int:
    """Draw an empty cell from the first `count`, of which at least one must be empty."""
    while True:
        cell = random_index(record, count)
        if not cells[cell]:
            return cell
