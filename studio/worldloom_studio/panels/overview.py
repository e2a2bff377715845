"""A scrolling overview of a universe, as paragraphs under headings."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from worldloom_studio.controls import Label, column


class Overview(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.parts: Mapping[str, str] = {}
        self.setAccessibleName("What the universe is made of")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)

    def show_parts(self, parts: Mapping[str, str]) -> None:
        if parts == self.parts:
            return
        self.parts, layout = parts, column(margins=(8, 4, 8, 0), gap=3)
        for heading, text in parts.items():
            for label in (Label(heading.upper(), "heading"), Label(text)):
                label.setWordWrap(True)
                layout.addWidget(label)
            layout.addSpacing(10)
        layout.addStretch()
        (page := QWidget()).setLayout(layout)
        self.setWidget(page)
        page.setAutoFillBackground(False)
