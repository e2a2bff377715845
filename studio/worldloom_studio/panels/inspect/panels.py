"""The panels of Inspect and Record, each a few views behind tabs. To add a view, list it here."""

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column, row
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise
from worldloom_studio.style import restyle_all

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode


class InspectPanel(Panel):
    """A panel with a tab for each `InspectView`, which is imported and created when first shown."""

    views: ClassVar[dict[str, str]]
    """Each tab's title, and its view as `module:name` within `panels`."""
    promise: ClassVar[str]
    """The text shown until there is an episode to inspect."""
    conditions: ClassVar[dict[str, Callable[["Episode"], object]]] = {}
    """For each optional tab, a test of whether an episode has it."""
    leading: ClassVar[str | None] = None
    """The optional tab that becomes current when it appears."""
    in_games: ClassVar[dict[str, str]] = {}
    """Replacement tab titles for games, in which nobody dies."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._made: dict[str, InspectView] = {}
        self._is_newly_shown = False
        self.tabs, self._stack, self._tools = QTabBar(expanding=False), QStackedWidget(), QWidget()
        self.tabs.setAccessibleName(self.title)
        for title in self.views:
            self.tabs.addTab(title)
            self.tabs.setTabVisible(self.tabs.count() - 1, title not in self.conditions)
        self.tabs.currentChanged.connect(self.refresh)
        commands.moment_changed.connect(self._show_view)
        self._tools.setLayout(tools := row())
        self._tool_row, self._promise = tools, Promise(self._stack, commands.train)
        heading = self.tabs if len(self.views) > 1 else self.heading
        self.assemble(column(self._promise, margins=BODY_MARGINS), heading, self._tools)
        self._tools.setSizePolicy(self._stack.sizePolicy())

    @property
    def view(self) -> InspectView:
        """The view of the current tab, created on first use."""
        title = list(self.views)[self.tabs.currentIndex()]
        if title not in self._made:
            view = self._made[title] = pkgutil.resolve_name(f"worldloom_studio.panels.{self.views[title]}")(
                self.commands
            )
            self._stack.addWidget(view)
            self._tool_row.addWidget(view.tools)
            for widget in (view, view.tools):
                restyle_all(widget, self.studio.theme)
        return self._made[title]

    def show_view(self, title: str) -> None:
        self.tabs.setCurrentIndex(list(self.views).index(title))

    def showEvent(self, event: QShowEvent) -> None:
        self._is_newly_shown = True

    def refresh(self) -> None:
        studio, inspection = self.studio, self.studio.inspection
        if studio.engine.succeeded:
            inspection.follow(studio.snapshot, renew=self._is_newly_shown or not studio.is_training)
        self._is_newly_shown = False
        self._tools.setVisible(inspection.subject is not None)
        if inspection.subject:
            self._promise.keep()
            self._show_view()
        elif inspection.is_loading or studio.is_training:
            self._promise.say("Playing an episode.", busy=True)
        else:
            self._promise.say(self.promise)

    def _offer_views(self, episode: "Episode") -> None:
        with QSignalBlocker(self.tabs):
            for title, words in self.in_games.items():
                index, text = list(self.views).index(title), title if _is_no_game(episode) else words
                if self.tabs.tabText(index) != text:
                    self.tabs.setTabText(index, text)
            for title, condition in self.conditions.items():
                index, is_offered = list(self.views).index(title), bool(condition(episode))
                if is_offered != self.tabs.isTabVisible(index):
                    self.tabs.setTabVisible(index, is_offered)
                    self.tabs.updateGeometry()
                    if is_offered and title == self.leading:
                        self.show_view(title)

    def _show_view(self) -> None:
        if self.isVisible() and (subject := self.studio.inspection.subject):
            self._offer_views(subject.episode)
            self._stack.setCurrentWidget(shown := self.view)
            for view in self._made.values():
                view.tools.setVisible(view is shown)
            shown.refresh()


def _is_no_game(episode: "Episode") -> bool:
    return not episode.universe.is_played_in_moves


class StagePanel(InspectPanel):
    title = "World"
    views = {"World": "inspect.stage:StageView", "Habits": "inspect.habits:HabitsView"}
    conditions = {"Habits": lambda episode: episode.universe.contents().get("affordances")}
    promise = "An episode of the trained agent appears here, with maps of what it values and where it goes."


class BrainPanel(InspectPanel):
    title = "Brain"
    views = {
        "Network": "inspect.network:NetworkView",
        "Activations": "inspect.activations:ActivationsView",
        "Weights": "inspect.weights:WeightsView",
        "Gradients": "inspect.gradients:GradientsView",
        "Search": "inspect.search_tree:SearchView",
    }
    conditions = {"Search": lambda episode: episode.policy.simulations}
    leading = "Search"
    promise = "The network appears here, lit by what the agent sees."


class DecisionPanel(InspectPanel):
    title = "Decision"
    views = {
        "Decision": "inspect.decision:DecisionView",
        "What if": "inspect.what_if:WhatIfView",
        "Model": "inspect.forecast:ForecastView",
    }
    conditions = {"What if": _is_no_game, "Model": lambda episode: episode.policy.network.dynamics}
    promise = "What the agent chose appears here, and why."


class TimelinePanel(InspectPanel):
    title = "Timeline"
    views = {"Timeline": "inspect.timeline:TimelineView"}
    promise = "The episode's meters and events appear here, to step through."


class FatePanel(InspectPanel):
    title = "Fate"
    views = {
        "Why it died": "inspect.fate:FateView",
        "Ledger": "inspect.ledger:LedgerView",
        "Deaths": "inspect.deaths:DeathsView",
        "Elo": "inspect.elo:EloView",
    }
    conditions = {"Ledger": _is_no_game, "Elo": lambda episode: episode.universe.players == 2}
    in_games = {"Why it died": "Outcome", "Deaths": "Losses"}
    promise = "How the episode ended appears here, and what led to it."


class PlayerPanel(InspectPanel):
    title = "Player"
    views = {"Player": "record.player:PlayerView"}
    promise = "An episode appears here, to play, trim and keep."


class ExportPanel(InspectPanel):
    title = "Export"
    views = {"Video": "record.export:ExportView"}
    promise = "A preview of the video appears here, with its format, size and overlays."
