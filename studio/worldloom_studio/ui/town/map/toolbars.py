"""The toolbars above the map, which edit the substrate and choose the slice in view."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.formatting import elide, pluralise
from worldloom_studio.models.town.map.editor import MapEditorModel
from worldloom_studio.models.town.map.layout_edits import shifted
from worldloom_studio.models.town.map.reshaping import SUBSTRATE_LABELS, SpaceKind, shape_for
from worldloom_studio.ui.town.map.size_popover import CompactSpinBox, SizePopover
from worldloom_studio.ui.town.map.view import TryEdit
from worldloom_studio.ui.widgets.controls import Button, Dropdown, ElidedLabel, Label, Picker, hbox

_BOUNDARIES = {
    "clamp": "Clamp: stop at the edge",
    "wrap": "Wrap: come in on the other side",
    "bounce": "Bounce: be reflected",
    "sticky": "Sticky: stay put on that axis",
}
_INTERACTIONS = {
    "per_affordance": "An action for each affordance",
    "all": "One action uses them all",
    "nearest": "One action uses the first that it can",
}
_VISION_RANGES = range(1, 8)


class SubstrateToolbar(QWidget):
    """Edits the substrate's type, size and boundary, and the vision range or the way to interact."""

    model: MapEditorModel

    def __init__(self, try_edit: TryEdit) -> None:
        super().__init__()
        self._substrate, self._size = Picker("Substrate"), Dropdown("Size")
        self._boundary, self._vision, self._interaction = Picker("Boundary"), Picker("Vision"), Picker("Interaction")
        self._size.setMenu(popover := SizePopover(self._size))
        popover.aboutToShow.connect(lambda: popover.set_space(self.model.layout.geometry))
        for signal, edit in (
            (self._substrate.picked, self._change_substrate),
            (popover.resize_requested, lambda shape: self.model.reshape(shape)),
            (self._boundary.picked, lambda name: self.model.document.put((*self.model.space_path, "boundary"), name)),
            (self._vision.picked, lambda cells: self.model.set_vision(cells)),
            (self._interaction.picked, lambda name: self.model.set_interaction(name)),
        ):
            signal.connect(lambda value, edit=edit: try_edit(partial(edit, value)))
        self.setLayout(hbox(self._substrate, self._size, self._boundary, self._vision, self._interaction, None))

    def set_model(self, model: MapEditorModel) -> None:
        self.model = model
        geometry, environment = model.layout.geometry, model.layout.pack.environment
        self._substrate.set_choices(SUBSTRATE_LABELS, (geometry.kind, min(geometry.axes, 4)))
        extents = (high - low + geometry.has_cells for low, high in zip(geometry.low, geometry.high, strict=True))
        self._size.set_current_text(elide(" × ".join(f"{extent:.7g}" for extent in extents), 20))
        self._boundary.set_choices(_BOUNDARIES, geometry.boundary, geometry.boundary.capitalize())
        vision = environment.vision_range if environment.partial_observability else None
        ranges = sorted({*_VISION_RANGES, environment.vision_range})
        self._vision.set_choices(
            {None: "Sees all"} | {cells: f"Sees {pluralise(cells, 'cell')}" for cells in ranges}, vision
        )
        self._interaction.set_choices(_INTERACTIONS, environment.interaction)
        self._size.setVisible(geometry.axes > 0)
        self._boundary.setVisible(geometry.axes > 0)
        self._vision.setVisible(geometry.kind == "grid")
        self._interaction.setVisible(not geometry.axes)

    def _change_substrate(self, choice: tuple[SpaceKind, int]) -> None:
        layout = self.model.layout
        if choice != (layout.geometry.kind, min(layout.geometry.axes, 4)):
            self.model.reshape(shape_for(layout, *choice))


class SliceToolbar(QWidget):
    """Chooses the floor or slice in view, in a space with more than two axes."""

    model: MapEditorModel

    def __init__(self, try_edit: TryEdit) -> None:
        super().__init__()
        self.axis = 2
        """The hidden axis that is stepped along."""
        self._axis_pickers, self._depth_picker = (
            (Picker("Axis across"), Picker("Axis down")),
            Picker("Axis to step along"),
        )
        self._floor_label, self._coordinates_label = Label("Floor"), ElidedLabel("muted")
        self._level_box = CompactSpinBox("Floor", 0, 0, 0, decimals=6)
        self._level_box.setFixedWidth(48)
        self._down_button = Button("Floor below", "chevron-left", icon_only=True)
        self._up_button = Button("Floor above", "chevron-right", icon_only=True)
        for direction, picker in enumerate(self._axis_pickers):
            picker.picked.connect(lambda axis, way=direction: try_edit(lambda: self.model.show_axis(way, axis)))
        self._depth_picker.picked.connect(lambda axis: try_edit(partial(setattr, self, "axis", axis)))
        self._level_box.valueChanged.connect(lambda level: try_edit(partial(self._set_level, level)))
        self._down_button.clicked.connect(lambda: try_edit(partial(self._step, -1)))
        self._up_button.clicked.connect(lambda: try_edit(partial(self._step, 1)))
        stepper = (self._floor_label, self._depth_picker, self._down_button, self._level_box, self._up_button)
        self.setLayout(hbox(*self._axis_pickers, *stepper, self._coordinates_label, None))

    def set_model(self, model: MapEditorModel) -> None:
        self.model, hidden, geometry = model, model.hidden_axes, model.layout.geometry
        if not hidden:
            self.hide()
            return
        self.axis = axis = self.axis if self.axis in hidden else hidden[0]
        names, has_floors = dict(enumerate(geometry.axis_names)), geometry.kind == "grid"
        for picker, shown, direction in zip(self._axis_pickers, model.axes, ("across", "down"), strict=True):
            picker.set_choices(names, shown, f"{names[shown]} {direction}")
            picker.setVisible(not has_floors)
        self._depth_picker.set_choices({other: names[other] for other in hidden}, axis)
        self._depth_picker.setVisible(not has_floors)
        self._floor_label.setVisible(has_floors)
        self._coordinates_label.setText(
            f"of 0 to {geometry.high[axis]:g}"
            if has_floors
            else ", ".join(f"{names[other]} = {model.cursor[other]:g}" for other in hidden if other != axis)
        )
        with QSignalBlocker(self._level_box):
            self._level_box.setRange(geometry.low[axis], geometry.high[axis])
            self._level_box.setValue(model.cursor[axis])
        self._down_button.setEnabled(model.cursor[axis] > geometry.low[axis])
        self._up_button.setEnabled(model.cursor[axis] < geometry.high[axis])
        self.show()  # Last, as with all its parts showing it would push the neighbouring panels aside.

    def _step(self, step: int) -> None:
        self.model.set_cursor(shifted(self.model.cursor, {self.axis: step}, self.model.layout.geometry.step_length))

    def _set_level(self, level: float) -> None:
        self.model.set_cursor(
            tuple(level if axis == self.axis else coordinate for axis, coordinate in enumerate(self.model.cursor))
        )
