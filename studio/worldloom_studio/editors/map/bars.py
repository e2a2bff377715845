"""The toolbars above the map, which edit the substrate and choose the slice in view."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from worldloom_studio.controls import Button, Dropdown, ElidedLabel, Label, Picker, row
from worldloom_studio.editors.map.size_popover import NumberBox, SizePopover
from worldloom_studio.editors.map.view import Attempt
from worldloom_studio.models.map.arranging import shifted
from worldloom_studio.models.map.desk import Desk
from worldloom_studio.models.map.reshaping import SUBSTRATES, Kind, shape_for
from worldloom_studio.models.wording import counted, shorter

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
_USUAL_VISION = range(1, 8)


class SpaceBar(QWidget):
    """Edits the substrate's type, size and boundary, and the vision range or the way to interact."""

    desk: Desk

    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self._substrate, self._size = Picker("Substrate"), Dropdown("Size")
        self._boundary, self._vision, self._interaction = Picker("Boundary"), Picker("Vision"), Picker("Interaction")
        self._size.setMenu(popover := SizePopover(self._size))
        popover.aboutToShow.connect(lambda: popover.show_geometry(self.desk.layout.geometry))
        for signal, edit in (
            (self._substrate.picked, self._change_substrate),
            (popover.resized, lambda shape: self.desk.reshape(shape)),
            (self._boundary.picked, lambda name: self.desk.document.put((*self.desk.space_path, "boundary"), name)),
            (self._vision.picked, lambda cells: self.desk.set_vision(cells)),
            (self._interaction.picked, lambda name: self.desk.set_interaction(name)),
        ):
            signal.connect(lambda value, edit=edit: attempt(partial(edit, value)))
        self.setLayout(row(self._substrate, self._size, self._boundary, self._vision, self._interaction, None))

    def show_desk(self, desk: Desk) -> None:
        self.desk = desk
        geometry, environment = desk.layout.geometry, desk.layout.pack.environment
        self._substrate.offer(SUBSTRATES, (geometry.kind, min(geometry.axes, 4)))
        extents = (high - low + geometry.has_cells for low, high in zip(geometry.low, geometry.high, strict=True))
        self._size.show_choice(shorter(" × ".join(f"{extent:.7g}" for extent in extents), 20))
        self._boundary.offer(_BOUNDARIES, geometry.boundary, geometry.boundary.capitalize())
        vision = environment.vision_range if environment.partial_observability else None
        ranges = sorted({*_USUAL_VISION, environment.vision_range})
        self._vision.offer({None: "Sees all"} | {cells: f"Sees {counted(cells, 'cell')}" for cells in ranges}, vision)
        self._interaction.offer(_INTERACTIONS, environment.interaction)
        self._size.setVisible(geometry.axes > 0)
        self._boundary.setVisible(geometry.axes > 0)
        self._vision.setVisible(geometry.kind == "grid")
        self._interaction.setVisible(not geometry.axes)

    def _change_substrate(self, choice: tuple[Kind, int]) -> None:
        layout = self.desk.layout
        if choice != (layout.geometry.kind, min(layout.geometry.axes, 4)):
            self.desk.reshape(shape_for(layout, *choice))


class SliceBar(QWidget):
    """Chooses the floor or slice in view, in a space with more than two axes."""

    desk: Desk

    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self.axis = 2
        """The hidden axis that is stepped along."""
        self._shown, self._depth = (Picker("Axis across"), Picker("Axis down")), Picker("Axis to step along")
        self._floor, self._others = Label("Floor"), ElidedLabel("muted")
        self._level = NumberBox("Floor", 0, 0, 0, decimals=6)
        self._level.setFixedWidth(48)
        self._lower = Button("Floor below", "chevron-left", icon_only=True)
        self._higher = Button("Floor above", "chevron-right", icon_only=True)
        for direction, picker in enumerate(self._shown):
            picker.picked.connect(lambda axis, way=direction: attempt(lambda: self.desk.show_axis(way, axis)))
        self._depth.picked.connect(lambda axis: attempt(partial(setattr, self, "axis", axis)))
        self._level.valueChanged.connect(lambda level: attempt(partial(self._go_to, level)))
        self._lower.clicked.connect(lambda: attempt(partial(self._step, -1)))
        self._higher.clicked.connect(lambda: attempt(partial(self._step, 1)))
        stepper = (self._floor, self._depth, self._lower, self._level, self._higher)
        self.setLayout(row(*self._shown, *stepper, self._others, None))

    def show_desk(self, desk: Desk) -> None:
        self.desk, hidden, geometry = desk, desk.hidden_axes, desk.layout.geometry
        if not hidden:
            self.hide()
            return
        self.axis = axis = self.axis if self.axis in hidden else hidden[0]
        names, has_floors = dict(enumerate(geometry.axis_names)), geometry.kind == "grid"
        for picker, shown, way in zip(self._shown, desk.axes, ("across", "down"), strict=True):
            picker.offer(names, shown, f"{names[shown]} {way}")
            picker.setVisible(not has_floors)
        self._depth.offer({other: names[other] for other in hidden}, axis)
        self._depth.setVisible(not has_floors)
        self._floor.setVisible(has_floors)
        self._others.setText(
            f"of 0 to {geometry.high[axis]:g}"
            if has_floors
            else ", ".join(f"{names[other]} = {desk.cursor[other]:g}" for other in hidden if other != axis)
        )
        with QSignalBlocker(self._level):
            self._level.setRange(geometry.low[axis], geometry.high[axis])
            self._level.setValue(desk.cursor[axis])
        self._lower.setEnabled(desk.cursor[axis] > geometry.low[axis])
        self._higher.setEnabled(desk.cursor[axis] < geometry.high[axis])
        self.show()  # Last, as with all its parts showing it would push the neighbouring panels aside.

    def _step(self, way: int) -> None:
        self.desk.point_at(shifted(self.desk.cursor, {self.axis: way}, self.desk.layout.geometry.step_length))

    def _go_to(self, level: float) -> None:
        self.desk.point_at(tuple(level if axis == self.axis else at for axis, at in enumerate(self.desk.cursor)))
