"""The modal dialogs: file choosers, and the question about unsaved edits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

SaveDecision = Literal["save", "discard", "cancel"]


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

    def bvh_files_to_import(self, window: QWidget, start: Path) -> list[Path]:
        chosen, _ = QFileDialog.getOpenFileNames(window, "Import motion capture", str(start), "BVH (*.bvh *.BVH)")
        return [*map(Path, chosen)]

    def folder_for_copy(self, window: QWidget, suggestion: Path) -> Path | None:
        chosen, _ = QFileDialog.getSaveFileName(window, "Save a copy of the pack as a new folder", str(suggestion))
        return Path(chosen) if chosen else None

    def output_folder(self, window: QWidget, title: str, start: Path) -> Path | None:
        chosen = QFileDialog.getExistingDirectory(window, title, str(start))
        return Path(chosen) if chosen else None

    def gym_environment(self, window: QWidget, known: list[str]) -> str | None:
        chosen, is_accepted = QInputDialog.getItem(
            window, "Open a Gymnasium environment", "The id that Gymnasium knows it by, such as Acrobot-v1:", known
        )
        return chosen.strip() if is_accepted else None

    def file_to_write(self, window: QWidget, title: str, suggestion: Path, suffixes: Sequence[str]) -> Path | None:
        filters = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
        dialog = QFileDialog(window, title, str(suggestion), ";;".join(filters))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suggestion.suffix)
        dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(filters[name_filter]))
        chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return chosen

    def ask_to_save(self, window: QWidget, files: list[str]) -> SaveDecision:
        button = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Unsaved edits", f"Save your edits to {', '.join(files)}?")
        box.setParent(window, box.windowFlags())
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setStandardButtons(button.Save | button.Discard | button.Cancel)
        box.setDefaultButton(button.Save)
        answer = button(box.exec())
        box.deleteLater()
        return "save" if answer == button.Save else "discard" if answer == button.Discard else "cancel"
