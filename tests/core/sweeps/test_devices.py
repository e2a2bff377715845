"""All runs of a sweep train on one kind of device. The GPUs here are pretended."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest
import torch

from worldloom import WorldloomError
from worldloom.runs import Run
from worldloom.sweeps import Sweep, SweepSpec, local_executor, ray_executor, run_sweep
from worldloom.sweeps.trials import Trial, TrialResult, run_trial
from worldloom.universe import load

NO_KERNEL = "The worlds step on the CPU, and only learning is on cuda: the `cuda` extra is not installed"


@pytest.fixture
def machine(monkeypatch):
    def become(kind):
        devices = ("cpu",) if kind == "no gpu" else ("cpu", "cuda")
        for module in ("worldloom.training", "worldloom.training.devices.selection"):
            monkeypatch.setattr(f"{module}.available_devices", lambda: devices)
        notice = NO_KERNEL if kind == "no kernel" else None
        monkeypatch.setattr("worldloom.training.envs.cuda_support.cpu_fallback_notice", lambda universe, device: notice)

    return become


def village(device="auto"):
    return load("village", [f"training.training.device={device}", "training.population.num_agents=4"])


def trial_on(device):
    plan = SweepSpec(device=device, steps=8, scored_episodes=1)
    return Trial(spec=plan, pack=village().source, values=(), seed=0, number=1)


@pytest.mark.parametrize(
    ("kind", "named", "asked", "settled"),
    [
        ("gpu", "auto", None, "cpu"),
        ("gpu", "cuda", None, "cuda"),
        ("gpu", "cuda", "cpu", "cpu"),
        ("gpu", "cpu", "cuda", "cuda"),
        ("no gpu", "cuda", None, "cpu"),
        ("no gpu", "auto", "auto", "cpu"),
        ("no kernel", "cuda", None, "cpu"),
    ],
)
def test_the_device_is_settled_when_a_sweep_is_planned(tmp_path, machine, kind, named, asked, settled):
    machine(kind)

    sweep = Sweep.create(tmp_path / "sweep", village(named), SweepSpec(device=asked))

    assert json.loads((sweep.path / "sweep.json").read_text())["plan"]["device"] == settled


def test_the_same_command_on_another_machine_keeps_the_device(tmp_path, machine):
    machine("no gpu")
    Sweep.create(tmp_path / "sweep", village("cuda"), SweepSpec())
    machine("gpu")

    assert Sweep.create(tmp_path / "sweep", village("cuda"), SweepSpec()).spec.device == "cpu"
    with pytest.raises(WorldloomError, match="holds another sweep"):
        Sweep.create(tmp_path / "sweep", village("cuda"), SweepSpec(device="cuda"))


@pytest.mark.parametrize(("kind", "reason"), [("no gpu", "finds no such GPU"), ("no kernel", "extra is not installed")])
def test_a_machine_that_lacks_the_device_neither_plans_nor_resumes_nor_works(tmp_path, machine, kind, reason):
    machine(kind)
    with pytest.raises(WorldloomError, match=reason):
        Sweep.create(tmp_path / "sweep", village(), SweepSpec(device="cuda"))
    assert reason in run_trial(trial_on("cuda"), tmp_path / "run", lambda: False).error
    assert not list(tmp_path.iterdir())

    sweep = Sweep.create(tmp_path / "sweep", village(), SweepSpec(device="cuda"), for_cluster=True)
    with pytest.raises(WorldloomError, match=reason):
        list(run_sweep(sweep.path))
    assert Sweep.open(sweep.path) == sweep


def test_a_worker_that_has_a_gpu_leaves_it_alone_in_a_sweep_on_the_cpu(tmp_path, machine):
    machine("gpu")

    assert run_trial(trial_on("cpu"), tmp_path / "run", lambda: False).score is not None
    assert Run.open(tmp_path / "run").manifest.device == "cpu"


def test_the_device_cannot_vary(tmp_path):
    with pytest.raises(WorldloomError, match="share one kind of device"):
        Sweep.create(tmp_path / "sweep", village(), SweepSpec(vary=("training.training.device=cpu,cuda",)))


def test_a_sweep_that_was_stored_without_a_device_gets_one_and_goes_on(tmp_path):
    file = Sweep.create(tmp_path / "sweep", village(), SweepSpec(steps=8, scored_episodes=1)).path / "sweep.json"
    state = json.loads(file.read_text())
    del state["plan"]["device"]
    file.write_text(json.dumps(state))

    list(run_sweep(file.parent, workers=1))

    sweep = Sweep.open(file)
    assert (sweep.spec.device, sweep.is_finished, sweep.runs[0].error) == ("cpu", True, "")


@pytest.mark.parametrize(
    ("visible", "gibibytes", "workers", "placed"),
    [
        (None, [80], None, "0000"),
        (None, [80, 80], 3, "001"),
        (None, [80, 7], None, "000011"),
        ("5,2", [2, 2], None, "25"),
        (None, [2], 3, "000"),
    ],
)
def test_local_workers_are_bounded_by_the_gpus_and_spread_over_them(
    tmp_path, monkeypatch, visible, gibibytes, workers, placed
):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    cards = [SimpleNamespace(total_memory=size * 2**30) for size in gibibytes]
    monkeypatch.setattr(torch.cuda, "device_count", cards.__len__)
    monkeypatch.setattr(torch.cuda, "get_device_properties", cards.__getitem__)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda process: range(64), raising=False)
    monkeypatch.setattr(psutil, "cpu_count", lambda: 64)
    monkeypatch.setattr(local_executor, "ChildProcess", start := Mock())
    all_are_busy = Barrier(len(placed), timeout=30)
    monkeypatch.setattr(
        local_executor._WorkerProcess, "run", lambda worker, trial, folder: TrialResult(all_are_busy.wait())
    )

    executor = local_executor.LocalExecutor(workers, "cuda")
    with ThreadPoolExecutor(executor.max_workers) as threads:
        list(threads.map(executor.run, [trial_on("cuda")] * executor.max_workers, [tmp_path] * executor.max_workers))

    assert (
        "".join(sorted(call.kwargs["environment"]["CUDA_VISIBLE_DEVICES"] for call in start.call_args_list)) == placed
    )


def pretend_cluster(monkeypatch, **resources):
    ray = Mock(**{"cluster_resources.return_value": resources})
    monkeypatch.setattr(ray_executor, "_connect", lambda address, size: ray)
    return ray


@pytest.mark.parametrize(
    ("device", "workers", "size", "share"),
    [("cpu", None, 64, 0), ("cuda", None, 8, 0.25), ("cuda", 2, 2, 1), ("cuda", 12, 12, 0.1666)],
)
def test_a_ray_task_reserves_its_share_of_the_gpus(monkeypatch, device, workers, size, share):
    ray = pretend_cluster(monkeypatch, CPU=64.0, GPU=2.0)

    assert ray_executor.RayExecutor("local", workers, device).max_workers == size
    assert ray.remote.call_args.kwargs["num_gpus"] == share


def test_a_cluster_without_a_gpu_is_refused_rather_than_waited_for(monkeypatch):
    ray = pretend_cluster(monkeypatch, CPU=64.0)

    with pytest.raises(WorldloomError, match="has no GPU"):
        ray_executor.RayExecutor("local", None, "cuda")
    ray.shutdown.assert_called_once()
