"""The Universe panel: an editable outline of a town, or an overview of any other kind of universe."""

from functools import partial

from worldloom.universe import Diagnostic
from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.models import entries
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.outline import SECTIONS, Section, problems_of
from worldloom_studio.models.overview import overview
from worldloom_studio.panels.deletion_card import DeletionCard
from worldloom_studio.panels.outline_list import OutlineList
from worldloom_studio.panels.overview import Overview
from worldloom_studio.panels.panel import Panel

_UNKNOWN = {"": "Mend the text, and what the universe is made of appears here."}


class OutlinePanel(Panel):
    title = "Universe"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self._document = self.studio.document
        self._problems: dict[Path, Diagnostic] = {}
        self.list = OutlineList(SECTIONS)
        self.list.added.connect(self._add)
        self.list.chosen.connect(lambda path: commands.perform(partial(self.studio.document.select, path)))
        self.list.renamed.connect(lambda path, name: commands.obey(partial(self._rename, path, name)))
        self.list.duplicated.connect(lambda path: commands.obey(partial(entries.duplicate, self.studio.document, path)))
        self.list.moved.connect(lambda path, to: commands.obey(partial(entries.move, self.studio.document, path, to)))
        self.list.removed.connect(commands.delete_entry)
        self.card = DeletionCard(commands)
        self.card.setParent(self)
        self.card.hide()
        commands.deletion_wanted.connect(self._ask_to_delete)
        self.overview = Overview()
        self.assemble(column(self.list, self.overview, margins=(6, 0, 6, 8)))

    def refresh(self) -> None:
        studio, document = self.studio, self.studio.document
        pack, is_checked = document.draft.pack, studio.checker.is_current(document.source)
        self.card.refresh()
        if document is not self._document:
            self._document, self._problems = document, {}
            self.list.start_over()
        state = (
            document,
            document.draft.edition,
            studio.checker.problems,
            studio.checker.universe,
            is_checked,
            studio.theme,
        )
        if state != self._shown:
            self._shown = state
            self._show(pack, is_checked=is_checked)
        self.list.show_selection(document.selection)

    def _show(self, pack: object, *, is_checked: bool) -> None:
        studio = self.studio
        self.list.setVisible(isinstance(pack, Pack))
        self.overview.setVisible(not isinstance(pack, Pack))
        if not isinstance(pack, Pack):
            universe = studio.checker.universe if pack else None
            self.overview.show_parts(overview(universe) if universe else _UNKNOWN)
            return
        sections = [section.rows(pack) for section in SECTIONS]
        if is_checked:  # or the lines that the problems name may have moved
            paths = [entry.path for rows in sections for entry in rows]
            self._problems = problems_of(studio.document, paths, studio.checker.problems)
        self.list.theme = studio.theme
        self.list.show_sections(sections, self._problems)

    def _add(self, section: Section) -> None:
        if self.commands.obey(partial(section.add, self.studio.document)):
            self.list.setFocus()

    def _rename(self, path: Path, name: str) -> None:
        if caution := entries.rename(self.studio.document, path, name):
            self.studio.notice = Notice(caution, is_warning=True)

    def _ask_to_delete(self, path: Path) -> None:
        self.commands.obey(partial(self.card.ask, path, self.parentWidget() or self))
