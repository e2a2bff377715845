"""The modal dialogs: file choosers, and the question about unsaved edits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

Decision = Literal["save", "discard", "cancel"]


class Prompts:
    """Opens the modal dialogs. Tests and scripts give the window a subclass that answers without them.

    A method that asks for a path or a name returns None if the user cancels.
    """

    def folder_to_open(self, window: QWidget, start: Path) -> Path | None:
        chosen = QFileDialog.getExistingDirectory(window, "Open a pack or a run", str(start))
        return Path(chosen) if chosen else None

    def zip_to_open(self, window: QWidget, start: Path) -> Path | None:
        chosen, _ = QFileDialog.getOpenFileName(window, "Open a zipped pack", str(start), "Zip files (*.zip)")
        return Path(chosen) if chosen else None

    def captures_to_import(self, window: QWidget, start: Path) -> list[Path]:
        chosen, _ = QFileDialog.getOpenFileNames(window, "Import motion capture", str(start), "BVH (*.bvh *.BVH)")
        return [*map(Path, chosen)]

    def folder_for_copy(self, window: QWidget, suggestion: Path) -> Path | None:
        chosen, _ = QFileDialog.getSaveFileName(window, "Save a copy of the pack as a new folder", str(suggestion))
        return Path(chosen) if chosen else None

    def folder_to_fill(self, window: QWidget, title: str, start: Path) -> Path | None:
        chosen = QFileDialog.getExistingDirectory(window, title, str(start))
        return Path(chosen) if chosen else None

    def gym_environment(self, window: QWidget, known: list[str]) -> str | None:
        chosen, is_given = QInputDialog.getItem(
            window, "Open a Gymnasium environment", "The id that Gymnasium knows it by, such as Acrobot-v1:", known
        )
        return chosen.strip() if is_given else None

    def file_to_write(self, window: QWidget, title: str, suggestion: Path, suffixes: Sequence[str]) -> Path | None:
        kinds = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
        dialog = QFileDialog(window, title, str(suggestion), ";;".join(kinds))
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
