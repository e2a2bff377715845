import json
import os
import runpy
import shutil
import signal
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer.main
from worldloom_launcher.checks import KERNEL_COMPILER
from worldloom_launcher.commands import COMMANDS, extras_for_tests

from worldloom_studio.cli import app

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


def test_an_old_python_is_told_so(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 10, 13))
        with pytest.raises(SystemExit, match=r"needs Python 3\.11 or later"):
            runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "launch.py"), run_name="__main__")


def test_even_on_the_first_start_worldloom_has_the_arguments_folder_output_and_status(checkout):
    result = checkout.launch("validate", "../a pack", "--json", FAIL="worldloom", status=7)

    assert checkout.calls("worldloom") == [["validate", "../a pack", "--json"]]
    assert json.loads(result.stdout) == {"cwd": str(checkout.cwd)}
    assert "Collecting libraries" in result.stderr


def test_no_arguments_open_the_starter(checkout):
    checkout.launch(QT_QPA_PLATFORM="offscreen")

    assert checkout.calls("worldloom") == [["village"]]


@linux_only
def test_without_a_display_the_starter_is_trained_in_a_free_folder_and_filmed(checkout):
    (checkout.cwd / "runs" / "village-1").mkdir(parents=True)

    result = checkout.launch()

    assert checkout.calls("worldloom") == [
        ["train", "village", "--out", "runs/village-2", "--seconds", "15"],
        ["export", "runs/village-2", "--video", "runs/village-2/village.mp4"],
    ]
    assert "no display" in result.stderr
    assert str(checkout.cwd / "runs/village-2/village.mp4") in result.stderr


@linux_only
def test_failed_training_is_not_filmed(checkout):
    checkout.launch(FAIL="worldloom", status=7)

    assert [arguments[0] for arguments in checkout.calls("worldloom")] == ["train"]


@pytest.mark.parametrize("send", ["kill", "killpg"])
@pytest.mark.parametrize(("command", "program", "status"), [("train", "worldloom", 0), ("test", "mypy", 130)])
def test_ctrl_c_reaches_the_command_and_is_waited_for(checkout, send, command, program, status):
    launcher = checkout.start_and_hold(program, command)

    getattr(os, send)(launcher.pid, signal.SIGINT)

    assert launcher.wait(60) == status
    assert checkout.calls("saved") == [[program]]


def test_the_module_that_compiles_the_kernels_is_where_the_launcher_looks():
    assert find_spec(KERNEL_COMPILER)


def test_the_tests_wait_for_the_kernels_and_do_not_start_after_ctrl_c(checkout):
    compiler = checkout.cwd.joinpath(*KERNEL_COMPILER.split(".")).with_suffix(".py")
    compiler.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("stand_in.py"), compiler)
    launcher = checkout.start_and_hold(compiler.stem, "test")

    os.killpg(launcher.pid, signal.SIGINT)

    assert launcher.wait(60) == 130
    assert checkout.calls("saved") == [[compiler.stem]]
    assert checkout.calls("pytest") == []


def test_the_tests_do_not_wait_for_the_static_checks_whose_findings_come_last(checkout):
    launcher = checkout.start_and_hold("mypy", "test", "--quick")
    deadline = time.monotonic() + 60
    while not checkout.calls("pytest"):
        assert time.monotonic() < deadline
        time.sleep(0.01)

    checkout.release()

    output, progress = launcher.communicate(timeout=60)
    assert (launcher.returncode, checkout.calls("pytest")[0][-1]) == (0, "--quick")
    assert output == "What mypy found\n"
    assert progress.index("==> pytest") < progress.index("==> mypy")


def test_every_check_runs_although_one_fails(checkout):
    result = checkout.launch("test", "-k", "ppo", FAIL="mypy", status=1)

    assert sorted(checkout.calls("ruff")) == [["check"], ["format", "--check"]]
    assert checkout.calls("lint-imports") == [[]]
    ((folder, parallel, *_, flag, word),) = checkout.calls("pytest")
    assert (folder, parallel, flag, word) == (str(checkout.folder / "tests"), "--numprocesses=auto", "-k", "ppo")
    assert result.stderr.endswith("Failed: mypy\n")


@pytest.mark.parametrize(
    ("system", "machine", "has_cuda"),
    [
        ("linux", "x86_64", True),
        ("linux", "aarch64", True),
        ("linux", "ppc64le", False),
        ("darwin", "arm64", False),
        ("win32", "AMD64", False),
    ],
)
def test_the_tests_get_the_cuda_extra_on_linux_even_without_a_gpu(system, machine, has_cuda):
    assert ("cuda" in extras_for_tests(system, machine)) == has_cuda


def test_a_named_test_is_run_alone(checkout):
    (checkout.folder / "tests").mkdir()
    (checkout.folder / "tests" / "test_a.py").touch()

    checkout.launch("test", "../my checkout/tests/test_a.py::test_b")

    assert checkout.calls("pytest") == [["../my checkout/tests/test_a.py::test_b"]]


def test_the_launcher_knows_every_command_from_a_pack():
    assert set(typer.main.get_command(app).commands) == {*COMMANDS, "open"}
