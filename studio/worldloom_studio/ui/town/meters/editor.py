"""The Meters tab: the meter graph, above the death conditions and a plot of an idle agent's meters."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QStackedWidget, QWidget

from worldloom.errors import WorldloomError
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.findings import PackPath
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.idle_agent import IdleAgentModel, IdleEpisode
from worldloom_studio.models.town.outline import death_rows
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import legible, mix
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.town.meters.graph_layout import MeterNode
from worldloom_studio.ui.town.meters.graph_view import MeterGraphView
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry
from worldloom_studio.ui.widgets.plots.chart_view import ChartView
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_ARROW_TYPES = {
    "Cascade": "Draw losses that set in when a meter falls below a threshold",
    "Modulation": "Draw losses that grow steadily as a meter empties",
}


class MetersEditor(Editor):
    title = "Meters"
    file_stems = ("bars", "cascades")

    def __init__(self, workspace: Workspace, engine: EngineLoader, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._engine = engine
        self.idle_agent = IdleAgentModel()
        self._plotted: object = None
        self.graph, self.chart = MeterGraphView(), ChartView("An idle agent's meters")
        self.graph.select_requested.connect(self._select)
        self.graph.remove_requested.connect(edit_commands.delete_entry)
        self.graph.connect_requested.connect(self._connect_meters)
        self._scroll_area = scrollable(self.graph)
        self.graph.scroll_requested.connect(lambda point: self._scroll_area.ensureVisible(point.x(), point.y(), 0, 20))
        self.chart.legend.setWordWrap(False)
        self.idle_summary = ElidedLabel("title")
        idle_pane = container(layout := vbox(self.idle_summary, self.chart, margins=(4, 6, 0, 0)))
        layout.setStretchFactor(self.chart, 1)
        self.idle_summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        below = QWidget(minimumHeight=130)
        below.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        below.setLayout(hbox(idle_pane, self._make_death_list(), spacing=14))
        self.setLayout(layout := vbox(self._make_toolbar(), self._scroll_area, below))
        layout.setStretchFactor(self._scroll_area, 3)
        layout.setStretchFactor(below, 2)

    def refresh(self) -> None:
        super().refresh()
        if self._engine.succeeded:
            try:
                self.idle_agent.poll(self.document.source)
            except WorldloomError as error:
                self.workspace.notice = Notice.from_error(error)
        episode = self.idle_agent.episode if self.workspace.checker.universe else None
        self.chart.setVisible(episode is not None)
        if episode and episode is not self._plotted:
            self._plotted = episode
            self._plot(episode)
        if self.workspace.checker.report.universe is None:
            self.idle_summary.setText("Mend the problems to see how an idle agent fares")
        else:
            self.idle_summary.setText(episode.summary if episode else "Starting the simulation…")

    def show_pack(self, pack: TownPack) -> None:
        selection = self.document.selection
        self.graph.show_pack(pack, selection, self.workspace.theme)
        self._plotted = None
        deaths, graph = death_rows(pack), self.graph.graph_layout
        current = next((index for index, death in enumerate(deaths) if death.path == selection[:3]), None)
        self.deaths.set_entries([ListEntry(death.description, death.name) for death in deaths], current)
        self._death_pages.setCurrentIndex(0 if deaths else 1)
        self._delete_button.setEnabled(graph.selected is not None or current is not None)
        if len(graph.nodes) < 2:
            self._hint.setText("Add a second meter to join them")
        elif graph.is_partial and not graph.selected:
            self._hint.setText("Select a meter to see its arrows")
        else:
            self._hint.setText("Drag from one meter to another")

    def _plot(self, episode: IdleEpisode) -> None:
        """Plot the idle episode. If a meter is selected, the others are faded."""
        graph, theme = self.graph.graph_layout, self.workspace.theme
        selected = graph.selected.row.name if isinstance(graph.selected, MeterNode) else None
        colors = {}
        for meter in (node.row for node in graph.nodes):
            fading = 0 if selected in (None, meter.name) else 0.55
            colors[meter.name] = mix(legible(meter.color or theme.muted, theme), theme.panel, fading).name()
        self.chart.plot.restyle(theme)
        self.chart.set_chart(episode.chart(colors, selected))

    def _make_toolbar(self) -> QWidget:
        add = Button("Add meter", "plus")
        add.clicked.connect(lambda: self.try_edit(lambda: entries.add_meter(self.document)))
        self._arrow_type = QButtonGroup(self)
        for index, (name, tip) in enumerate(_ARROW_TYPES.items()):
            button = Button(name, tone="toggle")
            button.setCheckable(True)
            button.setChecked(index == 0)
            button.setToolTip(tip)
            self._arrow_type.addButton(button, index)
        self._hint = ElidedLabel("small")
        self._delete_button = Button("Delete what is selected", "trash-can-outline", "quiet", icon_only=True)
        self._delete_button.clicked.connect(lambda: self.edit_commands.delete_entry(self.document.selection[:3]))
        type_buttons = self._arrow_type.buttons()
        return container(
            hbox(add, 8, Label("Draw", "small"), *type_buttons, 4, self._hint, None, self._delete_button, spacing=4)
        )

    def _make_death_list(self) -> QWidget:
        add = Button("Add a death condition", "plus", "quiet", icon_only=True)
        add.clicked.connect(self._add_death)
        self.deaths = EntryList("Death conditions")
        self.deaths.entry_selected.connect(lambda index: self._select((*entries.DEATHS, index)))
        self.deaths.remove_requested.connect(lambda index: self.edit_commands.delete_entry((*entries.DEATHS, index)))
        placeholder = Label("Nothing can kill the agent. Add a condition with +.", "muted")
        placeholder.setWordWrap(True)
        placeholder.setAlignment(Qt.AlignmentFlag.AlignTop)
        placeholder.setIndent(0)
        self._death_pages = QStackedWidget()
        self._death_pages.addWidget(self.deaths)
        self._death_pages.addWidget(placeholder)
        heading = container(hbox(8, Label("Dies when", "title"), None, add, spacing=0))
        box = container(vbox(heading, self._death_pages, spacing=0))
        box.setFixedWidth(190)
        return box

    def _select(self, path: PackPath) -> None:
        self.workspace.run_and_refresh(partial(self.document.select, path))

    def _connect_meters(self, source: str, target: str) -> None:
        add = entries.add_modulation if self._arrow_type.checkedId() else entries.add_cascade
        self.try_edit(partial(add, self.document, source, target))

    def _add_death(self) -> None:
        item = self.graph.graph_layout.selected
        self.try_edit(partial(entries.add_death, self.document, item.row.name if isinstance(item, MeterNode) else None))
