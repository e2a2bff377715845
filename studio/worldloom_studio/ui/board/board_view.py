"""A view of a board game in which the user picks a move with the mouse, or with the arrows and Enter."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from worldloom.kinds.board.scene import BoardScene
from worldloom_studio.render import Frame
from worldloom_studio.render.board import BoardPainter
from worldloom_studio.render.canvas import clamp
from worldloom_studio.ui.world.world_view import WorldView

_KEY_DIRECTIONS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_CONFIRM_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class BoardView(WorldView):
    move_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._hovered_action: int | None = None
        self._accepts_moves = False
        self.setAccessibleName("The board")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    def set_position(self, frame: Frame, *, accepts_moves: bool) -> None:
        """Show a position. With `accepts_moves`, the hovered move shows as a faint stone."""
        board = frame.scene.stage
        assert isinstance(board, BoardScene)
        if self._hovered_action is not None and self._hovered_action >= (
            board.width if board.gravity else len(board.cells)
        ):
            self._hovered_action = None
        self._accepts_moves = accepts_moves
        self.set_frame(replace(frame, hovered_action=self._hovered_action if accepts_moves else None))

    def cell_center(self, cell: int) -> QPointF:
        painter = self.renderer.painter_of(BoardPainter)
        assert painter
        return self.renderer.from_local(painter.cell_center(cell))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hovered(self.renderer.action_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        action = self.renderer.action_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and action is not None:
            self.move_chosen.emit(action)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, board = Qt.Key(event.key()), self.frame.scene.stage if self.frame else None
        if key in _CONFIRM_KEYS and self._hovered_action is not None:
            self.move_chosen.emit(self._hovered_action)
        elif key in _KEY_DIRECTIONS and isinstance(board, BoardScene):
            rows = 1 if board.gravity else board.height
            y, x, (dx, dy) = rows // 2, board.width // 2, (0, 0)
            if self._hovered_action is not None:
                (y, x), (dx, dy) = divmod(self._hovered_action, board.width), _KEY_DIRECTIONS[key]
            self._set_hovered(int(clamp(y + dy, 0, rows - 1) * board.width + clamp(x + dx, 0, board.width - 1)))
        else:
            event.ignore()

    def _set_hovered(self, action: int | None) -> None:
        self._hovered_action = action
        if self.frame:
            self.set_position(self.frame, accepts_moves=self._accepts_moves)
