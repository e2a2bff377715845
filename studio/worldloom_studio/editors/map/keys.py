"""The map editor's commands, keyboard shortcuts and context menu, which can do all that the mouse can."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Command
from worldloom_studio.editors.map.view import Attempt, MapView
from worldloom_studio.models.entries import AFFORDANCES
from worldloom_studio.models.map.arranging import shifted
from worldloom_studio.models.map.desk import Desk, Tool
from worldloom_studio.models.map.layout import Copy

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier

_TOOLS = {
    Tool.SELECT: ("Select and move", "cursor-default", "V"),
    Tool.WALL: ("Paint walls", "wall", "W"),
    Tool.START: ("Paint starts", "account", "S"),
    Tool.ERASE: ("Erase walls and starts", "eraser", "E"),
}
_MOVES = {
    _Key.Key_Left: (0, -1),
    _Key.Key_Right: (0, 1),
    _Key.Key_Up: (1, -1),
    _Key.Key_Down: (1, 1),
    _Key.Key_PageDown: (2, -1),
    _Key.Key_PageUp: (2, 1),
}
"""Each key's direction (0 across, 1 down, 2 through the slices) and sign."""
_ZOOM_STEP, _LEAP, _PAN_PIXELS = 1.4, 5, 60


class MapKeys(QObject):
    def __init__(self, view: MapView, commands: Commands, attempt: Attempt, depth_axis: Callable[[], int]) -> None:
        super().__init__(view)
        self._view, self._commands, self._attempt, self._depth_axis = view, commands, attempt, depth_axis
        self._gesture = object()
        """Merges the edits made while Shift is held into one undo step."""
        add, on_selected = self._add, self._on_selected
        self.tools = {tool: add(partial(self._take, tool), *look) for tool, look in _TOOLS.items()}
        for command in self.tools.values():
            command.setCheckable(True)
        self.zoom_in = add(partial(view.zoom_by, _ZOOM_STEP), "Zoom in", "magnify-plus-outline", "+", "=")
        self.zoom_out = add(partial(view.zoom_by, 1 / _ZOOM_STEP), "Zoom out", "magnify-minus-outline", "-")
        self.fit = add(view.fit, "Fit the map", "fit-to-screen-outline", "0")
        self.pin_all = add(lambda: self._desk.pin_all(), "Pin all", "pin", "Shift+P")
        self.pin_all.setToolTip("Keep each affordance that is placed at random where the map shows it  (Shift+P)")
        self._pin = add(on_selected(Desk.toggle_pin), "Pin here", "", "P")
        self._duplicate = add(on_selected(_duplicate), "Add a copy", "", "Ctrl+D")
        self._copy = add(on_selected(_remember), "Copy", "", "Ctrl+C")
        self._paste = add(lambda: self._desk.paste(), "Paste", "", "Ctrl+V")
        self._leave_out = add(on_selected(Desk.leave_out), "Leave out of the world", "", "O")
        self._delete = add(self._delete_here, "Delete", "", "Del", "Backspace")
        add(partial(self._select_next, 1), "Next affordance", "", "N")
        add(partial(self._select_next, -1), "Previous affordance", "", "Shift+N")
        self.menu = QMenu(view)
        self.menu.addActions([self._pin, self._duplicate, self._copy, self._paste, self.pin_all])
        self.menu.addSeparator()
        self.menu.addActions([self._leave_out, self._delete])
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.installEventFilter(self)

    @property
    def _desk(self) -> Desk:
        return self._view.desk

    def refresh(self) -> None:
        desk = self._desk
        layout, selected, has_space = desk.layout, desk.selected, bool(desk.axes)
        for tool, command in self.tools.items():
            command.setEnabled(desk.offers(tool))
            command.setChecked(tool is desk.tool)
        for command in (self.zoom_in, self.zoom_out, self.fit):
            command.setEnabled(has_space)
        for command in (self._pin, self._duplicate, self._copy):
            command.setEnabled(has_space and selected is not None)
        self._pin.setText("Place at random" if selected and not layout.is_random(selected) else "Pin here")
        self._paste.setEnabled(has_space and desk.copied is not None)
        self._leave_out.setEnabled(selected is not None)
        self.pin_all.setEnabled(any(map(layout.is_random, layout.standing)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.ShortcutOverride:
            return False
        key = _Key(event.key())
        if key == _Key.Key_Shift:
            self._gesture = object()
        if event.type() == QEvent.Type.KeyRelease:
            return False
        if key == _Key.Key_Escape:
            return self._view.cancel() or self._attempt(partial(self._take, Tool.SELECT))
        if key in _MOVES:
            self._by_key(partial(self._travel, *_MOVES[key], event.modifiers()))
        elif (
            key in (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter)
            and not event.modifiers() & ~_Modifier.KeypadModifier
        ):
            self._by_key(self._act)
        else:
            return False
        return True

    def _add(self, action: Callable[[], object], text: str, icon_name: str, *keys: str) -> Command:
        command = Command(self._view, text, icon_name, keys[0])
        command.setShortcuts([QKeySequence(key) for key in keys])
        command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        command.triggered.connect(lambda: self._attempt(action))
        return command

    def _on_selected(self, action: Callable[[Desk, Copy], None]) -> Callable[[], object]:
        return lambda: action(self._desk, self._desk.selected) if self._desk.selected else None

    def _by_key(self, action: Callable[[], object]) -> None:
        view, desk = self._view, self._desk
        view.shows_cursor = True
        self._attempt(action)
        view.said.emit(view.describe(desk.under_cursor() if desk.axes else desk.selected, desk.cursor))

    def _take(self, tool: Tool) -> None:
        self._view.cancel()
        self._view.setFocus()
        self._desk.tool = tool

    def _travel(self, direction: int, way: int, modifiers: Qt.KeyboardModifier) -> None:
        desk = self._desk
        if not desk.axes:
            return desk.select_next(way)
        if modifiers & _Modifier.AltModifier and direction < 2:
            return self._view.camera.pan_by(QPointF(direction == 0, direction == 1) * -way * _PAN_PIXELS)
        if direction >= len(desk.axes) and not (direction == 2 and desk.hidden_axes):
            return None
        axis = self._depth_axis() if direction == 2 else desk.axes[direction]
        steps = {axis: way * (_LEAP if modifiers & _Modifier.ControlModifier else 1)}
        holding, origin = modifiers & _Modifier.ShiftModifier, desk.cursor
        if holding and desk.tool is Tool.SELECT and desk.selected:
            desk.nudge(desk.selected, steps, self._gesture)
        else:
            desk.point_at(shifted(origin, steps, desk.layout.geometry.step_length))
            if holding and desk.tool is not Tool.SELECT:
                desk.stroke(desk.way_from(origin), self._gesture)
        return self._view.reveal_cursor()

    def _act(self) -> None:
        desk = self._desk
        if desk.tool is Tool.SELECT:
            desk.select(desk.under_cursor() if desk.axes else desk.selected)
        else:
            desk.stroke(desk.way_from(desk.cursor))

    def _select_next(self, way: int) -> None:
        self._desk.select_next(way)
        self._view.said.emit(self._view.describe(self._desk.selected, ()))

    def _delete_here(self) -> None:
        """Delete the selected placement, and the affordance too if that was its last.

        With nothing selected, or with a paint tool, erase the wall or start at the cursor.
        """
        desk = self._desk
        if desk.selected is None or desk.tool is not Tool.SELECT:
            desk.erase_at_cursor()
        elif desk.axes and len(desk.layout.by_affordance[desk.selected.affordance]) > 1:
            desk.remove(desk.selected)
        else:
            self._commands.delete_entry((*AFFORDANCES, desk.selected.affordance))

    def _show_menu(self, spot: QPoint) -> None:
        self.menu.popup(self._view.mapToGlobal(spot))


def _duplicate(desk: Desk, copy: Copy) -> None:
    desk.point_at(copy.at)
    desk.copy_to(copy.affordance, desk.free_spot())


def _remember(desk: Desk, copy: Copy) -> None:
    desk.copied = desk.layout.name(copy)
