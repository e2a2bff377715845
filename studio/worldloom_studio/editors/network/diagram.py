"""A widget that shows the diagram of a network's layers, and reports which one was clicked."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom_studio.controls import plain_tip
from worldloom_studio.render.canvas import Canvas, Typesetter
from worldloom_studio.render.network import Diagram, shape_text
from worldloom_studio.theme import DARK, Theme

if TYPE_CHECKING:
    from worldloom.analysis.anatomy import Anatomy, Part


class DiagramView(QWidget):
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.diagram: Diagram | None = None
        self._selected: Collection[str] = ()
        self._theme, self._type = DARK, Typesetter()
        self.setAccessibleName("Diagram of the network")

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_anatomy(self, anatomy: "Anatomy | None", selected: Collection[str] = ()) -> None:
        self.diagram, self._selected = Diagram(anatomy) if anatomy else None, selected
        self._fit()
        self.setMinimumSize(self.diagram.least_size.toSize() if self.diagram else QSize(0, 0))
        self.setAccessibleDescription("; ".join(map(_described, anatomy.parts if anatomy else ())))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.diagram:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.diagram.paint(Canvas(painter, self._theme, self._type), self._selected)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if part := self._part_at(event.position()):
            self.clicked.emit(part)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            part = self._part_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(_described(part) if part else ""), self)
            return True
        return super().event(event)

    def _fit(self) -> None:
        if self.diagram:
            self.diagram.fit(QRectF(self.rect()))

    def _part_at(self, point: QPointF) -> "Part | None":
        return self.diagram.part_at(point) if self.diagram else None


def _described(part: "Part") -> str:
    rest = "; those that never vary are skipped" if part.kind == "input" else f", {part.parameters:,} parameters"
    return f"{part.label}: {shape_text(part)}{rest}"
