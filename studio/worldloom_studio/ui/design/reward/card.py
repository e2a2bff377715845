"""The card that shows one part of the reward: a title, a description, and sliders for its numbers."""

from collections.abc import Hashable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from worldloom.universe.findings import PackPath
from worldloom_studio.models.design.reward.summaries import RewardSlider, RewardSummary, TermKind
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import NumberSlider
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, Picker, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import Repeater, wrapped_label

_LABEL_WIDTH = 54


class RewardCard(QFrame):
    """A card for one part of the reward. A click or Enter selects it, and the Inspector then shows all its keys."""

    def __init__(self, editor: Editor, heading: QWidget | None = None) -> None:
        """`heading` takes the place of the title."""
        super().__init__()
        self.setObjectName("card")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editor = editor
        self.path: PackPath = ()
        self._dot, self._title, self.description = Label("●"), ElidedLabel("title"), wrapped_label()
        self.description.setMinimumWidth(1)  # Or a long name would widen the column.
        self.slider_rows = Repeater(lambda _: _SliderRow(self), vbox(spacing=0))
        self.header = hbox(self._dot, heading or self._title, None, spacing=4)
        self.body = vbox(self.description, self.slider_rows, margins=(10, 6, 6, 6), spacing=3)
        self.body.insertLayout(0, self.header)
        self.setLayout(self.body)

    @property
    def is_selected(self) -> bool:
        return bool(self.path) and self.editor.document.selection[: len(self.path)] == self.path

    def add_button(self, text: str, icon_name: str) -> Button:
        button = Button(text, icon_name, "tiny", icon_only=True)
        self.header.addWidget(button)
        return button

    def set_summary(self, summary: RewardSummary, color: str = "") -> None:
        self.path = summary.path
        self.setAccessibleName(summary.title)
        self.setAccessibleDescription(summary.description)
        self._title.setText(summary.title)
        self.description.setText(summary.description)
        self._dot.setVisible(bool(color))
        if color and self._dot.styleSheet() != (style_sheet := f"color: {color}"):
            self._dot.setStyleSheet(style_sheet)
        set_style_property(self, "selected", self.is_selected)
        for slider_row, reward_slider in zip(
            self.slider_rows.set_count(len(summary.sliders)), summary.sliders, strict=True
        ):
            slider_row.set_slider(reward_slider, summary.title, color)

    def put(self, path: PackPath, value: object, merge_key: Hashable | None = None) -> None:
        """Set one value in the pack, and select the card so that the text view shows the change."""

        def edit() -> None:
            self.editor.document.put(path, value, merge_key)
            if not self.is_selected:
                self.editor.document.select(self.path)

        self.editor.try_edit(edit)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._select()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._select()
        else:
            event.ignore()

    def _select(self) -> None:
        self.editor.try_edit(lambda: self.editor.document.select(self.path))


class _SliderRow(QWidget):
    def __init__(self, card: RewardCard) -> None:
        super().__init__()
        self._card = card
        self._path: PackPath = ()
        self._label, self.slider = ElidedLabel("small"), NumberSlider("")
        self._label.setFixedWidth(_LABEL_WIDTH)
        self.slider.value_changed.connect(self._put)
        self.setLayout(hbox(self._label, self.slider))

    def set_slider(self, reward_slider: RewardSlider, card_title: str, color: str) -> None:
        self._path = reward_slider.path
        self._label.setText(reward_slider.label)
        self.slider.set_name(f"{card_title}: {reward_slider.label}")
        self.slider.set_range(reward_slider.value_range)
        self.slider.set_color(color)
        self.slider.set_value(reward_slider.value)

    def _put(self, value: float, merge_key: Hashable | None) -> None:
        self._card.put(self._path, value, merge_key)


def menu_label(kind: TermKind) -> str:
    """Return a kind's title and what it pays, as a menu entry."""
    return f"{kind.title}:  pays {kind.pays}"


class ChoiceCard(RewardCard):
    """A card whose title is a drop-down of formulas or strategies."""

    def __init__(self, editor: Editor, accessible_name: str, kinds: Mapping[str, TermKind]) -> None:
        self.picker = Picker(accessible_name)
        super().__init__(editor, self.picker)
        self._kinds = kinds

    def set_kind(self, name: str) -> None:
        self.picker.set_choices(
            {key: menu_label(kind) for key, kind in self._kinds.items()}, name, self._kinds[name].title
        )
