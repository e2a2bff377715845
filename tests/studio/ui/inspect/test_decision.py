import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from worldloom_studio.models.inspect.custom_overlay import CustomOverlay
from worldloom_studio.models.inspect.inspection import EpisodeSource
from worldloom_studio.ui.inspect.panels import DecisionPanel, InspectWorldPanel

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def inspect(open_window, trained):
    def open_on(kind):
        user = open_window(trained(kind).path)
        user.press(Qt.Key.Key_3)
        user.until(lambda: user.studio.inspection.inspected)
        user.window.refresh()
        return user, user.studio.inspection, user.panel(InspectWorldPanel), user.panel(DecisionPanel)

    return open_on


def test_the_choice_its_reasons_and_every_overlay_of_a_recording(inspect, qtbot):
    user, inspection, world, panel = inspect("ppo")
    inspection.set_source(EpisodeSource(recording=1))
    user.until(lambda: inspection.inspected.source.recording)
    stage, decision, moment = world.view, panel.view, inspection.moment
    stage.seek(0)
    rows, taken = decision.action_bars.rows, inspection.inspected.episode.moments[1].scene.action
    assert [row.value_text == "masked" for row in rows] == (~moment.action_mask).tolist()
    assert sum(row.span[1] for row in rows) == pytest.approx(1)
    assert [row.label for row in rows if "really taken" in row.note] == [taken]
    user.until(
        lambda: (
            decision.attribution_heading.text() == f"WHY {rows[moment.thought.choice].label}"
            and decision.attribution_bars.rows
        )
    )
    other, place = next(pair for pair in decision.action_bars.visible_rows() if pair[0].tone != "accent")
    qtbot.mouseClick(decision.action_bars, LEFT, pos=place.center().toPoint())
    user.until(lambda: decision.attribution_heading.text() == f"WHY {other.label}")

    value = moment.thought.value * inspection.inspected.episode.policy.reward_scale
    assert decision.value_label.text() == f"Value {value:z.2f} · took {taken}"
    user.until(lambda: stage.legend.caption == "Value")
    assert float(stage.map.overlay_layer.tooltip_at(moment.scene.position).split()[-1]) == pytest.approx(
        value, rel=0.01
    )
    for overlay, words in {
        "Policy": f"would choose {rows[moment.thought.choice].label}",
        "Visits": " in 64 episodes",
        "Deaths": "death",
        "Field of view": "in view",
        "Novelty": "visit",
    }.items():
        user.choose("Overlay", overlay)
        user.until(lambda words=words: words in stage.map.tooltip_at(stage.map.agent_point - QPoint(2, -2)))
        stage.grab()
    assert stage.legend.caption.startswith("No saved novelty measure")

    inspection.overlay = CustomOverlay("Eastness", lambda survey: survey.points[:, 0])
    user.until(lambda: stage.legend.accessibleDescription() == "Eastness · 0 to 7")
    user.choose("Overlay", "None")
    assert (inspection.overlay, *stage.map.frame.extras) == (None, None)

    world.show_view("Habits")
    user.until(lambda: " use" in world.view.accessibleDescription() + world.view.note.text())
    world.grab()


def test_dragging_the_agent_and_a_meter_supposes_until_escape(inspect, qtbot):
    user, inspection, world, panel = inspect("dqn")
    stage, actual = world.view, inspection.actual_moment
    panel.show_view("What if")
    stage.grab()
    assert not user.buttons("End the what-if")
    qtbot.mousePress(stage.map, LEFT, pos=stage.map.agent_point.toPoint())
    qtbot.mouseMove(stage.map, corner := stage.map.rect().bottomRight())
    qtbot.mouseRelease(stage.map, LEFT, pos=corner)
    assert inspection.moment.scene.position == (7, 4)
    qtbot.keyClick(stage.map, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    assert inspection.moment.scene.position == (7, 2)  # past a wall

    energy, *_, hour = panel.view.sliders
    qtbot.keyClick(energy.track, Qt.Key.Key_Home)
    qtbot.keyClick(hour.track, Qt.Key.Key_End)
    scene = stage.map.frame.scene
    assert (inspection.moment.scene.gauges[0].value, scene.hour, scene.position) == (0, 23, (7, 2))
    assert not np.array_equal(inspection.moment.thought.action_outputs, actual.thought.action_outputs)
    assert len(user.buttons("End the what-if")) == 2

    user.press(Qt.Key.Key_Escape, NONE)
    assert (inspection.moment, hour.value, user.buttons("End the what-if")) == (actual, 0, [])


def test_each_of_several_choices_has_its_own_odds_and_can_be_explained(inspect, qtbot):
    user, inspection, _, panel = inspect("choices")
    bars, first, second, third = panel.view.action_bars, *inspection.moment.thought.choice
    probabilities = [row.span[1] for row in bars.rows]

    assert [sum(probabilities[:2]), sum(probabilities[2:7]), sum(probabilities[7:])] == pytest.approx([1, 1, 1])
    assert [row.number for row in bars.rows if row.note == "chosen"] == [first, 2 + second, 7 + third]
    assert [row.value_text for row in bars.rows].count("masked") == 1
    user.until(lambda: panel.view.attribution_heading.text() == f"WHY ACTION[0]={first}")
    bars.picked.emit(8)
    user.until(lambda: panel.view.attribution_heading.text() == "WHY ACTION[2]=1")


def test_a_gymnasium_agent_has_levers_and_its_inputs_can_be_supposed(inspect, qtbot):
    user, inspection, world, panel = inspect("continuous")
    (lever,) = panel.view.action_bars.rows
    assert lever.tick == pytest.approx(0.5 + inspection.moment.thought.choice[0] / 4)  # from -2 to 2
    reasons = panel.view.attribution_bars
    user.until(lambda: reasons.rows)
    assert sum(math.copysign(row.priority, sum(row.span) - 1) for row in reasons.rows) == pytest.approx(
        inspection.moment.thought.choice[0], abs=0.01
    )
    assert "no map" in world.view.legend.caption
    panel.show_view("What if")
    qtbot.keyClick(panel.view.sliders[2].track, Qt.Key.Key_End)
    assert inspection.moment.observation[2] == 8
    user.click("End the what-if", panel)
    assert not inspection.has_what_if
    assert not world.tabs.isTabVisible(list(world.views).index("Habits"))
