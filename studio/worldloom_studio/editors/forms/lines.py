"""The widgets for the rows of a form, each with its label, inputs, buttons and problem message."""

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QContextMenuEvent, QEnterEvent, QFocusEvent, QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLineEdit, QMenu, QSizePolicy, QWidget

from worldloom_studio.controls import Button, ElidedLabel, column, plain_tip, set_look
from worldloom_studio.controls import row as side_by_side
from worldloom_studio.editors.forms import fields
from worldloom_studio.editors.forms.hours import HoursBar
from worldloom_studio.editors.forms.pickers import ColorPicker, IconPicker
from worldloom_studio.editors.parts import remark
from worldloom_studio.models.forms.rows import Control, Row
from worldloom_studio.models.forms.sheet import adds_by_menu
from worldloom_studio.models.wording import shorter

if TYPE_CHECKING:
    from worldloom_studio.editors.forms.form import Form

_LABEL_WIDTH, _TOOL_WIDTH, _INDENT = 98, 22, 10
_PLAIN_FIELDS = {
    Control.TEXT: fields.TextField,
    Control.NEW: fields.TextField,
    Control.LINES: fields.LinesField,
    Control.SWITCH: fields.SwitchField,
    Control.HOURS: HoursBar,
    Control.ICON: IconPicker,
    Control.COLOR: ColorPicker,
}
_BY_THE_USER = (Qt.FocusReason.MouseFocusReason, Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
_MOVES: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


def build_of(row: Row) -> tuple[object, ...]:
    """Return a key that is equal for rows that one widget can show, so that it keeps the focus and any drag."""
    return row.path, row.depth, row.member is None, row.can_add, *(part.control for part in row.parts)


class Line(QWidget):
    """The base class of the widgets that show one `FormRow`."""

    def __init__(self, form: "Form", row: Row) -> None:
        super().__init__(form)
        self.form, self.row = form, row
        self.controls: dict[int, Any] = {}
        """The input widgets, by the index of their part in `row.parts`."""
        self._shown: Row | None = None
        self._tools: dict[str, _Tool] = {}
        self.problem = remark(tone="verdict")
        self.problem.setMinimumWidth(1)
        self._across = side_by_side(gap=4)
        self._build()
        layout = column(self.problem, margins=(min(row.depth, 3) * _INDENT, 0, 0, 0), gap=2)
        layout.insertLayout(0, self._across)
        self.setLayout(layout)
        self.stops = [child for child in self.findChildren(QWidget) if _is_stop(child)]
        for stop in self.stops:
            stop.installEventFilter(self)

    def show_row(self, row: Row) -> None:
        self.row = row
        if row != self._shown:
            self._shown = row
            self._show(row)
            self._show_tools(row)
            self.problem.setVisible(row.problem is not None)
            self.problem.setText(shorter(row.problem.text, 400) if row.problem else "")
            set_look(self.problem, "alert", "danger" if row.problem and row.problem.is_error else "warning")
            for stop in self.stops:
                stop.setAccessibleDescription(row.problem.text if row.problem else row.help)

    def take_focus(self) -> None:
        (self.controls.get(bool(self.row.lead)) or next(iter(self.stops), self)).setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            self.update()
            if event.gotFocus() and event.reason() in _BY_THE_USER and self.row.control is not Control.LINK:
                self.form.select(self.row)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.form.take_back()
            elif event.modifiers() & Qt.KeyboardModifier.AltModifier and event.key() in _MOVES:
                self.form.move_entry(self.row, _MOVES[event.key()])
                return True
        elif isinstance(event, QContextMenuEvent) and isinstance(watched, QLineEdit):
            self.form.pop_up(watched.createStandardContextMenu(), self.row, event.globalPos())
            return True
        return False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.form.pop_up(QMenu(self), self.row, event.globalPos())

    def enterEvent(self, event: QEnterEvent) -> None:
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.update()

    def _build(self) -> None:
        raise NotImplementedError

    def _show(self, row: Row) -> None:
        for index, control in self.controls.items():
            part = row.parts[index]
            control.show_row(part)
            control.setToolTip(plain_tip(f"{part.help}\n{getattr(control, 'usage', '')}".strip()))

    def _control(self, index: int) -> QWidget:
        """Create the input widget for one part of the row.

        It finds the part by index, as this widget outlives its row.
        """
        part = self.row.parts[index]
        control: Any
        if part.control is Control.SLIDER:
            control = fields.SliderField(part)
        elif part.control in _PLAIN_FIELDS:
            control = _PLAIN_FIELDS[part.control]()
        else:
            control = fields.ChoiceField(partial(self._choices, index), "flat" if part is self.row.lead else "")
        control.entered.connect(partial(self._enter, index))
        self.controls[index] = control
        return control

    def _choices(self, index: int) -> dict[Any, str]:
        return self.form.sheet.choices(self.row.parts[index])

    def _enter(self, index: int, value: object, gesture: object = None) -> None:
        self.form.enter(self.row.parts[index], value, gesture)

    def _add_tools(self, layout: QBoxLayout) -> None:
        row, form = self.row, self.form
        if row.member and isinstance(row.member.path[-1], int) and not row.lead:
            for key, step in (("up", -1), ("down", 1)):
                self._tools[key] = _Tool(self, f"arrow-{key}")
                self._tools[key].clicked.connect(lambda _=False, step=step: form.move_entry(self.row, step))
        is_lasting = row.member or row.control in (Control.HEADING, Control.LINK)
        self._tools["remove"] = _Tool(self, "close" if is_lasting else "restore", is_shy=not row.member)
        self._tools["remove"].clicked.connect(lambda: form.remove(self.row))
        if row.can_add:
            self._tools["add"] = add = _Tool(self, "plus", is_shy=False)
            if adds_by_menu(row):
                offer = partial(self._choices, bool(row.lead))
                add.setMenu(fields.menu_of(add, offer, lambda option: form.add(self.row, option), None))
            else:
                add.clicked.connect(lambda: form.add(self.row))
        for tool in self._tools.values():
            layout.addWidget(tool)

    def _show_tools(self, row: Row) -> None:
        names = {"up": f"Move {row.name} up", "down": f"Move {row.name} down", "add": f"Add to {row.name}"}
        for key, tool in self._tools.items():
            tool.set_name(names.get(key) or f"{'Remove' if row.member else 'Reset'} {row.name}")
            if key == "remove":
                tool.setVisible(bool(row.member or row.can_reset))


class ValueLine(Line):
    """A label and the inputs for a value."""

    def _build(self) -> None:
        row = self.row
        self._label = remark(tone="muted")
        lead = self._control(0) if row.lead else self._label
        if row.lead or row.label:
            lead.setFixedWidth(_LABEL_WIDTH - min(row.depth, 3) * _INDENT)
            if row.lead:
                lead.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            self._across.addWidget(lead)
        if row.control in (Control.HOURS, Control.LINES):
            self._label.setMinimumHeight(28)
            self._across.setAlignment(lead, Qt.AlignmentFlag.AlignTop)
        for index in range(bool(row.lead), len(row.parts)):
            self._across.addWidget(self._control(index), int(row.parts[index] is row))
        self._add_tools(self._across)

    def _show(self, row: Row) -> None:
        super()._show(row)
        self._label.setText(row.label)
        self._label.setToolTip(plain_tip(row.help))


class HeadingLine(Line):
    """The heading of a nested section or a list entry."""

    def _build(self) -> None:
        self._label, self._detail = ElidedLabel("title" if self.row.member else "heading"), ElidedLabel("small")
        self._across.setContentsMargins(0, 2 if self.row.member or self.row.depth else 8, 0, 0)
        self._across.addWidget(self._control(0) if self.row.lead else self._label, int(bool(self.row.lead)))
        self._across.addSpacing(4)
        self._across.addWidget(self._detail, int(not self.row.lead))
        self._add_tools(self._across)

    def _show(self, row: Row) -> None:
        super()._show(row)
        self._label.setText(row.label if row.member else row.label.upper())
        self._label.setToolTip(plain_tip(row.help))
        self._detail.setText("does not apply" if row.is_idle else row.hint)


class LinkLine(Line):
    """A button that opens a nested section, or that expands the rows under "More"."""

    def _build(self) -> None:
        self.button = fields.WideButton("chevron-right", "flat")
        self._across.addWidget(self.button, 1)
        if self.row.control is Control.MORE:
            self._across.setContentsMargins(0, 6, 0, 0)
            self.button.clicked.connect(lambda: self._enter(0, None))
        else:
            self.button.clicked.connect(lambda: self.form.follow(self.row))
            self._add_tools(self._across)

    def _show(self, row: Row) -> None:
        is_more = row.control is Control.MORE
        mark = ("chevron-up" if row.value else "chevron-down") if is_more else ""
        self.button.say(row.label, row.hint, is_muted=is_more and not row.hint, mark=mark)
        self.button.setAccessibleName(row.label)
        self.button.setToolTip(plain_tip(row.help))


class NoteLine(Line):
    """A sentence of explanation, with an optional button."""

    def _build(self) -> None:
        self._sentence, self._button = remark(), Button("", tone="offer")
        self._button.clicked.connect(lambda: self._enter(0, None))
        self._across.addWidget(self._sentence, 1)
        self._across.addWidget(self._button)

    def _show(self, row: Row) -> None:
        self._sentence.setText(row.label)
        self._sentence.setVisible(bool(row.label))
        self._button.relabel(row.value or "")
        self._button.setVisible(bool(row.value))


def line_for(form: "Form", row: Row) -> Line:
    """Create the widget that suits the row's kind of control."""
    kinds = {Control.HEADING: HeadingLine, Control.LINK: LinkLine, Control.MORE: LinkLine, Control.NOTE: NoteLine}
    return kinds.get(row.control, ValueLine)(form, row)


class _Tool(Button):
    """A small button that moves, removes or adds to a row. It keeps its space when hidden.

    With `auto_hides`, it is painted only while its row has the pointer or the focus.
    """

    def __init__(self, line: Line, icon_name: str, *, is_shy: bool = True) -> None:
        super().__init__("", tone="tiny", icon_only=True)
        self._line, self._icon_name, self._is_shy = line, icon_name, is_shy
        self.setFixedWidth(_TOOL_WIDTH)
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)

    def set_name(self, name: str) -> None:
        self.relabel(name, self._icon_name, "muted")
        self.setToolTip(plain_tip(name))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._is_shy or self._line.underMouse() or QApplication.focusWidget() in self._line.stops:
            super().paintEvent(event)


def _is_stop(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy() and not widget.isWindow()
