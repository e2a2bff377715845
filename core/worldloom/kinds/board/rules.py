"""The rules of k-in-a-row games, such as tic-tac-toe and Connect Four.

A board is a flat array, row by row from the top: 0 is empty, and 1 and 2 are the players' stones.
"""

from typing import NamedTuple

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.games.records import NONE

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))


class BoardShape(NamedTuple):
    width: int
    height: int
    in_a_row: int
    gravity: bool
    actions: int


@jit_only
def player_to_move(board: Table) -> int:
    stones = 0
    for cell in board:
        stones += cell != 0
    return 1 + stones % 2


@jit_only
def landing_cell(shape: BoardShape, board: Table, action: int) -> int:
    """Return the cell that a move would fill, or NONE if the move is illegal."""
    if board[action]:
        return NONE
    cell = action
    while shape.gravity and cell + shape.width < len(board) and not board[cell + shape.width]:
        cell += shape.width
    return cell


@jit_only
def run_length(shape: BoardShape, board: Table, cell: int, player: int, dx: int, dy: int) -> int:
    """Count a player's consecutive stones beyond a cell, in one direction."""
    x, y, count = cell % shape.width + dx, cell // shape.width + dy, 0
    while 0 <= x < shape.width and 0 <= y < shape.height and board[y * shape.width + x] == player:
        x, y, count = x + dx, y + dy, count + 1
    return count


@jit_only
def longest_line(shape: BoardShape, board: Table, cell: int, player: int) -> int:
    """Return the length of the longest line that a player's stone in this cell is part of, or would be."""
    longest = 0
    for dx, dy in DIRECTIONS:
        both = run_length(shape, board, cell, player, dx, dy) + run_length(shape, board, cell, player, -dx, -dy)
        longest = max(longest, both + 1)
    return longest


@jit_only
def wins(shape: BoardShape, board: Table, cell: int, player: int) -> bool:
    return longest_line(shape, board, cell, player) >= shape.in_a_row


@jit_only
def legal_move_count(shape: BoardShape, board: Table) -> int:
    """Count the legal moves. With gravity, a column is free while its top cell is, which has the column's index."""
    count = 0
    for action in range(shape.actions):
        count += board[action] == 0
    return count
