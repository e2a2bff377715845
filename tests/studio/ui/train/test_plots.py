from xml.etree import ElementTree

import imageio.v3 as iio
import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from worldloom.runs import Mark
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import Curve
from worldloom_studio.theme import DARK
from worldloom_studio.ui.train.curves import CurvesPanel
from worldloom_studio.ui.train.reward_terms import RewardTermsPanel
from worldloom_studio.ui.train.world_panel import WorldPanel
from worldloom_studio.ui.widgets.plots.plot import CurvePlot

FEW_WORLDS = {"population": {"num_agents": 8}}
SPIKE = 400_000


@pytest.fixture
def plot(qtbot):
    """Of a million points, which are 0 but for one."""
    values = np.zeros(1_000_000)
    values[SPIKE] = 9
    line = ChartLine("spiky", DARK.accent, (Curve().extended(np.arange(len(values)), values),))
    plot = CurvePlot("Test")
    plot.resize(500, 300)
    plot.show()
    plot.set_chart(Chart("Test", (line,), marks=(Mark(700_000, "edit", "<b>price</b> 1 → 2"),)))
    QApplication.processEvents()
    yield plot
    plot.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def place_of(plot, step):
    return QPointF(plot.getViewBox().mapViewToScene(QPointF(step, 0)).x(), 100)


def scroll(plot, step, notches):
    place, none = place_of(plot, step), Qt.KeyboardModifier.NoModifier
    turn = QPoint(0, 120 * notches)
    event = QWheelEvent(
        place, place, QPoint(), turn, Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(plot.viewport(), event)


def test_zooming_into_a_million_points_reaches_the_single_sample(plot, qtbot):
    assert plot.series[0].values.max() < 0.01
    assert plot.series[0].high.max() == 9

    for _ in range(9):
        scroll(plot, SPIKE, 4)

    assert plot.series[0].values.max() == 9
    assert np.diff(plot.series[0].steps).max() == 1
    qtbot.mouseDClick(plot.viewport(), Qt.MouseButton.LeftButton)
    assert plot.zoom.shows_all


def test_a_zoomed_plot_moves_by_keys_and_dragging_but_never_off_the_curve(plot, qtbot):
    qtbot.keyClicks(plot, "+++")
    first, _ = plot.zoom.step_range
    qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(300, 100))
    qtbot.mouseMove(plot.viewport(), QPoint(200, 100))
    qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(200, 100))
    assert plot.zoom.step_range[0] > first

    for _ in range(20):
        qtbot.keyClick(plot, Qt.Key.Key_Left)
    assert plot.zoom.step_range[0] == pytest.approx(0, abs=1e-6)
    qtbot.keyClicks(plot, "----")
    assert plot.zoom.shows_all


def test_pointing_at_a_mark_or_a_curve_reads_it_out(plot):
    assert plot.tooltip_at(place_of(plot, 700_000)) == "Step 700,000: <b>price</b> 1 → 2"
    assert plot.tooltip_at(place_of(plot, 100_000)).endswith("spiky: 0")


def test_any_metric_can_be_shown_and_saved_as_a_picture(open_window, write_pack, tmp_path):
    reward = {"drive_as_code": {"intrinsic": {"strategy": "count_based", "base_weight": 0.1}}}
    user = open_window(write_pack(training=FEW_WORLDS, drive_as_code=reward))
    user.train_for(2048)
    curves = user.panel(CurvesPanel)
    user.until(lambda: "novelty" in user.panel(RewardTermsPanel).view.legend.text())

    user.choose("Other metrics", "Episodes")
    assert curves.plot.series[0].values[-1] == user.studio.training.snapshot.progress.episodes
    for name in ("PNG", "SVG"):
        user.answers.path = tmp_path / f"plot.{name.lower()}"
        user.choose("Options of Curves", f"Save as {name}")

    picture = iio.imread(tmp_path / "plot.png")
    assert picture.shape[:2] == (900, 1600)
    assert (picture[..., :3] == list(bytes.fromhex(DARK.series[0][1:]))).all(axis=2).sum() > 1000
    drawing = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert "Episodes of pack-1" in "".join(drawing.itertext())
    assert not [element for element in drawing.iter() if element.tag.endswith("image")]
    user.answers.path = tmp_path / "absent" / "plot.png"
    user.choose("Options of Curves", "Save as PNG")
    assert user.studio.workspace.notice.is_error


@pytest.mark.parametrize("environment", ["CartPole-v1", "Pendulum-v1"])
def test_a_gymnasium_environment_is_opened_trained_and_watched(open_window, environment):
    user = open_window("village")
    user.answers.environment = environment
    user.choose("File", "Open a Gymnasium")
    curves = user.panel(CurvesPanel)

    user.press(Qt.Key.Key_R)

    user.until(lambda: curves.plot.isVisible() and curves.plot.chart.reference_lines)
    assert curves.plot.chart.title == f"Return of {environment}-1"
    user.until(lambda: user.panel(WorldPanel).view.frame.scene.step > 2)
    user.press(Qt.Key.Key_1)
    assert user.studio.workspace.document.files == ["gym.yaml", "drive_as_code.yaml", "training.yaml", "brain.yaml"]
