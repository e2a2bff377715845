import shutil

import imageio_ffmpeg
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from worldloom.analysis.ledger import ledger_of
from worldloom.runs.recordings import BY_HAND
from worldloom.training.replays import replay
from worldloom_studio.models.inspect.breakpoints import Breakpoint
from worldloom_studio.models.inspect.inspection import Source
from worldloom_studio.panels.inspect.panels import DecisionPanel, ExportPanel, PlayerPanel, TimelinePanel

Key, LEFT_BUTTON = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def inspect(open_window):
    """Opens a run in Inspect, and gives its user and the timeline's view."""

    def open_on(path):
        user = open_window(path)
        user.press(Key.Key_3)
        user.until(lambda: user.studio.inspection.subject)
        view = user.panel(TimelinePanel).view
        user.until(lambda: view.plot.picture)
        return user, view

    return open_on


def strike(user, *keys):
    for key in keys:
        user.press(key, Qt.KeyboardModifier.NoModifier)


def test_the_mouse_the_keys_and_the_picker_move_through_episodes(inspect, trained):
    run = trained("ppo")
    user, view = inspect(run.path)
    inspection, plot, picture = user.studio.inspection, view.plot, view.plot.picture

    user.qtbot.mousePress(plot, LEFT_BUTTON, pos=QPoint(round(picture.x(3)), 60))
    user.qtbot.mouseMove(plot, QPoint(round(picture.x(12)), 60))
    user.qtbot.mouseRelease(plot, LEFT_BUTTON)
    assert inspection.timeline.index == 12
    gauge = inspection.moment.scene.gauges[0]
    assert f"{gauge.name}  {gauge.value:.3g}" in plot.tip_at(QPointF(picture.x(12), 60))
    ending = inspection.subject.episode.moments[-1].scene.ending
    assert ending in plot.tip_at(QPointF(picture.field.right(), plot.height() - 8))

    user.button("Another layout").setFocus()
    strike(user, Key.Key_Right, Key.Key_Right, Key.Key_Left, Key.Key_BracketRight, Key.Key_Plus)
    assert (inspection.timeline.index, inspection.timeline.rate, plot.span.is_zoomed) == (13, 2, True)
    strike(user, Key.Key_End)
    assert plot.span.start + plot.span.width == inspection.timeline.index == inspection.timeline.last

    user.press(Key.Key_K)
    strike(user, Key.Key_Home, Key.Key_Space, Key.Key_Escape)
    assert (inspection.timeline.index, inspection.timeline.playing) == (inspection.timeline.last, False)

    user.click("Another layout")
    user.until(lambda: inspection.subject.source == Source(seed=1))
    number = run.recordings()[-1].record.number
    user.choose("Episode:", "Recordings", f"{number} ·")
    user.until(lambda: inspection.subject.source == Source(recording=number))
    user.until(lambda: plot.picture.shown.episode is inspection.subject.episode)

    user.click("Play the episode")
    user.until(lambda: inspection.timeline.index)
    user.press(Key.Key_2)
    left_at = inspection.timeline.index
    strike(user, Key.Key_End)
    assert inspection.timeline.index == left_at < inspection.timeline.last


def test_playing_stops_at_a_breakpoint_from_which_the_user_drives_another_future(inspect, trained):
    user, view = inspect(trained("ppo").path)
    inspection, original = user.studio.inspection, user.studio.inspection.subject
    meter = view.plot.picture.shown.curves[0]
    level = round(float(meter.values[4:6].mean()), 3)
    first_below = int(np.argmax(meter.values <= level))

    def add(popover):
        popover.value.selectAll()
        user.qtbot.keyClicks(popover.value, str(level))
        user.qtbot.keyClick(popover.value, Key.Key_Return)

    user.in_menu("Breakpoints", add)
    inspection.timeline.rate = 16.0
    user.click("Play the episode")
    user.until(lambda: not inspection.timeline.playing)
    assert view.news.text() == f"Break at step {first_below}: {meter.name} falls to {level:g}."
    user.click("First step")
    user.click("Next break")
    assert inspection.timeline.index == first_below

    user.press(Key.Key_T)
    strike(user, Key.Key_W, Key.Key_Home, Key.Key_W, Key.Key_W, Key.Key_Backspace)
    assert [scene.action for scene in inspection.subject.episode.scenes[first_below + 1 :]] == ["WAIT", "WAIT"]
    user.until(lambda: f"your future from step {first_below}" in user.window.status_bar.line.text())
    user.click("Hand back")
    user.until(lambda: inspection.subject.episode.moments[-1].scene.ending)
    ends = [subject.episode.moments[-1].scene for subject in (original, inspection.subject)]
    shown = [(f"{scene.step}", scene.ending) for scene in ends]
    user.until(lambda: [(length.text(), ending.text()) for length, _, ending in view.futures.facts] == shown)
    assert view.plot.picture.other.episode is original.episode

    user.click("Agent's future")
    assert inspection.subject is original
    strike(user, Key.Key_F)
    user.click("Discard")
    assert (inspection.subject, inspection.timeline.index, view.futures.isVisible()) == (original, first_below, False)

    user.in_menu("Breakpoints", lambda popover: popover.rows.members[0].switch.click())
    assert user.studio.breakpoints.switches == {Breakpoint("falls", meter.name, level): False}
    assert not view.debugger.hits
    user.in_menu("Breakpoints", lambda popover: popover.rows.members[0].remove.click())
    assert not user.studio.breakpoints.switches


def test_a_future_that_was_supposed_and_driven_is_kept_and_filmed(inspect, trained, tmp_path):
    user, view = inspect(shutil.copytree(trained("ppo").path, tmp_path / "run"))
    inspection, panel = user.studio.inspection, user.panel(DecisionPanel)
    view.seek(3)
    panel.show_view("What if")
    user.qtbot.keyClick(panel.view.sliders[0].track, Key.Key_End)
    user.press(Key.Key_T)
    strike(user, Key.Key_W, Key.Key_W, Key.Key_Return)
    user.press(Key.Key_4)
    user.until(lambda: inspection.subject.episode.moments[-1].scene.ending)
    scenes, export = inspection.subject.episode.scenes, user.panel(ExportPanel).view
    assert (scenes[3].gauges[0].value, scenes[4].action, scenes[5].action) == (1, "WAIT", "WAIT")

    user.until(lambda: export.booth.film and export.booth.film.takes[0].episode is inspection.subject.episode)
    assert [cause.name for cause in ledger_of(inspection.subject.episode).meters["energy"].at(3)][-1] == "your what-if"
    assert export.booth.film.title == "village, taken over at step 3"
    export.booth.choose(size=(160, 90), fps=1, speed=1)
    user.answers.path = tmp_path / "mine.mp4"
    user.press(Key.Key_E)
    assert user.notice() == f"The video is saved as {user.answers.path}"
    assert imageio_ffmpeg.count_frames_and_secs(str(user.answers.path))[0] >= len(scenes)

    user.click("Keep", user.panel(PlayerPanel))
    user.until(lambda: user.notice() == f"The episode is kept as recording {BY_HAND.start}")
    assert list(replay(user.studio.run, BY_HAND.start)) == scenes


def test_during_training_the_next_episode_plays_with_newer_weights(inspect, trained, tmp_path):
    user, _ = inspect(shutil.copytree(trained("ppo").path, tmp_path / "run"))
    inspection, first = user.studio.inspection, user.studio.inspection.subject
    user.studio.train()
    user.until(lambda: user.studio.snapshot.steps > first.steps)
    strike(user, Key.Key_End, Key.Key_Left, Key.Key_Space)
    user.until(lambda: inspection.subject is not first)
    assert inspection.subject.steps > first.steps
    assert inspection.subject.source == Source(seed=1)
    assert inspection.timeline.playing
