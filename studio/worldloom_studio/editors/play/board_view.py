"""A view of a board game in which the user picks a move with the mouse, or with the arrows and Enter."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from worldloom.worlds.scene import BoardStage
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.render import Frame
from worldloom_studio.render.canvas import clamp

_WAYS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_CONFIRMING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class BoardView(SceneView):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._pointed: int | None = None
        self._is_open = False
        self.setAccessibleName("The board")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    def show_position(self, frame: Frame, *, is_open: bool) -> None:
        """Show a position. With `accepts_moves`, the hovered move shows as a faint stone."""
        board = frame.scene.stage
        assert isinstance(board, BoardStage)
        if self._pointed is not None and self._pointed >= (board.width if board.gravity else len(board.cells)):
            self._pointed = None
        self._is_open = is_open
        self.show_frame(replace(frame, pointed=self._pointed if is_open else None))

    def spot_of(self, cell: int) -> QPointF:
        return self._renderer.spot_of(cell)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._renderer.action_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        action = self._renderer.action_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and action is not None:
            self.chosen.emit(action)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, board = Qt.Key(event.key()), self.frame.scene.stage if self.frame else None
        if key in _CONFIRMING and self._pointed is not None:
            self.chosen.emit(self._pointed)
        elif key in _WAYS and isinstance(board, BoardStage):
            rows = 1 if board.gravity else board.height
            y, x, (across, down) = rows // 2, board.width // 2, (0, 0)
            if self._pointed is not None:
                (y, x), (across, down) = divmod(self._pointed, board.width), _WAYS[key]
            self._point_at(int(clamp(y + down, 0, rows - 1) * board.width + clamp(x + across, 0, board.width - 1)))
        else:
            event.ignore()

    def _point_at(self, action: int | None) -> None:
        self._pointed = action
        if self.frame:
            self.show_position(self.frame, is_open=self._is_open)
