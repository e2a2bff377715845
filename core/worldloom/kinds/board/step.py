"""The board game's step: the agent's move, and the opponent's reply."""

from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.board import opponents
from worldloom.kinds.board.constants import BoardEnding
from worldloom.kinds.board.rules import BoardRules, landing_cell, legal_move_count, player_to_move, wins
from worldloom.kinds.games.records import NONE


@jit_only
def reset(rules: BoardRules, board: Table, record: Any, scratch: opponents.OpponentScratch) -> None:
    """Start a new game, in which the agent changes sides. The opponent opens if it moves first."""
    for cell in range(len(board)):
        board[cell] = 0
    record.second, record.newest = 1 - record.second, NONE
    if record.second and record.opponent != NONE:
        _place_stone(rules, board, record, opponents.choose_move(rules, board, record, scratch))


@jit_only
def play(rules: BoardRules, board: Table, record: Any, scratch: opponents.OpponentScratch) -> None:
    """Take one step. The reward is the mover's: 1 for a win, and -1 for a loss or an illegal move."""
    play_agent_move(rules, board, record)
    if record.ending == NONE and record.opponent != NONE:
        if _place_stone(rules, board, record, opponents.choose_move(rules, board, record, scratch)):
            record.ending, record.reward = BoardEnding.LOST, -1
        elif not legal_move_count(rules, board):
            record.ending = BoardEnding.DRAWN


@jit_only
def play_agent_move(rules: BoardRules, board: Table, record: Any) -> None:
    """Play the agent's half of a step, which in self-play is all of it."""
    player = player_to_move(board)
    if board[record.action]:
        record.ending, record.reward = BoardEnding.FORFEITED, -1
    elif _place_stone(rules, board, record, record.action):
        record.ending, record.reward = (
            BoardEnding.FIRST_WON + player - 1 if record.opponent == NONE else BoardEnding.WON.value,
            1,
        )
    elif not legal_move_count(rules, board):
        record.ending = BoardEnding.DRAWN


@jit_only
def observe(rules: BoardRules, board: Table, record: Any, observation: Table, action_mask: Table) -> None:
    """Write the action mask and three planes: own stones, the other player's, and whether this player moved first."""
    cells, player = len(board), player_to_move(board) if record.opponent == NONE else 1 + record.second
    for cell in range(cells):
        observation[cell] = board[cell] == player
        observation[cells + cell] = board[cell] == 3 - player
        observation[2 * cells + cell] = player == 1
    for action in range(rules.actions):
        action_mask[action] = record.ending == NONE and not board[action]


@jit_only
def _place_stone(rules: BoardRules, board: Table, record: Any, action: int) -> bool:
    """Place a stone for the player to move, and return whether it wins."""
    player, record.newest = player_to_move(board), landing_cell(rules, board, action)
    board[record.newest] = player
    return wins(rules, board, record.newest, player)
