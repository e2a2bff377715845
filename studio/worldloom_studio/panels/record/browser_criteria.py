"""The Criteria tab, which chooses the episodes that training records."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.models.record.criteria import (
    CRITERIA,
    Criterion,
    keeps_any,
    recording_of,
    switch_criterion,
    switch_recording,
)
from worldloom_studio.panels.stale_bar import StaleBar

_INDENT = (20, 0, 4, 2)


class CriteriaPage(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self._stale, self._state = StaleBar(commands), remark()
        self.switch = QCheckBox("Record while training")
        self.switch.clicked.connect(self._switch)
        self.boxes = {one.key: QCheckBox(one.title) for one in CRITERIA}
        for box in (self.switch, *self.boxes.values()):
            box.setAccessibleName(box.text())
        self.forms = {one.key: KeyedForm(commands) for one in CRITERIA}
        layout = column(self.switch, holder(column(self._state, margins=_INDENT)), 10, margins=(0, 4, 0, 0), gap=3)
        for criterion in CRITERIA:
            self.boxes[criterion.key].clicked.connect(partial(self._choose, criterion))
            layout.addWidget(self.boxes[criterion.key])
            layout.addWidget(holder(column(remark(criterion.about), margins=_INDENT)))
            layout.addWidget(self.forms[criterion.key])
            layout.addSpacing(8)
        layout.addStretch()
        self._content = holder(layout)
        self.setLayout(column(self._stale, scrolling(self._content)))

    def refresh(self) -> None:
        self._content.setEnabled(not self._stale.show_for(["training"]))
        if not (recording := recording_of(self._studio.document)):
            return
        self.switch.setChecked(recording.enabled)
        if keeps_any(recording):
            self._state.setText("Training keeps those episodes of its first world that meet one of these.")
        else:
            self._state.setText("Training keeps no episodes. Choose which ones it should.")
        for criterion in CRITERIA:
            self.boxes[criterion.key].setChecked(is_on := criterion.is_on(recording))
            keys = criterion.keys(recording) if is_on else ()
            self.forms[criterion.key].show_keys(criterion.path, keys, title=criterion.title)

    def _switch(self, on: bool) -> None:
        self._commands.obey(partial(switch_recording, self._studio.document, on))

    def _choose(self, criterion: Criterion, _checked: bool = False) -> None:
        on = self.boxes[criterion.key].isChecked()
        self._commands.obey(partial(switch_criterion, self._studio.document, criterion, on))
