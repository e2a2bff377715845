"""The timeline's plot widget, with its playhead, scrubbing, zoom and tooltips."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom_studio.models.formatting import format_compact, join_dotted, join_truncated
from worldloom_studio.models.inspect.tracks import TimelineTracks, TimelineViewport
from worldloom_studio.render.canvas import CachedLayer, Canvas, clamp
from worldloom_studio.ui.inspect.timeline.painter import LEGEND_HEIGHT, MAX_CURVES, TimelinePainter
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import hbox, vbox

_KNOB_RADIUS = 5
_WHEEL_NOTCH = 120
"""The angle delta of one notch of a mouse wheel."""


class TimelinePlot(CanvasWidget):
    """The timeline's curves and playhead. It handles the mouse, and leaves the keys to the `TransportBar`."""

    seek_requested = Signal(int)
    """Emitted with the index of a moment in the shown episode."""
    viewport_changed = Signal()

    def __init__(self) -> None:
        super().__init__("Timeline of the episode")
        self.timeline_painter: TimelinePainter | None = None
        self._playhead = 0.0
        self._plot_cache, self._legend_cache = CachedLayer(), CachedLayer()
        self.corner_widget = QWidget()
        """A widget at the top right, which the legend avoids. Give it a layout to use it."""
        self.corner_widget.installEventFilter(self)
        self.setLayout(layout := vbox(None))
        layout.insertLayout(0, hbox(None, self.corner_widget))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(200, 110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def viewport(self) -> TimelineViewport:
        return self.timeline_painter.viewport if self.timeline_painter else TimelineViewport()

    def set_tracks(
        self, shown: TimelineTracks, other: TimelineTracks | None, takeover_step: int, breakpoint_hits: tuple[int, ...]
    ) -> None:
        both = [shown, other or shown]
        viewport = self.viewport.with_bounds(
            min(tracks.first_step for tracks in both), max(tracks.last_step for tracks in both)
        )
        highlighted = self.timeline_painter.highlighted if self.timeline_painter else None
        self._set_painter(
            TimelinePainter(
                (self.width(), self.height()), viewport, shown, other, takeover_step, breakpoint_hits, highlighted
            )
        )

    def set_playhead(self, step: float) -> None:
        if step != self._playhead:
            self.update(self._playhead_rect())
            self._playhead = step
            self._set_viewport(self.viewport.scrolled_to_show(step))
            self.update(self._playhead_rect())

    def zoom(self, factor: float) -> None:
        """Zoom by `factor` around the playhead."""
        self._set_viewport(self.viewport.zoomed(factor, self._playhead).scrolled_to_show(self._playhead))

    def scroll_to(self, step: float) -> None:
        self._set_viewport(self.viewport.moved_to(step))

    def tooltip_at(self, point: QPointF) -> str:
        if not (timeline_painter := self.timeline_painter) or point.y() < LEGEND_HEIGHT:
            return ""
        shown = timeline_painter.shown
        if (
            events := timeline_painter.events_near(point.x())
            if point.y() > timeline_painter.plot_rect.bottom()
            else None
        ):
            return join_truncated(
                [f"Step {shown.first_step + event.index:,}: {event.reason}" for event in events], 6, "\n"
            )
        index = self._index_at(timeline_painter, point)
        values = [f"{curve.name}  {format_compact(curve.values[index])}" for curve in shown.curves]
        heading = join_dotted(f"Step {shown.first_step + index:,}", shown.episode.moments[index].scene.action or "")
        return f"{heading}\n" + join_truncated(values, MAX_CURVES, "\n")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Move:
            self.update(0, 0, self.width(), LEGEND_HEIGHT)
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Seek to the clicked step, or to the exact step of a clicked event's icon."""
        point = event.position()
        if (
            (timeline_painter := self.timeline_painter)
            and event.button() == Qt.MouseButton.LeftButton
            and point.y() >= LEGEND_HEIGHT
        ):
            events = timeline_painter.events_near(point.x()) if point.y() > timeline_painter.plot_rect.bottom() else []
            self.seek_requested.emit(events[0].index if events else self._index_at(timeline_painter, point))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (timeline_painter := self.timeline_painter):
            return
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.seek_requested.emit(self._index_at(timeline_painter, event.position()))
        else:
            legend = timeline_painter.legend(self.fonts, self.corner_widget.x())
            hovered = (curve.name for curve, rect in legend if rect.contains(event.position()))
            self._set_painter(replace(timeline_painter, highlighted=next(hovered, None)))

    def leaveEvent(self, event: QEvent) -> None:
        if self.timeline_painter:
            self._set_painter(replace(self.timeline_painter, highlighted=None))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.timeline_painter:
            return
        delta, viewport = event.angleDelta(), self.viewport
        if abs(delta.x()) > abs(delta.y()) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.scroll_to(viewport.start - (delta.x() or delta.y()) / _WHEEL_NOTCH * viewport.width / 8)
        else:
            self._set_viewport(
                viewport.zoomed(1.3 ** (delta.y() / _WHEEL_NOTCH), self.timeline_painter.step_at(event.position().x()))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.timeline_painter:
            self._set_painter(replace(self.timeline_painter, size=(self.width(), self.height())))

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if not (timeline_painter := self.timeline_painter):
            return
        plot_rect, x = (
            timeline_painter.plot_rect,
            timeline_painter.x(self._playhead),
        )
        self._plot_cache.paint(canvas, rect, timeline_painter, timeline_painter.paint)
        max_x = self.corner_widget.x()
        top = QRectF(0, 0, max_x, LEGEND_HEIGHT)
        self._legend_cache.paint(canvas, top, timeline_painter, partial(timeline_painter.paint_legend, max_x))
        if plot_rect.left() - 1 <= x <= plot_rect.right() + 1:
            color = self.theme.accent if self.hasFocus() else self.theme.text
            canvas.stroke(self.theme.text, 1.5).drawLine(
                QLineF(x, plot_rect.top() - _KNOB_RADIUS, x, plot_rect.bottom() + 2)
            )
            canvas.disc(QPointF(x, plot_rect.top() - _KNOB_RADIUS), _KNOB_RADIUS, color)

    def _index_at(self, timeline_painter: TimelinePainter, point: QPointF) -> int:
        """Return the index of the moment under a point, clamped just past the edges so that a drag scrolls slowly."""
        shown, plot_rect = timeline_painter.shown, timeline_painter.plot_rect
        step = timeline_painter.step_at(clamp(point.x(), plot_rect.left() - 8, plot_rect.right() + 8))
        return int(clamp(round(step), shown.first_step, shown.last_step)) - shown.first_step

    def _playhead_rect(self) -> QRect:
        x = round(self.timeline_painter.x(self._playhead)) if self.timeline_painter else 0
        return QRect(x - _KNOB_RADIUS - 2, 0, 2 * _KNOB_RADIUS + 5, self.height())

    def _set_viewport(self, viewport: TimelineViewport) -> None:
        if self.timeline_painter and viewport != self.viewport:
            self._set_painter(replace(self.timeline_painter, viewport=viewport))

    def _set_painter(self, timeline_painter: TimelinePainter) -> None:
        if timeline_painter != self.timeline_painter:
            self.timeline_painter = timeline_painter
            self.update()
            self.viewport_changed.emit()
