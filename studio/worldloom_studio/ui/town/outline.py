"""A town's outline in the Universe panel: its meters, affordances and rules, to add, rename, move and delete."""

from functools import partial

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import Diagnostic
from worldloom.universe.findings import PackPath
from worldloom_studio.models.design.overview import BROKEN_PACK_OVERVIEW
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.outline import SECTIONS, OutlineSection, first_problems
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.outline import OverviewWidget
from worldloom_studio.ui.town.delete_confirmation import DeleteConfirmation
from worldloom_studio.ui.town.outline_list import OutlineList
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class TownOutline(Editor):
    title = "Universe"

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._document = workspace.document
        self._problems: dict[PackPath, Diagnostic] = {}
        self.list = OutlineList(SECTIONS)
        self.list.add_requested.connect(self._add)
        self.list.entry_selected.connect(
            lambda path: workspace.run_and_refresh(partial(workspace.document.select, path))
        )
        self.list.rename_requested.connect(lambda path, name: workspace.execute(partial(self._rename, path, name)))
        self.list.duplicate_requested.connect(
            lambda path: workspace.execute(partial(entries.duplicate, workspace.document, path))
        )
        self.list.move_requested.connect(
            lambda path, to: workspace.execute(partial(entries.move, workspace.document, path, to))
        )
        self.list.delete_requested.connect(edit_commands.delete_entry)
        self.delete_confirmation = DeleteConfirmation(workspace)
        self.delete_confirmation.setParent(self)
        self.delete_confirmation.hide()
        self.overview = OverviewWidget()
        self.overview.set_sections(BROKEN_PACK_OVERVIEW)
        self.setLayout(vbox(self.list, self.overview))

    def refresh(self) -> None:
        document = self.workspace.document
        pack, is_checked = document.draft.pack, self.workspace.checker.is_current(document.source)
        self.delete_confirmation.refresh()
        if document is not self._document:
            self._document, self._problems = document, {}
            self.list.reset_view()
        state = (
            document,
            document.draft.revision,
            self.workspace.checker.problems,
            self.workspace.checker.universe,
            is_checked,
            self.workspace.theme,
        )
        if state != self._shown_state:
            self._shown_state = state
            self._show_pack(pack, is_checked=is_checked)
        self.list.set_selection(document.selection)

    def delete_entry(self, path: PackPath, area: QWidget) -> None:
        self.workspace.execute(partial(self.delete_confirmation.ask, path, area))

    def hideEvent(self, event: QHideEvent) -> None:
        self.delete_confirmation.refresh()  # It closes if a pack of another kind has been opened.

    def _show_pack(self, pack: TownPack | None, *, is_checked: bool) -> None:
        self.list.setVisible(pack is not None)
        self.overview.setVisible(pack is None)
        if pack is None:
            return
        sections = [section.rows(pack) for section in SECTIONS]
        if is_checked:  # or the lines that the problems name may have moved
            paths = [entry.path for rows in sections for entry in rows]
            self._problems = first_problems(self.workspace.document, paths, self.workspace.checker.problems)
        self.list.theme = self.workspace.theme
        self.list.set_sections(sections, self._problems)

    def _add(self, section: OutlineSection) -> None:
        if self.workspace.execute(partial(section.add, self.workspace.document)):
            self.list.setFocus()

    def _rename(self, path: PackPath, name: str) -> None:
        if warning := entries.rename(self.workspace.document, path, name):
            self.workspace.notice = Notice(warning, is_warning=True)
