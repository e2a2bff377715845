"""The meters as boxes and their cascades as arrows, which the user draws from one box to another."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom_studio.controls import plain_tip
from worldloom_studio.editors.meters.figure import Arrow, Node, curve_between, head_of, height_for, lay_out
from worldloom_studio.render.canvas import CENTER, Canvas, Color, Typesetter, inset, mix, square
from worldloom_studio.theme import DARK, Theme

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_CLEARANCE = 10
"""Between the numbers on an arrow and a meter, so that the head stays in view."""
_MOST_LABELLED = 4
"""Of more arrows than this, only the selected one shows its numbers."""


class MeterGraph(QWidget):
    """It changes nothing itself. The arrow keys go through the meters and arrows, Enter begins an arrow at a meter
    and ends it at another, Escape gives it up, and Delete removes what is selected."""

    chosen = Signal(object)
    removed = Signal(object)
    joined = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.arrows: list[Arrow] = []
        self.selected: Node | Arrow | None = None
        self._pack: Pack | None = None
        self._selection: Path = ()
        self._theme, self._type = DARK, Typesetter()
        self._origin: Node | None = None
        """Where the arrow that is being drawn begins."""
        self._pointer: QPointF | None = None
        self.setAccessibleName("Graph of the meters")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_pack(self, pack: Pack, selection: Path, theme: Theme) -> None:
        old, self._pack, self._selection, self._theme = self._pack, pack, selection, theme
        if old is None or old.bars is not pack.bars or old.cascades is not pack.cascades:
            self._origin = None
            self._lay_out()
        self._show_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
        self._show_selection()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            part = self._part_at(event.position())
            self.chosen.emit(part.row.path if part else ())
            self._origin, self._pointer = part if isinstance(part, Node) else None, event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._origin:
            self._pointer = event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._end_arrow(self._part_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, selected = Qt.Key(event.key()), self.selected
        parts: list[Node | Arrow] = [*self.nodes, *([] if self._origin else self.arrows)]
        if key in _STEPS and parts:
            after = parts.index(selected) + _STEPS[key] if selected and selected in parts else 0
            self.chosen.emit(parts[after % len(parts)].row.path)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape) and self._origin:
            self._end_arrow(None if key == Qt.Key.Key_Escape else selected)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(selected, Node):
            self._origin, self._pointer = selected, None
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and selected:
            self.removed.emit(selected.row.path)
        else:
            event.ignore()
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            part = self._part_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(_description(part)), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, self._theme, self._type)
            canvas.box(QRectF(self.rect()), self._theme.window, 8)
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            for arrow in self.arrows:
                self._paint_arrow(canvas, arrow)
            aim = self._part_at(self._pointer) if self._pointer else self.selected
            if self._origin and aim is not self._origin:
                end = aim.rect if isinstance(aim, Node) else square(self._pointer or QPointF(), 1)
                _paint_curve(canvas, curve_between(self._origin.rect, end), self._theme.accent, 2)
            for node in self.nodes:
                self._paint_node(canvas, node, is_lit=node is self.selected or bool(self._origin and node is aim))
            for arrow in self.arrows:
                if arrow is self.selected or len(self.arrows) <= _MOST_LABELLED:
                    self._paint_note(canvas, arrow)

    def _lay_out(self) -> None:
        if self._pack:
            self.setMinimumHeight(height_for(len(self._pack.bars.bars), self.width()))
            self.nodes, self.arrows = lay_out(self._pack, QRectF(self.rect()))

    def _show_selection(self) -> None:
        parts: list[Node | Arrow] = [*self.nodes, *self.arrows]
        self.selected = next((part for part in parts if part.row.path == self._selection[:3]), None)
        self.setAccessibleDescription(_description(self.selected))
        self.update()

    def _part_at(self, point: QPointF) -> Node | Arrow | None:
        parts: list[Node | Arrow] = [*self.nodes, *self.arrows]
        return next((part for part in parts if part.holds(point)), None)

    def _end_arrow(self, end: Node | Arrow | None) -> None:
        origin, self._origin, self._pointer = self._origin, None, None
        self.update()
        if origin and isinstance(end, Node) and end.row.path != origin.row.path:
            self.joined.emit(origin.row.name, end.row.name)

    def _paint_node(self, canvas: Canvas, node: Node, *, is_lit: bool) -> None:
        theme, rect, color = canvas.theme, node.rect, node.row.color or canvas.theme.muted
        canvas.box(rect, mix(theme.panel, color, 0.19), 8)
        if is_lit:
            canvas.stroke(theme.accent, 2 if self.hasFocus() else 1.2).drawRoundedRect(rect, 8, 8)
        icon = node.row.icon if node.row.icon and canvas.has_icon(node.row.icon) else "circle-medium"
        canvas.icon(square(QPointF(rect.x() + 17, rect.center().y()), 19), icon, canvas.legible(color))
        canvas.text(rect.adjusted(32, 2, -5, -17), node.row.title, 13, theme.text)
        canvas.text(rect.adjusted(32, 19, -3, -2), node.note, 11, theme.muted)

    def _paint_arrow(self, canvas: Canvas, arrow: Arrow) -> None:
        is_selected = arrow is self.selected
        color = canvas.theme.accent if is_selected else canvas.legible(arrow.source.row.color or canvas.theme.muted)
        with canvas.saved(0.35 if arrow.row.is_idle and not is_selected else 1):
            _paint_curve(canvas, arrow.curve, color, 2.6 if is_selected else 1.6, is_dashed=arrow.is_modulation)

    def _paint_note(self, canvas: Canvas, arrow: Arrow) -> None:
        note = "never fires" if arrow.row.is_idle else arrow.note
        rect = QRectF(0, 0, canvas.type.width(note, 11) + 10, 16)
        rect.moveCenter(arrow.curve.pointAtPercent(0.5))
        if arrow is self.selected or not any(inset(node.rect, -_CLEARANCE).intersects(rect) for node in self.nodes):
            canvas.box(rect, canvas.theme.window, 5)
            canvas.text(rect, note, 11, canvas.theme.text if arrow is self.selected else canvas.theme.muted, CENTER)


def _paint_curve(canvas: Canvas, curve: QPainterPath, color: Color, width: float, *, is_dashed: bool = False) -> None:
    style = Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine
    canvas.painter.strokePath(curve, QPen(QColor(color), width, style, Qt.PenCapStyle.FlatCap))
    painter = canvas.stroke(color, width)
    painter.setBrush(QColor(color))
    painter.drawPolygon(head_of(curve))


def _description(part: Node | Arrow | None) -> str:
    match part:
        case Node():
            return f"{part.row.title}: {part.note}. Drag to another meter, or press Enter, to draw an arrow."
        case Arrow():
            return f"{'Modulation' if part.is_modulation else 'Cascade'} {part.row.title}: {part.note}"
    return ""
