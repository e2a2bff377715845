import imageio_ffmpeg
import pytest
from PySide6.QtCore import QPoint, Qt

from worldloom_studio.ui.film.export_panel import ExportPanel


@pytest.fixture
def user(open_window, trained):
    user = open_window(trained("ppo").path)
    user.press(Qt.Key.Key_4)
    user.until(lambda: user.studio.inspection.inspected and user.panel(ExportPanel).view.preview.film_painter)
    return user


def enter(user, field, text):
    field.setFocus()
    field.selectAll()
    user.qtbot.keyClicks(field, text)
    user.qtbot.keyClick(field, Qt.Key.Key_Return)


def test_the_preview_follows_every_choice_and_the_export_is_what_it_shows(user, tmp_path):
    view, timeline = user.panel(ExportPanel).view, user.studio.inspection.timeline
    looks = [view.preview.grab().toImage()]
    for change in (
        lambda: view.seek(3),
        lambda: user.qtbot.mouseClick(view.form.overlays["network"], Qt.MouseButton.LeftButton, pos=QPoint(6, 9)),
        lambda: enter(user, view.form.caption, "Mine"),
        lambda: user.choose("Theme of the video", "Light"),
        lambda: enter(user, view.form.resolution, "201x200"),
    ):
        change()
        assert view.preview.grab().toImage() != looks[-1]
        looks.append(view.preview.grab().toImage())
    assert "202x200" in view.notices.text()

    enter(user, view.form.fps, "fast")
    assert user.notice() == '"fast" is not a number.'
    timeline.clip = (2, 6)
    enter(user, view.form.fps, "10")
    assert view.summary.text() == "Steps 2 to 6 · 0:02 · 20 frames"
    user.answers.path = tmp_path / "film.mp4"
    user.press(Qt.Key.Key_E)

    assert user.notice() == f"The video is saved as {tmp_path / 'film.mp4'}"
    facts, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "film.mp4"))
    assert (facts["size"], len(frames)) == ((202, 200), 20)
    assert frames[0][0] > 240


def test_the_video_follows_the_speed_of_the_player(user):
    view = user.panel(ExportPanel).view
    usual = view.model.settings.speed
    user.studio.inspection.timeline.change_rate(+2)

    user.until(lambda: view.preview.film_painter.settings.speed == 4 * usual)


def test_a_montage_can_be_cancelled_and_a_batch_films_what_the_browser_shows(user, tmp_path):
    view, recordings = user.panel(ExportPanel).view, user.studio.recordings
    (videos := tmp_path / "videos").mkdir()
    user.answers.path = videos
    user.choose("Format", "PNG")
    user.choose("What to film", "Learning montage")
    user.until(lambda: "only two checkpoints" in view.notices.text())
    user.choose("Checkpoints", "Before training")
    user.until(lambda: view.preview.film_painter and len(view.preview.film_painter.film.takes) == 1)
    user.click("Export frames")
    user.until(lambda: user.studio.video_export.job.latest)
    user.click("Cancel", view)
    user.until(lambda: not user.studio.video_export.is_running)
    assert list(videos.iterdir()) == []

    user.choose("What to film", "Recordings")
    user.choose("Format", "GIF")
    enter(user, view.form.resolution, "100x100")
    enter(user, view.form.speed, "999")
    user.until(lambda: recordings.shown)
    recordings.update_filter(least_return=max(episode.record.total_reward for episode in recordings.shown))
    user.click(f"Export {len(recordings.shown)} recording")

    assert user.notice().startswith(f"Filmed {len(recordings.shown)} recording")
    assert {file.name for file in videos.iterdir()} == {
        f"ppo-recording-{one.record.number}.gif" for one in recordings.shown
    }
