"""The heading of a section of a form or an editor."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox


class SectionHeading(QWidget):
    """A title in small capitals. With `add_text`, it has a + button of that name."""

    add_requested = Signal()

    def __init__(self, title: str, add_text: str = "") -> None:
        super().__init__()
        self.setFixedHeight(32)
        self.label = ElidedLabel("heading")
        self.add_button = Button(add_text, "plus", "tiny", icon_only=True)
        self.add_button.set_label(add_text, "plus", "muted")
        self.add_button.clicked.connect(self.add_requested)
        self.row_layout = hbox(self.label, None, self.add_button, margins=(0, 8, 0, 0), spacing=2)
        self.setLayout(self.row_layout)
        self.add_button.setVisible(bool(add_text))
        self.set_title(title)

    def set_title(self, text: str) -> None:
        self.label.setText(text.upper())
        self.label.setAccessibleName(text)
        self.label.setToolTip("")
