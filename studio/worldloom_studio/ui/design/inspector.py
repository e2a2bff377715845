"""The Inspector panel: a form for the selected part of the pack."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.pages import InspectorPage, page_for
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.forms import SchemaForm
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.workspace.stale_bar import StaleBar


class InspectorPanel(Panel):
    title = "Inspector"

    def __init__(self, workspace: Workspace, edit_commands: EditCommands, navigation: Navigation) -> None:
        super().__init__()
        self._workspace = workspace
        self.page, self._shown_state = InspectorPage(), object()
        self.name_label, self._type_label, self._description = (
            ElidedLabel("title"),
            ElidedLabel("small"),
            wrapped_label(),
        )
        self._up_button = Button("", tone="tiny", icon_only=True)
        self._up_button.clicked.connect(self._select_parent)
        self._stale_bar, self.form = StaleBar(workspace, navigation), SchemaForm(workspace, edit_commands, ())
        self.scroll_area = scrollable(
            container(vbox(self._description, self.form, None, margins=(0, 0, 2, 6), spacing=8))
        )
        self._scroll_target: QWidget | None = None
        self._scroll_timer = QTimer(self, singleShot=True, interval=30)
        self._scroll_timer.timeout.connect(self._scroll_to_target)
        self.form.scroll_requested.connect(self._schedule_scroll)
        self.set_body(
            vbox(self._stale_bar, self.scroll_area, margins=(14, 2, 4, 6)),
            self.name_label,
            self._type_label,
            None,
            self._up_button,
        )

    def refresh(self) -> None:
        document = self._workspace.document
        if (state := (document, document.draft.revision, document.focus)) != self._shown_state:
            self._shown_state = state
            self._set_page(page_for(FormContext.of(document), document.selection))
        self.form.setEnabled(not self._stale_bar.update_for([str(stem) for stem in self.page.path[:1]]))
        self.form.refresh()

    def _set_page(self, page: InspectorPage) -> None:
        if page.path != self.page.path:
            self.scroll_area.verticalScrollBar().setValue(0)
        self.page = page
        self.name_label.setText(page.title)
        self._type_label.setText(page.noun)
        self._description.setText(page.description)
        self._description.setVisible(bool(page.description))
        self._up_button.set_label(
            "Up to what holds it" if page.parent else "Up to all the files", "arrow-up-left", "muted"
        )
        self._up_button.setVisible(bool(page.path))
        self.form.set_path(page.path)

    def _select_parent(self) -> None:
        self._workspace.execute(lambda: self._workspace.document.select(self.page.parent))

    def _schedule_scroll(self, form_row: QWidget) -> None:
        self._scroll_target = form_row
        self._scroll_timer.start()

    def _scroll_to_target(self) -> None:
        if self._scroll_target in self.form.row_widgets:
            self.scroll_area.ensureWidgetVisible(self._scroll_target, 0, 24)
