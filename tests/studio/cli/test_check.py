import json
import re
import subprocess
import sys
from functools import cache

import psutil
import pytest

from worldloom import WorldloomError
from worldloom.agents.ppo.learner import PPO
from worldloom.training import Trainer
from worldloom_studio.check import CHECK_TITLES, CheckResult, checks, process, training

WITHOUT_QT = """
import runpy, sys
sys.modules["PySide6"] = None
runpy.run_module("worldloom_studio.cli", run_name="__main__")
"""


def checked(device):
    command = [sys.executable, "-c", WITHOUT_QT, "check", "--device", device, "--json"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_every_check_passes_on_the_cpu_without_qt():
    report = checked("cpu")

    rows = {row["name"]: row for row in report["checks"]}
    assert (report["device"], report["passed"], list(rows)) == ("cpu", True, list(CHECK_TITLES))
    assert {name: row["status"] for name, row in rows.items() if row["status"] != "passed"} == {"kernel": "skipped"}
    assert [name for name in rows if not rows[name]["steps_per_second"]] == ["device", "kernel", "checkpoints"]
    assert rows["ppo"]["detail"].startswith("learned village")
    assert any("torch 2." in line for line in report["installation"])


@pytest.mark.gpu
def test_every_check_passes_on_a_gpu(gpu):
    assert [row["status"] for row in checked(gpu.type)["checks"]] == ["passed"] * len(CHECK_TITLES)


def test_an_absent_device_is_an_error_that_still_gives_the_versions(cli, monkeypatch):
    monkeypatch.setattr("worldloom.training.available_devices", lambda: ("cpu",))

    result = cli("check", "--device=cuda", status=1)

    assert "cannot use the device cuda" in result.stderr
    assert "Libraries: " in result.stdout


def test_a_failed_row_is_shown_among_the_others_and_sets_the_exit_status(cli, monkeypatch):
    def results(device, names):
        yield CheckResult("failed", "it went [wrong]\nhint: try again")
        yield from (CheckResult("passed", "fine", 1234.5) for _ in names[1:])

    monkeypatch.setattr(process, "run_checks", results)

    shown = " ".join(cli("check", "--device=cpu", status=1).stdout.split())

    assert "Arithmetic FAILED it went [wrong] hint: try again Town kernel passed 1,234 steps/s fine" in shown
    assert f"{len(CHECK_TITLES) - 1} passed, 1 failed" in shown


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(training, "INTERVAL_SECONDS", 0.2)
    monkeypatch.setattr(training, "MAX_INTERVALS", 3)


def test_a_fallback_notice_fails_its_row(tmp_path, monkeypatch, hurried):
    monkeypatch.setattr(Trainer, "take_notices", lambda trainer: ["The worlds step on the CPU."])

    assert checks.run_check("ppo", "cpu", tmp_path / "run") == CheckResult("failed", "The worlds step on the CPU.")


def test_a_learner_whose_weights_stay_the_same_fails(tmp_path, monkeypatch, hurried):
    monkeypatch.setattr(Trainer, "policy", cache(Trainer.policy))

    result = checks.run_check("recurrent", "cpu", tmp_path / "run")

    assert (result.status, result.detail.endswith("the weights did not change")) == ("failed", True)


def test_a_learner_that_updates_but_does_not_learn_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MAX_INTERVALS", 6)

    with pytest.raises(WorldloomError, match="did not learn CartPole-v1"):
        training.train_briefly(
            "cpu",
            tmp_path / "run",
            pack="gym:CartPole-v1",
            algorithm="ppo",
            overrides=["gym.lifespan=5"],
            must_learn=True,
        )


def test_an_unforeseen_error_is_one_line_that_says_where(tmp_path, monkeypatch):
    def fail(learner):
        raise RuntimeError("CUDA error: an illegal memory access\nFor debugging consider passing…")

    monkeypatch.setattr(PPO, "learn", fail)

    result = checks.run_check("checkpoints", "cpu", tmp_path)

    assert result.status == "failed"
    assert re.fullmatch(r"RuntimeError at training/\w+\.py:\d+: CUDA error: an illegal memory access", result.detail)


def test_the_checks_go_on_after_their_process_dies():
    before = set(psutil.Process().children())
    results = process.run_checks("cpu", ["device", "dqn", "device"])
    assert next(results).status == "passed"

    (child,) = set(psutil.Process().children()) - before
    child.kill()

    died, last = results
    assert (died.status, died.detail.startswith("its process ended"), last.status) == ("failed", True, "passed")
    assert set(psutil.Process().children()) <= before


def test_a_check_that_takes_too_long_is_stopped_and_those_left_without_time_fail(monkeypatch):
    monkeypatch.setattr(process, "TOTAL_TIMEOUT_SECONDS", 0.2)

    stopped, unstarted = process.run_checks("cpu", ["dqn", "device"])

    assert (stopped.status, unstarted.status) == ("failed", "failed")
    assert ("was stopped" in stopped.detail, "no time was left" in unstarted.detail) == (True, True)
