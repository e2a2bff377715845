"""The File commands: open, save and zip packs, asking the user for paths."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Signal
from PySide6.QtWidgets import QWidget

from worldloom.runs.records import write_export
from worldloom.universe import PackReference, PackSource, archive, read_pack
from worldloom.universe.source import SUFFIXES
from worldloom_studio.models.folders import free_path, made, safe_stem
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.recovery import Leftover
from worldloom_studio.models.starters import copy_of, empty_universe
from worldloom_studio.models.studio import Studio
from worldloom_studio.pending_text import enter_pending_text
from worldloom_studio.prompts import Prompts

Place = QStandardPaths.StandardLocation


def _usual_folder(place: Place) -> Path:
    folder = Path(QStandardPaths.writableLocation(place))
    return folder if folder.is_dir() else Path.home()


class Filing(QObject):
    """Opens and saves packs. Its methods raise on failure, so call them through `StudioCommands.execute`."""

    opened = Signal(bool)
    """A pack or run was opened. The argument says whether it was opened for editing."""

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        super().__init__(window)
        self._window, self._studio, self._prompts = window, studio, prompts

    def may_leave(self) -> bool:
        """Ask whether to save any unsaved edits. Returns whether the document may now be closed."""
        enter_pending_text(self._window)
        document = self._studio.document
        if not document.unsaved_files:
            return True
        decision = self._prompts.about_unsaved(self._window, document.unsaved_files)
        if decision == "save":
            self.save()
        return decision == "discard" or not document.unsaved_files

    def open(self, reference: PackReference | PackSource, *, to_edit: bool = False) -> None:
        if not isinstance(reference, PackSource):
            read_pack(reference)  # Nobody is asked to give up edits for something that cannot be opened.
        if self.may_leave():
            self._studio.open(reference)
            self.opened.emit(to_edit)

    def open_path(self, path: Path) -> None:
        """Open a folder, the pack that a file belongs to, or a zip file, which is unpacked into a folder beside it."""
        if path.suffix.lower() != ".zip" or not path.is_file():
            self.open(path.parent if path.is_file() and path.suffix.lower() in SUFFIXES else path)
        elif self.may_leave():
            archive.unzip(path, folder := free_path(path.parent, safe_stem(path.stem) or "pack"))
            self._studio.open(folder)
            self._studio.notice = Notice(f"The pack is unzipped in {folder}", folder=folder)
            self.opened.emit(False)

    def open_empty(self) -> None:
        self.open(empty_universe(), to_edit=True)

    def open_copy(self, reference: PackReference) -> None:
        self.open(copy_of(read_pack(reference)), to_edit=True)

    def restore(self, leftover: Leftover) -> None:
        if self.may_leave():
            self._studio.restore(leftover)
            self.opened.emit(True)

    def choose_pack(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._nearby):
            self.open(folder)

    def choose_pack_to_copy(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._nearby):
            self.open_copy(folder)

    def choose_run(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, made(self._studio.runs)):
            self.open(folder)

    def ask_for_captures(self) -> list[Path]:
        return self._prompts.captures_to_import(self._window, self._nearby)

    def choose_zip(self) -> None:
        if path := self._prompts.zip_to_open(self._window, self._nearby):
            self.open_path(path)

    def choose_gym(self) -> None:
        from gymnasium import registry

        known = sorted(name for name, spec in registry.items() if spec.namespace is None)
        if name := self._prompts.gym_environment(self._window, sorted(known, key=lambda name: name != "CartPole-v1")):
            self.open(f"gym:{name.removeprefix('gym:')}")

    def save(self) -> None:
        document = self._studio.document
        if document.saves_as_copy:
            self.save_copy()
        elif files := document.unsaved_files:
            document.save()
            self._studio.log.add(f"Saved {', '.join(files)}")

    def save_copy(self) -> None:
        document = self._studio.document
        source = document.source
        near = Path.home() if document.saves_as_copy else source.folder.parent
        name = f"my-{source.name}" if document.saves_as_copy and not document.is_untitled else source.name
        if folder := self._prompts.folder_for_copy(self._window, free_path(near, name)):
            document.save_copy(folder)
            self._studio.memory.note_pack(document.source.folder)
            self._studio.notice = Notice(f"The pack is saved in {folder}", folder=folder)

    def save_zip(self) -> None:
        """Write the pack's current text, saved or not, to a zip file."""
        source = self._studio.document.source
        if path := self.ask_for_file("Zip the pack", source.name, [".zip"]):
            write_export(path, archive.zipped(source))
            self._studio.notice = Notice(f"The pack is zipped as {path}", folder=path.parent)

    def ask_for_file(
        self, title: str, name: str, suffixes: Sequence[str], place: Place = Place.DocumentsLocation
    ) -> Path | None:
        """Ask for a file to write, suggesting an unused name with the first suffix in a standard folder."""
        suggestion = free_path(_usual_folder(place), safe_stem(name), suffixes[0])
        return self._prompts.file_to_write(self._window, title, suggestion, suffixes)

    def ask_for_folder(self, title: str, place: Place) -> Path | None:
        return self._prompts.folder_to_fill(self._window, title, _usual_folder(place))

    @property
    def _nearby(self) -> Path:
        """The folder in which an Open dialog starts."""
        document = self._studio.document
        return Path.cwd() if document.saves_as_copy else document.source.folder.parent
