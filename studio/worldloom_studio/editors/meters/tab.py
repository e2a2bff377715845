"""The graph of the meters above the ways to die and the plot of an idle life."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QScrollArea, QStackedWidget, QWidget

from worldloom.errors import WorldloomError
from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.town import Town
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, Label, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.editors.meters.figure import Node
from worldloom_studio.editors.meters.graph import MeterGraph
from worldloom_studio.models import entries
from worldloom_studio.models.idling import IdleLife, Idling
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.outline import death_test
from worldloom_studio.panels.plot import Plot

_ARROWS = {
    "Cascade": "Draw losses that set in when a meter falls below a threshold",
    "Modulation": "Draw losses that grow steadily as a meter empties",
}


class MetersEditor(Editor):
    title = "Meters"
    stems = ("bars", "cascades")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.idling = Idling()
        self._plotted: IdleLife | None = None
        self.graph, self.plot = MeterGraph(), Plot("An idle agent's meters")
        self.graph.chosen.connect(self._select)
        self.graph.removed.connect(commands.delete_entry)
        self.graph.joined.connect(self._join)
        self._scroller = QScrollArea(widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._scroller.setWidget(self.graph)
        self.verdict = ElidedLabel("title")
        life = QWidget()
        life.setLayout(column(self.verdict, self.plot, margins=(4, 6, 0, 0)))
        below = QWidget()
        below.setLayout(row(life, self._deaths(), gap=14))
        self.setLayout(layout := column(self._tools(), self._scroller, below))
        layout.setStretchFactor(self._scroller, 3)
        layout.setStretchFactor(below, 2)

    def refresh(self) -> None:
        super().refresh()
        studio, town = self.studio, self.studio.checker.universe
        if isinstance(town, Town) and studio.engine.succeeded:
            try:
                self.idling.poll(town)
            except WorldloomError as error:
                studio.notice = Notice.of_error(error)
        life = self.idling.life if town else None
        if life and life is not self._plotted:
            self.plot.draw(life.chart)
        self._plotted = life
        self.plot.setVisible(life is not None)
        if studio.checker.report.universe is None:
            self.verdict.setText("Mend the problems to see how an idle agent fares now")
        else:
            self.verdict.setText(life.verdict if life else "Starting the simulation…")

    def show_pack(self, pack: Pack) -> None:
        selection, theme = self.document.selection, self.studio.theme
        self.graph.show_pack(pack, selection, theme)
        self.plot.restyle(theme)
        if part := self.graph.selected:
            middle = (part.rect if isinstance(part, Node) else part.source.rect).center().toPoint()
            self._scroller.ensureVisible(middle.x(), middle.y(), 0, 24)
        conditions = pack.bars.terminal_conditions
        current = selection[2] if selection[:2] == entries.DEATHS and len(selection) > 2 else None
        rows = [Entry(death_test(condition), condition.label or "") for condition in conditions]
        self.deaths.show_entries(rows, current if isinstance(current, int) else None)
        self._death_pages.setCurrentIndex(0 if conditions else 1)
        self._delete.setEnabled(part is not None or self.deaths.currentRow() >= 0)
        is_alone = len(pack.bars.bars) < 2
        self._hint.setText("Add a second meter to join them" if is_alone else "Drag from one meter to another")

    def _tools(self) -> QWidget:
        add = Button("Add meter", "plus")
        add.clicked.connect(lambda: self.attempt(lambda: entries.add_meter(self.document)))
        self._arrow_kind = QButtonGroup(self)
        for number, (name, tip) in enumerate(_ARROWS.items()):
            button = Button(name, tone="toggle")
            button.setCheckable(True)
            button.setChecked(number == 0)
            button.setToolTip(tip)
            self._arrow_kind.addButton(button, number)
        self._hint = ElidedLabel("small")
        self._delete = Button("Delete what is selected", "trash-can-outline", "quiet", icon_only=True)
        self._delete.clicked.connect(lambda: self.commands.delete_entry(self.document.selection[:3]))
        tools = QWidget()
        kinds = self._arrow_kind.buttons()
        tools.setLayout(row(add, 8, Label("Draw", "small"), *kinds, 4, self._hint, None, self._delete, gap=4))
        return tools

    def _deaths(self) -> QWidget:
        add = Button("Add a death condition", "plus", "quiet", icon_only=True)
        add.clicked.connect(self._add_death)
        self.deaths = EntryList("Death conditions")
        self.deaths.chosen.connect(lambda number: self._select((*entries.DEATHS, number)))
        self.deaths.removed.connect(lambda number: self.commands.delete_entry((*entries.DEATHS, number)))
        none = Label("Nothing can kill the agent. Add a condition with +.", "muted")
        none.setWordWrap(True)
        none.setAlignment(Qt.AlignmentFlag.AlignTop)
        none.setIndent(0)
        self._death_pages = QStackedWidget()
        self._death_pages.addWidget(self.deaths)
        self._death_pages.addWidget(none)
        heading, box = QWidget(), QWidget()
        heading.setLayout(row(8, Label("Dies when", "title"), None, add, gap=0))
        box.setLayout(column(heading, self._death_pages, gap=0))
        box.setFixedWidth(190)
        return box

    def _select(self, path: Path) -> None:
        self.commands.perform(partial(self.document.select, path))

    def _join(self, source: str, target: str) -> None:
        add = entries.add_modulation if self._arrow_kind.checkedId() else entries.add_cascade
        self.attempt(partial(add, self.document, source, target))

    def _add_death(self) -> None:
        part = self.graph.selected
        self.attempt(partial(entries.add_death, self.document, part.row.name if isinstance(part, Node) else None))
