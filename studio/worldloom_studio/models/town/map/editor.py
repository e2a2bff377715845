"""The model of the Map editor. Mouse drags and keys both call its edits, each of which is one undo step."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from enum import Enum

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.geometry import Point
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.town.entries import AFFORDANCES
from worldloom_studio.models.town.map import dependents, layout_edits, reshaping
from worldloom_studio.models.town.map.layout import MapLayout, MapPlacement, read_layout
from worldloom_studio.models.town.map.presets import AffordancePreset
from worldloom_studio.models.town.map.writing import ENVIRONMENT, write_layout
from worldloom_studio.models.workspace.document import Document

DragPayload = int | AffordancePreset
"""What is dragged from the palette: the index of one of the pack's affordances, or a preset for a new one."""


class MapTool(Enum):
    SELECT = "select"
    WALL = "paint walls"
    START = "paint starts"
    ERASE = "erase"


_TOOL_EDITS = {
    MapTool.WALL: layout_edits.add_walls,
    MapTool.START: layout_edits.add_starts,
    MapTool.ERASE: layout_edits.erase,
}


class MapEditorModel:
    """The map's layout, tool, cursor and selection. The document's draft must be a town. An edit that cannot be made
    raises WorldloomError."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.layout = read_layout(document.source, document.draft.pack)
        self.tool = MapTool.SELECT
        self.axes: tuple[int, ...] = (0, 1)[: self.layout.geometry.axes]
        """The axes that are shown, across and down."""
        self.cursor: Point = self.layout.geometry.low
        """The keyboard cursor's position. Its other coordinates choose the floor or slice in view."""
        self.selected: MapPlacement | None = None
        self.clipboard: str | None = None
        self.notes: list[str] = []
        """Notes on what the edits did beyond what was asked. The view shows and clears them."""
        self._focus: object = None
        self.sync()

    @property
    def hidden_axes(self) -> list[int]:
        return [axis for axis in range(self.layout.geometry.axes) if axis not in self.axes]

    @property
    def space_path(self) -> PackPath:
        return ("substrate", self.layout.pack.substrate.block_name) if self.layout.geometry.axes else ("substrate",)

    def supports_tool(self, tool: MapTool) -> bool:
        geometry = self.layout.geometry
        return geometry.kind == "grid" if tool is MapTool.WALL else tool is MapTool.SELECT or geometry.axes > 0

    def is_in_slice(self, point: Point) -> bool:
        return all(abs(point[axis] - self.cursor[axis]) <= self.layout.geometry.reach for axis in self.hidden_axes)

    def sync(self, expected: MapLayout | None = None) -> None:
        """Update the layout, the cursor and the selection from the document."""
        document = self.document
        if document.draft.pack is not self.layout.pack:
            self.layout = read_layout(document.source, document.draft.pack, expected or self.layout)
        geometry = self.layout.geometry
        if len(self.cursor) != geometry.axes:
            self.axes, self.cursor = (0, 1)[: geometry.axes], geometry.low
        self.set_cursor(self.cursor)
        if not self.supports_tool(self.tool):
            self.tool = MapTool.SELECT
        chosen = document.selection[2:3] if document.selection[:2] == AFFORDANCES else ()
        placements = [placement for placement in self.layout.deployed_placements if (placement.affordance,) == chosen]
        if self.selected not in placements:
            self.selected = min(
                placements, key=lambda placement: not self.is_in_slice(placement.position), default=None
            )
            if self.selected and document.focus is not self._focus:
                self.set_cursor(self.selected.position)
        self._focus = document.focus

    def set_cursor(self, point: Point) -> None:
        geometry = self.layout.geometry
        self.cursor = tuple(map(round, geometry.clamp(point))) if geometry.has_cells else geometry.clamp(point)

    def show_axis(self, direction: int, axis: int) -> None:
        """Show an axis across (`direction` 0) or down (1). If the other direction shows it, the two swap."""
        axes = [self.axes[direction] if shown == axis else shown for shown in self.axes]
        axes[direction] = axis
        self.axes = tuple(axes)

    def select(self, placement: MapPlacement | None) -> None:
        """Select a placement, or with None the space itself."""
        self.selected = placement
        self.document.select((*AFFORDANCES, placement.affordance) if placement else self.space_path)
        if placement:
            self.set_cursor(placement.position)

    def under_cursor(self) -> MapPlacement | None:
        return next(
            (placement for placement in self.layout.deployed_placements if self._is_near(placement.position)), None
        )

    def select_next(self, direction: int) -> None:
        if deployed := self.layout.deployed_placements:
            index = deployed.index(self.selected) + direction if self.selected else min(direction, 0)
            self.select(deployed[index % len(deployed)])

    def paint_stroke(self, points: Sequence[Point], merge_key: Hashable | None = None) -> None:
        """Apply the current tool to each position."""
        self._commit(self.tool.value, _TOOL_EDITS[self.tool](self.layout, points), self.space_path, merge_key)
        self.select(None)

    def stroke_points_from(self, origin: Point) -> list[Point]:
        """Return the positions that a keyboard stroke covers, after the cursor has moved from `origin`."""
        geometry = self.layout.geometry
        if geometry.has_cells:
            return list(layout_edits.cells_on_line(origin, self.cursor))
        return [self.cursor] if self.tool is MapTool.START else [*filter(self._is_near, geometry.starts)]

    def erase_at_cursor(self) -> None:
        points = [self.cursor, *filter(self._is_near, self.layout.geometry.starts)]
        self._commit(MapTool.ERASE.value, layout_edits.erase(self.layout, points), self.space_path)

    def move(self, placement: MapPlacement, to: Point, merge_key: Hashable | None = None) -> None:
        self._commit_placement(
            "move", layout_edits.move(self.layout, placement, to), MapPlacement(placement.affordance, to), merge_key
        )

    def nudge(self, placement: MapPlacement, steps: dict[int, int], merge_key: Hashable | None = None) -> None:
        """Move a placement along the axes, past whatever is in the way. At the edge it stays."""
        to, layout = placement.position, self.layout
        while layout.contains(to := layout_edits.shifted(to, steps, layout.geometry.step_length)):
            if not layout_edits.blocked_reason(layout, to):
                return self.move(placement, to, merge_key)
        return None

    def copy_to(self, affordance: int, at: Point) -> None:
        self._commit_placement("copy", layout_edits.add_copy(self.layout, affordance, at), MapPlacement(affordance, at))

    def paste(self) -> None:
        names = [look.name for look in self.layout.looks]
        if self.clipboard not in names:
            raise WorldloomError("Copy an affordance first.")
        number = names.index(self.clipboard)
        (self.copy_to if number in self.layout.deployed else self.drop)(number, self.free_position())

    def free_position(self) -> Point:
        return layout_edits.nearest_free_position(self.layout, self.cursor, self.axes) if self.cursor else ()

    def drop(self, payload: DragPayload, at: Point) -> None:
        if isinstance(payload, int):
            return self._commit_placement(
                "place", layout_edits.place(self.layout, payload, at), MapPlacement(payload, at, bool(at))
            )
        # Done first on a copy of the document, so that adding and placing it are one step here.
        scratch = Document(self.document.source)
        path, added = payload.add_to(scratch)
        layout = read_layout(scratch.source, scratch.draft.pack, self.layout)
        placed = layout_edits.place(layout, int(path[-1]), at)
        source, notes = _write_checked(scratch.source, layout, placed)
        source, dropped = dependents.drop_invalid(self.document.source, source)
        self._apply(f"add {placed.looks[-1].name}", source, placed, path, added + notes + dropped)
        return self.select(self.layout.placements[-1])

    def remove(self, placement: MapPlacement) -> None:
        self._commit(
            f"remove a {self.layout.name(placement)}",
            layout_edits.remove_copy(self.layout, placement),
            _path(placement),
        )

    def toggle_pin(self, placement: MapPlacement) -> None:
        if self.layout.is_random(placement):
            self._commit_placement(
                "pin", layout_edits.move(self.layout, placement, placement.position), replace(placement, pinned=True)
            )
        else:
            self._commit_placement(
                "unpin", layout_edits.unpin(self.layout, placement), replace(placement, pinned=False)
            )

    def pin_all(self) -> None:
        self._commit("pin every affordance", layout_edits.pin_all(self.layout), AFFORDANCES)

    def undeploy(self, placement: MapPlacement) -> None:
        layout = layout_edits.undeploy(self.layout, placement.affordance)
        self._commit(f"leave out {layout.name(placement)}", layout, _path(placement))

    def reshape(self, shape: reshaping.SpaceShape) -> None:
        old, before = self.layout, self.document.source
        if shape == reshaping.SpaceShape.of(old.geometry):
            return
        new, notes = reshaping.convert_layout(old, shape)
        _validate_change(old, new)
        source = write_layout(reshaping.write_shape(before, old, shape), old, new)
        source, adapted = dependents.adapt_to_layout(source, old, new)
        source, dropped = dependents.drop_invalid(before, source)
        is_resize = (shape.kind, len(shape.low)) == (old.geometry.kind, old.geometry.axes)
        label = "resize the map" if is_resize else "change the substrate"
        self._apply(label, source, new, ("substrate",), notes + adapted + dropped)
        self.select(None)

    def set_vision(self, cells: int | None) -> None:
        """Set the vision range in cells. None lets the agent see everything."""
        before = self.document.source
        source = editing.put(before, (*ENVIRONMENT, "partial_observability"), cells is not None)
        if cells is not None:
            source = editing.put(source, (*ENVIRONMENT, "vision_range"), cells)
        source, dropped = dependents.drop_invalid(before, source)
        self._apply("change the vision", source, self.layout, ENVIRONMENT, dropped)

    def set_interaction(self, interaction: str) -> None:
        before, old = self.document.source, self.layout
        source = editing.put(before, (*ENVIRONMENT, "interaction"), interaction)
        new = read_layout(source, Document(source).draft.pack, old)
        source, adapted = dependents.adapt_to_layout(source, old, new)
        source, dropped = dependents.drop_invalid(before, source)
        self._apply("change the interaction", source, new, ENVIRONMENT, adapted + dropped)

    def _is_near(self, point: Point) -> bool:
        """Whether a position is within half a step of the cursor on every axis."""
        return all(abs(a - b) <= self.layout.geometry.step_length / 2 for a, b in zip(point, self.cursor, strict=True))

    def _commit_placement(
        self, verb: str, layout: MapLayout, placement: MapPlacement, merge_key: Hashable | None = None
    ) -> None:
        self._commit(f"{verb} {layout.name(placement)}", layout, _path(placement), merge_key)
        self.select(
            placement
            if placement in self.layout.deployed_placements
            else self.layout.by_affordance[placement.affordance][0]
        )

    def _commit(self, label: str, layout: MapLayout, path: PackPath, merge_key: Hashable | None = None) -> None:
        before = self.document.source
        source, notes = _write_checked(before, self.layout, layout)
        if layout.deployed != self.layout.deployed:
            source, adapted = dependents.adapt_to_layout(source, self.layout, layout)
            source, dropped = dependents.drop_invalid(before, source)
            notes += adapted + dropped
        elif any(stage.overrides for stage in layout.pack.training.curriculum.stages):
            # A stage may place things where the map does not show them.
            dependents.check_still_compiles(before, source)
        self._apply(label, source, layout, path, notes, merge_key)

    def _apply(
        self,
        label: str,
        source: PackSource,
        layout: MapLayout,
        path: PackPath,
        notes: list[str],
        merge_key: Hashable | None = None,
    ) -> None:
        self.document.apply_edit(label, lambda _: source, path, merge_key)
        self.notes += notes
        self.sync(layout)


def _path(placement: MapPlacement) -> PackPath:
    return (*AFFORDANCES, placement.affordance)


def _write_checked(source: PackSource, old: MapLayout, new: MapLayout) -> tuple[PackSource, list[str]]:
    _validate_change(old, new)
    note = "Affordances that have a position now keep it: randomize_affordances is no longer set."
    return write_layout(source, old, new), [note] if old.shuffled and not new.shuffled else []


def _validate_change(old: MapLayout, new: MapLayout) -> None:
    if old.has_errors:
        raise WorldloomError("The substrate has an error, which Problems shows. Mend its text first.")
    if old.has_room and not new.has_room:
        raise WorldloomError("Not changed: that would leave too few free cells for the affordances and the agent.")
