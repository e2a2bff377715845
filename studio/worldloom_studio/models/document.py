"""The open pack: the text of its files, its history of edits, and what is selected in it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackError, PackSource, editing, limits
from worldloom.universe.findings import Path as ValuePath
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse_file
from worldloom.universe.text import Text
from worldloom_studio.models.draft import Draft
from worldloom_studio.models.starters import starter
from worldloom_studio.models.store import Store, differing, not_saved, save_copy, with_files_of
from worldloom_studio.models.undo import History, Step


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
        self.history = History()
        self.store = Store(source)
        self._draft = Draft()
        self._typed: PackSource | None = None
        self._stems = list(source.kind.schemas)
        self.focus = Focus(self.files[0])

    @property
    def draft(self) -> Draft:
        """The parsed pack for the visual editors. While a long file is typed in, it may lag for a moment."""
        self._draft.follow(self.source, may_lag=self.was_typed)
        return self._draft

    @property
    def was_typed(self) -> bool:
        """Whether the latest change was made in the text."""
        return self.source is self._typed

    @property
    def selection(self) -> ValuePath:
        return self.focus.path

    @property
    def files(self) -> list[str]:
        return [file for file in map(self.source.file_name, self._stems) if file in self.source.files]

    @property
    def absent_files(self) -> list[str]:
        return [file for file in map(self.source.file_name, self._stems) if file not in self.source.files]

    @property
    def unsaved_files(self) -> list[str]:
        """The files that saving would write or remove."""
        return differing(self.source, self.store.saved)

    @property
    def conflicts(self) -> list[str]:
        """The files that were changed both here and by another program."""
        return differing(self.store.found, self.store.saved)

    @property
    def run(self) -> Path | None:
        """The folder of the run that the pack was read from, if any."""
        return self.store.run

    @property
    def saves_as_copy(self) -> bool:
        """Whether the pack's folder is read-only, so that saving needs another."""
        return self.store.is_fixed

    @property
    def is_untitled(self) -> bool:
        """Whether the pack has never been in a folder."""
        return self.saves_as_copy and not self.source.folder.exists()

    def can_edit(self, file: str) -> bool:
        """Whether a file can be saved without loss: it was read whole, and is text."""
        content = self.source.files.get(file, b"")
        is_cut = len(content) > limits.FILE_BYTES and content == self.store.saved.files.get(file)
        return file in self.source.files and not is_cut and _decoded(content) is not None

    def content(self, file: str) -> str:
        """Return a file's text with LF line endings, or "" if it is not editable."""
        return text.content if self.can_edit(file) and (text := _decoded(self.source.files[file])) else ""

    def edit(self, file: str, content: str, gesture: Hashable | None = None) -> None:
        """Replace a file's text with what was typed, valid or not."""
        saved = self.store.saved.files.get(file, self.source.files[file])
        text = _decoded(saved) or Text("")
        encoded = saved if content == text.content else text.encode(content)
        self.adopt(self.source.with_file(file, encoded), "typing", (_stem(file),), gesture)
        self._typed = self.source

    def change(
        self,
        label: str,
        edit: Callable[[PackSource], PackSource],
        place: ValuePath = (),
        gesture: Hashable | None = None,
    ) -> None:
        """Apply any edit of the files as one undo step, with a label such as "move Bed". Consecutive edits with the
        same `merge_key` are one step. Raises WorldloomError, and changes nothing, if a file would not fit its
        schema."""
        self._typed = None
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
        self.adopt(edited, label, place or self.selection, gesture)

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
        self.adopt(self.source.with_file(file, starter(self.source, file)), f"add {file}", (_stem(file),))
        self.show(file)

    def set_value(self, override: str) -> None:
        """Edit one value, given as `--set` takes it, and show its file."""
        stem = override.partition(".")[0]
        self.change(f"change {stem}", lambda source: apply_override(source, override), (stem,))
        self.show(self.source.file_name(stem))

    def select(self, path: ValuePath, *, from_text: bool = False) -> None:
        """Select a path, or nothing if it is empty. A missing file is selected but not shown as text."""
        file = self.source.file_name(str(path[0])) if path else ""
        shown = next(name for name in (file, self.focus.file, *self.files) if name in self.source.files)
        self.focus = Focus(shown, path=tuple(path), from_text=from_text)

    def show(self, file: str) -> None:
        self.focus = Focus(file)

    def go_to(self, problem: Diagnostic) -> None:
        if problem.file in self.source.files:
            self.focus = Focus(problem.file, problem)

    def adopt(self, source: PackSource, label: str, place: ValuePath = (), gesture: Hashable | None = None) -> None:
        """Replace the files as one undo step, unvalidated. Undo selects `path`, or the first changed file."""
        if files := differing(source, self.source):
            self.history.record(Step(label, self.source, source, place or (_stem(files[0]),), gesture))
            self._take(source)

    def reload(self) -> list[str]:
        """Load the files that other programs changed, as one undo step, and return their names. Any that were edited
        here as well become `conflicts`."""
        self.store.look()
        unlike = differing(self.store.found, self.source)
        self.store.accept([file for file in self.conflicts if file not in unlike])
        files = [file for file in self.conflicts if file not in self.unsaved_files]
        self._take_found(files)
        if self.source.strays != self.store.found.strays:
            self.source = replace(self.source, strays=self.store.found.strays)
        return files

    def settle_conflicts(self, *, keep_mine: bool) -> None:
        if keep_mine:
            self.store.accept(self.conflicts)
        else:
            self._take_found(self.conflicts)

    def save(self) -> None:
        """Save all the changed files, or none of them."""
        try:
            self.reload()
        except WorldloomError as error:
            raise not_saved(self.source.name, error) from None
        if self.conflicts:
            raise WorldloomError(f"Not saved: another program changed {self.conflicts[0]}. Choose a version first.")
        self.store.save(self.source)

    def save_copy(self, folder: Path) -> None:
        """Save the whole pack in a new or empty folder, and go on editing it there."""
        self.source = save_copy(self.source, folder)
        self.store = Store(self.source)

    def _take_found(self, files: list[str]) -> None:
        self.store.accept(files)
        self.adopt(with_files_of(self.store.found, self.source, files), f"reloading {', '.join(files)}")

    def _return_to(self, source: PackSource, place: ValuePath) -> None:
        self._take(source)
        self.select(place)

    def _take(self, source: PackSource) -> None:
        """Set the files. An undo step may predate a Save as, which copied the shared files into the pack."""
        inherited = source.inherited if source.folder == self.source.folder else frozenset()
        self.source = replace(self.source, files=source.files, inherited=inherited)
        if self.focus.file not in source.files:
            self.select(())


def _noun(path: ValuePath) -> str:
    return next(key for key in reversed(path) if isinstance(key, str)).replace("_", " ")


def _stem(file: str) -> str:
    return Path(file).stem.lower()


@lru_cache(maxsize=16)
def _decoded(content: bytes) -> Text | None:
    try:
        return Text.decode(content)
    except ReaderError:
        return None
