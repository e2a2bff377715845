"""A plug-in encoder in the window: chosen and sized in the Network tab, laid open in Inspect, or not installed."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

import toy_encoders
from worldloom.training import Budget, Trainer
from worldloom.universe import load
from worldloom_studio.ui.inspect.panels import BrainPanel


@pytest.fixture(autouse=True, scope="module")
def _encoders(tmp_path_factory):
    with toy_encoders.installed(tmp_path_factory.mktemp("plugin")):
        yield


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    universe = load("gym:CartPole-v1", ["brain.architecture.encoder.type=attention"])
    with Trainer.start(universe, tmp_path_factory.mktemp("runs") / "attention") as trainer:
        while not trainer.has_spent(Budget(steps=2048)):
            next(trainer)
    return trainer.run


def test_the_network_tab_chooses_an_encoder_and_sets_its_arguments(open_window, write_pack):
    user = open_window(write_pack(brain={"algorithm": "dqn"}))
    tab, document = user.open_tab("Network"), user.studio.workspace.document

    def shapes():
        return {key: layer.shape for key, layer in tab.diagram.diagram.layers.items()} if tab.diagram.diagram else {}

    user.choose("Encoder", "Encoder: Sized")
    user.until(lambda: shapes().get("encoder") == (4,))
    field = next(each for each in tab.findChildren(QWidget) if each.accessibleName() == "Encoder: Sized: Width")
    user.qtbot.mouseClick(field, Qt.MouseButton.LeftButton)
    user.press(Qt.Key.Key_A)
    user.qtbot.keyClicks(user.window.focusWidget(), "9\r")
    user.until(lambda: shapes()["encoder"] == (9,))

    user.click("Add a layer to Shared layers")
    user.until(lambda: "layers.1" in shapes())
    assert load(document.source).brain.architecture.type == "dueling"
    user.choose("Encoder", "Built-in")
    user.until(lambda: "encoder" not in shapes())
    assert "layers.1" in shapes()


def test_inspect_opens_the_layers_inside(open_window, run):
    user = open_window(run.path)
    user.press(Qt.Key.Key_3)
    user.until(lambda: user.studio.inspection.inspected)
    diagram = (panel := user.panel(BrainPanel)).view.diagram
    user.until(lambda: diagram.slots)

    user.qtbot.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=diagram.slots["encoder"].centers[0].toPoint())
    user.until(lambda: panel.view.heat_map.matrix)
    assert panel.view.model.layer == "encoder.module.scale"
    panel.show_view("Activations")
    user.until(lambda: panel.view.activity and panel.view.unit_grid.values is not None)
    assert panel.view.activity.hidden.name == "Encoder: block.self_attn"
    assert panel.view.unit_grid.values.shape == (16, 4)


def test_without_the_plugin_a_run_shows_its_curves(open_window, run):
    with toy_encoders.uninstalled():
        user = open_window(run.path)
        user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.metric("loss"))
        assert "install the package toy-encoders" in user.notice()
