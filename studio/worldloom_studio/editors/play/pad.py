"""The on-screen controls of Play: a button for each discrete action, or a slider for each continuous one."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QWidget

from worldloom.worlds.protocol import Flags, Floats
from worldloom_studio.controls import Button, Dropdown, ElidedLabel, Label, column, menu_text, plain_tip, row
from worldloom_studio.editors.forms import NumberSlider
from worldloom_studio.models.play import keys
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter

_FEW = 24
"""With more actions than this, those that have no key go into a menu."""
_CAPS = {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→", "PgDown": "PgDn"}
_SHORT_LABEL = 9
"""The buttons form two columns unless a label is longer than this."""


class KeyButton(Button):
    """An action's button, which shows its key. While the action is masked it is struck through, but still clickable."""

    def __init__(self, label: str, key: str, typesetter: Typesetter) -> None:
        super().__init__("")
        self.is_allowed = True
        self._label, self._cap, self._type = label, _CAPS.get(key, key), typesetter
        self.setAccessibleName(label)
        self.setToolTip(plain_tip(f"{label}  ({key})" if key else label))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_allowed(self, is_allowed: bool) -> None:
        if is_allowed != self.is_allowed:
            self.is_allowed = is_allowed
            self.setAccessibleDescription("" if is_allowed else "Not allowed now")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme, inner = self._theme, QRectF(self.rect()).adjusted(8, 0, -6, 0)
        cap_width = self._type.width(self._cap, 10) + 4 if self._cap else 0
        label = inner.adjusted(0, 0, -cap_width, 0)
        with QPainter(self) as painter:
            canvas = Canvas(painter, theme, self._type)
            canvas.text(inner, self._cap, 10, theme.muted, RIGHT)
            canvas.text(label, self._label, 12, theme.text if self.is_allowed else theme.muted)
            if not self.is_allowed:
                label.setWidth(min(label.width(), self._type.width(self._label, 12)))
                y = round(label.center().y())
                canvas.stroke(theme.muted, 1).drawLine(round(label.left()), y, round(label.right()), y)


class Pad(QWidget):
    """The controls for one fixed action space. Create another when the actions change."""

    chosen = Signal(object)

    def __init__(self, choices: list[keys.Choice], levers: list[keys.Lever]) -> None:
        super().__init__()
        self.choices, self.levers = choices, levers
        self.sliders = [NumberSlider(lever.label, lever.low, lever.high) for lever in levers]
        self._buttons: dict[int, KeyButton] = {}
        self._allowed: list[bool] = []
        self._type = Typesetter()
        self.setLayout(layout := column(gap=4))
        layout.addLayout(self._lever_rows() if self.levers else self._button_grid())
        layout.addStretch()

    def action_for(self, key: str, held: Collection[str]) -> int | Floats | None:
        """Return the action for a key press, or None if the key is not bound."""
        if self.levers:
            is_bound = key == keys.STEP or any(key in lever.keys for lever in self.levers)
            return self._pushed(held) if is_bound else None
        return next((choice.index for choice in self.choices if key and choice.key == key), None)

    def show_mask(self, allowed: Flags) -> None:
        self._allowed = allowed.tolist()
        for index, button in self._buttons.items():
            button.show_allowed(self._allowed[index])

    def _button_grid(self) -> QGridLayout:
        grid = QGridLayout()
        shown = [choice for choice in self.choices if choice.key or len(self.choices) <= _FEW]
        grid.setSpacing(4)
        across = 2 if all(len(choice.label) <= _SHORT_LABEL for choice in shown) else 1
        for number, choice in enumerate(shown):
            button = self._buttons[choice.index] = KeyButton(choice.label, choice.key, self._type)
            button.clicked.connect(partial(self._choose, choice.index))
            grid.addWidget(button, *divmod(number, across))
        if len(shown) < len(self.choices):
            more = Dropdown("More actions")
            more.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            more.setMenu(menu := QMenu(more))
            menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
            menu.aboutToShow.connect(partial(self._list_the_rest, menu))
            grid.addWidget(more, grid.rowCount(), 0, 1, across)
        return grid

    def _list_the_rest(self, menu: QMenu) -> None:
        menu.clear()
        for choice in self.choices[len(self._buttons) :]:
            entry = menu.addAction(menu_text(choice.label), partial(self._choose, choice.index))
            entry.setEnabled(self._allowed[choice.index])

    def _lever_rows(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(2)
        step = self._buttons[0] = KeyButton("Take a step", keys.STEP, self._type)
        step.clicked.connect(lambda: self.chosen.emit(self._pushed(())))
        grid.addWidget(step)
        for lever, slider in zip(self.levers, self.sliders, strict=True):
            name = ElidedLabel(tone="small")
            name.setText(lever.label)
            slider.show_value(lever.rest)
            caps = Label(" ".join(_CAPS.get(key, key) for key in lever.keys), "small")
            grid.addLayout(row(name, None, caps, margins=(0, 6, 0, 0)), grid.rowCount(), 0)
            grid.addWidget(slider, grid.rowCount(), 0, Qt.AlignmentFlag.AlignTop)
        return grid

    def _pushed(self, held: Collection[str]) -> Floats:
        return keys.pushed(self.levers, [slider.value or 0.0 for slider in self.sliders], held)

    def _choose(self, index: int, _checked: bool = False) -> None:
        self.chosen.emit(index)
