"""Detect and commit text that is typed into a form's field, which reaches the pack only when the focus leaves."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from worldloom_studio.ui.widgets.editor_widgets import ValueField


def has_pending_text(window: QWidget) -> bool:
    """Whether the focused field holds uncommitted text. A YAML editor never does, as each key edits the pack."""
    field = window.focusWidget()
    if isinstance(field, QPlainTextEdit):
        return field.isUndoRedoEnabled() and field.document().isModified()
    return isinstance(field, ValueField) and field.isModified()


def commit_pending_text(window: QWidget) -> None:
    """Commit the focused field's text. Shortcuts and buttons do not move the focus, so they would otherwise miss it."""
    if has_pending_text(window) and (field := window.focusWidget()):
        field.clearFocus()
        if field.isVisible():
            field.setFocus()
