from itertools import combinations, islice

import pytest
from PySide6.QtCore import QPoint, QRectF, Qt

from worldloom.universe import limits, read_pack
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.ui.town.meters.graph_layout import lay_out_graph, min_height

Key, PLAIN, LEFT = Qt.Key, Qt.KeyboardModifier.NoModifier, Qt.MouseButton.LeftButton


@pytest.fixture
def user(open_window):
    return open_window("village")


def arrows(graph):
    return [arrow.row.description for arrow in graph.graph_layout.arrows]


def draw_arrow(user, graph, source, target):
    centres = {node.row.name: node.rect.center().toPoint() for node in graph.graph_layout.nodes}
    user.qtbot.mousePress(graph, LEFT, pos=centres[source])
    user.qtbot.mouseMove(graph, (centres[source] + centres[target]) / 2 + QPoint(5, 5))
    user.qtbot.mouseRelease(graph, LEFT, pos=centres[target])


def test_arrows_are_drawn_selected_and_deleted_and_a_loop_is_refused(user):
    graph, document = user.open_tab("Meters").graph, user.studio.workspace.document

    draw_arrow(user, graph, "energy", "money")
    draw_arrow(user, graph, "money", "food")
    assert all(part in user.notice() for part in ("loop", "food → energy", "money → food"))
    user.click("Modulation")
    draw_arrow(user, graph, "money", "food")
    assert [arrow.is_modulation for arrow in graph.graph_layout.arrows] == [False, False, False, True]

    user.qtbot.mouseClick(graph, LEFT, pos=graph.graph_layout.arrows[0].curve.pointAtPercent(0.5).toPoint())
    assert document.selection == ("cascades", "cascades", 0)
    user.press(Key.Key_Delete, PLAIN)
    assert arrows(graph) == ["food → health", "energy → money", "money → food"]


def test_an_arrow_can_be_drawn_with_keys(user):
    graph = user.open_tab("Meters").graph
    graph.setFocus()

    for key in (Key.Key_Right, Key.Key_Return, Key.Key_Down, Key.Key_Return):
        user.press(key, PLAIN)

    assert arrows(graph)[-1] == "energy → money"


def test_the_idle_life_follows_the_death_conditions(user):
    editor = user.open_tab("Meters")
    user.until(lambda: editor.idle_summary.text().endswith("exhausted"))
    first = editor.idle_agent.episode.steps

    user.click_row(editor.deaths, 0)
    user.click("Delete what is selected")
    user.until(lambda: editor.idle_summary.text().endswith("fell ill"))
    assert editor.chart.plot.chart.last_step > first

    user.click("Add a death condition")
    user.until(lambda: editor.idle_summary.text().endswith(f"{first} steps: energy ran out"))


def test_the_idle_life_follows_a_drag_that_never_pauses_for_the_checker(user, monkeypatch):
    editor, document = user.open_tab("Meters"), user.studio.workspace.document
    monkeypatch.setattr(user.studio.workspace.checker, "poll", lambda source: None)

    for depletion, steps in ((0.125, 6), (0.25, 3)):  # from 0.7
        document.put(("bars", "bars", 0, "base_depletion"), depletion, merge_key="drag")
        user.until(lambda steps=steps: editor.chart.plot.chart.last_step == steps)

    assert editor.idle_summary.text() == "An idle agent dies after 3 steps: exhausted"


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 6, 7, 8, 9, limits.METERS])
def test_meters_keep_apart_in_the_least_room_and_each_arrow_can_be_reached(qapp, write_pack, count):
    names = [f"need{number}" for number in range(count)]
    pairs = list(islice(combinations(names, 2), 50))
    cascades = [{"source": source, "target": target, "threshold": 0.5, "strength": 0.01} for source, target in pairs]
    folder = write_pack(bars={"bars": [{"name": name} for name in names]}, cascades={"cascades": cascades})
    pack, room = Document(read_pack(folder)).draft.pack, QRectF(0, 0, 540, min_height(count, 540))

    figure = lay_out_graph(pack, room, ("bars", "bars", 0))

    assert all(room.contains(node.rect) for node in figure.nodes)
    assert not any(one.rect.intersects(other.rect) for one, other in combinations(figure.nodes, 2))
    assert sum(map(figure.is_highlighted, figure.arrows)) == sum(source == "need0" for source, _ in pairs)
