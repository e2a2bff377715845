import gc
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QPushButton

from worldloom_studio.models.studio import Studio
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.shell.main_window import MainWindow


@dataclass
class Answers:
    """Stands in for the dialogs."""

    path: Path | None = None
    environment: str | None = None
    decision: str = "discard"
    asked_about: list = field(default_factory=list)

    def folder_to_open(self, window, suggestion):
        return self.path

    folder_for_copy = zip_to_open = folder_to_open

    def bvh_files_to_import(self, window, start):
        return [self.path] if self.path else []

    def file_to_write(self, window, title, suggestion, suffixes):
        return self.path

    def output_folder(self, window, title, start):
        return self.path

    def gym_environment(self, window, known):
        return self.environment

    def ask_to_save(self, window, files):
        self.asked_about.append(files)
        return self.decision


class User:
    """Works a window with the mouse and the keyboard."""

    def __init__(self, qtbot, window, answers):
        self.qtbot, self.window, self.answers, self.studio = qtbot, window, answers, window.studio

    def buttons(self, name):
        found = self.window.findChildren(QPushButton)
        found = [button for button in found if button.isVisible() and button.accessibleName().startswith(name)]
        return sorted(found, key=lambda button: button.accessibleName() != name)

    def button(self, name, within=None):
        self.until(lambda: self.buttons(name))
        found = [button for button in self.buttons(name) if not within or within.isAncestorOf(button)]
        return next(button for button in found if not button.isCheckable() or len(found) == 1)

    def click(self, name, within=None):
        button = self.button(name, within)
        self.until(button.isEnabled)
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def choose(self, name, *entries):
        """Click a button that has a menu, and then an entry of the menu, or of a menu within it."""

        def pick(menu):
            for entry in entries:
                action = next(action for action in menu.actions() if action.text().startswith(entry))
                assert action.isEnabled()
                self.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
                if menu := action.menu():
                    self.until(menu.isVisible)

        self.in_menu(name, pick)

    def in_menu(self, name, work):
        """Click a button, and do something in the menu that drops down from it."""
        menu = self.button(name).menu()

        def work_and_leave():
            try:
                work(menu)
            finally:
                menu.close()

        was_active = self.window.isActiveWindow() and not QApplication.activePopupWidget()
        QTimer.singleShot(0, work_and_leave)
        self.click(name)
        self.until(lambda: not menu.isVisible())
        if was_active:
            self.window.activateWindow()
            self.until(self.window.isActiveWindow)

    def train_for(self, steps):
        """Returns the steps at which training came to rest."""
        before = self.studio.training.snapshot.steps if self.studio.training.snapshot else 0

        def ask(popover):
            self.qtbot.keyClicks(popover.spin_box, str(steps))
            self.qtbot.keyClick(popover.spin_box, Qt.Key.Key_Return)

        self.in_menu("Train for", ask)
        self.until(lambda: self.has_saved(before + steps))
        self.window.refresh()
        return self.studio.training.snapshot.steps

    def has_saved(self, steps):
        snapshot = self.studio.training.snapshot
        return snapshot and snapshot.steps >= steps and snapshot.run.checkpoints()[-1].steps == snapshot.steps

    def replace_text(self, file, old, new):
        """Type over something in the Design perspective, and stay there."""
        self.press(Qt.Key.Key_1)
        self.choose("File:", file)
        editor = self.panel(TextPanel).editor
        editor.setFocus()
        editor.moveCursor(QTextCursor.MoveOperation.Start)
        assert editor.find(old)
        self.qtbot.keyClicks(editor, new)
        self.until(lambda: self.studio.workspace.checker.is_current(self.studio.workspace.document.source))

    def open_tab(self, title):
        """Click a tab of the Design perspective, and return its editor."""
        self.press(Qt.Key.Key_1)
        panel = self.panel(EditorsPanel)
        index = max(
            (at for at in range(panel.tabs.count()) if panel.tabs.tabText(at) == title), key=panel.tabs.isTabVisible
        )
        self.qtbot.mouseClick(panel.tabs, Qt.MouseButton.LeftButton, pos=panel.tabs.tabRect(index).center())
        assert panel.editor.title == title
        return panel.editor

    def click_row(self, view, row):
        place = view.visualItemRect(view.item(row)).center()
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)

    def press(self, key, modifiers=Qt.KeyboardModifier.ControlModifier):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifiers)

    def panel(self, kind):
        return next(panel for panel in self.window.area.panels if isinstance(panel, kind))

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def notice(self):
        self.until(self.window.notice_bar.isVisible)
        return self.window.notice_bar.message.text()


@pytest.fixture
def open_window(qtbot, runs, engine):
    """Open the window on a pack, and return its user."""
    windows = []

    def open_on(reference, settings=None, size=(1100, 700), examining=False):
        answers = Answers()
        studio = Studio(reference, engine=engine, settings_dir=settings)
        if not examining:
            studio.doctor.set_automatic(False)
        windows.append(window := MainWindow(studio, answers))
        if size:
            window.resize(*size)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return User(qtbot, window, answers)

    # A collection on a worker thread would destroy the Qt objects of earlier tests there.
    gc.collect()
    yield open_on
    for window in windows:
        window.hide()
        assert window.studio.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
