"""The central widget of the main window, which shows one of the perspectives or the welcome page."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QStackedWidget, QWidget

from worldloom_studio.models.workspace.preferences import DockLayout
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.shell.dock_area import DockArea
from worldloom_studio.ui.shell.perspectives import PERSPECTIVES
from worldloom_studio.ui.shell.welcome import WelcomePage
from worldloom_studio.ui.widgets.controls import Command


class PerspectiveStack(QStackedWidget):
    page_changed = Signal()

    def __init__(self, window: QWidget, workspace: Workspace, commands: StudioCommands) -> None:
        super().__init__()
        self._workspace, self._commands = workspace, commands
        self._areas = {perspective.name: DockArea(perspective, commands.make_view) for perspective in PERSPECTIVES}
        self._welcome: WelcomePage | None = None
        self.area = self._areas["Train"]
        """The dock area of the current perspective, even while the welcome page covers it."""
        self.perspective_actions: dict[str, Command] = {}
        group = QActionGroup(self)
        for number, (name, area) in enumerate(self._areas.items(), start=1):
            self.addWidget(area)
            action = self.perspective_actions[name] = Command(
                window, name, shortcut=f"Ctrl+{number}", tooltip=f"{name} perspective"
            )
            action.long_name = f"{name} perspective"
            group.addAction(action).setCheckable(True)
            action.triggered.connect(partial(self.show_perspective, name))
        commands.navigation.perspective_requested.connect(self.show_perspective)
        commands.files.opened.connect(self._leave_welcome)
        commands.welcome.triggered.connect(self.show_welcome)
        commands.reset_layout.triggered.connect(self._reset_layout)

    @property
    def welcome(self) -> WelcomePage | None:
        """The welcome page if it is on screen, or else None."""
        return self._welcome if self._welcome is self.currentWidget() else None

    @property
    def custom_layouts(self) -> dict[str, DockLayout]:
        """The dock layouts that the user has rearranged, by perspective name."""
        return {name: layout for name, area in self._areas.items() if (layout := area.custom_layout)}

    @property
    def themed_widgets(self) -> list[QWidget]:
        """The widgets to which the theme is applied one at a time."""
        panels = (panel for area in self._areas.values() for panel in area.panels)
        return [*(widget for panel in panels for widget in panel.themed_widgets), *filter(None, [self._welcome])]

    def restore_layouts(self, layouts: Mapping[str, DockLayout], perspective: str) -> None:
        for name, area in self._areas.items():
            area.restore_layout(layouts.get(name))
        self.show_perspective(perspective if perspective in self._areas else self.area.perspective.name)

    def reset_layouts(self) -> None:
        for area in self._areas.values():
            area.reset_layout()

    def show_perspective(self, name: str) -> None:
        self.area = self._areas[name]
        self.perspective_actions[name].setChecked(True)
        self._set_page(self.area)

    def show_welcome(self) -> None:
        if not self._welcome:
            self._welcome = self._commands.make_view(WelcomePage)
            self.addWidget(self._welcome)
        self.perspective_actions[self.area.perspective.name].setChecked(False)
        self._set_page(self._welcome)

    def refresh(self) -> None:
        """Refresh every panel on screen, even if one raises, so that the user can still see the pack and fix it."""
        with ExitStack() as stack:
            for view in [self.welcome] if self.welcome else self.area.panels[::-1]:
                stack.callback(view.refresh)

    def _set_page(self, page: QWidget) -> None:
        if page is not self.currentWidget() or not self.window().focusWidget():
            self.setFocus()  # Or Qt would give it to the first button, which a stray key might press.
        self.setCurrentWidget(page)
        self.page_changed.emit()

    def _leave_welcome(self) -> None:
        if self.welcome:
            self.show_perspective("Train" if self._workspace.document.run_path else "Design")

    def _reset_layout(self) -> None:
        self.area.reset_layout()
