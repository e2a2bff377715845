"""The command palette: type a few letters of a command, a tab, a file or an entry of the pack."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from worldloom.universe import bundled_names
from worldloom.universe.findings import Path
from worldloom.universe.source import BUNDLED
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Command, Label, column
from worldloom_studio.editors.catalogue import EDITORS
from worldloom_studio.models.finder import Choice, matching, named_entries
from worldloom_studio.models.folders import shortened
from worldloom_studio.noted_list import ROW_HEIGHT, NotedList

_WIDTH, _TOP = 560, 48
_ROWS_IN_VIEW, _MOST_ROWS = 14, 200


class Palette(QFrame):
    """A search box that floats over the window, and closes when it loses the focus."""

    def __init__(self, window: QWidget, commands: Commands) -> None:
        super().__init__(window)
        self._commands = commands
        self._choices: list[Choice] = []
        self._shown: list[Choice] = []
        self._came_from: QWidget | None = None
        self.setObjectName("popup")
        self.query = QLineEdit(placeholderText="A command, a tab, a file or a name")
        self.query.setAccessibleName("Find a command")
        self.query.setMinimumHeight(32)
        self.query.textChanged.connect(self._filter)
        self.query.installEventFilter(self)
        self.list = NotedList("Matches")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.itemClicked.connect(self._choose)
        self._nothing = Label("Nothing has such a name.", "muted")
        self.setFocusProxy(self.query)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setLayout(column(self.query, self.list, self._nothing, margins=(8, 8, 8, 8)))
        self.hide()

    def open(self) -> None:
        if not self.isVisible():
            self._came_from = self.window().focusWidget()
        self._choices = list(self._everything())
        self.query.clear()
        self._filter()
        self.show()
        self.raise_()
        self.query.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.hide()
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Escape:
            self._leave()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            return self.list.steer(event)
        return True

    def _everything(self) -> Iterator[Choice]:
        commands, document = self._commands, self._commands.studio.document
        for command in self.window().actions():
            if isinstance(command, Command) and command.isEnabled() and command is not commands.open_palette:
                yield Choice(command.long_name, command.keys, command.trigger)
        for kind in EDITORS:
            if kind.is_offered(document):
                yield Choice(kind.title, "editor", partial(commands.show_editor, kind.title))
        for name, path in named_entries(document.draft.pack) if document.draft.pack else ():
            yield Choice(name, str(path[-2]).replace("_", " "), partial(self._select, path))
        for file in document.files:
            yield Choice(file, "file", partial(self._show_file, file))
        for folder in commands.studio.memory.preferences.recent_packs:
            yield Choice(f"Open {folder.name}", shortened(folder.parent), partial(commands.open, folder))
        for name in bundled_names():
            yield Choice(f"Open {name}", "bundled universe", partial(commands.open, BUNDLED / name))

    def _select(self, path: Path) -> None:
        self._commands.studio.document.select(path)
        self._commands.perspective_wanted.emit("Design")

    def _show_file(self, file: str) -> None:
        self._commands.studio.document.show(file)
        self._commands.show_editor("Text")

    def _filter(self) -> None:
        self._shown = matching(self._choices, self.query.text())[:_MOST_ROWS]
        self.list.show_rows((choice.title, choice.note) for choice in self._shown)
        self.list.setCurrentRow(0)
        self.list.setFixedHeight(ROW_HEIGHT * min(len(self._shown), _ROWS_IN_VIEW))
        self._nothing.setVisible(not self._shown)
        self.setFixedSize(_WIDTH, self.sizeHint().height())
        self.move((self.window().width() - _WIDTH) // 2, _TOP)

    def _choose(self) -> None:
        if self._shown:
            choice = self._shown[self.list.currentRow()]
            self._leave()
            choice.act()

    def _leave(self) -> None:
        if self._came_from in self.window().findChildren(QWidget):  # It may have been rebuilt meanwhile.
            self._came_from.setFocus()
        self.hide()
