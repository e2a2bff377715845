"""The Meters tab: the meter graph, above the death conditions and a plot of an idle agent's meters."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QStackedWidget, QWidget

from worldloom.errors import WorldloomError
from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, Label, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.editors.meters.figure import Node
from worldloom_studio.editors.meters.graph import MeterGraph
from worldloom_studio.editors.parts import holder, scrolling
from worldloom_studio.models import entries
from worldloom_studio.models.idling import IdleLife, Idling
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.outline import death_rows
from worldloom_studio.panels.chart_view import ChartView
from worldloom_studio.render.canvas import legible, mix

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
        self._plotted: object = None
        self.graph, self.chart = MeterGraph(), ChartView("An idle agent's meters")
        self.graph.chosen.connect(self._select)
        self.graph.removed.connect(commands.delete_entry)
        self.graph.joined.connect(self._join)
        self._scroller = scrolling(self.graph)
        self.graph.reached.connect(lambda place: self._scroller.ensureVisible(place.x(), place.y(), 0, 20))
        self.chart.legend.setWordWrap(False)
        self.verdict = ElidedLabel("title")
        life = holder(layout := column(self.verdict, self.chart, margins=(4, 6, 0, 0)))
        layout.setStretchFactor(self.chart, 1)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        below = QWidget(minimumHeight=130)
        below.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        below.setLayout(row(life, self._deaths(), gap=14))
        self.setLayout(layout := column(self._tools(), self._scroller, below))
        layout.setStretchFactor(self._scroller, 3)
        layout.setStretchFactor(below, 2)

    def refresh(self) -> None:
        super().refresh()
        studio = self.studio
        if studio.engine.succeeded:
            try:
                self.idling.poll(self.document.source)
            except WorldloomError as error:
                studio.notice = Notice.of_error(error)
        life = self.idling.life if studio.checker.universe else None
        self.chart.setVisible(life is not None)
        if life and life is not self._plotted:
            self._plotted = life
            self._plot(life)
        if studio.checker.report.universe is None:
            self.verdict.setText("Mend the problems to see how an idle agent fares")
        else:
            self.verdict.setText(life.verdict if life else "Starting the simulation…")

    def show_pack(self, pack: Pack) -> None:
        selection = self.document.selection
        self.graph.show_pack(pack, selection, self.studio.theme)
        self._plotted = None
        deaths, figure = death_rows(pack), self.graph.figure
        current = next((number for number, death in enumerate(deaths) if death.path == selection[:3]), None)
        self.deaths.show_entries([Entry(death.meaning, death.name) for death in deaths], current)
        self._death_pages.setCurrentIndex(0 if deaths else 1)
        self._delete.setEnabled(figure.selected is not None or current is not None)
        if len(figure.nodes) < 2:
            self._hint.setText("Add a second meter to join them")
        elif figure.is_partial and not figure.selected:
            self._hint.setText("Select a meter to see its arrows")
        else:
            self._hint.setText("Drag from one meter to another")

    def _plot(self, life: IdleLife) -> None:
        """Plot the idle episode. If a meter is selected, the others are faded."""
        figure, theme = self.graph.figure, self.studio.theme
        selected = figure.selected.row.name if isinstance(figure.selected, Node) else None
        colors = {}
        for meter in (node.row for node in figure.nodes):
            fading = 0 if selected in (None, meter.name) else 0.55
            colors[meter.name] = mix(legible(meter.color or theme.muted, theme), theme.panel, fading).name()
        self.chart.plot.restyle(theme)
        self.chart.draw(life.chart(colors, selected))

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
        kinds = self._arrow_kind.buttons()
        return holder(row(add, 8, Label("Draw", "small"), *kinds, 4, self._hint, None, self._delete, gap=4))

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
        heading = holder(row(8, Label("Dies when", "title"), None, add, gap=0))
        box = holder(column(heading, self._death_pages, gap=0))
        box.setFixedWidth(190)
        return box

    def _select(self, path: Path) -> None:
        self.commands.perform(partial(self.document.select, path))

    def _join(self, source: str, target: str) -> None:
        add = entries.add_modulation if self._arrow_kind.checkedId() else entries.add_cascade
        self.attempt(partial(add, self.document, source, target))

    def _add_death(self) -> None:
        part = self.graph.figure.selected
        self.attempt(partial(entries.add_death, self.document, part.row.name if isinstance(part, Node) else None))
