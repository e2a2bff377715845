"""The main window, which arranges the bars and the perspectives and keeps them up to date."""

from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from worldloom_studio.bars import StatusBar, TopBar
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Command, column
from worldloom_studio.dock_area import DockArea
from worldloom_studio.edit_bar import EditBar
from worldloom_studio.models.studio import Studio
from worldloom_studio.notice_bar import NoticeBar
from worldloom_studio.perspectives import PERSPECTIVES
from worldloom_studio.prompts import Prompts
from worldloom_studio.style import apply_theme, prepare_application
from worldloom_studio.theme import Theme
from worldloom_studio.undo_keys import UndoKeys

_POLL_MILLISECONDS = 100
_PREFERRED_SIZE = QSize(1440, 900)


class Window(QMainWindow):
    """Whoever opens it calls `studio.close` once it has closed."""

    def __init__(self, studio: Studio, prompts: Prompts | None = None) -> None:
        prepare_application()
        super().__init__()
        self.studio = studio
        self.commands = Commands(self, studio, prompts or Prompts())
        self._theme: Theme | None = None
        self._areas = {perspective.name: DockArea(perspective, self.commands) for perspective in PERSPECTIVES}
        self._stack = QStackedWidget()
        self._switches: dict[str, Command] = {}
        group = QActionGroup(self)
        for number, (name, area) in enumerate(self._areas.items(), start=1):
            self._stack.addWidget(area)
            switch = self._switches[name] = Command(self, name, keys=f"Ctrl+{number}", tip=f"{name} perspective")
            group.addAction(switch).setCheckable(True)
            switch.triggered.connect(partial(self.show_perspective, name))
        reset_layout = Command(self, "Reset the layout")
        reset_layout.triggered.connect(self._reset_layout)

        self.top_bar = TopBar(self.commands, list(self._switches.values()), reset_layout)
        self.edit_bar, self.notice_bar = EditBar(self.commands), NoticeBar(studio)
        self.status_bar = StatusBar(self.commands)
        self._body = QWidget()
        self.setCentralWidget(self._body)
        rows = (self.top_bar, self._stack, self.edit_bar, self.notice_bar, self.status_bar)
        layout = column(*rows, margins=(10, 0, 10, 0), gap=0)
        layout.setStretchFactor(self._stack, 1)
        self._body.setLayout(layout)

        UndoKeys(self, self.commands)
        self.commands.performed.connect(self.refresh)
        self.commands.text_typed.connect(self.commands.refresh)
        self.commands.perspective_wanted.connect(self.show_perspective)
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        self.resize(self.screen().availableSize().boundedTo(_PREFERRED_SIZE))
        self.show_perspective("Train")
        self.commands.show_errors_if_any()

    @property
    def area(self) -> DockArea:
        """The perspective on screen."""
        return self._areas[next(name for name, switch in self._switches.items() if switch.isChecked())]

    def show_perspective(self, name: str) -> None:
        if self._areas[name] is not self._stack.currentWidget() or not self.focusWidget():
            self._body.setFocus()  # Or Qt would give it to the first button, which a stray key might press.
        self._switches[name].setChecked(True)
        self._stack.setCurrentWidget(self._areas[name])
        self.refresh()

    def refresh(self) -> None:
        studio, area = self.studio, self.area
        if studio.theme is not self._theme:
            self._theme = studio.theme
            apply_theme(self, studio.theme)
        self.edit_bar.refresh()
        self.notice_bar.refresh()
        self.setWindowTitle(f"{studio.document.source.name}[*] – Worldloom")
        self.setWindowModified(bool(studio.document.unsaved_files))
        self.commands.refresh()
        self.top_bar.refresh()
        self.status_bar.refresh(area.perspective.status(studio))
        for panel in area.panels:
            panel.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.commands.may_leave_document())
        if event.isAccepted():
            self._timer.stop()

    def _poll(self) -> None:
        self.commands.perform(self.studio.poll)

    def _reset_layout(self) -> None:
        self.area.reset()
