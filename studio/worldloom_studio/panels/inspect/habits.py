"""The Habits view: a graph of which affordance the policy uses after which, over many episodes."""

import heapq
import math

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPainterPath, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QToolTip

from worldloom.analysis.habits import Habits
from worldloom.analysis.supposing import town_of
from worldloom.universe.town.town import Look
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, column, plain_tip
from worldloom_studio.models.inspect.outings import habits_of, outing_words
from worldloom_studio.models.wording import compact, counted, dotted
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render.canvas import CENTER, Canvas, Typesetter, clamp, inset, mix, square
from worldloom_studio.render.icons import guess_icon

_MOST_NODES, _MOST_ARROWS, _MOST_FIGURES = 14, 30, 8
_FOOT = 22


class HabitsView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.setAccessibleName("Which affordance follows which")
        self._habits: Habits | None = None
        self._looks: tuple[Look, ...] = ()
        self._nodes: list[int] = []
        self._arrows: list[tuple[int, int, int]] = []
        """The graph's edges as (source, target, count), the commonest first."""
        self._type = Typesetter()
        self.note = Label(tone="muted")
        self.note.setWordWrap(True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self.note))

    def refresh(self) -> None:
        super().refresh()
        if (habits := habits_of(self.inspection)) is not self._habits:
            self._take(habits, town_of(self.inspection.moment).affordances)
        if habits and habits.is_complete:
            self.note.setText("" if habits.uses else f"It used no affordance in {outing_words(habits)}.")
        else:
            self.note.setText("" if self._nodes else "Playing many episodes in this layout…")

    def _take(self, habits: Habits | None, looks: tuple[Look, ...]) -> None:
        self._habits, self._looks = habits, looks
        uses, follows = (habits.uses, habits.follows) if habits else ({}, {})
        self._nodes = sorted(heapq.nlargest(_MOST_NODES, uses, key=uses.__getitem__))
        between = [(*pair, count) for pair, count in follows.items() if set(pair) <= set(self._nodes)]
        self._arrows = heapq.nlargest(_MOST_ARROWS, between, key=lambda arrow: arrow[2])
        self.setAccessibleDescription("\n".join(map(self._words, self._nodes)))
        self.update()

    def _words(self, node: int) -> str:
        assert self._habits
        after = sorted(((count, b) for (a, b), count in self._habits.follows.items() if a == node), reverse=True)
        total = sum(count for count, _ in after)
        nexts = [f"then {self._looks[b].name} {count / total:.0%}" for count, b in after[:5]]
        return dotted(f"{self._looks[node].name}: {counted(self._habits.uses[node], 'use')}", *nexts)

    def _lay_out(self) -> tuple[dict[int, QPointF], QPointF, float]:
        """Return each node's point on a ring, the ring's centre, and the radius of a node."""
        area = QRectF(self.rect()).adjusted(0, 0, 0, -_FOOT)
        radius = clamp(min(area.width(), area.height()) / max(13, 1.7 * len(self._nodes)), 10, 30)
        across, down = (max(side / 2 - 2.2 * radius - 8, 1) for side in (area.width() - 24, area.height()))
        turns = {node: math.tau * index / len(self._nodes) for index, node in enumerate(self._nodes)}
        spots = {node: area.center() + QPointF(across * math.sin(t), -down * math.cos(t)) for node, t in turns.items()}
        return spots, area.center(), radius

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            spots, _, radius = self._lay_out()
            near = [node for node, spot in spots.items() if QLineF(spot, event.pos()).length() <= 1.3 * radius]
            QToolTip.showText(event.globalPos(), plain_tip(self._words(near[0]) if near else ""), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._habits or not self._nodes:
            return
        (spots, middle, radius), theme = self._lay_out(), self.studio.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            paths = [_route(spots[a], spots[b], middle, radius) for a, b, _ in self._arrows]
            for (source, _, count), path in reversed(list(zip(self._arrows, paths, strict=True))):
                weight = count / self._arrows[0][2]
                color = mix(theme.panel, canvas.legible(self._looks[source].color), 0.35 + 0.65 * math.sqrt(weight))
                _paint_arrow(canvas, path, 1 + 0.2 * radius * weight, color)
            for (*_, count), path in zip(self._arrows[:_MOST_FIGURES], paths, strict=False):
                width = self._type.width(compact(count), 10) + 10
                badge = QRectF(-width / 2, -7, width, 14).translated(path.pointAtPercent(0.42))
                canvas.pill(badge, theme.raised)
                canvas.text(badge, compact(count), 10, theme.text, CENTER)
            for node, spot in spots.items():
                _paint_node(canvas, self._looks[node], spot, radius, is_high=spot.y() < middle.y() - 1)
            rest = len(self._habits.uses) - len(self._nodes)
            caption = dotted(
                f"What followed what in {outing_words(self._habits)}", f"{rest} rarer left out" * (rest > 0)
            )
            canvas.text(QRectF(0, self.height() - _FOOT, self.width(), _FOOT), caption, 12, theme.muted)


def _route(start: QPointF, end: QPointF, middle: QPointF, radius: float) -> QPainterPath:
    """Return an edge's path, rim to rim. Edges bow right, so opposite ones do not overlap; a loop faces the centre."""
    if start == end:
        inward = QLineF(start, middle).angle()
        leave, back = (start + QLineF.fromPolar(radius + 3, inward + turn).p2() for turn in (30, -30))
        path = QPainterPath(leave)
        out, home = (start + QLineF.fromPolar(3.4 * radius, inward + turn).p2() for turn in (30, -30))
        path.cubicTo(out, home, back)
        return path
    way = end - start
    bend = (start + end) / 2 + QPointF(-way.y(), way.x()) * 0.13
    leave, arrive = (rim + QLineF.fromPolar(radius + 4, QLineF(rim, bend).angle()).p2() for rim in (start, end))
    path = QPainterPath(leave)
    path.quadTo(bend, arrive)
    return path


def _paint_arrow(canvas: Canvas, path: QPainterPath, width: float, color: QColor) -> None:
    size = 6 + 1.6 * width
    neck = path.percentAtLength(max(path.length() - size, 0))
    base, tip = path.pointAtPercent(neck), path.pointAtPercent(1)
    aside = QPointF(base.y() - tip.y(), tip.x() - base.x()) / 2
    canvas.stroke(color, width).drawPolyline([path.pointAtPercent(neck * part / 24) for part in range(25)])
    canvas.stroke(color, 1).setBrush(color)
    canvas.painter.drawPolygon(QPolygonF([tip, base + aside, base - aside]))


def _paint_node(canvas: Canvas, look: Look, spot: QPointF, radius: float, *, is_high: bool) -> None:
    canvas.disc(spot, radius, mix(canvas.theme.panel, look.color, 0.22))
    icon = look.icon if look.icon and canvas.has_icon(look.icon) else guess_icon(look.name)
    canvas.icon(inset(square(spot, 2 * radius), 0.42 * radius), icon, canvas.legible(look.color))
    y = spot.y() + (-1 if is_high else 1) * (radius + 10)
    canvas.text(QRectF(spot.x() - 42, y - 8, 84, 16), look.name, 11, canvas.theme.text, CENTER)
