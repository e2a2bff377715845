import shutil
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from worldloom.analysis.episodes import Episode
from worldloom.analysis.maps import everywhere
from worldloom.analysis.sources import from_checkpoint
from worldloom.analysis.summary_graph import SummaryGraph
from worldloom.analysis.weights import weights_of
from worldloom.training import load_policy
from worldloom_studio.models.inspect.network import activations
from worldloom_studio.models.inspect.network.viewport import AxisViewport, max_pooled
from worldloom_studio.render.canvas import Canvas, FontCache
from worldloom_studio.render.network.activations import ActivationPainter
from worldloom_studio.render.network.layout import NetworkLayout
from worldloom_studio.theme import DARK
from worldloom_studio.ui.inspect.panels import BrainPanel

PLAIN = Qt.KeyboardModifier.NoModifier


def inspect(open_window, path):
    user = open_window(path)
    user.press(Qt.Key.Key_3)
    user.until(lambda: user.studio.inspection.inspected)
    return user, user.panel(BrainPanel)


def click(user, widget, point):
    user.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point.toPoint())


def test_a_layer_opens_in_weights_and_a_unit_leads_to_the_map_and_to_its_peaks(open_window, trained):
    run = trained("ppo")
    user, panel = inspect(open_window, run.path)
    inspection, picture = user.studio.inspection, panel.view.diagram
    user.until(lambda: picture.slots)

    click(user, picture, picture.slots["head"].centers[0])
    weights = panel.view
    user.until(lambda: weights.heat_map.matrix and "LEFT" in weights.heat_map.matrix.column_labels)
    user.choose("Change since", "Checkpoint at 0")
    user.until(lambda: weights.summary.text().startswith("Moved by"))
    change = weights_of(inspection.inspected.episode.policy, "head").since(weights_of(load_policy(run, 0), "head"))
    weights.heat_map.repaint()
    assert (
        weights.heat_map.tooltip_at(weights.heat_map.cell_rect(1, 2).center())
        == f"From 2 to LEFT: {change.values[1, 2]:.4g}"
    )
    user.qtbot.keyClick(weights.heat_map, Qt.Key.Key_Plus)
    assert weights.heat_map.rows.count < weights.heat_map.rows.total
    user.click("Show all", weights)
    assert weights.heat_map.rows.shows_all

    panel.show_view("Activations")
    view = panel.view
    user.until(lambda: view.activity and view.unit_grid.values is not None and view.episode_map.cells_rect.width())
    assert "% dead" in view.layers.item(0).toolTip()
    unit = int(view.activity.values.std(0).argmax())
    click(user, view.unit_grid, view.unit_grid.unit_rect(unit).center())
    survey = everywhere(inspection.moment)
    here = (survey.points == inspection.moment.scene.position).all(1).argmax()
    assert inspection.overlay.compute(survey)[here] == pytest.approx(view.unit_grid.values[unit], abs=1e-5)
    user.click(f"Peak at step {view.activity.values[:, unit].argmax()}")
    assert view.unit_grid.values[unit] == pytest.approx(view.activity.values[:, unit].max(), abs=1e-5)
    click(user, view.episode_map, view.episode_map.cell_rect(9, 7).center())
    assert (inspection.timeline.index, view.episode_map.playhead) == (7, 7)

    panel.show_view("Gradients")
    assert [line.label for line in panel.view.chart.plot.chart.lines] == ["Layer 1", "Layer 2", "Output"]
    user.choose("Measure", "Update")
    user.choose("Layers shown", "Output")
    (line,) = panel.view.chart.plot.chart.lines
    assert 10 ** line.curves[0].values == pytest.approx(run.read_metrics()[0]["update_ratio/head"][1])
    assert not [name for name in user.studio.learning_charts.logged_metrics() if name.endswith("/head")]


def test_the_keyboard_serves_a_large_network_with_no_map_and_no_gradients(open_window, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(activations, "_MAX_SYNC_PARAMETERS", 0)
    path = shutil.copytree(trained("continuous").path, tmp_path / "copy")
    with closing(sqlite3.connect(path / "metrics.sqlite")) as database, database:
        database.execute("DELETE FROM metrics WHERE name LIKE 'gradient_norm/%' OR name LIKE 'update_ratio/%'")
    user, panel = inspect(open_window, path)
    picture = panel.view.diagram
    user.until(lambda: picture.slots)
    panel.view.seek(3)
    user.until(lambda: picture.activations.moment is user.studio.inspection.moment)

    picture.setFocus()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        user.press(key, PLAIN)
    assert panel.view.model.layer == "layers.1"

    panel.show_view("Activations")
    user.until(lambda: panel.view.unit_grid.values is not None)
    panel.view.unit_grid.setFocus()
    for _ in range(2):
        user.press(Qt.Key.Key_Right, PLAIN)
    assert panel.view.note.text().startswith("Unit 2")
    assert user.studio.inspection.overlay is None

    panel.show_view("Gradients")
    assert not panel.view.chart.isVisible()
    assert user.button("Train", panel.view)


@pytest.mark.parametrize("kind", ["dqn", "structured", "recurrent"])
def test_a_lit_network_is_painted_on_any_thread_and_follows_the_moment(qapp, trained, kind):
    stream = from_checkpoint(trained(kind))
    moments, images = Episode.of(stream.policy, stream.moments).moments, []

    def film():
        lit = ActivationPainter(stream.policy)
        for moment in (moments[0], moments[-1], moments[0]):
            images.append(image := QImage(400, 300, QImage.Format.Format_RGB32))
            image.fill(DARK.panel)
            with QPainter(image) as painter:
                lit.paint(Canvas(painter, DARK, FontCache()), QRectF(image.rect()), moment)

    (thread := threading.Thread(target=film)).start()
    thread.join()

    assert images[0] == images[2] != images[1]


@pytest.mark.parametrize("kind", ["ppo", "continuous"])
@pytest.mark.parametrize("size", [(500, 400), (300, 220)])
def test_no_edge_crosses_the_caption_of_the_policy(qapp, trained, kind, size):
    plan = NetworkLayout(SummaryGraph(load_policy(trained(kind)), ()), QRectF(0, 0, *size), FontCache())
    (caption,) = (slot.caption_rect for slot in plan.slots.values() if slot.layer.label == "policy")
    assert caption.left() >= max(center.x() for slot in plan.slots.values() for center in slot.centers)
    assert caption.width() >= 44


def test_zooming_keeps_its_place_and_pooling_keeps_the_strongest():
    assert AxisViewport(100).scaled(0.5, 1.0) == AxisViewport(100, first=50, hidden=50)
    assert AxisViewport(100, 50, 50).panned(9).index_at(0.5) == 75
    assert AxisViewport(100, 50, 50).scaled(9, 0.3).shows_all
    assert max_pooled(np.array([[1, -5, 2, 0], [4, 0, 0, -1]]), 1, 2).tolist() == [[-5, 2]]
