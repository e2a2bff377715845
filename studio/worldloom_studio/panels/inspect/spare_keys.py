"""Keys that reach a widget from anywhere in its window, unless the focused control has a use for them."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


def key_name(event: QKeyEvent) -> str:
    """Such as "Shift+Left". A sign or a digit has one name, whether it needs Shift or is on the number pad."""
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    if event.key() <= Qt.Key.Key_AsciiTilde and not chr(event.key()).isalpha():
        modifiers &= ~Qt.KeyboardModifier.ShiftModifier
    return QKeySequence(event.key() | modifiers.value).toString()


class SpareKeys(QObject):
    """While `owner` is in sight, `take` is offered each key that comes up to the window, and says if it took it.

    A shortcut would be served before the focused control, and so rob sliders and lists of their arrows.
    """

    def __init__(self, owner: QWidget, window: QWidget, take: Callable[[QKeyEvent], bool]) -> None:
        super().__init__(owner)
        self._owner, self._window, self._take = owner, window, take
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)
        window.installEventFilter(self)
        self._watch(None, window.focusWidget())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease) or not isinstance(event, QKeyEvent):
            return False
        return (watched is self._window or event.key() in _ARROWS) and self._owner.isVisible() and self._take(event)

    def _watch(self, _old: QWidget | None, new: QWidget | None) -> None:
        """A button would spend the arrows on moving the focus, which Tab does as well."""
        if isinstance(new, QAbstractButton) and new.window() is self._window:
            new.installEventFilter(self)
