import numpy as np
from PySide6.QtCore import Qt

import toy_environments  # noqa: F401
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.play.action_pad import KeyButton

Key = Qt.Key


def play(user):
    user.press(Key.Key_1)
    user.click("Play", within=user.panel(EditorsPanel))
    return user.panel(EditorsPanel).editor


def type_keys(user, *keys):
    for key in keys:
        user.press(key, Qt.KeyboardModifier.NoModifier)


def test_the_agent_is_driven_through_an_edit_to_its_death_and_again(open_window, write_pack, qtbot):
    nap = {"name": "NAP", "type": "passive", "costs": {}, "effects": {"energy": 0.125}}
    grid = {"type": "grid", "grid": {"map": "@#.\n...\n...\n"}}
    user = open_window(write_pack(substrate=grid, global_actions={"custom_actions": [nap]}))
    tab = play(user)

    type_keys(user, Key.Key_Right)
    assert (tab.status.text(), tab.game.scene.step) == ("RIGHT is blocked by a wall.", 0)
    user.click("INTERACT")
    assert tab.status.text() == "There is nothing here to use."
    type_keys(user, Key.Key_Down, Key.Key_Right, Key.Key_W, Key.Key_1)
    scene = tab.view.frame.scene
    assert (scene.position, scene.action, scene.gauges[0].value) == ((1, 1), "NAP", 1 - 4 / 16 + 0.125)
    assert (tab.return_label.text(), tab.terms.bars[0].description) == ("Return +4", "Main reward: +1, +4")

    user.replace_text("bars.yaml", "0.0625", "0.5")
    user.until(
        lambda: tab.game.universe is user.studio.workspace.checker.universe and "Click the world" in tab.status.text()
    )
    qtbot.mouseClick(tab.view, Qt.MouseButton.LeftButton)
    type_keys(user, Key.Key_W, Key.Key_W, Key.Key_W)
    assert tab.status.text() == "Ended after 6 steps: energy ran out. Press R to play again."
    type_keys(user, Key.Key_R)
    assert (tab.view.frame.scene.step, tab.return_label.text()) == (0, "Return 0")

    user.press(Key.Key_P)
    assert user.panel(EditorsPanel).editor.title == "Map"


def test_several_choices_are_selected_with_buttons_or_held_with_keys(open_window, qtbot):
    user = open_window("gym:toy/Locks-v0")
    tab = play(user)
    user.until(lambda: tab.game)
    allowed, masked = (int(pick(tab.game.action_mask[2:7])) for pick in (np.argmax, np.argmin))
    dial = user.window.findChildren(KeyButton)[3:8]

    qtbot.mouseClick(dial[masked], Qt.MouseButton.LeftButton)
    type_keys(user, Key.Key_Space)
    assert (tab.status.text(), tab.game.scene.step) == (f"action[1]={masked} cannot be played now.", 0)
    qtbot.mouseClick(dial[allowed], Qt.MouseButton.LeftButton)
    assert [button.isChecked() for button in dial] == [option == allowed for option in range(5)]
    assert tab.pad.action_for("0", {"2", "0"}).tolist() == [1, allowed, 2]
    type_keys(user, Key.Key_2)
    assert tab.view.frame.scene.action == f"action[0]=1, action[1]={allowed}, action[2]=0"


def test_the_keys_follow_the_pack_that_is_opened(open_window):
    user = open_window("tesseract")
    tab = play(user)
    user.choose("Axes shown", "d2 and d3")
    type_keys(user, Key.Key_Left)
    assert tab.view.frame.scene.action == "D2_NEG"

    user.window.commands.files.try_open("economy")
    type_keys(user, Key.Key_1)
    assert tab.view.frame.scene.action == "USE_Work"

    user.window.commands.files.try_open("gym:CartPole-v1")
    type_keys(user, *[Key.Key_Left] * 15)
    assert "lost the pole" in tab.status.text()

    user.window.commands.files.try_open("gym:Pendulum-v1")
    type_keys(user, Key.Key_Left)
    assert tab.view.frame.scene.action == "TORQUE -2.00"
    tab.pad.sliders[0].setFocus()
    type_keys(user, Key.Key_End, Key.Key_Space)
    assert tab.view.frame.scene.action == "TORQUE +2.00"
