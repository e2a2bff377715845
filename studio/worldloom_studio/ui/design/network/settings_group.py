"""The widget for one group of a learner's settings: a heading, a width slider for each layer, and a form."""

from typing import Any

from PySide6.QtWidgets import QWidget

from worldloom.universe import editing
from worldloom.universe.schema.brain import Architecture
from worldloom_studio.models.design.network import layers
from worldloom_studio.models.design.network.hyperparameters import SettingsGroup
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import NumberSlider, SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import Repeater


class _StepsOfEight(NumberRange):
    @property
    def step(self) -> float:
        return 8


_WIDTH_RANGE = _StepsOfEight(8, 512, is_integer=True)


class SettingsGroupView(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.group = SettingsGroup("", (), ())
        self._editor = editor
        self._network: Architecture
        self._heading = SectionHeading("", "Add a layer")
        self._heading.add_requested.connect(lambda: editor.try_edit(self._add_layer))
        self.layers = Repeater(self._make_layer_row, vbox(spacing=2))
        self.form = FilteredForm(editor.workspace, editor.edit_commands)
        self._placeholder = Label("None. What comes before goes straight through.", "small")
        self._placeholder.setWordWrap(True)
        self.setLayout(vbox(self._heading, self._placeholder, self.layers, self.form, None, spacing=4))

    def set_group(self, group: SettingsGroup, effective_pack: Any) -> None:
        self.group, self._network = group, effective_pack.brain.architecture
        self._heading.set_title(group.title)
        self._heading.add_button.setVisible(group.layers is not None)
        self._heading.add_button.set_label(f"Add a layer to {group.title}", "plus", "muted")
        widths = group.layers.widths(self._network) if group.layers else []
        self._placeholder.setVisible(group.layers is not None and not widths)
        is_default = not (group.layers and editing.raw_value(self._editor.document.source, group.layers.path))
        is_required = len(widths) == 1 and not (group.layers and group.layers.may_be_empty)
        for view, width in zip(self.layers.set_count(len(widths)), widths, strict=True):
            view.set_layer_width(group.title, width, is_default=is_default, is_required=is_required)
        self.form.set_keys(group.path, group.keys, effective_pack, group.title)

    def _make_layer_row(self, index: int) -> "_LayerRow":
        view, try_edit = _LayerRow(index + 1), self._editor.try_edit
        view.slider.value_changed.connect(
            lambda width, merge_key: try_edit(lambda: self._resize_layer(index, width, merge_key))
        )
        view.remove_button.clicked.connect(lambda: try_edit(lambda: self._remove_layer(index)))
        return view

    def _add_layer(self) -> None:
        if self.group.layers:
            layers.add_layer(self._editor.document, self._network, self.group.layers)

    def _resize_layer(self, index: int, width: int, merge_key: object) -> None:
        if self.group.layers:
            layers.resize_layer(self._editor.document, self._network, self.group.layers, index, width, merge_key)

    def _remove_layer(self, index: int) -> None:
        if self.group.layers:
            layers.remove_layer(self._editor.document, self._network, self.group.layers, index)


class _LayerRow(QWidget):
    def __init__(self, number: int) -> None:
        super().__init__()
        self._number, label = number, Label(f"Layer {number}", "muted")
        label.setFixedWidth(58)
        self.slider, self.remove_button = NumberSlider(""), Button("", tone="tiny", icon_only=True)
        self.slider.set_range(_WIDTH_RANGE)
        self.remove_button.setFixedWidth(22)
        self.setLayout(hbox(label, self.slider, self.remove_button, spacing=4))

    def set_layer_width(self, group_title: str, width: int, *, is_default: bool, is_required: bool) -> None:
        self.slider.set_name(f"{group_title}: width {self._number}")
        self.slider.set_value(width, is_default=is_default)
        self.remove_button.set_label(f"Remove layer {self._number} of {group_title}", "close", "muted")
        self.remove_button.setEnabled(not is_required)
