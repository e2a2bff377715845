"""The form that specifies a sweep: the values to vary, the search mode, the seeds and the budget."""

import sys
from functools import partial
from importlib.util import find_spec

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from worldloom.sweeps import SCORE_METRICS, SweepSpec
from worldloom.sweeps.spec import MAX_RUNS
from worldloom.universe.relevance.overrides import ALGORITHM_ADDRESS
from worldloom_studio.models.design.curriculum import overrides
from worldloom_studio.models.sweeps.suggestions import suggested_values
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, Picker, hbox, plain_tooltip, vbox
from worldloom_studio.ui.widgets.entry_list import ListEntry
from worldloom_studio.ui.widgets.search_popup import SearchPopup
from worldloom_studio.ui.widgets.style import restyle_all

_MODES = {"grid": "Every combination", "random": "At random", "population": "As a population"}
_UNITS = {"seconds": "seconds", "steps": "steps"}
_PACK_DEVICE = "pack"
_DEVICES = {_PACK_DEVICE: "CPU, or as the pack says", "cpu": "CPU", "cuda": "CUDA"}
"""CUDA is offered on any machine, since a cluster may have it."""
_APPLE_GPU = {"mps": "MPS"} if sys.platform == "darwin" else {}
_DEFAULT_BUDGETS = {"seconds": 10, "steps": 500_000}


class SweepAxisRow(QWidget):
    """One varied setting of the pack, with a field for its values."""

    def __init__(self, address: str, values: str) -> None:
        super().__init__()
        self.address, name = address, ElidedLabel()
        name.setText(" / ".join(address.split(".")[-2:]))
        name.setToolTip(plain_tooltip(address))
        self.values = QLineEdit(values, placeholderText="a, b, c  or  low..high")
        self.values.setAccessibleName(f"Values of {address}")
        self.values.setToolTip("A list, such as 0.1, 0.2. Outside a grid also a range: 0.1..0.5, or 1e-4..1e-2:log")
        self.values.setMinimumHeight(28)
        self.remove_button = Button(f"Do not vary {address}", "close", "flat", icon_only=True)
        heading = hbox(self.remove_button)
        heading.insertWidget(0, name, 1)
        self.setLayout(layout := vbox(self.values, spacing=0))
        layout.insertLayout(0, heading)


class SweepForm(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace, training: TrainingModel) -> None:
        super().__init__()
        self._workspace, self._training = workspace, training
        self.axes: list[SweepAxisRow] = []
        self._selections = {"Search": "grid", "Budget in": "seconds", "Rank by": "return", "Train on": _PACK_DEVICE}
        self.add_button, self.setting_popup = (
            Button("Vary a value…", "plus"),
            SearchPopup(self, "Find a value of the pack"),
        )
        self.add_button.clicked.connect(self._show_setting_popup)
        self.setting_popup.picked.connect(self.add_axis)
        self.mode, self.unit = self._make_picker("Search", _MODES), self._make_picker("Budget in", _UNITS)
        self.score = self._make_picker("Rank by", {score: score.capitalize() for score in SCORE_METRICS})
        self.device = self._make_picker("Train on", _DEVICES | _APPLE_GPU)
        self.device.setToolTip("The device of every run. Many small runs side by side are faster on the CPU.")
        self.samples, self.seeds = self._make_spin_box("Draws", 8, MAX_RUNS), self._make_spin_box("Seeds", 3, MAX_RUNS)
        self.rounds = self._make_spin_box("Rounds", 5, 1000)
        self.rounds.setMinimum(2)
        self.budget = self._make_spin_box("Budget of each run", _DEFAULT_BUDGETS["seconds"], 2**31 - 1)
        self.unit.picked.connect(lambda unit: self.budget.setValue(_DEFAULT_BUDGETS[unit]))
        self.ray = QLineEdit(placeholderText="none: this machine")
        self.ray.setAccessibleName("Ray address")
        self.ray.setMinimumHeight(28)
        self.ray.setEnabled(find_spec("ray") is not None)
        install_hint = 'Needs the cluster extra: pip install "worldloom[cluster]"'
        self.ray.setToolTip("ray://HOST:10001, HOST:6379, or local" if self.ray.isEnabled() else install_hint)

        self._form_layout = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        for field in (self.mode, self.samples, self.seeds, self.rounds):
            self._form_layout.addRow(Label(field.accessibleName().partition(":")[0], "muted"), field)
        self._form_layout.addRow(Label("Each run", "muted"), hbox(self.budget, self.unit))
        self._form_layout.addRow(Label("Rank by", "muted"), self.score)
        self._form_layout.addRow(Label("Train on", "muted"), self.device)
        self._form_layout.addRow(Label("Ray", "muted"), self.ray)
        self._axes_layout = vbox(spacing=6)
        layout = vbox(
            Label("VARY", "heading"), self.add_button, 10, Label("HOW", "heading"), None, margins=(0, 0, 8, 0)
        )
        layout.insertLayout(4, self._form_layout)
        layout.insertLayout(1, self._axes_layout)
        self.setLayout(layout)
        self._update_visible_rows()

    def spec(self) -> SweepSpec:
        mode, device, setup = self._selections["Search"], self._selections["Train on"], self._training.setup
        return SweepSpec.model_validate(
            {
                "vary": [f"{axis.address}={axis.values.text()}" for axis in self.axes],
                "seeds": 1 if mode == "population" else self.seeds.value(),
                "samples": None if mode == "grid" else self.samples.value(),
                "rounds": self.rounds.value() if mode == "population" else None,
                "score": self._selections["Rank by"],
                self._selections["Budget in"]: self.budget.value(),
                "first_seed": setup.seed,
                "algo": None if any(axis.address == ALGORITHM_ADDRESS for axis in self.axes) else setup.algorithm,
                "teacher": setup.teacher,
                "device": None if device == _PACK_DEVICE else device,
            }
        )

    def add_axis(self, address: str) -> None:
        current_value = overrides.overridable_values(self._workspace.document, self._workspace.checker.universe).get(
            address
        )
        self.axes.append(
            axis := SweepAxisRow(address, suggested_values(self._workspace.document.source, address, current_value))
        )
        axis.values.textChanged.connect(self.changed)
        axis.remove_button.clicked.connect(partial(self._remove_axis, axis))
        self._axes_layout.addWidget(axis)
        restyle_all(axis, self._workspace.theme)
        axis.values.setFocus()
        axis.values.selectAll()
        self.changed.emit()

    def _remove_axis(self, axis: SweepAxisRow) -> None:
        self.axes.remove(axis)
        axis.deleteLater()
        self.changed.emit()

    def _show_setting_popup(self) -> None:
        document, varied = self._workspace.document, {axis.address for axis in self.axes}
        values = overrides.overridable_values(document, self._workspace.checker.universe) if document.draft.pack else {}
        entries = [
            ListEntry(address, "" if value is None else overrides.to_yaml_text(value))
            for address, value in values.items()
            if address not in varied
        ]
        self.setting_popup.show_below(entries, self.add_button)

    def _make_picker(self, name: str, choices: dict[str, str]) -> Picker:
        picker = Picker(name)

        def pick(choice: str) -> None:
            self._selections[name] = choice
            picker.set_choices(choices, choice)
            self._update_visible_rows()
            self.changed.emit()

        picker.picked.connect(pick)
        picker.set_choices(choices, self._selections[name])
        return picker

    def _make_spin_box(self, name: str, value: int, maximum: int) -> QSpinBox:
        box = QSpinBox(minimum=1, maximum=maximum, value=value)
        box.setAccessibleName(name)
        box.setGroupSeparatorShown(True)
        box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        box.setAlignment(Qt.AlignmentFlag.AlignRight)
        box.setFixedSize(96, 28)
        box.valueChanged.connect(self.changed)
        return box

    def _update_visible_rows(self) -> None:
        mode = self._selections["Search"]
        shown = {self.samples: mode != "grid", self.seeds: mode != "population", self.rounds: mode == "population"}
        for field, is_shown in shown.items():
            self._form_layout.setRowVisible(field, is_shown)
