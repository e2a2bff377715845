"""Mouse and keyboard controls of a ragdoll view: orbit and zoom the camera, push the body, and set its target."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QMenu

from worldloom_studio.models.camera import VISUAL_AIDS, OrbitCamera
from worldloom_studio.models.ragdoll.perturbations import Push, WalkTarget
from worldloom_studio.render.ragdoll.painter import PaintedRagdoll, RagdollPainter
from worldloom_studio.ui.widgets.controls import Button, Label
from worldloom_studio.ui.widgets.style import restyle_all
from worldloom_studio.ui.world.world_view import ViewControls, WorldView

_DEGREES_PER_PIXEL, _DEGREES_PER_KEY, _ZOOM_STEP = 0.35, 7.5, 1.12
_GRAB_DISTANCE = 10
"""How many pixels from the body a press still grabs it."""
_KEY_PUSH_SPEED, _KEY_TARGET_DISTANCE = 0.5, 3.0
_ARROW_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOM_KEYS: dict[int, int] = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}

CAMERA_HELP = "Drag or use Alt and an arrow key to turn the camera, and the wheel or + and − to zoom."
PERTURBATION_HELP = (
    "Drag from the body to shove it, and click the ground to send it there. "
    "With an arrow key, Shift shoves it and Ctrl sends it."
)


class OrbitControls(ViewControls):
    """An event filter that handles a view's mouse and key events while the view shows a ragdoll."""

    bone_picked = Signal(str)
    """Emitted with the name of a clicked bone."""

    def __init__(self, view: WorldView) -> None:
        super().__init__(view)
        self.aids = tuple(VISUAL_AIDS)
        """The visual aids that the menu offers."""
        self.pending_push: Push | None = None
        self._view, self._renderer, self._shared_camera = view, view.renderer, view.shared_camera
        self._is_active = False
        self._press_point: QPointF | None = None
        self._last_point, self._is_dragging_body, self._has_moved = QPointF(), False, False
        self.button = Button("Overlays and camera", "eye-settings-outline", "quiet", icon_only=True)
        self.button.setParent(view)
        self.button.setMenu(menu := QMenu(self.button))
        self.button.hide()
        self._hint = Label("Drag the body to shove it.\nClick the ground to send it there.", "small")
        self._hint.setParent(view)
        self._hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._hint.move(12, 32)
        self._hint.hide()
        view.perturbed.connect(self._hint.hide)
        menu.aboutToShow.connect(self._fill_menu)
        view.installEventFilter(self)
        restyle_all(view, view.renderer.theme)
        self._place_button()

    @property
    def painted(self) -> PaintedRagdoll | None:
        painter = self._renderer.painter_of(RagdollPainter)
        return painter.painted if painter else None

    def extras(self) -> tuple[object, ...]:
        return self._shared_camera.camera, self.pending_push

    def set_active(self, is_active: bool) -> None:
        if is_active != self._is_active:
            self._is_active, self._press_point, self.pending_push = is_active, None, None
            self.button.setVisible(is_active)
            self._hint.setVisible(is_active and self._view.can_perturb)
            help_text = f"{CAMERA_HELP} {PERTURBATION_HELP}" if self._view.can_perturb else CAMERA_HELP
            self.button.setToolTip(help_text.replace(". ", ".\n"))
            self.button.setAccessibleDescription(help_text)
            self._view.unsetCursor()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place_button()
        if not (self._is_active and (painted := self.painted)):
            return False
        if isinstance(event, QWheelEvent):
            self._set_camera(self._shared_camera.camera.zoomed(_ZOOM_STEP ** (event.angleDelta().y() / 120)))
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._on_key_press(painted, event)
        if isinstance(event, QMouseEvent) and event.button() in (Qt.MouseButton.NoButton, Qt.MouseButton.LeftButton):
            self._on_mouse(painted, event)
            return True
        return False

    def _place_button(self) -> None:
        self.button.adjustSize()
        self.button.move(self._view.width() - self.button.width() - 4, 4)

    def _on_mouse(self, painted: PaintedRagdoll, event: QMouseEvent) -> None:
        point = self._renderer.to_local(event.position())
        if event.type() == QEvent.Type.MouseMove:
            self._on_mouse_move(painted, point)
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._on_mouse_release(painted, point)
        else:
            self._press_point, self._last_point, self._has_moved = point, point, False
            self._is_dragging_body = self._view.can_perturb and painted.bone_at(point, _GRAB_DISTANCE) is not None

    def _on_mouse_move(self, painted: PaintedRagdoll, point: QPointF) -> None:
        if self._press_point is None:
            is_on_body = self._view.can_perturb and painted.bone_at(point, _GRAB_DISTANCE)
            self._view.setCursor(Qt.CursorShape.OpenHandCursor if is_on_body else Qt.CursorShape.ArrowCursor)
            return
        self._has_moved |= (point - self._press_point).manhattanLength() >= QApplication.startDragDistance()
        if self._has_moved and self._is_dragging_body:
            self.pending_push = Push(*painted.push_for_drag(point - self._press_point))
            self._view.update()
        elif self._has_moved:
            rotation, self._last_point = (point - self._last_point) * _DEGREES_PER_PIXEL, point
            self._set_camera(self._shared_camera.camera.orbited(rotation.x(), rotation.y()))

    def _on_mouse_release(self, painted: PaintedRagdoll, point: QPointF) -> None:
        is_click, push = self._press_point is not None and not self._has_moved, self.pending_push
        self._press_point = self.pending_push = None
        if push:
            self._view.perturbed.emit(push)
        elif is_click and (bone := painted.bone_at(point, _GRAB_DISTANCE / 3)):
            self.bone_picked.emit(bone)
        elif is_click and self._view.can_perturb and (position := painted.ground_at(point)):
            self._view.perturbed.emit(WalkTarget(*position))
        self._view.update()

    def _on_key_press(self, painted: PaintedRagdoll, event: QKeyEvent) -> bool:
        camera, modifiers = self._shared_camera.camera, event.modifiers()
        if zoom := _ZOOM_KEYS.get(event.key()):
            self._set_camera(camera.zoomed(_ZOOM_STEP**zoom))
            return True
        right, forward = _ARROW_DIRECTIONS.get(event.key(), (0, 0))
        direction = (right * painted.camera.right + forward * painted.camera.ground_forward)[:2]
        if not (right or forward):
            return False
        if modifiers & Qt.KeyboardModifier.AltModifier:
            self._set_camera(camera.orbited(-right * _DEGREES_PER_KEY, forward * _DEGREES_PER_KEY))
        elif self._view.can_perturb and modifiers & Qt.KeyboardModifier.ShiftModifier:
            self._view.perturbed.emit(Push(*(_KEY_PUSH_SPEED * direction).tolist()))
        elif self._view.can_perturb and modifiers & Qt.KeyboardModifier.ControlModifier:
            self._view.perturbed.emit(WalkTarget(*(painted.centre[:2] + _KEY_TARGET_DISTANCE * direction).tolist()))
        else:
            return False
        return True

    def _fill_menu(self) -> None:
        menu, camera, painted = self.button.menu(), self._shared_camera.camera, self.painted

        def add_action(text: str, new_camera: OrbitCamera, is_checked: bool | None = None) -> None:
            action = menu.addAction(text)
            action.setCheckable(is_checked is not None)
            action.setChecked(bool(is_checked))
            action.triggered.connect(partial(self._set_camera, new_camera))

        menu.clear()
        for aid in self.aids:
            add_action(VISUAL_AIDS[aid], camera.with_aid_toggled(aid), aid in camera.aids)
        menu.addSeparator()
        body_position = (float(painted.centre[0]), float(painted.centre[1])) if painted else None
        add_action(
            "Track the body",
            replace(camera, fixed_target=None if camera.fixed_target else body_position),
            not camera.fixed_target,
        )
        add_action("Reset the camera", replace(self._shared_camera.initial_camera, aids=camera.aids))

    def _set_camera(self, camera: OrbitCamera, _checked: bool = False) -> None:
        self._shared_camera.camera = camera
        self._view.update()
