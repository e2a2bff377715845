import pytest
from PySide6.QtCore import QPoint, Qt

from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.train.curves import CurvesPanel

Key = Qt.Key


def tick(user, name):
    def click(popover):
        user.qtbot.mouseClick(getattr(popover, name), Qt.MouseButton.LeftButton, pos=QPoint(8, 8))

    user.in_menu("Learner and seed", click)


@pytest.mark.usefixtures("planner")
def test_the_teachers_switch_begins_a_taught_run_whose_offsets_are_no_edit(open_window, write_pack):
    user = open_window(write_pack())
    user.train_for(256)
    untaught = user.studio.training.run

    tick(user, "teacher")
    user.press(Key.Key_R)
    user.until(lambda: "Imitating" in user.window.top_bar.state.text())

    assert (untaught.manifest.method, user.studio.training.run.manifest.method) == ("PPO", "PPO + teacher")
    assert user.studio.training.run.manifest.added_offsets
    assert user.studio.training.pending_edits is None
    tabs = user.panel(CurvesPanel).tabs
    user.until(lambda: [tabs.tabText(index) for index in range(tabs.count())] == ["Survival", "Return", "Agreement"])
    assert not user.studio.workspace.document.unsaved_files


def test_an_episode_played_by_keyboard_becomes_a_demonstration(open_window, write_pack, cli, tmp_path):
    user = open_window(pack := write_pack(substrate={"type": "grid", "grid": {"map": "@..\n...\n...\n"}}))
    offered = []
    user.in_menu("Learner and seed", lambda popover: offered.append(popover.demonstrations.isEnabled()))
    assert offered == [False]

    user.press(Key.Key_1)
    user.click("Play", within=user.panel(EditorsPanel))
    for key in (Key.Key_Down, Key.Key_Right, Key.Key_Space):
        user.press(key, Qt.KeyboardModifier.NoModifier)
    user.click("Keep as demonstration")
    assert "Kept 3 steps" in user.notice()

    tick(user, "demonstrations")
    user.train_for(256)
    assert user.studio.training.run.manifest.method == "PPO + demonstrations"

    told = cli(
        "train",
        pack,
        "--demonstrations",
        user.studio.training.demonstrations_dir,
        "--steps",
        1,
        "--out",
        tmp_path / "r",
    )
    assert "PPO + demonstrations" in told.output
