"""The built-in opponents of a board game: random, rules, MCTS and perfect play.

Each rates every legal move, and one of the best is drawn at random.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from worldloom.jit.decorators import jit_only
from worldloom.jit.rng import random_index
from worldloom.jit.tables import Table
from worldloom.kinds.board.constants import OPPONENTS
from worldloom.kinds.board.rules import BoardRules, landing_cell, legal_move_count, longest_line, player_to_move, wins
from worldloom.kinds.games.records import NONE, random_empty_cell

RULES, MCTS, PERFECT = (OPPONENTS.index(name) for name in ("rules", "mcts", "perfect"))

_WIN, _BLOCK, _BLUNDER = 1000, 500, -100
_UCT_EXPLORATION = math.sqrt(2)


class OpponentScratch(NamedTuple):
    """The opponents' working memory. Node 0 is the search's root and nobody's child, so a child of 0 means none."""

    solution: Table  # [3 ** cells], or empty where nobody plays perfectly
    children: Table  # [simulations + 1, actions]
    node_stats: Table  # [simulations + 1, 2]: visit count, and value sum for the player who moved there
    board: Table  # [cells]
    path: Table  # [cells + 1]

    @classmethod
    def allocate(cls, simulations: int, rules: BoardRules) -> "OpponentScratch":
        cells, nodes = rules.width * rules.height, simulations + 1
        tree = np.zeros((nodes, rules.actions), np.int32), np.zeros((nodes, 2))
        return cls(np.zeros(0, np.int8), *tree, np.zeros(cells, np.int8), np.zeros(cells + 1, np.int64))


@jit_only
def choose_move(rules: BoardRules, board: Table, record: Any, scratch: OpponentScratch) -> int:
    """Return the opponent's move, which is legal. The board is left as it was."""
    player = player_to_move(board)
    if record.opponent == MCTS:
        _uct_search(rules, board, record, scratch)
    chosen, best, ties = NONE, -np.inf, 0
    for action in range(rules.actions):
        cell = landing_cell(rules, board, action)
        if cell == NONE:
            continue
        rating = 0.0
        if record.opponent == RULES:
            rating = _heuristic_rating(rules, board, cell, player)
        elif record.opponent == PERFECT:
            rating = _move_value(rules, board, _position_code(board), cell, player, scratch.solution) + wins(
                rules, board, cell, player
            )
        elif record.opponent == MCTS and scratch.children[0, action]:
            rating = scratch.node_stats[scratch.children[0, action], 0]
        if rating > best:
            best, ties = rating, 0
        if rating == best:
            ties += 1
            chosen = action if random_index(record, ties) == 0 else chosen
    return chosen


@jit_only
def _heuristic_rating(rules: BoardRules, board: Table, cell: int, player: int) -> int:
    """Rate a move: winning is best, then blocking, then the longest line. Opening the cell above to a win is worst."""
    if wins(rules, board, cell, player):
        return _WIN
    if wins(rules, board, cell, 3 - player):
        return _BLOCK
    if rules.gravity and cell >= rules.width and wins(rules, board, cell - rules.width, 3 - player):
        return _BLUNDER
    return longest_line(rules, board, cell, player) if rules.in_a_row > 3 else 0


@jit_only
def solve(rules: BoardRules, board: Table, solution: Table) -> None:
    """Fill in the value of every position for the player to move.

    Adding a stone raises a position's code, so the codes are solved from the highest down.
    """
    for code in range(len(solution) - 1, -1, -1):
        for cell in range(len(board)):
            board[cell] = code // 3**cell % 3
        best, player = -1 if legal_move_count(rules, board) else 0, player_to_move(board)
        for action in range(rules.actions):
            cell = landing_cell(rules, board, action)
            if cell != NONE:
                best = max(best, _move_value(rules, board, code, cell, player, solution))
        solution[code] = best


@jit_only
def _position_code(board: Table) -> int:
    """Return the board as a number in base 3."""
    code = 0
    for cell in range(len(board)):
        code += board[cell] * 3**cell
    return code


@jit_only
def _move_value(rules: BoardRules, board: Table, code: int, cell: int, player: int, solution: Table) -> int:
    return 1 if wins(rules, board, cell, player) else -solution[code + player * 3**cell]


@jit_only
def _uct_search(rules: BoardRules, start: Table, record: Any, scratch: OpponentScratch) -> None:
    """Run UCT (Kocsis and Szepesvári, 2006), which evaluates each new node by one random rollout."""
    children, node_stats, board, path, root_player = (
        scratch.children,
        scratch.node_stats,
        scratch.board,
        scratch.path,
        player_to_move(start),
    )
    for node in range(len(children)):
        node_stats[node, 0] = node_stats[node, 1] = 0
        for action in range(rules.actions):
            children[node, action] = 0
    for new_node in range(1, len(children)):
        for cell in range(len(start)):
            board[cell] = start[cell]
        depth, player, winner = 0, root_player, 0
        while not winner and legal_move_count(rules, board):
            node, action = path[depth], random_empty_cell(record, board, rules.actions)
            if node != new_node:
                action = _select_child(board, action, children[node], node_stats, node_stats[node, 0])
                if not children[node, action]:
                    children[node, action] = new_node
                depth += 1
                path[depth] = children[node, action]
            cell = landing_cell(rules, board, action)
            board[cell] = player
            winner, player = player if wins(rules, board, cell, player) else 0, 3 - player
        for level in range(depth + 1):
            node_stats[path[level], 0] += 1
            if winner:
                node_stats[path[level], 1] += 1 if (winner == root_player) == (level % 2 == 1) else -1


@jit_only
def _select_child(board: Table, start: int, children: Table, node_stats: Table, parent_visits: float) -> int:
    """Return the first untried move from `start` on, or else the one with the highest upper confidence bound."""
    chosen, best = start, -np.inf
    for offset in range(len(children)):
        action = (start + offset) % len(children)
        if board[action]:
            continue
        if not children[action]:
            return action
        visits, value_sum = node_stats[children[action], 0], node_stats[children[action], 1]
        bound = value_sum / visits + _UCT_EXPLORATION * math.sqrt(math.log(parent_visits) / visits)
        if bound > best:
            chosen, best = action, bound
    return chosen
