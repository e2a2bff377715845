"""The Criteria tab, which chooses the episodes that training records."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from worldloom_studio.models.record.criteria import (
    CRITERIA,
    CriterionRow,
    recording_of,
    records_anything,
    set_criterion_enabled,
    set_recording_enabled,
)
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.workspace.stale_bar import StaleBar

_INDENT = (20, 0, 4, 2)


class CriteriaPage(QWidget):
    def __init__(self, workspace: Workspace, edit_commands: EditCommands, navigation: Navigation) -> None:
        super().__init__()
        self._workspace = workspace
        self._stale_bar, self._status_label = StaleBar(workspace, navigation), wrapped_label()
        self.enabled_box = QCheckBox("Record while training")
        self.enabled_box.clicked.connect(self._set_enabled)
        self.boxes = {each.key: QCheckBox(each.title) for each in CRITERIA}
        for box in (self.enabled_box, *self.boxes.values()):
            box.setAccessibleName(box.text())
        self.forms = {each.key: FilteredForm(workspace, edit_commands) for each in CRITERIA}
        layout = vbox(
            self.enabled_box, container(vbox(self._status_label, margins=_INDENT)), 10, margins=(0, 4, 0, 0), spacing=3
        )
        for criterion in CRITERIA:
            self.boxes[criterion.key].clicked.connect(partial(self._toggle_criterion, criterion))
            layout.addWidget(self.boxes[criterion.key])
            layout.addWidget(container(vbox(wrapped_label(criterion.description), margins=_INDENT)))
            layout.addWidget(self.forms[criterion.key])
            layout.addSpacing(8)
        layout.addStretch()
        self._content = container(layout)
        self.setLayout(vbox(self._stale_bar, scrollable(self._content)))

    def refresh(self) -> None:
        self._content.setEnabled(not self._stale_bar.update_for(["training"]))
        if not (recording := recording_of(self._workspace.document)):
            return
        self.enabled_box.setChecked(recording.enabled)
        if records_anything(recording):
            self._status_label.setText("Training keeps those episodes of its first world that meet one of these.")
        else:
            self._status_label.setText("Training keeps no episodes. Choose which ones it should.")
        for criterion in CRITERIA:
            self.boxes[criterion.key].setChecked(is_enabled := criterion.is_enabled(recording))
            keys = criterion.keys(recording) if is_enabled else ()
            self.forms[criterion.key].set_keys(criterion.path, keys, title=criterion.title)

    def _set_enabled(self, is_enabled: bool) -> None:
        self._workspace.execute(partial(set_recording_enabled, self._workspace.document, is_enabled))

    def _toggle_criterion(self, criterion: CriterionRow, _checked: bool = False) -> None:
        is_enabled = self.boxes[criterion.key].isChecked()
        self._workspace.execute(partial(set_criterion_enabled, self._workspace.document, criterion, is_enabled))
