"""The popover in which breakpoints are added, enabled and removed."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QDoubleSpinBox, QMenu, QWidget, QWidgetAction

from worldloom_studio.controls import Button, Label, Picker, column, menu_text, row
from worldloom_studio.editors.parts import Repeater, holder, remark, scrolling
from worldloom_studio.models.inspect.breakpoints import Breakpoint, Breakpoints, Kind
from worldloom_studio.models.inspect.tracks import Tracks

_WIDTH, _ROW_HEIGHT, _ROWS_IN_VIEW = 400, 26, 4
_LARGEST = 1e9


class _Row(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.switch, self.remove = QCheckBox(), Button("Remove", "close", "tiny", icon_only=True)
        self.setFixedHeight(_ROW_HEIGHT)
        self.setLayout(row(self.switch, None, self.remove))

    def show_breakpoint(self, point: Breakpoint, is_on: bool) -> None:
        self.switch.setText(menu_text(str(point), 48))
        self.switch.setAccessibleName(str(point))
        self.switch.setChecked(is_on)
        self.remove.setAccessibleName(f"Remove: {point}")


class BreakpointPopover(QMenu):
    """A menu that holds the breakpoint form. Its size is fixed, as a menu cannot grow while it is open."""

    changed = Signal()

    def __init__(self, parent: QWidget, breakpoints: Breakpoints) -> None:
        super().__init__(parent)
        self.tracks: Tracks | None = None
        """The episode's tracks, which name the meters and affordances to choose from."""
        self._breakpoints = breakpoints
        self._kind: Kind = "falls"
        self._name = ""
        self.kind, self.name = Picker("Condition"), Picker("Meter or affordance")
        self.kind.picked.connect(self._set_kind)
        self.name.picked.connect(self._set_name)
        self.name.setMaximumWidth(130)
        self.name.menu().setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.value = QDoubleSpinBox(decimals=3, singleStep=0.05, value=0.2)
        self.value.setAccessibleName("Value")
        self.value.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.value.setFixedWidth(62)
        self.value.returnPressed.connect(self._add)
        self.add = Button("Add", tone="primary")
        self.add.clicked.connect(self._add)
        self.rows = Repeater(self._make_row, column(gap=0))
        self._none = Label("None yet. Playing stops at each one that is ticked.", "small")
        listing = scrolling(holder(column(self._none, self.rows, None, gap=0)))
        listing.setFixedHeight(_ROW_HEIGHT * _ROWS_IN_VIEW)
        form = column(Label("Break when", "title"), listing, margins=(10, 8, 10, 8), gap=8)
        form.insertLayout(1, row(self.kind, self.name, self.value, None, self.add))
        form.addWidget(remark("A change of stage pauses training as well."))
        action = QWidgetAction(self)
        action.setDefaultWidget(content := holder(form))
        content.setFixedWidth(_WIDTH)
        self.addAction(action)
        self.aboutToShow.connect(self._show_form)
        self.aboutToShow.connect(self._show_rows)

    def showEvent(self, event: QShowEvent) -> None:
        self.kind.setFocus()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Move the focus as a plain widget does. A menu would use Tab to go to its next action."""
        return QWidget.focusNextPrevChild(self, forwards)

    def _show_form(self) -> None:
        tracks = self.tracks
        is_town = tracks is not None and tracks.are_meters
        noun = "Meter" if is_town else "Curve"
        kinds = {"falls": f"{noun} falls to", "rises": f"{noun} rises to"} if tracks and tracks.curves else {}
        kinds |= {"used": "Affordance is used"} if tracks and tracks.places else {}
        kinds |= {"death": "Agent dies", "stage": "Stage changes"}
        self._kind = self._kind if self._kind in kinds else "death"
        self.kind.offer(kinds, self._kind)
        names: dict[str, str] = {}
        if tracks and self._kind == "used":
            names = {"": "Any"} | {name: menu_text(name) for name in tracks.places}
        elif tracks and self._kind in ("falls", "rises"):
            names = {curve.name: menu_text(curve.name) for curve in tracks.curves}
        self._name = self._name if self._name in names else next(iter(names), "")
        self.name.setVisible(bool(names))
        if names:
            self.name.offer(names, self._name, short_label=self._name)
        self.value.setVisible(self._kind in ("falls", "rises"))
        self.value.setRange(*((0, 1) if is_town else (-_LARGEST, _LARGEST)))

    def _show_rows(self) -> None:
        switches = self._breakpoints.switches
        for line, (point, is_on) in zip(self.rows.hold(len(switches)), switches.items(), strict=True):
            line.show_breakpoint(point, is_on)
        self._none.setVisible(not switches)
        self.changed.emit()

    def _make_row(self, index: int) -> _Row:
        line = _Row()
        line.switch.clicked.connect(partial(self._switch, index))
        line.remove.clicked.connect(partial(self._remove, index))
        return line

    def _set_kind(self, kind: Kind) -> None:
        self._kind = kind
        self._show_form()

    def _set_name(self, name: str) -> None:
        self._name = name
        self._show_form()

    def _add(self) -> None:
        value = self.value.value() if self._kind in ("falls", "rises") else 0.0
        self._breakpoints.switches[Breakpoint(self._kind, self._name, value)] = True
        self._show_rows()

    def _switch(self, index: int, _checked: bool = False) -> None:
        switches = self._breakpoints.switches
        switches[list(switches)[index]] = self.rows.members[index].switch.isChecked()
        self._show_rows()

    def _remove(self, index: int, _checked: bool = False) -> None:
        switches = self._breakpoints.switches
        del switches[list(switches)[index]]
        self.add.setFocus()
        self._show_rows()
