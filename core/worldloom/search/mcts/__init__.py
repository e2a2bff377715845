"""Batched Monte Carlo tree search (MCTS), over a true simulator or a learned model.

A `SearchConfig` chooses the variant, such as AlphaZero's, MuZero's or Gumbel MuZero's. Names follow DeepMind's mctx.
"""

from worldloom.search.mcts.arrays import Backup, Child, Root, Style
from worldloom.search.mcts.forest import Expansion, Forest, Model, Verdict
from worldloom.search.mcts.tree import Tree

__all__ = ["Backup", "Child", "Expansion", "Forest", "Model", "Root", "Style", "Tree", "Verdict"]
