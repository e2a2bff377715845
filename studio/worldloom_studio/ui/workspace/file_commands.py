"""The File commands: open, save and zip packs, asking the user for paths."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from worldloom.ownership import write_export
from worldloom.universe import PackReference, PackSource, read_pack
from worldloom.universe.source.pack_source import YAML_SUFFIXES
from worldloom.universe.storage import archive
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.folders import ensure_folder, safe_stem, unique_path
from worldloom_studio.models.workspace.recovery import RecoveryFile
from worldloom_studio.models.workspace.templates import empty_universe, untitled_copy
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.pending_text import commit_pending_text, has_pending_text
from worldloom_studio.ui.widgets.prompts import Prompts
from worldloom_studio.ui.workspace.command_group import CommandGroup
from worldloom_studio.ui.workspace.navigation import Navigation

StandardLocation = QStandardPaths.StandardLocation


def _standard_folder(location: StandardLocation) -> Path:
    folder = Path(QStandardPaths.writableLocation(location))
    return folder if folder.is_dir() else Path.home()


class FileCommands(CommandGroup):
    """Opens and saves packs. Its methods, but for `try_open`, raise on failure: call them with `Workspace.execute`."""

    opened = Signal()
    """A pack or run was opened."""

    def __init__(
        self, window: QWidget, workspace: Workspace, navigation: Navigation, prompts: Prompts, runs_dir: Path
    ) -> None:
        super().__init__(window, workspace)
        self._navigation, self._prompts, self._runs_dir = navigation, prompts, runs_dir
        keys, add = QKeySequence.StandardKey, self.add_command
        self.save = add(self._save, "Save", "content-save-outline", keys.Save)
        self.save_as = add(self._save_copy, "Save as…", shortcut="Ctrl+Shift+S")
        self.save_zip = add(self._save_zip, "Zip the pack for sharing…")
        self.new_universe = add(self._open_empty, "New empty universe", "earth-plus", "Ctrl+Shift+N")
        self.copy_folder = add(self._choose_pack_to_copy, "New as a copy of a folder…")
        self.open_pack = add(self._choose_pack, "Open a folder…", "folder-open-outline", keys.Open)
        self.open_zip = add(self._choose_zip, "Open a zip file…", "folder-zip-outline")
        self.open_run = add(self._choose_run, "Open a run…", "chart-line", "Ctrl+Shift+O")
        self.open_gym = add(self._choose_gym, "Open a Gymnasium environment…", "dumbbell")

    def refresh(self) -> None:
        document = self._workspace.document
        self.save.setEnabled(bool(document.unsaved_files) or document.is_untitled or has_pending_text(self._window))
        self.save.setText("Save a copy" if document.saves_as_copy and not document.is_untitled else "Save")

    def maybe_save(self) -> bool:
        """Ask whether to save any unsaved edits. Returns whether the document may now be closed."""
        commit_pending_text(self._window)
        document = self._workspace.document
        if not document.unsaved_files:
            return True
        decision = self._prompts.ask_to_save(self._window, document.unsaved_files)
        if decision == "save":
            self._save()
        return decision == "discard" or not document.unsaved_files

    def open(self, reference: PackReference | PackSource, *, to_edit: bool = False) -> None:
        if not isinstance(reference, PackSource):
            read_pack(reference)  # Nobody is asked to give up edits for something that cannot be opened.
        if self.maybe_save():
            self._workspace.open(reference)
            self._on_opened(to_edit=to_edit)

    def try_open(self, reference: PackReference | PackSource) -> None:
        """Open a pack or a run, and show any failure as a notice."""
        self._workspace.execute(lambda: self.open(reference))

    def open_path(self, path: Path) -> None:
        """Open a folder, the pack that a file belongs to, or a zip file, which is unpacked into a folder beside it."""
        if path.suffix.lower() != ".zip" or not path.is_file():
            self.open(path.parent if path.is_file() and path.suffix.lower() in YAML_SUFFIXES else path)
        elif self.maybe_save():
            archive.unzip_pack(path, folder := unique_path(path.parent, safe_stem(path.stem) or "pack"))
            self._workspace.open(folder)
            self._workspace.notice = Notice(f"The pack is unzipped in {folder}", folder=folder)
            self._on_opened(to_edit=False)

    def open_copy(self, reference: PackReference) -> None:
        self.open(untitled_copy(read_pack(reference)), to_edit=True)

    def restore(self, recovered: RecoveryFile) -> None:
        if self.maybe_save():
            self._workspace.restore(recovered)
            self._on_opened(to_edit=True)

    def ask_for_bvh_files(self) -> list[Path]:
        return self._prompts.bvh_files_to_import(self._window, self._start_folder)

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

    def _on_opened(self, *, to_edit: bool) -> None:
        if to_edit:
            self._navigation.perspective_requested.emit("Design")
        self._navigation.show_errors_if_any()
        self.opened.emit()

    @property
    def _start_folder(self) -> Path:
        """The folder in which an Open dialog starts."""
        document = self._workspace.document
        return Path.cwd() if document.saves_as_copy else document.source.folder.parent

    def _open_empty(self) -> None:
        self.open(empty_universe(), to_edit=True)

    def _choose_pack(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._start_folder):
            self.open(folder)

    def _choose_pack_to_copy(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._start_folder):
            self.open_copy(folder)

    def _choose_run(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, ensure_folder(self._runs_dir)):
            self.open(folder)

    def _choose_zip(self) -> None:
        if path := self._prompts.zip_to_open(self._window, self._start_folder):
            self.open_path(path)

    def _choose_gym(self) -> None:
        from gymnasium import registry

        known = sorted(name for name, spec in registry.items() if spec.namespace is None)
        if name := self._prompts.gym_environment(self._window, sorted(known, key=lambda name: name != "CartPole-v1")):
            self.open(f"gym:{name.removeprefix('gym:')}")

    def _save(self) -> None:
        document = self._workspace.document
        if document.saves_as_copy:
            self._save_copy()
        elif files := document.unsaved_files:
            document.save()
            self._workspace.log.add(f"Saved {', '.join(files)}")

    def _save_copy(self) -> None:
        document = self._workspace.document
        source = document.source
        parent_folder = Path.home() if document.saves_as_copy else source.folder.parent
        name = f"my-{source.name}" if document.saves_as_copy and not document.is_untitled else source.name
        if folder := self._prompts.folder_for_copy(self._window, unique_path(parent_folder, name)):
            document.save_copy(folder)
            self._workspace.preference_store.add_recent_pack(document.source.folder)
            self._workspace.notice = Notice(f"The pack is saved in {folder}", folder=folder)

    def _save_zip(self) -> None:
        """Write the pack's current text, saved or not, to a zip file."""
        source = self._workspace.document.source
        if path := self.ask_for_file("Zip the pack", source.name, [".zip"]):
            write_export(path, archive.zip_pack(source))
            self._workspace.notice = Notice(f"The pack is zipped as {path}", folder=path.parent)
