"""The File commands: open, save and zip packs, asking the user for paths."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Signal
from PySide6.QtWidgets import QWidget

from worldloom.ownership import write_export
from worldloom.universe import PackReference, PackSource, read_pack
from worldloom.universe.source.pack_source import YAML_SUFFIXES
from worldloom.universe.storage import archive
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.workspace.folders import ensure_folder, safe_stem, unique_path
from worldloom_studio.models.workspace.recovery import RecoveryFile
from worldloom_studio.models.workspace.templates import empty_universe, untitled_copy
from worldloom_studio.ui.widgets.pending_text import commit_pending_text
from worldloom_studio.ui.widgets.prompts import Prompts

StandardLocation = QStandardPaths.StandardLocation


def _standard_folder(location: StandardLocation) -> Path:
    folder = Path(QStandardPaths.writableLocation(location))
    return folder if folder.is_dir() else Path.home()


class FileCommands(QObject):
    """Opens and saves packs. Its methods raise on failure, so call them through `StudioCommands.execute`."""

    opened = Signal(bool)
    """A pack or run was opened. The argument says whether it was opened for editing."""

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        super().__init__(window)
        self._window, self._studio, self._prompts = window, studio, prompts

    def maybe_save(self) -> bool:
        """Ask whether to save any unsaved edits. Returns whether the document may now be closed."""
        commit_pending_text(self._window)
        document = self._studio.document
        if not document.unsaved_files:
            return True
        decision = self._prompts.ask_to_save(self._window, document.unsaved_files)
        if decision == "save":
            self.save()
        return decision == "discard" or not document.unsaved_files

    def open(self, reference: PackReference | PackSource, *, to_edit: bool = False) -> None:
        if not isinstance(reference, PackSource):
            read_pack(reference)  # Nobody is asked to give up edits for something that cannot be opened.
        if self.maybe_save():
            self._studio.open(reference)
            self.opened.emit(to_edit)

    def open_path(self, path: Path) -> None:
        """Open a folder, the pack that a file belongs to, or a zip file, which is unpacked into a folder beside it."""
        if path.suffix.lower() != ".zip" or not path.is_file():
            self.open(path.parent if path.is_file() and path.suffix.lower() in YAML_SUFFIXES else path)
        elif self.maybe_save():
            archive.unzip_pack(path, folder := unique_path(path.parent, safe_stem(path.stem) or "pack"))
            self._studio.open(folder)
            self._studio.notice = Notice(f"The pack is unzipped in {folder}", folder=folder)
            self.opened.emit(False)

    def open_empty(self) -> None:
        self.open(empty_universe(), to_edit=True)

    def open_copy(self, reference: PackReference) -> None:
        self.open(untitled_copy(read_pack(reference)), to_edit=True)

    def restore(self, recovered: RecoveryFile) -> None:
        if self.maybe_save():
            self._studio.restore(recovered)
            self.opened.emit(True)

    def choose_pack(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._start_folder):
            self.open(folder)

    def choose_pack_to_copy(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._start_folder):
            self.open_copy(folder)

    def choose_run(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, ensure_folder(self._studio.runs_dir)):
            self.open(folder)

    def ask_for_bvh_files(self) -> list[Path]:
        return self._prompts.bvh_files_to_import(self._window, self._start_folder)

    def choose_zip(self) -> None:
        if path := self._prompts.zip_to_open(self._window, self._start_folder):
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
        parent_folder = Path.home() if document.saves_as_copy else source.folder.parent
        name = f"my-{source.name}" if document.saves_as_copy and not document.is_untitled else source.name
        if folder := self._prompts.folder_for_copy(self._window, unique_path(parent_folder, name)):
            document.save_copy(folder)
            self._studio.preference_store.add_recent_pack(document.source.folder)
            self._studio.notice = Notice(f"The pack is saved in {folder}", folder=folder)

    def save_zip(self) -> None:
        """Write the pack's current text, saved or not, to a zip file."""
        source = self._studio.document.source
        if path := self.ask_for_file("Zip the pack", source.name, [".zip"]):
            write_export(path, archive.zip_pack(source))
            self._studio.notice = Notice(f"The pack is zipped as {path}", folder=path.parent)

    def ask_for_file(
        self,
        title: str,
        name: str,
        suffixes: Sequence[str],
        location: StandardLocation = StandardLocation.DocumentsLocation,
    ) -> Path | None:
        """Ask for a file to write, suggesting an unused name with the first suffix in a standard folder."""
        suggestion = unique_path(_standard_folder(location), safe_stem(name), suffixes[0])
        return self._prompts.file_to_write(self._window, title, suggestion, suffixes)

    def ask_for_folder(self, title: str, location: StandardLocation) -> Path | None:
        return self._prompts.output_folder(self._window, title, _standard_folder(location))

    @property
    def _start_folder(self) -> Path:
        """The folder in which an Open dialog starts."""
        document = self._studio.document
        return Path.cwd() if document.saves_as_copy else document.source.folder.parent
