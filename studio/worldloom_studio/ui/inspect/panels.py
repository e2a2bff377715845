"""The panels of Inspect, each a few views behind tabs. To add a view, list it here."""

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.widgets.panel import BODY_MARGINS, Panel, Placeholder
from worldloom_studio.ui.widgets.style import restyle_all
from worldloom_studio.ui.widgets.view_factory import ViewFactory

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode


class InspectPanel(Panel):
    """A panel with a tab for each `InspectView`, which is imported and created when first shown."""

    views: ClassVar[dict[str, str]]
    """Each tab's title, and its view as `module:name` within `ui`."""
    placeholder_text: ClassVar[str]
    """The text shown until there is an episode to inspect."""
    tab_conditions: ClassVar[dict[str, Callable[["Episode"], object]]] = {}
    """For each optional tab, a test of whether an episode has it."""
    preferred_tab: ClassVar[str | None] = None
    """The optional tab that becomes current when it appears."""
    game_titles: ClassVar[dict[str, str]] = {}
    """Replacement tab titles for games, in which nobody dies."""

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        inspection: InspectionModel,
        train_commands: TrainCommands,
        inspect_commands: InspectCommands,
        make_view: ViewFactory,
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training, self._inspection = workspace, engine, training, inspection
        self._make_view = make_view
        self._created_views: dict[str, InspectView] = {}
        self._is_newly_shown = False
        self.tabs, self._stack, self._toolbar = QTabBar(expanding=False), QStackedWidget(), QWidget()
        self.tabs.setAccessibleName(self.title)
        for title in self.views:
            self.tabs.addTab(title)
            self.tabs.setTabVisible(self.tabs.count() - 1, title not in self.tab_conditions)
        self.tabs.currentChanged.connect(self.refresh)
        inspect_commands.moment_changed.connect(self._refresh_view)
        self._toolbar.setLayout(toolbar_layout := hbox())
        self._toolbar_layout, self._placeholder = toolbar_layout, Placeholder(self._stack, train_commands.train)
        heading = self.tabs if len(self.views) > 1 else self.heading
        self.set_body(vbox(self._placeholder, margins=BODY_MARGINS), heading, self._toolbar)
        self._toolbar.setSizePolicy(self._stack.sizePolicy())

    @property
    def view(self) -> InspectView:
        """The view of the current tab, created on first use."""
        name = self._view_name(list(self.views)[self.tabs.currentIndex()])
        if name not in self._created_views:
            view_type = pkgutil.resolve_name(name)
            view = self._created_views[name] = self._make_view(view_type)
            self._stack.addWidget(view)
            self._toolbar_layout.addWidget(view.toolbar)
            for widget in (view, view.toolbar):
                restyle_all(widget, self._workspace.theme)
        return self._created_views[name]

    def _view_name(self, title: str) -> str:
        return f"worldloom_studio.ui.{self.views[title]}"

    def show_view(self, title: str) -> None:
        self.tabs.setCurrentIndex(list(self.views).index(title))

    def showEvent(self, event: QShowEvent) -> None:
        self._is_newly_shown = True

    def refresh(self) -> None:
        inspection = self._inspection
        if self._engine.succeeded:
            inspection.sync(
                self._training.snapshot, replay_if_stale=self._is_newly_shown or not self._training.is_training
            )
        self._is_newly_shown = False
        self._toolbar.setVisible(inspection.inspected is not None)
        if inspection.inspected:
            self._placeholder.show_content()
            self._refresh_view()
        elif inspection.is_loading or self._training.is_training:
            self._placeholder.show_message("Playing an episode.", busy=True)
        else:
            self._placeholder.show_message(self.placeholder_text)

    def _update_tabs(self, episode: "Episode") -> None:
        with QSignalBlocker(self.tabs):
            for title, game_title in self.game_titles.items():
                index, text = list(self.views).index(title), title if _is_not_game(episode) else game_title
                if self.tabs.tabText(index) != text:
                    self.tabs.setTabText(index, text)
            for title, condition in self.tab_conditions.items():
                index, is_available = list(self.views).index(title), bool(condition(episode))
                if is_available != self.tabs.isTabVisible(index):
                    if not is_available and index == self.tabs.currentIndex():
                        self.tabs.setCurrentIndex(0)  # Qt would turn to a neighbour, which the user never chose.
                    self.tabs.setTabVisible(index, is_available)
                    self.tabs.updateGeometry()
                    if is_available and title == self.preferred_tab:
                        self.show_view(title)

    def _refresh_view(self) -> None:
        if self.isVisible() and (inspected := self._inspection.inspected):
            self._update_tabs(inspected.episode)
            self._stack.setCurrentWidget(current := self.view)
            for view in self._created_views.values():
                view.toolbar.setVisible(view is current)
            current.refresh()


def _is_not_game(episode: "Episode") -> bool:
    return not episode.universe.is_played_in_moves


class InspectWorldPanel(InspectPanel):
    layout_key = "StagePanel"
    title = "World"
    views = {"World": "inspect.world:InspectWorldView", "Habits": "town.habits:HabitsView"}
    tab_conditions = {"Habits": lambda episode: episode.universe.contents().get("affordances")}
    placeholder_text = "An episode of the trained agent appears here, with maps of what it values and where it goes."

    def _view_name(self, title: str) -> str:
        inspected = self._inspection.inspected
        kind = (inspected.episode.universe if inspected else self._workspace.document).source.kind
        return (title == "World" and kind.studio_hooks.get("inspect_view")) or super()._view_name(title)


class BrainPanel(InspectPanel):
    title = "Brain"
    views = {
        "Network": "inspect.network.diagram:NetworkView",
        "Activations": "inspect.network.activations:ActivationsView",
        "Weights": "inspect.network.weights:WeightsView",
        "Gradients": "inspect.network.gradients:GradientsView",
        "Search": "inspect.search.view:SearchTreeView",
    }
    tab_conditions = {"Search": lambda episode: episode.policy.simulations}
    preferred_tab = "Search"
    placeholder_text = "The network appears here, lit by what the agent sees."


class DecisionPanel(InspectPanel):
    title = "Decision"
    views = {
        "Decision": "inspect.decision:DecisionView",
        "What if": "inspect.what_if:WhatIfView",
        "Model": "inspect.search.model_predictions:ForecastView",
    }
    tab_conditions = {"What if": _is_not_game, "Model": lambda episode: episode.policy.network.dynamics}
    placeholder_text = "What the agent chose appears here, and why."


class TimelinePanel(InspectPanel):
    title = "Timeline"
    views = {"Timeline": "inspect.timeline.view:TimelineView"}
    placeholder_text = "The episode's meters and events appear here, to step through."


class FatePanel(InspectPanel):
    title = "Fate"
    views = {
        "Why it died": "inspect.termination:TerminationView",
        "Ledger": "inspect.ledger:LedgerView",
        "Deaths": "inspect.deaths:DeathsView",
        "Elo": "inspect.elo:EloView",
    }
    tab_conditions = {"Ledger": _is_not_game, "Elo": lambda episode: episode.universe.players == 2}
    game_titles = {"Why it died": "Outcome", "Deaths": "Losses"}
    placeholder_text = "How the episode ended appears here, and what led to it."
