"""The form for one curriculum stage: its name, difficulty and overrides, and its conditions to advance or retreat."""

from collections.abc import Sequence
from typing import Any, get_args

from PySide6.QtWidgets import QWidget

from worldloom.universe.findings import Path
from worldloom.universe.relevance import plain_keys
from worldloom.universe.schema.curriculum import Metric, Milestone, Stage
from worldloom.universe.schema.structure import describe
from worldloom_studio.controls import Button, ElidedLabel, Picker, column, plain_tip, row
from worldloom_studio.editors.chooser import Chooser
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import Repeater, ValueField, remark
from worldloom_studio.models.learning import overrides, stages
from worldloom_studio.models.learning.stages import STAGES
from worldloom_studio.models.wording import shorter

_METRICS = {metric: metric for metric in get_args(Metric)}
_SIDES = {"above": "above", "below": "below"}


class StageView(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._index, self._stage = editor, 0, Stage()
        self._on_offer: dict[str, Any] = {}
        self.form = KeyedForm(editor.commands)
        self._heading = SectionHeading("Overrides", "Add an override")
        self._heading.added.connect(self._offer_addresses)
        self.chooser = Chooser(self, "Find a value of the pack")
        self.chooser.picked.connect(self._override)
        self.overrides = Repeater(lambda _: _Override(editor))
        self._no_overrides = remark("None. Any value of the pack can differ at this stage.")
        self.advance, self.retreat = _Conditions(editor, "advance"), _Conditions(editor, "retreat")
        parts = (self._heading, self._no_overrides, self.overrides, self.advance, self.retreat)
        self.setLayout(column(self.form, *parts, margins=(0, 8, 0, 0), gap=4))

    def show_stage(self, lessons: Sequence[Stage], index: int) -> None:
        self._index, self._stage, path = index, lessons[index], (*STAGES, index)
        self.form.show_keys(
            path, plain_keys(self._editor.document.draft.pack, self._stage, but=("overrides",)), title="Stage"
        )
        self._no_overrides.setVisible(not self._stage.overrides)
        for view, address in zip(self.overrides.hold(len(self._stage.overrides)), self._stage.overrides, strict=True):
            view.show_override(index, address, overrides.as_text(self._stage.overrides[address]))
        if index == len(lessons) - 1:
            self.advance.show_tests(path, self._stage.advance, "Nothing follows the last stage.", is_idle=True)
        else:
            self.advance.show_tests(path, self._stage.advance, "Never by itself: only you can end this stage.")
        absence = "Never." if index else "Nothing comes before the first stage."
        self.retreat.show_tests(path, self._stage.retreat, absence, is_idle=index == 0)

    def _offer_addresses(self) -> None:
        self._on_offer = overrides.offered(self._editor.document, self._editor.studio.checker.universe)
        entries = [
            Entry(address, "not set" if value is None else shorter(overrides.as_text(value), 60))
            for address, value in self._on_offer.items()
            if address not in self._stage.overrides
        ]
        self.chooser.offer(entries, self._heading)

    def _override(self, address: str) -> None:
        document, value = self._editor.document, self._on_offer[address]
        if self._editor.attempt(lambda: overrides.set_override(document, self._index, address, value)):
            self._editor.refresh()
            self.overrides.members[-1].value.setFocus()
            self.overrides.members[-1].value.selectAll()


class _Override(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._stage, self._address = editor, 0, ""
        self._title, self.own = ElidedLabel(), ElidedLabel("small", steady_width=110)
        self.value, self._remove = ValueField("Override"), Button("Remove", "close", "quiet", icon_only=True)
        self.value.entered.connect(lambda text: editor.attempt(lambda: self._set(text)))
        self._remove.clicked.connect(lambda: editor.attempt(self._drop))
        layout = column(self._title, gap=3)
        layout.addLayout(row(self.value, self.own, self._remove))
        self.setLayout(layout)

    def show_override(self, stage: int, address: str, text: str) -> None:
        self._stage, self._address = stage, address
        self._title.setText(overrides.title(address))
        self._title.setToolTip(plain_tip(address))
        self.value.setAccessibleName(address)
        self.value.show_value("" if text == "null" else text, "not set")
        self.own.setText(f"pack: {shorter(overrides.own_value(self._editor.document, address), 400)}")
        self._remove.setAccessibleName(f"Remove the override of {address}")

    def _drop(self) -> None:
        self._editor.document.remove((*STAGES, self._stage, "overrides", self._address))

    def _set(self, text: str) -> None:
        overrides.set_override(self._editor.document, self._stage, self._address, overrides.from_text(text))


class _Conditions(QWidget):
    def __init__(self, editor: Editor, key: str) -> None:
        super().__init__()
        self._key = key
        self._path: Path = ()
        self._tests: list[Milestone] = []
        self._heading = SectionHeading(f"{key.capitalize()} when all hold", f"Add a condition to {key}")
        self._heading.setToolTip(describe(Stage, key))
        self._heading.added.connect(
            lambda: editor.attempt(lambda: stages.add_condition(editor.document, self._path, self._tests))
        )
        self.rows, self._absence = Repeater(lambda index: _Condition(editor, f"{key} condition {index + 1}")), remark()
        self.setLayout(column(self._heading, self.rows, self._absence))

    def show_tests(self, stage: Path, tests: list[Milestone], absence: str, *, is_idle: bool = False) -> None:
        self._path, self._tests = (*stage, self._key), tests
        self._heading.button.setVisible(not is_idle)
        self._absence.setText(absence)
        self._absence.setVisible(is_idle or not tests)
        for index, view in enumerate(self.rows.hold(len(tests))):
            view.show_test((*self._path, index), tests[index])


class _Condition(QWidget):
    def __init__(self, editor: Editor, name: str) -> None:
        super().__init__()
        self._path: Path
        self._test: Milestone
        self._metric, self._side = Picker(f"Metric of {name}"), Picker(f"Side of {name}")
        self._metric.setToolTip(plain_tip(describe(Milestone, "metric")))
        self._metric.setFixedWidth(98)
        self._side.setFixedWidth(80)
        self.threshold = ValueField(f"Threshold of {name}")
        remove = Button(f"Remove {name}", "close", "quiet", icon_only=True)
        for signal, edit in (
            (self._metric.picked, stages.choose_metric),
            (self._side.picked, stages.choose_side),
            (self.threshold.entered, stages.set_threshold),
        ):
            signal.connect(
                lambda new, edit=edit: editor.attempt(lambda: edit(editor.document, self._path, self._test, new))
            )
        remove.clicked.connect(lambda: editor.attempt(lambda: editor.document.remove(self._path)))
        self.setLayout(row(self._metric, self._side, self.threshold, remove, gap=4))

    def show_test(self, path: Path, test: Milestone) -> None:
        self._path, self._test = path, test
        self._metric.offer(_METRICS, test.metric)
        self._side.offer(_SIDES, stages.side_of(test))
        self.threshold.show_value(overrides.as_text(getattr(test, stages.side_of(test))))
