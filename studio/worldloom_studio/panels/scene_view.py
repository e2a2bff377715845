"""A widget that shows one frame of a world."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.models.outlook import Viewpoint
from worldloom_studio.panels.orbiter import Orbiter
from worldloom_studio.panels.panel import Promise
from worldloom_studio.render import Frame, Renderer
from worldloom_studio.theme import Theme


class SceneView(QWidget):
    def __init__(self, viewpoint: Viewpoint | None = None) -> None:
        """Views that are given the same `shared_camera` show a ragdoll from the same angle."""
        super().__init__(accessibleName="The world")
        self.frame: Frame | None = None
        self._renderer, self._viewpoint = Renderer(), viewpoint or Viewpoint()
        self.orbiter = Orbiter(self, self._renderer, self._viewpoint)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(180, 160)

    def restyle(self, theme: Theme) -> None:
        self._renderer.theme = theme
        self.update()

    def show_frame(self, frame: Frame) -> None:
        if frame != self.frame:
            self.frame = frame
            self.orbiter.set_active(frame.scene.has_camera)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._renderer.theme.panel))
            if self.frame:
                frame = replace(self.frame, outlook=self._viewpoint.outlook, pull=self.orbiter.pull)
                self._renderer.paint(painter, self.rect(), frame)


def explain_absent_world(promise: Promise, commands: Commands) -> None:
    """Say in the placeholder why there is no world to show."""
    engine = commands.studio.engine
    if commands.studio.watched_universe is None:
        promise.say("The world appears here once the pack has no errors.")
    elif engine.error:
        promise.say("The simulation could not be loaded, so there is no world to show.", button=False)
    elif engine.is_compiling:
        promise.say("Compiling the simulation.\nThis happens once, and takes up to a minute.", busy=True)
    else:
        promise.say("Loading the simulation.\nThe world appears here in a moment.", busy=True)
