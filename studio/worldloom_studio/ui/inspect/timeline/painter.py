"""Paint the timeline's static content: axes, curves, events and legend, but not the playhead."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, floor

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPen

from worldloom.analysis.events import EpisodeEvent
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.inspect.tracks import TimelineCurve, TimelineTracks, TimelineViewport, decimated_indices
from worldloom_studio.models.plots.ticks import nice_ceiling, nice_ticks
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, Color, FontCache, mix, square, translucent
from worldloom_studio.render.icons import guess_icon

LEGEND_HEIGHT = 22
ICON_SIZE = 16
MAX_CURVES = 16

_LEFT_MARGIN, _RIGHT_MARGIN, _AXIS_HEIGHT, _EVENTS_HEIGHT, _LANE_GAP = 36, 12, 16, 24, 14
_MORE_WIDTH = 26
_EVENT_PRIORITY = {"ended": 0, "stage": 1, "refused": 2, "used": 3}


@dataclass(frozen=True)
class TimelinePainter:
    """An immutable description of the timeline's static content, which paints itself and keys its cached image."""

    size: tuple[int, int]
    viewport: TimelineViewport
    shown: TimelineTracks
    other: TimelineTracks | None = None
    """The other branch after a takeover, drawn dashed from `takeover_step` on."""
    takeover_step: int = 0
    breakpoint_hits: tuple[int, ...] = ()
    """The indices of the moments at which a breakpoint is hit."""
    highlighted: str | None = None
    """The name of the highlighted curve."""

    @cached_property
    def plot_rect(self) -> QRectF:
        top, (width, height) = LEGEND_HEIGHT + 10, self.size
        return QRectF(
            _LEFT_MARGIN,
            top,
            max(1, width - _LEFT_MARGIN - _RIGHT_MARGIN),
            max(1, height - top - _AXIS_HEIGHT - _EVENTS_HEIGHT),
        )

    def x(self, step: float) -> float:
        return self.plot_rect.x() + (step - self.viewport.start) * self.plot_rect.width() / self.viewport.width

    def step_at(self, x: float) -> float:
        return self.viewport.start + (x - self.plot_rect.x()) * self.viewport.width / self.plot_rect.width()

    def events_near(self, x: float) -> list[EpisodeEvent]:
        """Return the events whose icons cover `x`, the nearest first."""
        distances = {event: abs(self.x(self.shown.first_step + event.index) - x) for event in self.shown.events}
        return sorted(
            (event for event, distance in distances.items() if distance <= ICON_SIZE / 2), key=distances.__getitem__
        )

    def legend(self, fonts: FontCache, max_x: int) -> list[tuple[TimelineCurve, QRectF]]:
        """Return the curves whose legend entries fit to the left of `max_x`, with their rectangles."""
        entries, x = [], float(_LEFT_MARGIN)
        for curve in self.shown.curves[:MAX_CURVES]:
            width = 15 + min(fonts.text_width(curve.name, 11), 110)
            if x + width + _MORE_WIDTH * (curve is not self.shown.curves[-1]) > max_x:
                break
            entries.append((curve, QRectF(x, 0, width, LEGEND_HEIGHT)))
            x += width + 10
        return entries

    def paint_legend(self, max_x: int, canvas: Canvas) -> None:
        entries = self.legend(canvas.fonts, max_x)
        for curve, rect in entries:
            canvas.disc(QPointF(rect.x() + 4, rect.center().y()), 4, self._color(canvas, curve))
            canvas.text(rect.adjusted(13, 0, 0, 0), curve.name, 11, canvas.theme.muted)
        if entries and (hidden_count := len(self.shown.curves) - len(entries)):
            rect = QRectF(entries[-1][1].right() + 4, 0, _MORE_WIDTH, LEGEND_HEIGHT)
            canvas.text(rect, f"+{hidden_count}", 11, canvas.theme.muted)

    def paint(self, canvas: Canvas) -> None:
        self._paint_step_axis(canvas)
        curve_indices, plot_rect = range(min(len(self.shown.curves), MAX_CURVES)), self.plot_rect
        lanes = [list(curve_indices)] if self.shown.shows_meters else [[curve_index] for curve_index in curve_indices]
        height = (plot_rect.height() + _LANE_GAP) / len(lanes)
        for lane_index, lane in enumerate(lanes):
            corner = plot_rect.topLeft() + QPointF(0, lane_index * height)
            self._paint_lane(canvas, QRectF(corner, QSizeF(plot_rect.width(), height - _LANE_GAP)), lane)
        self._paint_markers(canvas)
        self._paint_events(canvas)

    def _color(self, canvas: Canvas, curve: TimelineCurve) -> Color:
        series = canvas.theme.series
        color = canvas.legible(curve.color or series[[each.name for each in self.shown.curves].index(curve.name)])
        return color if self.highlighted in (None, curve.name) else mix(color, canvas.theme.panel, 0.8)

    def _is_in_view(self, step: float) -> bool:
        return self.viewport.start - 1e-6 <= step <= self.viewport.start + self.viewport.width + 1e-6

    def _paint_step_axis(self, canvas: Canvas) -> None:
        viewport, plot_rect = self.viewport, self.plot_rect
        gap = ceil(nice_ceiling(max(1, viewport.width * 70 / plot_rect.width())))
        for step in range(ceil(viewport.start / gap) * gap, floor(viewport.start + viewport.width) + 1, gap):
            width = canvas.fonts.text_width(text := f"{step:,}", 10) + 2
            left = min(self.x(step) - width / 2, self.size[0] - width)
            canvas.text(
                QRectF(left, plot_rect.bottom() + 3, width, _AXIS_HEIGHT - 3), text, 10, canvas.theme.muted, CENTER
            )

    def _paint_lane(self, canvas: Canvas, rect: QRectF, curve_indices: list[int]) -> None:
        y_ticks = [0, 0.5, 1]
        if not self.shown.shows_meters:
            both = [tracks.curves[curve_indices[0]].values for tracks in (self.shown, self.other) if tracks]
            y_ticks = nice_ticks(
                min(values.min() for values in both), max(values.max() for values in both), max_intervals=2
            )
        low, scale = y_ticks[0], rect.height() / (y_ticks[-1] - y_ticks[0])
        for tick in y_ticks if rect.height() > 16 * len(y_ticks) else (low, y_ticks[-1]):
            y = round(rect.bottom() - (tick - low) * scale) + 0.5
            canvas.stroke(canvas.theme.line, 1).drawLine(QLineF(rect.left(), y, rect.right(), y))
            canvas.text(QRectF(0, y - 7, _LEFT_MARGIN - 6, 14), format_compact(tick), 10, canvas.theme.muted, RIGHT)

        def points(tracks: TimelineTracks, curve_index: int, since: int) -> list[QPointF]:
            start = max(0, max(since, floor(self.viewport.start)) - tracks.first_step)
            end = max(0, ceil(self.viewport.start + self.viewport.width) - tracks.first_step + 1)
            values = tracks.curves[curve_index].values[start:end]
            kept = decimated_indices(values, ceil(rect.width() / 2))
            xs = (
                rect.x() + (kept + start + tracks.first_step - self.viewport.start) * rect.width() / self.viewport.width
            )
            return list(map(QPointF, xs.tolist(), (rect.bottom() - (values[kept] - low) * scale).tolist()))

        with canvas.saved_state():
            canvas.painter.setClipRect(rect.adjusted(-1, -2, 1, 2))
            for curve_index in sorted(
                curve_indices, key=lambda curve_index: self.shown.curves[curve_index].name == self.highlighted
            ):
                color = self._color(canvas, self.shown.curves[curve_index])
                if self.other:
                    dashed = QPen(translucent(color, 0.8), 1)
                    dashed.setDashPattern([4, 3])
                    canvas.painter.setPen(dashed)
                    canvas.painter.drawPolyline(points(self.other, curve_index, self.takeover_step))
                # Qt is a hundred times slower to draw a wide polyline that doubles back than to draw its pieces.
                segments = [QLineF(*ends) for ends in pairwise(points(self.shown, curve_index, 0))]
                canvas.stroke(color, 1.6 if self.viewport.width <= rect.width() else 1).drawLines(segments)

    def _paint_markers(self, canvas: Canvas) -> None:
        plot_rect, theme = self.plot_rect, canvas.theme
        steps = (self.shown.first_step + index for index in self.breakpoint_hits)
        for x in {round(self.x(step)) for step in steps if self._is_in_view(step)}:
            canvas.disc(QPointF(x, plot_rect.top() - 6), 3, theme.danger)
        if self.other and self._is_in_view(self.takeover_step):
            canvas.painter.fillRect(
                QRectF(round(self.x(self.takeover_step)), plot_rect.top(), 1, plot_rect.height()), theme.accent
            )

    def _paint_events(self, canvas: Canvas) -> None:
        """Paint the events' icons. Where they would overlap, the most important is drawn and the rest are ticks."""
        y, taken, ticked = self.size[1] - ICON_SIZE / 2 - 4, set[int](), set[int]()
        placed = [(self.shown.first_step + event.index, event, self.shown) for event in self.shown.events]
        placed.sort(key=lambda entry: _EVENT_PRIORITY[entry[1].kind])
        if self.other:
            placed += [
                (self.other.last_step, event, self.other) for event in self.other.events if event.kind == "ended"
            ]
        for step, event, tracks in placed:
            if not self._is_in_view(step) or (x := round(self.x(step))) in ticked:
                continue
            icon, color = _event_icon(canvas, event, tracks)
            if x not in taken:
                taken.update(range(x - ICON_SIZE + 1, x + ICON_SIZE))
                faded = color if tracks is self.shown else translucent(color, 0.45)
                canvas.icon(rect := square(QPointF(x, y), ICON_SIZE), icon, faded)
                if event.kind == "refused":
                    canvas.stroke(color, 1.5).drawLine(rect.bottomLeft(), rect.topRight())
            elif tracks is self.shown:
                ticked.add(x)
                canvas.painter.fillRect(QRectF(x, self.size[1] - 3, 1, 3), color)


def _event_icon(canvas: Canvas, event: EpisodeEvent, tracks: TimelineTracks) -> tuple[str, Color]:
    theme = canvas.theme
    if event.kind == "ended":
        return ("skull", theme.danger) if tracks.episode.moments[-1].scene.died else ("flag-checkered", theme.good)
    if event.kind == "stage":
        return "stairs", theme.accent
    affordance = tracks.places.get(event.affordance or "")
    if affordance is None:
        return ("cancel", theme.danger) if event.kind == "refused" else (guess_icon(event.affordance or ""), theme.text)
    icon = affordance.icon if affordance.icon and canvas.has_icon(affordance.icon) else guess_icon(affordance.name)
    return icon, theme.danger if event.kind == "refused" else canvas.legible(affordance.color)
