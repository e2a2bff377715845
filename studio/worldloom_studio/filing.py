"""Save packs and share them, asking the user where."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from worldloom.universe import archive
from worldloom.universe.source import SUFFIXES
from worldloom_studio.models.atomic import write_files
from worldloom_studio.models.folders import free_path, safe_stem
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio
from worldloom_studio.prompts import Prompts


class Filing:
    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        self._window, self._studio, self._prompts = window, studio, prompts

    @property
    def nearby(self) -> Path:
        """Where to begin looking for a pack."""
        document = self._studio.document
        return Path.cwd() if document.saves_as_copy else document.source.folder.parent

    def save(self) -> None:
        document = self._studio.document
        if document.saves_as_copy:
            self.save_copy()
        elif files := document.unsaved_files:
            document.save()
            self._studio.log.add(f"Saved {', '.join(files)}")

    def save_copy(self) -> None:
        document = self._studio.document
        suggestion = free_path(Path.home(), f"my-{document.source.name.removeprefix('my-')}")
        if folder := self._prompts.folder_for_copy(self._window, suggestion):
            document.save_copy(folder)
            self._studio.memory.note_pack(document.source.folder)
            self._studio.notice = Notice(f"The pack is saved in {folder}", folder=folder)

    def zip_to(self, path: Path) -> None:
        """The text as it stands, saved or not."""
        write_files({path: archive.zipped(self._studio.document.source)})
        self._studio.notice = Notice(f"The pack is zipped as {path}", folder=path.parent)

    def open_path(self, path: Path) -> None:
        """A folder, one of a pack's files, or a zip file, which is unpacked into a new folder beside it."""
        if path.is_file() and path.suffix.lower() == ".zip":
            archive.unzip(path, folder := free_path(path.parent, safe_stem(path.stem) or "pack"))
            self._studio.open(folder)
            self._studio.notice = Notice(f"The pack is unzipped in {folder}", folder=folder)
        else:
            self._studio.open(path.parent if path.is_file() and path.suffix.lower() in SUFFIXES else path)
