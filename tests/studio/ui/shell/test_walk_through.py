"""The walk-through of docs/tutorial.md, by clicks, drags and keys alone. It also takes that page's pictures."""

from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from editor_drivers import InspectorDriver, MapDriver
from worldloom.universe import load, read_pack
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.outline import OutlinePanel
from worldloom_studio.ui.train.reward_terms import RewardTermsPanel

Key, PLAIN = Qt.Key, Qt.KeyboardModifier.NoModifier
REDO = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def user(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)  # so that the pictures show a user's folders
    monkeypatch.delenv("WORLDLOOM_RUNS")
    user = open_window("village")
    user.window.resize(1440, 900)
    return user


@pytest.fixture
def picture(user, request):
    """Saves the window under a name if pytest was given --pictures, and otherwise does nothing."""
    folder = request.config.getoption("--pictures")

    def take(name, once=lambda: True):
        if folder:
            user.qtbot.waitUntil(once, timeout=180_000)
            user.until(lambda: user.studio.workspace.checker.is_current(user.studio.workspace.document.source))
            user.qtbot.wait(1500)  # for the plots, which are worked out in the background
            assert user.window.grab().save(str(Path(folder, f"{name}.png")))

    return take


def test_a_newcomer_builds_plays_trains_undoes_redoes_and_saves_a_universe(user, picture, tmp_path):
    studio = user.studio
    user.choose("File", "New empty")
    document = studio.workspace.document
    empty = document.source.files

    user.open_tab("Meters")
    for _ in range(2):
        user.click("Add a meter", within=user.panel(OutlinePanel))
    InspectorDriver(user).type("Base depletion, as a number", "0.015")
    picture("first-meters")

    mapper = MapDriver(user)
    for name, cell in (("Bed", (1, 1)), ("Kitchen", (6, 2)), ("Well", (2, 6))):
        mapper.carry(mapper.tab.preset_palette, name, cell)
    mapper.tool("Paint walls")
    mapper.drag((4, 0), (4, 3))
    picture("first-map")

    user.open_tab("Reward")
    user.choose("Formula", "Lowest meter")
    picture("first-reward")

    user.click("Play", within=user.panel(EditorsPanel))
    game = user.panel(EditorsPanel).editor
    user.until(lambda: game.game and game.game.universe.source is document.source)
    for key in 3 * (Key.Key_Down, Key.Key_Left, Key.Key_W, Key.Key_Up):
        user.press(key, PLAIN)
    assert game.game.scene.step >= 3
    assert 0 < game.game.scene.reward == min(gauge.value for gauge in game.game.scene.gauges) < 1
    picture("first-play")

    user.press(Key.Key_2)
    user.click("Train", within=user.panel(RewardTermsPanel))
    user.until(lambda: studio.live_preview.baseline and studio.training.snapshot and studio.training.snapshot.progress)
    user.until(
        lambda: (studio.training.snapshot.progress.mean_length or 0) > 1.3 * studio.live_preview.baseline.mean_length
    )
    picture("first-train", once=lambda: studio.training.snapshot.progress.mean_length > 450)
    user.click("Stop")

    built, steps = document.source.files, len(document.history.done)
    user.press(Key.Key_1)
    for _ in range(steps):
        user.press(Key.Key_Z)
    assert document.source.files == empty
    for _ in range(steps):
        user.press(Key.Key_Z, REDO)
    user.answers.path = tmp_path / "oasis"
    user.press(Key.Key_S)

    assert read_pack(tmp_path / "oasis").files == built
    town = load(tmp_path / "oasis")
    assert [(bar.name, bar.base_depletion) for bar in town.pack.bars.bars][2] == ("water", 0.015)
    assert [look.name for look in town.affordances] == ["Bed", "Kitchen", "Well"]
    assert town.geometry.walls == {(4, row) for row in range(4)}
    assert not user.window.isWindowModified()
