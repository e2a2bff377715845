"""A widget that shows the diagram of a network's layers, and reports which one was clicked."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom_studio.render.canvas import Canvas, FontCache
from worldloom_studio.render.network.diagram import NetworkDiagram, shape_text
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import plain_tooltip

if TYPE_CHECKING:
    from worldloom.analysis.network.layer_graph import GraphLayer, LayerGraph


class NetworkDiagramView(QWidget):
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.diagram: NetworkDiagram | None = None
        self._selected: Collection[str] = ()
        self._theme, self._fonts = DARK, FontCache()
        self.setAccessibleName("Diagram of the network")

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def set_layer_graph(self, layer_graph: "LayerGraph | None", selected: Collection[str] = ()) -> None:
        self.diagram, self._selected = NetworkDiagram(layer_graph) if layer_graph else None, selected
        self._fit()
        self.setMinimumSize(self.diagram.minimum_size.toSize() if self.diagram else QSize(0, 0))
        self.setAccessibleDescription("; ".join(map(_description, layer_graph.layers if layer_graph else ())))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.diagram:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.diagram.paint(Canvas(painter, self._theme, self._fonts), self._selected)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if layer := self._layer_at(event.position()):
            self.clicked.emit(layer)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            layer = self._layer_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tooltip(_description(layer) if layer else ""), self)
            return True
        return super().event(event)

    def _fit(self) -> None:
        if self.diagram:
            self.diagram.lay_out(QRectF(self.rect()))

    def _layer_at(self, point: QPointF) -> "GraphLayer | None":
        return self.diagram.layer_at(point) if self.diagram else None


def _description(layer: "GraphLayer") -> str:
    detail = (
        "; those that never vary are skipped" if layer.kind == "input" else f", {layer.parameter_count:,} parameters"
    )
    return f"{layer.label}: {shape_text(layer)}{detail}"
