"""The questions that wait for an answer. Tests and scripts pass the window their own."""

from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from worldloom_studio.render.video import VIDEO_SUFFIXES

Decision = Literal["save", "discard", "cancel"]


class Prompts:
    """A method that asks for a path returns None if the user cancels."""

    def folder_to_open(self, window: QWidget, start: Path) -> Path | None:
        chosen = QFileDialog.getExistingDirectory(window, "Open a pack or a run", str(start))
        return Path(chosen) if chosen else None

    def folder_for_copy(self, window: QWidget, suggestion: Path) -> Path | None:
        chosen, _ = QFileDialog.getSaveFileName(window, "Save a copy of the pack as a new folder", str(suggestion))
        return Path(chosen) if chosen else None

    def video_file(self, window: QWidget, suggestion: Path) -> Path | None:
        kinds = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in VIDEO_SUFFIXES}
        dialog = QFileDialog(window, "Export video", str(suggestion), ";;".join(kinds))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suggestion.suffix)
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
        chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return chosen

    def about_unsaved(self, window: QWidget, files: list[str]) -> Decision:
        button = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Unsaved edits", f"Save your edits to {', '.join(files)}?")
        box.setParent(window, box.windowFlags())
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setStandardButtons(button.Save | button.Discard | button.Cancel)
        box.setDefaultButton(button.Save)
        answer = button(box.exec())
        box.deleteLater()
        return "save" if answer == button.Save else "discard" if answer == button.Discard else "cancel"
