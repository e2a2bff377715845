"""The meter graph widget, in which the user draws a cascade by dragging from one meter to another."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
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
from worldloom_studio.controls import DELETING_KEYS, plain_tip
from worldloom_studio.editors.meters.figure import Arrow, Figure, Node, curve_between, head_of, height_for, lay_out
from worldloom_studio.render.canvas import CENTER, Canvas, Color, Typesetter, clamp, inset, mix, square
from worldloom_studio.theme import DARK, Theme

_ALONG = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_ACROSS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_CLEARANCE = 10
"""The least gap between an arrow's label and a node, which keeps the arrowhead in view."""
_MOST_LABELLED = 4
"""With more arrows than this, only the selected one is labelled, and those away from the selection fade."""


class MeterGraph(QWidget):
    """A view of the meters and cascades that only emits requests, and leaves the edit to its owner.

    The arrow keys move the selection. Enter begins an arrow at a meter and ends it at another, Escape cancels it, and
    Delete removes the selection.
    """

    chosen = Signal(object)
    removed = Signal(object)
    joined = Signal(str, str)
    reached = Signal(QPoint)
    """This point should be scrolled into view."""

    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure()
        self._pack: Pack | None = None
        self._selection: Path = ()
        self._theme, self._type = DARK, Typesetter()
        self._origin: Node | None = None
        """The node at which the arrow that is being drawn begins."""
        self._pointer: QPointF | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Graph of the meters")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_pack(self, pack: Pack, selection: Path, theme: Theme) -> None:
        if not self._pack or self._pack.bars is not pack.bars:
            self._origin = None
        is_newly_selected = selection[:3] != self._selection[:3]
        self._pack, self._selection, self._theme = pack, selection, theme
        self._lay_out()
        if is_newly_selected and self.figure.anchor:
            self.reached.emit(self.figure.anchor.rect.center().toPoint())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            part = self.figure.part_at(event.position())
            self.chosen.emit(part.row.path if part else ())
            self._origin, self._pointer = part if isinstance(part, Node) else None, event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._origin and self._pointer is not None:
            self._pointer = event.position()
            self.reached.emit(self._pointer.toPoint())
            self.update()
        else:
            shapes = {Node: Qt.CursorShape.CrossCursor, Arrow: Qt.CursorShape.PointingHandCursor}
            part = self.figure.part_at(event.position())
            self.setCursor(shapes[type(part)] if part else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._end_arrow(self.figure.part_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, figure = Qt.Key(event.key()), self.figure
        if key in _ALONG and figure.nodes:
            self.chosen.emit(figure.following(_ALONG[key], with_arrows=not self._origin).row.path)
        elif key in _ACROSS and figure.nodes:
            self.chosen.emit(figure.beyond(_ACROSS[key]).row.path)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape) and self._origin:
            self._end_arrow(None if key == Qt.Key.Key_Escape else figure.selected)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(figure.selected, Node):
            self._origin, self._pointer = figure.selected, None
        elif key in DELETING_KEYS and figure.selected:
            self.removed.emit(figure.selected.row.path)
        else:
            event.ignore()
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            part = self.figure.part_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(_description(part)), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        figure, theme, origin = self.figure, self._theme, self._origin
        aim = figure.selected if self._pointer is None else figure.part_at(self._pointer)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            canvas.box(QRectF(self.rect()), theme.window, 8)
            if self.hasFocus() and not figure.selected:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(QRectF(self.rect()), 0.5), 8, 8)
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            for arrow in figure.arrows:
                if not figure.is_lit(arrow):
                    self._paint_arrow(canvas, arrow)
            for node in figure.nodes:
                if event.rect().intersects(inset(node.rect, -2).toRect()):
                    self._paint_node(canvas, node, is_lit=node is figure.selected or bool(origin and node is aim))
            for arrow in filter(figure.is_lit, figure.arrows):
                self._paint_arrow(canvas, arrow)
            for arrow in figure.arrows:
                if arrow is figure.selected or len(figure.arrows) <= _MOST_LABELLED:
                    self._paint_note(canvas, arrow)
            if origin and not (aim and aim.row == origin.row):
                end = aim.rect if isinstance(aim, Node) else square(self._pointer or QPointF(), 1)
                _paint_curve(canvas, curve_between(origin.rect, end), theme.accent, 2)

    def _lay_out(self) -> None:
        if self._pack:
            self.setMinimumHeight(height_for(len(self._pack.bars.bars), self.width()))
            self.figure = lay_out(self._pack, QRectF(self.rect()), self._selection)
            self.setAccessibleDescription(_description(self.figure.selected))
            self.update()

    def _end_arrow(self, end: Node | Arrow | None) -> None:
        origin, self._origin, self._pointer = self._origin, None, None
        self.update()
        if origin and isinstance(end, Node) and end.row.path != origin.row.path:
            self.joined.emit(origin.row.name, end.row.name)

    def _paint_node(self, canvas: Canvas, node: Node, *, is_lit: bool) -> None:
        theme, rect, color = canvas.theme, node.rect, node.row.color or canvas.theme.muted
        canvas.box(rect, mix(theme.panel, color, 0.19), 8)
        edge = (theme.accent, 2 if self.hasFocus() else 1.4) if is_lit else (mix(theme.panel, color, 0.45), 1)
        canvas.stroke(*edge).drawRoundedRect(inset(rect, 0.5), 8, 8)
        icon = node.row.icon if node.row.icon and canvas.has_icon(node.row.icon) else "circle-medium"
        if node.is_chip:
            canvas.icon(square(QPointF(rect.x() + 13, rect.center().y()), 15), icon, canvas.legible(color))
            canvas.text(rect.adjusted(24, 0, -4, 0), node.row.title, 12, theme.text)
        else:
            canvas.icon(square(QPointF(rect.x() + 17, rect.center().y()), 19), icon, canvas.legible(color))
            canvas.text(rect.adjusted(32, 2, -5, -17), node.row.title, 13, theme.text)
            canvas.text(rect.adjusted(32, 19, -3, -2), node.note, 11, theme.muted)

    def _paint_arrow(self, canvas: Canvas, arrow: Arrow) -> None:
        figure, is_selected = self.figure, arrow is self.figure.selected
        color = canvas.theme.accent if is_selected else canvas.legible(arrow.source.row.color or canvas.theme.muted)
        is_aside = figure.selected and not figure.is_lit(arrow) and len(figure.arrows) > _MOST_LABELLED
        with canvas.saved(0.25 if is_aside or (arrow.row.idleness and not is_selected) else 1):
            _paint_curve(canvas, arrow.curve, color, 2.6 if is_selected else 1.6, is_dashed=arrow.is_modulation)

    def _paint_note(self, canvas: Canvas, arrow: Arrow) -> None:
        rect, is_selected = QRectF(0, 0, canvas.type.width(arrow.note, 11) + 10, 16), arrow is self.figure.selected
        rect.moveCenter(arrow.curve.pointAtPercent(0.5))
        rect.moveLeft(clamp(rect.left(), 2, self.width() - rect.width() - 2))
        if is_selected or not any(inset(node.rect, -_CLEARANCE).intersects(rect) for node in self.figure.nodes):
            canvas.box(rect, canvas.theme.window, 5)
            canvas.text(rect, arrow.note, 11, canvas.theme.text if is_selected else canvas.theme.muted, CENTER)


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
            return f"{'Modulation' if part.is_modulation else 'Cascade'} {part.row.meaning}: {part.note}"
    return ""
