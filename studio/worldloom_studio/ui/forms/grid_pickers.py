"""The icon picker and the colour picker: buttons that drop down a searchable grid of values."""

from typing import ClassVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from worldloom.universe.universe import PALETTE
from worldloom_studio.models.forms.rows import FormRow
from worldloom_studio.render.canvas import Canvas, FontCache, inset, square
from worldloom_studio.render.icons import find_icons, guess_icon
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, vbox
from worldloom_studio.ui.widgets.style import mix_hex, restyle_all

_CELL_SIZE, _COLUMNS, _MAX_SHOWN = 34, 8, 400
_KEY_STEPS: dict[int, int] = {
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Up: -_COLUMNS,
    Qt.Key.Key_Down: _COLUMNS,
}
_SHADES = (("#ffffff", 0.4), ("#ffffff", 0), ("#000000", 0.25), ("#000000", 0.45))


class _GridPicker(Button):
    committed = Signal(object, object)
    placeholder: ClassVar[str]
    grid_rows: ClassVar[int]

    def __init__(self) -> None:
        super().__init__("", tone="attached")
        self.row: FormRow
        self.popup: _GridPopup | None = None
        self.theme, self.fonts = DARK, FontCache()
        self.setFixedWidth(30)
        self.clicked.connect(self._show_popup)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def set_row(self, row: FormRow) -> None:
        self.row = row
        self.setAccessibleName(f"{row.name}: {row.value or 'default'}")
        self.update()

    def matches(self, query: str) -> list[str]:
        """Return the values that the grid shows for the search text."""
        raise NotImplementedError

    def paint_value(self, canvas: Canvas, rect: QRectF, value: str | None) -> None:
        """Paint a value in `rect`. None stands for the default."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_value(
                Canvas(painter, self.theme, self.fonts), square(QRectF(self.rect()).center(), 18), self.row.value
            )

    def _show_popup(self) -> None:
        self.popup = self.popup or _GridPopup(self)
        restyle_all(self.popup, self.theme)
        self.popup.show_below_picker()


class IconPicker(_GridPicker):
    placeholder, grid_rows = "Find an icon, or paste an emoji", 6

    def matches(self, query: str) -> list[str]:
        return find_icons(query)[:_MAX_SHOWN] or [query] * (not query.isascii())

    def paint_value(self, canvas: Canvas, rect: QRectF, value: str | None) -> None:
        icon = value or (guess_icon(self.row.placeholder) if self.row.placeholder else "circle-medium")
        canvas.icon(rect, icon, canvas.legible(self.row.color or self.theme.text))


class ColorPicker(_GridPicker):
    placeholder, grid_rows = "Or type one, as #rrggbb", len(_SHADES)

    def matches(self, query: str) -> list[str]:
        if not query:
            return [mix_hex(color, *shade) for shade in _SHADES for color in PALETTE]
        digits = query.removeprefix("#").lower()
        return [f"#{digits}"] if len(digits) == 6 and set(digits) <= set("0123456789abcdef") else []

    def paint_value(self, canvas: Canvas, rect: QRectF, value: str | None) -> None:
        canvas.disc(rect.center(), 0.42 * rect.width(), value or self.row.color or self.theme.muted)


class _GridPopup(QFrame):
    """A search field over a grid. The focus stays in the field: the arrows move over the grid, and Enter picks."""

    def __init__(self, picker: _GridPicker) -> None:
        super().__init__(picker, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self._picker = picker
        self.search = QLineEdit(placeholderText=picker.placeholder, maxLength=200)
        self.search.setAccessibleName(picker.placeholder)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._filter)
        self.grid = QListWidget()
        self.grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.grid.setMouseTracking(True)
        self.grid.setAccessibleName(picker.row.name)
        self.grid.setFlow(QListWidget.Flow.LeftToRight)
        self.grid.setWrapping(True)
        self.grid.setItemDelegate(_CellDelegate(picker))
        self.grid.setFixedSize(_COLUMNS * _CELL_SIZE + 14, picker.grid_rows * _CELL_SIZE + 2)
        self.grid.itemClicked.connect(lambda item: self._pick(item.text()))
        self.grid.itemEntered.connect(self.grid.setCurrentItem)
        self.grid.currentItemChanged.connect(self._update_caption)
        self._caption, self.default_button = ElidedLabel("small"), Button("Use the default", tone="offer")
        self.default_button.clicked.connect(lambda: self._pick(None))
        layout = vbox(self.search, self.grid, margins=(8, 8, 8, 6))
        layout.addLayout(hbox(self._caption, None, self.default_button))
        self.setLayout(layout)

    def show_below_picker(self) -> None:
        picker = self._picker
        self.search.clear()
        self._filter()
        self.default_button.setVisible(picker.row.can_reset)
        self.adjustSize()
        corner, screen = picker.mapToGlobal(QPoint(picker.width(), picker.height() + 4)), picker.screen().geometry()
        self.move(max(screen.left(), corner.x() - self.width()), min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.search.setFocus()

    def eventFilter(self, watched: object, event: object) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QKeyEvent.Type.KeyPress:
            return False
        if step := _KEY_STEPS.get(event.key()):
            self.grid.setCurrentRow(min(max(self.grid.currentRow() + step, 0), self.grid.count() - 1))
            return True
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (item := self.grid.currentItem()):
            self._pick(item.text())
            return True
        return False

    def _filter(self) -> None:
        matches = self._picker.matches(query := self.search.text().strip())
        current = (self._picker.row.value or self._picker.row.color).lower()
        self.grid.clear()
        self.grid.addItems(matches)
        self.grid.setCurrentRow(matches.index(current) if current in matches and not query else 0)
        self._update_caption(self.grid.currentItem())

    def _update_caption(self, item: QListWidgetItem | None) -> None:
        self._caption.setText(item.text() if item else "Nothing fits.")

    def _pick(self, value: str | None) -> None:
        self.hide()
        self._picker.committed.emit(value, None)


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, picker: _GridPicker) -> None:
        super().__init__(picker)
        self._picker = picker

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_CELL_SIZE, _CELL_SIZE)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        picker, rect = self._picker, QRectF(option.rect)
        with (canvas := Canvas(painter, picker.theme, picker.fonts)).saved_state():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & QStyle.StateFlag.State_Selected:
                canvas.stroke(picker.theme.accent, 1.5).drawRoundedRect(inset(rect, 1.5), 6, 6)
            picker.paint_value(canvas, square(rect.center(), 22), index.data())
