"""The on-screen controls of Play: a button for each discrete action, and a slider for each continuous one."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QWidget

from worldloom.worlds.protocol import Flags
from worldloom_studio.models.play import key_bindings
from worldloom_studio.render.canvas import RIGHT, Canvas, FontCache
from worldloom_studio.ui.forms import NumberSlider
from worldloom_studio.ui.widgets.controls import (
    Button,
    Dropdown,
    ElidedLabel,
    Label,
    hbox,
    menu_text,
    plain_tooltip,
    vbox,
)

_MAX_BUTTONS = 24
"""With more actions than this, those that have no key go into a menu."""
_KEY_LABELS = {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→", "PgDown": "PgDn"}
_MAX_SHORT_LABEL = 9
"""The buttons form two columns unless a label is longer than this."""


class KeyButton(Button):
    """An action's button, which shows its key. While the action is masked it is struck through, but still clickable."""

    def __init__(self, label: str, key: str, fonts: FontCache) -> None:
        super().__init__("")
        self.is_allowed = True
        self._label, self._key_label, self._fonts = label, _KEY_LABELS.get(key, key), fonts
        self.setAccessibleName(label)
        self.setToolTip(plain_tooltip(f"{label}  ({key})" if key else label))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_allowed(self, is_allowed: bool) -> None:
        if is_allowed != self.is_allowed:
            self.is_allowed = is_allowed
            self.setAccessibleDescription("" if is_allowed else "Not allowed now")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme, inner = self._theme, QRectF(self.rect()).adjusted(8, 0, -6, 0)
        key_width = self._fonts.text_width(self._key_label, 10) + 4 if self._key_label else 0
        label = inner.adjusted(0, 0, -key_width, 0)
        with QPainter(self) as painter:
            canvas = Canvas(painter, theme, self._fonts)
            canvas.text(inner, self._key_label, 10, theme.muted, RIGHT)
            canvas.text(label, self._label, 12, theme.text if self.is_allowed else theme.muted)
            if not self.is_allowed:
                label.setWidth(min(label.width(), self._fonts.text_width(self._label, 12)))
                y = round(label.center().y())
                canvas.stroke(theme.muted, 1).drawLine(round(label.left()), y, round(label.right()), y)


class ActionPad(QWidget):
    """The controls for one fixed action space. Create another when the actions change.

    Where an action is a single choice, each button takes a step. Otherwise the buttons and sliders set the parts of
    the action, and one more button takes the step.
    """

    action_chosen = Signal(object)

    def __init__(self, controls: key_bindings.PlayControls | None = None) -> None:
        super().__init__()
        self.controls = controls = controls or key_bindings.PlayControls()
        self.sliders = [NumberSlider(axis.label, axis.low, axis.high) for axis in controls.continuous]
        self._has_parts = bool(controls.choices or controls.continuous)
        self._selected = [choice.start for choice in controls.choices]
        self._choice_labels = [ElidedLabel(tone="small") for _ in controls.choices]
        self._buttons: dict[int, KeyButton] = {}
        self._action_mask: list[bool] = []
        self._fonts = FontCache()
        self.setLayout(layout := vbox(spacing=4))
        layout.addLayout(
            self._parts_grid() if self._has_parts else self._button_grid(controls.discrete, self.action_chosen.emit)
        )
        layout.addStretch()

    def action_for(self, key: str, held_keys: Collection[str]) -> int | NDArray[Any] | None:
        """Return the action for a key press, or None if the key is not bound."""
        index = next((binding.index for binding in self.controls.discrete if key and binding.key == key), None)
        if not self._has_parts:
            return index
        is_bound = key == key_bindings.STEP_KEY or any(key in axis.keys for axis in self.controls.continuous)
        return self._action_of_parts(held_keys) if is_bound or index is not None else None

    def set_action_mask(self, action_mask: Flags) -> None:
        self._action_mask = action_mask.tolist()
        for index, button in self._buttons.items():
            button.set_allowed(self._action_mask[index])

    def _button_grid(self, bindings: list[key_bindings.DiscreteBinding], pick: Callable[[int], None]) -> QGridLayout:
        grid = QGridLayout()
        shown = [binding for binding in bindings if binding.key or len(bindings) <= _MAX_BUTTONS]
        grid.setSpacing(4)
        columns = 2 if all(len(binding.label) <= _MAX_SHORT_LABEL for binding in shown) else 1
        for number, binding in enumerate(shown):
            button = self._buttons[binding.index] = KeyButton(binding.label, binding.key, self._fonts)
            button.setCheckable(self._has_parts)
            button.clicked.connect(partial(self._pick, pick, binding.index))
            grid.addWidget(button, *divmod(number, columns))
        if len(shown) < len(bindings):
            more = Dropdown("More actions")
            more.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            more.setMenu(menu := QMenu(more))
            menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
            menu.aboutToShow.connect(partial(self._populate_overflow_menu, menu, bindings[len(shown) :], pick))
            grid.addWidget(more, grid.rowCount(), 0, 1, columns)
        return grid

    def _populate_overflow_menu(
        self, menu: QMenu, bindings: list[key_bindings.DiscreteBinding], pick: Callable[[int], None]
    ) -> None:
        menu.clear()
        for binding in bindings:
            action = menu.addAction(menu_text(binding.label), partial(self._pick, pick, binding.index))
            action.setEnabled(self._action_mask[binding.index])

    def _parts_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(2)
        step = KeyButton("Take a step", key_bindings.STEP_KEY, self._fonts)
        step.clicked.connect(lambda: self.action_chosen.emit(self._action_of_parts(())))
        grid.addWidget(step)
        for number, (choice, name) in enumerate(zip(self.controls.choices, self._choice_labels, strict=True)):
            grid.addLayout(hbox(name, margins=(0, 6, 0, 0)), grid.rowCount(), 0)
            grid.addLayout(self._button_grid(self._options(number), partial(self._select, number)), grid.rowCount(), 0)
            self._select(number, choice.start)
        for axis, slider in zip(self.controls.continuous, self.sliders, strict=True):
            name = ElidedLabel(tone="small")
            name.setText(axis.label)
            slider.set_value(axis.neutral)
            key_labels = Label(" ".join(_KEY_LABELS.get(key, key) for key in axis.keys), "small")
            grid.addLayout(hbox(name, None, key_labels, margins=(0, 6, 0, 0)), grid.rowCount(), 0)
            grid.addWidget(slider, grid.rowCount(), 0, Qt.AlignmentFlag.AlignTop)
        return grid

    def _options(self, number: int) -> list[key_bindings.DiscreteBinding]:
        """Return the options of one of the choices, each labelled without the choice's name."""
        choice = self.controls.choices[number]
        return [
            replace(binding, label=binding.label.removeprefix(f"{choice.name}="))
            for binding in self.controls.discrete
            if 0 <= binding.index - choice.start < choice.size
        ]

    def _select(self, number: int, index: int) -> None:
        """Select the option that one of the choices takes while none of its keys is held."""
        self._selected[number] = index
        for binding in self._options(number):
            if button := self._buttons.get(binding.index):
                button.setChecked(binding.index == index)
            if binding.index == index:
                self._choice_labels[number].setText(f"{self.controls.choices[number].name}: {binding.label}")

    def _action_of_parts(self, held_keys: Collection[str]) -> NDArray[Any]:
        if self.controls.choices:
            return key_bindings.choices_action(self.controls, self._selected, held_keys)
        values = [slider.value or 0.0 for slider in self.sliders]
        return key_bindings.continuous_action(self.controls.continuous, values, held_keys)

    def _pick(self, pick: Callable[[int], None], index: int, _checked: bool = False) -> None:
        pick(index)
