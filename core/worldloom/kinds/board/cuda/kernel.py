"""The search kernel for CUDA: the CPU's tree functions and board rules, with one thread for each tree."""

from typing import Any

import numpy as np
from numba import cuda

from worldloom.jit.decorators import jit_only
from worldloom.kinds.board import step
from worldloom.kinds.board.cuda.arrays import BoardArrays, SearchTask, TreeArrays
from worldloom.kinds.games.records import NONE
from worldloom.search.mcts.arrays import DISCOUNT, IS_TERMINAL, NO_SLOT, REWARD
from worldloom.search.mcts.kernel import advance_tree, finalise_tree


def search(task: int, trees: TreeArrays, boards: BoardArrays) -> None:
    """Advance or finalise one tree per thread.

    The root's visits count the nodes so far, so every simulation is the same launch, and one CUDA graph replays all.
    """
    b = cuda.grid(1)
    if b >= len(trees.headers):
        return
    config, header, nodes, edges = trees.config[0], trees.headers[b], trees.nodes[b], trees.edges[b]
    if task == SearchTask.FINALISE:
        trees.slots[b] = finalise_tree(config, nodes, edges, trees.gumbel[b], trees.action_weights[b])
        return
    new_index = np.int64(nodes[0].visits)
    advance_tree(config, header, nodes, edges, trees.gumbel[b], new_index, trees.outputs[b], trees.priors[b])
    if new_index < config.simulations and header.slot != NO_SLOT:
        _play_move(boards, b, header.parent, header.slot, new_index + 1, trees.outputs[b])


@jit_only
def _play_move(boards: BoardArrays, b: int, parent: int, action: int, child: int, outputs: Any) -> None:
    before, board, seat = boards.cells[parent, b], boards.cells[child, b], boards.seats[b]
    for cell in range(len(board)):
        board[cell] = before[cell]
    seat.opponent, seat.ending, seat.action, seat.reward = NONE, NONE, action, 0
    step.play_agent_move(boards.rules, board, seat)
    step.observe(boards.rules, board, seat, boards.observations[b], boards.masks[b])
    boards.not_terminal[b] = not_terminal = seat.ending == NONE
    outputs[REWARD], outputs[DISCOUNT], outputs[IS_TERMINAL] = (
        seat.reward,
        boards.discount * not_terminal,
        not not_terminal,
    )
