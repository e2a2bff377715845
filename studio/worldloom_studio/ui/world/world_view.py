"""A widget that shows one frame of a world."""

from dataclasses import replace
from pkgutil import resolve_name

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.render import Frame, Renderer
from worldloom_studio.theme import Theme
from worldloom_studio.ui.widgets.panel import Placeholder


class ViewControls(QObject):
    """One kind's mouse and key handling in a view. The class of `Scene.stage` names it in `view_controls`."""

    def extras(self) -> tuple[object, ...]:
        """Return what the controls add to each frame."""
        return ()

    def set_active(self, is_active: bool) -> None:
        """Begin or stop handling events, as the view comes to show this kind of world or another."""
        raise NotImplementedError


class WorldView(QWidget):
    """Shows a frame of any kind of world."""

    action_picked = Signal(int)
    """Emitted with the action that the painter finds under a click."""
    perturbed = Signal(object)
    """Emitted with a `Perturbation` that the user applies to the world."""

    def __init__(self, shared_camera: SharedCamera | None = None) -> None:
        """Views that are given the same `shared_camera` show a 3-D world from the same angle."""
        super().__init__(accessibleName="The world")
        self.frame: Frame | None = None
        self.renderer, self.shared_camera = Renderer(), shared_camera or SharedCamera()
        self.can_perturb = False
        """Whether the user may interfere with the world."""
        self.controls: ViewControls | None = None
        self._all_controls: dict[type, ViewControls | None] = {}
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(180, 160)

    def restyle(self, theme: Theme) -> None:
        self.renderer.theme = theme
        self.update()

    def controls_for(self, stage_type: type) -> ViewControls | None:
        """Return this view's controls for one class of `Scene.stage`, which are made on first use."""
        if stage_type not in self._all_controls:
            name = getattr(stage_type, "view_controls", "")
            self._all_controls[stage_type] = resolve_name(name)(self) if name else None
        return self._all_controls[stage_type]

    def set_frame(self, frame: Frame) -> None:
        if frame != self.frame:
            self.frame, self.controls = frame, self.controls_for(type(frame.scene.stage))
            for controls in filter(None, self._all_controls.values()):
                controls.set_active(controls is self.controls)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        action = self.renderer.action_at(event.position()) if event.button() == Qt.MouseButton.LeftButton else None
        if action is None:
            event.ignore()
        else:
            self.action_picked.emit(action)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.renderer.theme.panel))
            if frame := self.frame:
                extras = self.controls.extras() if self.controls else ()
                self.renderer.paint(painter, self.rect(), replace(frame, extras=(*extras, *frame.extras)))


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
