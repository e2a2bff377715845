"""The built-in opponents of a board game: random, rules, MCTS and perfect play.

Each rates every legal move, and one of the best is drawn at random.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from worldloom.universe.schema.games import OPPONENTS
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.games.seats import NOBODY, any_empty, below
from worldloom.worlds.games.stones import Shape, free_moves, landing, longest_line, mover, wins

RULES, MCTS, PERFECT = (OPPONENTS.index(name) for name in ("rules", "mcts", "perfect"))

_WIN, _BLOCK, _GIFT = 1000, 500, -100
_CURIOSITY = math.sqrt(2)


class Desk(NamedTuple):
    """The opponents' working memory. Node 0 is the search's root and nobody's child, so a child of 0 means none."""

    solution: Table  # [3 ** cells], or empty where nobody plays perfectly
    children: Table  # [simulations + 1, actions]
    tallies: Table  # [simulations + 1, 2]: visit count, and value sum for the player who moved there
    board: Table  # [cells]
    path: Table  # [cells + 1]

    @classmethod
    def for_searches_of(cls, simulations: int, shape: Shape) -> "Desk":
        cells, nodes = shape.width * shape.height, simulations + 1
        tree = np.zeros((nodes, shape.actions), np.int32), np.zeros((nodes, 2))
        return cls(np.zeros(0, np.int8), *tree, np.zeros(cells, np.int8), np.zeros(cells + 1, np.int64))


@part
def choose(shape: Shape, board: Table, seat: Any, desk: Desk) -> int:
    """Return the opponent's move, which is legal. The board is left as it was."""
    player = mover(board)
    if seat.opponent == MCTS:
        _search(shape, board, seat, desk)
    chosen, best, ties = NOBODY, -np.inf, 0
    for action in range(shape.actions):
        cell = landing(shape, board, action)
        if cell == NOBODY:
            continue
        rating = 0.0
        if seat.opponent == RULES:
            rating = _by_rules(shape, board, cell, player)
        elif seat.opponent == PERFECT:
            rating = _worth(shape, board, _code(board), cell, player, desk.solution) + wins(shape, board, cell, player)
        elif seat.opponent == MCTS and desk.children[0, action]:
            rating = desk.tallies[desk.children[0, action], 0]
        if rating > best:
            best, ties = rating, 0
        if rating == best:
            ties += 1
            chosen = action if below(seat, ties) == 0 else chosen
    return chosen


@part
def _by_rules(shape: Shape, board: Table, cell: int, player: int) -> int:
    """Rate a move: winning is best, then blocking, then the longest line. Opening the cell above to a win is worst."""
    if wins(shape, board, cell, player):
        return _WIN
    if wins(shape, board, cell, 3 - player):
        return _BLOCK
    if shape.gravity and cell >= shape.width and wins(shape, board, cell - shape.width, 3 - player):
        return _GIFT
    return longest_line(shape, board, cell, player) if shape.in_a_row > 3 else 0


@part
def solve(shape: Shape, board: Table, solution: Table) -> None:
    """Fill in the value of every position for the player to move.

    Adding a stone raises a position's code, so the codes are solved from the highest down.
    """
    for code in range(len(solution) - 1, -1, -1):
        for cell in range(len(board)):
            board[cell] = code // 3**cell % 3
        best, player = -1 if free_moves(shape, board) else 0, mover(board)
        for action in range(shape.actions):
            cell = landing(shape, board, action)
            if cell != NOBODY:
                best = max(best, _worth(shape, board, code, cell, player, solution))
        solution[code] = best


@part
def _code(board: Table) -> int:
    """Return the board as a number in base 3."""
    code = 0
    for cell in range(len(board)):
        code += board[cell] * 3**cell
    return code


@part
def _worth(shape: Shape, board: Table, code: int, cell: int, player: int, solution: Table) -> int:
    return 1 if wins(shape, board, cell, player) else -solution[code + player * 3**cell]


@part
def _search(shape: Shape, start: Table, seat: Any, desk: Desk) -> None:
    """Run UCT (Kocsis and Szepesvári, 2006), which evaluates each new node by one random rollout."""
    children, tallies, board, path, first = desk.children, desk.tallies, desk.board, desk.path, mover(start)
    for node in range(len(children)):
        tallies[node, 0] = tallies[node, 1] = 0
        for action in range(shape.actions):
            children[node, action] = 0
    for new in range(1, len(children)):
        for cell in range(len(start)):
            board[cell] = start[cell]
        depth, player, winner = 0, first, 0
        while not winner and free_moves(shape, board):
            node, action = path[depth], any_empty(seat, board, shape.actions)
            if node != new:
                action = _most_promising(board, action, children[node], tallies, tallies[node, 0])
                if not children[node, action]:
                    children[node, action] = new
                depth += 1
                path[depth] = children[node, action]
            cell = landing(shape, board, action)
            board[cell] = player
            winner, player = player if wins(shape, board, cell, player) else 0, 3 - player
        for level in range(depth + 1):
            tallies[path[level], 0] += 1
            if winner:
                tallies[path[level], 1] += 1 if (winner == first) == (level % 2 == 1) else -1


@part
def _most_promising(board: Table, start: int, children: Table, tallies: Table, total: float) -> int:
    """Return the first untried move from `start` on, or else the one with the highest upper confidence bound."""
    chosen, best = start, -np.inf
    for offset in range(len(children)):
        action = (start + offset) % len(children)
        if board[action]:
            continue
        if not children[action]:
            return action
        visits, gains = tallies[children[action], 0], tallies[children[action], 1]
        bound = gains / visits + _CURIOSITY * math.sqrt(math.log(total) / visits)
        if bound > best:
            chosen, best = action, bound
    return chosen
