"""The command palette: type a few letters of a command, a tab, a file or an entry of the pack."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from worldloom.universe import bundled_names
from worldloom.universe.findings import PackPath
from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom_studio.models.design.palette_search import PaletteItem, fuzzy_matches, named_entries
from worldloom_studio.models.workspace.folders import abbreviate_home
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor_tabs import editors_of
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.widgets.controls import Command, Label, vbox
from worldloom_studio.ui.widgets.detail_list import ROW_HEIGHT, DetailList

_WIDTH, _TOP = 560, 48
_VISIBLE_ROWS, _MAX_ROWS = 14, 200


class CommandPalette(QFrame):
    """A search box that floats over the window, and closes when it loses the focus."""

    def __init__(self, window: QWidget, workspace: Workspace, commands: StudioCommands) -> None:
        super().__init__(window)
        self._workspace, self._commands = workspace, commands
        self._items: list[PaletteItem] = []
        self._matches: list[PaletteItem] = []
        self._previous_focus: QWidget | None = None
        self.setObjectName("popup")
        self.query = QLineEdit(placeholderText="A command, a tab, a file or a name")
        self.query.setAccessibleName("Find a command")
        self.query.setMinimumHeight(32)
        self.query.textChanged.connect(self._filter)
        self.query.installEventFilter(self)
        self.list = DetailList("Matches")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.itemClicked.connect(self._activate_current)
        self._no_matches = Label("Nothing has such a name.", "muted")
        self.setFocusProxy(self.query)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setLayout(vbox(self.query, self.list, self._no_matches, margins=(8, 8, 8, 8)))
        self.hide()

    def open(self) -> None:
        if not self.isVisible():
            self._previous_focus = self.window().focusWidget()
        self._items = list(self._all_items())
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
            self._dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate_current()
        else:
            return self.list.handle_arrow_key(event)
        return True

    def _all_items(self) -> Iterator[PaletteItem]:
        document = self._workspace.document
        for command in self.window().actions():
            if isinstance(command, Command) and command.isEnabled() and command is not self._commands.open_palette:
                yield PaletteItem(command.long_name, command.shortcut_text, command.trigger)
        for editor_class in editors_of(document.source.kind):
            if editor_class.placement != "hidden":
                yield PaletteItem(
                    editor_class.title, "editor", partial(self._commands.navigation.show_editor, editor_class.title)
                )
        for name, path in named_entries(document.draft.pack) if document.draft.pack else ():
            yield PaletteItem(name, str(path[-2]).replace("_", " "), partial(self._select, path))
        for file in document.files:
            yield PaletteItem(file, "file", partial(self._show_file, file))
        for folder in self._workspace.preference_store.preferences.recent_packs:
            yield PaletteItem(
                f"Open {folder.name}", abbreviate_home(folder.parent), partial(self._commands.files.try_open, folder)
            )
        for name in bundled_names():
            yield PaletteItem(
                f"Open {name}", "bundled universe", partial(self._commands.files.try_open, BUNDLED_FOLDER / name)
            )

    def _select(self, path: PackPath) -> None:
        self._workspace.document.select(path)
        self._commands.navigation.perspective_requested.emit("Design")

    def _show_file(self, file: str) -> None:
        self._workspace.document.show_file(file)
        self._commands.navigation.show_editor("Text")

    def _filter(self) -> None:
        self._matches = fuzzy_matches(self._items, self.query.text())[:_MAX_ROWS]
        self.list.set_rows((item.title, item.detail) for item in self._matches)
        self.list.setCurrentRow(0)
        self.list.setFixedHeight(ROW_HEIGHT * min(len(self._matches), _VISIBLE_ROWS))
        self._no_matches.setVisible(not self._matches)
        self.setFixedSize(_WIDTH, self.sizeHint().height())
        self.move((self.window().width() - _WIDTH) // 2, _TOP)

    def _activate_current(self) -> None:
        if self._matches:
            item = self._matches[self.list.currentRow()]
            self._dismiss()
            item.activate()

    def _dismiss(self) -> None:
        if self._previous_focus in self.window().findChildren(QWidget):  # It may have been rebuilt meanwhile.
            self._previous_focus.setFocus()
        self.hide()
