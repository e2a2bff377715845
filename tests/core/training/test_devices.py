import pytest
import torch

from worldloom import WorldloomError
from worldloom.training import Trainer
from worldloom.training.devices import selection
from worldloom.training.loop import TrainingLoop
from worldloom.training.run_config import configure_run
from worldloom.universe import load


@pytest.mark.parametrize(
    ("present", "wanted", "chosen", "noticed"),
    [
        (("cpu",), "auto", "cpu", False),
        (("cpu", "cuda"), "auto", "cuda", False),
        (("cpu", "cuda"), "cpu", "cpu", False),
        (("cpu", "mps"), "mps", "mps", False),
        (("cpu", "mps"), "cuda", "cpu", True),
    ],
)
def test_the_device_is_the_one_asked_for_or_the_cpu_with_a_notice(monkeypatch, present, wanted, chosen, noticed):
    monkeypatch.setattr(selection, "available_devices", lambda: present)
    monkeypatch.setattr(selection, "_test_matmul", lambda device: None)

    device, notices = selection.choose_device(wanted)

    assert (device.type, bool(notices)) == (chosen, noticed)


def test_a_pack_that_asks_for_an_absent_device_trains_and_says_so_once(tmp_path, write_pack, monkeypatch):
    monkeypatch.setattr(selection, "available_devices", lambda: ("cpu",))
    with Trainer.start(load(write_pack(training={"training": {"device": "cuda"}})), tmp_path / "run") as trainer:
        next(trainer)

        assert trainer.progress.device == "cpu"
        assert "runs on the CPU" in trainer.take_notices()[0]
        assert trainer.take_notices() == []


def test_running_out_of_memory_gives_advice_and_leaves_the_run_usable(tmp_path, write_pack, monkeypatch):
    def exhaust(loop):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    with Trainer.start(load(write_pack()), tmp_path / "run") as trainer, monkeypatch.context() as patch:
        patch.setattr(TrainingLoop, "advance", exhaust)
        with pytest.raises(WorldloomError, match="lower num_agents"):
            next(trainer)

    with Trainer.resume(trainer.run) as resumed:
        next(resumed)
        assert resumed.progress.steps > 0


def test_holding_the_stage_after_a_failed_step_does_not_save_that_step(tmp_path, write_pack, monkeypatch):
    with Trainer.start(load(write_pack()), tmp_path / "run") as trainer:
        next(trainer)
        monkeypatch.setattr(TrainingLoop, "advance", lambda loop: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            next(trainer)
        trainer.hold_stage()

    assert [checkpoint.steps for checkpoint in trainer.run.checkpoints()] == [0]


@pytest.fixture
def with_a_gpu(monkeypatch):
    monkeypatch.setattr(selection, "available_devices", lambda: ("cpu", "cuda"))
    monkeypatch.setattr(selection, "_test_matmul", lambda device: None)
    monkeypatch.setattr("worldloom.training.run_config.can_step_on", lambda universe, device: False)


ONE_WORLD = "training.population.num_agents=1"


@pytest.mark.parametrize(
    ("pack", "overrides", "reason"),
    [
        ("village", [], None),
        ("connect4", [], None),
        ("gomoku", ["brain.algorithm=muzero"], None),
        ("village", [ONE_WORLD], "one world and a small network"),
        ("village", [ONE_WORLD, "brain.architecture={feedforward: {hidden_layers: [2048, 2048]}}"], None),
        ("gym:CartPole-v1", ["brain.algorithm=muzero"], "its search would wait"),
    ],
)
def test_auto_takes_the_gpu_only_where_it_should_be_faster_and_says_why_not(with_a_gpu, pack, overrides, reason):
    plan = configure_run(load(pack, overrides), None)

    assert plan.setup.device.type == ("cpu" if reason else "cuda")
    assert [reason in notice for notice in plan.notices] == ([True] if reason else [])
    assert configure_run(load(pack, overrides), None, device="cuda").setup.device.type == "cuda"


@pytest.mark.parametrize("wanted", ["auto", "cuda"])
def test_a_gpu_that_cannot_compute_is_passed_over_with_its_error(with_a_gpu, monkeypatch, wanted):
    def fail(device):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider")

    monkeypatch.setattr(selection, "_test_matmul", fail)

    device, (notice,) = selection.choose_device(wanted)

    assert device.type == "cpu"
    assert "cannot compute on it (CUDA error: no kernel image is available), so this runs on the CPU" in notice
