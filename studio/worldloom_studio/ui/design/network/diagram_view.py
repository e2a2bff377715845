"""A widget that shows the diagram of a network's layers, and reports which one was clicked."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent

from worldloom_studio.render.canvas import Canvas
from worldloom_studio.render.network.diagram import NetworkDiagram, shape_text
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

if TYPE_CHECKING:
    from worldloom.analysis.network.layer_graph import GraphLayer, LayerGraph


class NetworkDiagramView(CanvasWidget):
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__("Diagram of the network")
        self.diagram: NetworkDiagram | None = None
        self._selected: Collection[str] = ()

    def set_layer_graph(self, layer_graph: "LayerGraph | None", selected: Collection[str] = ()) -> None:
        self.diagram, self._selected = NetworkDiagram(layer_graph) if layer_graph else None, selected
        self._fit()
        self.setMinimumSize(self.diagram.minimum_size.toSize() if self.diagram else QSize(0, 0))
        self.setAccessibleDescription("; ".join(map(_description, layer_graph.layers if layer_graph else ())))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if self.diagram:
            self.diagram.paint(canvas, self._selected)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if layer := self._layer_at(event.position()):
            self.clicked.emit(layer)

    def tooltip_at(self, point: QPointF) -> str:
        layer = self._layer_at(point)
        return _description(layer) if layer else ""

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
