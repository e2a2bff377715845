import csv
import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import worldloom
from worldloom.runs import Run
from worldloom.runs.storage.lock import is_locked
from worldloom.sweeps import Sweep

RATE = "brain.optimizer.learning_rate"
POLE, SMALL = "gym:CartPole-v1", ("training.population.num_agents=16", "brain.optimizer.type=sgd")
QUICK = ("--scored-episodes=8", "--workers=1", "--json")


@pytest.fixture
def start():
    """Start a sweep in a process of its own."""
    started = []

    def sweep(*arguments):
        command = [sys.executable, "-m", "worldloom_studio.cli", "sweep", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield sweep
    for process in started:
        process.terminate()
        process.communicate()


def awaited(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def trainer_under(process, checkpoint="?????"):
    """The descendant that has a run open, and that run."""
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            for file in child.open_files():
                if file.path.endswith("metrics.sqlite") and list(
                    Path(file.path).parent.glob(f"checkpoints/{checkpoint}")
                ):
                    return child, Path(file.path).parent
    return None


def weights(run):
    return [tensor.tolist() for tensor in worldloom.load_policy(run).state()["weights"].values()]


def test_a_grid_gives_ordinary_runs_a_table_and_curves(cli, tmp_path):
    command = ("sweep", "village", f"--vary={RATE}=1e-3,1e9", "--seeds=2", "--steps=4096", "--out", tmp_path / "s")
    result = cli(*command, *(f"--set={each}" for each in SMALL), *QUICK, status=1)
    report = json.loads(result.stdout)
    sound, wild = report["settings"]
    assert (len(report["runs"]), report["finished"], sound["values"]) == (4, True, {RATE: "1e-3"})
    assert all("diverged" in member["error"] for member in wild["members"])
    assert "return ± 95%" in result.stderr

    second = sound["members"][1]
    alone = worldloom.train("village", tmp_path / "alone", steps=4096, seed=1, overrides=[*SMALL, f"{RATE}=1e-3"])
    assert weights(second["run"]) == weights(alone)
    assert json.loads(cli("eval", second["run"], "--episodes=8", "--json").stdout)["mean_return"] == second["score"]

    scores, curves = (list(csv.DictReader((tmp_path / "s" / name).open())) for name in ("results.csv", "curves.csv"))
    assert float(scores[1]["return"]) == second["score"]
    assert any(float(point["low"]) < float(point["mean"]) < float(point["high"]) for point in curves)


@pytest.mark.gpu
def test_two_workers_share_a_gpu(gpu, cli, tmp_path):
    command = ("sweep", "village", "--seeds=2", "--steps=4096", f"--set={SMALL[0]}", "--out", tmp_path / "s")
    report = json.loads(cli(*command, f"--device={gpu.type}", "--workers=2", "--scored-episodes=8", "--json").stdout)

    first, second = (Run.open(run).manifest for run in report["runs"])
    assert (report["finished"], report["device"], first.device, second.device) == (True, *[gpu.type] * 3)
    assert first.settings == second.settings


def test_an_absent_device_is_refused_if_asked_for_and_passed_over_if_the_pack_names_it(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("worldloom.training.available_devices", lambda: ("cpu",))
    command = ("sweep", POLE, "--steps=1", "--out", tmp_path / "s", *QUICK)
    assert "cannot use" in cli(*command, "--device=cuda", status=1).stderr

    result = cli(*command, "--set=training.training.device=cuda")

    assert "The pack names the device cuda, but the runs train on the CPU." in result.stderr
    assert json.loads(result.stdout)["device"] == "cpu"


def test_a_sweep_outlives_a_killed_worker_and_its_own_interruption(cli, start, tmp_path):
    command = (POLE, "--steps=30000", "--out", tmp_path / "s", *QUICK)
    sweep = start(*command)
    worker, run = awaited(lambda: trainer_under(sweep))
    assert "running already" in cli("sweep", "--resume", tmp_path / "s", status=1).stderr
    worker.kill()
    awaited(lambda: Sweep.open(tmp_path / "s").runs[0].retries and trainer_under(sweep))
    sweep.send_signal(signal.SIGINT)
    assert not json.loads(sweep.communicate()[0])["finished"]
    assert sweep.returncode == 130
    assert not is_locked(run)
    assert 10_000 <= Run.open(run).checkpoint().steps < 30_000

    (member,) = json.loads(cli("sweep", *command).stdout)["settings"][0]["members"]
    assert member["retries"] == 1
    assert weights(run) == weights(worldloom.train(POLE, tmp_path / "alone", steps=30_000))


def test_a_population_on_ray_comes_home_though_a_worker_is_killed(start, tmp_path):
    pytest.importorskip("ray")
    population = (f"--vary={RATE}=1e-9,2e-3", "--population=2", "--rounds=2", "--steps=16384", "--score=survival")
    sweep = start(POLE, *population, "--out", tmp_path / "s", "--ray=local", *QUICK)
    worker, away = awaited(lambda: trainer_under(sweep, "0"))
    assert not away.is_relative_to(tmp_path)
    worker.suspend()
    family = psutil.Process(sweep.pid).children(recursive=True)
    listening = {port.laddr.ip for each in family for port in each.net_connections() if port.status == "LISTEN"}
    assert listening
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    worker.kill()

    report = json.loads(sweep.communicate()[0])
    members = [setting["members"][0] for setting in report["settings"]]
    assert sweep.returncode == 0
    assert sum(member["retries"] for member in members) == 1
    (copy,), (model,) = ([member for member in members if bool(member["copied"]) == side] for side in (True, False))
    assert copy["scores"][0] < model["scores"][0]
    run = Run.open(copy["run"])
    assert run.manifest.forked_from == (Path(model["run"]).name, 8192)
    assert (run.checkpoint().steps, [mark.kind for mark in run.read_marks()]) == (16_384, ["edit"])
    assert not psutil.wait_procs(family, timeout=20)[1]


def test_a_cluster_that_is_not_there_is_reported_at_once(cli, tmp_path, monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "cannot reach Ray" in cli("sweep", POLE, "--out", tmp_path / "s", "--ray", address, status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("village", "--resume=s"),
        ("--resume=s", "--device=cpu"),
        ("village", "--steps=1", "--seconds=1"),
        ("village", "--rounds=3"),
    ],
)
def test_options_that_do_not_go_together(cli, arguments):
    assert "Invalid value" in cli("sweep", *arguments, status=2).stderr
