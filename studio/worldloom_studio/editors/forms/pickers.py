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

from worldloom.universe.town.town import PALETTE
from worldloom_studio.controls import Button, ElidedLabel, column, row
from worldloom_studio.models.forms.rows import Row
from worldloom_studio.render.canvas import Canvas, Typesetter, inset, square
from worldloom_studio.render.icons import find_icons, guess_icon
from worldloom_studio.style import mixed, restyle_all
from worldloom_studio.theme import DARK, Theme

_CELL, _ACROSS, _MOST_SHOWN = 34, 8, 400
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -_ACROSS, Qt.Key.Key_Down: _ACROSS}
_SHADES = (("#ffffff", 0.4), ("#ffffff", 0), ("#000000", 0.25), ("#000000", 0.45))


class _Picker(Button):
    entered = Signal(object, object)
    prompt: ClassVar[str]
    lines: ClassVar[int]

    def __init__(self) -> None:
        super().__init__("", tone="attached")
        self.row: Row
        self.popup: _Popup | None = None
        self.theme, self.type = DARK, Typesetter()
        self.setFixedWidth(30)
        self.clicked.connect(self._drop_down)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def show_row(self, row: Row) -> None:
        self.row = row
        self.setAccessibleName(f"{row.name}: {row.value or 'default'}")
        self.update()

    def offered(self, typed: str) -> list[str]:
        """Return the values that the grid shows for the search text."""
        raise NotImplementedError

    def draw(self, canvas: Canvas, rect: QRectF, value: str | None) -> None:
        """Paint a value in `rect`. None stands for the default."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(Canvas(painter, self.theme, self.type), square(QRectF(self.rect()).center(), 18), self.row.value)

    def _drop_down(self) -> None:
        self.popup = self.popup or _Popup(self)
        restyle_all(self.popup, self.theme)
        self.popup.drop_down()


class IconPicker(_Picker):
    prompt, lines = "Find an icon, or paste an emoji", 6

    def offered(self, typed: str) -> list[str]:
        return find_icons(typed)[:_MOST_SHOWN] or [typed] * (not typed.isascii())

    def draw(self, canvas: Canvas, rect: QRectF, value: str | None) -> None:
        icon = value or (guess_icon(self.row.hint) if self.row.hint else "circle-medium")
        canvas.icon(rect, icon, canvas.legible(self.row.color or self.theme.text))


class ColorPicker(_Picker):
    prompt, lines = "Or type one, as #rrggbb", len(_SHADES)

    def offered(self, typed: str) -> list[str]:
        if not typed:
            return [mixed(color, *shade) for shade in _SHADES for color in PALETTE]
        digits = typed.removeprefix("#").lower()
        return [f"#{digits}"] if len(digits) == 6 and set(digits) <= set("0123456789abcdef") else []

    def draw(self, canvas: Canvas, rect: QRectF, value: str | None) -> None:
        canvas.disc(rect.center(), 0.42 * rect.width(), value or self.row.color or self.theme.muted)


class _Popup(QFrame):
    """A search field over a grid. The focus stays in the field: the arrows move over the grid, and Enter picks."""

    def __init__(self, picker: _Picker) -> None:
        super().__init__(picker, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self._picker = picker
        self.search = QLineEdit(placeholderText=picker.prompt, maxLength=200)
        self.search.setAccessibleName(picker.prompt)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._filter)
        self.grid = QListWidget()
        self.grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.grid.setMouseTracking(True)
        self.grid.setAccessibleName(picker.row.name)
        self.grid.setFlow(QListWidget.Flow.LeftToRight)
        self.grid.setWrapping(True)
        self.grid.setItemDelegate(_Cell(picker))
        self.grid.setFixedSize(_ACROSS * _CELL + 14, picker.lines * _CELL + 2)
        self.grid.itemClicked.connect(lambda item: self._pick(item.text()))
        self.grid.itemEntered.connect(self.grid.setCurrentItem)
        self.grid.currentItemChanged.connect(self._name)
        self._caption, self.default = ElidedLabel("small"), Button("Use the default", tone="offer")
        self.default.clicked.connect(lambda: self._pick(None))
        layout = column(self.search, self.grid, margins=(8, 8, 8, 6))
        layout.addLayout(row(self._caption, None, self.default))
        self.setLayout(layout)

    def drop_down(self) -> None:
        picker = self._picker
        self.search.clear()
        self._filter()
        self.default.setVisible(picker.row.can_reset)
        self.adjustSize()
        corner, screen = picker.mapToGlobal(QPoint(picker.width(), picker.height() + 4)), picker.screen().geometry()
        self.move(max(screen.left(), corner.x() - self.width()), min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.search.setFocus()

    def eventFilter(self, watched: object, event: object) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QKeyEvent.Type.KeyPress:
            return False
        if step := _STEPS.get(event.key()):
            self.grid.setCurrentRow(min(max(self.grid.currentRow() + step, 0), self.grid.count() - 1))
            return True
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (item := self.grid.currentItem()):
            self._pick(item.text())
            return True
        return False

    def _filter(self) -> None:
        offered = self._picker.offered(typed := self.search.text().strip())
        present = (self._picker.row.value or self._picker.row.color).lower()
        self.grid.clear()
        self.grid.addItems(offered)
        self.grid.setCurrentRow(offered.index(present) if present in offered and not typed else 0)
        self._name(self.grid.currentItem())

    def _name(self, item: QListWidgetItem | None) -> None:
        self._caption.setText(item.text() if item else "Nothing fits.")

    def _pick(self, value: str | None) -> None:
        self.hide()
        self._picker.entered.emit(value, None)


class _Cell(QStyledItemDelegate):
    def __init__(self, picker: _Picker) -> None:
        super().__init__(picker)
        self._picker = picker

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_CELL, _CELL)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        picker, rect = self._picker, QRectF(option.rect)
        with (canvas := Canvas(painter, picker.theme, picker.type)).saved():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & QStyle.StateFlag.State_Selected:
                canvas.stroke(picker.theme.accent, 1.5).drawRoundedRect(inset(rect, 1.5), 6, 6)
            picker.draw(canvas, square(rect.center(), 22), index.data())
