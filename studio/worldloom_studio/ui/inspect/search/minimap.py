"""A minimap of a whole search tree, root at the top, with a dot for each node."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from worldloom_studio.models.inspect.search_tree import SearchTreeModel
from worldloom_studio.render.canvas import Canvas, inset, square
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

_CLICK_DISTANCE = 10


class TreeMinimap(CanvasWidget):
    """A minimap that puts each node where it is in the complete tree, so that a replay grows without shifting."""

    selection_changed = Signal()

    def __init__(self, model: SearchTreeModel) -> None:
        super().__init__("The whole tree")
        self._model = model
        self._layout_key: object = None
        self._positions: dict[int, tuple[float, float]] = {}
        """Each node's position, as fractions of the width and the height."""
        self.setMinimumHeight(56)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Each dot is a node, sized by its visits; a square is one of chance. Click to expand it.")

    def node_point(self, node: int) -> QPointF:
        if self._model.complete is not self._layout_key:
            self._lay_out()
        rect, (x, y) = inset(QRectF(self.rect()), 7), self._positions[node]
        return rect.topLeft() + QPointF(x * rect.width(), y * rect.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = {node: QLineF(self.node_point(node), event.position()).length() for node in self._visited_nodes()}
        if distances and distances[nearest := min(distances, key=distances.__getitem__)] <= _CLICK_DISTANCE:
            self._model.selected = nearest
            self.selection_changed.emit()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if not (shown := self._model.shown):
            return
        theme, nodes, highlighted = self.theme, shown.tree.nodes, {0, *self._model.path}
        total, order = shown.tree.simulations + 1, sorted(self._visited_nodes(), key=highlighted.__contains__)
        for node in filter(None, order):
            pen = canvas.stroke(
                theme.accent if node in highlighted else theme.wall, 1 + 2.5 * nodes["visits"][node] / total
            )
            pen.drawLine(self.node_point(int(nodes["parent"][node])), self.node_point(node))
        for node in order:
            is_newest = shown is not self._model.complete and node == shown.tree.simulations
            color = theme.warning if is_newest else theme.accent if node in highlighted else theme.muted
            radius = 1.8 + 3.5 * math.sqrt(nodes["visits"][node] / total) + 2 * is_newest
            canvas.rounded_rect(
                square(self.node_point(node), 2 * radius), color, 0 if nodes["is_chance"][node] else radius
            )

    def _visited_nodes(self) -> list[int]:
        return self._model.shown.tree.nodes["visits"].nonzero()[0].tolist() if self._model.shown else []

    def _lay_out(self) -> None:
        """Give each node a width in proportion to the leaves below it. A child's index always exceeds its parent's."""
        assert self._model.complete
        self._layout_key, nodes = self._model.complete, self._model.complete.tree.nodes
        visited, parents = nodes["visits"].nonzero()[0].tolist(), nodes["parent"].tolist()
        leaves = dict.fromkeys(visited, 0)
        for node in reversed(visited[1:]):
            leaves[node] = leaves[node] or 1
            leaves[parents[node]] += leaves[node]
        starts, filled, depths = {0: 0}, dict.fromkeys(visited, 0), {0: 0}
        for node in visited[1:]:
            parent = parents[node]
            starts[node], depths[node] = starts[parent] + filled[parent], depths[parent] + 1
            filled[parent] += leaves[node]
        deepest = max(depths.values())
        self._positions = {n: ((starts[n] + leaves[n] / 2) / leaves[0], depths[n] / deepest) for n in visited}
