"""The flat arrays that hold B trees of up to N nodes with K edges each, and the choice of a search's parts.

Simulation s adds node s + 1, unless it ends at a node whose value is settled. Node 0 is the root.
"""

from dataclasses import asdict, dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import ArrayLike

from worldloom.universe.town.rules import Table, f4, flag, i8, row

UNEXPANDED = 0
"""As an edge's child. The root is nobody's."""
NO_PARENT = -1


class Root(IntEnum):
    """How the root shares out the simulations, and what it makes of them."""

    PUCT = auto()
    """Like any other node. The move and the policy target follow the visits."""
    HALVING = auto()
    """Gumbel top-m and sequential halving (Danihelka et al., 2022). The target is the improved policy."""


class Child(IntEnum):
    """How a decision below the root is made. A chance node always visits its outcomes in proportion."""

    PUCT = auto()
    """On values scaled by the least and the greatest in the tree (Schrittwieser et al., 2020)."""
    BOUNDED_PUCT = auto()
    """On values as they are, which lie from -1 to 1 (Silver et al., 2018)."""
    IMPROVED = auto()
    """So that the visits follow the improved policy."""


class Backup(IntEnum):
    MEAN = auto()
    """A node's value is the mean of the returns that passed through it."""
    PROVING = auto()
    """The same until it is proven, by a won child or by all its children. For exact rules that pay only a win."""


@dataclass(frozen=True)
class Style:
    simulations: int
    root: Root = Root.PUCT
    child: Child = Child.PUCT
    backup: Backup = Backup.MEAN
    exploration: float = 1.25
    """The weight of pUCT's prior."""
    considered: int = 16
    """How many actions sequential halving begins with."""

    def record(self) -> Table:
        return np.array([tuple(asdict(self).values())], STYLE)


STYLE = row(simulations=i8, root=i8, child=i8, backup=i8, exploration=np.float64, considered=i8)

HEAD = row(key=np.uint64, low=np.float64, high=np.float64, parent=i8, slot=i8)
"""For each tree: the key of its tie-breaks, the range of its Q so far, and where the present simulation has arrived.
A `slot` of NO_SLOT means at the node `parent` itself, which is settled."""
NO_SLOT = -1

NODE = row(
    total=np.float64,
    visits=np.int32,
    parent=np.int32,
    slot=np.int32,
    reward=f4,
    discount=f4,
    guess=f4,
    is_chance=flag,
    is_final=flag,
    is_settled=flag,
)
"""`total` sums the returns as the player to move there sees them, and its own expansion is its first visit. `reward`
and `discount` are those of the edge that leads to it; the discount is negative where the mover changes. `guess` is
the value that it came with. A final node has no future; a settled one is final or proven."""

EDGE = row(prior=f4, child=np.int32)
"""A prior of 0 forbids the edge."""

FACTS = 5
REWARD, DISCOUNT, VALUE, IS_CHANCE, IS_FINAL = range(FACTS)
"""The columns of what a kernel is told about each tree's new node, beside its priors."""


def new_heads(count: int, keys: ArrayLike) -> Table:
    """The heads of trees that have no root yet."""
    heads = np.zeros(count, HEAD)
    heads["key"], heads["parent"], heads["low"], heads["high"] = keys, NO_PARENT, np.inf, -np.inf
    return heads
