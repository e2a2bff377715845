"""The search kernel for CUDA: the CPU's tree functions and board rules, with one thread for each tree."""

from typing import Any

import numpy as np
from numba import cuda

from worldloom.agents.planning.cuda.arrays import Boards, Task, Trees
from worldloom.search.mcts.arrays import DISCOUNT, IS_FINAL, NO_SLOT, REWARD
from worldloom.search.mcts.kernel import advance_tree, conclude_tree
from worldloom.worlds.compiling import part
from worldloom.worlds.games import turns
from worldloom.worlds.games.seats import NOBODY


def search(task: int, trees: Trees, boards: Boards) -> None:
    """Advance or finalise one tree per thread.

    The root's visits count the nodes so far, so every simulation is the same launch, and one CUDA graph replays all.
    """
    b = cuda.grid(1)
    if b >= len(trees.heads):
        return
    style, head, nodes, edges = trees.style[0], trees.heads[b], trees.nodes[b], trees.edges[b]
    if task == Task.CONCLUDE:
        trees.slots[b] = conclude_tree(style, nodes, edges, trees.gumbel[b], trees.policies[b])
        return
    new = np.int64(nodes[0].visits)
    advance_tree(style, head, nodes, edges, trees.gumbel[b], new, trees.facts[b], trees.priors[b])
    if new < style.simulations and head.slot != NO_SLOT:
        _play(boards, b, head.parent, head.slot, new + 1, trees.facts[b])


@part
def _play(boards: Boards, b: int, parent: int, action: int, child: int, facts: Any) -> None:
    before, board, seat = boards.cells[parent, b], boards.cells[child, b], boards.seats[b]
    for cell in range(len(board)):
        board[cell] = before[cell]
    seat.opponent, seat.ending, seat.action, seat.reward = NOBODY, NOBODY, action, 0
    turns.move(boards.shape, board, seat)
    turns.observe(boards.shape, board, seat, boards.observations[b], boards.masks[b])
    boards.goes_on[b] = goes_on = seat.ending == NOBODY
    facts[REWARD], facts[DISCOUNT], facts[IS_FINAL] = seat.reward, boards.discount * goes_on, not goes_on
