"""Small widgets that editors and forms are put together from."""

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
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def two_columns() -> QGridLayout:
    """For a Repeater, which fills it row by row."""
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
    """Reports its text when the user has finished changing it. Escape takes the change back."""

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
    """Holds as many like widgets as are asked for. Those that stay are kept, and with them the focus."""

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
        """A widget that is added late would come last in the whole window."""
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
    """A few pages within an editor, with a row of switches above them."""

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
