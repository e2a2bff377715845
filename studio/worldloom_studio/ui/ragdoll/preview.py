"""The animated preview of the body that stands beside each ragdoll editor."""

from collections.abc import Callable, Collection, Iterator
from typing import cast

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from worldloom.kinds.ragdoll.scene import RagdollScene
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ
from worldloom.kinds.ragdoll.universe import INSTALL_HINT, has_mujoco
from worldloom.worlds.scene import Scene
from worldloom_studio.models.camera import OrbitCamera, SharedCamera
from worldloom_studio.render import Frame
from worldloom_studio.render.ragdoll.painter import HighlightedBones
from worldloom_studio.ui.ragdoll.orbit_controls import OrbitControls
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, wrapped_label
from worldloom_studio.ui.world.world_view import WorldView

Animation = Callable[[int], Iterator[RagdollScene]]
"""A function that takes the step to start from, and yields the scenes of a preview."""


class RagdollPreview(QWidget):
    """A view that plays an animation of the body while it is visible."""

    def __init__(self, aids: Collection[str] = ()) -> None:
        super().__init__()
        self.view = WorldView(SharedCamera(OrbitCamera(distance=4.3, aids=frozenset(aids))))
        self.controls = cast(OrbitControls, self.view.controls_for(RagdollScene))
        self.controls.aids = tuple(aids)
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._scenes: Iterator[RagdollScene] = iter(())
        self._step = 0
        self._highlighted: Collection[str] = ()
        self._timer = QTimer(self, interval=1000 // CONTROL_HZ, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._has_mujoco = has_mujoco()
        placeholder = wrapped_label(f"The figure needs MuJoCo; {INSTALL_HINT}", "muted")
        placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(vbox(self.view if self._has_mujoco else placeholder))

    def play(self, animation: Animation, highlighted: Collection[str] = ()) -> None:
        if self._has_mujoco:
            self._scenes, self._highlighted = animation(self._step), highlighted
            self._advance()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _advance(self) -> None:
        if ragdoll := next(self._scenes, None):
            self._step += 1
            self.view.set_frame(
                Frame(Scene(ragdoll, (), 0, 1), has_status=False, extras=(HighlightedBones(self._highlighted),))
            )


def with_preview(controls: QLayout, preview: RagdollPreview) -> QLayout:
    """Return a layout with the controls on the left and the preview on the right."""
    layout = hbox(container(controls), preview, margins=(4, 0, 0, 0), spacing=12)
    layout.setStretch(0, 1)
    layout.setStretch(1, 1)
    return layout
