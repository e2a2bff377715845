"""A world view in which the agent can be moved by mouse or keyboard, and the legend of its overlay."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QLinearGradient, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from worldloom.worlds.scene import Point, Space, TownStage
from worldloom_studio.controls import plain_tip
from worldloom_studio.models.inspect.atlas import Plate
from worldloom_studio.models.outlook import Viewpoint
from worldloom_studio.models.wording import dotted, some_of
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter, clamp, mix
from worldloom_studio.render.town.sheets import extent
from worldloom_studio.render.town.wash import STRONGEST
from worldloom_studio.theme import DARK, Theme

_WAYS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (1, -1),
    Qt.Key.Key_Down: (1, 1),
    Qt.Key.Key_PageDown: (2, -1),
    Qt.Key.Key_PageUp: (2, 1),
}
"""For each key, the axis that it moves along (0 and 1 are those shown, 2 is the next) and the direction."""
_NUDGES = 40
"""How many key presses cross a continuous space."""
_SIZE, _RAMP = 11, 70


class StageMap(SceneView):
    moved = Signal(object)
    """Emitted with the position to which the user moves the agent."""
    picked = Signal(int)
    """Emitted with the action of a move that is clicked on a board."""

    def __init__(self, viewpoint: Viewpoint) -> None:
        super().__init__(viewpoint)
        self.plate: Plate | None = None
        self._is_dragging = False
        self.setAccessibleDescription("Alt and an arrow key suppose the agent elsewhere.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def agent_spot(self) -> QPointF:
        return self._renderer.agent_spot[0]

    def words_at(self, spot: QPointF) -> str:
        if not (stage := self._stage) or (point := self._renderer.point_at(spot, stage.agent)) is None:
            return ""
        names = [place.name for place in stage.places if place.position == point]
        where = dotted(some_of([f"{round(at, 2):g}" for at in point], 6, ", "), some_of(names, 3, ", "))
        return dotted(where, self.plate.words_at(point) if self.plate else "")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.words_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = event.button() == Qt.MouseButton.LeftButton and self._is_on_agent(event.position())
        if (action := self._renderer.action_at(event.position())) is not None:
            self.picked.emit(action)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shape = Qt.CursorShape.OpenHandCursor if self._is_on_agent(event.position()) else Qt.CursorShape.ArrowCursor
        self.setCursor(Qt.CursorShape.ClosedHandCursor if self._is_dragging else shape)
        if self._is_dragging and (stage := self._stage):
            self.moved.emit(self._renderer.point_at(event.position(), stage.agent, nearest=True) or stage.agent)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = False
        self.unsetCursor()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move the agent on Alt and an arrow. Plain arrows are left to the timeline."""
        stage, way = self._stage, _WAYS.get(event.key())
        if not (stage and way and self.frame and event.modifiers() & Qt.KeyboardModifier.AltModifier):
            event.ignore()
            return
        count = len(stage.agent)
        axes = [axis for axis in dict.fromkeys([*self.frame.axes, *range(count)]) if axis < count]
        if way[0] < count:
            self.moved.emit(_nudged(stage.space, stage.agent, axes[way[0]], way[1]))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus() and self._stage:
            center, radius = self._renderer.agent_spot
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(self._renderer.theme.text))
                painter.drawEllipse(center, 1.5 * radius, 1.5 * radius)

    @property
    def _stage(self) -> TownStage | None:
        stage = self.frame.scene.stage if self.frame else None
        return stage if isinstance(stage, TownStage) and stage.agent else None

    def _is_on_agent(self, spot: QPointF) -> bool:
        center, radius = self._renderer.agent_spot
        return self._stage is not None and QLineF(center, spot).length() <= max(1.6 * radius, 12)


def _nudged(space: Space, start: Point, axis: int, way: int) -> Point:
    """Return the position one step along an axis, skipping walls to the next free cell."""
    step, point = way * (1 if space.kind == "grid" else extent(space, axis) / _NUDGES), list(start)
    while True:
        before, point[axis] = point[axis], clamp(point[axis] + step, space.low[axis], space.high[axis])
        if tuple(point) not in space.walls:
            return tuple(point)
        if point[axis] == before:
            return start


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Legend")
        self.caption, self._tone = "", ""
        self._ends: tuple[str, str] | None = None
        self._theme, self._type = DARK, Typesetter()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_plate(self, plate: Plate | None, stand_in: str) -> None:
        look = (plate.caption, plate.tone, plate.ends) if plate else (stand_in, "", None)
        if look != (self.caption, self._tone, self._ends):
            self.caption, self._tone, self._ends = look
            self.setAccessibleDescription(words := dotted(self.caption, " to ".join(self._ends or ())))
            self.setToolTip(plain_tip(words))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self._theme, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            if self._ends:
                low, high = (max(30, self._type.width(end, _SIZE)) + 6 for end in self._ends)
                ramp = QRectF(line.right() - high - _RAMP, line.center().y() - 4, _RAMP, 8)
                gradient = QLinearGradient(ramp.topLeft(), ramp.topRight())
                gradient.setColorAt(0, QColor(theme.cell))
                gradient.setColorAt(1, mix(theme.cell, getattr(theme, self._tone), STRONGEST))
                canvas.stroke(theme.line, 1).setBrush(gradient)
                painter.drawRoundedRect(ramp, 4, 4)
                canvas.text(line.adjusted(ramp.right() + 6, 0, 1, 0), self._ends[1], _SIZE, theme.text)
                line.setRight(ramp.left() - 6)
                canvas.text(line, self._ends[0], _SIZE, theme.text, RIGHT)
                line.setRight(line.right() - low)
            canvas.text(line, self.caption, _SIZE + 1, theme.muted)
