"""Window-wide keys that apply only when the focused widget does not use them."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


def key_name(event: QKeyEvent) -> str:
    """Return a key's name, such as "Shift+Left". For a symbol or digit, Shift and the number pad make no difference."""
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    if event.key() <= Qt.Key.Key_AsciiTilde and not chr(event.key()).isalpha():
        modifiers &= ~Qt.KeyboardModifier.ShiftModifier
    return QKeySequence(event.key() | modifiers.value).toString()


class FallbackKeyFilter(QObject):
    """An event filter that passes each key that reaches the window to `handler`, while `owner` is visible.

    `handler` returns whether it handled the key. A `QShortcut` would fire before the focused widget sees the key, and
    so rob sliders and lists of their arrows.
    """

    def __init__(self, owner: QWidget, window: QWidget, handler: Callable[[QKeyEvent], bool]) -> None:
        super().__init__(owner)
        self._owner, self._window, self._handler = owner, window, handler
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)
        window.installEventFilter(self)
        self._on_focus_changed(None, window.focusWidget())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease) or not isinstance(event, QKeyEvent):
            return False
        return (watched is self._window or event.key() in _ARROWS) and self._owner.isVisible() and self._handler(event)

    def _on_focus_changed(self, _old: QWidget | None, new: QWidget | None) -> None:
        """Filter a focused button too, as it would use the arrows to move the focus, which Tab does as well."""
        if isinstance(new, QAbstractButton) and new.window() is self._window:
            new.installEventFilter(self)
