"""The Network view: a diagram of the network, coloured by its activations at the inspected moment."""

from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from worldloom.analysis.network.layer_graph import GraphLayer, layer_name
from worldloom_studio.models.formatting import format_compact, join_dotted
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.network.activations import ActivationsModel
from worldloom_studio.models.inspect.throttled_job import ThrottledJob
from worldloom_studio.render.canvas import CENTER, Canvas, inset, translucent
from worldloom_studio.render.colormap import sign_color
from worldloom_studio.render.network.activations import ActivationPainter
from worldloom_studio.render.network.diagram import shape_text
from worldloom_studio.render.network.layout import LayerSlot
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.network.weights import WeightsView
from worldloom_studio.ui.inspect.panels import BrainPanel
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import vbox

_FOOTER_HEIGHT = 16
_KEY_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class NetworkView(InspectView):
    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self.diagram = NetworkActivationDiagram()
        self.diagram.layer_opened.connect(self._open_weights)
        self._job = ThrottledJob[ActivationPainter](self.inspection)
        self.setLayout(vbox(self.diagram))

    def refresh(self) -> None:
        inspected, diagram = self.inspection.inspected, self.diagram
        assert inspected
        episode = inspected.episode
        activation_painter = self._job.latest(
            inspected, None, partial(ActivationPainter, episode.policy, episode.moments)
        )
        if activation_painter and activation_painter is not diagram.activation_painter:
            diagram.set_network(activation_painter, ActivationsModel(self.inspection, activation_painter.graph.reader))
        if activation_painter and diagram.activations and diagram.activations.sync(self.inspection.moment):
            diagram.update()

    def _open_weights(self, key: str) -> None:
        panel = self.window().findChild(BrainPanel)
        assert panel
        panel.show_view("Weights")
        assert isinstance(panel.view, WeightsView)
        panel.view.open_layer(key)


class NetworkActivationDiagram(CanvasWidget):
    """The network's diagram. A click opens a layer's weights; so does Enter, after Up or Down."""

    layer_opened = Signal(str)

    def __init__(self) -> None:
        super().__init__("The network, lit by its activations")
        self.activation_painter: ActivationPainter | None = None
        self.activations: ActivationsModel | None = None
        self._hovered: str | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumSize(240, 150)

    @property
    def slots(self) -> dict[str, LayerSlot]:
        return (
            self.activation_painter.layout.slots if self.activation_painter and self.activation_painter.layout else {}
        )

    def set_network(self, activation_painter: ActivationPainter, activations: ActivationsModel) -> None:
        self.activation_painter, self.activations = activation_painter, activations
        self._set_hovered(None)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if not (self.activation_painter and self.activations and self.activations.moment):
            canvas.text(rect, "Reading the network…", 13, canvas.theme.muted, CENTER)
            return
        if slot := self.slots.get(self._hovered or ""):
            canvas.rounded_rect(inset(slot.rect, 1), translucent(canvas.theme.muted, 0.12), 8)
        self.activation_painter.paint(
            canvas, rect.adjusted(0, 0, 0, -_FOOTER_HEIGHT), self.activations.moment, self.activations.values
        )
        self._draw_footer(canvas, rect.adjusted(0, rect.height() - _FOOTER_HEIGHT + 3, 0, 0), self.activation_painter)

    def tooltip_at(self, point: QPointF) -> str:
        if not (
            self.activation_painter
            and self.activation_painter.layout
            and self.activations
            and (slot := self._slot_at(point))
        ):
            return ""
        lines, key = [_describe_layer(slot.layer)], slot.layer.key
        for center, node in zip(slot.centers, self.activation_painter.layout.subgraph.nodes[key], strict=True):
            if abs(center.y() - point.y()) <= slot.radius + 1:
                values = self.activations.values[key].ravel()[node.columns]
                lines.append(f"{node.name}: {'at most ' * (len(values) > 1)}{values[abs(values).argmax()]:.3g}")
        return "\n".join([*lines, "Click to see the weights"])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        slot = self._slot_at(event.position())
        self._set_hovered(slot.layer.key if slot else None)
        self.setCursor(Qt.CursorShape.PointingHandCursor if slot else Qt.CursorShape.ArrowCursor)

    def leaveEvent(self, event: object) -> None:
        self._set_hovered(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if slot := self._slot_at(event.position()):
            self._open_layer(slot.layer.key)

    def focusInEvent(self, event: object) -> None:
        self._set_hovered(self._hovered or next(iter(self.slots), None))

    def focusOutEvent(self, event: object) -> None:
        self._set_hovered(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, keys = Qt.Key(event.key()), list(self.activation_painter.graph.layers if self.activation_painter else ())
        if key in _KEY_STEPS and keys:
            self._set_hovered(keys[(keys.index(self._hovered) + _KEY_STEPS[key]) % len(keys) if self._hovered else 0])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._hovered:
            self._open_layer(self._hovered)
        else:
            event.ignore()

    def _open_layer(self, key: str) -> None:
        """Open a layer's weights. An input has none, so it opens the layer that reads it."""
        layers = [slot.layer for slot in self.slots.values() if slot.layer.kind != "input"]
        self.layer_opened.emit(
            key if any(layer.key == key for layer in layers) else next(p.key for p in layers if key in p.sources)
        )

    def _set_hovered(self, key: str | None) -> None:
        if self.activation_painter and (key != self._hovered or key is None):
            layers = self.activation_painter.graph.layers
            self._hovered = key
            self.setAccessibleDescription("; ".join(map(_describe_layer, [layers[key]] if key else layers.values())))
            self.update()

    def _slot_at(self, point: QPointF) -> LayerSlot | None:
        return next((slot for slot in self.slots.values() if slot.rect.united(slot.caption_rect).contains(point)), None)

    def _draw_footer(self, canvas: Canvas, rect: QRectF, activation_painter: ActivationPainter) -> None:
        x, y = rect.right(), rect.center().y()
        for word, is_positive in (("negative", False), ("positive", True)):
            x -= (width := canvas.fonts.text_width(word, 10) + 1)
            canvas.text(QRectF(x, rect.y(), width, rect.height()), word, 10, canvas.theme.muted)
            canvas.stroke(sign_color(canvas.theme, is_positive), 2).drawLine(QLineF(x - 15, y, x - 5, y))
            x -= 26
        rect.setRight(x)
        total = format_compact(activation_painter.graph.reader.graph.parameter_count)
        canvas.text(rect, join_dotted(f"{total} parameters", "click a layer to open it"), 10, canvas.theme.muted)


def _describe_layer(layer: GraphLayer) -> str:
    count = f"{layer.parameter_count:,} parameters" if layer.kind != "input" else "as the network reads them"
    return join_dotted(layer_name(layer.key), f"{shape_text(layer)} {layer.activation}".strip(), count)
