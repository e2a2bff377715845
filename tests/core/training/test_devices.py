import pytest
import torch

from worldloom import WorldloomError
from worldloom.training import Trainer, devices
from worldloom.training.loop import Loop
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
    monkeypatch.setattr(devices, "available_devices", lambda: present)
    monkeypatch.setattr(devices, "_multiply_on", lambda device: None)

    device, notices = devices.choose_device(wanted)

    assert (device.type, bool(notices)) == (chosen, noticed)


def test_a_pack_that_asks_for_an_absent_device_trains_and_says_so_once(tmp_path, write_pack, monkeypatch):
    monkeypatch.setattr(devices, "available_devices", lambda: ("cpu",))
    with Trainer.start(load(write_pack(training={"training": {"device": "cuda"}})), tmp_path / "run") as trainer:
        next(trainer)

        assert trainer.progress.device == "cpu"
        assert "runs on the CPU" in trainer.take_notices()[0]
        assert trainer.take_notices() == []


def test_running_out_of_memory_gives_advice_and_leaves_the_run_usable(tmp_path, write_pack, monkeypatch):
    def exhaust(loop):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    with Trainer.start(load(write_pack()), tmp_path / "run") as trainer, monkeypatch.context() as patch:
        patch.setattr(Loop, "advance", exhaust)
        with pytest.raises(WorldloomError, match="lower num_agents"):
            next(trainer)

    with Trainer.resume(trainer.run) as resumed:
        next(resumed)
        assert resumed.progress.steps > 0
