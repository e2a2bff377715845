"""A ragdoll's Actions tab: its presets, and each action's range and strength, previewed on a suspended body."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout

from worldloom.universe.ragdoll.skeleton import side_of
from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, Picker, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.editors.forms import NumberSlider, SectionHeading
from worldloom_studio.editors.parts import holder
from worldloom_studio.editors.ragdoll.podium import Podium, beside
from worldloom_studio.models.forms.rows import in_words
from worldloom_studio.models.ragdoll import drives
from worldloom_studio.models.ragdoll.shows import Trial

_PRESETS = {
    "observation": {"full": "Everything", "original": "The original 12 values"},
    "actions": {"joint_targets": "18 joint targets", "bone_impulses": "17 bone impulses"},
}


class DrivesEditor(Editor):
    title = "Actions"
    stems = ("control", "body")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._actions: list[drives.Listed] = []
        self._index, self.trial = 0, Trial()
        self.presets = {"observation": Picker("What it observes"), "actions": Picker("How it acts")}
        for key, picker in self.presets.items():
            picker.picked.connect(lambda name, key=key: self.attempt(lambda: self.document.put(("control", key), name)))
        self.list, self._heading = EntryList("Actions"), SectionHeading("")
        self.list.chosen.connect(self._choose)
        self.podium = Podium(("torques",))
        self.podium.view.orbiter.picked.connect(self._choose_bone)

        self.ends = [NumberSlider(name) for name in ("Lowest", "Highest")]
        for end, slider in enumerate(self.ends):
            slider.changed.connect(partial(self._set_end, end))
        self.strength, self.value = NumberSlider("Strength"), NumberSlider("Action to try", -1, 1, signed=True)
        self.strength.changed.connect(self._set_strength)
        self.value.changed.connect(lambda value, _: self._hold(min(max(value, -1), 1)))
        self.sweep, self.apart = QCheckBox("Sweep"), QCheckBox("Sides apart")
        self.sweep.setChecked(True)
        self.sweep.clicked.connect(lambda is_on: self._hold(None if is_on else self.trial.value))
        self.apart.clicked.connect(lambda on: self.attempt(lambda: drives.set_apart(self.document, self._action, on)))

        controls = column(gap=2, margins=(0, 6, 0, 0))
        controls.addLayout(_labelled({"Observes": self.presets["observation"], "Acts by": self.presets["actions"]}))
        controls.addSpacing(6)
        sliders = {"Lowest": self.ends[0], "Highest": self.ends[1], "Strength": self.strength, "Try": self.value}
        for part in (
            self.list,
            self._heading,
            holder(_labelled(sliders)),
            holder(row(self.sweep, self.apart, None, gap=14)),
        ):
            controls.addWidget(part)
        self.setLayout(beside(controls, self.podium))

    @property
    def _action(self) -> drives.Listed:
        return self._actions[self._index]

    def refresh(self) -> None:
        super().refresh()
        if self.trial.held is None:
            self.value.show_value(round(self.trial.value, 2))

    def show_pack(self, pack: RagdollPack) -> None:
        for key, picker in self.presets.items():
            picker.offer(_PRESETS[key], getattr(pack.control, key))
        self._actions, selection = drives.listed(pack), self.document.selection
        chosen = (index for index, action in enumerate(self._actions) if selection[:3] == action.path)
        self._index = next(chosen, min(self._index, len(self._actions) - 1))
        self.list.show_entries([Entry(in_words(each.name), each.summary) for each in self._actions], self._index)
        action = self._action
        self._heading.set_title(action.name.replace("_", " "))
        for slider, value, kind in zip((*self.ends, self.strength), action.gearing, (0, 0, 1), strict=True):
            slider.set_span(action.spans[kind])
            slider.setToolTip(action.units[kind])
            slider.show_value(value)
        self.apart.setChecked(bool(side_of(action.name)))
        self.apart.setEnabled(bool(side_of(action.bones[0])))
        self.podium.present(partial(self.trial.trying, pack.body, pack.control, action.name), action.bones)

    def _choose(self, index: int) -> None:
        self.attempt(lambda: self.document.select(self._actions[index].path))

    def _choose_bone(self, bone: str) -> None:
        """Select the next of the actions that move this bone."""
        moving = [index for index, action in enumerate(self._actions) if bone in action.bones]
        if moving:
            self._choose(next((index for index in moving if index > self._index), moving[0]))

    def _set_end(self, end: int, value: float, gesture: object) -> None:
        self.attempt(lambda: drives.set_end(self.document, self._action, end, value, gesture))

    def _set_strength(self, value: float, gesture: object) -> None:
        self.attempt(lambda: self.document.put((*self._action.path, "strength"), value, gesture))

    def _hold(self, value: float | None) -> None:
        self.trial.held = value
        self.sweep.setChecked(value is None)
        self.value.show_value(round(self.trial.value if value is None else value, 2))


def _labelled(controls: dict[str, Picker] | dict[str, NumberSlider]) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(3)
    grid.setColumnStretch(1, 1)
    for line, (text, control) in enumerate(controls.items()):
        grid.addWidget(Label(text, "muted"), line, 0)
        grid.addWidget(control, line, 1)
    return grid
