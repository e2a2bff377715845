"""The Habits view: a graph of which affordance the policy uses after which, over many episodes."""

import heapq
import math

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPainterPath, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QToolTip

from worldloom.analysis.habits import VisitStats
from worldloom.analysis.supposing import town_of
from worldloom.kinds.town.universe import Appearance
from worldloom_studio.models.formatting import format_compact, join_dotted, pluralise
from worldloom_studio.models.inspect.habit_rollouts import episodes_text, habits_of
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import CENTER, Canvas, FontCache, clamp, inset, mix, square
from worldloom_studio.render.icons import guess_icon
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import Label, plain_tooltip, vbox

_MAX_NODES, _MAX_EDGES, _MAX_EDGE_LABELS = 14, 30, 8
_FOOTER_HEIGHT = 22


class HabitsView(InspectView):
    def __init__(self, workspace: Workspace, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace = workspace
        self.setAccessibleName("Which affordance follows which")
        self._habits: VisitStats | None = None
        self._affordances: tuple[Appearance, ...] = ()
        self._nodes: list[int] = []
        self._edges: list[tuple[int, int, int]] = []
        """The graph's edges as (source, target, count), the commonest first."""
        self._fonts = FontCache()
        self.note = Label(tone="muted")
        self.note.setWordWrap(True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(vbox(self.note))

    def refresh(self) -> None:
        super().refresh()
        if (habits := habits_of(self.inspection)) is not self._habits:
            self._set_habits(habits, town_of(self.inspection.moment).affordances)
        if habits and habits.is_complete:
            self.note.setText("" if habits.uses else f"It used no affordance in {episodes_text(habits)}.")
        else:
            self.note.setText("" if self._nodes else "Playing many episodes in this layout…")

    def _set_habits(self, habits: VisitStats | None, affordances: tuple[Appearance, ...]) -> None:
        self._habits, self._affordances = habits, affordances
        uses, follows = (habits.uses, habits.follows) if habits else ({}, {})
        self._nodes = sorted(heapq.nlargest(_MAX_NODES, uses, key=uses.__getitem__))
        edges = [(*pair, count) for pair, count in follows.items() if set(pair) <= set(self._nodes)]
        self._edges = heapq.nlargest(_MAX_EDGES, edges, key=lambda edge: edge[2])
        self.setAccessibleDescription("\n".join(map(self._describe_node, self._nodes)))
        self.update()

    def _describe_node(self, node: int) -> str:
        assert self._habits
        successors = sorted(((count, b) for (a, b), count in self._habits.follows.items() if a == node), reverse=True)
        total = sum(count for count, _ in successors)
        successor_texts = [f"then {self._affordances[b].name} {count / total:.0%}" for count, b in successors[:5]]
        return join_dotted(
            f"{self._affordances[node].name}: {pluralise(self._habits.uses[node], 'use')}", *successor_texts
        )

    def _ring_layout(self) -> tuple[dict[int, QPointF], QPointF, float]:
        """Return each node's point on a ring, the ring's centre, and the radius of a node."""
        area = QRectF(self.rect()).adjusted(0, 0, 0, -_FOOTER_HEIGHT)
        radius = clamp(min(area.width(), area.height()) / max(13, 1.7 * len(self._nodes)), 10, 30)
        x_radius, y_radius = (max(side / 2 - 2.2 * radius - 8, 1) for side in (area.width() - 24, area.height()))
        angles = {node: math.tau * index / len(self._nodes) for index, node in enumerate(self._nodes)}
        points = {
            node: area.center() + QPointF(x_radius * math.sin(t), -y_radius * math.cos(t)) for node, t in angles.items()
        }
        return points, area.center(), radius

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            points, _, radius = self._ring_layout()
            near = [node for node, point in points.items() if QLineF(point, event.pos()).length() <= 1.3 * radius]
            QToolTip.showText(event.globalPos(), plain_tooltip(self._describe_node(near[0]) if near else ""), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._habits or not self._nodes:
            return
        (points, center, radius), theme = self._ring_layout(), self._workspace.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            paths = [_edge_path(points[a], points[b], center, radius) for a, b, _ in self._edges]
            for (source, _, count), path in reversed(list(zip(self._edges, paths, strict=True))):
                weight = count / self._edges[0][2]
                color = mix(
                    theme.panel, canvas.legible(self._affordances[source].color), 0.35 + 0.65 * math.sqrt(weight)
                )
                _paint_arrow(canvas, path, 1 + 0.2 * radius * weight, color)
            for (*_, count), path in zip(self._edges[:_MAX_EDGE_LABELS], paths, strict=False):
                width = self._fonts.text_width(format_compact(count), 10) + 10
                badge = QRectF(-width / 2, -7, width, 14).translated(path.pointAtPercent(0.42))
                canvas.pill(badge, theme.raised)
                canvas.text(badge, format_compact(count), 10, theme.text, CENTER)
            for node, point in points.items():
                _paint_node(canvas, self._affordances[node], point, radius, label_above=point.y() < center.y() - 1)
            hidden_count = len(self._habits.uses) - len(self._nodes)
            caption = join_dotted(
                f"What followed what in {episodes_text(self._habits)}",
                f"{hidden_count} rarer left out" * (hidden_count > 0),
            )
            canvas.text(
                QRectF(0, self.height() - _FOOTER_HEIGHT, self.width(), _FOOTER_HEIGHT), caption, 12, theme.muted
            )


def _edge_path(start: QPointF, end: QPointF, center: QPointF, radius: float) -> QPainterPath:
    """Return an edge's path, rim to rim. Edges bow right, so opposite ones do not overlap; a loop faces the centre."""
    if start == end:
        inward = QLineF(start, center).angle()
        leave, back = (start + QLineF.fromPolar(radius + 3, inward + angle).p2() for angle in (30, -30))
        path = QPainterPath(leave)
        control_out, control_back = (start + QLineF.fromPolar(3.4 * radius, inward + angle).p2() for angle in (30, -30))
        path.cubicTo(control_out, control_back, back)
        return path
    direction = end - start
    control = (start + end) / 2 + QPointF(-direction.y(), direction.x()) * 0.13
    leave, arrive = (rim + QLineF.fromPolar(radius + 4, QLineF(rim, control).angle()).p2() for rim in (start, end))
    path = QPainterPath(leave)
    path.quadTo(control, arrive)
    return path


def _paint_arrow(canvas: Canvas, path: QPainterPath, width: float, color: QColor) -> None:
    size = 6 + 1.6 * width
    neck = path.percentAtLength(max(path.length() - size, 0))
    base, tip = path.pointAtPercent(neck), path.pointAtPercent(1)
    normal = QPointF(base.y() - tip.y(), tip.x() - base.x()) / 2
    canvas.stroke(color, width).drawPolyline([path.pointAtPercent(neck * part / 24) for part in range(25)])
    canvas.stroke(color, 1).setBrush(color)
    canvas.painter.drawPolygon(QPolygonF([tip, base + normal, base - normal]))


def _paint_node(canvas: Canvas, affordance: Appearance, point: QPointF, radius: float, *, label_above: bool) -> None:
    canvas.disc(point, radius, mix(canvas.theme.panel, affordance.color, 0.22))
    icon = affordance.icon if affordance.icon and canvas.has_icon(affordance.icon) else guess_icon(affordance.name)
    canvas.icon(inset(square(point, 2 * radius), 0.42 * radius), icon, canvas.legible(affordance.color))
    y = point.y() + (-1 if label_above else 1) * (radius + 10)
    canvas.text(QRectF(point.x() - 42, y - 8, 84, 16), affordance.name, 11, canvas.theme.text, CENTER)
