"""The model of the search tree view: the selected node, and the replay of the tree's growth."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from worldloom.analysis.network.tree_report import TreeReport
    from worldloom.search.mcts.tree import Branch

_REPLAY_SECONDS = 6
_MAX_UNVISITED = 6


@dataclass(frozen=True)
class TreeLevel:
    """The branches of one expanded node."""

    node: int
    branches: "tuple[Branch, ...]"
    expanded: int | None
    """The child node whose own branches are the next level."""
    hidden_count: int
    """How many unvisited branches are left out."""


class SearchTreeModel:
    """The expanded path through the inspected move's tree. Until a node is selected, it is the best line."""

    def __init__(self) -> None:
        self.complete: TreeReport | None = None
        self.shown: TreeReport | None = None
        """The search after as many simulations as the replay has reached."""
        self.selected: int | None = None
        self.is_replaying = False
        self._simulations_shown = 0.0

    def set_search(self, search: "TreeReport | None") -> None:
        if search is not self.complete:
            self.complete = self.shown = search
            self.selected, self.is_replaying = None, False

    @property
    def path(self) -> list[int]:
        """The expanded nodes below the root."""
        if not self.shown:
            return []
        tree = self.shown.tree
        return tree.principal_variation() if self.selected is None else tree.path(self.selected)

    def levels(self) -> list[TreeLevel]:
        """Return the expanded levels. Branches are in their final order, so they stay put as the tree grows."""
        if not (self.shown and self.complete):
            return []
        levels, path = [], self.path
        for node, expanded in zip([0, *path], [*path, None], strict=True):
            final, now = self.complete.tree.branches(node), {each.slot: each for each in self.shown.tree.branches(node)}
            kept = final[: sum(branch.visits > 0 for branch in final) + _MAX_UNVISITED]
            if kept:
                levels.append(
                    TreeLevel(node, tuple(now[branch.slot] for branch in kept), expanded, len(final) - len(kept))
                )
        return levels

    def selected_actions(self) -> tuple[int, ...]:
        """Return the actions that lead to the selected node."""
        if not self.shown or self.selected is None:
            return ()
        edges = [self.shown.tree.nodes[node] for node in self.path]
        decided = [edge for edge in edges if not self.shown.tree.nodes["is_chance"][edge.parent]]
        return tuple(self.shown.action(edge.parent, edge.slot).tolist() for edge in decided)

    def toggle(self, node: int) -> None:
        """Expand a node, or collapse it if it is the selected one."""
        assert self.shown
        self.selected = max(0, int(self.shown.tree.nodes["parent"][node])) if node == self.selected else node

    def select_sibling(self, by: int) -> None:
        """Move the selection among the siblings of the selected node."""
        assert self.shown
        parent = int(self.shown.tree.nodes["parent"][self.selected]) if self.selected else 0
        level = next(level for level in self.levels() if level.node == parent)
        if nodes := [branch.node for branch in level.branches if branch.node]:
            index = nodes.index(self.selected) + by if self.selected else 0
            self.selected = nodes[max(0, min(index, len(nodes) - 1))]

    def select_child_or_parent(self, by: int) -> None:
        """Select the best child of the selected node if `by` is 1, or its parent if -1."""
        assert self.shown
        tree, node = self.shown.tree, self.selected or 0
        if by < 0:
            self.selected = max(0, int(tree.nodes["parent"][node]))
        elif branches := tree.branches(node):
            self.selected = branches[0].node or node

    def seek(self, simulations: int) -> None:
        """Show the tree as it was after that many simulations."""
        if self.complete:
            self.shown, self._simulations_shown = self.complete.after(simulations), simulations
            if self.selected is not None and self.selected > simulations:
                self.selected = None

    def toggle_replay(self) -> None:
        self.is_replaying = not self.is_replaying and self.complete is not None
        if self.is_replaying and self.shown is self.complete:
            self.selected = None
            self.seek(0)

    def advance(self, seconds: float) -> None:
        if self.is_replaying and self.complete and self.shown:
            total = self.complete.tree.simulations
            grown = min(self._simulations_shown + seconds * total / _REPLAY_SECONDS, total)
            if int(grown) != self.shown.tree.simulations:
                self.seek(int(grown))
            self._simulations_shown, self.is_replaying = grown, grown < total
