"""A ragdoll's Actions tab: its presets, and each action's range and strength, previewed on a suspended body."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout

from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.kinds.ragdoll.skeleton import side_of
from worldloom_studio.models.forms.rows import key_label
from worldloom_studio.models.ragdoll import actions
from worldloom_studio.models.ragdoll.previews import ActionPreview
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import NumberSlider, SectionHeading
from worldloom_studio.ui.ragdoll.preview import RagdollPreview, with_preview
from worldloom_studio.ui.widgets.controls import Label, Picker, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_PRESETS = {
    "observation": {"full": "Everything", "original": "The original 12 values"},
    "actions": {"joint_targets": "18 joint targets", "bone_impulses": "17 bone impulses"},
}


class RagdollActionsEditor(Editor):
    title = "Actions"
    placement = "last"
    file_stems = ("control", "body")

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._actions: list[actions.DriveRow] = []
        self._index, self.action_preview = 0, ActionPreview()
        self.presets = {"observation": Picker("What it observes"), "actions": Picker("How it acts")}
        for key, picker in self.presets.items():
            picker.picked.connect(
                lambda name, key=key: self.try_edit(lambda: self.document.put(("control", key), name))
            )
        self.list, self._heading = EntryList("Actions"), SectionHeading("")
        self.list.entry_selected.connect(self._select_action)
        self.preview = RagdollPreview(("torques",))
        self.preview.controls.bone_picked.connect(self._on_bone_picked)

        self.limits = [NumberSlider(name) for name in ("Lowest", "Highest")]
        for end, slider in enumerate(self.limits):
            slider.value_changed.connect(partial(self._set_limit, end))
        self.strength, self.test_value = NumberSlider("Strength"), NumberSlider("Action to try", -1, 1, signed=True)
        self.strength.value_changed.connect(self._set_strength)
        self.test_value.value_changed.connect(lambda value, _: self._hold_test_value(min(max(value, -1), 1)))
        self.sweep, self.separate_sides = QCheckBox("Sweep"), QCheckBox("Sides apart")
        self.sweep.setChecked(True)
        self.sweep.clicked.connect(
            lambda is_sweeping: self._hold_test_value(None if is_sweeping else self.action_preview.value)
        )
        self.separate_sides.clicked.connect(
            lambda is_separate: self.try_edit(
                lambda: actions.set_sides_separate(self.document, self._action, is_separate)
            )
        )

        controls = vbox(spacing=2, margins=(0, 6, 0, 0))
        controls.addLayout(
            _labelled_grid({"Observes": self.presets["observation"], "Acts by": self.presets["actions"]})
        )
        controls.addSpacing(6)
        sliders = {
            "Lowest": self.limits[0],
            "Highest": self.limits[1],
            "Strength": self.strength,
            "Try": self.test_value,
        }
        for widget in (
            self.list,
            self._heading,
            container(_labelled_grid(sliders)),
            container(hbox(self.sweep, self.separate_sides, None, spacing=14)),
        ):
            controls.addWidget(widget)
        self.setLayout(with_preview(controls, self.preview))

    @property
    def _action(self) -> actions.DriveRow:
        return self._actions[self._index]

    def refresh(self) -> None:
        super().refresh()
        if self.action_preview.held_value is None:
            self.test_value.set_value(round(self.action_preview.value, 2))

    def show_pack(self, pack: RagdollPack) -> None:
        for key, picker in self.presets.items():
            picker.set_choices(_PRESETS[key], getattr(pack.control, key))
        self._actions, selection = actions.drive_rows(pack), self.document.selection
        selected = (index for index, action in enumerate(self._actions) if selection[:3] == action.path)
        self._index = next(selected, min(self._index, len(self._actions) - 1))
        self.list.set_entries([ListEntry(key_label(each.name), each.summary) for each in self._actions], self._index)
        action = self._action
        self._heading.set_title(action.name.replace("_", " "))
        for slider, value, kind in zip((*self.limits, self.strength), action.gearing, (0, 0, 1), strict=True):
            slider.set_range(action.slider_ranges[kind])
            slider.setToolTip(action.units[kind])
            slider.set_value(value)
        self.separate_sides.setChecked(bool(side_of(action.name)))
        self.separate_sides.setEnabled(bool(side_of(action.bones[0])))
        self.preview.play(partial(self.action_preview.scenes, pack.body, pack.control, action.name), action.bones)

    def _select_action(self, index: int) -> None:
        self.try_edit(lambda: self.document.select(self._actions[index].path))

    def _on_bone_picked(self, bone: str) -> None:
        """Select the next of the actions that move this bone."""
        moving = [index for index, action in enumerate(self._actions) if bone in action.bones]
        if moving:
            self._select_action(next((index for index in moving if index > self._index), moving[0]))

    def _set_limit(self, end: int, value: float, merge_key: object) -> None:
        self.try_edit(lambda: actions.set_range_end(self.document, self._action, end, value, merge_key))

    def _set_strength(self, value: float, merge_key: object) -> None:
        self.try_edit(lambda: self.document.put((*self._action.path, "strength"), value, merge_key))

    def _hold_test_value(self, value: float | None) -> None:
        self.action_preview.held_value = value
        self.sweep.setChecked(value is None)
        self.test_value.set_value(round(self.action_preview.value if value is None else value, 2))


def _labelled_grid(controls: dict[str, Picker] | dict[str, NumberSlider]) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(3)
    grid.setColumnStretch(1, 1)
    for row_index, (text, control) in enumerate(controls.items()):
        grid.addWidget(Label(text, "muted"), row_index, 0)
        grid.addWidget(control, row_index, 1)
    return grid
