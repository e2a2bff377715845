"""The search tree behind one move, with its edges labelled by the universe's action names."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from worldloom.agents.tree_search.search import TreeSearch
from worldloom.search.mcts import Tree
from worldloom.universe import Universe

__all__ = ["TreeReport"]


@dataclass(frozen=True, eq=False)
class TreeReport:
    """A finished search tree, with the action that each of its edges stands for."""

    tree: Tree
    actions: NDArray[Any] | None
    """The actions that each node sampled, [node, slot] or [node, slot, A]. None if a slot is an action's index."""

    @classmethod
    def of(cls, search: TreeSearch) -> Self:
        """Return the report on the first tree of a batched search."""
        sampled, gaussian = search.action_set.sampled_actions, search.network.gaussian_head
        actions = None if sampled is None else sampled[:, 0].copy()
        return cls(Tree.of(search.trees), gaussian.to_world(torch.from_numpy(actions)).numpy() if gaussian else actions)

    @property
    def nbytes(self) -> int:
        return self.tree.nodes.nbytes + self.tree.edges.nbytes + (0 if self.actions is None else self.actions.nbytes)

    def after(self, simulations: int) -> Self:
        """Return the report as it stood after the first `simulations` simulations."""
        return self if simulations >= self.tree.simulations else replace(self, tree=self.tree.after(simulations))

    def action(self, node: int, slot: int) -> NDArray[Any]:
        return np.asarray(slot if self.actions is None else self.actions[node, slot])

    def edge_label(self, universe: Universe, node: int, slot: int) -> str:
        """Return the display name of the action or chance outcome on an edge."""
        if self.tree.nodes["is_chance"][node]:
            return universe.chance_names[slot] if slot < len(universe.chance_names) else f"outcome {slot + 1}"
        return universe.action_spec.describe(self.action(node, slot).tolist())

    def root_visit_counts(self) -> dict[int, int]:
        """Return the visit count of each action that the root visited, or nothing if actions are continuous."""
        if self.actions is not None and self.actions.ndim > 2:
            return {}
        return {int(self.action(0, branch.slot)): branch.visits for branch in self.tree.branches() if branch.visits}

    def principal_variation(self, universe: Universe) -> list[str]:
        """Return the labels of the edges along the best line of play."""
        nodes = self.tree.nodes
        return [
            self.edge_label(universe, nodes["parent"][node], nodes["slot"][node])
            for node in self.tree.principal_variation()
        ]
