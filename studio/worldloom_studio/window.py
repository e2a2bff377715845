"""The main window, which holds the bars and the perspectives and refreshes them on a timer."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QChildEvent, QMargins, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from worldloom.right_of_way import BEAT_MILLISECONDS, right_of_way
from worldloom_studio.bars import StatusBar, TopBar
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.dock_area import DockArea
from worldloom_studio.edit_bar import EditBar
from worldloom_studio.editors.text import open_search
from worldloom_studio.models.studio import Studio
from worldloom_studio.notice_bar import NoticeBar
from worldloom_studio.pages import Pages
from worldloom_studio.palette import Palette
from worldloom_studio.prompts import Prompts
from worldloom_studio.question_bar import QuestionBar
from worldloom_studio.shortcuts import ShortcutList
from worldloom_studio.style import Dresser, prepare_application
from worldloom_studio.theme import DARK
from worldloom_studio.undo_keys import UndoKeys

_POLL_MILLISECONDS = 100
_CHECK_MILLISECONDS = 10
"""How often the checker is polled while an edit awaits validation."""
_PREFERRED_SIZE = QSize(1440, 900)
_FRAME = QMargins(4, 36, 4, 4)
"""Room for the title bar and the borders, whose size is not known until the window shows."""


class Window(QMainWindow):
    """The studio's main window. Whoever opens it must call `studio.close` once it has closed."""

    def __init__(self, studio: Studio, prompts: Prompts | None = None) -> None:
        prepare_application()
        super().__init__()
        self._dresser = Dresser(self, self._parts)
        self.setAcceptDrops(True)
        self.studio = studio
        commands = self.commands = Commands(self, studio, prompts or Prompts())
        self.pages = Pages(self, commands)
        self.top_bar = TopBar(commands, list(self.pages.switches.values()))
        self.edit_bar, self.notice_bar = EditBar(commands), NoticeBar(studio)
        self.question_bar, self.status_bar = QuestionBar(commands), StatusBar(commands)
        self.setCentralWidget(body := QWidget())
        rows = (self.top_bar, self.pages, self.edit_bar, self.question_bar, self.notice_bar, self.status_bar)
        body.setLayout(layout := column(*rows, margins=(10, 0, 10, 0), gap=0))
        layout.setStretchFactor(self.pages, 1)
        self.command_palette, self.shortcut_list = Palette(self, commands), ShortcutList(self)
        UndoKeys(self, commands)

        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._checking = QTimer(self, interval=_CHECK_MILLISECONDS)
        self._heart = QTimer(self, interval=BEAT_MILLISECONDS)
        for signal, slot in (
            (self._heart.timeout, right_of_way.beat),
            (self._timer.timeout, self._poll),
            (self._checking.timeout, self._check),
            (self.pages.turned, self.refresh),
            (commands.performed, self.refresh),
            (commands.text_typed, commands.refresh),
            (commands.text_typed, self._checking.start),
            (commands.open_palette.triggered, self.command_palette.open),
            (commands.list_shortcuts.triggered, self.shortcut_list.present),
            (commands.find_text.triggered, partial(open_search, self, commands)),
            (commands.reset_window.triggered, self._reset),
        ):
            signal.connect(slot)
        self._timer.start()
        self._heart.start()
        self._recall()
        commands.show_errors_if_any()

    @property
    def area(self) -> DockArea:
        return self.pages.area

    def show_perspective(self, name: str) -> None:
        self.pages.show_perspective(name)

    def refresh(self, *, is_routine: bool = False) -> None:
        """Update every view.

        A periodic refresh skips the panels while typed text awaits validation, to keep typing fast.
        """
        studio, welcome = self.studio, self.pages.welcome
        self._dresser.change_to(studio.theme)
        is_checked = studio.checker.is_current(studio.document.source)
        if not is_checked and not self._checking.isActive():
            self._checking.start()
        for view in (self.notice_bar, self.question_bar, self.edit_bar, self.commands):
            view.refresh()
        is_modified = bool(studio.document.unsaved_files)
        name = "Welcome" if welcome and not is_modified and not studio.session else studio.document.source.name
        self.setWindowTitle(f"{name}[*] – Worldloom")
        self.setWindowModified(is_modified)
        self.top_bar.refresh(name)
        self.status_bar.refresh("" if welcome else self.area.perspective.status(studio))
        if is_checked or not studio.document.was_typed or not is_routine:
            self.pages.refresh()

    def childEvent(self, event: QChildEvent) -> None:
        if event.polished() and isinstance(child := event.child(), QWidget) and child is not self.centralWidget():
            self._dresser.dress(child)
        super().childEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the other program would delete it.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open the dropped path from the event loop, since a dialog here would block the program that it came from."""
        if path := _dropped_path(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            QTimer.singleShot(0, self, partial(self.commands.obey, partial(self.commands.filing.open_path, path)))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.commands.try_to(lambda: event.setAccepted(self.commands.filing.may_leave()))
        if event.isAccepted():
            for timer in (self._timer, self._checking, self._heart):
                timer.stop()
            self._remember()
            if self.studio.recovery:
                self.studio.recovery.keep_now(None)

    def _parts(self) -> list[QWidget]:
        return [self.top_bar, self.status_bar, *self.pages.parts, self.edit_bar, self.question_bar, self.notice_bar]

    def _poll(self) -> None:
        try:
            self.commands.try_to(self.studio.poll)
        finally:
            self.refresh(is_routine=True)

    def _check(self) -> None:
        checker, source = self.studio.checker, self.studio.document.source
        checker.poll(source)
        if checker.is_current(source):
            self._checking.stop()
            self.refresh()

    def _recall(self) -> None:
        preferences = self.studio.memory.preferences
        if not self.restoreGeometry(preferences.geometry):
            self._take_preferred_size()
        self.pages.arrange(preferences.layouts, preferences.perspective)

    def _remember(self) -> None:
        self.studio.memory.remember(
            theme=self.studio.theme.name,
            geometry=self.saveGeometry().data(),
            perspective=self.area.perspective.name,
            layouts=self.pages.layouts,
        )

    def _reset(self) -> None:
        self.studio.theme = DARK
        self.showNormal()
        self._take_preferred_size()
        self.pages.reset_layouts()
        self.refresh()

    def _take_preferred_size(self) -> None:
        self.resize(self.screen().availableSize().shrunkBy(_FRAME).boundedTo(_PREFERRED_SIZE))


def _dropped_path(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
