import shutil
from importlib.resources import files

import imageio.v3 as iio
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from worldloom.runs import Run
from worldloom_studio.ui.train.curves import CurvesPanel
from worldloom_studio.ui.train.endings import EndingsPanel
from worldloom_studio.ui.train.reward_terms import RewardTermsPanel
from worldloom_studio.ui.train.world_panel import WorldPanel


@pytest.fixture(params=["bundled", "townlet"])
def folder(request, tmp_path):
    if request.param == "townlet":
        return request.getfixturevalue("townlet") / "configs" / "L1_full_observability"
    return shutil.copytree(files("worldloom_resources") / "universes" / "economy", tmp_path / "my_economy")


def test_open_train_pause_and_export_give_a_video_of_the_agent(open_window, folder, tmp_path, runs):
    user = open_window("village")
    user.answers.path = folder
    user.choose("File", "Open a folder…")
    assert folder.name in user.window.windowTitle()

    user.click("Train")
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.steps)
    user.click("Pause", user.window.top_bar)
    assert user.window.top_bar.state.text().startswith("Paused")
    user.choose("Speed", "120 / s")
    user.answers.path = tmp_path / "agent.mp4"
    user.click("Export video")

    user.until(lambda: f"The video is saved as {tmp_path / 'agent.mp4'}" in user.notice())
    frames = list(iio.imiter(tmp_path / "agent.mp4", plugin="FFMPEG"))
    assert frames[0].shape == (720, 1280, 3)
    assert (frames[0].min(axis=2) > 235).sum() > 500  # the agent's white face
    assert np.abs(frames[0].astype(int) - frames[-1]).max() > 100
    assert Run.open(next(runs.iterdir())).checkpoint().steps > 0


def test_each_empty_panel_offers_training_and_then_fills(open_window, write_pack):
    user = open_window(write_pack())
    curves, endings, terms = (user.panel(kind) for kind in (CurvesPanel, EndingsPanel, RewardTermsPanel))
    assert all(user.button("Train", panel) for panel in (curves, endings, terms))

    user.click("Train", endings)

    user.until(lambda: curves.plot.isVisible() and endings.bars.isVisible() and terms.plot.isVisible())
    assert round(sum(share.fraction for share in endings.bars.bars), 6) == 1
    user.until(lambda: len(curves.plot.chart.reference_lines) == 2)
    assert curves.plot.chart.reference_lines["lifespan"] == 500
    assert "steps/s" in user.window.status_bar.message.text()


def test_the_lifespan_mark_follows_the_pack_that_is_open(open_window, write_pack):
    user = open_window("village")
    plot = user.panel(CurvesPanel).plot
    user.click("Step")
    user.until(plot.isVisible)

    user.answers.path = write_pack(training={"curriculum": {"max_steps_per_episode": 40}})
    user.press(Qt.Key.Key_O)
    user.click("Step")
    user.until(plot.isVisible)

    assert plot.chart.reference_lines["lifespan"] == 40


def test_dqn_shows_epsilon_in_place_of_entropy(open_window, write_pack):
    user = open_window(write_pack())
    curves = user.panel(CurvesPanel)

    user.in_menu("Learner and seed", lambda popover: user.choose("Learner:", "DQN"))
    user.press(Qt.Key.Key_R)
    user.until(lambda: curves.tabs.tabText(3) == "Epsilon")
    user.qtbot.mouseClick(curves.tabs, Qt.MouseButton.LeftButton, pos=curves.tabs.tabRect(3).center())

    assert "DQN" in user.window.top_bar.state.text()
    assert 0 < curves.plot.series[0].values.max() <= 1


def test_step_and_stop(open_window, write_pack, runs):
    user = open_window(write_pack())
    assert not user.button("Stop").isEnabled()

    user.click("Step")
    user.until(user.panel(CurvesPanel).plot.isVisible)
    assert user.panel(WorldPanel).view.frame.scene.step == 1
    user.click("Stop")

    assert str(runs / "pack-1") in user.notice()
    assert user.window.top_bar.state.text().startswith("Stopped")
    assert user.button("Export video").isEnabled()


def test_the_scrubber_goes_back_through_the_episode_but_not_past_it(open_window):
    user = open_window("village")
    world, playback = user.panel(WorldPanel), user.studio.live_preview.playback
    user.until(lambda: playback.step >= 3)
    user.click("Pause the agent")
    played = playback.last_step

    user.qtbot.mouseClick(world.scrubber, Qt.MouseButton.LeftButton, pos=QPoint(1, 10))
    user.until(lambda: world.view.frame.scene.step == 0)
    user.qtbot.keyClick(world.scrubber, Qt.Key.Key_Right)
    user.until(lambda: world.view.frame.scene.step == 1)
    user.qtbot.mouseClick(world.scrubber, Qt.MouseButton.LeftButton, pos=QPoint(world.scrubber.width() - 2, 10))

    assert playback.step == world.scrubber.value() == played
    user.click("Next episode")
    assert (playback.step, playback.seed) == (0, 1)


def test_axes_can_be_picked_only_in_a_space_with_more_than_two(open_window, write_pack):
    user = open_window("village")
    assert not user.buttons("Axes")
    substrate = {"type": "grid", "grid": {"width": 3, "height": 3, "depth": 2, "topology": "cubic"}}
    bed = {"name": "Bed", "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.5}]}}
    user.answers.path = write_pack(substrate=substrate, affordances={"affordances": [bed]})
    user.press(Qt.Key.Key_O)

    user.choose("Axes", "x and z")

    user.until(lambda: user.panel(WorldPanel).view.frame.axes == (0, 2))


def test_a_cancelled_export_leaves_no_file(open_window, tmp_path):
    user = open_window("village")
    (videos := tmp_path / "videos").mkdir()
    user.answers.path = videos / "slow.mp4"
    user.choose("Speed", "1 / s")
    user.click("Export video")
    user.until(lambda: user.studio.video_export.job.latest)

    user.click("Cancel")

    assert user.button("Export video").isEnabled()
    assert list(videos.iterdir()) == []
    assert user.studio.workspace.notice is None


def test_a_failed_export_says_why(open_window, tmp_path):
    user = open_window("village")
    user.answers.path = tmp_path / "film.txt"

    user.click("Export video")

    assert ".mp4" in user.notice()
    user.click("Dismiss")
    assert not user.window.notice_bar.isVisible()
