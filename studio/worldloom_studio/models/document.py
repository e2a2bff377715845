"""The open pack: the text of its files, the edits not yet saved, and saving them."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackError, PackSource, editing, limits
from worldloom.universe.findings import Path as ValuePath
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse_file
from worldloom.universe.source import BUNDLED, RUN_MANIFEST, RUN_PACKS
from worldloom.universe.text import Text
from worldloom_studio.models.draft import Draft
from worldloom_studio.models.starters import starter
from worldloom_studio.models.undo import Files, History, Step


@dataclass(frozen=True, eq=False)
class Focus:
    """The place that the user asked to see. Asking again makes a new one."""

    file: str
    problem: Diagnostic | None = None
    path: ValuePath = ()
    """What is selected, in every editor alike. It begins with the file's stem."""
    from_text: bool = False
    """Whether the text cursor chose it, and so should not be moved to it."""


class Document:
    """`source` is the pack as it stands. Each edit replaces it, so `is` tells whether anything changed."""

    def __init__(self, source: PackSource) -> None:
        self.source = source
        self.history = History()
        self._saved = source
        self._draft = Draft()
        self._texts = {file: text for file, content in source.files.items() if (text := _editable(content))}
        self._possible_files = [source.file_name(stem) for stem in source.kind.schemas]
        self.focus = Focus(self.files[0])
        packs = source.folder.parent
        self.run = packs.parent if packs.name == RUN_PACKS and (packs.parent / RUN_MANIFEST).is_file() else None
        """The run that this pack was read from."""

    @property
    def draft(self) -> Draft:
        self._draft.follow(self.source)
        return self._draft

    @property
    def selection(self) -> ValuePath:
        return self.focus.path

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

    def edit(self, file: str, content: str, gesture: Hashable | None = None) -> None:
        """Take typed text as it is, valid or not."""
        text = self._texts[file]
        unchanged = content == text.content and file in self._saved.files
        encoded = self._saved.files[file] if unchanged else text.encode(content)
        self._adopt(self.source.with_file(file, encoded).files, "typing", (Path(file).stem.lower(),), gesture)

    def change(
        self,
        label: str,
        edit: Callable[[PackSource], PackSource],
        place: ValuePath = (),
        gesture: Hashable | None = None,
    ) -> None:
        """Make any edit of the files as one step to undo, such as "move Bed". Consecutive changes with the same
        `gesture` are one step. Raises WorldloomError, and changes nothing, if a file would not fit its schema."""
        edited = edit(self.source)
        for stem in edited.kind.schemas:
            file = edited.file_name(stem)
            if edited.files.get(file) != self.source.files.get(file):
                if stem in self.draft.broken:
                    raise WorldloomError(f"{file} has an error. Mend its text first.")
                try:
                    parse_file(edited, stem)
                except PackError as error:
                    cause = error.diagnostics[0]
                    raise WorldloomError(f"Not changed: {cause.message}. {cause.hint}") from None
        self._adopt(edited.files, label, place or self.selection, gesture)

    def put(self, path: ValuePath, value: Any, gesture: Hashable | None = None) -> None:
        self.change(f"change {_noun(path)}", lambda source: editing.put(source, path, value), path, gesture)

    def insert(self, path: ValuePath, value: Any, index: int | None = None) -> None:
        self.change(f"add to {_noun(path)}", lambda source: editing.insert(source, path, value, index), path)

    def remove(self, path: ValuePath) -> None:
        self.change(f"remove {_noun(path)}", lambda source: editing.remove(source, path), path[:-1])

    def move(self, path: ValuePath, to: int) -> None:
        self.change(f"reorder {_noun(path)}", lambda source: editing.move(source, path, to), (*path[:-1], to))

    def undo(self) -> None:
        if self.history.done:
            step = self.history.undo()
            self._return_to(step.before, step.place)

    def redo(self) -> None:
        if self.history.undone:
            step = self.history.redo()
            self._return_to(step.after, step.place)

    def add_file(self, file: str) -> None:
        self._adopt(self.source.with_file(file, starter(self.source, file)).files, f"add {file}", ())
        self.show(file)

    def set_value(self, override: str) -> None:
        """Edit one value, given as `--set` takes it, and show its file."""
        stem = override.partition(".")[0]
        self.change(f"change {stem}", lambda source: apply_override(source, override), (stem,))
        self.show(self.source.file_name(stem))

    def select(self, path: ValuePath, *, from_text: bool = False) -> None:
        """The empty path selects nothing. A file that the pack lacks is selected without being shown as text."""
        file = self.source.file_name(str(path[0])) if path else ""
        shown = next(name for name in (file, self.focus.file, self.files[0]) if name in self.source.files)
        self.focus = Focus(shown, path=tuple(path), from_text=from_text)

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

    def _adopt(self, files: Files, label: str, place: ValuePath, gesture: Hashable | None = None) -> None:
        if files != self.source.files:
            self.history.record(Step(label, self.source.files, files, place, gesture))
            self._take(files)

    def _return_to(self, files: Files, place: ValuePath) -> None:
        self._take(files)
        self.select(place)

    def _take(self, files: Files) -> None:
        self.source = replace(self.source, files=files)
        self._texts |= {file: text for file in files if file not in self._texts and (text := _editable(files[file]))}


def _noun(path: ValuePath) -> str:
    return next(key for key in reversed(path) if isinstance(key, str)).replace("_", " ")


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
