"""The arguments of the search kernel. Each array is a `DeviceArray` on the host, and numba's own within the kernel."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

from worldloom.kinds.board.rules import BoardRules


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

    rules: BoardRules
    discount: float
    cells: Any  # [N, B, cells]
    seats: Any  # [B]
    observations: Any  # [B, O]
    masks: Any  # [B, A]
    not_terminal: Any  # [B]: 1, or 0 where the game has ended
