"""Text that is typed into a form's field, and reaches the pack only when the focus leaves it."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from worldloom_studio.editors.parts import ValueField


def has_pending_text(window: QWidget) -> bool:
    """The YAML editors have none, and no history of their own either, as each key goes straight to the pack."""
    field = window.focusWidget()
    if isinstance(field, QPlainTextEdit):
        return field.isUndoRedoEnabled() and field.document().isModified()
    return isinstance(field, ValueField) and field.isModified()


def enter_pending_text(window: QWidget) -> None:
    """Shortcuts and buttons leave the focus where it is, so they would act on the pack without that text."""
    if has_pending_text(window) and (field := window.focusWidget()):
        field.clearFocus()
        if field.isVisible():
            field.setFocus()
