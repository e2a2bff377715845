"""A widget that shows one frame of a world."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.ragdoll.camera import SharedCamera
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.render import Frame, Renderer
from worldloom_studio.theme import Theme
from worldloom_studio.ui.ragdoll.orbit_controls import OrbitControls
from worldloom_studio.ui.widgets.panel import Placeholder


class WorldView(QWidget):
    def __init__(self, shared_camera: SharedCamera | None = None) -> None:
        """Views that are given the same `shared_camera` show a ragdoll from the same angle."""
        super().__init__(accessibleName="The world")
        self.frame: Frame | None = None
        self._renderer, self._shared_camera = Renderer(), shared_camera or SharedCamera()
        self.orbit_controls = OrbitControls(self, self._renderer, self._shared_camera)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(180, 160)

    def restyle(self, theme: Theme) -> None:
        self._renderer.theme = theme
        self.update()

    def set_frame(self, frame: Frame) -> None:
        if frame != self.frame:
            self.frame = frame
            self.orbit_controls.set_active(frame.scene.has_camera)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._renderer.theme.panel))
            if self.frame:
                frame = replace(
                    self.frame, camera=self._shared_camera.camera, pending_push=self.orbit_controls.pending_push
                )
                self._renderer.paint(painter, self.rect(), frame)


def show_world_placeholder(placeholder: Placeholder, engine: EngineLoader, training: TrainingModel) -> None:
    """Say in the placeholder why there is no world to show."""
    if training.shown_universe is None:
        placeholder.show_message("The world appears here once the pack has no errors.")
    elif engine.error:
        placeholder.show_message("The simulation could not be loaded, so there is no world to show.", button=False)
    elif engine.is_compiling:
        placeholder.show_message("Compiling the simulation.\nThis happens once, and takes up to a minute.", busy=True)
    else:
        placeholder.show_message("Loading the simulation.\nThe world appears here in a moment.", busy=True)
