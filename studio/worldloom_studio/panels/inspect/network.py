"""The Network view: a diagram of the network, coloured by its activations at the inspected moment."""

from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from worldloom.analysis.anatomy import Part, layer_name
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.models.inspect.brain.reading import Reading
from worldloom_studio.models.inspect.pursuit import Pursuit
from worldloom_studio.models.wording import compact, dotted
from worldloom_studio.panels.inspect.heat_map import Picture
from worldloom_studio.panels.inspect.panels import BrainPanel
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.inspect.weights import WeightsView
from worldloom_studio.render.canvas import CENTER, Canvas, inset, translucent
from worldloom_studio.render.heat import sign_color
from worldloom_studio.render.lit_network import LitNetworkPainter
from worldloom_studio.render.network import shape_text
from worldloom_studio.render.network_plan import Slot

_FOOTER = 16
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class NetworkView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.picture = NetworkPicture()
        self.picture.opened.connect(self._open)
        self._pursuit = Pursuit[LitNetworkPainter](self.inspection)
        self.setLayout(column(self.picture))

    def refresh(self) -> None:
        subject, picture = self.inspection.subject, self.picture
        assert subject
        episode = subject.episode
        lit = self._pursuit.latest(subject, None, partial(LitNetworkPainter, episode.policy, episode.moments))
        if lit and lit is not picture.lit:
            picture.show_network(lit, Reading(self.inspection, lit.circuit.probe))
        if lit and picture.reading and picture.reading.follow(self.inspection.moment):
            picture.update()

    def _open(self, key: str) -> None:
        panel = self.window().findChild(BrainPanel)
        assert panel
        panel.show_view("Weights")
        assert isinstance(panel.view, WeightsView)
        panel.view.open_layer(key)


class NetworkPicture(Picture):
    """The network's diagram. A click opens a layer's weights; so does Enter, after Up or Down."""

    opened = Signal(str)

    def __init__(self) -> None:
        super().__init__("The network, lit by its activations")
        self.lit: LitNetworkPainter | None = None
        self.reading: Reading | None = None
        self._pointed: str | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumSize(240, 150)

    @property
    def slots(self) -> dict[str, Slot]:
        return self.lit.plan.slots if self.lit and self.lit.plan else {}

    def show_network(self, lit: LitNetworkPainter, reading: Reading) -> None:
        self.lit, self.reading = lit, reading
        self._point_at(None)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if not (self.lit and self.reading and self.reading.moment):
            canvas.text(rect, "Reading the network…", 13, canvas.theme.muted, CENTER)
            return
        if slot := self.slots.get(self._pointed or ""):
            canvas.box(inset(slot.area, 1), translucent(canvas.theme.muted, 0.12), 8)
        self.lit.paint(canvas, rect.adjusted(0, 0, 0, -_FOOTER), self.reading.moment, self.reading.values)
        self._draw_footer(canvas, rect.adjusted(0, rect.height() - _FOOTER + 3, 0, 0), self.lit)

    def tip_at(self, point: QPointF) -> str:
        if not (self.lit and self.lit.plan and self.reading and (slot := self._slot_at(point))):
            return ""
        lines, key = [_described(slot.part)], slot.part.key
        for center, node in zip(slot.centers, self.lit.plan.excerpt.nodes[key], strict=True):
            if abs(center.y() - point.y()) <= slot.radius + 1:
                values = self.reading.values[key].ravel()[node.columns]
                lines.append(f"{node.name}: {'at most ' * (len(values) > 1)}{values[abs(values).argmax()]:.3g}")
        return "\n".join([*lines, "Click to see the weights"])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        slot = self._slot_at(event.position())
        self._point_at(slot.part.key if slot else None)
        self.setCursor(Qt.CursorShape.PointingHandCursor if slot else Qt.CursorShape.ArrowCursor)

    def leaveEvent(self, event: object) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if slot := self._slot_at(event.position()):
            self._open(slot.part.key)

    def focusInEvent(self, event: object) -> None:
        self._point_at(self._pointed or next(iter(self.slots), None))

    def focusOutEvent(self, event: object) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, keys = Qt.Key(event.key()), list(self.lit.circuit.parts if self.lit else ())
        if key in _STEPS and keys:
            self._point_at(keys[(keys.index(self._pointed) + _STEPS[key]) % len(keys) if self._pointed else 0])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._pointed:
            self._open(self._pointed)
        else:
            event.ignore()

    def _open(self, key: str) -> None:
        """Open a layer's weights. An input has none, so it opens the layer that reads it."""
        parts = [slot.part for slot in self.slots.values() if slot.part.kind != "input"]
        self.opened.emit(
            key if any(part.key == key for part in parts) else next(p.key for p in parts if key in p.sources)
        )

    def _point_at(self, key: str | None) -> None:
        if self.lit and (key != self._pointed or key is None):
            parts = self.lit.circuit.parts
            self._pointed = key
            self.setAccessibleDescription("; ".join(map(_described, [parts[key]] if key else parts.values())))
            self.update()

    def _slot_at(self, point: QPointF) -> Slot | None:
        return next((slot for slot in self.slots.values() if slot.area.united(slot.caption).contains(point)), None)

    def _draw_footer(self, canvas: Canvas, line: QRectF, lit: LitNetworkPainter) -> None:
        x, y = line.right(), line.center().y()
        for word, is_positive in (("negative", False), ("positive", True)):
            x -= (width := canvas.type.width(word, 10) + 1)
            canvas.text(QRectF(x, line.y(), width, line.height()), word, 10, canvas.theme.muted)
            canvas.stroke(sign_color(canvas.theme, is_positive), 2).drawLine(QLineF(x - 15, y, x - 5, y))
            x -= 26
        line.setRight(x)
        total = compact(lit.circuit.probe.anatomy.parameters)
        canvas.text(line, dotted(f"{total} parameters", "click a layer to open it"), 10, canvas.theme.muted)


def _described(part: Part) -> str:
    count = f"{part.parameters:,} parameters" if part.parameters else "standardised"
    return dotted(layer_name(part.key), f"{shape_text(part)} {part.activation}".strip(), count)
