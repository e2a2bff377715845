"""The card that shows one part of the reward: a title, a description, and sliders for its numbers."""

from collections.abc import Hashable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from worldloom.universe.findings import Path
from worldloom_studio.controls import Button, ElidedLabel, Label, column, row, set_look
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.forms import NumberSlider
from worldloom_studio.editors.parts import Repeater, remark
from worldloom_studio.models.reward.accounts import Account, Knob

_LABEL_WIDTH = 54


class Card(QFrame):
    """A card for one part of the reward. A click or Enter selects it, and the Inspector then shows all its keys."""

    def __init__(self, editor: Editor, heading: QWidget | None = None) -> None:
        """`heading` takes the place of the title."""
        super().__init__()
        self.setObjectName("card")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editor = editor
        self.path: Path = ()
        self._dot, self._title, self.sentence = Label("●"), ElidedLabel("title"), remark()
        self.sentence.setMinimumWidth(1)  # Or a long name would widen the column.
        self.knobs = Repeater(lambda _: _KnobRow(self), column(gap=0))
        self.header = row(self._dot, heading or self._title, None, gap=4)
        self.body = column(self.sentence, self.knobs, margins=(10, 6, 6, 6), gap=3)
        self.body.insertLayout(0, self.header)
        self.setLayout(self.body)

    @property
    def is_selected(self) -> bool:
        return bool(self.path) and self.editor.document.selection[: len(self.path)] == self.path

    def add_button(self, text: str, icon_name: str) -> Button:
        button = Button(text, icon_name, "tiny", icon_only=True)
        self.header.addWidget(button)
        return button

    def show_account(self, account: Account, color: str = "") -> None:
        self.path = account.path
        self.setAccessibleName(account.title)
        self.setAccessibleDescription(account.sentence)
        self._title.setText(account.title)
        self.sentence.setText(account.sentence)
        self._dot.setVisible(bool(color))
        if color and self._dot.styleSheet() != (sheet := f"color: {color}"):
            self._dot.setStyleSheet(sheet)
        set_look(self, "selected", self.is_selected)
        for knob_row, knob in zip(self.knobs.hold(len(account.knobs)), account.knobs, strict=True):
            knob_row.show_knob(knob, account.title, color)

    def put(self, path: Path, value: object, gesture: Hashable | None = None) -> None:
        """Set one value in the pack, and select the card so that the text view shows the change."""

        def edit() -> None:
            self.editor.document.put(path, value, gesture)
            if not self.is_selected:
                self.editor.document.select(self.path)

        self.editor.attempt(edit)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._select()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._select()
        else:
            event.ignore()

    def _select(self) -> None:
        self.editor.attempt(lambda: self.editor.document.select(self.path))


class _KnobRow(QWidget):
    def __init__(self, card: Card) -> None:
        super().__init__()
        self._card = card
        self._path: Path = ()
        self._label, self.slider = ElidedLabel("small"), NumberSlider("")
        self._label.setFixedWidth(_LABEL_WIDTH)
        self.slider.changed.connect(self._put)
        self.setLayout(row(self._label, self.slider))

    def show_knob(self, knob: Knob, owner: str, color: str) -> None:
        self._path = knob.path
        self._label.setText(knob.label)
        self.slider.set_name(f"{owner}: {knob.label}")
        self.slider.set_span(knob.span)
        self.slider.set_color(color)
        self.slider.show_value(knob.value)

    def _put(self, value: float, gesture: Hashable | None) -> None:
        self._card.put(self._path, value, gesture)
