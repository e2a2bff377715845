"""The Editors panel in the middle of the Design perspective, with a tab for each editor."""

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, column, set_look
from worldloom_studio.editors.catalogue import EDITORS
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.play import PlayEditor
from worldloom_studio.editors.play.match import MatchEditor
from worldloom_studio.panels.panel import Panel
from worldloom_studio.panels.stale_bar import StaleBar
from worldloom_studio.style import apply_theme

_PLAYING = (MatchEditor, PlayEditor)
"""The editors for manual play. The first that suits the pack is used."""


class EditorsPanel(Panel):
    """Tabs of editors, each created when it is first shown. Play has a button in place of a tab."""

    title = "Editors"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._editors: dict[type[Editor], Editor] = {}
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Editor")
        for kind in EDITORS:
            self.tabs.addTab(kind.title)
        self.tabs.currentChanged.connect(self.refresh)
        commands.editor_wanted.connect(self.show_editor)
        commands.play_toggled.connect(self._toggle_play)
        commands.editor_left.connect(self._turn_back)
        self._play, self._last_tab = CommandButton(commands.play), EDITORS[0].title
        self._stale, self._stack = StaleBar(commands, of_whole_pack=True), QStackedWidget()
        self.assemble(column(self._stale, self._stack, margins=(10, 2, 10, 10)), self.tabs, None, self._play)

    @property
    def editor(self) -> Editor:
        """The editor of the current tab, created on first use."""
        kind = EDITORS[self.tabs.currentIndex()]
        if kind not in self._editors:
            self._stack.addWidget(self._editors.setdefault(kind, kind(self.commands)))
            apply_theme(self._editors[kind], self.studio.theme)
        return self._editors[kind]

    @property
    def parts(self) -> list[QWidget]:
        return [self.titleBarWidget(), self._stale, *self._editors.values()]

    def show_editor(self, title: str) -> None:
        self._offer_tabs()  # Hiding a tab later would change the current one.
        named = [index for index, kind in enumerate(EDITORS) if kind.title == title]
        self.tabs.setCurrentIndex(max(named, key=self.tabs.isTabVisible))

    def refresh(self) -> None:
        self._offer_tabs()
        if EDITORS[self.tabs.currentIndex()] in set(_PLAYING) - {self._player()}:
            self.show_editor(self._player().title)
        editor = self.editor
        self._stack.setCurrentWidget(editor)
        editor.setEnabled(not self._stale.show_for(editor.stems))
        editor.refresh()
        set_look(self._play, "playing", isinstance(editor, _PLAYING))
        if self.tabs.isTabVisible(EDITORS.index(type(editor))):
            self._last_tab = editor.title

    def _offer_tabs(self) -> None:
        document = self.studio.document
        for index, kind in enumerate(EDITORS):
            if self.tabs.isTabVisible(index) != (offered := kind not in _PLAYING and kind.is_offered(document)):
                self.tabs.setTabVisible(index, offered)

    def _turn_back(self) -> None:
        tabs = [kind.title for index, kind in enumerate(EDITORS) if self.tabs.isTabVisible(index)]
        self.show_editor(self._last_tab if self._last_tab in tabs else tabs[0])

    def _toggle_play(self) -> None:
        is_playing = self.isVisible() and isinstance(self.editor, _PLAYING)
        self.commands.show_editor(self._last_tab if is_playing else self._player().title)

    def _player(self) -> type[Editor]:
        return next(kind for kind in _PLAYING if kind.is_offered(self.studio.document))
