"""The base class of the editor tabs in the Design perspective."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from PySide6.QtWidgets import QWidget

from worldloom.universe.findings import PackPath
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class Editor(QWidget):
    """Shows a part of the pack, and changes it through the document. It keeps no copy of the pack's values.

    A subclass that needs other models or command groups names them in its constructor, by type: see `ViewFactory`.
    """

    title: ClassVar[str]
    """The text of its tab. A kind's editor replaces a shared one that has the same title."""
    file_stems: ClassVar[tuple[str, ...]] = ()
    """The names, without suffix, of the files that it edits. It is disabled while any of them fails to parse."""
    placement: ClassVar[Literal["first", "last", "play", "hidden"]] = "first"
    """Its tab comes before or after those of the reward and the learner. Or it has none, and is opened by the Play
    button or by a command."""

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__()
        self.workspace, self.edit_commands = workspace, edit_commands
        self._shown_state: object = None

    @classmethod
    def has_tab(cls) -> bool:
        return cls.placement in ("first", "last")

    @property
    def document(self) -> Document:
        return self.workspace.document

    def refresh(self) -> None:
        """Call `show_pack` if anything has changed.

        This runs many times a second while the tab is visible. An editor that animates or polls extends it.
        """
        document, workspace = self.document, self.workspace
        pack = document.draft.pack
        state = document, document.draft.revision, document.focus, workspace.checker.report, workspace.theme
        if pack is not None and state != self._shown_state:
            self._shown_state = state
            self.show_pack(pack)

    def show_pack(self, pack: Any) -> None:
        """Update the widgets after a change to the draft, the selection, the checker's report or the theme."""
        raise NotImplementedError

    def try_edit(self, edit: Callable[[], object]) -> bool:
        """Run an edit for the user, and return whether it succeeded. If not, show why and reset the widgets."""
        self._shown_state = None
        return self.workspace.execute(edit)

    def delete_entry(self, path: PackPath, area: QWidget) -> None:
        """Answer `EditCommands.delete_entry`, as a kind's outline. A confirmation may float over `area`."""
        self.try_edit(lambda: self.document.remove(path))
