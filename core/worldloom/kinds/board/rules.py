"""The rules of k-in-a-row games, such as tic-tac-toe and Connect Four.

A board is a flat array, row by row from the top: 0 is empty, and 1 and 2 are the players' stones.
"""

from typing import NamedTuple

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.games.records import NONE

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))


class BoardRules(NamedTuple):
    """A game's rules, in the form that the kernels read."""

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
def landing_cell(rules: BoardRules, board: Table, action: int) -> int:
    """Return the cell that a move would fill, or NONE if the move is illegal."""
    if board[action]:
        return NONE
    cell = action
    while rules.gravity and cell + rules.width < len(board) and not board[cell + rules.width]:
        cell += rules.width
    return cell


@jit_only
def run_length(rules: BoardRules, board: Table, cell: int, player: int, dx: int, dy: int) -> int:
    """Count a player's consecutive stones beyond a cell, in one direction."""
    x, y, count = cell % rules.width + dx, cell // rules.width + dy, 0
    while 0 <= x < rules.width and 0 <= y < rules.height and board[y * rules.width + x] == player:
        x, y, count = x + dx, y + dy, count + 1
    return count


@jit_only
def longest_line(rules: BoardRules, board: Table, cell: int, player: int) -> int:
    """Return the length of the longest line that a player's stone in this cell is part of, or would be."""
    longest = 0
    for dx, dy in DIRECTIONS:
        both = run_length(rules, board, cell, player, dx, dy) + run_length(rules, board, cell, player, -dx, -dy)
        longest = max(longest, both + 1)
    return longest


@jit_only
def wins(rules: BoardRules, board: Table, cell: int, player: int) -> bool:
    return longest_line(rules, board, cell, player) >= rules.in_a_row


@jit_only
def legal_move_count(rules: BoardRules, board: Table) -> int:
    """Count the legal moves. With gravity, a column is free while its top cell is, which has the column's index."""
    count = 0
    for action in range(rules.actions):
        count += board[action] == 0
    return count
