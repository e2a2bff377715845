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

from worldloom_studio.controls import Button, Label, column, row
from worldloom_studio.style import restyle_all
from worldloom_studio.theme import DARK, Theme

W = TypeVar("W", bound=QWidget)


def holder(layout: QLayout) -> QWidget:
    """Return a plain widget with this layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    """Return a scroll area around `content`."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def two_columns() -> QGridLayout:
    """Return a grid of two equal columns, for a `Repeater` to fill row by row."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(2)
    grid.setContentsMargins(0, 0, 0, 0)
    for side in range(2):
        grid.setColumnStretch(side, 1)
    return grid


def remark(text: str = "", tone: str = "small") -> Label:
    label = Label(text, tone)
    label.setWordWrap(True)
    return label


class ValueField(QLineEdit):
    """A line edit that emits `committed` when the user has finished changing it. Escape reverts the change."""

    entered = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setMinimumSize(56, 28)
        self.setProperty("tone", "filled")
        self._value = ""
        self.setAccessibleName(name)
        self.setTextMargins(4, 0, 4, 0)
        self.editingFinished.connect(self._finish)

    def show_value(self, text: str, placeholder: str = "") -> None:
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

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit(self.text().strip())


class Repeater(QWidget, Generic[W]):
    """A container of a varying number of similar widgets. Existing ones are reused, and so keep the focus."""

    def __init__(self, make: Callable[[int], W], layout: QLayout | None = None) -> None:
        super().__init__()
        self.members: list[W] = []
        self._make, self._theme, self._layout = make, DARK, layout or column()
        self._anchor = QWidget(self)  # keeps the members' place in the tab order
        self._anchor.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._anchor.hide()
        self.setLayout(self._layout)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def hold(self, count: int) -> list[W]:
        """Create or delete widgets until there are `count`, and return them."""
        for member in self.members[count:]:
            member.hide()
            member.deleteLater()
        del self.members[count:]
        for index in range(len(self.members), count):
            self.members.append(member := self._make(index))
            restyle_all(member, self._theme)
            if isinstance(self._layout, QGridLayout):
                self._layout.addWidget(member, *divmod(index, self._layout.columnCount()))
            else:
                self._layout.addWidget(member)
            member.show()
            self._join_tab_order(member)
        self.setVisible(count > 0)
        return self.members

    def _join_tab_order(self, new: QWidget) -> None:
        """Put a new widget after its siblings in the tab order. Qt would put it last in the whole window."""
        own = [stop for stop in (new, *new.findChildren(QWidget)) if _is_stop(stop)]
        last, widget = self._anchor, self._anchor.nextInFocusChain()
        while widget and widget is not self._anchor and self.isAncestorOf(widget):
            if not new.isAncestorOf(widget) and _is_stop(widget):
                last = widget
            widget = widget.nextInFocusChain()
        for first, second in pairwise([last, *own]):
            QWidget.setTabOrder(first, second)


def _is_stop(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()


class Pages(QWidget):
    """A tab widget for use inside an editor: stacked pages under a row of toggle buttons."""

    turned = Signal()

    def __init__(self, pages: dict[str, QWidget]) -> None:
        super().__init__()
        self._stack = QStackedWidget()
        self._switches = [Button(title, tone="toggle") for title in pages]
        self.header: QBoxLayout = row(*self._switches, None, gap=4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self.header)
        layout.addWidget(self._stack)
        for index, (switch, page) in enumerate(zip(self._switches, pages.values(), strict=True)):
            self._stack.addWidget(page)
            switch.setCheckable(True)
            switch.clicked.connect(lambda _=False, index=index: self.turn_to(index))
        self.turn_to(0)
        self._stack.currentChanged.connect(self.turned)

    @property
    def index(self) -> int:
        return self._stack.currentIndex()

    def turn_to(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        for number, switch in enumerate(self._switches):
            switch.setChecked(number == index)
