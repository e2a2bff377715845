"""A scrolling overview of a universe, as paragraphs under headings."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from worldloom_studio.ui.widgets.controls import Label, vbox


class OverviewWidget(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.sections: Mapping[str, str] = {}
        self.setAccessibleName("What the universe is made of")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)

    def set_sections(self, sections: Mapping[str, str]) -> None:
        if sections == self.sections:
            return
        self.sections, layout = sections, vbox(margins=(8, 4, 8, 0), spacing=3)
        for heading, text in sections.items():
            for label in (Label(heading.upper(), "heading"), Label(text)):
                label.setWordWrap(True)
                layout.addWidget(label)
            layout.addSpacing(10)
        layout.addStretch()
        (page := QWidget()).setLayout(layout)
        self.setWidget(page)
        page.setAutoFillBackground(False)
