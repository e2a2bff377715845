"""The widget for one group of a learner's settings: a heading, a width slider for each layer, and a form."""

from typing import Any

from PySide6.QtWidgets import QWidget

from worldloom.universe import editing
from worldloom.universe.schema.brain import Architecture
from worldloom_studio.controls import Button, Label, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.forms import NumberSlider, SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import Repeater
from worldloom_studio.models.forms.numbers import Span
from worldloom_studio.models.learning import layers
from worldloom_studio.models.learning.settings import Group


class _Eights(Span):
    @property
    def step(self) -> float:
        return 8


_USUAL_WIDTHS = _Eights(8, 512, whole=True)


class GroupView(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.group = Group("", (), ())
        self._editor = editor
        self._network: Architecture
        self._heading = SectionHeading("", "Add a layer")
        self._heading.added.connect(lambda: editor.attempt(self._add))
        self.layers, self.form = Repeater(self._make_layer, column(gap=2)), KeyedForm(editor.commands)
        self._while_empty = Label("None. What comes before goes straight through.", "small")
        self._while_empty.setWordWrap(True)
        self.setLayout(column(self._heading, self._while_empty, self.layers, self.form, None, gap=4))

    def show_group(self, group: Group, in_force: Any) -> None:
        self.group, self._network = group, in_force.brain.architecture
        self._heading.set_title(group.title)
        self._heading.button.setVisible(group.layers is not None)
        self._heading.button.relabel(f"Add a layer to {group.title}", "plus", "muted")
        widths = group.layers.widths(self._network) if group.layers else []
        self._while_empty.setVisible(group.layers is not None and not widths)
        is_default = not (group.layers and editing.written(self._editor.document.source, group.layers.path))
        is_needed = len(widths) == 1 and not (group.layers and group.layers.may_be_empty)
        for view, width in zip(self.layers.hold(len(widths)), widths, strict=True):
            view.show_width(group.title, width, is_default=is_default, is_needed=is_needed)
        self.form.show_keys(group.path, group.keys, in_force, group.title)

    def _make_layer(self, index: int) -> "_Layer":
        view, attempt = _Layer(index + 1), self._editor.attempt
        view.slider.changed.connect(lambda width, gesture: attempt(lambda: self._resize(index, width, gesture)))
        view.remove.clicked.connect(lambda: attempt(lambda: self._remove(index)))
        return view

    def _add(self) -> None:
        if self.group.layers:
            layers.add_layer(self._editor.document, self._network, self.group.layers)

    def _resize(self, index: int, width: int, gesture: object) -> None:
        if self.group.layers:
            layers.resize(self._editor.document, self._network, self.group.layers, index, width, gesture)

    def _remove(self, index: int) -> None:
        if self.group.layers:
            layers.remove_layer(self._editor.document, self._network, self.group.layers, index)


class _Layer(QWidget):
    def __init__(self, number: int) -> None:
        super().__init__()
        self._number, label = number, Label(f"Layer {number}", "muted")
        label.setFixedWidth(58)
        self.slider, self.remove = NumberSlider(""), Button("", tone="tiny", icon_only=True)
        self.slider.set_span(_USUAL_WIDTHS)
        self.remove.setFixedWidth(22)
        self.setLayout(row(label, self.slider, self.remove, gap=4))

    def show_width(self, owner: str, width: int, *, is_default: bool, is_needed: bool) -> None:
        self.slider.set_name(f"{owner}: width {self._number}")
        self.slider.show_value(width, is_default=is_default)
        self.remove.relabel(f"Remove layer {self._number} of {owner}", "close", "muted")
        self.remove.setEnabled(not is_needed)
