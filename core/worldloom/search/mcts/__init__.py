"""One batched tree search, for a true simulator or a learned model. Its variants are the parts of a `Style`."""

from worldloom.search.mcts.arrays import Backup, Child, Root, Style
from worldloom.search.mcts.forest import Expansion, Forest, Model, Verdict
from worldloom.search.mcts.tree import Tree

__all__ = ["Backup", "Child", "Expansion", "Forest", "Model", "Root", "Style", "Tree", "Verdict"]
