"""The model of the Map editor. Mouse drags and keys both call its edits, each of which is one undo step."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from enum import Enum

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.town.geometry import Point
from worldloom_studio.models.document import Document
from worldloom_studio.models.entries import AFFORDANCES
from worldloom_studio.models.map import arranging, dependents, reshaping
from worldloom_studio.models.map.kits import Kit
from worldloom_studio.models.map.layout import Copy, Layout, read_layout
from worldloom_studio.models.map.writing import ENVIRONMENT, write_layout

Cargo = int | Kit
"""What is dragged from the palette: the index of one of the pack's affordances, or a preset for a new one."""


class Tool(Enum):
    SELECT = "select"
    WALL = "paint walls"
    START = "paint starts"
    ERASE = "erase"


_STROKES = {Tool.WALL: arranging.add_walls, Tool.START: arranging.add_starts, Tool.ERASE: arranging.erase}


class Desk:
    """The map's layout, tool, cursor and selection. The document's draft must be a town. An edit that cannot be made
    raises WorldloomError."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.layout = read_layout(document.source, document.draft.pack)
        self.tool = Tool.SELECT
        self.axes: tuple[int, ...] = (0, 1)[: self.layout.geometry.axes]
        """The axes that are shown, across and down."""
        self.cursor: Point = self.layout.geometry.low
        """The keyboard cursor's position. Its other coordinates choose the floor or slice in view."""
        self.selected: Copy | None = None
        self.copied: str | None = None
        self.notes: list[str] = []
        """Notes on what the edits did beyond what was asked. The view shows and clears them."""
        self._focus: object = None
        self.follow()

    @property
    def hidden_axes(self) -> list[int]:
        return [axis for axis in range(self.layout.geometry.axes) if axis not in self.axes]

    @property
    def space_path(self) -> Path:
        return ("substrate", self.layout.pack.substrate.block_name) if self.layout.geometry.axes else ("substrate",)

    def offers(self, tool: Tool) -> bool:
        geometry = self.layout.geometry
        return geometry.kind == "grid" if tool is Tool.WALL else tool is Tool.SELECT or geometry.axes > 0

    def is_in_slice(self, point: Point) -> bool:
        return all(abs(point[axis] - self.cursor[axis]) <= self.layout.geometry.reach for axis in self.hidden_axes)

    def follow(self, expected: Layout | None = None) -> None:
        """Update the layout, the cursor and the selection from the document."""
        document = self.document
        if document.draft.pack is not self.layout.pack:
            self.layout = read_layout(document.source, document.draft.pack, expected or self.layout)
        geometry = self.layout.geometry
        if len(self.cursor) != geometry.axes:
            self.axes, self.cursor = (0, 1)[: geometry.axes], geometry.low
        self.point_at(self.cursor)
        if not self.offers(self.tool):
            self.tool = Tool.SELECT
        chosen = document.selection[2:3] if document.selection[:2] == AFFORDANCES else ()
        copies = [copy for copy in self.layout.standing if (copy.affordance,) == chosen]
        if self.selected not in copies:
            self.selected = min(copies, key=lambda copy: not self.is_in_slice(copy.at), default=None)
            if self.selected and document.focus is not self._focus:
                self.point_at(self.selected.at)
        self._focus = document.focus

    def point_at(self, point: Point) -> None:
        geometry = self.layout.geometry
        self.cursor = tuple(map(round, geometry.clamp(point))) if geometry.has_cells else geometry.clamp(point)

    def show_axis(self, direction: int, axis: int) -> None:
        """Show an axis across (`direction` 0) or down (1). If the other direction shows it, the two swap."""
        axes = [self.axes[direction] if shown == axis else shown for shown in self.axes]
        axes[direction] = axis
        self.axes = tuple(axes)

    def select(self, copy: Copy | None) -> None:
        """Select a placement, or with None the space itself."""
        self.selected = copy
        self.document.select((*AFFORDANCES, copy.affordance) if copy else self.space_path)
        if copy:
            self.point_at(copy.at)

    def under_cursor(self) -> Copy | None:
        return next((copy for copy in self.layout.standing if self._is_near(copy.at)), None)

    def select_next(self, way: int) -> None:
        if standing := self.layout.standing:
            index = standing.index(self.selected) + way if self.selected else min(way, 0)
            self.select(standing[index % len(standing)])

    def stroke(self, points: Sequence[Point], gesture: Hashable | None = None) -> None:
        """Apply the current tool to each position."""
        self._commit(self.tool.value, _STROKES[self.tool](self.layout, points), self.space_path, gesture)
        self.select(None)

    def way_from(self, origin: Point) -> list[Point]:
        """Return the positions that a keyboard stroke covers, after the cursor has moved from `origin`."""
        geometry = self.layout.geometry
        if geometry.has_cells:
            return list(arranging.line(origin, self.cursor))
        return [self.cursor] if self.tool is Tool.START else [*filter(self._is_near, geometry.starts)]

    def erase_at_cursor(self) -> None:
        points = [self.cursor, *filter(self._is_near, self.layout.geometry.starts)]
        self._commit(Tool.ERASE.value, arranging.erase(self.layout, points), self.space_path)

    def move(self, copy: Copy, to: Point, gesture: Hashable | None = None) -> None:
        self._arrange("move", arranging.move(self.layout, copy, to), Copy(copy.affordance, to), gesture)

    def nudge(self, copy: Copy, steps: dict[int, int], gesture: Hashable | None = None) -> None:
        """Move a placement along the axes, past whatever is in the way. At the edge it stays."""
        to, layout = copy.at, self.layout
        while layout.holds(to := arranging.shifted(to, steps, layout.geometry.step_length)):
            if not arranging.obstacle(layout, to):
                return self.move(copy, to, gesture)
        return None

    def copy_to(self, affordance: int, at: Point) -> None:
        self._arrange("copy", arranging.add_copy(self.layout, affordance, at), Copy(affordance, at))

    def paste(self) -> None:
        names = [look.name for look in self.layout.looks]
        if self.copied not in names:
            raise WorldloomError("Copy an affordance first.")
        number = names.index(self.copied)
        (self.copy_to if number in self.layout.deployed else self.drop)(number, self.free_spot())

    def free_spot(self) -> Point:
        return arranging.free_spot(self.layout, self.cursor, self.axes) if self.cursor else ()

    def drop(self, cargo: Cargo, at: Point) -> None:
        if isinstance(cargo, int):
            return self._arrange("place", arranging.place(self.layout, cargo, at), Copy(cargo, at, bool(at)))
        # Done first on a copy of the document, so that adding and placing it are one step here.
        rehearsal = Document(self.document.source)
        path, added = cargo.add_to(rehearsal)
        layout = read_layout(rehearsal.source, rehearsal.draft.pack, self.layout)
        placed = arranging.place(layout, int(path[-1]), at)
        source, notes = _written(rehearsal.source, layout, placed)
        source, dropped = dependents.mend(self.document.source, source)
        self._adopt(f"add {placed.looks[-1].name}", source, placed, path, added + notes + dropped)
        return self.select(self.layout.copies[-1])

    def remove(self, copy: Copy) -> None:
        self._commit(f"remove a {self.layout.name(copy)}", arranging.remove_copy(self.layout, copy), _path(copy))

    def toggle_pin(self, copy: Copy) -> None:
        if self.layout.is_random(copy):
            self._arrange("pin", arranging.move(self.layout, copy, copy.at), replace(copy, pinned=True))
        else:
            self._arrange("unpin", arranging.unpin(self.layout, copy), replace(copy, pinned=False))

    def pin_all(self) -> None:
        self._commit("pin every affordance", arranging.pin_all(self.layout), AFFORDANCES)

    def leave_out(self, copy: Copy) -> None:
        layout = arranging.leave_out(self.layout, copy.affordance)
        self._commit(f"leave out {layout.name(copy)}", layout, _path(copy))

    def reshape(self, shape: reshaping.Shape) -> None:
        old, before = self.layout, self.document.source
        if shape == reshaping.Shape.of(old.geometry):
            return
        new, notes = reshaping.converted(old, shape)
        _check(old, new)
        source = write_layout(reshaping.write_shape(before, old, shape), old, new)
        source, adapted = dependents.adapt(source, old, new)
        source, dropped = dependents.mend(before, source)
        is_resize = (shape.kind, len(shape.low)) == (old.geometry.kind, old.geometry.axes)
        label = "resize the map" if is_resize else "change the substrate"
        self._adopt(label, source, new, ("substrate",), notes + adapted + dropped)
        self.select(None)

    def set_vision(self, cells: int | None) -> None:
        """Set the vision range in cells. None lets the agent see everything."""
        before = self.document.source
        source = editing.put(before, (*ENVIRONMENT, "partial_observability"), cells is not None)
        if cells is not None:
            source = editing.put(source, (*ENVIRONMENT, "vision_range"), cells)
        source, dropped = dependents.mend(before, source)
        self._adopt("change the vision", source, self.layout, ENVIRONMENT, dropped)

    def set_interaction(self, interaction: str) -> None:
        before, old = self.document.source, self.layout
        source = editing.put(before, (*ENVIRONMENT, "interaction"), interaction)
        new = read_layout(source, Document(source).draft.pack, old)
        source, adapted = dependents.adapt(source, old, new)
        source, dropped = dependents.mend(before, source)
        self._adopt("change the interaction", source, new, ENVIRONMENT, adapted + dropped)

    def _is_near(self, point: Point) -> bool:
        """Whether a position is within half a step of the cursor on every axis."""
        return all(abs(a - b) <= self.layout.geometry.step_length / 2 for a, b in zip(point, self.cursor, strict=True))

    def _arrange(self, verb: str, layout: Layout, copy: Copy, gesture: Hashable | None = None) -> None:
        self._commit(f"{verb} {layout.name(copy)}", layout, _path(copy), gesture)
        self.select(copy if copy in self.layout.standing else self.layout.by_affordance[copy.affordance][0])

    def _commit(self, label: str, layout: Layout, place: Path, gesture: Hashable | None = None) -> None:
        before = self.document.source
        source, notes = _written(before, self.layout, layout)
        if layout.deployed != self.layout.deployed:
            source, adapted = dependents.adapt(source, self.layout, layout)
            source, dropped = dependents.mend(before, source)
            notes += adapted + dropped
        elif any(stage.overrides for stage in layout.pack.training.curriculum.stages):
            dependents.verify(before, source)  # A stage may place things where the map does not show them.
        self._adopt(label, source, layout, place, notes, gesture)

    def _adopt(
        self,
        label: str,
        source: PackSource,
        layout: Layout,
        place: Path,
        notes: list[str],
        gesture: Hashable | None = None,
    ) -> None:
        self.document.change(label, lambda _: source, place, gesture)
        self.notes += notes
        self.follow(layout)


def _path(copy: Copy) -> Path:
    return (*AFFORDANCES, copy.affordance)


def _written(source: PackSource, old: Layout, new: Layout) -> tuple[PackSource, list[str]]:
    _check(old, new)
    note = "Affordances that have a position now keep it: randomize_affordances is no longer set."
    return write_layout(source, old, new), [note] if old.shuffled and not new.shuffled else []


def _check(old: Layout, new: Layout) -> None:
    if old.flawed:
        raise WorldloomError("The substrate has an error, which Problems shows. Mend its text first.")
    if old.has_room and not new.has_room:
        raise WorldloomError("Not changed: that would leave too few free cells for the affordances and the agent.")
