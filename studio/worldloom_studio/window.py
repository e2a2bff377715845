"""The main window, which arranges the bars and the pages and keeps them up to date."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from worldloom_studio.bars import StatusBar, TopBar
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Command, column
from worldloom_studio.dock_area import DockArea
from worldloom_studio.edit_bar import EditBar
from worldloom_studio.editors.text import TextEditor
from worldloom_studio.editors.text.view import TextView
from worldloom_studio.models.studio import Studio
from worldloom_studio.notice_bar import NoticeBar
from worldloom_studio.palette import Palette
from worldloom_studio.perspectives import PERSPECTIVES
from worldloom_studio.prompts import Prompts
from worldloom_studio.question_bar import QuestionBar
from worldloom_studio.shortcuts import ShortcutList
from worldloom_studio.style import apply_theme, prepare_application
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.undo_keys import UndoKeys
from worldloom_studio.welcome import WelcomePage

_POLL_MILLISECONDS = 100
_CHECK_MILLISECONDS = 15
"""How often the checker is asked while an edit awaits its verdict."""
_PREFERRED_SIZE = QSize(1440, 900)


class Window(QMainWindow):
    """Whoever opens it calls `studio.close` once it has closed."""

    def __init__(self, studio: Studio, prompts: Prompts | None = None) -> None:
        prepare_application()
        super().__init__(acceptDrops=True)
        self.studio = studio
        commands = self.commands = Commands(self, studio, prompts or Prompts())
        self._theme: Theme | None = None
        self._areas = {perspective.name: DockArea(perspective, commands) for perspective in PERSPECTIVES}
        self._perspective = PERSPECTIVES[0].name
        self.welcome: WelcomePage | None = None
        self._stack = QStackedWidget()
        self._switches: dict[str, Command] = {}
        self._switch_group = QActionGroup(self)
        for number, (name, area) in enumerate(self._areas.items(), start=1):
            self._stack.addWidget(area)
            switch = self._switches[name] = Command(self, name, keys=f"Ctrl+{number}", tip=f"{name} perspective")
            switch.long_name = f"{name} perspective"
            self._switch_group.addAction(switch).setCheckable(True)
            switch.triggered.connect(partial(self.show_perspective, name))

        self.top_bar = TopBar(commands, list(self._switches.values()))
        self.edit_bar, self.notice_bar = EditBar(commands), NoticeBar(studio)
        self.question_bar, self.status_bar = QuestionBar(commands), StatusBar(commands)
        self._body = QWidget()
        self.setCentralWidget(self._body)
        rows = (self.top_bar, self._stack, self.edit_bar, self.question_bar, self.notice_bar, self.status_bar)
        layout = column(*rows, margins=(10, 0, 10, 0), gap=0)
        layout.setStretchFactor(self._stack, 1)
        self._body.setLayout(layout)
        self.command_palette, self.shortcut_list = Palette(self, commands), ShortcutList(self)
        UndoKeys(self, commands)

        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._checking = QTimer(self, interval=_CHECK_MILLISECONDS)
        self._connect()
        self._timer.start()
        self._recall()
        commands.show_errors_if_any()

    @property
    def area(self) -> DockArea:
        """The perspective on screen, or behind the welcome page."""
        return self._areas[self._perspective]

    def show_perspective(self, name: str) -> None:
        self._perspective = name
        self._switches[name].setChecked(True)
        self._turn_to(self.area)

    def show_welcome(self) -> None:
        if not self.welcome:
            self.welcome, self._theme = WelcomePage(self.commands), None
            self._stack.addWidget(self.welcome)
        self._switches[self._perspective].setChecked(False)
        self._turn_to(self.welcome)

    def refresh(self) -> None:
        studio = self.studio
        welcome = self.welcome if self.welcome is self._stack.currentWidget() else None
        if studio.theme is not self._theme:
            self._theme = studio.theme
            apply_theme(self, studio.theme)
        self.notice_bar.refresh()
        self.question_bar.refresh()
        self.edit_bar.refresh()
        is_modified = bool(studio.document.unsaved_files)
        name = "Welcome" if welcome and not is_modified and not studio.session else studio.document.source.name
        self.setWindowTitle(f"{name}[*] – Worldloom")
        self.setWindowModified(is_modified)
        self.commands.refresh()
        self.top_bar.refresh(name)
        self.status_bar.refresh("" if welcome else self.area.perspective.status(studio))
        for view in [welcome] if welcome else self.area.panels:
            view.refresh()
        if not studio.checker.is_current(studio.document.source) and not self._checking.isActive():
            self._checking.start()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the other program would delete it.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """It is opened a moment later, as a question would hold up the program that it was dragged from."""
        if path := _dropped_path(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            QTimer.singleShot(0, self, partial(self.commands.open_path, path))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.commands.may_leave_document())
        if event.isAccepted():
            self._timer.stop()
            self._checking.stop()
            self._remember()
            if self.studio.recovery:
                self.studio.recovery.keep_now(None)

    def _connect(self) -> None:
        commands = self.commands
        for signal, slot in (
            (self._timer.timeout, self._poll),
            (self._checking.timeout, self._check),
            (commands.performed, self.refresh),
            (commands.text_typed, commands.refresh),
            (commands.text_typed, self._checking.start),
            (commands.perspective_wanted, self.show_perspective),
            (commands.opened, self._leave_welcome),
            (commands.welcome.triggered, self.show_welcome),
            (commands.open_palette.triggered, self.command_palette.open),
            (commands.list_shortcuts.triggered, self.shortcut_list.present),
            (commands.find_text.triggered, self._find),
            (commands.reset_layout.triggered, self._reset_layout),
            (commands.reset_window.triggered, self._reset_window),
        ):
            signal.connect(slot)

    def _turn_to(self, page: QWidget) -> None:
        if page is not self._stack.currentWidget() or not self.focusWidget():
            self._body.setFocus()  # Or Qt would give it to the first button, which a stray key might press.
        self._stack.setCurrentWidget(page)
        self.refresh()

    def _leave_welcome(self) -> None:
        if self.welcome is self._stack.currentWidget():
            self.show_perspective("Train" if self.studio.document.run else "Design")

    def _poll(self) -> None:
        self.commands.perform(self.studio.poll)

    def _check(self) -> None:
        checker, source = self.studio.checker, self.studio.document.source
        checker.poll(source)
        if checker.is_current(source):
            self._checking.stop()
            self.refresh()

    def _find(self) -> None:
        """In the text that has the focus, or else in the Text tab."""
        focused = self.focusWidget()
        views = [view for view in self.findChildren(TextView) if focused and view.isAncestorOf(focused)]
        if not views:
            self.commands.show_editor("Text")
            views = [tab.view for tab in self.findChildren(TextEditor)]
        views[0].find_bar.open()

    def _recall(self) -> None:
        preferences = self.studio.memory.preferences
        if not self.restoreGeometry(preferences.geometry):
            self._take_preferred_size()
        for name, area in self._areas.items():
            area.arrange(preferences.layouts.get(name))
        self.show_perspective(preferences.perspective if preferences.perspective in self._areas else "Train")

    def _remember(self) -> None:
        self.studio.memory.remember(
            theme=self.studio.theme.name,
            geometry=self.saveGeometry().data(),
            perspective=self._perspective,
            layouts={name: layout for name, area in self._areas.items() if (layout := area.arrangement)},
        )

    def _reset_layout(self) -> None:
        self.area.reset()

    def _reset_window(self) -> None:
        self.studio.theme = DARK
        self.showNormal()
        self._take_preferred_size()
        for area in self._areas.values():
            area.reset()
        self.refresh()

    def _take_preferred_size(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(_PREFERRED_SIZE))


def _dropped_path(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
