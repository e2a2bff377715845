import errno

import pytest
import torch
from PySide6.QtCore import Qt

from worldloom.runs import Run, checkpoints
from worldloom.training import load_policy, train
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.train.curriculum import CurriculumPanel
from worldloom_studio.ui.train.curves import CurvesPanel
from worldloom_studio.ui.train.endings import EndingsPanel

FEW_WORLDS = {"population": {"num_agents": 8}}
STEPS = 2048
STAGES = [
    {"name": "Gentle", "difficulty": 0.5, "advance": [{"metric": "steps", "above": 3000}]},
    {"name": "Short <b>&", "overrides": {"training.curriculum.max_steps_per_episode": 12}},
]


def weights(run, checkpoint="newest"):
    return load_policy(run, checkpoint).network.state_dict()


def test_a_seed_gives_the_same_weights_watched_and_interrupted_as_on_the_command_line(
    open_window, write_pack, tmp_path
):
    pack = write_pack(training=FEW_WORLDS)
    user = open_window(pack)
    user.in_menu("Learner and seed", lambda popover: user.qtbot.keyClicks(popover.spin_box, "7"))

    user.train_for(1000)
    user.choose("Device", "CPU")
    user.until(lambda: user.studio.training.snapshot)
    steps = user.train_for(3096)

    unwatched = train(pack, out=tmp_path / "unwatched", steps=steps, seed=7)
    assert (steps, user.studio.training.run.seed) == (4096, 7)
    torch.testing.assert_close(weights(user.studio.training.run), weights(unwatched), rtol=0, atol=0)


def test_an_edit_reaches_the_running_trainer_and_is_marked_on_the_plot(open_window, write_pack):
    user = open_window(write_pack(training=FEW_WORLDS))
    user.press(Qt.Key.Key_R)
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.steps)

    user.replace_text("bars.yaml", "0.0625", "0.125")
    user.until(user.window.edit_bar.isVisible)
    assert "0.0625 → 0.125" in user.window.edit_bar.message.text()
    user.press(Qt.Key.Key_Return)
    user.until(lambda: not user.window.edit_bar.isVisible())
    user.press(Qt.Key.Key_2)

    (mark,) = user.panel(CurvesPanel).plot.chart.marks
    assert (mark.kind, "0.0625 → 0.125" in mark.text) == ("edit", True)
    assert (user.studio.training.run.name, user.studio.training.run.pack_versions()) == ("pack-1", [1, 2])
    user.until(lambda: b"0.125" in user.studio.live_preview.playback.universe.source.files["bars.yaml"])
    user.until(lambda: user.studio.training.snapshot.steps > mark.step)


def test_an_edit_to_the_observation_is_explained_and_a_new_run_takes_over_the_weights(open_window, write_pack):
    user = open_window(write_pack(training=FEW_WORLDS))
    user.train_for(STEPS)

    user.replace_text("affordances.yaml", "Bed", "Cot")
    user.until(user.window.edit_bar.isVisible)
    assert "Cot" in user.window.edit_bar.message.text()
    assert not user.buttons("Apply")
    user.click("New run from these weights")

    assert "Cot" in user.notice()
    assert user.studio.training.run.name == "pack-2"
    assert not user.window.edit_bar.isVisible()


def test_train_does_not_go_on_with_edits_that_the_network_cannot_take(open_window, write_pack):
    user = open_window(write_pack(training=FEW_WORLDS))
    steps = user.train_for(STEPS)
    user.replace_text("training.yaml", "8", "4")

    user.press(Qt.Key.Key_R)

    user.until(lambda: user.buttons("New run from these weights") and not user.studio.training.is_training)
    assert user.studio.training.snapshot.steps == steps


def test_after_diverging_the_rate_can_be_lowered_and_training_goes_on(open_window, write_pack):
    brain = "algorithm: ppo\noptimizer: {type: sgd, learning_rate: 1.0e+9}\n"
    user = open_window(write_pack(training=FEW_WORLDS, brain=brain))
    user.press(Qt.Key.Key_R)
    user.until(lambda: user.studio.workspace.notice and user.studio.workspace.notice.is_error)
    assert "no longer finite" in user.notice()
    assert user.window.top_bar.state.text().startswith("Paused")

    user.replace_text("brain.yaml", "1.0e+9", "0.001")
    user.click("Apply")
    user.until(lambda: not user.window.edit_bar.isVisible())
    user.train_for(STEPS)

    assert user.studio.training.run.name == "pack-1"
    assert all(tensor.isfinite().all() for tensor in weights(user.studio.training.run).values())


def test_a_full_disk_pauses_and_keeps_the_work_until_there_is_room(open_window, write_pack, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    user = open_window(write_pack(training=FEW_WORLDS))
    saved = user.train_for(STEPS)
    with monkeypatch.context() as disk:
        disk.setattr(checkpoints, "write_tree", refuse)
        user.press(Qt.Key.Key_G)
        user.until(lambda: user.studio.workspace.notice and user.studio.workspace.notice.is_error)
        assert "No space left" in user.notice()
        assert f"{saved:,}" in user.notice()

    user.click("Stop")

    user.until(lambda: user.studio.training.session.job.done)
    assert user.studio.training.run.checkpoint().steps == 2 * STEPS


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_an_absent_device_is_mentioned_and_the_one_in_use_is_shown(open_window, write_pack):
    user = open_window(write_pack(training=FEW_WORLDS | {"training": {"device": "cuda"}}))

    user.click("Step")

    assert "runs on the CPU" in user.notice()
    user.press(Qt.Key.Key_1)
    assert user.button("Device").text() == "CPU"


def test_tensorboard_can_be_switched_on_for_the_open_run(open_window, write_pack, runs):
    pytest.importorskip("tensorboard")
    user = open_window(write_pack(training=FEW_WORLDS))
    user.train_for(STEPS)

    user.in_menu("Learner and seed", lambda popover: user.qtbot.keyClick(popover.tensorboard, Qt.Key.Key_Space))
    user.until(lambda: user.studio.training.snapshot)
    user.train_for(STEPS)

    assert b"survival" in next((runs / "pack-1" / "tensorboard").iterdir()).read_bytes()


def test_the_curriculum_says_what_holds_it_back_and_can_be_held_and_forced(open_window, write_pack):
    user = open_window(write_pack(training=FEW_WORLDS | {"curriculum": {"stages": STAGES}}))
    panel = user.panel(CurriculumPanel)
    conditions = panel.conditions

    user.train_for(STEPS)
    user.until(lambda: conditions.advance.labels[0].text() == "steps 2,048 > 3,000")
    assert "must be above 3,000" in conditions.status_label.text()
    assert user.studio.live_preview.playback.difficulty == 0.5
    assert user.panel(EndingsPanel).caption.text() == "In training, now at stage 1 of 2 (difficulty 0.5)"
    assert user.panel(CurvesPanel).chart().legend_note == "in training, now at stage 1 of 2 (difficulty 0.5)"

    user.click("Hold")
    user.train_for(STEPS)
    assert "held" in conditions.status_label.text()
    assert user.button("Hold").isChecked()
    assert user.studio.training.snapshot.active_stage.stage == 1

    user.click("Short <b>&")
    user.until(
        lambda: user.studio.live_preview.playback.universe.lifespan == 12 and user.panel(CurvesPanel).plot.chart.marks
    )
    assert [(mark.kind, mark.step) for mark in user.panel(CurvesPanel).plot.chart.marks] == [("stage", 2 * STEPS)]
    user.until(lambda: Run.open(user.studio.training.run).checkpoint().summary.next_version_and_stage[1] == 2)


def test_a_curriculum_can_be_added_and_undone(open_window):
    user = open_window("village")
    user.replace_text("training.yaml", "336", "300")
    user.press(Qt.Key.Key_2)

    user.click("Add one")
    user.until(lambda: user.buttons("Full needs"))
    user.click("Switch theme")
    user.press(Qt.Key.Key_1)
    editor = user.panel(TextPanel).editor

    assert "type: adversarial" in editor.content
    assert "300  # two weeks" in editor.content
    user.qtbot.keyClick(editor, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert "adversarial" not in user.studio.workspace.document.content("training.yaml")
