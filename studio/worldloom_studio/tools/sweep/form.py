"""The form that specifies a sweep: the values to vary, the search mode, the seeds and the budget."""

import sys
from functools import partial
from importlib.util import find_spec

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from worldloom.sweeps import SCORES, Plan
from worldloom.sweeps.plan import MOST_RUNS
from worldloom.universe.unread import LEARNER
from worldloom_studio.controls import Button, ElidedLabel, Label, Picker, column, plain_tip, row
from worldloom_studio.editors.chooser import Chooser
from worldloom_studio.editors.entry_list import Entry
from worldloom_studio.models.learning import overrides
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.sweeps.suggestions import values_around
from worldloom_studio.style import restyle_all

_MODES = {"grid": "Every combination", "random": "At random", "population": "As a population"}
_UNITS = {"seconds": "seconds", "steps": "steps"}
_OF_THE_PACK = "pack"
_DEVICES = {_OF_THE_PACK: "CPU, or as the pack says", "cpu": "CPU", "cuda": "CUDA"}
"""CUDA is offered on any machine, since a cluster may have it."""
_APPLE_GPU = {"mps": "MPS"} if sys.platform == "darwin" else {}
_USUAL_BUDGETS = {"seconds": 10, "steps": 500_000}


class AxisRow(QWidget):
    """One varied setting of the pack, with a field for its values."""

    def __init__(self, address: str, values: str) -> None:
        super().__init__()
        self.address, name = address, ElidedLabel()
        name.setText(" / ".join(address.split(".")[-2:]))
        name.setToolTip(plain_tip(address))
        self.values = QLineEdit(values, placeholderText="a, b, c  or  low..high")
        self.values.setAccessibleName(f"Values of {address}")
        self.values.setToolTip("A list, such as 0.1, 0.2. Outside a grid also a range: 0.1..0.5, or 1e-4..1e-2:log")
        self.values.setMinimumHeight(28)
        self.remove = Button(f"Do not vary {address}", "close", "flat", icon_only=True)
        heading = row(self.remove)
        heading.insertWidget(0, name, 1)
        self.setLayout(layout := column(self.values, gap=0))
        layout.insertLayout(0, heading)


class SweepForm(QWidget):
    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.axes: list[AxisRow] = []
        self._chosen = {"Search": "grid", "Budget in": "seconds", "Rank by": "return", "Train on": _OF_THE_PACK}
        self.add, self.chooser = Button("Vary a value…", "plus"), Chooser(self, "Find a value of the pack")
        self.add.clicked.connect(self._offer)
        self.chooser.picked.connect(self.vary)
        self.mode, self.unit = self._picker("Search", _MODES), self._picker("Budget in", _UNITS)
        self.score = self._picker("Rank by", {score: score.capitalize() for score in SCORES})
        self.device = self._picker("Train on", _DEVICES | _APPLE_GPU)
        self.device.setToolTip("The device of every run. Many small runs side by side are faster on the CPU.")
        self.samples, self.seeds = self._number("Draws", 8, MOST_RUNS), self._number("Seeds", 3, MOST_RUNS)
        self.rounds = self._number("Rounds", 5, 1000)
        self.rounds.setMinimum(2)
        self.budget = self._number("Budget of each run", _USUAL_BUDGETS["seconds"], 2**31 - 1)
        self.unit.picked.connect(lambda unit: self.budget.setValue(_USUAL_BUDGETS[unit]))
        self.ray = QLineEdit(placeholderText="none: this machine")
        self.ray.setAccessibleName("Ray address")
        self.ray.setMinimumHeight(28)
        self.ray.setEnabled(find_spec("ray") is not None)
        needs = 'Needs the cluster extra: pip install "worldloom[cluster]"'
        self.ray.setToolTip("ray://HOST:10001, HOST:6379, or local" if self.ray.isEnabled() else needs)

        self._rows = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        for field in (self.mode, self.samples, self.seeds, self.rounds):
            self._rows.addRow(Label(field.accessibleName().partition(":")[0], "muted"), field)
        self._rows.addRow(Label("Each run", "muted"), row(self.budget, self.unit))
        self._rows.addRow(Label("Rank by", "muted"), self.score)
        self._rows.addRow(Label("Train on", "muted"), self.device)
        self._rows.addRow(Label("Ray", "muted"), self.ray)
        self._axes = column(gap=6)
        layout = column(Label("VARY", "heading"), self.add, 10, Label("HOW", "heading"), None, margins=(0, 0, 8, 0))
        layout.insertLayout(4, self._rows)
        layout.insertLayout(1, self._axes)
        self.setLayout(layout)
        self._show_mode()

    def plan(self) -> Plan:
        mode, device, setup = self._chosen["Search"], self._chosen["Train on"], self._studio.setup
        return Plan.model_validate(
            {
                "vary": [f"{axis.address}={axis.values.text()}" for axis in self.axes],
                "seeds": 1 if mode == "population" else self.seeds.value(),
                "samples": None if mode == "grid" else self.samples.value(),
                "rounds": self.rounds.value() if mode == "population" else None,
                "score": self._chosen["Rank by"],
                self._chosen["Budget in"]: self.budget.value(),
                "first_seed": setup.seed,
                "algo": None if any(axis.address == LEARNER for axis in self.axes) else setup.algorithm,
                "teacher": setup.teacher,
                "device": None if device == _OF_THE_PACK else device,
            }
        )

    def vary(self, address: str) -> None:
        own = overrides.offered(self._studio.document, self._studio.checker.universe).get(address)
        self.axes.append(axis := AxisRow(address, values_around(self._studio.document.source, address, own)))
        axis.values.textChanged.connect(self.changed)
        axis.remove.clicked.connect(partial(self._drop, axis))
        self._axes.addWidget(axis)
        restyle_all(axis, self._studio.theme)
        axis.values.setFocus()
        axis.values.selectAll()
        self.changed.emit()

    def _drop(self, axis: AxisRow) -> None:
        self.axes.remove(axis)
        axis.deleteLater()
        self.changed.emit()

    def _offer(self) -> None:
        document, taken = self._studio.document, {axis.address for axis in self.axes}
        values = overrides.offered(document, self._studio.checker.universe) if document.draft.pack else {}
        entries = [
            Entry(address, "" if value is None else overrides.as_text(value))
            for address, value in values.items()
            if address not in taken
        ]
        self.chooser.offer(entries, self.add)

    def _picker(self, purpose: str, choices: dict[str, str]) -> Picker:
        picker = Picker(purpose)

        def pick(choice: str) -> None:
            self._chosen[purpose] = choice
            picker.offer(choices, choice)
            self._show_mode()
            self.changed.emit()

        picker.picked.connect(pick)
        picker.offer(choices, self._chosen[purpose])
        return picker

    def _number(self, name: str, value: int, most: int) -> QSpinBox:
        box = QSpinBox(minimum=1, maximum=most, value=value)
        box.setAccessibleName(name)
        box.setGroupSeparatorShown(True)
        box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        box.setAlignment(Qt.AlignmentFlag.AlignRight)
        box.setFixedSize(96, 28)
        box.valueChanged.connect(self.changed)
        return box

    def _show_mode(self) -> None:
        mode = self._chosen["Search"]
        shown = {self.samples: mode != "grid", self.seeds: mode != "population", self.rounds: mode == "population"}
        for field, is_shown in shown.items():
            self._rows.setRowVisible(field, is_shown)
