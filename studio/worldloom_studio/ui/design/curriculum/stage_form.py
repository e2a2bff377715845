"""The form for one curriculum stage: its name, difficulty and overrides, and its conditions to advance or retreat."""

from collections.abc import Sequence
from typing import Any, get_args

from PySide6.QtWidgets import QWidget

from worldloom.universe.findings import PackPath
from worldloom.universe.relevance.settings import relevant_value_keys
from worldloom.universe.schema.curriculum import Milestone, MilestoneMetric, Stage
from worldloom.universe.schema.introspection import key_help
from worldloom_studio.models.design.curriculum import overrides, stages
from worldloom_studio.models.design.curriculum.stages import STAGES
from worldloom_studio.models.formatting import elide
from worldloom_studio.models.forms.value_text import from_yaml_text
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Picker, hbox, plain_tooltip, vbox
from worldloom_studio.ui.widgets.editor_widgets import Repeater, ValueField, wrapped_label
from worldloom_studio.ui.widgets.entry_list import ListEntry
from worldloom_studio.ui.widgets.search_popup import SearchPopup

_METRICS = {metric: metric for metric in get_args(MilestoneMetric)}
_COMPARISONS = {"above": "above", "below": "below"}


class StageForm(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._index, self._stage = editor, 0, Stage()
        self._overridable: dict[str, Any] = {}
        self.form = FilteredForm(editor.workspace, editor.edit_commands)
        self._heading = SectionHeading("Overrides", "Add an override")
        self._heading.add_requested.connect(self._show_override_popup)
        self.override_popup = SearchPopup(self, "Find a value of the pack")
        self.override_popup.picked.connect(self._add_override)
        self.overrides = Repeater(lambda _: _OverrideRow(editor))
        self._no_overrides = wrapped_label("None. Any value of the pack can differ at this stage.")
        self.advance, self.retreat = _ConditionList(editor, "advance"), _ConditionList(editor, "retreat")
        widgets = (self._heading, self._no_overrides, self.overrides, self.advance, self.retreat)
        self.setLayout(vbox(self.form, *widgets, margins=(0, 8, 0, 0), spacing=4))

    def set_stage(self, all_stages: Sequence[Stage], index: int) -> None:
        self._index, self._stage, path = index, all_stages[index], (*STAGES, index)
        self.form.set_keys(
            path,
            relevant_value_keys(self._editor.document.draft.pack, self._stage, exclude=("overrides",)),
            title="Stage",
        )
        self._no_overrides.setVisible(not self._stage.overrides)
        for view, address in zip(
            self.overrides.set_count(len(self._stage.overrides)), self._stage.overrides, strict=True
        ):
            view.set_override(index, address, overrides.to_yaml_text(self._stage.overrides[address]))
        if index == len(all_stages) - 1:
            self.advance.set_conditions(path, self._stage.advance, "Nothing follows the last stage.", is_unused=True)
        else:
            self.advance.set_conditions(path, self._stage.advance, "Never by itself: only you can end this stage.")
        placeholder = "Never." if index else "Nothing comes before the first stage."
        self.retreat.set_conditions(path, self._stage.retreat, placeholder, is_unused=index == 0)

    def _show_override_popup(self) -> None:
        self._overridable = overrides.overridable_values(self._editor.document, self._editor.workspace.checker.universe)
        entries = [
            ListEntry(address, "not set" if value is None else elide(overrides.to_yaml_text(value), 60))
            for address, value in self._overridable.items()
            if address not in self._stage.overrides
        ]
        self.override_popup.show_below(entries, self._heading)

    def _add_override(self, address: str) -> None:
        document, value = self._editor.document, self._overridable[address]
        if self._editor.try_edit(lambda: overrides.set_override(document, self._index, address, value)):
            self._editor.refresh()
            self.overrides.widgets[-1].value.setFocus()
            self.overrides.widgets[-1].value.selectAll()


class _OverrideRow(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._stage_index, self._address = editor, 0, ""
        self._title, self.base_value = ElidedLabel(), ElidedLabel("small", preferred_width=110)
        self.value, self._remove_button = ValueField("Override"), Button("Remove", "close", "quiet", icon_only=True)
        self.value.committed.connect(lambda text: editor.try_edit(lambda: self._commit(text)))
        self._remove_button.clicked.connect(lambda: editor.try_edit(self._remove_override))
        layout = vbox(self._title, spacing=3)
        layout.addLayout(hbox(self.value, self.base_value, self._remove_button))
        self.setLayout(layout)

    def set_override(self, stage_index: int, address: str, text: str) -> None:
        self._stage_index, self._address = stage_index, address
        self._title.setText(overrides.address_label(address))
        self._title.setToolTip(plain_tooltip(address))
        self.value.setAccessibleName(address)
        self.value.set_value("" if text == "null" else text, "not set")
        self.base_value.setText(f"pack: {elide(overrides.base_value_text(self._editor.document, address), 400)}")
        self._remove_button.setAccessibleName(f"Remove the override of {address}")

    def _remove_override(self) -> None:
        self._editor.document.remove((*STAGES, self._stage_index, "overrides", self._address))

    def _commit(self, text: str) -> None:
        overrides.set_override(self._editor.document, self._stage_index, self._address, from_yaml_text(text))


class _ConditionList(QWidget):
    def __init__(self, editor: Editor, key: str) -> None:
        super().__init__()
        self._key = key
        self._path: PackPath = ()
        self._conditions: list[Milestone] = []
        self._heading = SectionHeading(f"{key.capitalize()} when all hold", f"Add a condition to {key}")
        self._heading.setToolTip(key_help(Stage, key))
        self._heading.add_requested.connect(
            lambda: editor.try_edit(lambda: stages.add_condition(editor.document, self._path, self._conditions))
        )
        self.rows, self._placeholder = (
            Repeater(lambda index: _ConditionRow(editor, f"{key} condition {index + 1}")),
            wrapped_label(),
        )
        self.setLayout(vbox(self._heading, self.rows, self._placeholder))

    def set_conditions(
        self, stage_path: PackPath, conditions: list[Milestone], placeholder: str, *, is_unused: bool = False
    ) -> None:
        self._path, self._conditions = (*stage_path, self._key), conditions
        self._heading.add_button.setVisible(not is_unused)
        self._placeholder.setText(placeholder)
        self._placeholder.setVisible(is_unused or not conditions)
        for index, view in enumerate(self.rows.set_count(len(conditions))):
            view.set_condition((*self._path, index), conditions[index])


class _ConditionRow(QWidget):
    def __init__(self, editor: Editor, name: str) -> None:
        super().__init__()
        self._path: PackPath
        self._condition: Milestone
        self._metric, self._comparison = Picker(f"Metric of {name}"), Picker(f"Side of {name}")
        self._metric.setToolTip(plain_tooltip(key_help(Milestone, "metric")))
        self._metric.setFixedWidth(98)
        self._comparison.setFixedWidth(80)
        self.threshold = ValueField(f"Threshold of {name}")
        remove = Button(f"Remove {name}", "close", "quiet", icon_only=True)
        for signal, edit in (
            (self._metric.picked, stages.set_metric),
            (self._comparison.picked, stages.set_comparison),
            (self.threshold.committed, stages.set_threshold),
        ):
            signal.connect(
                lambda value, edit=edit: editor.try_edit(
                    lambda: edit(editor.document, self._path, self._condition, value)
                )
            )
        remove.clicked.connect(lambda: editor.try_edit(lambda: editor.document.remove(self._path)))
        self.setLayout(hbox(self._metric, self._comparison, self.threshold, remove, spacing=4))

    def set_condition(self, path: PackPath, condition: Milestone) -> None:
        self._path, self._condition = path, condition
        self._metric.set_choices(_METRICS, condition.metric)
        self._comparison.set_choices(_COMPARISONS, stages.comparison_of(condition))
        self.threshold.set_value(overrides.to_yaml_text(getattr(condition, stages.comparison_of(condition))))
