"""A widget that shows one frame of a world."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.panels.panel import Promise
from worldloom_studio.render import Frame, Renderer
from worldloom_studio.theme import Theme


class SceneView(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="The world")
        self.frame: Frame | None = None
        self._renderer = Renderer()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(180, 160)

    def restyle(self, theme: Theme) -> None:
        self._renderer = Renderer(theme)
        self.update()

    def show_frame(self, frame: Frame) -> None:
        if frame != self.frame:
            self.frame = frame
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._renderer.theme.panel))
            if self.frame:
                self._renderer.paint(painter, self.rect(), self.frame)


def explain_absent_world(promise: Promise, commands: Commands) -> None:
    engine = commands.studio.engine
    if commands.studio.watched_universe is None:
        promise.say("The world appears here once the pack has no errors.")
    elif engine.error:
        promise.say("The simulation could not be loaded, so there is no world to show.", button=False)
    elif engine.is_compiling:
        promise.say("Compiling the simulation.\nThis happens once, and takes up to a minute.", busy=True)
    else:
        promise.say("Loading the simulation.\nThe world appears here in a moment.", busy=True)
