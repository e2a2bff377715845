"""The open pack: the text of its files, its history of edits, and what is selected in it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackError, PackSource, editing, limits
from worldloom.universe.findings import PackPath as ValuePath
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse_file
from worldloom.universe.source.encoding import DecodedText
from worldloom_studio.models.workspace.draft import Draft
from worldloom_studio.models.workspace.pack_store import (
    PackStore,
    differing_files,
    save_copy,
    save_error,
    with_files_from,
)
from worldloom_studio.models.workspace.templates import file_template
from worldloom_studio.models.workspace.undo import UndoStack, UndoStep


@dataclass(frozen=True, eq=False)
class Focus:
    """The location in the pack that the user asked to see. Each request makes a new object."""

    file: str
    problem: Diagnostic | None = None
    path: ValuePath = ()
    """The selected path, which all editors share. It begins with the file's stem."""
    from_text: bool = False
    """Whether the text cursor chose it, and so should not be moved to it."""

    @property
    def stem(self) -> str:
        return _stem(self.file)


class Document:
    """The pack that is being edited. Each edit replaces `source`, so `is` tells whether anything changed."""

    def __init__(self, source: PackSource) -> None:
        self.source = source
        self.history = UndoStack()
        self.store = PackStore(source)
        self._draft = Draft()
        self._typed_source: PackSource | None = None
        self._stems = list(source.kind.schemas)
        self.focus = Focus(self.files[0])

    @property
    def draft(self) -> Draft:
        """The parsed pack for the visual editors. While a long file is typed in, it may lag for a moment."""
        self._draft.sync(self.source, allow_background=self.was_typed)
        return self._draft

    @property
    def was_typed(self) -> bool:
        """Whether the latest change was made in the text."""
        return self.source is self._typed_source

    @property
    def selection(self) -> ValuePath:
        return self.focus.path

    @property
    def files(self) -> list[str]:
        return [file for file in map(self.source.file_name, self._stems) if file in self.source.files]

    @property
    def missing_files(self) -> list[str]:
        return [file for file in map(self.source.file_name, self._stems) if file not in self.source.files]

    @property
    def unsaved_files(self) -> list[str]:
        """The files that saving would write or remove."""
        return differing_files(self.source, self.store.saved)

    @property
    def conflicts(self) -> list[str]:
        """The files that were changed both here and by another program."""
        return differing_files(self.store.on_disk, self.store.saved)

    @property
    def run_path(self) -> Path | None:
        """The folder of the run that the pack was read from, if any."""
        return self.store.run_path

    @property
    def saves_as_copy(self) -> bool:
        """Whether the pack's folder is read-only, so that saving needs another."""
        return self.store.is_read_only

    @property
    def is_untitled(self) -> bool:
        """Whether the pack has never been in a folder."""
        return self.saves_as_copy and not self.source.folder.exists()

    def is_editable(self, file: str) -> bool:
        """Whether a file can be saved without loss: it was read whole, and is text."""
        content = self.source.files.get(file, b"")
        is_truncated = len(content) > limits.FILE_BYTES and content == self.store.saved.files.get(file)
        return file in self.source.files and not is_truncated and _decoded(content) is not None

    def content(self, file: str) -> str:
        """Return a file's text with LF line endings, or "" if it is not editable."""
        return text.content if self.is_editable(file) and (text := _decoded(self.source.files[file])) else ""

    def set_text(self, file: str, content: str, merge_key: Hashable | None = None) -> None:
        """Replace a file's text with what was typed, valid or not."""
        saved = self.store.saved.files.get(file, self.source.files[file])
        text = _decoded(saved) or DecodedText("")
        encoded = saved if content == text.content else text.encode(content)
        self.replace_source(self.source.with_file(file, encoded), "typing", (_stem(file),), merge_key)
        self._typed_source = self.source

    def apply_edit(
        self,
        label: str,
        edit: Callable[[PackSource], PackSource],
        path: ValuePath = (),
        merge_key: Hashable | None = None,
    ) -> None:
        """Apply any edit of the files as one undo step, with a label such as "move Bed". Consecutive edits with the
        same `merge_key` are one step. Raises WorldloomError, and changes nothing, if a file would not fit its
        schema."""
        self._typed_source = None
        edited = edit(self.source)
        for stem in edited.kind.schemas:
            file = edited.file_name(stem)
            if edited.files.get(file) != self.source.files.get(file):
                if stem in self.draft.errors:
                    raise WorldloomError(f"{file} has an error. Mend its text first.")
                try:
                    parse_file(edited, stem)
                except PackError as error:
                    cause = error.diagnostics[0]
                    raise WorldloomError(f"Not changed: {cause.message}. {cause.hint}") from None
        self.replace_source(edited, label, path or self.selection, merge_key)

    def put(self, path: ValuePath, value: Any, merge_key: Hashable | None = None) -> None:
        self.apply_edit(f"change {_undo_noun(path)}", lambda source: editing.put(source, path, value), path, merge_key)

    def insert(self, path: ValuePath, value: Any, index: int | None = None) -> None:
        self.apply_edit(f"add to {_undo_noun(path)}", lambda source: editing.insert(source, path, value, index), path)

    def remove(self, path: ValuePath) -> None:
        self.apply_edit(f"remove {_undo_noun(path)}", lambda source: editing.remove(source, path), path[:-1])

    def move(self, path: ValuePath, to: int) -> None:
        self.apply_edit(f"reorder {_undo_noun(path)}", lambda source: editing.move(source, path, to), (*path[:-1], to))

    def undo(self) -> None:
        if self.history.done:
            step = self.history.undo()
            self._restore(step.before, step.path)

    def redo(self) -> None:
        if self.history.undone:
            step = self.history.redo()
            self._restore(step.after, step.path)

    def add_file(self, file: str) -> None:
        self.replace_source(
            self.source.with_file(file, file_template(self.source, file)), f"add {file}", (_stem(file),)
        )
        self.show_file(file)

    def apply_override(self, override: str) -> None:
        """Edit one value, given as `--set` takes it, and show its file."""
        stem = override.partition(".")[0]
        self.apply_edit(f"change {stem}", lambda source: apply_override(source, override), (stem,))
        self.show_file(self.source.file_name(stem))

    def select(self, path: ValuePath, *, from_text: bool = False) -> None:
        """Select a path, or nothing if it is empty. A missing file is selected but not shown as text."""
        file = self.source.file_name(str(path[0])) if path else ""
        shown = next(name for name in (file, self.focus.file, *self.files) if name in self.source.files)
        self.focus = Focus(shown, path=tuple(path), from_text=from_text)

    def show_file(self, file: str) -> None:
        self.focus = Focus(file)

    def go_to_problem(self, problem: Diagnostic) -> None:
        if problem.file in self.source.files:
            self.focus = Focus(problem.file, problem)

    def replace_source(
        self, source: PackSource, label: str, path: ValuePath = (), merge_key: Hashable | None = None
    ) -> None:
        """Replace the files as one undo step, unvalidated. Undo selects `path`, or the first changed file."""
        if files := differing_files(source, self.source):
            self.history.push(UndoStep(label, self.source, source, path or (_stem(files[0]),), merge_key))
            self._set_files(source)

    def reload(self) -> list[str]:
        """Load the files that other programs changed, as one undo step, and return their names. Any that were edited
        here as well become `conflicts`."""
        self.store.read_disk()
        different = differing_files(self.store.on_disk, self.source)
        self.store.accept_from_disk([file for file in self.conflicts if file not in different])
        files = [file for file in self.conflicts if file not in self.unsaved_files]
        self._load_from_disk(files)
        if self.source.unused_files != self.store.on_disk.unused_files:
            self.source = replace(self.source, unused_files=self.store.on_disk.unused_files)
        return files

    def resolve_conflicts(self, *, keep_mine: bool) -> None:
        if keep_mine:
            self.store.accept_from_disk(self.conflicts)
        else:
            self._load_from_disk(self.conflicts)

    def save(self) -> None:
        """Save all the changed files, or none of them."""
        try:
            self.reload()
        except WorldloomError as error:
            raise save_error(self.source.name, error) from None
        if self.conflicts:
            raise WorldloomError(f"Not saved: another program changed {self.conflicts[0]}. Choose a version first.")
        self.store.save(self.source)

    def save_copy(self, folder: Path) -> None:
        """Save the whole pack in a new or empty folder, and go on editing it there."""
        self.source = save_copy(self.source, folder)
        self.store = PackStore(self.source)

    def _load_from_disk(self, files: list[str]) -> None:
        self.store.accept_from_disk(files)
        self.replace_source(with_files_from(self.store.on_disk, self.source, files), f"reloading {', '.join(files)}")

    def _restore(self, source: PackSource, path: ValuePath) -> None:
        self._set_files(source)
        self.select(path)

    def _set_files(self, source: PackSource) -> None:
        """Set the files. An undo step may predate a Save as, which copied the shared files into the pack."""
        inherited = source.inherited if source.folder == self.source.folder else frozenset()
        self.source = replace(self.source, files=source.files, inherited=inherited)
        if self.focus.file not in source.files:
            self.select(())


def _undo_noun(path: ValuePath) -> str:
    return next(key for key in reversed(path) if isinstance(key, str)).replace("_", " ")


def _stem(file: str) -> str:
    return Path(file).stem.lower()


@lru_cache(maxsize=16)
def _decoded(content: bytes) -> DecodedText | None:
    try:
        return DecodedText.decode(content)
    except ReaderError:
        return None
