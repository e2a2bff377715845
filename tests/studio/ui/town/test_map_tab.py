import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QDoubleSpinBox

from editor_drivers import MapDriver
from worldloom_studio.models.workspace.templates import empty_universe
from worldloom_studio.ui.town.map.camera import position_under
from worldloom_studio.ui.town.outline_list import AFFORDANCE_MIME_TYPE

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
PLAIN, SHIFT, CONTROL = (getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("No", "Shift", "Control"))


@pytest.fixture
def open_map(open_window):
    return lambda pack: MapDriver(open_window(pack))


def test_a_town_is_laid_out_from_nothing_with_the_pointer(open_map):
    mapper = open_map(empty_universe())
    tab, document = mapper.tab, mapper.user.studio.workspace.document
    original = document.source.files

    mapper.carry(tab.preset_palette, "Bed", (1, 1))
    mapper.carry(tab.preset_palette, "Kitchen", (6, 2))
    assert "Added the meter food" in mapper.user.notice()
    mapper.carry(tab.preset_palette, "Well", QPoint(-30, 50))  # Let go beside the map.
    mapper.carry(tab.pack_palette, "Bed", (1, 6))
    mapper.user.click_row(tab.preset_palette, 5)
    mapper.click((7, 7))
    assert document.selection == ("affordances", "affordances", 2)
    mapper.drag((6, 2), (5, 2), (5, 5))
    mapper.drag((5, 5), (0, 0), holding=CONTROL)
    assert mapper.places == {(1, 1): "Bed", (1, 6): "Bed", (5, 5): "Kitchen", (0, 0): "Kitchen", (7, 7): "Place"}

    mapper.tool("Paint walls")
    mapper.drag((3, 0), (3, 2), (0, 2))
    mapper.tool("Erase")
    mapper.drag((2, 2), (1, 2))
    mapper.tool("Paint starts")
    mapper.click((4, 4))
    geometry = mapper.town.geometry
    assert (geometry.walls, geometry.starts) == ({(3, 0), (3, 1), (3, 2), (0, 2)}, ((4, 4),))
    assert len(mapper.town.rules.places) == 5

    assert len(mapper.steps) == 9
    mapper.keys(*9 * [Key.Key_Z], holding=CONTROL)
    assert (document.source.files, mapper.places) == (original, {})


def test_all_of_it_can_be_done_with_the_keys(open_map):
    mapper = open_map(empty_universe())
    mapper.view.setFocus()
    mapper.keys(Key.Key_Right, Key.Key_Down, Key.Key_Tab, Key.Key_Return)
    assert mapper.places == {(1, 1): "Bed"}

    mapper.keys(Key.Key_Right, Key.Key_Up, Key.Key_W, Key.Key_Space)
    mapper.hold_shift_for(Key.Key_Down, Key.Key_Down)
    mapper.keys(Key.Key_Down, Key.Key_S, Key.Key_Space, Key.Key_Escape, Key.Key_N)
    mapper.hold_shift_for(Key.Key_Right, Key.Key_Right)
    assert mapper.places == {(4, 1): "Bed"}  # It jumped the wall.
    assert mapper.steps == ["add Bed", "paint walls", "paint walls", "paint starts", "move Bed"]
    assert (mapper.town.geometry.walls, mapper.town.geometry.starts) == ({(2, 0), (2, 1), (2, 2)}, ((2, 3),))
    assert mapper.view.accessibleDescription() == "Bed at [4, 1]"

    mapper.keys(Key.Key_C, Key.Key_Down, Key.Key_V, holding=CONTROL)
    assert list(mapper.places) == [(4, 1), (4, 6)]
    mapper.keys(Key.Key_P)
    assert (list(mapper.places), len(mapper.town.rules.places)) == ([(4, 1)], 2)
    mapper.keys(Key.Key_Delete, Key.Key_Delete)
    assert mapper.written("affordances", "affordances") == []


def test_a_drag_that_is_given_up_or_refused_changes_nothing(open_map):
    mapper = open_map("village")
    mapper.drag((1, 1), (0, 0), meanwhile=lambda: mapper.keys(Key.Key_Escape))
    mapper.drag((1, 1), (2, 0))
    assert "[2, 0] is a wall" in mapper.user.notice()
    mapper.carry(mapper.tab.pack_palette, "Park", (1, 1))
    assert "Bed stands at [1, 1]" in mapper.user.notice()
    assert not mapper.steps

    mapper.user.studio.workspace.document.set_text("substrate.yaml", "type: [")
    mapper.user.window.refresh()
    assert not mapper.view.isEnabled()
    assert mapper.places[1, 1] == "Bed"


def test_the_space_is_resized_and_changed_from_the_bar_and_the_corner(open_map):
    mapper = open_map("village")
    user, projection = mapper.user, mapper.view.projection()
    corner = projection.rect.bottomRight().toPoint() + QPoint(3, 3)
    mapper.drag(corner, corner - QPoint(round(projection.scale[0]), 0))
    assert mapper.town.geometry.sizes == (7, 5)
    assert user.notice() == "Dropped 1 wall."

    def type_size(popover):
        for size, key in (("12", Key.Key_Tab), ("9", Key.Key_Return)):
            user.qtbot.keyClicks(popover.focusWidget(), size)
            user.qtbot.keyClick(popover.focusWidget(), key)

    user.in_menu("Size", type_size)
    user.choose("Boundary", "Wrap")
    user.choose("Vision", "Sees 2")
    town = mapper.town
    assert (town.geometry.sizes, town.geometry.boundary) == ((12, 9), "wrap")
    assert (town.pack.environment.partial_observability, town.pack.environment.vision_range) == (True, 2)

    user.choose("Substrate", "3-D grid")
    user.click("Floor above")
    mapper.carry(mapper.tab.pack_palette, "Bed", (1, 1, 1))
    mapper.keys(Key.Key_PageUp, holding=SHIFT)
    assert [at for at, name in mapper.places.items() if name == "Bed"] == [(1, 1, 0), (1, 1, 2)]
    assert [box.value() for box in mapper.tab.findChildren(QDoubleSpinBox) if box.isVisible()] == [2]
    assert len(mapper.written("substrate", "grid", "map")) == 3


def test_affordances_are_placed_in_a_field_in_many_dimensions_and_nowhere(open_map):
    mapper = open_map("foraging")
    user, tab = mapper.user, mapper.tab
    drifting = tab.model.layout.deployed_placements[0]
    mapper.drag(drifting.position, (1.5, 6.5))
    assert list(mapper.places) == [pytest.approx((1.5, 6.5), abs=0.1)]
    user.click("Pin all")
    assert len(mapper.places) == len(mapper.town.rules.places) == 6
    assert not user.buttons("Paint walls")[0].isEnabled()

    user.choose("Substrate", "N-D grid")
    user.choose("Axis down", "d3")
    mapper.carry(tab.preset_palette, "Place", (0, 0, 0, 2))
    assert mapper.places[0, 0, 0, 2] == "Place"

    user.choose("Substrate", "No space")
    mapper.carry(tab.preset_palette, "Bed", mapper.view.rect().center())
    user.choose("Interaction", "An action for each")
    assert "USE_Bed" in mapper.town.action_names
    mapper.keys(Key.Key_O)
    assert "USE_Bed" not in mapper.town.action_names


def test_the_largest_grid_is_zoomed_panned_and_dropped_on_from_the_outline(open_map, write_pack):
    mapper = open_map(write_pack(substrate={"type": "grid", "grid": {"width": 1000, "height": 1000}}))
    view = mapper.view
    spot = QPointF(mapper.spot((700, 300)))
    wheel = (spot, spot, QPoint(), QPoint(0, 120 * 20), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase)
    near = tuple(int(index) for index in position_under(view.projection(), spot, (0, 0)))
    QApplication.sendEvent(view, QWheelEvent(*wheel, False))
    assert view.projection().scale[0] > 12
    assert position_under(view.projection(), spot, (0, 0)) == near

    before = mapper.spot(near)
    mapper.drag(before, before + QPoint(-40, 30))
    assert mapper.spot(near) == before + QPoint(-40, 30)

    data = QMimeData()
    data.setData(AFFORDANCE_MIME_TYPE, b"Bed")
    for event in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(view, event(QPointF(mapper.spot(near)), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    assert mapper.places == {(1, 1): "Bed", near: "Bed"}
    mapper.keys(Key.Key_0)
    assert view.rect().contains(view.projection().rect.toRect())

    vast = {"type": "gridnd", "gridnd": {"dimension_sizes": 4 * [10**6]}}
    mapper.user.studio.workspace.open(write_pack("vast", substrate=vast))
    mapper.user.window.refresh()
    mapper.tool("Erase")
    said = []
    mapper.drag((9000, 9000, 0, 0), (900_000, 9000, 0, 0), meanwhile=lambda: said.append(mapper.tab.status.text()))
    assert said == ["One stroke covers no more than this."]


def test_the_bar_of_slices_leaves_the_other_panels_their_room(open_map):
    mapper = open_map(empty_universe())
    width = mapper.tab.width()
    mapper.user.choose("Substrate:", "N-D grid")
    mapper.user.button("Floor above")

    assert mapper.tab.width() == width
