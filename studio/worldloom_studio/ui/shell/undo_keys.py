"""Route the undo and redo shortcuts to the document's undo stack, wherever the focus is."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QWidget

from worldloom_studio.ui.shell.commands import StudioCommands


class UndoKeyFilter(QObject):
    """An event filter that lets a text field keep Undo and Redo only while it has uncommitted typing."""

    def __init__(self, window: QWidget, commands: StudioCommands) -> None:
        super().__init__(window)
        self._window, self._commands = window, commands
        self._source_when_typed: object = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        commands, source = self._commands, self._commands.studio.document.source
        keys = QKeySequence(event.keyCombination())
        if keys not in (*commands.undo.shortcuts(), *commands.redo.shortcuts()):
            if event.type() == QEvent.Type.KeyPress and event.text():
                self._source_when_typed = source
            return False
        field = watched.findChild(QLineEdit) if isinstance(watched, QAbstractSpinBox | QComboBox) else watched
        is_pending = isinstance(field, QLineEdit) and field.isUndoAvailable() and self._source_when_typed is source
        return not is_pending and event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)

    def _on_focus_changed(self, old: QWidget | None, new: QWidget | None) -> None:
        self._source_when_typed = None
        if new and new.window() is self._window:
            new.installEventFilter(self)
