"""The input widgets of a form's rows: text, multi-line text, slider, switch and drop-down.

Each has a method `set_row`, and a signal `committed(value, merge_key)`. Edits that share a merge key other than None
become one undo step.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QMenu, QPlainTextEdit, QSizePolicy, QWidget

from worldloom_studio.controls import Button, icon, menu_text, row, set_look
from worldloom_studio.editors.forms.slider import NumberSlider
from worldloom_studio.editors.parts import ValueField
from worldloom_studio.models.forms.numbers import Span, read_number
from worldloom_studio.models.forms.rows import Control, Row
from worldloom_studio.models.forms.sheet import TRUTHS, stretch
from worldloom_studio.render.fonts import mono_font
from worldloom_studio.style import mixed
from worldloom_studio.theme import DARK, Theme

Offer = Callable[[], Mapping[Any, str]]
_MOST_LINES = 12


class TextField(QWidget):
    """A one-line text input, which shows a number with its unit."""

    entered = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.box = ValueField("")
        self.box.setProperty("tone", "filled")
        self.box.setMaxLength(2**31 - 1)
        self.box.setTextMargins(6, 0, 6, 0)
        self.box.entered.connect(lambda text: self.entered.emit(text, None))
        self.setLayout(row(self.box))

    def show_row(self, row: Row) -> None:
        text = row.value or ""
        if row.unit and (number := read_number(text)) is not None:
            text += f" {row.unit}" + "s" * (number != 1)
        self.box.setAccessibleName(row.name)
        self.box.show_value(text, row.hint)
        set_look(self.box, "unset", not row.is_set)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Pass the focus to the line edit. As in NumberSlider, a focus proxy would trap Tab."""
        self.box.setFocus()


class LinesField(QPlainTextEdit):
    """A text input that grows with its text. Enter commits, Shift+Enter adds a line, and Escape reverts."""

    entered = Signal(object, object)

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self._text = ""
        self.setProperty("tone", "filled")
        self.document().setDocumentMargin(5)
        self.document().setModified(False)
        self.textChanged.connect(self._fit)

    def show_row(self, row: Row) -> None:
        self._text = (row.value or "").rstrip("\n")
        self.setAccessibleName(row.name)
        if row.shape.kind is str:
            self.setFont(mono_font(12))
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        if not self.document().isModified() and self._text != self.toPlainText():
            self.setPlainText(self._text)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif is_enter:
            self._finish()
        elif event.key() == Qt.Key.Key_Escape:
            self.setPlainText(self._text)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._finish()

    def _finish(self) -> None:
        if self.document().isModified():
            self.document().setModified(False)
            self.entered.emit(self.toPlainText(), None)

    def _fit(self) -> None:
        metrics, wraps = self.fontMetrics(), self.lineWrapMode() != QPlainTextEdit.LineWrapMode.NoWrap
        flags = Qt.TextFlag.TextWordWrap if wraps else Qt.TextFlag.TextDontClip
        height = metrics.boundingRect(0, 0, self.width() - 16, 0, flags, self.toPlainText()[:2000] + " ").height()
        self.setFixedHeight(min(height, _MOST_LINES * metrics.lineSpacing()) + 16)


class SliderField(NumberSlider):
    """A slider that passes typed text to the form unparsed, so that the form can say what is wrong with it."""

    entered = Signal(object, object)

    def __init__(self, row: Row) -> None:
        super().__init__(row.name, signed=(row.shape.span or Span()).low < 0)
        self.changed.connect(self.entered)

    def show_row(self, row: Row) -> None:
        self.set_name(row.name)
        self.set_span(row.shape.span or Span())
        self.set_color(row.color)
        if isinstance(row.value, str):
            self.number.show_value(row.value)
        else:
            self.show_value(row.value, is_default=not row.is_set)

    def _take_text(self, text: str) -> None:
        self.entered.emit(text, None)


class SwitchField(QCheckBox):
    """A check box that is painted as a toggle switch."""

    entered = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(40, 28)
        self._theme, self._is_faint = DARK, False
        self.clicked.connect(lambda checked: self.entered.emit(checked, None))

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_row(self, row: Row) -> None:
        self.setAccessibleName(row.name)
        self.setChecked(bool(row.value))
        self._is_faint = not row.is_set
        self.update()

    def hitButton(self, pos: QPoint) -> bool:
        return pos.x() < 40

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, pill = self._theme, QRectF(1, self.height() / 2 - 9, 32, 18)
        is_faint = self._is_faint or not self.isEnabled()
        lit = mixed(theme.accent, theme.raised, 0.6 * is_faint)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.text) if self.hasFocus() else QColor(Qt.GlobalColor.transparent))
            painter.setBrush(QColor(lit if self.isChecked() else mixed(theme.raised, theme.text, 0.08)))
            painter.drawRoundedRect(pill, 9, 9)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.muted if is_faint else theme.text))
            painter.drawEllipse(pill.center() + QPointF(7 if self.isChecked() else -7, 0), 6, 6)


class WideButton(Button):
    """A button that fills its width, with its text on the left and an icon on the right."""

    def __init__(self, mark: str, tone: str = "") -> None:
        self._mark, self._text, self._detail, self._is_muted = mark, "", "", False
        super().__init__("", tone=tone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def say(self, text: str, detail: str = "", *, is_muted: bool = False, mark: str = "") -> None:
        self._text, self._detail, self._is_muted, self._mark = text, detail, is_muted, mark or self._mark
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme, metrics, is_flat = self._theme, self.fontMetrics(), self.property("tone") == "flat"
        room = self.rect().adjusted(0 if is_flat else 9, 0, -22, 0)
        with QPainter(self) as painter:
            for text, is_muted in ((self._text, self._is_muted or not self.isEnabled()), (self._detail, True)):
                shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
                painter.setPen(theme.muted if is_muted else theme.text)
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)
                room.setLeft(room.left() + metrics.horizontalAdvance(shown) + 10)
            if not (is_flat and self.menu()) or self.underMouse() or self.hasFocus():
                icon(self._mark, theme.muted).paint(painter, self.width() - 21, (self.height() - 16) // 2, 16, 16)


class ChoiceField(WideButton):
    """A drop-down whose choices are fetched when it opens."""

    entered = Signal(object, object)

    def __init__(self, offer: Offer, tone: str = "") -> None:
        super().__init__("chevron-down", tone)
        self._value: object = None
        self.setMenu(menu_of(self, offer, self._pick, lambda: self._value))

    def show_row(self, row: Row) -> None:
        self._value = row.value[0] if row.control is Control.PAGER else row.value
        text = stretch(*row.value) if row.control is Control.PAGER else TRUTHS.get(row.value, row.value) or row.hint
        self.setAccessibleName(f"{row.name}: {text}")
        self.say(text, is_muted=not row.is_set or self.property("tone") == "flat")

    def _pick(self, value: object) -> None:
        self.entered.emit(value, None)


def menu_of(owner: QWidget, offer: Offer, pick: Callable[[Any], None], present: Callable[[], object] | None) -> QMenu:
    """Return a menu that is refilled from `get_choices` each time that it opens."""

    def fill() -> None:
        menu.clear()
        for value, label in offer().items():
            entry = menu.addAction(menu_text(label), partial(pick, value))
            entry.setCheckable(present is not None)
            entry.setChecked(present is not None and value == present())
        if menu.isEmpty():
            menu.addAction("There is no other").setEnabled(False)

    menu = QMenu(owner)
    menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
    menu.aboutToShow.connect(fill)
    return menu
