"""The open pack: the text of its files, the edits not yet saved, and saving them."""

import errno
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackSource, limits
from worldloom.universe.overrides import apply_override
from worldloom.universe.source import BUNDLED, RUN_MANIFEST, RUN_PACKS
from worldloom.universe.text import Text
from worldloom_studio.models.starters import starter


@dataclass(frozen=True, eq=False)
class Focus:
    """The place that the user asked to see. Asking again makes a new one."""

    file: str
    problem: Diagnostic | None = None


class Document:
    """`source` is the pack as it stands. Each edit replaces it, so `is` tells whether anything changed."""

    def __init__(self, source: PackSource) -> None:
        self.source = source
        self._saved = source
        self._texts = {file: text for file, content in source.files.items() if (text := _editable(content))}
        self._possible_files = [source.file_name(stem) for stem in source.kind.schemas]
        self.focus = Focus(self.files[0])
        packs = source.folder.parent
        self.run = packs.parent if packs.name == RUN_PACKS and (packs.parent / RUN_MANIFEST).is_file() else None
        """The run that this pack was read from."""

    @property
    def files(self) -> list[str]:
        return [file for file in self._possible_files if file in self.source.files]

    @property
    def absent_files(self) -> list[str]:
        return [file for file in self._possible_files if file not in self.source.files]

    @property
    def unsaved_files(self) -> list[str]:
        return [file for file in self.files if self.source.files[file] != self._saved.files.get(file)]

    @property
    def saves_as_copy(self) -> bool:
        """Bundled universes and the packs inside runs are never changed."""
        return self.run is not None or self.source.folder.resolve().is_relative_to(BUNDLED.resolve())

    def can_edit(self, file: str) -> bool:
        return file in self._texts

    def content(self, file: str) -> str:
        """With LF line endings. Empty for a file that cannot be edited."""
        return Text.decode(self.source.files[file]).content if self.can_edit(file) else ""

    def edit(self, file: str, content: str) -> None:
        text = self._texts[file]
        unchanged = content == text.content and file in self._saved.files
        encoded = self._saved.files[file] if unchanged else text.encode(content)
        if encoded != self.source.files[file]:
            self.source = self.source.with_file(file, encoded)

    def add_file(self, file: str) -> None:
        content = starter(self.source, file)
        self._texts[file] = Text.decode(content)
        self.source = self.source.with_file(file, content)
        self.show(file)

    def set_value(self, override: str) -> None:
        """Edit one value, given as `--set` takes it, and show its file."""
        file = self.source.file_name(override.partition(".")[0])
        if file not in self.source.files:
            self.add_file(file)
        self.source = apply_override(self.source, override)
        self.show(file)

    def show(self, file: str) -> None:
        self.focus = Focus(file)

    def go_to(self, problem: Diagnostic) -> None:
        if problem.file in self.source.files:
            self.focus = Focus(problem.file, problem)

    def save(self) -> None:
        for file in self.unsaved_files:
            path, content = self.source.path(file), self.source.files[file]
            try:
                _replace_file(path.resolve(), content)
            except OSError as error:
                raise _not_saved(path, error) from error
            self._saved = self._saved.with_file(file, content)
            self._texts[file] = _editable(content) or self._texts[file]

    def save_copy(self, folder: Path) -> None:
        """Store the whole pack in a new or empty folder, which becomes its home."""
        folder = folder.resolve()
        if cut := [file for file, content in self.source.files.items() if len(content) > limits.FILE_BYTES]:
            raise WorldloomError(f"{cut[0]} is too large to be read whole, so the pack cannot be copied.")
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
                draft = Path(scratch) / folder.name
                self.source.write(draft)
                if folder.exists():
                    folder.rmdir()
                draft.rename(folder)
        except OSError as error:
            raise _not_saved(folder, error) from error
        self.run = None
        self.source = self._saved = PackSource(folder.name, folder, self.source.files)
        self._texts = {file: _editable(self.source.files[file]) or text for file, text in self._texts.items()}


def _editable(content: bytes) -> Text | None:
    """None if saving the text would lose part of the file: it was read only in part, or is not text."""
    try:
        return Text.decode(content) if len(content) <= limits.FILE_BYTES else None
    except ReaderError:
        return None


def _replace_file(path: Path, content: bytes) -> None:
    """A crash or a full disk leaves the old file or the new, never a part of one."""
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        draft = Path(scratch) / path.name
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def _not_saved(path: Path, error: OSError) -> WorldloomError:
    return WorldloomError(f"Cannot save {path}: {error.strerror}.\nYour edits are kept; Save as stores them elsewhere.")
