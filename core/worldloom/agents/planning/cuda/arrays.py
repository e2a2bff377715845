"""The arguments of the search kernel. Each array is a `Resident` on the host, and numba's own within the kernel."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import DTypeLike

from worldloom.search.mcts.arrays import EDGE, FACTS, HEAD, NODE, Style
from worldloom.universe import Universe
from worldloom.worlds.cuda.arguments import Resident
from worldloom.worlds.games.boards import shape_of
from worldloom.worlds.games.seats import SEAT
from worldloom.worlds.games.stones import Shape


class Task(IntEnum):
    """What one launch of the search kernel does."""

    ADVANCE = auto()
    """Add the node that the network has evaluated, back its value up, select the next leaf and play its move."""
    CONCLUDE = auto()


class Trees(NamedTuple):
    """The arrays of a `BatchedTree` of B trees, with up to N nodes of A edges each, and those of its `SearchOutput`."""

    style: Any  # [1]
    heads: Any  # [B]
    nodes: Any  # [B, N]
    edges: Any  # [B, N, A]
    gumbel: Any  # [B, A]
    facts: Any  # [B, OUTPUT_COLUMNS], for the node that is added next
    priors: Any  # [B, A], for the same node
    slots: Any  # [B]
    policies: Any  # [B, A]


class Boards(NamedTuple):
    """The board position at each node, and the network's inputs for the newest node."""

    shape: Shape
    discount: float
    cells: Any  # [N, B, cells]
    seats: Any  # [B]
    observations: Any  # [B, O]
    masks: Any  # [B, A]
    goes_on: Any  # [B]: 1, or 0 where the game has ended


def allocate(style: Style, game: Universe, count: int, discount: float, device: torch.device) -> tuple[Trees, Boards]:
    """Allocate the kernel's arguments after its task, for `batch_size` trees."""

    def zeros(*size: int, dtype: DTypeLike = np.float32) -> Resident:
        return Resident(np.zeros(size, dtype), device)

    shape, nodes = shape_of(game), style.simulations + 1
    trees = Trees(
        style=Resident(style.record(), device),
        heads=zeros(count, dtype=HEAD),
        nodes=zeros(count, nodes, dtype=NODE),
        edges=zeros(count, nodes, shape.actions, dtype=EDGE),
        gumbel=zeros(count, shape.actions),
        facts=zeros(count, FACTS),
        priors=zeros(count, shape.actions),
        slots=zeros(count, dtype=np.int64),
        policies=zeros(count, shape.actions),
    )
    boards = Boards(
        shape=shape,
        discount=discount,
        cells=zeros(nodes, count, shape.width * shape.height, dtype=np.int8),
        seats=zeros(count, dtype=SEAT),
        observations=zeros(count, game.observation.size),
        masks=zeros(count, shape.actions, dtype=bool),
        goes_on=zeros(count),
    )
    return trees, boards
