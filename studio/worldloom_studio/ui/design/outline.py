"""The Universe panel: an editable outline of a town, or an overview of any other kind of universe."""

from functools import partial

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import Diagnostic
from worldloom.universe.findings import PackPath
from worldloom_studio.models.design.overview import overview
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.outline import SECTIONS, OutlineSection, first_problems
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.town.delete_confirmation import DeleteConfirmation
from worldloom_studio.ui.town.outline_list import OutlineList
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.overview import OverviewWidget
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_BROKEN_PACK_OVERVIEW = {"": "Mend the text, and what the universe is made of appears here."}


class OutlinePanel(Panel):
    title = "Universe"

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown_state: object = None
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
        edit_commands.deletion_requested.connect(self._ask_to_delete)
        self.overview = OverviewWidget()
        self.set_body(vbox(self.list, self.overview, margins=(6, 0, 6, 8)))

    def refresh(self) -> None:
        document = self._workspace.document
        pack, is_checked = document.draft.pack, self._workspace.checker.is_current(document.source)
        self.delete_confirmation.refresh()
        if document is not self._document:
            self._document, self._problems = document, {}
            self.list.reset_view()
        state = (
            document,
            document.draft.revision,
            self._workspace.checker.problems,
            self._workspace.checker.universe,
            is_checked,
            self._workspace.theme,
        )
        if state != self._shown_state:
            self._shown_state = state
            self._show_pack(pack, is_checked=is_checked)
        self.list.set_selection(document.selection)

    def _show_pack(self, pack: object, *, is_checked: bool) -> None:
        self.list.setVisible(isinstance(pack, TownPack))
        self.overview.setVisible(not isinstance(pack, TownPack))
        if not isinstance(pack, TownPack):
            universe = self._workspace.checker.universe if pack else None
            self.overview.set_sections(overview(universe) if universe else _BROKEN_PACK_OVERVIEW)
            return
        sections = [section.rows(pack) for section in SECTIONS]
        if is_checked:  # or the lines that the problems name may have moved
            paths = [entry.path for rows in sections for entry in rows]
            self._problems = first_problems(self._workspace.document, paths, self._workspace.checker.problems)
        self.list.theme = self._workspace.theme
        self.list.set_sections(sections, self._problems)

    def _add(self, section: OutlineSection) -> None:
        if self._workspace.execute(partial(section.add, self._workspace.document)):
            self.list.setFocus()

    def _rename(self, path: PackPath, name: str) -> None:
        if warning := entries.rename(self._workspace.document, path, name):
            self._workspace.notice = Notice(warning, is_warning=True)

    def _ask_to_delete(self, path: PackPath) -> None:
        self._workspace.execute(partial(self.delete_confirmation.ask, path, self.parentWidget() or self))
