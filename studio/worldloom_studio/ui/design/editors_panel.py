"""The Editors panel in the middle of the Design perspective, with a tab for each editor."""

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.board.match_editor import MatchEditor
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.editor_tabs import EDITORS
from worldloom_studio.ui.play import PlayEditor
from worldloom_studio.ui.widgets.controls import CommandButton, set_style_property, vbox
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.widgets.style import apply_theme
from worldloom_studio.ui.widgets.view_factory import ViewFactory
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.workspace.stale_bar import StaleBar

_PLAY_EDITORS = (MatchEditor, PlayEditor)
"""The editors for manual play. The first that suits the pack is used."""


class EditorsPanel(Panel):
    """Tabs of editors, each created when it is first shown. Play has a button in place of a tab."""

    title = "Editors"

    def __init__(self, workspace: Workspace, navigation: Navigation, make_view: ViewFactory) -> None:
        super().__init__()
        self._workspace, self._navigation, self._make_view = workspace, navigation, make_view
        self._editors: dict[type[Editor], Editor] = {}
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Editor")
        for editor_type in EDITORS:
            self.tabs.addTab(editor_type.title)
        self.tabs.currentChanged.connect(self.refresh)
        navigation.editor_requested.connect(self.show_editor)
        navigation.play_toggled.connect(self._toggle_play)
        navigation.editor_closed.connect(self._show_last_tab)
        self._play_button, self._last_tab = CommandButton(navigation.play), EDITORS[0].title
        self._stale_bar, self._stack = StaleBar(workspace, navigation, shows_whole_pack=True), QStackedWidget()
        self.set_body(vbox(self._stale_bar, self._stack, margins=(10, 2, 10, 10)), self.tabs, None, self._play_button)

    @property
    def editor(self) -> Editor:
        """The editor of the current tab, created on first use."""
        editor_type = EDITORS[self.tabs.currentIndex()]
        if editor_type not in self._editors:
            self._stack.addWidget(self._editors.setdefault(editor_type, self._make_view(editor_type)))
            apply_theme(self._editors[editor_type], self._workspace.theme)
        return self._editors[editor_type]

    @property
    def themed_widgets(self) -> list[QWidget]:
        return [self.titleBarWidget(), self._stale_bar, *self._editors.values()]

    def show_editor(self, title: str) -> None:
        self._update_tabs()  # Hiding a tab later would change the current one.
        indices = [index for index, editor_type in enumerate(EDITORS) if editor_type.title == title]
        self.tabs.setCurrentIndex(max(indices, key=self.tabs.isTabVisible))

    def refresh(self) -> None:
        self._update_tabs()
        if EDITORS[self.tabs.currentIndex()] in set(_PLAY_EDITORS) - {self._play_editor_type()}:
            self.show_editor(self._play_editor_type().title)
        editor = self.editor
        self._stack.setCurrentWidget(editor)
        editor.setEnabled(not self._stale_bar.update_for(editor.file_stems))
        editor.refresh()
        set_style_property(self._play_button, "playing", isinstance(editor, _PLAY_EDITORS))
        if self.tabs.isTabVisible(EDITORS.index(type(editor))):
            self._last_tab = editor.title

    def _update_tabs(self) -> None:
        document = self._workspace.document
        for index, editor_type in enumerate(EDITORS):
            if self.tabs.isTabVisible(index) != (
                is_available := editor_type not in _PLAY_EDITORS and editor_type.is_available(document)
            ):
                self.tabs.setTabVisible(index, is_available)

    def _show_last_tab(self) -> None:
        tabs = [editor_type.title for index, editor_type in enumerate(EDITORS) if self.tabs.isTabVisible(index)]
        self.show_editor(self._last_tab if self._last_tab in tabs else tabs[0])

    def _toggle_play(self) -> None:
        is_playing = self.isVisible() and isinstance(self.editor, _PLAY_EDITORS)
        self._navigation.show_editor(self._last_tab if is_playing else self._play_editor_type().title)

    def _play_editor_type(self) -> type[Editor]:
        return next(editor_type for editor_type in _PLAY_EDITORS if editor_type.is_available(self._workspace.document))
