"""A minimap of a whole search tree, root at the top, with a dot for each node."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.inspect.tree_walk import TreeWalk
from worldloom_studio.render.canvas import Canvas, Typesetter, inset, square
from worldloom_studio.theme import DARK, Theme

_REACH = 10


class TreeOutline(QWidget):
    """A minimap that puts each node where it is in the complete tree, so that a replay grows without shifting."""

    walked = Signal()

    def __init__(self, walk: TreeWalk) -> None:
        super().__init__(accessibleName="The whole tree")
        self._walk, self._theme, self._type = walk, DARK, Typesetter()
        self._laid_out: object = None
        self._places: dict[int, tuple[float, float]] = {}
        """Each node's position, as fractions of the width and the height."""
        self.setMinimumHeight(56)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Each dot is a node, sized by its visits; a square is one of chance. Click to expand it.")

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def spot(self, node: int) -> QPointF:
        if self._walk.whole is not self._laid_out:
            self._lay_out()
        area, (x, y) = inset(QRectF(self.rect()), 7), self._places[node]
        return area.topLeft() + QPointF(x * area.width(), y * area.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = {node: QLineF(self.spot(node), event.position()).length() for node in self._grown()}
        if distances and distances[nearest := min(distances, key=distances.__getitem__)] <= _REACH:
            self._walk.selected = nearest
            self.walked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (shown := self._walk.shown):
            return
        theme, nodes, lit = self._theme, shown.tree.nodes, {0, *self._walk.path}
        total, order = shown.tree.simulations + 1, sorted(self._grown(), key=lit.__contains__)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            for node in filter(None, order):
                pen = canvas.stroke(
                    theme.accent if node in lit else theme.wall, 1 + 2.5 * nodes["visits"][node] / total
                )
                pen.drawLine(self.spot(int(nodes["parent"][node])), self.spot(node))
            for node in order:
                is_newest = shown is not self._walk.whole and node == shown.tree.simulations
                color = theme.warning if is_newest else theme.accent if node in lit else theme.muted
                radius = 1.8 + 3.5 * math.sqrt(nodes["visits"][node] / total) + 2 * is_newest
                canvas.box(square(self.spot(node), 2 * radius), color, 0 if nodes["is_chance"][node] else radius)

    def _grown(self) -> list[int]:
        return self._walk.shown.tree.nodes["visits"].nonzero()[0].tolist() if self._walk.shown else []

    def _lay_out(self) -> None:
        """Give each node a width in proportion to the leaves below it. A child's index always exceeds its parent's."""
        assert self._walk.whole
        self._laid_out, nodes = self._walk.whole, self._walk.whole.tree.nodes
        present, parents = nodes["visits"].nonzero()[0].tolist(), nodes["parent"].tolist()
        leaves = dict.fromkeys(present, 0)
        for node in reversed(present[1:]):
            leaves[node] = leaves[node] or 1
            leaves[parents[node]] += leaves[node]
        starts, filled, depths = {0: 0}, dict.fromkeys(present, 0), {0: 0}
        for node in present[1:]:
            parent = parents[node]
            starts[node], depths[node] = starts[parent] + filled[parent], depths[parent] + 1
            filled[parent] += leaves[node]
        deepest = max(depths.values())
        self._places = {n: ((starts[n] + leaves[n] / 2) / leaves[0], depths[n] / deepest) for n in present}
