"""The reward cards with controls of their own: formulas, shaping terms, modifiers and the composition."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox

from worldloom.universe.findings import Path
from worldloom.universe.schema.reward import Reward
from worldloom_studio.controls import DELETING_KEYS, Label, Picker, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.reward.card import Card
from worldloom_studio.editors.reward.range_bar import RangeBar
from worldloom_studio.models.reward import accounts, modifiers, terms
from worldloom_studio.models.reward.terms import COMPOSITION, EXTRINSIC, NOVELTY, Kind

_WAYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


def offered(kind: Kind) -> str:
    """Return a kind's title and what it pays, as a menu entry."""
    return f"{kind.title}:  pays {kind.pays}"


class KindCard(Card):
    """A card whose title is a drop-down of formulas or strategies."""

    def __init__(self, editor: Editor, purpose: str, kinds: Mapping[str, Kind]) -> None:
        self.picker = Picker(purpose)
        super().__init__(editor, self.picker)
        self._kinds = kinds

    def show_kind(self, name: str) -> None:
        self.picker.offer({key: offered(kind) for key, kind in self._kinds.items()}, name, self._kinds[name].title)


class TermCard(Card):
    """The card of a shaping term. Alt+Up and Alt+Down move the term, and Delete removes it."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.index, self.share = 0, Label(tone="small")
        self.share.setToolTip("Its share of the sample episode")
        self.header.addWidget(self.share)
        self._up, self._down = self.add_button("Move up", "chevron-up"), self.add_button("Move down", "chevron-down")
        self._up.clicked.connect(lambda: self._move(-1))
        self._down.clicked.connect(lambda: self._move(1))
        self.add_button("Remove the term", "close").clicked.connect(self._remove)

    def show_term(self, reward: Reward, index: int, color: str) -> None:
        self.index = index
        self.show_account(accounts.of_term(reward.shaping[index], index), color)
        self._up.setEnabled(index > 0)
        self._down.setEnabled(index < len(reward.shaping) - 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _WAYS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._move(_WAYS[key])
        elif key in DELETING_KEYS and self.hasFocus():
            self._remove()
        else:
            super().keyPressEvent(event)

    def _move(self, way: int) -> None:
        self.editor.attempt(lambda: terms.move_term(self.editor.document, self.index, self.index + way))

    def _remove(self) -> None:
        self.editor.attempt(lambda: terms.remove_term(self.editor.document, self.index))


class ModifierCard(Card):
    """The card of a modifier, with a bar that edits its ranges."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._name = ""
        self.bar = RangeBar("Ranges")
        self.bar.moved.connect(partial(self._edit, modifiers.move_boundary))
        self.bar.split.connect(partial(self._edit, modifiers.split_range))
        self.bar.removed.connect(partial(self._edit, modifiers.remove_range))
        split = self.add_button("Split the chosen range", "arrow-split-vertical")
        split.clicked.connect(lambda: self.bar.split.emit(self.bar.current, None))
        self._join = self.add_button("Remove the chosen range", "arrow-collapse-horizontal")
        self._join.clicked.connect(lambda: self.bar.removed.emit(self.bar.current))
        self.add_button("Remove the modifier", "close").clicked.connect(lambda: editor.commands.delete_entry(self.path))
        self._targets = {EXTRINSIC: QCheckBox("Main reward"), NOVELTY: QCheckBox("Novelty")}
        for target, box in self._targets.items():
            box.setAccessibleName(f"Apply to the {box.text().lower()}")
            box.clicked.connect(partial(self._apply, target))
        self.body.insertWidget(2, self.bar)
        self.body.addLayout(row(*self._targets.values(), None, gap=12))

    def show_modifier(self, name: str, reward: Reward, colors: Mapping[str, str]) -> None:
        """Show the modifier of this name. `colors` gives each meter's colour."""
        self._name, modifier, theme = name, reward.modifiers[name], self.editor.studio.theme
        self.show_account(accounts.of_modifier(name, modifier))
        ranges = [each for _, each in modifiers.in_order(modifier)]
        self.bar.setAccessibleName(f"Ranges of {name}")
        self.bar.show_ranges(ranges, colors.get(modifier.bar or "", theme.accent), theme)
        self._join.setEnabled(len(ranges) > 1)
        self._targets[EXTRINSIC].setChecked(name in reward.extrinsic.apply_modifiers)
        self._targets[NOVELTY].setChecked(name in reward.intrinsic.apply_modifiers)

    def _apply(self, target: Path, _checked: bool = False) -> None:
        self._edit(modifiers.set_applied, target, self._targets[target].isChecked())

    def _edit(self, edit: Callable[..., None], *arguments: object) -> None:
        self.editor.attempt(lambda: edit(self.editor.document, self._name, *arguments))


class LimitsCard(Card):
    """The card that squashes or clips the total reward."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._squash, self._clip = QCheckBox("Squash"), QCheckBox("Clip")
        self._squash.setToolTip("Pass the sum through tanh, which keeps it between −1 and 1")
        self._clip.setToolTip("Hold the sum within bounds")
        self._squash.clicked.connect(lambda on: self.put((*COMPOSITION, "normalize"), on))
        self._clip.clicked.connect(lambda on: editor.attempt(lambda: terms.set_clipping(editor.document, on)))
        self.header.addLayout(row(self._squash, self._clip, gap=10))

    def show_limits(self, reward: Reward, color: str) -> None:
        self._squash.setChecked(reward.composition.normalize)
        self._clip.setChecked(reward.composition.clip is not None)
        self.show_account(accounts.of_composition(reward), color if accounts.is_limited(reward) else "")
