import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from captures import walk
from worldloom.training import replay
from worldloom_studio.models.camera import VISUAL_AIDS, OrbitCamera
from worldloom_studio.models.ragdoll.perturbations import Push, WalkTarget
from worldloom_studio.ui.forms import NumberSlider
from worldloom_studio.ui.train.world_panel import WorldPanel

LEFT = Qt.MouseButton.LeftButton


def sight_of(view):
    view.repaint()
    return view.controls.painted


def drag(user, view, start, end):
    user.qtbot.mousePress(view, LEFT, pos=start)
    user.qtbot.mouseMove(view, (start + end) / 2)
    user.qtbot.mouseMove(view, end)
    user.qtbot.mouseRelease(view, LEFT, pos=end)


def type_number(user, slider, text):
    slider.field.setFocus()
    slider.field.selectAll()
    user.qtbot.keyClicks(slider.field, text)
    user.qtbot.keyClick(slider.field, Qt.Key.Key_Return)


def watching(user, steps=3):
    user.until(lambda: user.studio.live_preview.playback and user.studio.live_preview.playback.step >= steps)
    user.click("Pause the agent")
    return user.panel(WorldPanel).view


def test_it_walks_before_any_training_and_obeys_the_pointer(open_window):
    user = open_window("ragdoll")
    view, playback = watching(user), user.studio.live_preview.playback
    assert playback.scene.stage.caption == "Walk at 1 m/s"

    sight = sight_of(view)
    place = sight.centre * (1, 1, 0) + 1.3 * sight.camera.right
    user.qtbot.mouseClick(view, LEFT, pos=sight.camera.to_screen(place).toPoint())
    assert playback.perturbations[playback.last_step] == [pytest.approx(WalkTarget(*place[:2]), abs=0.03)]
    playback.advance(8)
    assert playback.scene.stage.caption == "Stand"
    assert playback.scene.stage.centre_of_mass[:2] == pytest.approx(place[:2], abs=0.7)

    sight = sight_of(watching(user))
    body = sight.camera.to_screen(sight.centre).toPoint()
    drag(user, view, body, body + QPoint(200, 0))
    (shove,) = playback.perturbations[playback.last_step]
    assert isinstance(shove, Push)
    assert np.dot(shove, sight.camera.right[:2]) == pytest.approx(np.hypot(*shove))
    playback.step_once()
    assert playback.scene.stage.last_push == pytest.approx(shove)


def test_the_camera_orbits_and_each_overlay_changes_the_picture(open_window):
    user = open_window("ragdoll")
    view, viewpoint = watching(user, steps=10), user.studio.shared_camera
    pictures = [view.grab().toImage()]
    for label in VISUAL_AIDS.values():
        user.choose("Overlays and camera", label)
        pictures.append(view.grab().toImage())
    assert all(picture != other for index, picture in enumerate(pictures) for other in pictures[:index])

    drag(user, view, QPoint(20, 100), QPoint(120, 140))
    assert (viewpoint.camera.bearing, viewpoint.camera.elevation) == pytest.approx((90, 28))
    user.qtbot.keyClick(view, Qt.Key.Key_Minus)
    assert viewpoint.camera.distance == pytest.approx(5.6)
    assert not user.studio.live_preview.playback.perturbations
    user.choose("Overlays and camera", "Track the body")
    focus = sight_of(view).camera.target
    user.studio.live_preview.playback.seek(0)
    user.until(lambda: view.frame.scene.step == 0)
    assert sight_of(view).camera.target == pytest.approx(focus)


def test_the_camera_is_reset_in_a_view_that_first_shows_the_body_after_it_was_turned(open_window):
    user = open_window("village")
    shared = user.studio.shared_camera
    shared.camera = shared.camera.orbited(90, 20)
    user.window.commands.files.try_open("ragdoll")
    user.choose("Overlays and camera", "Reset the camera")
    assert shared.camera == OrbitCamera()


def test_a_shove_during_training_is_in_the_recording_that_is_kept(open_window):
    user = open_window("ragdoll")
    user.click("Train")
    user.until(
        lambda: (
            user.studio.training.snapshot
            and user.studio.training.snapshot.policy
            and user.studio.live_preview.playback.actor is user.studio.training.snapshot.policy
        )
    )
    user.click("Pause the agent")
    user.click("Next episode")
    playback = user.studio.live_preview.playback
    user.qtbot.keyClick(user.panel(WorldPanel).view, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    playback.step_once()
    seen = playback.scene
    user.click("Keep the watched episode")
    assert "kept as recording" in user.notice()
    run = user.studio.training.run
    kept = list(replay(run, run.recordings()[0].record.number))[seen.step]
    assert (kept.stage.last_push, kept.stage.pose) == (seen.stage.last_push, seen.stage.pose)
    assert np.hypot(*seen.stage.last_push) == pytest.approx(0.5)


def test_the_body_editor_shows_the_figure_as_its_numbers_change(open_window):
    user = open_window("ragdoll")
    editor = user.open_tab("Body")
    view = editor.preview.view
    before, sight = view.frame.scene.stage, sight_of(view)
    shin = [limb.name for limb in before.limbs].index("right_lower_leg")
    user.qtbot.mouseClick(view, LEFT, pos=QPointF(sight.camera.to_screen(sight.body.midpoints[shin])).toPoint())
    assert user.studio.workspace.document.selection == ("body", "bones", "lower_leg")
    assert view.frame.extras == ({"left_lower_leg", "right_lower_leg"},)
    type_number(
        user, editor.form.row_widget_at(("body", "bones", "lower_leg", "length")).findChild(NumberSlider), "0.52"
    )
    assert view.frame.scene.stage.standing_height - before.standing_height == pytest.approx(0.1, abs=0.005)
    assert "lower_leg: {length: 0.52," in user.studio.workspace.document.content("body.yaml")


def test_the_action_editor_sets_an_action_and_tries_it(open_window):
    user = open_window("ragdoll")
    editor, document = user.open_tab("Actions"), user.studio.workspace.document
    user.click_row(editor.list, 3)
    type_number(user, editor.limits[1], "30")
    type_number(user, editor.test_value, "1")
    assert "elbow: {range: [-15, 30]}" in document.content("control.yaml")
    user.until(lambda: editor.preview.view.frame.scene.stage.caption.startswith("Asked +30°, reached +2"))

    user.qtbot.mouseClick(editor.separate_sides, LEFT, pos=QPoint(8, editor.separate_sides.height() // 2))
    type_number(user, editor.strength, "0.5")
    entries = document.draft.pack.control.joint_targets
    assert (entries["left_elbow"].strength, entries["right_elbow"].strength) == (0.5, 1)

    user.choose("How it acts", "17 bone impulses")
    user.choose("What it observes", "The original")
    user.until(lambda: user.studio.workspace.checker.is_current(document.source))
    assert (user.studio.workspace.checker.universe.observation.size, editor.list.count()) == (12, 10)
    assert "N·s" in editor.preview.view.frame.scene.stage.caption


def test_a_capture_is_imported_and_played(open_window, tmp_path):
    user = open_window("ragdoll")
    editor, user.answers.path = user.open_tab("Teacher"), tmp_path / "stroll.bvh"
    user.answers.path.write_text(walk())
    user.click("Import BVH")
    assert editor.list.entries[-1].detail.startswith("walk")
    assert editor.preview.view.frame.scene.stage.caption == "stroll"
    user.answers.path.write_text("nonsense")
    user.click("Import BVH")
    assert "not a BVH file" in user.notice()
    user.click("Remove the clip")
    user.choose("Add a clip", "A leap")
    assert [clip.name for clip in user.studio.workspace.document.draft.pack.motion.clips[6:]] == ["Jump", "Leap"]


def test_a_weight_is_set_for_every_stage_or_for_one(open_window):
    user = open_window("ragdoll")
    editor, document = user.open_tab("Reward"), user.studio.workspace.document
    slider = editor.weights.cards.widgets[0].slider_rows.widgets[0].slider
    type_number(user, slider, "0.3")
    user.choose("Stage", "3. Walking")
    type_number(user, slider, "0.7")
    pack = document.draft.pack
    assert pack.task.reward.alive == 0.3
    assert "task.reward.alive: 0.7" in document.content("training.yaml")
    assert slider.value == 0.7
    probe = editor.plots.model
    user.until(lambda: probe.preview and probe.preview.sample.terms[0, 0] == pytest.approx(0.7))


def test_the_network_editor_gives_the_two_networks_a_shared_layer(open_window):
    user = open_window("ragdoll")
    user.open_tab("Network")
    user.click("Add a layer to Shared layers")
    assert user.studio.workspace.document.draft.pack.brain.architecture.dueling.shared_layers == [128]
    user.click("Remove layer 1 of Shared layers")
    user.choose("Type of network", "Feed")
    assert user.studio.workspace.document.draft.pack.brain.architecture.feedforward.hidden_layers == [128, 128]


def test_the_gallery_shows_it_walking(open_window):
    user = open_window("village")
    user.press(Qt.Key.Key_0)
    card = user.button("ragdoll")
    user.until(lambda: card.scene and card.scene.stage.centre_of_mass[0] > 0.3)
