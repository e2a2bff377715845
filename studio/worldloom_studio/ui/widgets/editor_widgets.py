"""Small widgets and layouts that the editors and forms are built from."""

from collections.abc import Callable
from itertools import pairwise
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QGridLayout,
    QLayout,
    QLineEdit,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, vbox
from worldloom_studio.ui.widgets.style import restyle_all

W = TypeVar("W", bound=QWidget)


def container(layout: QLayout) -> QWidget:
    """Return a plain widget with this layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrollable(content: QWidget) -> QScrollArea:
    """Return a scroll area around `content`."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def two_column_grid() -> QGridLayout:
    """Return a grid of two equal columns, for a `Repeater` to fill row by row."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(2)
    grid.setContentsMargins(0, 0, 0, 0)
    for column_index in range(2):
        grid.setColumnStretch(column_index, 1)
    return grid


def wrapped_label(text: str = "", tone: str = "small") -> Label:
    label = Label(text, tone)
    label.setWordWrap(True)
    return label


class ValueField(QLineEdit):
    """A line edit that emits `committed` when the user has finished changing it. Escape reverts the change."""

    committed = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setMinimumSize(56, 28)
        self.setProperty("tone", "filled")
        self._value = ""
        self.setAccessibleName(name)
        self.setTextMargins(4, 0, 4, 0)
        self.editingFinished.connect(self._on_editing_finished)

    def set_value(self, text: str, placeholder: str = "") -> None:
        self._value = text
        self.setPlaceholderText(placeholder)
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.isModified():
            self.setText(self._value)
        else:
            super().keyPressEvent(event)

    def _on_editing_finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.committed.emit(self.text().strip())


class Repeater(QWidget, Generic[W]):
    """A container of a varying number of similar widgets. Existing ones are reused, and so keep the focus."""

    def __init__(self, factory: Callable[[int], W], layout: QLayout | None = None) -> None:
        super().__init__()
        self.widgets: list[W] = []
        self._factory, self._theme, self._layout = factory, DARK, layout or vbox()
        self._tab_anchor = QWidget(self)  # keeps the members' place in the tab order
        self._tab_anchor.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._tab_anchor.hide()
        self.setLayout(self._layout)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def set_count(self, count: int) -> list[W]:
        """Create or delete widgets until there are `count`, and return them."""
        for widget in self.widgets[count:]:
            widget.hide()
            widget.deleteLater()
        del self.widgets[count:]
        for index in range(len(self.widgets), count):
            self.widgets.append(widget := self._factory(index))
            restyle_all(widget, self._theme)
            if isinstance(self._layout, QGridLayout):
                self._layout.addWidget(widget, *divmod(index, self._layout.columnCount()))
            else:
                self._layout.addWidget(widget)
            widget.show()
            self._join_tab_order(widget)
        self.setVisible(count > 0)
        return self.widgets

    def _join_tab_order(self, added: QWidget) -> None:
        """Put a new widget after its siblings in the tab order. Qt would put it last in the whole window."""
        tab_stops = [stop for stop in (added, *added.findChildren(QWidget)) if is_tab_stop(stop)]
        last, widget = self._tab_anchor, self._tab_anchor.nextInFocusChain()
        while widget and widget is not self._tab_anchor and self.isAncestorOf(widget):
            if not added.isAncestorOf(widget) and is_tab_stop(widget):
                last = widget
            widget = widget.nextInFocusChain()
        for first, second in pairwise([last, *tab_stops]):
            QWidget.setTabOrder(first, second)


def is_tab_stop(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy() and not widget.isWindow()


class PageTabs(QWidget):
    """A tab widget for use inside an editor: stacked pages under a row of toggle buttons."""

    page_changed = Signal()

    def __init__(self, pages: dict[str, QWidget]) -> None:
        super().__init__()
        self._stack = QStackedWidget()
        self._buttons = [Button(title, tone="toggle") for title in pages]
        self.header: QBoxLayout = hbox(*self._buttons, None, spacing=4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self.header)
        layout.addWidget(self._stack)
        for index, (button, page) in enumerate(zip(self._buttons, pages.values(), strict=True)):
            self._stack.addWidget(page)
            button.setCheckable(True)
            button.clicked.connect(lambda _=False, index=index: self.set_index(index))
        self.set_index(0)
        self._stack.currentChanged.connect(self.page_changed)

    @property
    def index(self) -> int:
        return self._stack.currentIndex()

    def set_index(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        for number, button in enumerate(self._buttons):
            button.setChecked(number == index)
