"""A view of a town in which the agent can be moved by mouse or keyboard."""

from PySide6.QtCore import QEvent, QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip

from worldloom.kinds.town.scene import TownScene, TownSpace
from worldloom.worlds.scene import Point
from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.formatting import join_dotted, join_truncated
from worldloom_studio.models.town.map_overlays import OverlayLayer
from worldloom_studio.render.canvas import clamp
from worldloom_studio.render.town.painter import TownPainter
from worldloom_studio.render.town.projection import extent
from worldloom_studio.ui.widgets.controls import plain_tooltip
from worldloom_studio.ui.world.world_view import WorldView

_KEY_MOVES: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (1, -1),
    Qt.Key.Key_Down: (1, 1),
    Qt.Key.Key_PageDown: (2, -1),
    Qt.Key.Key_PageUp: (2, 1),
}
"""For each key, the axis that it moves along (0 and 1 are those shown, 2 is the next) and the direction."""
_NUDGES_PER_AXIS = 40
"""How many key presses cross a continuous space."""


class DraggableAgentView(WorldView):
    agent_moved = Signal(object)
    """Emitted with the position to which the user moves the agent."""

    def __init__(self, shared_camera: SharedCamera) -> None:
        super().__init__(shared_camera)
        self.overlay_layer: OverlayLayer | None = None
        self._is_dragging = False
        self.setAccessibleDescription("Alt and an arrow key suppose the agent elsewhere.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def agent_point(self) -> QPointF:
        return self._agent_circle[0]

    def tooltip_at(self, point: QPointF) -> str:
        if not (town_scene := self._town_scene) or (position := self._position_at(point, town_scene.agent)) is None:
            return ""
        names = [place.name for place in town_scene.places if place.position == position]
        where = join_dotted(
            join_truncated([f"{round(at, 2):g}" for at in position], 6, ", "), join_truncated(names, 3, ", ")
        )
        return join_dotted(where, self.overlay_layer.tooltip_at(position) if self.overlay_layer else "")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tooltip(self.tooltip_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = event.button() == Qt.MouseButton.LeftButton and self._is_on_agent(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shape = Qt.CursorShape.OpenHandCursor if self._is_on_agent(event.position()) else Qt.CursorShape.ArrowCursor
        self.setCursor(Qt.CursorShape.ClosedHandCursor if self._is_dragging else shape)
        if self._is_dragging and (town_scene := self._town_scene):
            self.agent_moved.emit(
                self._position_at(event.position(), town_scene.agent, nearest=True) or town_scene.agent
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = False
        self.unsetCursor()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move the agent on Alt and an arrow. Plain arrows are left to the timeline."""
        town_scene, move = self._town_scene, _KEY_MOVES.get(event.key())
        if not (town_scene and move and self.frame and event.modifiers() & Qt.KeyboardModifier.AltModifier):
            event.ignore()
            return
        count = len(town_scene.agent)
        axes = [axis for axis in dict.fromkeys([*self.frame.axes, *range(count)]) if axis < count]
        if move[0] < count:
            self.agent_moved.emit(_nudged(town_scene.space, town_scene.agent, axes[move[0]], move[1]))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus() and self._town_scene:
            center, radius = self._agent_circle
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(self.renderer.theme.text))
                painter.drawEllipse(center, 1.5 * radius, 1.5 * radius)

    @property
    def _town_scene(self) -> TownScene | None:
        town_scene = self.frame.scene.stage if self.frame else None
        return town_scene if isinstance(town_scene, TownScene) and town_scene.agent else None

    @property
    def _agent_circle(self) -> tuple[QPointF, float]:
        """The centre and radius of the agent, as it was last painted."""
        pose = (self.renderer.painter_of(TownPainter) or TownPainter()).pose
        center, edge = (self.renderer.from_local(pose.center + QPointF(x, 0)) for x in (0, pose.radius))
        return center, edge.x() - center.x()

    def _position_at(self, point: QPointF, slice_position: Point, *, nearest: bool = False) -> Point | None:
        painter = self.renderer.painter_of(TownPainter)
        return painter.position_at(self.renderer.to_local(point), slice_position, nearest=nearest) if painter else None

    def _is_on_agent(self, point: QPointF) -> bool:
        center, radius = self._agent_circle
        return self._town_scene is not None and QLineF(center, point).length() <= max(1.6 * radius, 12)


def _nudged(space: TownSpace, start: Point, axis: int, direction: int) -> Point:
    """Return the position one step along an axis, skipping walls to the next free cell."""
    step, position = direction * (1 if space.kind == "grid" else extent(space, axis) / _NUDGES_PER_AXIS), list(start)
    while True:
        before, position[axis] = position[axis], clamp(position[axis] + step, space.low[axis], space.high[axis])
        if tuple(position) not in space.walls:
            return tuple(position)
        if position[axis] == before:
            return start
