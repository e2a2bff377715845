"""The arguments of the search kernel. Each array is a `Resident` on the host, and numba's own within the kernel."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import DTypeLike

from worldloom.jit.cuda.arguments import DeviceArray
from worldloom.kinds.board.rules import BoardShape
from worldloom.kinds.board.world import board_shape
from worldloom.kinds.games.records import GAME_RECORD
from worldloom.search.mcts.arrays import EDGE, HEADER, NODE, OUTPUT_COLUMNS, SearchConfig
from worldloom.universe import Universe


class SearchTask(IntEnum):
    """What one launch of the search kernel does."""

    ADVANCE = auto()
    """Add the node that the network has evaluated, back its value up, select the next leaf and play its move."""
    FINALISE = auto()


class TreeArrays(NamedTuple):
    """The arrays of a `BatchedTree` of B trees, with up to N nodes of A edges each, and those of its `SearchOutput`."""

    config: Any  # [1]
    headers: Any  # [B]
    nodes: Any  # [B, N]
    edges: Any  # [B, N, A]
    gumbel: Any  # [B, A]
    outputs: Any  # [B, OUTPUT_COLUMNS], for the node that is added next
    priors: Any  # [B, A], for the same node
    slots: Any  # [B]
    action_weights: Any  # [B, A]


class BoardArrays(NamedTuple):
    """The board position at each node, and the network's inputs for the newest node."""

    shape: BoardShape
    discount: float
    cells: Any  # [N, B, cells]
    seats: Any  # [B]
    observations: Any  # [B, O]
    masks: Any  # [B, A]
    not_terminal: Any  # [B]: 1, or 0 where the game has ended


def allocate(
    config: SearchConfig, game: Universe, batch_size: int, discount: float, device: torch.device
) -> tuple[TreeArrays, BoardArrays]:
    """Allocate the kernel's arguments after its task, for `batch_size` trees."""

    def zeros(*size: int, dtype: DTypeLike = np.float32) -> DeviceArray:
        return DeviceArray(np.zeros(size, dtype), device)

    shape, num_nodes = board_shape(game), config.simulations + 1
    trees = TreeArrays(
        config=DeviceArray(config.to_record(), device),
        headers=zeros(batch_size, dtype=HEADER),
        nodes=zeros(batch_size, num_nodes, dtype=NODE),
        edges=zeros(batch_size, num_nodes, shape.actions, dtype=EDGE),
        gumbel=zeros(batch_size, shape.actions),
        outputs=zeros(batch_size, OUTPUT_COLUMNS),
        priors=zeros(batch_size, shape.actions),
        slots=zeros(batch_size, dtype=np.int64),
        action_weights=zeros(batch_size, shape.actions),
    )
    boards = BoardArrays(
        shape=shape,
        discount=discount,
        cells=zeros(num_nodes, batch_size, shape.width * shape.height, dtype=np.int8),
        seats=zeros(batch_size, dtype=GAME_RECORD),
        observations=zeros(batch_size, game.observation.size),
        masks=zeros(batch_size, shape.actions, dtype=bool),
        not_terminal=zeros(batch_size),
    )
    return trees, boards
