import shutil
import zipfile

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage

from worldloom.runs import Run, recordings
from worldloom.training.recording.playback import replay
from worldloom_studio.ui.record.browser import BrowserPanel
from worldloom_studio.ui.record.player_panel import PlayerPanel

FIRST = recordings.MANUAL_NUMBERS.start
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def numbers(user):
    return [episode.record.number for episode in user.panel(BrowserPanel).list.episodes]


def click_row(user, row):
    view = user.panel(BrowserPanel).list
    user.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(row, 0)).center())


def copy_as(episode, number, *, with_arrays=True):
    record = episode.record.model_copy(update={"number": number, "total_reward": -number, "stage": 2})
    path = episode.path.with_name(f"{number}.recording.zip")
    with zipfile.ZipFile(episode.path) as original, zipfile.ZipFile(path, "w") as copy:
        copy.writestr("recording.json", record.model_dump_json())
        copy.writestr("0.safetensors", original.read("0.safetensors") if with_arrays else b"torn")


def test_recordings_are_filtered_played_trimmed_kept_and_deleted(open_window, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "send2trash", lambda path: path.rename(tmp_path / "trashed"))
    run = Run.open(shutil.copytree(trained("ppo").path, tmp_path / "run"))
    for number in range(100, 130):
        copy_as(run.recording(0), number, with_arrays=number != 101)
    run.recording(129).path.write_bytes(b"torn")
    user = open_window(run.path)
    user.press(Qt.Key.Key_4)
    browser, inspection = user.panel(BrowserPanel), user.studio.inspection
    rows = browser.list
    user.until(lambda: rows.episodes and all(map(rows.thumbnails.get, rows.visible_episodes)))
    assert isinstance(rows.thumbnails.get(rows.episodes[0]), QImage)
    assert rows.thumbnails.get(rows.episodes[-1]) is None
    assert browser.unreadable_label.text() == "1 recording cannot be read."

    user.choose("Filter by stage", "Stage 2")
    user.choose("Order", "Best")
    user.qtbot.keyClicks(browser.filters.bounds["least_return"], "-102\r")
    assert numbers(user) == [100, 101, 102]
    click_row(user, 1)
    assert "101.recording.zip is damaged" in user.notice()
    user.qtbot.keyClicks(browser.filters.bounds["most_return"], "-500\r")
    user.click("Show them all")

    user.choose("Order", "Oldest")
    click_row(user, 0)
    user.until(lambda: inspection.timeline.playing and inspection.inspected.source.recording == 0)
    track = user.panel(PlayerPanel).view.slider
    user.qtbot.mousePress(track, LEFT, pos=(grip := track.handle_rect(0).center().toPoint()))
    user.qtbot.mouseMove(track, pos=(grip := grip + QPoint(round(track.x_of(5) - track.x_of(0)), 0)))
    user.qtbot.mouseRelease(track, LEFT, pos=grip)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_O):
        user.press(key, PLAIN)
    assert inspection.timeline.clip == (5, 7)
    user.press(Qt.Key.Key_Space, PLAIN)
    assert inspection.timeline.index == 5
    user.until(lambda: not inspection.timeline.playing)
    assert inspection.timeline.index == 7

    user.click("Keep", user.panel(PlayerPanel))
    user.until(lambda: FIRST in numbers(user))
    assert list(replay(run, FIRST)) == list(replay(run, 0))[5:8]

    rows.setFocus()
    user.press(Qt.Key.Key_Backspace, PLAIN)
    user.until(lambda: 0 not in numbers(user))
    assert (tmp_path / "trashed").is_file()
    following = rows.selected.record.number
    user.click("Inspect the recording")
    user.until(lambda: inspection.inspected.source.recording == following)
    assert user.window.area.perspective.name == "Inspect"


def test_recording_is_switched_on_while_training_and_the_watched_episode_is_kept(open_window, write_pack):
    user = open_window(write_pack(training={"curriculum": {"max_steps_per_episode": 30}}))
    studio = user.studio
    user.click("Train", user.window.top_bar)
    user.until(
        lambda: (
            studio.training.snapshot
            and studio.training.snapshot.steps
            and studio.live_preview.playback.actor is studio.training.snapshot.policy
        )
    )
    for _ in range(4):
        studio.live_preview.playback.step_once()
    seen = studio.live_preview.playback.scene
    user.click("Keep the watched episode")
    assert user.notice() == f"The episode is kept as recording {FIRST}"
    kept = list(replay(studio.training.run, FIRST))
    assert (kept[seen.step], kept[-1].ending is None) == (seen, False)
    studio.training.run.recording(FIRST).path.unlink()

    user.press(Qt.Key.Key_4)
    browser = user.panel(BrowserPanel)
    assert user.button("Keep this episode", browser)
    user.click("Record while training")
    assert browser.criteria.boxes["periodic"].isChecked()
    user.qtbot.keyClick(browser.criteria.boxes["performance"], Qt.Key.Key_Space)
    user.click("Apply")
    browser.tabs.setCurrentIndex(0)
    user.until(lambda: 0 in numbers(user))
    assert studio.training.run.universe().training.recording.criteria.performance.enabled
