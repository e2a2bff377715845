from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSlider, QPlainTextEdit, QScrollBar

from worldloom.runs import Run
from worldloom_studio.theme import DARK, LIGHT


def test_both_perspectives_fit_a_small_screen_with_the_world_largest(open_window, write_pack):
    user = open_window(write_pack("a pack with <b>a very long</b> name & more, " * 3))

    for key, largest in ((Qt.Key.Key_1, "Editors"), (Qt.Key.Key_2, "World")):
        user.press(key)
        user.qtbot.wait(20)

        assert (user.window.width(), user.window.height()) == (1100, 700)
        assert max(user.window.area.panels, key=lambda panel: panel.width() * panel.height()).title == largest


def test_every_control_has_an_accessible_name(open_window):
    user = open_window("village")
    kinds = (QAbstractButton, QAbstractItemView, QAbstractSlider, QPlainTextEdit)

    for key in (Qt.Key.Key_1, Qt.Key.Key_2):
        user.press(key)
        shown = [control for kind in kinds for control in user.window.findChildren(kind) if control.isVisible()]

        assert len(shown) > 10
        assert [control for control in shown if not control.accessibleName() and type(control) is not QScrollBar] == []


def test_switching_the_theme_recolours_the_window_and_edits_nothing(open_window):
    user = open_window("village")
    user.click("Design")
    assert user.window.grab().toImage().pixelColor(2, 2).name() == DARK.window

    user.click("Switch theme")

    assert user.window.grab().toImage().pixelColor(2, 2).name() == LIGHT.window
    assert user.studio.workspace.document.unsaved_files == []


def test_a_dragged_layout_can_be_reset(open_window):
    user = open_window("village")
    area = user.window.area
    world = area.panels[2]
    designed = [panel.geometry() for panel in area.panels]
    grip = QPoint(world.geometry().right() + 4, 200)

    user.qtbot.mousePress(area, Qt.MouseButton.LeftButton, pos=grip)
    user.qtbot.mouseMove(area, grip - QPoint(150, 0))
    user.until(lambda: world.width() < designed[2].width() - 100)
    user.qtbot.mouseRelease(area, Qt.MouseButton.LeftButton, pos=grip - QPoint(150, 0))
    user.choose("More", "Reset the layout")

    user.until(lambda: [panel.geometry() for panel in area.panels] == designed)


def test_a_folder_that_is_no_pack_is_explained_without_a_dialog(open_window, tmp_path):
    user = open_window("village")
    user.answers.path = tmp_path

    user.press(Qt.Key.Key_O)

    assert "holds no pack" in user.notice()
    assert user.studio.workspace.document.source.name == "village"


def test_closing_while_training_and_exporting_saves_the_run_and_leaves_no_partial_video(open_window, runs, tmp_path):
    user = open_window("village")
    (videos := tmp_path / "videos").mkdir()
    user.answers.path = videos / "village.mp4"
    user.choose("Speed", "1 / s")
    user.click("Train")
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.steps)
    user.click("Export video")
    user.until(lambda: user.studio.video_export.job.latest)

    user.press(Qt.Key.Key_Q)
    user.studio.close()

    assert not user.window.isVisible()
    assert Run.open(runs / "village-1").checkpoint().steps == user.studio.training.snapshot.steps > 0
    assert user.studio.video_export.job.wait(30)
    assert list(videos.iterdir()) == []
