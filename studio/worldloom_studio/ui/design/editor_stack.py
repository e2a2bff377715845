"""A stack that shows one editor at a time, or else the error with which that editor failed."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from worldloom.errors import WorldloomError
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.plugin_guard import PluginGuard
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.widgets.controls import set_style_property
from worldloom_studio.ui.widgets.editor_widgets import wrapped_label
from worldloom_studio.ui.widgets.style import apply_theme
from worldloom_studio.ui.widgets.view_factory import ViewFactory


class EditorStack(QStackedWidget):
    """Creates each editor when it is first shown. One that has failed is tried again when the pack changes."""

    def __init__(self, workspace: Workspace, make_view: ViewFactory) -> None:
        super().__init__()
        self._workspace, self._make_view = workspace, make_view
        self.editors: dict[type[Editor], Editor] = {}
        self._errors: dict[type[Editor], str] = {}
        self._tried_pack: object = None
        self.error_label = wrapped_label()
        self.error_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        set_style_property(self.error_label, "alert", "danger")
        self.addWidget(self.error_label)

    def editor_of(self, editor_type: type[Editor]) -> Editor:
        if editor_type not in self.editors:
            self.addWidget(self.editors.setdefault(editor_type, self._make_view(editor_type)))
            apply_theme(self.editors[editor_type], self._workspace.theme)
        return self.editors[editor_type]

    def show_editor(self, editor_type: type[Editor], *, is_enabled: bool = True) -> None:
        """Show an editor, and refresh it."""
        # The report follows an edit a moment later, and an editor may read either.
        if (pack := (self._workspace.document.source, self._workspace.checker.report)) != self._tried_pack:
            self._tried_pack, self._errors = pack, {}
        if editor_type not in self._errors:
            report = partial(self._errors.__setitem__, editor_type)
            try:
                with PluginGuard(f"{editor_type.__module__}:{editor_type.__name__}", report):
                    self.setCurrentWidget(editor := self.editor_of(editor_type))
                    editor.setEnabled(is_enabled)
                    editor.refresh()
            except WorldloomError as error:
                report(str(error))
        if editor_type in self._errors:
            self.error_label.setText(self._errors[editor_type])
            self.setCurrentWidget(self.error_label)
