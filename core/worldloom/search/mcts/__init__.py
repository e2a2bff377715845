"""Batched Monte Carlo tree search (MCTS), over a true simulator or a learned model.

A `SearchConfig` chooses the variant, such as AlphaZero's, MuZero's or Gumbel MuZero's. Names follow DeepMind's mctx.
"""

from worldloom.search.mcts.arrays import BackupRule, InteriorSelection, RootSelection, SearchConfig
from worldloom.search.mcts.batched_tree import BatchedTree, Expansion, SearchModel, SearchOutput
from worldloom.search.mcts.tree import Tree

__all__ = [
    "BackupRule",
    "BatchedTree",
    "Expansion",
    "InteriorSelection",
    "RootSelection",
    "SearchConfig",
    "SearchModel",
    "SearchOutput",
    "Tree",
]
