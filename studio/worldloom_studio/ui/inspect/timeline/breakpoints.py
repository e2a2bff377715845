"""The popover in which breakpoints are added, enabled and removed."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QDoubleSpinBox, QMenu, QWidget, QWidgetAction

from worldloom_studio.models.inspect.breakpoints import Breakpoint, BreakpointKind, Breakpoints
from worldloom_studio.models.inspect.tracks import TimelineTracks
from worldloom_studio.ui.widgets.controls import Button, Label, Picker, hbox, menu_text, vbox
from worldloom_studio.ui.widgets.editor_widgets import Repeater, container, scrollable, wrapped_label

_WIDTH, _ROW_HEIGHT, _VISIBLE_ROWS = 400, 26, 4
_MAX_VALUE = 1e9


class _BreakpointRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.checkbox, self.remove_button = QCheckBox(), Button("Remove", "close", "tiny", icon_only=True)
        self.setFixedHeight(_ROW_HEIGHT)
        self.setLayout(hbox(self.checkbox, None, self.remove_button))

    def set_breakpoint(self, point: Breakpoint, is_enabled: bool) -> None:
        self.checkbox.setText(menu_text(str(point), 48))
        self.checkbox.setAccessibleName(str(point))
        self.checkbox.setChecked(is_enabled)
        self.remove_button.setAccessibleName(f"Remove: {point}")


class BreakpointPopover(QMenu):
    """A menu that holds the breakpoint form. Its size is fixed, as a menu cannot grow while it is open."""

    changed = Signal()

    def __init__(self, parent: QWidget, breakpoints: Breakpoints) -> None:
        super().__init__(parent)
        self.tracks: TimelineTracks | None = None
        """The episode's tracks, which name the meters and affordances to choose from."""
        self._breakpoints = breakpoints
        self._kind: BreakpointKind = "falls"
        self._name = ""
        self.kind_picker, self.name_picker = Picker("Condition"), Picker("Meter or affordance")
        self.kind_picker.picked.connect(self._set_kind)
        self.name_picker.picked.connect(self._set_name)
        self.name_picker.setMaximumWidth(130)
        self.name_picker.menu().setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.value_box = QDoubleSpinBox(decimals=3, singleStep=0.05, value=0.2)
        self.value_box.setAccessibleName("Value")
        self.value_box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.value_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.value_box.setFixedWidth(62)
        self.value_box.returnPressed.connect(self._add)
        self.add_button = Button("Add", tone="primary")
        self.add_button.clicked.connect(self._add)
        self.rows = Repeater(self._make_row, vbox(spacing=0))
        self._empty_label = Label("None yet. Playing stops at each one that is ticked.", "small")
        rows_area = scrollable(container(vbox(self._empty_label, self.rows, None, spacing=0)))
        rows_area.setFixedHeight(_ROW_HEIGHT * _VISIBLE_ROWS)
        form = vbox(Label("Break when", "title"), rows_area, margins=(10, 8, 10, 8), spacing=8)
        form.insertLayout(1, hbox(self.kind_picker, self.name_picker, self.value_box, None, self.add_button))
        form.addWidget(wrapped_label("A change of stage pauses training as well."))
        action = QWidgetAction(self)
        action.setDefaultWidget(content := container(form))
        content.setFixedWidth(_WIDTH)
        self.addAction(action)
        self.aboutToShow.connect(self._update_form)
        self.aboutToShow.connect(self._update_rows)

    def showEvent(self, event: QShowEvent) -> None:
        self.kind_picker.setFocus()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Move the focus as a plain widget does. A menu would use Tab to go to its next action."""
        return QWidget.focusNextPrevChild(self, forwards)

    def _update_form(self) -> None:
        tracks = self.tracks
        is_town = tracks is not None and tracks.shows_meters
        noun = "Meter" if is_town else "Curve"
        kinds = {"falls": f"{noun} falls to", "rises": f"{noun} rises to"} if tracks and tracks.curves else {}
        kinds |= {"used": "Affordance is used"} if tracks and tracks.places else {}
        kinds |= {"death": "Agent dies", "stage": "Stage changes"}
        self._kind = self._kind if self._kind in kinds else "death"
        self.kind_picker.set_choices(kinds, self._kind)
        names: dict[str, str] = {}
        if tracks and self._kind == "used":
            names = {"": "Any"} | {name: menu_text(name) for name in tracks.places}
        elif tracks and self._kind in ("falls", "rises"):
            names = {curve.name: menu_text(curve.name) for curve in tracks.curves}
        self._name = self._name if self._name in names else next(iter(names), "")
        self.name_picker.setVisible(bool(names))
        if names:
            self.name_picker.set_choices(names, self._name, short_label=self._name)
        self.value_box.setVisible(self._kind in ("falls", "rises"))
        self.value_box.setRange(*((0, 1) if is_town else (-_MAX_VALUE, _MAX_VALUE)))

    def _update_rows(self) -> None:
        enabled = self._breakpoints.enabled
        for row_widget, (point, is_enabled) in zip(self.rows.set_count(len(enabled)), enabled.items(), strict=True):
            row_widget.set_breakpoint(point, is_enabled)
        self._empty_label.setVisible(not enabled)
        self.changed.emit()

    def _make_row(self, index: int) -> _BreakpointRow:
        row_widget = _BreakpointRow()
        row_widget.checkbox.clicked.connect(partial(self._toggle, index))
        row_widget.remove_button.clicked.connect(partial(self._remove, index))
        return row_widget

    def _set_kind(self, kind: BreakpointKind) -> None:
        self._kind = kind
        self._update_form()

    def _set_name(self, name: str) -> None:
        self._name = name
        self._update_form()

    def _add(self) -> None:
        value = self.value_box.value() if self._kind in ("falls", "rises") else 0.0
        self._breakpoints.enabled[Breakpoint(self._kind, self._name, value)] = True
        self._update_rows()

    def _toggle(self, index: int, _checked: bool = False) -> None:
        enabled = self._breakpoints.enabled
        enabled[list(enabled)[index]] = self.rows.widgets[index].checkbox.isChecked()
        self._update_rows()

    def _remove(self, index: int, _checked: bool = False) -> None:
        enabled = self._breakpoints.enabled
        del enabled[list(enabled)[index]]
        self.add_button.setFocus()
        self._update_rows()
