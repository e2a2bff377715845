"""The popover that sets the size of the space along each axis."""

from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QFormLayout, QMenu, QScrollArea, QWidget, QWidgetAction

from worldloom.kinds.town.compiler.geometry import Geometry
from worldloom.universe import limits
from worldloom_studio.models.town.map.reshaping import SpaceShape
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, vbox

_GRID_AXES = ("Width", "Height", "Floors")
_MAX_VISIBLE_ROWS, _ROW_HEIGHT = 8, 36


class CompactSpinBox(QDoubleSpinBox):
    """A spin box with no buttons and no trailing zeros."""

    def __init__(self, name: str, low: float, high: float, value: float, decimals: int = 0) -> None:
        super().__init__(decimals=decimals, minimum=low, maximum=high)
        self.setAccessibleName(name)
        self.setKeyboardTracking(False)
        self.setValue(value)
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFixedWidth(72)

    def textFromValue(self, value: float) -> str:
        return f"{value:.12g}".replace(".", self.locale().decimalPoint())


class SizePopover(QMenu):
    """A form that applies only on Resize or Enter, since a half-typed number would crop the map."""

    resize_requested = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.boxes: list[list[CompactSpinBox]] = []
        """The spin boxes of each axis: one for its size on a grid, or two for its bounds."""
        self._geometry = Geometry("aspatial")
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._axis_count = CompactSpinBox("Axes", 4, limits.AXES, 4)
        self._axis_count.valueChanged.connect(lambda count: self._rebuild_rows(int(count)))
        self._axes_row = QWidget()
        self._axes_row.setLayout(hbox(Label("Axes"), None, self._axis_count))
        self._resize_button = Button("Resize", tone="primary")
        self._resize_button.clicked.connect(self._commit)
        self._action = QWidgetAction(self)
        self._action.setDefaultWidget(content := QWidget())
        content.setLayout(layout := vbox(self._axes_row, self._scroll, margins=(8, 8, 8, 8), spacing=8))
        layout.addLayout(hbox(None, self._resize_button))
        self.addAction(self._action)

    def set_space(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._axes_row.setVisible(geometry.axes > 3)
        self._axis_count.blockSignals(True)
        self._axis_count.setValue(geometry.axes)
        self._axis_count.blockSignals(False)
        self._rebuild_rows(geometry.axes)

    def showEvent(self, event: object) -> None:
        self.boxes[0][-1].setFocus()
        self.boxes[0][-1].selectAll()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return QWidget.focusNextPrevChild(self, forwards)

    def _rebuild_rows(self, count: int) -> None:
        """Build a row for each of `count` axes. A new axis starts with the size of the last."""
        geometry, limit = self._geometry, limits.COORDINATE
        page, self.boxes = QWidget(), []
        form = QFormLayout(page, horizontalSpacing=14, verticalSpacing=6)
        form.setContentsMargins(6, 6, 6, 6)
        for axis in range(count):
            low, high = (ends[min(axis, geometry.axes - 1)] for ends in (geometry.low, geometry.high))
            name = f"d{axis}" if count > 3 else _GRID_AXES[axis] if geometry.has_cells else "xyz"[axis]
            if geometry.has_cells:
                boxes = [CompactSpinBox(name, 1, limit, high + 1)]
            else:
                boxes = [
                    CompactSpinBox(f"{name} {end}", -limit, limit, value, 9)
                    for end, value in (("from", low), ("to", high))
                ]
            for box in boxes:
                box.returnPressed.connect(self._commit)
            form.addRow(Label(name), hbox(None, boxes[0], *([Label("to", "muted"), boxes[1]] if boxes[1:] else ())))
            self.boxes.append(boxes)
        self._scroll.setWidget(page)
        order = [self._axis_count, *(box for boxes in self.boxes for box in boxes), self._resize_button]
        for first, second in pairwise(order):
            QWidget.setTabOrder(first, second)
        size = page.sizeHint()
        self._scroll.setFixedSize(size.width() + 12, min(size.height(), _MAX_VISIBLE_ROWS * _ROW_HEIGHT))
        self._action.defaultWidget().adjustSize()
        self._action.setText(str(count) + geometry.kind)  # A menu measures its entries again only when one changes.

    def _commit(self) -> None:
        for boxes in self.boxes:
            for box in boxes:
                box.interpretText()
        low, high = (tuple(boxes[end].value() for boxes in self.boxes) for end in (0, -1))
        self.close()
        is_grid = self._geometry.has_cells
        self.resize_requested.emit(
            SpaceShape.of_cells([*map(int, high)]) if is_grid else SpaceShape("continuous", low, high)
        )
