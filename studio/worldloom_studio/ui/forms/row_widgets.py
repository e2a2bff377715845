"""The widgets for the rows of a form, each with its label, inputs, buttons and problem message."""

from functools import partial
from typing import Any, Protocol

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QEnterEvent, QFocusEvent, QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLineEdit, QMenu, QSizePolicy, QWidget

from worldloom_studio.models.formatting import elide
from worldloom_studio.models.forms.form_model import FormModel, adds_by_menu
from worldloom_studio.models.forms.rows import ControlKind, FormRow
from worldloom_studio.ui.forms import fields
from worldloom_studio.ui.forms.grid_pickers import ColorPicker, IconPicker
from worldloom_studio.ui.forms.hours import HoursBar
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, plain_tooltip, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import is_tab_stop, wrapped_label

_LABEL_WIDTH, _BUTTON_WIDTH, _INDENT = 98, 22, 10
_FIELD_CLASSES = {
    ControlKind.TEXT: fields.TextField,
    ControlKind.NEW_ENTRY: fields.TextField,
    ControlKind.MULTILINE: fields.MultilineField,
    ControlKind.SWITCH: fields.SwitchField,
    ControlKind.HOURS: HoursBar,
    ControlKind.ICON: IconPicker,
    ControlKind.COLOR: ColorPicker,
}
_USER_FOCUS_REASONS = (
    Qt.FocusReason.MouseFocusReason,
    Qt.FocusReason.TabFocusReason,
    Qt.FocusReason.BacktabFocusReason,
)
_KEY_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


def reuse_key(row: FormRow) -> tuple[object, ...]:
    """Return a key that is equal for rows that one widget can show, so that it keeps the focus and any drag."""
    return row.path, row.depth, row.entry is None, row.can_add, *(part.control for part in row.parts)


class RowOwner(Protocol):
    """The form to which a row sends what the user does."""

    model: FormModel

    def select(self, row: FormRow) -> None: ...
    def follow_link(self, link: FormRow) -> None: ...
    def commit(self, row: FormRow, value: object, merge_key: object = None) -> None: ...
    def add(self, row: FormRow, option: str | None = None) -> None: ...
    def remove(self, row: FormRow) -> None: ...
    def move_entry(self, row: FormRow, step: int) -> None: ...
    def show_context_menu(self, menu: QMenu, row: FormRow, global_point: QPoint) -> None: ...
    def revert(self) -> None: ...


class RowWidget(QWidget):
    """The base class of the widgets that show one `FormRow`."""

    def __init__(self, form: RowOwner, row: FormRow, parent: QWidget) -> None:
        super().__init__(parent)
        self.form, self.row = form, row
        self.controls: dict[int, Any] = {}
        """The input widgets, by the index of their part in `row.parts`."""
        self._shown_row: FormRow | None = None
        self._buttons: dict[str, _RowButton] = {}
        self.problem = wrapped_label(tone="note")
        self.problem.setMinimumWidth(1)
        self._row_layout = hbox(spacing=4)
        self._build()
        layout = vbox(self.problem, margins=(min(row.depth, 3) * _INDENT, 0, 0, 0), spacing=2)
        layout.insertLayout(0, self._row_layout)
        self.setLayout(layout)
        self.tab_stops = [child for child in self.findChildren(QWidget) if is_tab_stop(child)]
        for stop in self.tab_stops:
            stop.installEventFilter(self)

    def set_row(self, row: FormRow) -> None:
        self.row = row
        if row != self._shown_row:
            self._shown_row = row
            self._update_controls(row)
            self._update_buttons(row)
            self.problem.setVisible(row.problem is not None)
            self.problem.setText(elide(row.problem.text, 400) if row.problem else "")
            set_style_property(self.problem, "alert", "danger" if row.problem and row.problem.is_error else "warning")
            for stop in self.tab_stops:
                stop.setAccessibleDescription(row.problem.text if row.problem else row.help)

    def focus_control(self) -> None:
        (self.controls.get(bool(self.row.key_row)) or next(iter(self.tab_stops), self)).setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            self.update()
            if event.gotFocus() and event.reason() in _USER_FOCUS_REASONS and self.row.control is not ControlKind.LINK:
                self.form.select(self.row)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.form.revert()
            elif event.modifiers() & Qt.KeyboardModifier.AltModifier and event.key() in _KEY_STEPS:
                self.form.move_entry(self.row, _KEY_STEPS[event.key()])
                return True
        elif isinstance(event, QContextMenuEvent) and isinstance(watched, QLineEdit):
            self.form.show_context_menu(watched.createStandardContextMenu(), self.row, event.globalPos())
            return True
        return False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.form.show_context_menu(QMenu(self), self.row, event.globalPos())

    def enterEvent(self, event: QEnterEvent) -> None:
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.update()

    def _build(self) -> None:
        raise NotImplementedError

    def _update_controls(self, row: FormRow) -> None:
        for index, control in self.controls.items():
            part = row.parts[index]
            control.set_row(part)
            control.setToolTip(plain_tooltip(f"{part.help}\n{getattr(control, 'usage', '')}".strip()))

    def _make_control(self, index: int) -> QWidget:
        """Create the input widget for one part of the row.

        It finds the part by index, as this widget outlives its row.
        """
        part = self.row.parts[index]
        control: Any
        if part.control is ControlKind.SLIDER:
            control = fields.SliderField(part)
        elif part.control in _FIELD_CLASSES:
            control = _FIELD_CLASSES[part.control]()
        else:
            control = fields.ChoiceField(partial(self._choices, index), "flat" if part is self.row.key_row else "")
        control.committed.connect(partial(self._commit, index))
        self.controls[index] = control
        return control

    def _choices(self, index: int) -> dict[Any, str]:
        return self.form.model.choices(self.row.parts[index])

    def _commit(self, index: int, value: object, merge_key: object = None) -> None:
        self.form.commit(self.row.parts[index], value, merge_key)

    def _add_buttons(self, layout: QBoxLayout) -> None:
        row, form = self.row, self.form
        if row.entry and isinstance(row.entry.path[-1], int) and not row.key_row:
            for key, step in (("up", -1), ("down", 1)):
                self._buttons[key] = _RowButton(self, f"arrow-{key}")
                self._buttons[key].clicked.connect(lambda _=False, step=step: form.move_entry(self.row, step))
        is_removable = row.entry or row.control in (ControlKind.HEADING, ControlKind.LINK)
        self._buttons["remove"] = _RowButton(self, "close" if is_removable else "restore", auto_hides=not row.entry)
        self._buttons["remove"].clicked.connect(lambda: form.remove(self.row))
        if row.can_add:
            self._buttons["add"] = add = _RowButton(self, "plus", auto_hides=False)
            if adds_by_menu(row):
                get_choices = partial(self._choices, bool(row.key_row))
                add.setMenu(fields.lazy_menu(add, get_choices, lambda option: form.add(self.row, option), None))
            else:
                add.clicked.connect(lambda: form.add(self.row))
        for button in self._buttons.values():
            layout.addWidget(button)

    def _update_buttons(self, row: FormRow) -> None:
        names = {"up": f"Move {row.name} up", "down": f"Move {row.name} down", "add": f"Add to {row.name}"}
        for key, button in self._buttons.items():
            button.set_name(names.get(key) or f"{'Remove' if row.entry else 'Reset'} {row.name}")
            if key == "remove":
                button.setVisible(bool(row.entry or row.can_reset))


class ValueRowWidget(RowWidget):
    """A label and the inputs for a value."""

    def _build(self) -> None:
        row = self.row
        self._label = wrapped_label(tone="muted")
        first_column = self._make_control(0) if row.key_row else self._label
        if row.key_row or row.label:
            first_column.setFixedWidth(_LABEL_WIDTH - min(row.depth, 3) * _INDENT)
            if row.key_row:
                first_column.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            self._row_layout.addWidget(first_column)
        if row.control in (ControlKind.HOURS, ControlKind.MULTILINE):
            self._label.setMinimumHeight(28)
            self._row_layout.setAlignment(first_column, Qt.AlignmentFlag.AlignTop)
        for index in range(bool(row.key_row), len(row.parts)):
            self._row_layout.addWidget(self._make_control(index), int(row.parts[index] is row))
        self._add_buttons(self._row_layout)

    def _update_controls(self, row: FormRow) -> None:
        super()._update_controls(row)
        self._label.setText(row.label)
        self._label.setToolTip(plain_tooltip(row.help))


class HeadingRowWidget(RowWidget):
    """The heading of a nested section or a list entry."""

    def _build(self) -> None:
        self._label, self._detail = ElidedLabel("title" if self.row.entry else "heading"), ElidedLabel("small")
        self._row_layout.setContentsMargins(0, 2 if self.row.entry or self.row.depth else 8, 0, 0)
        self._row_layout.addWidget(
            self._make_control(0) if self.row.key_row else self._label, int(bool(self.row.key_row))
        )
        self._row_layout.addSpacing(4)
        self._row_layout.addWidget(self._detail, int(not self.row.key_row))
        self._add_buttons(self._row_layout)

    def _update_controls(self, row: FormRow) -> None:
        super()._update_controls(row)
        self._label.setText(row.label if row.entry else row.label.upper())
        self._label.setToolTip(plain_tooltip(row.help))
        self._detail.setText("does not apply" if row.is_inactive else row.placeholder)


class LinkRowWidget(RowWidget):
    """A button that opens a nested section, or that expands the rows under "More"."""

    def _build(self) -> None:
        self.button = fields.WideButton("chevron-right", "flat")
        self._row_layout.addWidget(self.button, 1)
        if self.row.control is ControlKind.MORE:
            self._row_layout.setContentsMargins(0, 6, 0, 0)
            self.button.clicked.connect(lambda: self._commit(0, None))
        else:
            self.button.clicked.connect(lambda: self.form.follow_link(self.row))
            self._add_buttons(self._row_layout)

    def _update_controls(self, row: FormRow) -> None:
        is_more = row.control is ControlKind.MORE
        trailing_icon = ("chevron-up" if row.value else "chevron-down") if is_more else ""
        self.button.set_content(
            row.label, row.placeholder, is_muted=is_more and not row.placeholder, trailing_icon=trailing_icon
        )
        self.button.setAccessibleName(row.label)
        self.button.setToolTip(plain_tooltip(row.help))


class NoteRowWidget(RowWidget):
    """A sentence of explanation, with an optional button."""

    def _build(self) -> None:
        self._sentence, self._button = wrapped_label(), Button("", tone="offer")
        self._button.clicked.connect(lambda: self._commit(0, None))
        self._row_layout.addWidget(self._sentence, 1)
        self._row_layout.addWidget(self._button)

    def _update_controls(self, row: FormRow) -> None:
        self._sentence.setText(row.label)
        self._sentence.setVisible(bool(row.label))
        self._button.set_label(row.value or "")
        self._button.setVisible(bool(row.value))


def make_row_widget(form: RowOwner, row: FormRow, parent: QWidget) -> RowWidget:
    """Create the widget that suits the row's kind of control."""
    classes = {
        ControlKind.HEADING: HeadingRowWidget,
        ControlKind.LINK: LinkRowWidget,
        ControlKind.MORE: LinkRowWidget,
        ControlKind.NOTE: NoteRowWidget,
    }
    return classes.get(row.control, ValueRowWidget)(form, row, parent)


class _RowButton(Button):
    """A small button that moves, removes or adds to a row. It keeps its space when hidden.

    With `auto_hides`, it is painted only while its row has the pointer or the focus.
    """

    def __init__(self, row_widget: RowWidget, icon_name: str, *, auto_hides: bool = True) -> None:
        super().__init__("", tone="tiny", icon_only=True)
        self._row_widget, self._icon_name, self._auto_hides = row_widget, icon_name, auto_hides
        self.setFixedWidth(_BUTTON_WIDTH)
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)

    def set_name(self, name: str) -> None:
        self.set_label(name, self._icon_name, "muted")
        self.setToolTip(plain_tooltip(name))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (
            not self._auto_hides
            or self._row_widget.underMouse()
            or QApplication.focusWidget() in self._row_widget.tab_stops
        ):
            super().paintEvent(event)
