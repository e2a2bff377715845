"""The rules of k-in-a-row games, such as tic-tac-toe and Connect Four.

A board is a flat array, row by row from the top: 0 is empty, and 1 and 2 are the players' stones.
"""

from typing import NamedTuple

from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.games.seats import NOBODY

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))


class Shape(NamedTuple):
    width: int
    height: int
    in_a_row: int
    gravity: bool
    actions: int


@part
def mover(board: Table) -> int:
    stones = 0
    for cell in board:
        stones += cell != 0
    return 1 + stones % 2


@part
def landing(shape: Shape, board: Table, action: int) -> int:
    """Return the cell that a move would fill, or NONE if the move is illegal."""
    if board[action]:
        return NOBODY
    cell = action
    while shape.gravity and cell + shape.width < len(board) and not board[cell + shape.width]:
        cell += shape.width
    return cell


@part
def reach(shape: Shape, board: Table, cell: int, player: int, across: int, down: int) -> int:
    """Count a player's consecutive stones beyond a cell, in one direction."""
    x, y, count = cell % shape.width + across, cell // shape.width + down, 0
    while 0 <= x < shape.width and 0 <= y < shape.height and board[y * shape.width + x] == player:
        x, y, count = x + across, y + down, count + 1
    return count


@part
def longest_line(shape: Shape, board: Table, cell: int, player: int) -> int:
    """Return the length of the longest line that a player's stone in this cell is part of, or would be."""
    longest = 0
    for across, down in DIRECTIONS:
        both = reach(shape, board, cell, player, across, down) + reach(shape, board, cell, player, -across, -down)
        longest = max(longest, both + 1)
    return longest


@part
def wins(shape: Shape, board: Table, cell: int, player: int) -> bool:
    return longest_line(shape, board, cell, player) >= shape.in_a_row


@part
def free_moves(shape: Shape, board: Table) -> int:
    """Count the legal moves. With gravity, a column is free while its top cell is, which has the column's index."""
    count = 0
    for action in range(shape.actions):
        count += board[action] == 0
    return count
