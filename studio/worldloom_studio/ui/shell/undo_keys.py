"""Route the undo and redo shortcuts to the document's undo stack, wherever the focus is."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QWidget

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class UndoKeyFilter(QObject):
    """An event filter that lets a text field keep Undo and Redo only while it has uncommitted typing."""

    def __init__(self, window: QWidget, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(window)
        self._workspace, self._edit_commands = workspace, edit_commands
        self._window = window
        self._source_when_typed: object = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        source = self._workspace.document.source
        keys = QKeySequence(event.keyCombination())
        if keys not in (*self._edit_commands.undo.shortcuts(), *self._edit_commands.redo.shortcuts()):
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
