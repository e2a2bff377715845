"""The Universe panel: what a town is made of, and the place to add to it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from worldloom.universe import Diagnostic
from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Label, column, row
from worldloom_studio.models import entries
from worldloom_studio.models.document import Document
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.outline import affordance_rows, cascade_rows, meter_rows, problems_of
from worldloom_studio.panels.deletion_card import DeletionCard
from worldloom_studio.panels.outline_list import OutlineList
from worldloom_studio.panels.panel import Panel

_SECTIONS = (
    ("Affordances", "Add an affordance", entries.add_affordance, affordance_rows),
    ("Meters", "Add a meter", entries.add_meter, meter_rows),
    ("Cascades", "Add a cascade", entries.add_cascade, cascade_rows),
)


class OutlinePanel(Panel):
    title = "Universe"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self._problems: dict[Path, Diagnostic] = {}
        self.list = OutlineList([self._heading(title, purpose, add) for title, purpose, add, _ in _SECTIONS])
        self.list.chosen.connect(lambda path: commands.perform(partial(self.studio.document.select, path)))
        self.list.renamed.connect(lambda path, name: commands.obey(partial(self._rename, path, name)))
        self.list.duplicated.connect(lambda path: commands.obey(partial(entries.duplicate, self.studio.document, path)))
        self.list.removed.connect(commands.delete_entry)
        self.card = DeletionCard(commands)
        self.card.setParent(self)
        self.card.hide()
        commands.deletion_wanted.connect(self._ask_to_delete)
        self._note = Label(tone="muted")
        self._note.setWordWrap(True)
        self._note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._note.setContentsMargins(8, 4, 8, 0)
        self.assemble(column(self.list, self._note, margins=(6, 0, 6, 8)))

    def refresh(self) -> None:
        studio, document = self.studio, self.studio.document
        pack, is_checked = document.draft.pack, studio.checker.is_current(document.source)
        self.card.refresh()
        state = document, document.draft.edition, studio.checker.problems, is_checked, studio.theme
        if state != self._shown:
            self._shown = state
            self._show(pack, is_checked=is_checked)
        self.list.show_selection(document.selection)

    def _show(self, pack: object, *, is_checked: bool) -> None:
        studio = self.studio
        self.list.setVisible(isinstance(pack, Pack))
        self._note.setVisible(not isinstance(pack, Pack))
        if not isinstance(pack, Pack):
            universe, noun = studio.checker.universe, studio.document.source.kind.noun
            foreign = f"This is {noun}, which brings its own rules.\n\n{universe.summary if universe else ''}"
            self._note.setText(foreign if pack else "Mend the text, and what the universe is made of appears here.")
            return
        sections = [rows_of(pack) for *_, rows_of in _SECTIONS]
        if is_checked:  # or the lines that the problems name may have moved
            paths = [entry.path for rows in sections for entry in rows]
            self._problems = problems_of(studio.document, paths, studio.checker.problems)
        self.list.theme = studio.theme
        self.list.show_sections(sections, self._problems)

    def _heading(self, title: str, purpose: str, add: Callable[[Document], Path]) -> QWidget:
        heading, button = QWidget(), Button(purpose, "plus", "quiet", icon_only=True)
        heading.setLayout(row(8, Label(title.upper(), "small"), None, button, gap=0))
        button.clicked.connect(lambda: self._add(add))
        return heading

    def _add(self, add: Callable[[Document], Path]) -> None:
        if self.commands.obey(lambda: add(self.studio.document)):
            self.list.setFocus()

    def _rename(self, path: Path, name: str) -> None:
        if caution := entries.rename(self.studio.document, path, name):
            self.studio.notice = Notice(caution, is_warning=True)

    def _ask_to_delete(self, path: Path) -> None:
        self.commands.obey(partial(self.card.ask, path, self.parentWidget()))
