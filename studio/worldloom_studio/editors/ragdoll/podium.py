"""The animated preview of the body that stands beside each ragdoll editor."""

from collections.abc import Callable, Collection, Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from worldloom.universe.ragdoll.ragdoll import INSTALL_HINT, has_mujoco
from worldloom.universe.ragdoll.skeleton import RATE
from worldloom.worlds.scene import RagdollStage, Scene
from worldloom_studio.controls import column, row
from worldloom_studio.editors.parts import holder, remark
from worldloom_studio.models.outlook import Outlook, Viewpoint
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.render import Frame

Show = Callable[[int], Iterator[RagdollStage]]
"""A function that takes the step to start from, and yields the scenes of a preview."""


class Podium(QWidget):
    """A view that plays an animation of the body while it is visible."""

    def __init__(self, aids: Collection[str] = ()) -> None:
        super().__init__()
        self.view = SceneView(Viewpoint(Outlook(distance=4.3, aids=frozenset(aids))))
        self.view.orbiter.aids = tuple(aids)
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._stages: Iterator[RagdollStage] = iter(())
        self._step = 0
        self._marked: Collection[str] = ()
        self._timer = QTimer(self, interval=1000 // RATE, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._has_mujoco = has_mujoco()
        absence = remark(f"The figure needs MuJoCo; {INSTALL_HINT}", "muted")
        absence.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self.view if self._has_mujoco else absence))

    def present(self, show: Show, marked: Collection[str] = ()) -> None:
        if self._has_mujoco:
            self._stages, self._marked = show(self._step), marked
            self._advance()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _advance(self) -> None:
        if stage := next(self._stages, None):
            self._step += 1
            self.view.show_frame(Frame(Scene(stage, (), 0, 1), has_status=False, marked=self._marked))


def beside(controls: QLayout, podium: Podium) -> QLayout:
    """Return a layout with the controls on the left and the preview on the right."""
    layout = row(holder(controls), podium, margins=(4, 0, 0, 0), gap=12)
    layout.setStretch(0, 1)
    layout.setStretch(1, 1)
    return layout
