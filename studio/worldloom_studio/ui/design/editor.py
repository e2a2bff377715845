"""The base class of the editor tabs in the Design perspective."""

from collections.abc import Callable
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from worldloom_studio.models.workspace.document import Document
from worldloom_studio.ui.shell.commands import StudioCommands


class Editor(QWidget):
    """Shows a part of the pack, and changes it through the document. It keeps no copy of the pack's values."""

    title: ClassVar[str]
    file_stems: ClassVar[tuple[str, ...]]
    """The names, without suffix, of the files that it edits.

    The tab is available for the kinds of pack that have the first, and is disabled while any of them fails to parse.
    With none, it is always available.
    """

    def __init__(self, commands: StudioCommands) -> None:
        super().__init__()
        self.commands, self.studio = commands, commands.studio
        self._shown_state: object = None

    @classmethod
    def is_available(cls, document: Document) -> bool:
        """Whether this editor's tab is shown for the document's kind of pack."""
        return not cls.file_stems or cls.file_stems[0] in document.source.kind.schemas

    @property
    def document(self) -> Document:
        return self.studio.document

    def refresh(self) -> None:
        """Call `show_pack` if anything has changed.

        This runs many times a second while the tab is visible. An editor that animates or polls extends it.
        """
        document, studio = self.document, self.studio
        pack = document.draft.pack
        state = document, document.draft.revision, document.focus, studio.checker.report, studio.theme
        if pack is not None and state != self._shown_state:
            self._shown_state = state
            self.show_pack(pack)

    def show_pack(self, pack: Any) -> None:
        """Update the widgets after a change to the draft, the selection, the checker's report or the theme."""
        raise NotImplementedError

    def try_edit(self, edit: Callable[[], object]) -> bool:
        """Run an edit for the user, and return whether it succeeded. If not, show why and reset the widgets."""
        self._shown_state = None
        return self.commands.execute(edit)
