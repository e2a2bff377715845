import shutil

import imageio_ffmpeg
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from worldloom.analysis.ledger import ledger_of
from worldloom.runs.recordings import MANUAL_NUMBERS
from worldloom.training.recording.playback import replay
from worldloom_studio.models.inspect.breakpoints import Breakpoint
from worldloom_studio.models.inspect.inspection import EpisodeSource
from worldloom_studio.ui.film.export_panel import ExportPanel
from worldloom_studio.ui.inspect.panels import DecisionPanel, TimelinePanel
from worldloom_studio.ui.record.player_panel import PlayerPanel

Key, LEFT_BUTTON = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def inspect(open_window):
    """Opens a run in Inspect, and gives its user and the timeline's view."""

    def open_on(path):
        user = open_window(path)
        user.press(Key.Key_3)
        user.until(lambda: user.studio.inspection.inspected)
        view = user.panel(TimelinePanel).view
        user.until(lambda: view.plot.timeline_painter)
        return user, view

    return open_on


def strike(user, *keys):
    for key in keys:
        user.press(key, Qt.KeyboardModifier.NoModifier)


def test_the_mouse_the_keys_and_the_picker_move_through_episodes(inspect, trained):
    run = trained("ppo")
    user, view = inspect(run.path)
    inspection, plot, picture = user.studio.inspection, view.plot, view.plot.timeline_painter

    user.qtbot.mousePress(plot, LEFT_BUTTON, pos=QPoint(round(picture.x(3)), 60))
    user.qtbot.mouseMove(plot, QPoint(round(picture.x(12)), 60))
    user.qtbot.mouseRelease(plot, LEFT_BUTTON)
    assert inspection.timeline.index == 12
    gauge = inspection.moment.scene.gauges[0]
    assert f"{gauge.name}  {gauge.value:.3g}" in plot.tooltip_at(QPointF(picture.x(12), 60))
    ending = inspection.inspected.episode.moments[-1].scene.ending
    assert ending in plot.tooltip_at(QPointF(picture.plot_rect.right(), plot.height() - 8))

    user.button("Another layout").setFocus()
    strike(user, Key.Key_Right, Key.Key_Right, Key.Key_Left, Key.Key_BracketRight, Key.Key_Plus)
    assert (inspection.timeline.index, inspection.timeline.rate, plot.viewport.is_zoomed) == (13, 2, True)
    strike(user, Key.Key_End)
    assert plot.viewport.start + plot.viewport.width == inspection.timeline.index == inspection.timeline.last_index

    user.press(Key.Key_K)
    strike(user, Key.Key_Home, Key.Key_Space, Key.Key_Escape)
    assert (inspection.timeline.index, inspection.timeline.playing) == (inspection.timeline.last_index, False)

    user.click("Another layout")
    user.until(lambda: inspection.inspected.source == EpisodeSource(seed=1))
    number = run.recordings()[-1].record.number
    user.choose("Episode:", "Recordings", f"{number} ·")
    user.until(lambda: inspection.inspected.source == EpisodeSource(recording=number))
    user.until(lambda: plot.timeline_painter.shown.episode is inspection.inspected.episode)

    user.click("Play the episode")
    user.until(lambda: inspection.timeline.index)
    user.press(Key.Key_2)
    left_at = inspection.timeline.index
    strike(user, Key.Key_End)
    assert inspection.timeline.index == left_at < inspection.timeline.last_index


def test_playing_stops_at_a_breakpoint_from_which_the_user_drives_another_future(inspect, trained):
    user, view = inspect(trained("ppo").path)
    inspection, original = user.studio.inspection, user.studio.inspection.inspected
    meter = view.plot.timeline_painter.shown.curves[0]
    level = round(float(meter.values[4:6].mean()), 3)
    first_below = int(np.argmax(meter.values <= level))

    def add(popover):
        popover.value_box.selectAll()
        user.qtbot.keyClicks(popover.value_box, str(level))
        user.qtbot.keyClick(popover.value_box, Key.Key_Return)

    user.in_menu("Breakpoints", add)
    inspection.timeline.rate = 16.0
    user.click("Play the episode")
    user.until(lambda: not inspection.timeline.playing)
    assert view.status_label.text() == f"Break at step {first_below}: {meter.name} falls to {level:g}."
    user.click("First step")
    user.click("Next break")
    assert inspection.timeline.index == first_below

    user.press(Key.Key_T)
    strike(user, Key.Key_W, Key.Key_Home, Key.Key_W, Key.Key_W, Key.Key_Backspace)
    assert [scene.action for scene in inspection.inspected.episode.scenes[first_below + 1 :]] == ["WAIT", "WAIT"]
    user.until(lambda: f"your future from step {first_below}" in user.window.status_bar.message.text())
    user.click("Hand back")
    user.until(lambda: inspection.inspected.episode.moments[-1].scene.ending)
    ends = [subject.episode.moments[-1].scene for subject in (original, inspection.inspected)]
    shown = [(f"{scene.step}", scene.ending) for scene in ends]
    user.until(
        lambda: [(length.text(), ending.text()) for length, _, ending in view.takeover_pane.stat_labels] == shown
    )
    assert view.plot.timeline_painter.other.episode is original.episode

    user.click("Agent's future")
    assert inspection.inspected is original
    strike(user, Key.Key_F)
    user.click("Discard")
    assert (inspection.inspected, inspection.timeline.index, view.takeover_pane.isVisible()) == (
        original,
        first_below,
        False,
    )

    user.in_menu("Breakpoints", lambda popover: popover.rows.widgets[0].checkbox.click())
    assert user.studio.breakpoints.enabled == {Breakpoint("falls", meter.name, level): False}
    assert not view.debugger.hits
    user.in_menu("Breakpoints", lambda popover: popover.rows.widgets[0].remove_button.click())
    assert not user.studio.breakpoints.enabled


def test_a_future_that_was_supposed_and_driven_is_kept_and_filmed(inspect, trained, tmp_path):
    user, view = inspect(shutil.copytree(trained("ppo").path, tmp_path / "run"))
    inspection, panel = user.studio.inspection, user.panel(DecisionPanel)
    view.seek(3)
    panel.show_view("What if")
    user.qtbot.keyClick(panel.view.sliders[0].track, Key.Key_End)
    user.press(Key.Key_T)
    strike(user, Key.Key_W, Key.Key_W, Key.Key_Return)
    user.press(Key.Key_4)
    user.until(lambda: inspection.inspected.episode.moments[-1].scene.ending)
    scenes, export = inspection.inspected.episode.scenes, user.panel(ExportPanel).view
    assert (scenes[3].gauges[0].value, scenes[4].action, scenes[5].action) == (1, "WAIT", "WAIT")

    user.until(lambda: export.model.film and export.model.film.takes[0].episode is inspection.inspected.episode)
    assert [cause.name for cause in ledger_of(inspection.inspected.episode).meters["energy"].at(3)][
        -1
    ] == "your what-if"
    assert export.model.film.title == "village, taken over at step 3"
    export.model.update_settings(size=(160, 90), fps=1, speed=1)
    user.answers.path = tmp_path / "mine.mp4"
    user.press(Key.Key_E)
    assert user.notice() == f"The video is saved as {user.answers.path}"
    assert imageio_ffmpeg.count_frames_and_secs(str(user.answers.path))[0] >= len(scenes)

    user.click("Keep", user.panel(PlayerPanel))
    user.until(lambda: user.notice() == f"The episode is kept as recording {MANUAL_NUMBERS.start}")
    assert list(replay(user.studio.training.run, MANUAL_NUMBERS.start)) == scenes


def test_during_training_the_next_episode_plays_with_newer_weights(inspect, trained, tmp_path):
    user, _ = inspect(shutil.copytree(trained("ppo").path, tmp_path / "run"))
    inspection, first = user.studio.inspection, user.studio.inspection.inspected
    user.studio.training.train()
    user.until(lambda: user.studio.training.snapshot.steps > first.steps)
    strike(user, Key.Key_End, Key.Key_Left, Key.Key_Space)
    user.until(lambda: inspection.inspected is not first)
    assert inspection.inspected.steps > first.steps
    assert inspection.inspected.source == EpisodeSource(seed=1)
    assert inspection.timeline.playing
