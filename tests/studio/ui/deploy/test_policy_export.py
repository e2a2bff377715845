import psutil
import pytest
import torch
from PySide6.QtCore import Qt

import worldloom
from worldloom_studio.models.benchmark import model
from worldloom_studio.models.benchmark.measurement import PERCENT_OF_TRAINING, Measurement
from worldloom_studio.models.benchmark.process import BenchmarkResult
from worldloom_studio.ui.benchmark.dialog import BenchmarkDialog


def open_tool(user):
    user.press(Qt.Key.Key_K)
    user.qtbot.keyClicks(user.window.command_palette.query, "Benchmark")
    user.qtbot.keyClick(user.window.command_palette.query, Qt.Key.Key_Return)
    tool = user.window.findChild(BenchmarkDialog)
    assert tool.isVisible()
    assert not tool.isModal()
    return tool


def lines_under(tool, name):
    parent = tool.list.rows[name]
    return [[parent.child(row).text(column) for column in range(4)] for row in range(parent.childCount())]


def benchmark_processes():
    return [child for child in psutil.Process().children() if "worldloom_studio.bench" in str(child.cmdline())]


def test_the_file_menu_exports_the_open_runs_policy_or_says_why_not(open_window, trained, tmp_path):
    run = trained("recurrent")
    user = open_window(run.path)
    user.until(user.window.commands.deploy.export_policy[0].isEnabled)

    user.answers.path = tmp_path / "policy.safetensors"
    user.choose("File", "Export the policy as safetensors")
    user.until(lambda: "is saved as" in user.notice())
    exported, newest = (worldloom.load_policy(source).network.state_dict() for source in (user.answers.path, run))
    torch.testing.assert_close(exported, newest)

    user.answers.path = tmp_path / "policy.c"
    user.choose("File", "Export the policy as C")
    user.until(lambda: "recurrent" in user.notice() and user.studio.workspace.notice.is_error)
    assert not user.answers.path.exists()


def test_the_file_menu_exports_onnx_from_another_process(open_window, trained, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    user = open_window(trained("recurrent").path)
    user.until(user.window.commands.deploy.export_policy[0].isEnabled)

    user.answers.path = tmp_path / "policy.onnx"
    user.choose("File", "Export the policy as ONNX")
    user.until(lambda: "onnxruntime acts as torch does" in user.notice())

    assert "memory" in [entry.name for entry in onnxruntime.InferenceSession(user.answers.path).get_inputs()]


def test_the_tool_measures_the_unsaved_text_and_lists_each_figure_against_its_target(open_window, monkeypatch):
    measured = {}

    def measure(name, pack, **environment):
        measured[name] = worldloom.make(pack).unwrapped.universe.hash
        yield {
            "profile": BenchmarkResult(
                (Measurement("learning", 70, PERCENT_OF_TRAINING), Measurement("searching", 30, PERCENT_OF_TRAINING))
            ),
            "decision": BenchmarkResult(
                (Measurement("C", 0.5, "ms", at_most=1), Measurement("torch", 2, "ms", at_most=1))
            ),
            "simulation": BenchmarkResult(skipped="it is for towns"),
        }[name]

    monkeypatch.setattr(model, "measure", measure)
    user = open_window("village")
    user.studio.workspace.document.apply_override("bars.bars.energy.initial=0.5")
    tool = open_tool(user)
    assert "searching" not in tool.bars.phases
    tool.list.setCurrentItem(tool.list.rows["validate"])
    user.qtbot.keyClick(tool.list, Qt.Key.Key_Space)

    user.click("Run", within=tool)
    user.until(lambda: "1 of 2 targets met" in tool.status.text())

    assert measured == dict.fromkeys(["profile", "decision", "simulation"], user.studio.workspace.checker.universe.hash)
    assert tool.bars.percents == {"learning": 70, "searching": 30}
    assert tool.bars.phases[1:3] == ["acting", "searching"]
    assert lines_under(tool, "decision") == [
        ["C", "0.5 ms", "at most 1", "met"],
        ["torch", "2 ms", "at most 1", "missed"],
    ]
    assert lines_under(tool, "simulation")[0][0] == "Skipped: it is for towns"
    user.studio.workspace.document.undo()
    user.until(lambda: "as it stands now" in tool.warning_label.text())


def test_cancelling_or_closing_leaves_no_process(open_window):
    user = open_window("village")
    tool = open_tool(user)

    for end in (lambda: user.click("Cancel", within=tool), tool.close, user.studio.close):
        tool.show()
        user.click("Run", within=tool)
        user.until(benchmark_processes)
        end()
        user.until(lambda: not user.studio.benchmarks.is_running)

        assert not benchmark_processes()
        assert user.studio.benchmarks.status == "Cancelled"
