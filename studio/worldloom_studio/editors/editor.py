"""What every tab of the Design perspective is."""

from collections.abc import Callable
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.models.document import Document


class Editor(QWidget):
    """Shows a part of the pack, and changes it through the document. It keeps no copy of the pack's values."""

    title: ClassVar[str]
    stems: ClassVar[tuple[str, ...]]
    """The files that it edits. It is offered for the kinds of pack that have the first, and is disabled while the
    text of any is broken. With none, it is always there."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.commands, self.studio = commands, commands.studio
        self._shown: object = None

    @classmethod
    def is_offered(cls, document: Document) -> bool:
        return not cls.stems or cls.stems[0] in document.source.kind.schemas

    @property
    def document(self) -> Document:
        return self.studio.document

    def refresh(self) -> None:
        """Called many times a second while the tab is in view. An editor that animates or polls extends it."""
        document, studio = self.document, self.studio
        pack = document.draft.pack
        state = document, document.draft.edition, document.focus, studio.checker.report, studio.theme
        if pack is not None and state != self._shown:
            self._shown = state
            self.show_pack(pack)

    def show_pack(self, pack: Any) -> None:
        """The draft, the selection, the checker's report or the theme has changed."""
        raise NotImplementedError

    def attempt(self, edit: Callable[[], object]) -> bool:
        """Make an edit for the user. If it is refused, say why and show the pack as it still is."""
        self._shown = None
        return self.commands.obey(edit)
