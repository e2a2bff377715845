import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from worldloom import train
from worldloom.runs.storage.lock import is_locked
from worldloom_studio.models.sweeps import model
from worldloom_studio.ui.shell.about import AboutDialog
from worldloom_studio.ui.sweeps import SweepDialog


def test_a_sweep_is_planned_run_and_opened(open_window, qtbot):
    user = open_window("village")
    user.window.commands.sweep.trigger()
    tool = user.window.findChild(SweepDialog)
    form = tool.form
    user.click("Vary a value")
    qtbot.keyClicks(form.setting_popup.search, "energy base_depletion")
    qtbot.keyClick(form.setting_popup, Qt.Key.Key_Return)
    (axis,) = form.axes
    assert len(axis.values.text().split(",")) == 3
    qtbot.keyClicks(axis.values, "0.01,-4")
    form.seeds.setValue(2)
    user.choose("Budget in", "steps")
    form.budget.setValue(20_000)
    assert tool.validation_label.text() == "4 runs of village"

    user.click("Start", tool)
    user.until(lambda: "base_depletion must be at least 0" in tool.validation_label.text())
    axis.values.selectAll()
    qtbot.keyClicks(axis.values, "0.1,0.01")
    user.click("Start", tool)
    user.until(lambda: tool.model.snapshot)
    user.click("Stop", tool)
    user.click("Continue", tool)
    qtbot.waitUntil(lambda: tool.status.text().startswith("Done"), timeout=120_000)

    assert tool.model.snapshot.sweep.spec.device == "cpu"
    table = tool.table
    assert [table.topLevelItem(row).text(1) for row in range(2)] == ["0.01", "0.1"]
    assert [len(line.curves) for line in tool.chart.plot.chart.lines] == [2, 2]
    table.setCurrentIndex(table.model().index(1, 4))
    qtbot.keyClick(table, Qt.Key.Key_Return)
    assert user.studio.training.run.name == "village-1-seed-1"


@pytest.mark.skipif(os.name == "nt", reason="Windows moves no folder that is in use")
def test_a_sweep_of_a_run_keeps_its_settings_and_is_followed_when_moved(
    open_window, write_pack, tmp_path, qtbot, monkeypatch
):
    def moved_on_the_brink(folder):
        if (is_running := is_locked(folder)) and not moved.exists():
            folder.rename(moved)
        return is_running

    moved = tmp_path / "moved"
    monkeypatch.setattr(model, "is_locked", moved_on_the_brink)
    changes = ["training.population.num_agents=2", "brain.optimizer.learning_rate=0.007"]
    first = train(write_pack(), tmp_path / "first", algo="dqn", overrides=changes, steps=1)
    user = open_window(first.path)
    user.window.commands.sweep.trigger()
    tool = user.window.findChild(SweepDialog)
    tool.form.seeds.setValue(1)
    user.choose("Budget in", "steps")
    tool.form.budget.setValue(64)

    user.click("Start", tool)
    qtbot.waitUntil(moved.exists, timeout=60_000)
    qtbot.waitUntil(lambda: not tool.model.is_running_here, timeout=120_000)
    user.until(lambda: tool.status.text().startswith("Done"))

    sweep = tool.model.snapshot.sweep
    assert sweep.path == moved
    assert sweep.open_run(sweep.runs[0]).manifest.settings == first.manifest.settings


def test_a_device_that_this_machine_lacks_is_refused_in_the_form(open_window, monkeypatch):
    monkeypatch.setattr("worldloom.training.available_devices", lambda: ("cpu",))
    user = open_window("village")
    user.window.commands.sweep.trigger()
    tool = user.window.findChild(SweepDialog)
    assert tool.form.spec().device is None

    user.choose("Train on", "CUDA")
    user.click("Start", tool)

    user.until(lambda: "are to train on cuda" in tool.validation_label.text())
    assert tool.model.snapshot is None


def test_about_has_what_a_bug_report_needs(open_window, cli):
    user = open_window("village")
    user.window.commands.about.trigger()
    user.click("Copy for a bug report", user.window.findChild(AboutDialog))
    copied = QGuiApplication.clipboard().text()
    assert copied.startswith(cli("--version").stdout)
    assert all(word in copied for word in ("torch 2.", "CPU: ", "GPU: ", "Display: offscreen"))
