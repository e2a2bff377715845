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

from worldloom_studio.models.forms.form_model import BOOLEAN_LABELS, page_label
from worldloom_studio.models.forms.numbers import NumberRange, parse_number
from worldloom_studio.models.forms.rows import ControlKind, FormRow
from worldloom_studio.render.fonts import mono_font
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.forms.slider import NumberSlider
from worldloom_studio.ui.widgets.controls import Button, hbox, icon, menu_text, set_style_property
from worldloom_studio.ui.widgets.editor_widgets import ValueField
from worldloom_studio.ui.widgets.style import mix_hex

ChoiceProvider = Callable[[], Mapping[Any, str]]
_MAX_LINES = 12


class TextField(QWidget):
    """A one-line text input, which shows a number with its unit."""

    committed = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.line_edit = ValueField("")
        self.line_edit.setProperty("tone", "filled")
        self.line_edit.setMaxLength(2**31 - 1)
        self.line_edit.setTextMargins(6, 0, 6, 0)
        self.line_edit.committed.connect(lambda text: self.committed.emit(text, None))
        self.setLayout(hbox(self.line_edit))

    def set_row(self, row: FormRow) -> None:
        text = row.value or ""
        if row.unit and (number := parse_number(text)) is not None:
            text += f" {row.unit}" + "s" * (number != 1)
        self.line_edit.setAccessibleName(row.name)
        self.line_edit.set_value(text, row.placeholder)
        set_style_property(self.line_edit, "unset", not row.is_set)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Pass the focus to the line edit. As in NumberSlider, a focus proxy would trap Tab."""
        self.line_edit.setFocus()


class MultilineField(QPlainTextEdit):
    """A text input that grows with its text. Enter commits, Shift+Enter adds a line, and Escape reverts."""

    committed = Signal(object, object)

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self._text = ""
        self.setProperty("tone", "filled")
        self.document().setDocumentMargin(5)
        self.document().setModified(False)
        self.textChanged.connect(self._fit_height)

    def set_row(self, row: FormRow) -> None:
        self._text = (row.value or "").rstrip("\n")
        self.setAccessibleName(row.name)
        if row.field_type.origin is str:
            self.setFont(mono_font(12))
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        if not self.document().isModified() and self._text != self.toPlainText():
            self.setPlainText(self._text)
        self._fit_height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif is_enter:
            self._commit()
        elif event.key() == Qt.Key.Key_Escape:
            self.setPlainText(self._text)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._commit()

    def _commit(self) -> None:
        if self.document().isModified():
            self.document().setModified(False)
            self.committed.emit(self.toPlainText(), None)

    def _fit_height(self) -> None:
        metrics, wraps = self.fontMetrics(), self.lineWrapMode() != QPlainTextEdit.LineWrapMode.NoWrap
        flags = Qt.TextFlag.TextWordWrap if wraps else Qt.TextFlag.TextDontClip
        height = metrics.boundingRect(0, 0, self.width() - 16, 0, flags, self.toPlainText()[:2000] + " ").height()
        self.setFixedHeight(min(height, _MAX_LINES * metrics.lineSpacing()) + 16)


class SliderField(NumberSlider):
    """A slider that passes typed text to the form unparsed, so that the form can say what is wrong with it."""

    committed = Signal(object, object)

    def __init__(self, row: FormRow) -> None:
        super().__init__(row.name, signed=(row.field_type.slider_range or NumberRange()).low < 0)
        self.value_changed.connect(self.committed)

    def set_row(self, row: FormRow) -> None:
        self.set_name(row.name)
        self.set_range(row.field_type.slider_range or NumberRange())
        self.set_color(row.color)
        if isinstance(row.value, str):
            self.field.set_value(row.value)
        else:
            self.set_value(row.value, is_default=not row.is_set)

    def _on_text_committed(self, text: str) -> None:
        self.committed.emit(text, None)


class SwitchField(QCheckBox):
    """A check box that is painted as a toggle switch."""

    committed = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(40, 28)
        self._theme, self._is_dimmed = DARK, False
        self.clicked.connect(lambda checked: self.committed.emit(checked, None))

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def set_row(self, row: FormRow) -> None:
        self.setAccessibleName(row.name)
        self.setChecked(bool(row.value))
        self._is_dimmed = not row.is_set
        self.update()

    def hitButton(self, pos: QPoint) -> bool:
        return pos.x() < 40

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, pill = self._theme, QRectF(1, self.height() / 2 - 9, 32, 18)
        is_dimmed = self._is_dimmed or not self.isEnabled()
        on_color = mix_hex(theme.accent, theme.raised, 0.6 * is_dimmed)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.text) if self.hasFocus() else QColor(Qt.GlobalColor.transparent))
            painter.setBrush(QColor(on_color if self.isChecked() else mix_hex(theme.raised, theme.text, 0.08)))
            painter.drawRoundedRect(pill, 9, 9)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.muted if is_dimmed else theme.text))
            painter.drawEllipse(pill.center() + QPointF(7 if self.isChecked() else -7, 0), 6, 6)


class WideButton(Button):
    """A button that fills its width, with its text on the left and an icon on the right."""

    def __init__(self, trailing_icon: str, tone: str = "") -> None:
        self._trailing_icon, self._text, self._detail, self._is_muted = trailing_icon, "", "", False
        super().__init__("", tone=tone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def set_content(self, text: str, detail: str = "", *, is_muted: bool = False, trailing_icon: str = "") -> None:
        self._text, self._detail, self._is_muted, self._trailing_icon = (
            text,
            detail,
            is_muted,
            trailing_icon or self._trailing_icon,
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme, metrics, is_flat = self._theme, self.fontMetrics(), self.property("tone") == "flat"
        rect = self.rect().adjusted(0 if is_flat else 9, 0, -22, 0)
        with QPainter(self) as painter:
            for text, is_muted in ((self._text, self._is_muted or not self.isEnabled()), (self._detail, True)):
                elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
                painter.setPen(theme.muted if is_muted else theme.text)
                painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, elided)
                rect.setLeft(rect.left() + metrics.horizontalAdvance(elided) + 10)
            if not (is_flat and self.menu()) or self.underMouse() or self.hasFocus():
                icon(self._trailing_icon, theme.muted).paint(
                    painter, self.width() - 21, (self.height() - 16) // 2, 16, 16
                )


class ChoiceField(WideButton):
    """A drop-down whose choices are fetched when it opens."""

    committed = Signal(object, object)

    def __init__(self, get_choices: ChoiceProvider, tone: str = "") -> None:
        super().__init__("chevron-down", tone)
        self._value: object = None
        self.setMenu(lazy_menu(self, get_choices, self._pick, lambda: self._value))

    def set_row(self, row: FormRow) -> None:
        self._value = row.value[0] if row.control is ControlKind.PAGER else row.value
        text = (
            page_label(*row.value)
            if row.control is ControlKind.PAGER
            else BOOLEAN_LABELS.get(row.value, row.value) or row.placeholder
        )
        self.setAccessibleName(f"{row.name}: {text}")
        self.set_content(text, is_muted=not row.is_set or self.property("tone") == "flat")

    def _pick(self, value: object) -> None:
        self.committed.emit(value, None)


def lazy_menu(
    parent: QWidget,
    get_choices: ChoiceProvider,
    on_pick: Callable[[Any], None],
    get_current: Callable[[], object] | None,
) -> QMenu:
    """Return a menu that is refilled from `get_choices` each time that it opens."""

    def populate() -> None:
        menu.clear()
        for value, label in get_choices().items():
            action = menu.addAction(menu_text(label), partial(on_pick, value))
            action.setCheckable(get_current is not None)
            action.setChecked(get_current is not None and value == get_current())
        if menu.isEmpty():
            menu.addAction("There is no other").setEnabled(False)

    menu = QMenu(parent)
    menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
    menu.aboutToShow.connect(populate)
    return menu
