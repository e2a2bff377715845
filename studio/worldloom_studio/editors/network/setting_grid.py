"""Groups of a learner's settings, in which a default shows in grey until the user gives a value."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from worldloom_studio.controls import ElidedLabel, Picker, column, plain_tip, row
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.network.layer_rows import LABEL_WIDTH
from worldloom_studio.editors.parts import Repeater, ValueField
from worldloom_studio.models.learning.overrides import as_text
from worldloom_studio.models.learning.settings import Group, Setting

Change = Callable[[Setting, Any], None]


class SettingGroups(Repeater["_Group"]):
    def __init__(self, change: Change) -> None:
        super().__init__(lambda _: _Group(change))

    def show_groups(self, groups: list[Group]) -> None:
        for view, group in zip(self.hold(len(groups)), groups, strict=True):
            view.show_group(*group)


class _Group(QWidget):
    def __init__(self, change: Change) -> None:
        super().__init__()
        grid = QGridLayout(horizontalSpacing=18, verticalSpacing=5)
        grid.setContentsMargins(0, 0, 0, 0)
        for side in range(2):
            grid.setColumnStretch(side, 1)
        self._heading, self._fields = SectionHeading(""), Repeater(lambda _: _Field(change), grid)
        self.setLayout(column(self._heading, self._fields, gap=2))

    def show_group(self, title: str, settings: list[Setting]) -> None:
        self._heading.set_title(title)
        self._heading.setVisible(bool(title))
        for view, setting in zip(self._fields.hold(len(settings)), settings, strict=True):
            view.show_setting(title, setting)


class _Field(QWidget):
    def __init__(self, change: Change) -> None:
        super().__init__()
        self._setting: Setting
        self._label = ElidedLabel("muted")
        self._label.setFixedWidth(LABEL_WIDTH)
        self._picker, self._box, self._text = Picker("Setting"), QCheckBox(), ValueField("Setting")
        self._picker.picked.connect(lambda choice: change(self._setting, choice))
        self._box.clicked.connect(lambda ticked: change(self._setting, ticked))
        self._text.entered.connect(lambda text: change(self._setting, text))
        layout = row(self._label, self._picker, self._box)
        layout.addWidget(self._text, 100)
        layout.addStretch(1)
        self.setLayout(layout)

    def show_setting(self, group: str, setting: Setting) -> None:
        self._setting, value, name = setting, setting.value, f"{group} {setting.label}".strip()
        self._label.setText(setting.label)
        shown = self._picker if setting.choices else self._box if isinstance(value, bool) else self._text
        if setting.choices:
            self._picker.offer({choice: choice.replace("_", " ") for choice in setting.choices}, value)
        elif isinstance(value, bool):
            self._box.setChecked(value)
        else:
            text = "none" if value is None else f"{value:.6g}" if isinstance(value, float) else as_text(value)
            self._text.show_value(as_text(value) if setting.is_given else "", "" if setting.is_given else text)
        for control in (self._picker, self._box, self._text):
            control.setVisible(control is shown)
        shown.setAccessibleName(name)
        for widget in (self._label, shown):
            widget.setToolTip(plain_tip(f"{setting.path[-1]}\n{setting.help}"))
