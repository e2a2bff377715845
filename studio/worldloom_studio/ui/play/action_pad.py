"""The on-screen controls of Play: a button for each discrete action, or a slider for each continuous one."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QWidget

from worldloom.worlds.protocol import Flags, Floats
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
    """The controls for one fixed action space. Create another when the actions change."""

    action_chosen = Signal(object)

    def __init__(
        self,
        discrete_bindings: list[key_bindings.DiscreteBinding],
        continuous_bindings: list[key_bindings.ContinuousBinding],
    ) -> None:
        super().__init__()
        self.discrete_bindings, self.continuous_bindings = discrete_bindings, continuous_bindings
        self.sliders = [NumberSlider(axis.label, axis.low, axis.high) for axis in continuous_bindings]
        self._buttons: dict[int, KeyButton] = {}
        self._action_mask: list[bool] = []
        self._fonts = FontCache()
        self.setLayout(layout := vbox(spacing=4))
        layout.addLayout(self._slider_grid() if self.continuous_bindings else self._button_grid())
        layout.addStretch()

    def action_for(self, key: str, held_keys: Collection[str]) -> int | Floats | None:
        """Return the action for a key press, or None if the key is not bound."""
        if self.continuous_bindings:
            is_bound = key == key_bindings.STEP_KEY or any(key in axis.keys for axis in self.continuous_bindings)
            return self._continuous_action(held_keys) if is_bound else None
        return next((binding.index for binding in self.discrete_bindings if key and binding.key == key), None)

    def set_action_mask(self, action_mask: Flags) -> None:
        self._action_mask = action_mask.tolist()
        for index, button in self._buttons.items():
            button.set_allowed(self._action_mask[index])

    def _button_grid(self) -> QGridLayout:
        grid = QGridLayout()
        shown = [
            binding for binding in self.discrete_bindings if binding.key or len(self.discrete_bindings) <= _MAX_BUTTONS
        ]
        grid.setSpacing(4)
        columns = 2 if all(len(binding.label) <= _MAX_SHORT_LABEL for binding in shown) else 1
        for number, binding in enumerate(shown):
            button = self._buttons[binding.index] = KeyButton(binding.label, binding.key, self._fonts)
            button.clicked.connect(partial(self._choose, binding.index))
            grid.addWidget(button, *divmod(number, columns))
        if len(shown) < len(self.discrete_bindings):
            more = Dropdown("More actions")
            more.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            more.setMenu(menu := QMenu(more))
            menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
            menu.aboutToShow.connect(partial(self._populate_overflow_menu, menu))
            grid.addWidget(more, grid.rowCount(), 0, 1, columns)
        return grid

    def _populate_overflow_menu(self, menu: QMenu) -> None:
        menu.clear()
        for binding in self.discrete_bindings[len(self._buttons) :]:
            action = menu.addAction(menu_text(binding.label), partial(self._choose, binding.index))
            action.setEnabled(self._action_mask[binding.index])

    def _slider_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(2)
        step = self._buttons[0] = KeyButton("Take a step", key_bindings.STEP_KEY, self._fonts)
        step.clicked.connect(lambda: self.action_chosen.emit(self._continuous_action(())))
        grid.addWidget(step)
        for axis, slider in zip(self.continuous_bindings, self.sliders, strict=True):
            name = ElidedLabel(tone="small")
            name.setText(axis.label)
            slider.set_value(axis.neutral)
            key_labels = Label(" ".join(_KEY_LABELS.get(key, key) for key in axis.keys), "small")
            grid.addLayout(hbox(name, None, key_labels, margins=(0, 6, 0, 0)), grid.rowCount(), 0)
            grid.addWidget(slider, grid.rowCount(), 0, Qt.AlignmentFlag.AlignTop)
        return grid

    def _continuous_action(self, held_keys: Collection[str]) -> Floats:
        return key_bindings.continuous_action(
            self.continuous_bindings, [slider.value or 0.0 for slider in self.sliders], held_keys
        )

    def _choose(self, index: int, _checked: bool = False) -> None:
        self.action_chosen.emit(index)
