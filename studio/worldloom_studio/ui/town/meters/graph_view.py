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

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.findings import PackPath
from worldloom_studio.render.canvas import CENTER, Canvas, Color, FontCache, clamp, inset, mix, square
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.town.meters.graph_layout import (
    CouplingArrow,
    MeterGraphLayout,
    MeterNode,
    arrow_head,
    curve_between,
    lay_out_graph,
    min_height,
)
from worldloom_studio.ui.widgets.controls import DELETE_KEYS, plain_tooltip

_HORIZONTAL_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_VERTICAL_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_LABEL_CLEARANCE = 10
"""The least gap between an arrow's label and a node, which keeps the arrowhead in view."""
_MAX_LABELLED_ARROWS = 4
"""With more arrows than this, only the selected one is labelled, and those away from the selection fade."""


class MeterGraphView(QWidget):
    """A view of the meters and cascades that only emits requests, and leaves the edit to its owner.

    The arrow keys move the selection. Enter begins an arrow at a meter and ends it at another, Escape cancels it, and
    Delete removes the selection.
    """

    select_requested = Signal(object)
    remove_requested = Signal(object)
    connect_requested = Signal(str, str)
    scroll_requested = Signal(QPoint)
    """This point should be scrolled into view."""

    def __init__(self) -> None:
        super().__init__()
        self.graph_layout = MeterGraphLayout()
        self._pack: TownPack | None = None
        self._selection: PackPath = ()
        self._theme, self._fonts = DARK, FontCache()
        self._drag_source: MeterNode | None = None
        """The node at which the arrow that is being drawn begins."""
        self._drag_point: QPointF | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Graph of the meters")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_pack(self, pack: TownPack, selection: PackPath, theme: Theme) -> None:
        if not self._pack or self._pack.bars is not pack.bars:
            self._drag_source = None
        is_newly_selected = selection[:3] != self._selection[:3]
        self._pack, self._selection, self._theme = pack, selection, theme
        self._lay_out()
        if is_newly_selected and self.graph_layout.selected_node:
            self.scroll_requested.emit(self.graph_layout.selected_node.rect.center().toPoint())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            item = self.graph_layout.item_at(event.position())
            self.select_requested.emit(item.row.path if item else ())
            self._drag_source, self._drag_point = item if isinstance(item, MeterNode) else None, event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_source and self._drag_point is not None:
            self._drag_point = event.position()
            self.scroll_requested.emit(self._drag_point.toPoint())
            self.update()
        else:
            shapes = {MeterNode: Qt.CursorShape.CrossCursor, CouplingArrow: Qt.CursorShape.PointingHandCursor}
            item = self.graph_layout.item_at(event.position())
            self.setCursor(shapes[type(item)] if item else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._finish_arrow(self.graph_layout.item_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, graph = Qt.Key(event.key()), self.graph_layout
        if key in _HORIZONTAL_KEYS and graph.nodes:
            self.select_requested.emit(
                graph.next_item(_HORIZONTAL_KEYS[key], with_arrows=not self._drag_source).row.path
            )
        elif key in _VERTICAL_KEYS and graph.nodes:
            self.select_requested.emit(graph.vertical_neighbour(_VERTICAL_KEYS[key]).row.path)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape) and self._drag_source:
            self._finish_arrow(None if key == Qt.Key.Key_Escape else graph.selected)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(graph.selected, MeterNode):
            self._drag_source, self._drag_point = graph.selected, None
        elif key in DELETE_KEYS and graph.selected:
            self.remove_requested.emit(graph.selected.row.path)
        else:
            event.ignore()
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            item = self.graph_layout.item_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tooltip(_description(item)), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        graph, theme, source = self.graph_layout, self._theme, self._drag_source
        target = graph.selected if self._drag_point is None else graph.item_at(self._drag_point)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            canvas.rounded_rect(QRectF(self.rect()), theme.window, 8)
            if self.hasFocus() and not graph.selected:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(QRectF(self.rect()), 0.5), 8, 8)
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            for arrow in graph.arrows:
                if not graph.is_highlighted(arrow):
                    self._paint_arrow(canvas, arrow)
            for node in graph.nodes:
                if event.rect().intersects(inset(node.rect, -2).toRect()):
                    self._paint_node(
                        canvas, node, is_highlighted=node is graph.selected or bool(source and node is target)
                    )
            for arrow in filter(graph.is_highlighted, graph.arrows):
                self._paint_arrow(canvas, arrow)
            for arrow in graph.arrows:
                if arrow is graph.selected or len(graph.arrows) <= _MAX_LABELLED_ARROWS:
                    self._paint_label(canvas, arrow)
            if source and not (target and target.row == source.row):
                end = target.rect if isinstance(target, MeterNode) else square(self._drag_point or QPointF(), 1)
                _paint_curve(canvas, curve_between(source.rect, end), theme.accent, 2)

    def _lay_out(self) -> None:
        if self._pack:
            self.setMinimumHeight(min_height(len(self._pack.bars.bars), self.width()))
            self.graph_layout = lay_out_graph(self._pack, QRectF(self.rect()), self._selection)
            self.setAccessibleDescription(_description(self.graph_layout.selected))
            self.update()

    def _finish_arrow(self, end: MeterNode | CouplingArrow | None) -> None:
        source, self._drag_source, self._drag_point = self._drag_source, None, None
        self.update()
        if source and isinstance(end, MeterNode) and end.row.path != source.row.path:
            self.connect_requested.emit(source.row.name, end.row.name)

    def _paint_node(self, canvas: Canvas, node: MeterNode, *, is_highlighted: bool) -> None:
        theme, rect, color = canvas.theme, node.rect, node.row.color or canvas.theme.muted
        canvas.rounded_rect(rect, mix(theme.panel, color, 0.19), 8)
        border = (theme.accent, 2 if self.hasFocus() else 1.4) if is_highlighted else (mix(theme.panel, color, 0.45), 1)
        canvas.stroke(*border).drawRoundedRect(inset(rect, 0.5), 8, 8)
        icon = node.row.icon if node.row.icon and canvas.has_icon(node.row.icon) else "circle-medium"
        if node.is_chip:
            canvas.icon(square(QPointF(rect.x() + 13, rect.center().y()), 15), icon, canvas.legible(color))
            canvas.text(rect.adjusted(24, 0, -4, 0), node.row.title, 12, theme.text)
        else:
            canvas.icon(square(QPointF(rect.x() + 17, rect.center().y()), 19), icon, canvas.legible(color))
            canvas.text(rect.adjusted(32, 2, -5, -17), node.row.title, 13, theme.text)
            canvas.text(rect.adjusted(32, 19, -3, -2), node.label, 11, theme.muted)

    def _paint_arrow(self, canvas: Canvas, arrow: CouplingArrow) -> None:
        graph, is_selected = self.graph_layout, arrow is self.graph_layout.selected
        color = canvas.theme.accent if is_selected else canvas.legible(arrow.source.row.color or canvas.theme.muted)
        is_dimmed = graph.selected and not graph.is_highlighted(arrow) and len(graph.arrows) > _MAX_LABELLED_ARROWS
        with canvas.saved_state(0.25 if is_dimmed or (arrow.row.inactive_reason and not is_selected) else 1):
            _paint_curve(canvas, arrow.curve, color, 2.6 if is_selected else 1.6, is_dashed=arrow.is_modulation)

    def _paint_label(self, canvas: Canvas, arrow: CouplingArrow) -> None:
        rect, is_selected = (
            QRectF(0, 0, canvas.fonts.text_width(arrow.label, 11) + 10, 16),
            arrow is self.graph_layout.selected,
        )
        rect.moveCenter(arrow.curve.pointAtPercent(0.5))
        rect.moveLeft(clamp(rect.left(), 2, self.width() - rect.width() - 2))
        if is_selected or not any(
            inset(node.rect, -_LABEL_CLEARANCE).intersects(rect) for node in self.graph_layout.nodes
        ):
            canvas.rounded_rect(rect, canvas.theme.window, 5)
            canvas.text(rect, arrow.label, 11, canvas.theme.text if is_selected else canvas.theme.muted, CENTER)


def _paint_curve(canvas: Canvas, curve: QPainterPath, color: Color, width: float, *, is_dashed: bool = False) -> None:
    style = Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine
    canvas.painter.strokePath(curve, QPen(QColor(color), width, style, Qt.PenCapStyle.FlatCap))
    painter = canvas.stroke(color, width)
    painter.setBrush(QColor(color))
    painter.drawPolygon(arrow_head(curve))


def _description(item: MeterNode | CouplingArrow | None) -> str:
    match item:
        case MeterNode():
            return f"{item.row.title}: {item.label}. Drag to another meter, or press Enter, to draw an arrow."
        case CouplingArrow():
            return f"{'Modulation' if item.is_modulation else 'Cascade'} {item.row.description}: {item.label}"
    return ""
