"""The Editors panel in the middle of the Design perspective, with a tab for each editor."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabBar, QWidget

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.editor_stack import EditorStack
from worldloom_studio.ui.design.editor_tabs import editors_of
from worldloom_studio.ui.widgets.controls import CommandButton, set_style_property, vbox
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.widgets.view_factory import ViewFactory
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.workspace.stale_bar import StaleBar


class EditorsPanel(Panel):
    """Tabs of editors, each created when it is first shown. Play has a button in place of a tab."""

    title = "Editors"

    def __init__(self, workspace: Workspace, navigation: Navigation, make_view: ViewFactory) -> None:
        super().__init__()
        self._workspace, self._navigation = workspace, navigation
        self._editor_types: tuple[type[Editor], ...] = ()
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Editor")
        self._update_tabs()
        self.tabs.currentChanged.connect(self.refresh)
        navigation.editor_requested.connect(self.show_editor)
        navigation.play_toggled.connect(self._toggle_play)
        navigation.editor_closed.connect(self._show_last_tab)
        self._play_button, self._last_tab = CommandButton(navigation.play), ""
        self._stale_bar, self.stack = (
            StaleBar(workspace, navigation, shows_whole_pack=True),
            EditorStack(workspace, make_view),
        )
        self.set_body(vbox(self._stale_bar, self.stack, margins=(10, 2, 10, 10)), self.tabs, None, self._play_button)

    @property
    def editor(self) -> Editor:
        """The editor of the current tab, created on first use."""
        return self.stack.editor_of(self._editor_type)

    @property
    def themed_widgets(self) -> list[QWidget]:
        return [self.titleBarWidget(), self._stale_bar, self.stack.error_label, *self.stack.editors.values()]

    def show_editor(self, title: str) -> None:
        """Show the editor that has this title, or the first if the open pack has none."""
        self._update_tabs()
        titles = [editor_type.title for editor_type in self._editor_types]
        self.tabs.setCurrentIndex(titles.index(title) if title in titles else 0)

    def refresh(self) -> None:
        self._update_tabs()
        editor_type = self._editor_type
        self.stack.show_editor(editor_type, is_enabled=not self._stale_bar.update_for(editor_type.file_stems))
        set_style_property(self._play_button, "playing", editor_type.placement == "play")
        if editor_type.has_tab():
            self._last_tab = editor_type.title

    @property
    def _editor_type(self) -> type[Editor]:
        return self._editor_types[self.tabs.currentIndex()]

    def _update_tabs(self) -> None:
        """Replace the tabs when a pack of another kind is opened, staying in Play or on a tab of the same title."""
        if (editor_types := editors_of(self._workspace.document.source.kind)) is self._editor_types:
            return
        before = self._editor_type if self._editor_types else editor_types[0]
        self._editor_types = editor_types
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for editor_type in editor_types:
                self.tabs.setTabVisible(self.tabs.addTab(editor_type.title), editor_type.has_tab())
            self.show_editor(self._play_title() if before.placement == "play" else before.title)

    def _show_last_tab(self) -> None:
        self.show_editor(self._last_tab)

    def _toggle_play(self) -> None:
        self._update_tabs()
        is_playing = self.isVisible() and self._editor_type.placement == "play"
        self._navigation.show_editor(self._last_tab if is_playing else self._play_title())

    def _play_title(self) -> str:
        return next(editor_type.title for editor_type in self._editor_types if editor_type.placement == "play")
