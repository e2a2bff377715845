"""The main window, which holds the bars and the perspectives and refreshes them on a timer."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QChildEvent, QMargins, QMimeData, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from worldloom.ui_priority import HEARTBEAT_MILLISECONDS, ui_priority
from worldloom_studio.models.studio import Studio
from worldloom_studio.theme import DARK
from worldloom_studio.ui.design.text import open_find_bar
from worldloom_studio.ui.shell.command_palette import CommandPalette
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.shell.dock_area import DockArea
from worldloom_studio.ui.shell.notice_bar import NoticeBar
from worldloom_studio.ui.shell.perspective_stack import PerspectiveStack
from worldloom_studio.ui.shell.question_bar import QuestionBar
from worldloom_studio.ui.shell.shortcuts import ShortcutsDialog
from worldloom_studio.ui.shell.undo_keys import UndoKeyFilter
from worldloom_studio.ui.shell.window_bars import StatusBar, TopBar
from worldloom_studio.ui.train.pending_edits_bar import PendingEditsBar
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.prompts import Prompts
from worldloom_studio.ui.widgets.style import ThemeManager, prepare_application

_POLL_MILLISECONDS = 100
_CHECK_MILLISECONDS = 10
"""How often the checker is polled while an edit awaits validation."""
_PREFERRED_SIZE = QSize(1440, 900)
_FRAME_MARGINS = QMargins(4, 36, 4, 4)
"""Room for the title bar and the borders, whose size is not known until the window shows."""


class MainWindow(QMainWindow):
    """The studio's main window. Whoever opens it must call `studio.close` once it has closed."""

    _refresh_requested = Signal()

    def __init__(self, studio: Studio, prompts: Prompts | None = None) -> None:
        prepare_application()
        super().__init__()
        self._theme_manager = ThemeManager(self, self._themed_widgets)
        self.setAcceptDrops(True)
        self.studio = studio
        workspace = self._workspace = studio.workspace
        commands = self.commands = StudioCommands(self, studio, prompts or Prompts())
        self.pages = PerspectiveStack(self, workspace, commands)
        self.top_bar = TopBar(
            workspace, studio.engine, studio.training, commands, list(self.pages.perspective_actions.values())
        )
        self.edit_bar = PendingEditsBar(workspace, studio.training, commands.training)
        self.notice_bar = NoticeBar(workspace)
        self.question_bar = QuestionBar(workspace, commands.files)
        self.status_bar = StatusBar(workspace, studio.engine, studio.training, commands.navigation)
        self.setCentralWidget(body := QWidget())
        rows = (self.top_bar, self.pages, self.edit_bar, self.question_bar, self.notice_bar, self.status_bar)
        body.setLayout(layout := vbox(*rows, margins=(10, 0, 10, 0), spacing=0))
        layout.setStretchFactor(self.pages, 1)
        self.command_palette, self.shortcuts_dialog = CommandPalette(self, workspace, commands), ShortcutsDialog(self)
        UndoKeyFilter(self, workspace, commands.edits)

        self._poll_timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._check_timer = QTimer(self, interval=_CHECK_MILLISECONDS)
        self._heartbeat_timer = QTimer(self, interval=HEARTBEAT_MILLISECONDS)
        for signal, slot in (
            (self._heartbeat_timer.timeout, ui_priority.heartbeat),
            (self._poll_timer.timeout, self._poll),
            (self._check_timer.timeout, self._poll_checker),
            (self.pages.page_changed, self.refresh),
            (self._refresh_requested, self.refresh),
            (commands.edits.text_typed, commands.refresh),
            (commands.edits.text_typed, self._check_timer.start),
            (commands.open_palette.triggered, self.command_palette.open),
            (commands.show_shortcuts.triggered, self.shortcuts_dialog.show_and_raise),
            (commands.edits.find_text.triggered, partial(open_find_bar, self, commands.navigation)),
            (commands.reset_window.triggered, self._reset_window),
        ):
            signal.connect(slot)
        workspace.refresh_listeners.append(self._refresh_requested.emit)
        self._poll_timer.start()
        self._heartbeat_timer.start()
        self._restore_preferences()
        commands.navigation.show_errors_if_any()

    @property
    def area(self) -> DockArea:
        return self.pages.area

    def show_perspective(self, name: str) -> None:
        self.pages.show_perspective(name)

    def refresh(self, *, is_periodic: bool = False) -> None:
        """Update every view.

        A periodic refresh skips the panels while typed text awaits validation, to keep typing fast.
        """
        studio, workspace, welcome = self.studio, self._workspace, self.pages.welcome
        self._theme_manager.set_theme(workspace.theme)
        is_checked = workspace.checker.is_current(workspace.document.source)
        if not is_checked and not self._check_timer.isActive():
            self._check_timer.start()
        for view in (self.notice_bar, self.question_bar, self.edit_bar, self.commands):
            view.refresh()
        is_modified = bool(workspace.document.unsaved_files)
        name = (
            "Welcome" if welcome and not is_modified and not studio.training.session else workspace.document.source.name
        )
        self.setWindowTitle(f"{name}[*] – Worldloom")
        self.setWindowModified(is_modified)
        self.top_bar.refresh(name)
        self.status_bar.refresh("" if welcome else self.area.perspective.status_text(studio))
        if is_checked or not workspace.document.was_typed or not is_periodic:
            self.pages.refresh()

    def childEvent(self, event: QChildEvent) -> None:
        if event.polished() and isinstance(child := event.child(), QWidget) and child is not self.centralWidget():
            self._theme_manager.apply_to(child)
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
            QTimer.singleShot(0, self, partial(self._workspace.execute, partial(self.commands.files.open_path, path)))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self._workspace.run_catching(lambda: event.setAccepted(self.commands.files.maybe_save()))
        if event.isAccepted():
            for timer in (self._poll_timer, self._check_timer, self._heartbeat_timer):
                timer.stop()
            self._save_preferences()
            if self._workspace.recovery:
                self._workspace.recovery.save_now(None)

    def _themed_widgets(self) -> list[QWidget]:
        return [
            self.top_bar,
            self.status_bar,
            *self.pages.themed_widgets,
            self.edit_bar,
            self.question_bar,
            self.notice_bar,
        ]

    def _poll(self) -> None:
        try:
            self._workspace.run_catching(self.studio.poll)
        finally:
            self.refresh(is_periodic=True)

    def _poll_checker(self) -> None:
        checker, source = self._workspace.checker, self._workspace.document.source
        checker.poll(source)
        if checker.is_current(source):
            self._check_timer.stop()
            self.refresh()

    def _restore_preferences(self) -> None:
        preferences = self._workspace.preference_store.preferences
        if not self.restoreGeometry(preferences.geometry):
            self._resize_to_default()
        self.pages.restore_layouts(preferences.layouts, preferences.perspective)

    def _save_preferences(self) -> None:
        self._workspace.preference_store.update(
            theme=self._workspace.theme.name,
            geometry=self.saveGeometry().data(),
            perspective=self.area.perspective.name,
            layouts=self.pages.custom_layouts,
        )

    def _reset_window(self) -> None:
        self._workspace.theme = DARK
        self.showNormal()
        self._resize_to_default()
        self.pages.reset_layouts()
        self.refresh()

    def _resize_to_default(self) -> None:
        self.resize(self.screen().availableSize().shrunkBy(_FRAME_MARGINS).boundedTo(_PREFERRED_SIZE))


def _dropped_path(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
