"""The panels of Inspect and Record, each a few views behind tabs. To add a view, list it here."""

import pkgutil
from typing import ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column, row
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise
from worldloom_studio.style import restyle_all


class InspectPanel(Panel):
    views: ClassVar[dict[str, str]]
    """By title, each view's `module:name` within `panels`."""
    promise: ClassVar[str]
    """What will appear once there is an agent."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._made: dict[str, InspectView] = {}
        self._is_newly_shown = False
        self.tabs, self._stack, self._tools = QTabBar(expanding=False), QStackedWidget(), QWidget()
        self.tabs.setAccessibleName(self.title)
        for title in self.views:
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(self.refresh)
        commands.moment_changed.connect(self._show_view)
        self._tools.setLayout(tools := row())
        self._tool_row, self._promise = tools, Promise(self._stack, commands.train)
        heading = self.tabs if len(self.views) > 1 else self.heading
        self.assemble(column(self._promise, margins=BODY_MARGINS), heading, self._tools)
        self._tools.setSizePolicy(self._stack.sizePolicy())

    @property
    def view(self) -> InspectView:
        """The one whose tab is chosen."""
        title = self.tabs.tabText(self.tabs.currentIndex())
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

    def _show_view(self) -> None:
        if self.isVisible() and self.studio.inspection.subject:
            self._stack.setCurrentWidget(shown := self.view)
            for view in self._made.values():
                view.tools.setVisible(view is shown)
            shown.refresh()


class StagePanel(InspectPanel):
    title = "World"
    views = {"World": "inspect.stage:StageView", "Habits": "inspect.habits:HabitsView"}
    promise = "An episode of the trained agent appears here, with maps of what it values and where it goes."


class BrainPanel(InspectPanel):
    title = "Brain"
    views = {
        "Network": "inspect.network:NetworkView",
        "Activations": "inspect.activations:ActivationsView",
        "Weights": "inspect.weights:WeightsView",
        "Gradients": "inspect.gradients:GradientsView",
    }
    promise = "The network appears here, lit by what the agent sees."


class DecisionPanel(InspectPanel):
    title = "Decision"
    views = {"Decision": "inspect.decision:DecisionView", "What if": "inspect.what_if:WhatIfView"}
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
    }
    promise = "How the episode ended appears here, and what led to it."


class PlayerPanel(InspectPanel):
    title = "Player"
    views = {"Player": "record.player:PlayerView"}
    promise = "An episode appears here, to play, trim and keep."


class ExportPanel(InspectPanel):
    title = "Export"
    views = {"Video": "record.export:ExportView"}
    promise = "A preview of the video appears here, with its format, size and overlays."
