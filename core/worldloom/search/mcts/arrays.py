"""The search's configuration, and the flat arrays that hold B trees of up to N nodes with K edges each.

Node 0 is the root. Simulation s adds node s + 1, unless it ends at a solved node. A slot is an edge's index within its
node: an action, a sampled action or a chance outcome.
"""

from dataclasses import asdict, dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import ArrayLike

from worldloom.jit.tables import Table, f4, flag, i8, row_dtype

UNVISITED = 0
"""The child index of an edge that was never taken. 0 is free for this, since the root is no node's child."""
NO_PARENT = -1


class RootSelection(IntEnum):
    """The rule for action selection at the root, which also decides the final action and the policy target."""

    PUCT = auto()
    """The root selects like an interior node. The action and the policy target follow the visit counts."""
    SEQUENTIAL_HALVING = auto()
    """Gumbel top-m and sequential halving (Danihelka et al., 2022). The target is the improved policy."""


class InteriorSelection(IntEnum):
    """The rule for action selection below the root. A chance node always visits outcomes in proportion to its prior."""

    PUCT = auto()
    """pUCT on Q-values that are normalised by the tree's minimum and maximum (Schrittwieser et al., 2020)."""
    BOUNDED_PUCT = auto()
    """pUCT on raw Q-values, which lie from -1 to 1 (Silver et al., 2018)."""
    IMPROVED_POLICY = auto()
    """Gumbel MuZero's deterministic rule, which makes the visit counts follow the improved policy."""


class BackupRule(IntEnum):
    """The rule by which a leaf's value updates the nodes above it."""

    MEAN = auto()
    """A node's value is the mean of the returns that passed through it."""
    SOLVER = auto()
    """MCTS-Solver: the mean, until a won child or all children prove the value. For exact rules that pay only wins."""


@dataclass(frozen=True)
class SearchConfig:
    """The variant and the budget of a search."""

    simulations: int
    root: RootSelection = RootSelection.PUCT
    child: InteriorSelection = InteriorSelection.PUCT
    backup: BackupRule = BackupRule.MEAN
    exploration: float = 1.25
    """The weight of the prior in pUCT (mctx's `pb_c_init`)."""
    considered: int = 16
    """The number of actions that sequential halving begins with (mctx's `max_num_considered_actions`)."""

    def to_record(self) -> Table:
        """Return the configuration as a structured array of one row, which the kernels can read."""
        return np.array([tuple(asdict(self).values())], CONFIG)


CONFIG = row_dtype(simulations=i8, root=i8, child=i8, backup=i8, exploration=np.float64, considered=i8)

HEADER = row_dtype(key=np.uint64, min_q=np.float64, max_q=np.float64, parent=i8, slot=i8)
"""The state of one tree: the random `key` for its tie-breaks, the range of its Q-values so far, and the edge at which
the current simulation stopped. A `slot` of NO_SLOT means that it stopped at the solved node `parent` itself."""
NO_SLOT = -1

NODE = row_dtype(
    value_sum=np.float64,
    visits=np.int32,
    parent=np.int32,
    slot=np.int32,
    reward=f4,
    discount=f4,
    raw_value=f4,
    is_chance=flag,
    is_terminal=flag,
    is_solved=flag,
)
"""One node. `value_sum` sums the returns for the player to move there, and the node's expansion is its first visit.
`reward` and `discount` belong to the edge that leads to it, and the discount is negative where the player changes.
`raw_value` is the model's estimate. `is_terminal` marks a terminal state, and `is_solved` a terminal or proven one."""

EDGE = row_dtype(prior=f4, child=np.int32)
"""One edge. A prior of 0 marks an invalid action."""

OUTPUT_COLUMNS = 5
REWARD, DISCOUNT, VALUE, IS_CHANCE, IS_TERMINAL = range(OUTPUT_COLUMNS)
"""The columns of the array that passes a model's outputs for each new node to a kernel. The priors go separately."""


def new_headers(count: int, keys: ArrayLike) -> Table:
    """Return the headers of `count` trees that have no root yet."""
    headers = np.zeros(count, HEADER)
    headers["key"], headers["parent"], headers["min_q"], headers["max_q"] = keys, NO_PARENT, np.inf, -np.inf
    return headers
