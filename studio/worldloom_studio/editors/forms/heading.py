"""The heading of a section of a form or an editor."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from worldloom_studio.controls import Button, ElidedLabel, row


class SectionHeading(QWidget):
    """A title in small capitals. With `add_text`, it has a + button of that name."""

    added = Signal()

    def __init__(self, title: str, add: str = "") -> None:
        super().__init__()
        self.setFixedHeight(32)
        self.label = ElidedLabel("heading")
        self.button = Button(add, "plus", "tiny", icon_only=True)
        self.button.relabel(add, "plus", "muted")
        self.button.clicked.connect(self.added)
        self.line = row(self.label, None, self.button, margins=(0, 8, 0, 0), gap=2)
        self.setLayout(self.line)
        self.button.setVisible(bool(add))
        self.set_title(title)

    def set_title(self, text: str) -> None:
        self.label.setText(text.upper())
        self.label.setAccessibleName(text)
        self.label.setToolTip("")
