"""A view of a game in which the user picks a move with the mouse, or with the arrows and Enter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent

from worldloom_studio.render import Frame
from worldloom_studio.ui.world.world_view import WorldView

_KEY_DIRECTIONS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_CONFIRM_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class MatchView(WorldView):
    def __init__(self) -> None:
        super().__init__()
        self.keys: Mapping[str, int] = {}
        """The move that each of the kind's own keys takes."""
        self._hovered_action: int | None = None
        self._legal_moves: Sequence[int] = ()
        self.setAccessibleName("The board")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_position(self, frame: Frame, legal_moves: Sequence[int]) -> None:
        """Show a position, and the move under the pointer if the user may take it now."""
        self._legal_moves, hovered = legal_moves, self._hovered_action
        self.set_frame(replace(frame, hovered_action=hovered if hovered in legal_moves else None))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hovered(self.renderer.action_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, painter = Qt.Key(event.key()), self.renderer.world_painter
        if (action := self.keys.get(QKeySequence(event.keyCombination()).toString())) is not None:
            self.action_picked.emit(action)
        elif key in _CONFIRM_KEYS and self._hovered_action is not None:
            self.action_picked.emit(self._hovered_action)
        elif key in _KEY_DIRECTIONS:
            if painter and self._legal_moves:
                self._set_hovered(painter.next_action(self._hovered_action, _KEY_DIRECTIONS[key], self._legal_moves))
        else:
            event.ignore()

    def _set_hovered(self, action: int | None) -> None:
        self._hovered_action = action
        if self.frame:
            self.set_position(self.frame, self._legal_moves)
