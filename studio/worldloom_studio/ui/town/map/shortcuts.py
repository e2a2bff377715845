"""The map editor's commands, keyboard shortcuts and context menu, which can do all that the mouse can."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu

from worldloom_studio.models.town.entries import AFFORDANCES
from worldloom_studio.models.town.map.editor import MapEditorModel, MapTool
from worldloom_studio.models.town.map.layout import MapPlacement
from worldloom_studio.models.town.map.layout_edits import shifted
from worldloom_studio.ui.town.map.view import MapView, TryEdit
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier

_TOOLS = {
    MapTool.SELECT: ("Select and move", "cursor-default", "V"),
    MapTool.WALL: ("Paint walls", "wall", "W"),
    MapTool.START: ("Paint starts", "account", "S"),
    MapTool.ERASE: ("Erase walls and starts", "eraser", "E"),
}
_KEY_MOVES = {
    _Key.Key_Left: (0, -1),
    _Key.Key_Right: (0, 1),
    _Key.Key_Up: (1, -1),
    _Key.Key_Down: (1, 1),
    _Key.Key_PageDown: (2, -1),
    _Key.Key_PageUp: (2, 1),
}
"""Each key's direction (0 across, 1 down, 2 through the slices) and sign."""
_ZOOM_STEP, _LARGE_STEP, _PAN_PIXELS = 1.4, 5, 60


class MapShortcuts(QObject):
    def __init__(
        self, view: MapView, edit_commands: EditCommands, try_edit: TryEdit, depth_axis: Callable[[], int]
    ) -> None:
        super().__init__(view)
        self._edit_commands = edit_commands
        self._view, self._try_edit, self._depth_axis = view, try_edit, depth_axis
        self._merge_key = object()
        """Merges the edits made while Shift is held into one undo step."""
        add, for_selection = self._add_command, self._for_selection
        self.tools = {tool: add(partial(self._set_tool, tool), *appearance) for tool, appearance in _TOOLS.items()}
        for command in self.tools.values():
            command.setCheckable(True)
        self.zoom_in = add(partial(view.zoom_by, _ZOOM_STEP), "Zoom in", "magnify-plus-outline", "+", "=")
        self.zoom_out = add(partial(view.zoom_by, 1 / _ZOOM_STEP), "Zoom out", "magnify-minus-outline", "-")
        self.fit = add(view.fit, "Fit the map", "fit-to-screen-outline", "0")
        self.pin_all = add(lambda: self._model.pin_all(), "Pin all", "pin", "Shift+P")
        self.pin_all.setToolTip("Keep each affordance that is placed at random where the map shows it  (Shift+P)")
        self._pin = add(for_selection(MapEditorModel.toggle_pin), "Pin here", "", "P")
        self._duplicate = add(for_selection(_duplicate), "Add a copy", "", "Ctrl+D")
        self._copy = add(for_selection(_copy_to_clipboard), "Copy", "", "Ctrl+C")
        self._paste = add(lambda: self._model.paste(), "Paste", "", "Ctrl+V")
        self._leave_out = add(for_selection(MapEditorModel.undeploy), "Leave out of the world", "", "O")
        self._delete = add(self._delete_at_cursor, "Delete", "", "Del", "Backspace")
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
    def _model(self) -> MapEditorModel:
        return self._view.model

    def refresh(self) -> None:
        model = self._model
        layout, selected, has_space = model.layout, model.selected, bool(model.axes)
        for tool, command in self.tools.items():
            command.setEnabled(model.supports_tool(tool))
            command.setChecked(tool is model.tool)
        for command in (self.zoom_in, self.zoom_out, self.fit):
            command.setEnabled(has_space)
        for command in (self._pin, self._duplicate, self._copy):
            command.setEnabled(has_space and selected is not None)
        self._pin.setText("Place at random" if selected and not layout.is_random(selected) else "Pin here")
        self._paste.setEnabled(has_space and model.clipboard is not None)
        self._leave_out.setEnabled(selected is not None)
        self.pin_all.setEnabled(any(map(layout.is_random, layout.deployed_placements)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.ShortcutOverride:
            return False
        key = _Key(event.key())
        if key == _Key.Key_Shift:
            self._merge_key = object()
        if event.type() == QEvent.Type.KeyRelease:
            return False
        if key == _Key.Key_Escape:
            return self._view.cancel_drag() or self._try_edit(partial(self._set_tool, MapTool.SELECT))
        if key in _KEY_MOVES:
            self._run_key_action(partial(self._on_arrow_key, *_KEY_MOVES[key], event.modifiers()))
        elif (
            key in (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter)
            and not event.modifiers() & ~_Modifier.KeypadModifier
        ):
            self._run_key_action(self._use_tool)
        else:
            return False
        return True

    def _add_command(self, callback: Callable[[], object], text: str, icon_name: str, *keys: str) -> Command:
        command = Command(self._view, text, icon_name, keys[0])
        command.setShortcuts([QKeySequence(key) for key in keys])
        command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        command.triggered.connect(lambda: self._try_edit(callback))
        return command

    def _for_selection(self, callback: Callable[[MapEditorModel, MapPlacement], None]) -> Callable[[], object]:
        return lambda: callback(self._model, self._model.selected) if self._model.selected else None

    def _run_key_action(self, callback: Callable[[], object]) -> None:
        view, model = self._view, self._model
        view.shows_cursor = True
        self._try_edit(callback)
        view.status_changed.emit(view.describe(model.under_cursor() if model.axes else model.selected, model.cursor))

    def _set_tool(self, tool: MapTool) -> None:
        self._view.cancel_drag()
        self._view.setFocus()
        self._model.tool = tool

    def _on_arrow_key(self, direction: int, sign: int, modifiers: Qt.KeyboardModifier) -> None:
        model = self._model
        if not model.axes:
            return model.select_next(sign)
        if modifiers & _Modifier.AltModifier and direction < 2:
            return self._view.camera.pan_by(QPointF(direction == 0, direction == 1) * -sign * _PAN_PIXELS)
        if direction >= len(model.axes) and not (direction == 2 and model.hidden_axes):
            return None
        axis = self._depth_axis() if direction == 2 else model.axes[direction]
        steps = {axis: sign * (_LARGE_STEP if modifiers & _Modifier.ControlModifier else 1)}
        is_shift_held, origin = modifiers & _Modifier.ShiftModifier, model.cursor
        if is_shift_held and model.tool is MapTool.SELECT and model.selected:
            model.nudge(model.selected, steps, self._merge_key)
        else:
            model.set_cursor(shifted(origin, steps, model.layout.geometry.step_length))
            if is_shift_held and model.tool is not MapTool.SELECT:
                model.paint_stroke(model.stroke_points_from(origin), self._merge_key)
        return self._view.ensure_cursor_visible()

    def _use_tool(self) -> None:
        model = self._model
        if model.tool is MapTool.SELECT:
            model.select(model.under_cursor() if model.axes else model.selected)
        else:
            model.paint_stroke(model.stroke_points_from(model.cursor))

    def _select_next(self, sign: int) -> None:
        self._model.select_next(sign)
        self._view.status_changed.emit(self._view.describe(self._model.selected, ()))

    def _delete_at_cursor(self) -> None:
        """Delete the selected placement, and the affordance too if that was its last.

        With nothing selected, or with a paint tool, erase the wall or start at the cursor.
        """
        model = self._model
        if model.selected is None or model.tool is not MapTool.SELECT:
            model.erase_at_cursor()
        elif model.axes and len(model.layout.by_affordance[model.selected.affordance]) > 1:
            model.remove(model.selected)
        else:
            self._edit_commands.delete_entry((*AFFORDANCES, model.selected.affordance))

    def _show_menu(self, point: QPoint) -> None:
        self.menu.popup(self._view.mapToGlobal(point))


def _duplicate(model: MapEditorModel, placement: MapPlacement) -> None:
    model.set_cursor(placement.position)
    model.copy_to(placement.affordance, model.free_position())


def _copy_to_clipboard(model: MapEditorModel, placement: MapPlacement) -> None:
    model.clipboard = model.layout.name(placement)
