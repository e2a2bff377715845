"""The timeline's plot widget, with its playhead, scrubbing, zoom and tooltips."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from worldloom_studio.controls import column, plain_tip, row
from worldloom_studio.models.inspect.tracks import Span, Tracks
from worldloom_studio.models.wording import compact, dotted, some_of
from worldloom_studio.panels.inspect.timeline_picture import LEGEND_HEIGHT, MOST_CURVES, Picture
from worldloom_studio.render.canvas import Canvas, Layer, Typesetter, clamp
from worldloom_studio.theme import DARK, Theme

_KNOB = 5
_NOTCH = 120
"""The angle delta of one notch of a mouse wheel."""


class TimelinePlot(QWidget):
    """The timeline's curves and playhead. It handles the mouse, and leaves the keys to the `TransportBar`."""

    sought = Signal(int)
    """Emitted with the index of a moment in the shown episode."""
    span_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self._step = 0.0
        self._theme, self._type, self._layer, self._legend = DARK, Typesetter(), Layer(), Layer()
        self.corner = QWidget()
        """A widget at the top right, which the legend avoids. Give it a layout to use it."""
        self.corner.installEventFilter(self)
        self.setLayout(layout := column(None))
        layout.insertLayout(0, row(None, self.corner))
        self.setAccessibleName("Timeline of the episode")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(200, 110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def span(self) -> Span:
        return self.picture.span if self.picture else Span()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_tracks(self, shown: Tracks, other: Tracks | None, fork: int, breaks: tuple[int, ...]) -> None:
        both = [shown, other or shown]
        span = self.span.over(min(tracks.first for tracks in both), max(tracks.last for tracks in both))
        spotlight = self.picture.spotlight if self.picture else None
        self._show(Picture((self.width(), self.height()), span, shown, other, fork, breaks, spotlight))

    def show_playhead(self, step: float) -> None:
        if step != self._step:
            self.update(self._playhead_rect())
            self._step = step
            self._show_span(self.span.including(step))
            self.update(self._playhead_rect())

    def zoom(self, factor: float) -> None:
        """Zoom by `factor` around the playhead."""
        self._show_span(self.span.zoomed(factor, self._step).including(self._step))

    def scroll_to(self, step: float) -> None:
        self._show_span(self.span.moved_to(step))

    def tip_at(self, point: QPointF) -> str:
        if not (picture := self.picture) or point.y() < LEGEND_HEIGHT:
            return ""
        shown = picture.shown
        if events := picture.events_near(point.x()) if point.y() > picture.field.bottom() else None:
            return some_of([f"Step {shown.first + event.index:,}: {event.reason}" for event in events], 6, "\n")
        index = self._index_at(picture, point)
        values = [f"{curve.name}  {compact(curve.values[index])}" for curve in shown.curves]
        heading = dotted(f"Step {shown.first + index:,}", shown.episode.moments[index].scene.action or "")
        return f"{heading}\n" + some_of(values, MOST_CURVES, "\n")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), plain_tip(self.tip_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Move:
            self.update(0, 0, self.width(), LEGEND_HEIGHT)
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Seek to the clicked step, or to the exact step of a clicked event's icon."""
        point = event.position()
        if (picture := self.picture) and event.button() == Qt.MouseButton.LeftButton and point.y() >= LEGEND_HEIGHT:
            events = picture.events_near(point.x()) if point.y() > picture.field.bottom() else []
            self.sought.emit(events[0].index if events else self._index_at(picture, point))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (picture := self.picture):
            return
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.sought.emit(self._index_at(picture, event.position()))
        else:
            legend = picture.legend(self._type, self.corner.x())
            under = (curve.name for curve, rect in legend if rect.contains(event.position()))
            self._show(replace(picture, spotlight=next(under, None)))

    def leaveEvent(self, event: QEvent) -> None:
        if self.picture:
            self._show(replace(self.picture, spotlight=None))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.picture:
            return
        turn, span = event.angleDelta(), self.span
        if abs(turn.x()) > abs(turn.y()) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.scroll_to(span.start - (turn.x() or turn.y()) / _NOTCH * span.width / 8)
        else:
            self._show_span(span.zoomed(1.3 ** (turn.y() / _NOTCH), self.picture.step_at(event.position().x())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.picture:
            self._show(replace(self.picture, size=(self.width(), self.height())))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (picture := self.picture):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas, field, x = Canvas(painter, self._theme, self._type), picture.field, picture.x(self._step)
            self._layer.paint(canvas, QRectF(self.rect()), picture, picture.paint)
            room = self.corner.x()
            top = QRectF(0, 0, room, LEGEND_HEIGHT)
            self._legend.paint(canvas, top, picture, partial(picture.paint_legend, room))
            if field.left() - 1 <= x <= field.right() + 1:
                color = self._theme.accent if self.hasFocus() else self._theme.text
                canvas.stroke(self._theme.text, 1.5).drawLine(QLineF(x, field.top() - _KNOB, x, field.bottom() + 2))
                canvas.disc(QPointF(x, field.top() - _KNOB), _KNOB, color)

    def _index_at(self, picture: Picture, point: QPointF) -> int:
        """Return the index of the moment under a point, clamped just past the edges so that a drag scrolls slowly."""
        shown, field = picture.shown, picture.field
        step = picture.step_at(clamp(point.x(), field.left() - 8, field.right() + 8))
        return int(clamp(round(step), shown.first, shown.last)) - shown.first

    def _playhead_rect(self) -> QRect:
        x = round(self.picture.x(self._step)) if self.picture else 0
        return QRect(x - _KNOB - 2, 0, 2 * _KNOB + 5, self.height())

    def _show_span(self, span: Span) -> None:
        if self.picture and span != self.span:
            self._show(replace(self.picture, span=span))

    def _show(self, picture: Picture) -> None:
        if picture != self.picture:
            self.picture = picture
            self.update()
            self.span_changed.emit()
