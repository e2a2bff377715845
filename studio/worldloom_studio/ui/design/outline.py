"""The Universe panel: an editable outline of a town, or an overview of any other kind of universe."""

from functools import partial

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import Diagnostic
from worldloom.universe.findings import PackPath
from worldloom_studio.models.design.overview import overview
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.outline import SECTIONS, OutlineSection, first_problems
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.town.delete_confirmation import DeleteConfirmation
from worldloom_studio.ui.town.outline_list import OutlineList
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.overview import OverviewWidget
from worldloom_studio.ui.widgets.panel import Panel

_BROKEN_PACK_OVERVIEW = {"": "Mend the text, and what the universe is made of appears here."}


class OutlinePanel(Panel):
    title = "Universe"

    def __init__(self, commands: StudioCommands) -> None:
        super().__init__(commands)
        self._shown_state: object = None
        self._document = self.studio.document
        self._problems: dict[PackPath, Diagnostic] = {}
        self.list = OutlineList(SECTIONS)
        self.list.add_requested.connect(self._add)
        self.list.entry_selected.connect(
            lambda path: commands.run_and_refresh(partial(self.studio.document.select, path))
        )
        self.list.rename_requested.connect(lambda path, name: commands.execute(partial(self._rename, path, name)))
        self.list.duplicate_requested.connect(
            lambda path: commands.execute(partial(entries.duplicate, self.studio.document, path))
        )
        self.list.move_requested.connect(
            lambda path, to: commands.execute(partial(entries.move, self.studio.document, path, to))
        )
        self.list.delete_requested.connect(commands.delete_entry)
        self.delete_confirmation = DeleteConfirmation(commands)
        self.delete_confirmation.setParent(self)
        self.delete_confirmation.hide()
        commands.deletion_requested.connect(self._ask_to_delete)
        self.overview = OverviewWidget()
        self.set_body(vbox(self.list, self.overview, margins=(6, 0, 6, 8)))

    def refresh(self) -> None:
        studio, document = self.studio, self.studio.document
        pack, is_checked = document.draft.pack, studio.checker.is_current(document.source)
        self.delete_confirmation.refresh()
        if document is not self._document:
            self._document, self._problems = document, {}
            self.list.reset_view()
        state = (
            document,
            document.draft.revision,
            studio.checker.problems,
            studio.checker.universe,
            is_checked,
            studio.theme,
        )
        if state != self._shown_state:
            self._shown_state = state
            self._show_pack(pack, is_checked=is_checked)
        self.list.set_selection(document.selection)

    def _show_pack(self, pack: object, *, is_checked: bool) -> None:
        studio = self.studio
        self.list.setVisible(isinstance(pack, TownPack))
        self.overview.setVisible(not isinstance(pack, TownPack))
        if not isinstance(pack, TownPack):
            universe = studio.checker.universe if pack else None
            self.overview.set_sections(overview(universe) if universe else _BROKEN_PACK_OVERVIEW)
            return
        sections = [section.rows(pack) for section in SECTIONS]
        if is_checked:  # or the lines that the problems name may have moved
            paths = [entry.path for rows in sections for entry in rows]
            self._problems = first_problems(studio.document, paths, studio.checker.problems)
        self.list.theme = studio.theme
        self.list.set_sections(sections, self._problems)

    def _add(self, section: OutlineSection) -> None:
        if self.commands.execute(partial(section.add, self.studio.document)):
            self.list.setFocus()

    def _rename(self, path: PackPath, name: str) -> None:
        if warning := entries.rename(self.studio.document, path, name):
            self.studio.notice = Notice(warning, is_warning=True)

    def _ask_to_delete(self, path: PackPath) -> None:
        self.commands.execute(partial(self.delete_confirmation.ask, path, self.parentWidget() or self))
