"""The board game's step: the agent's move, and the opponent's reply."""

from typing import Any

from worldloom.universe.games.board import Result
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.games import bots
from worldloom.worlds.games.seats import NOBODY
from worldloom.worlds.games.stones import Shape, free_moves, landing, mover, wins


@part
def begin(shape: Shape, board: Table, seat: Any, desk: bots.Desk) -> None:
    """Start a new game, in which the agent changes sides. The opponent opens if it moves first."""
    for cell in range(len(board)):
        board[cell] = 0
    seat.second, seat.newest = 1 - seat.second, NOBODY
    if seat.second and seat.opponent != NOBODY:
        _place(shape, board, seat, bots.choose(shape, board, seat, desk))


@part
def play(shape: Shape, board: Table, seat: Any, desk: bots.Desk) -> None:
    """Take one step. The reward is the mover's: 1 for a win, and -1 for a loss or an illegal move."""
    move(shape, board, seat)
    if seat.ending == NOBODY and seat.opponent != NOBODY:
        if _place(shape, board, seat, bots.choose(shape, board, seat, desk)):
            seat.ending, seat.reward = Result.LOST, -1
        elif not free_moves(shape, board):
            seat.ending = Result.DRAWN


@part
def move(shape: Shape, board: Table, seat: Any) -> None:
    """Play the agent's half of a step, which in self-play is all of it."""
    player = mover(board)
    if board[seat.action]:
        seat.ending, seat.reward = Result.FORFEITED, -1
    elif _place(shape, board, seat, seat.action):
        seat.ending, seat.reward = Result.FIRST_WON + player - 1 if seat.opponent == NOBODY else Result.WON.value, 1
    elif not free_moves(shape, board):
        seat.ending = Result.DRAWN


@part
def observe(shape: Shape, board: Table, seat: Any, observation: Table, mask: Table) -> None:
    """Write the action mask and three planes: own stones, the other player's, and whether this player moved first."""
    cells, player = len(board), mover(board) if seat.opponent == NOBODY else 1 + seat.second
    for cell in range(cells):
        observation[cell] = board[cell] == player
        observation[cells + cell] = board[cell] == 3 - player
        observation[2 * cells + cell] = player == 1
    for action in range(shape.actions):
        mask[action] = seat.ending == NOBODY and not board[action]


@part
def _place(shape: Shape, board: Table, seat: Any, action: int) -> bool:
    """Place a stone for the player to move, and return whether it wins."""
    player, seat.newest = mover(board), landing(shape, board, action)
    board[seat.newest] = player
    return wins(shape, board, seat.newest, player)
