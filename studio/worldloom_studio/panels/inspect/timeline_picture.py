"""Paint the timeline's static content: axes, curves, events and legend, but not the playhead."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, floor

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPen

from worldloom.analysis.events import Event
from worldloom_studio.models.inspect.tracks import Span, Track, Tracks, outline
from worldloom_studio.models.scales import round_up, ticks
from worldloom_studio.models.wording import compact
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, Color, Typesetter, mix, square, translucent
from worldloom_studio.render.icons import guess_icon

LEGEND_HEIGHT = 22
ICON = 16
MOST_CURVES = 16

_LEFT, _RIGHT, _AXIS_HEIGHT, _EVENTS_HEIGHT, _LANE_GAP = 36, 12, 16, 24, 14
_MORE_WIDTH = 26
_URGENCY = {"ended": 0, "stage": 1, "refused": 2, "used": 3}


@dataclass(frozen=True)
class Picture:
    """An immutable description of the timeline's static content, which paints itself and keys its cached image."""

    size: tuple[int, int]
    span: Span
    shown: Tracks
    other: Tracks | None = None
    """The other branch after a takeover, drawn dashed from `takeover_step` on."""
    fork: int = 0
    breaks: tuple[int, ...] = ()
    """The indices of the moments at which a breakpoint is hit."""
    spotlight: str | None = None
    """The name of the highlighted curve."""

    @cached_property
    def field(self) -> QRectF:
        top, (width, height) = LEGEND_HEIGHT + 10, self.size
        return QRectF(_LEFT, top, max(1, width - _LEFT - _RIGHT), max(1, height - top - _AXIS_HEIGHT - _EVENTS_HEIGHT))

    def x(self, step: float) -> float:
        return self.field.x() + (step - self.span.start) * self.field.width() / self.span.width

    def step_at(self, x: float) -> float:
        return self.span.start + (x - self.field.x()) * self.span.width / self.field.width()

    def events_near(self, x: float) -> list[Event]:
        """Return the events whose icons cover `x`, the nearest first."""
        gaps = {event: abs(self.x(self.shown.first + event.index) - x) for event in self.shown.events}
        return sorted((event for event, gap in gaps.items() if gap <= ICON / 2), key=gaps.__getitem__)

    def legend(self, typesetter: Typesetter, room: int) -> list[tuple[Track, QRectF]]:
        """Return the curves whose legend entries fit to the left of `max_x`, with their rectangles."""
        entries, x = [], float(_LEFT)
        for curve in self.shown.curves[:MOST_CURVES]:
            width = 15 + min(typesetter.width(curve.name, 11), 110)
            if x + width + _MORE_WIDTH * (curve is not self.shown.curves[-1]) > room:
                break
            entries.append((curve, QRectF(x, 0, width, LEGEND_HEIGHT)))
            x += width + 10
        return entries

    def paint_legend(self, room: int, canvas: Canvas) -> None:
        entries = self.legend(canvas.type, room)
        for curve, rect in entries:
            canvas.disc(QPointF(rect.x() + 4, rect.center().y()), 4, self._color(canvas, curve))
            canvas.text(rect.adjusted(13, 0, 0, 0), curve.name, 11, canvas.theme.muted)
        if entries and (more := len(self.shown.curves) - len(entries)):
            rect = QRectF(entries[-1][1].right() + 4, 0, _MORE_WIDTH, LEGEND_HEIGHT)
            canvas.text(rect, f"+{more}", 11, canvas.theme.muted)

    def paint(self, canvas: Canvas) -> None:
        self._paint_steps(canvas)
        numbers, field = range(min(len(self.shown.curves), MOST_CURVES)), self.field
        lanes = [list(numbers)] if self.shown.are_meters else [[number] for number in numbers]
        height = (field.height() + _LANE_GAP) / len(lanes)
        for place, lane in enumerate(lanes):
            corner = field.topLeft() + QPointF(0, place * height)
            self._paint_lane(canvas, QRectF(corner, QSizeF(field.width(), height - _LANE_GAP)), lane)
        self._paint_marks(canvas)
        self._paint_events(canvas)

    def _color(self, canvas: Canvas, curve: Track) -> Color:
        series = canvas.theme.series
        color = canvas.legible(curve.color or series[[each.name for each in self.shown.curves].index(curve.name)])
        return color if self.spotlight in (None, curve.name) else mix(color, canvas.theme.panel, 0.8)

    def _is_in_view(self, step: float) -> bool:
        return self.span.start - 1e-6 <= step <= self.span.start + self.span.width + 1e-6

    def _paint_steps(self, canvas: Canvas) -> None:
        span, field = self.span, self.field
        gap = ceil(round_up(max(1, span.width * 70 / field.width())))
        for step in range(ceil(span.start / gap) * gap, floor(span.start + span.width) + 1, gap):
            width = canvas.type.width(text := f"{step:,}", 10) + 2
            left = min(self.x(step) - width / 2, self.size[0] - width)
            canvas.text(QRectF(left, field.bottom() + 3, width, _AXIS_HEIGHT - 3), text, 10, canvas.theme.muted, CENTER)

    def _paint_lane(self, canvas: Canvas, rect: QRectF, numbers: list[int]) -> None:
        levels = [0, 0.5, 1]
        if not self.shown.are_meters:
            both = [tracks.curves[numbers[0]].values for tracks in (self.shown, self.other) if tracks]
            levels = ticks(min(values.min() for values in both), max(values.max() for values in both), most=2)
        low, scale = levels[0], rect.height() / (levels[-1] - levels[0])
        for level in levels if rect.height() > 16 * len(levels) else (low, levels[-1]):
            y = round(rect.bottom() - (level - low) * scale) + 0.5
            canvas.stroke(canvas.theme.line, 1).drawLine(QLineF(rect.left(), y, rect.right(), y))
            canvas.text(QRectF(0, y - 7, _LEFT - 6, 14), compact(level), 10, canvas.theme.muted, RIGHT)

        def points(tracks: Tracks, number: int, since: int) -> list[QPointF]:
            start = max(0, max(since, floor(self.span.start)) - tracks.first)
            end = max(0, ceil(self.span.start + self.span.width) - tracks.first + 1)
            values = tracks.curves[number].values[start:end]
            kept = outline(values, ceil(rect.width() / 2))
            xs = rect.x() + (kept + start + tracks.first - self.span.start) * rect.width() / self.span.width
            return list(map(QPointF, xs.tolist(), (rect.bottom() - (values[kept] - low) * scale).tolist()))

        with canvas.saved():
            canvas.painter.setClipRect(rect.adjusted(-1, -2, 1, 2))
            for number in sorted(numbers, key=lambda number: self.shown.curves[number].name == self.spotlight):
                color = self._color(canvas, self.shown.curves[number])
                if self.other:
                    dashed = QPen(translucent(color, 0.8), 1)
                    dashed.setDashPattern([4, 3])
                    canvas.painter.setPen(dashed)
                    canvas.painter.drawPolyline(points(self.other, number, self.fork))
                # Qt is a hundred times slower to draw a wide polyline that doubles back than to draw its pieces.
                pieces = [QLineF(*ends) for ends in pairwise(points(self.shown, number, 0))]
                canvas.stroke(color, 1.6 if self.span.width <= rect.width() else 1).drawLines(pieces)

    def _paint_marks(self, canvas: Canvas) -> None:
        field, theme = self.field, canvas.theme
        steps = (self.shown.first + index for index in self.breaks)
        for x in {round(self.x(step)) for step in steps if self._is_in_view(step)}:
            canvas.disc(QPointF(x, field.top() - 6), 3, theme.danger)
        if self.other and self._is_in_view(self.fork):
            canvas.painter.fillRect(QRectF(round(self.x(self.fork)), field.top(), 1, field.height()), theme.accent)

    def _paint_events(self, canvas: Canvas) -> None:
        """Paint the events' icons. Where they would overlap, the most important is drawn and the rest are ticks."""
        y, taken, ticked = self.size[1] - ICON / 2 - 4, set[int](), set[int]()
        placed = [(self.shown.first + event.index, event, self.shown) for event in self.shown.events]
        placed.sort(key=lambda entry: _URGENCY[entry[1].kind])
        if self.other:
            placed += [(self.other.last, event, self.other) for event in self.other.events if event.kind == "ended"]
        for step, event, tracks in placed:
            if not self._is_in_view(step) or (x := round(self.x(step))) in ticked:
                continue
            icon, color = _look(canvas, event, tracks)
            if x not in taken:
                taken.update(range(x - ICON + 1, x + ICON))
                faded = color if tracks is self.shown else translucent(color, 0.45)
                canvas.icon(rect := square(QPointF(x, y), ICON), icon, faded)
                if event.kind == "refused":
                    canvas.stroke(color, 1.5).drawLine(rect.bottomLeft(), rect.topRight())
            elif tracks is self.shown:
                ticked.add(x)
                canvas.painter.fillRect(QRectF(x, self.size[1] - 3, 1, 3), color)


def _look(canvas: Canvas, event: Event, tracks: Tracks) -> tuple[str, Color]:
    theme = canvas.theme
    if event.kind == "ended":
        return ("skull", theme.danger) if tracks.episode.moments[-1].scene.died else ("flag-checkered", theme.good)
    if event.kind == "stage":
        return "stairs", theme.accent
    look = tracks.places.get(event.affordance or "")
    if look is None:
        return ("cancel", theme.danger) if event.kind == "refused" else (guess_icon(event.affordance or ""), theme.text)
    icon = look.icon if look.icon and canvas.has_icon(look.icon) else guess_icon(look.name)
    return icon, theme.danger if event.kind == "refused" else canvas.legible(look.color)
