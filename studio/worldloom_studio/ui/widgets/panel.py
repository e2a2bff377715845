"""The base class of dock panels, and the placeholder that a panel shows while it is empty."""

from typing import ClassVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QFrame, QLayout, QProgressBar, QStackedWidget, QWidget

from worldloom_studio.ui.widgets.controls import Command, CommandButton, Label, hbox, vbox

BODY_MARGINS = (14, 2, 14, 12)

_RADIUS = 8


class Panel(QDockWidget):
    """A dock widget drawn as a card. A subclass builds its widgets, calls `set_body`, and implements `refresh`."""

    layout_key: ClassVar[str] = ""
    """The name of the panel in stored layouts, if that is not the name of its class."""
    title: ClassVar[str]

    def __init__(self) -> None:
        super().__init__(self.title)
        self.setObjectName(self.layout_key or type(self).__name__)
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        self.heading = Label(self.title, "title")

    def set_body(self, body: QLayout, *header: QWidget | int | None, gap: int = 8) -> None:
        """Set the panel's body and title bar. `header` holds items for `hbox`; by default, the heading."""
        self.setTitleBarWidget(_Header(hbox(*(header or (self.heading,)), margins=(14, 8, 10, 4), spacing=gap)))
        frame = _Body()
        frame.setLayout(body)
        self.setWidget(frame)

    @property
    def themed_widgets(self) -> list[QWidget]:
        """The widgets that a change of theme restyles, one after another."""
        return [self]

    def refresh(self) -> None:
        """Show the models' state. Called many times a second while visible, so do nothing if nothing changed."""
        raise NotImplementedError


class _Body(QWidget):
    """A panel's background. It paints itself, so that the parts of a large panel can each have a style sheet."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QApplication.palette().base())
            painter.drawRoundedRect(self.rect().adjusted(0, -_RADIUS, 0, 0), _RADIUS, _RADIUS)


class _Header(QFrame):
    """A title bar of fixed height, as a dock does not notice when its title bar's size hint changes."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.setObjectName("cardHeader")
        self.setLayout(layout)

    def sizeHint(self) -> QSize:
        return QSize(120, 42)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class Placeholder(QStackedWidget):
    """A stack that shows either its content or an empty state: a message, with a button or a busy indicator."""

    def __init__(self, content: QWidget, command: Command) -> None:
        super().__init__()
        self._content = content
        self._message = Label(tone="muted")
        self._message.setWordWrap(True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._button = CommandButton(command)
        self._busy_bar = QProgressBar(maximum=0, textVisible=False)
        self._busy_bar.setAccessibleName("Working")
        self._busy_bar.setFixedWidth(160)
        self._message_page = QWidget()
        layout = vbox(None, self._message, self._button, self._busy_bar, None, margins=(12, 0, 12, 10), spacing=10)
        for widget in (self._button, self._busy_bar):
            layout.setAlignment(widget, Qt.AlignmentFlag.AlignHCenter)
        self._message_page.setLayout(layout)
        self.addWidget(self._message_page)
        self.addWidget(content)

    def show_content(self) -> None:
        self.setCurrentWidget(self._content)

    def show_message(self, message: str, *, button: bool = True, busy: bool = False) -> None:
        self._message.setText(message)
        self._button.setVisible(button and not busy)
        self._busy_bar.setVisible(busy)
        self.setCurrentWidget(self._message_page)
