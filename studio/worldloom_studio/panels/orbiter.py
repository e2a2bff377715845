"""Mouse and keyboard controls of a ragdoll view: orbit and zoom the camera, push the body, and set its target."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from worldloom_studio.controls import Button, Label
from worldloom_studio.models.outlook import AIDS, Outlook, Viewpoint
from worldloom_studio.render import Renderer
from worldloom_studio.render.ragdoll.painter import Sight

_DEGREES_PER_PIXEL, _DEGREES_PER_KEY, _ZOOM_STEP = 0.35, 7.5, 1.12
_GRIP = 10
"""How many pixels from the body a press still grabs it."""
_KEYED_SHOVE, _KEYED_WALK = 0.5, 3.0
_WAYS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOMS: dict[int, int] = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}

CAMERA_HELP = "Drag or use Alt and an arrow key to turn the camera, and the wheel or + and − to zoom."
MEDDLING_HELP = (
    "Drag from the body to shove it, and click the ground to send it there. "
    "With an arrow key, Shift shoves it and Ctrl sends it."
)


class Orbiter(QObject):
    """An event filter that handles a view's mouse and key events while the view shows a ragdoll."""

    shoved = Signal(object)
    """Emitted with a push's velocity along x and y, in metres a second."""
    aimed = Signal(object)
    """Emitted with the position on the ground that the body should walk to."""
    picked = Signal(str)
    """Emitted with the name of a clicked bone."""

    def __init__(self, view: QWidget, renderer: Renderer, viewpoint: Viewpoint) -> None:
        super().__init__(view)
        self.can_meddle = False
        """Whether the user can push the body and set its target."""
        self.aids = tuple(AIDS)
        """The visual aids that the menu offers."""
        self.pull: tuple[float, float] | None = None
        self._view, self._renderer, self._viewpoint = view, renderer, viewpoint
        self._home, self._is_active = viewpoint.outlook, False
        self._pressed: QPointF | None = None
        self._last, self._holds_body, self._has_moved = QPointF(), False, False
        self.button = Button("Overlays and camera", "eye-settings-outline", "quiet", icon_only=True)
        self.button.setParent(view)
        self.button.setMenu(menu := QMenu(self.button))
        self.button.hide()
        self._hint = Label("Drag the body to shove it.\nClick the ground to send it there.", "small")
        self._hint.setParent(view)
        self._hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._hint.move(12, 32)
        self._hint.hide()
        self.shoved.connect(self._hint.hide)
        self.aimed.connect(self._hint.hide)
        menu.aboutToShow.connect(self._fill_menu)
        view.installEventFilter(self)

    def set_active(self, is_active: bool) -> None:
        if is_active != self._is_active:
            self._is_active, self._pressed, self.pull = is_active, None, None
            self.button.setVisible(is_active)
            self._hint.setVisible(is_active and self.can_meddle)
            help_text = f"{CAMERA_HELP} {MEDDLING_HELP}" if self.can_meddle else CAMERA_HELP
            self.button.setToolTip(help_text.replace(". ", ".\n"))
            self.button.setAccessibleDescription(help_text)
            self._view.unsetCursor()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.button.adjustSize()
            self.button.move(self._view.width() - self.button.width() - 4, 4)
        if not (self._is_active and (sight := self._renderer.sight)):
            return False
        if isinstance(event, QWheelEvent):
            self._look(self._viewpoint.outlook.zoomed(_ZOOM_STEP ** (event.angleDelta().y() / 120)))
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._take_key(sight, event)
        if isinstance(event, QMouseEvent) and event.button() in (Qt.MouseButton.NoButton, Qt.MouseButton.LeftButton):
            self._take_pointer(sight, event)
            return True
        return False

    def _take_pointer(self, sight: Sight, event: QMouseEvent) -> None:
        spot = self._renderer.local(event.position())
        if event.type() == QEvent.Type.MouseMove:
            self._move(sight, spot)
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._release(sight, spot)
        else:
            self._pressed, self._last, self._has_moved = spot, spot, False
            self._holds_body = self.can_meddle and sight.bone_at(spot, _GRIP) is not None

    def _move(self, sight: Sight, spot: QPointF) -> None:
        if self._pressed is None:
            is_on_body = self.can_meddle and sight.bone_at(spot, _GRIP)
            self._view.setCursor(Qt.CursorShape.OpenHandCursor if is_on_body else Qt.CursorShape.ArrowCursor)
            return
        self._has_moved |= (spot - self._pressed).manhattanLength() >= QApplication.startDragDistance()
        if self._has_moved and self._holds_body:
            self.pull = sight.shove_for(spot - self._pressed)
            self._view.update()
        elif self._has_moved:
            turn, self._last = (spot - self._last) * _DEGREES_PER_PIXEL, spot
            self._look(self._viewpoint.outlook.turned(turn.x(), turn.y()))

    def _release(self, sight: Sight, spot: QPointF) -> None:
        is_click, pull = self._pressed is not None and not self._has_moved, self.pull
        self._pressed = self.pull = None
        if pull:
            self.shoved.emit(pull)
        elif is_click and (bone := sight.bone_at(spot, _GRIP / 3)):
            self.picked.emit(bone)
        elif is_click and self.can_meddle and (place := sight.ground_at(spot)):
            self.aimed.emit(place)
        self._view.update()

    def _take_key(self, sight: Sight, event: QKeyEvent) -> bool:
        outlook, held = self._viewpoint.outlook, event.modifiers()
        if zoom := _ZOOMS.get(event.key()):
            self._look(outlook.zoomed(_ZOOM_STEP**zoom))
            return True
        across, away = _WAYS.get(event.key(), (0, 0))
        way = (across * sight.lens.right + away * sight.lens.away)[:2]
        if not (across or away):
            return False
        if held & Qt.KeyboardModifier.AltModifier:
            self._look(outlook.turned(-across * _DEGREES_PER_KEY, away * _DEGREES_PER_KEY))
        elif self.can_meddle and held & Qt.KeyboardModifier.ShiftModifier:
            self.shoved.emit(tuple((_KEYED_SHOVE * way).tolist()))
        elif self.can_meddle and held & Qt.KeyboardModifier.ControlModifier:
            self.aimed.emit(tuple((sight.centre[:2] + _KEYED_WALK * way).tolist()))
        else:
            return False
        return True

    def _fill_menu(self) -> None:
        menu, outlook, sight = self.button.menu(), self._viewpoint.outlook, self._renderer.sight

        def offer(text: str, chosen: Outlook, is_checked: bool | None = None) -> None:
            entry = menu.addAction(text)
            entry.setCheckable(is_checked is not None)
            entry.setChecked(bool(is_checked))
            entry.triggered.connect(partial(self._look, chosen))

        menu.clear()
        for aid in self.aids:
            offer(AIDS[aid], outlook.toggled(aid), aid in outlook.aids)
        menu.addSeparator()
        here = (float(sight.centre[0]), float(sight.centre[1])) if sight else None
        offer("Track the body", replace(outlook, fixed_on=None if outlook.fixed_on else here), not outlook.fixed_on)
        offer("Reset the camera", replace(self._home, aids=outlook.aids))

    def _look(self, outlook: Outlook, _checked: bool = False) -> None:
        self._viewpoint.outlook = outlook
        self._view.update()
