"""The reward cards with controls of their own: formulas, shaping terms, modifiers and the composition."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox

from worldloom.universe.findings import PackPath
from worldloom.universe.schema.reward import Reward
from worldloom_studio.models.design.reward.summaries import INTRINSIC
from worldloom_studio.models.town.reward import modifiers, summaries, terms
from worldloom_studio.models.town.reward.terms import COMPOSITION, EXTRINSIC
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.reward.card import RewardCard
from worldloom_studio.ui.town.reward.range_bar import RangeBar
from worldloom_studio.ui.widgets.controls import DELETE_KEYS, Label, hbox

_KEY_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class TermCard(RewardCard):
    """The card of a shaping term. Alt+Up and Alt+Down move the term, and Delete removes it."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.index, self.fraction_label = 0, Label(tone="small")
        self.fraction_label.setToolTip("Its share of the sample episode")
        self.header.addWidget(self.fraction_label)
        self._up, self._down = self.add_button("Move up", "chevron-up"), self.add_button("Move down", "chevron-down")
        self._up.clicked.connect(lambda: self._move(-1))
        self._down.clicked.connect(lambda: self._move(1))
        self.add_button("Remove the term", "close").clicked.connect(self._remove)

    def set_term(self, reward: Reward, index: int, color: str) -> None:
        self.index = index
        self.set_summary(summaries.shaping_summary(reward.shaping[index], index), color)
        self._up.setEnabled(index > 0)
        self._down.setEnabled(index < len(reward.shaping) - 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _KEY_STEPS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._move(_KEY_STEPS[key])
        elif key in DELETE_KEYS and self.hasFocus():
            self._remove()
        else:
            super().keyPressEvent(event)

    def _move(self, step: int) -> None:
        self.editor.try_edit(lambda: terms.move_term(self.editor.document, self.index, self.index + step))

    def _remove(self) -> None:
        self.editor.try_edit(lambda: terms.remove_term(self.editor.document, self.index))


class ModifierCard(RewardCard):
    """The card of a modifier, with a bar that edits its ranges."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._name = ""
        self.bar = RangeBar("Ranges")
        self.bar.move_requested.connect(partial(self._edit, modifiers.move_boundary))
        self.bar.split_requested.connect(partial(self._edit, modifiers.split_range))
        self.bar.remove_requested.connect(partial(self._edit, modifiers.remove_range))
        split = self.add_button("Split the chosen range", "arrow-split-vertical")
        split.clicked.connect(lambda: self.bar.split_requested.emit(self.bar.current, None))
        self._remove_range_button = self.add_button("Remove the chosen range", "arrow-collapse-horizontal")
        self._remove_range_button.clicked.connect(lambda: self.bar.remove_requested.emit(self.bar.current))
        self.add_button("Remove the modifier", "close").clicked.connect(
            lambda: editor.edit_commands.delete_entry(self.path)
        )
        self._targets = {EXTRINSIC: QCheckBox("Main reward"), INTRINSIC: QCheckBox("Novelty")}
        for target, box in self._targets.items():
            box.setAccessibleName(f"Apply to the {box.text().lower()}")
            box.clicked.connect(partial(self._on_target_clicked, target))
        self.body.insertWidget(2, self.bar)
        self.body.addLayout(hbox(*self._targets.values(), None, spacing=12))

    def set_modifier(self, name: str, reward: Reward, colors: Mapping[str, str]) -> None:
        """Show the modifier of this name. `colors` gives each meter's colour."""
        self._name, modifier, theme = name, reward.modifiers[name], self.editor.workspace.theme
        self.set_summary(summaries.modifier_summary(name, modifier))
        ranges = [each for _, each in modifiers.sorted_ranges(modifier)]
        self.bar.setAccessibleName(f"Ranges of {name}")
        self.bar.set_ranges(ranges, colors.get(modifier.bar or "", theme.accent), theme)
        self._remove_range_button.setEnabled(len(ranges) > 1)
        self._targets[EXTRINSIC].setChecked(name in reward.extrinsic.apply_modifiers)
        self._targets[INTRINSIC].setChecked(name in reward.intrinsic.apply_modifiers)

    def _on_target_clicked(self, target: PackPath, _checked: bool = False) -> None:
        self._edit(modifiers.set_applied, target, self._targets[target].isChecked())

    def _edit(self, edit: Callable[..., None], *arguments: object) -> None:
        self.editor.try_edit(lambda: edit(self.editor.document, self._name, *arguments))


class CompositionCard(RewardCard):
    """The card that squashes or clips the total reward."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._squash, self._clip = QCheckBox("Squash"), QCheckBox("Clip")
        self._squash.setToolTip("Pass the sum through tanh, which keeps it between −1 and 1")
        self._clip.setToolTip("Hold the sum within bounds")
        self._squash.clicked.connect(lambda checked: self.put((*COMPOSITION, "normalize"), checked))
        self._clip.clicked.connect(
            lambda checked: editor.try_edit(lambda: terms.set_clipping(editor.document, checked))
        )
        self.header.addLayout(hbox(self._squash, self._clip, spacing=10))

    def set_composition(self, reward: Reward, color: str) -> None:
        self._squash.setChecked(reward.composition.normalize)
        self._clip.setChecked(reward.composition.clip is not None)
        self.set_summary(summaries.composition_summary(reward), color if summaries.is_limited(reward) else "")
