import json
import re
import signal
import subprocess
import sys
import time

import pytest
import torch

from worldloom import load_policy
from worldloom.runs import Run
from worldloom_studio.cli.train_monitor import PackWatcher


@pytest.fixture
def pack(write_pack):
    return write_pack(training={"population": {"num_agents": 8}, "training": {"batch_size": 64}})


def test_a_resumed_run_ends_with_the_same_weights_as_an_unbroken_one(tmp_path, cli, pack):
    whole, split = tmp_path / "whole", tmp_path / "split"
    cli("train", pack, "--out", whole, "--seed", 3, "--steps", 2048)
    cli("train", pack, "--out", split, "--seed", 3, "--steps", 1000)

    report = json.loads(cli("train", "--resume", split, "--steps", 2048, "--json").stdout)

    assert (report["steps"], report["interrupted"]) == (2048, False)
    weights = [load_policy(run).network.state_dict() for run in (split, whole)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert "has used up its budget" in cli("train", "--resume", split, "--steps", 100).stderr


def test_seconds_are_further_time_when_resuming(tmp_path, cli, pack):
    first = json.loads(cli("train", pack, "--out", tmp_path / "run", "--seconds", 0.1, "--json").stdout)
    second = json.loads(cli("train", "--resume", tmp_path / "run", "--seconds", 0.05, "--json").stdout)
    assert first["seconds"] >= 0.1
    assert second["seconds"] >= first["seconds"] + 0.05


def test_options_reach_the_run_and_leave_the_pack_alone(tmp_path, cli, pack, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("worldloom.training.devices.selection.available_devices", lambda: ("cpu",))
    (pack / "brain.yaml").write_text(written := "q_learning: {gamma: 0.5}")
    changes = "--set", "brain.ppo.epochs=2"
    result = cli("train", pack, "--algo", "ppo", "--episodes", 1, "--device", "cuda", *changes)

    run = Run.open(tmp_path / "runs" / "pack-1")
    assert (run.algorithm, run.manifest.settings["epochs"], run.universe().brain.q_learning.gamma) == ("ppo", 2, 0.5)
    assert "The pack is for DQN" in result.stderr
    assert "this runs on the CPU" in result.stderr
    assert (pack / "brain.yaml").read_text() == written


def test_out_never_overwrites_a_run(tmp_path, cli, pack):
    cli("train", pack, "--out", tmp_path / "run", "--steps", 16)
    assert "already holds a run" in cli("train", pack, "--out", tmp_path / "run", "--steps", 8, status=1).stderr
    assert Run.open(tmp_path / "run").checkpoint().steps == 16


@pytest.mark.parametrize(
    "arguments",
    [
        "train",
        "train --resume run --watch",
        "train --resume run --seed 0",
        "train village --steps 5 --seconds 5",
        "train village --seconds nan",
        "eval run --checkpoint worst",
    ],
)
def test_bad_usage(cli, arguments):
    assert "Invalid value" in cli(*arguments.split(), status=2).stderr


def test_eval_scores_the_chosen_checkpoint(tmp_path, cli, pack):
    run = tmp_path / "run"
    cli("train", pack, "--out", run, "--steps", 8192)

    newest = json.loads(cli("eval", run, "--episodes", 30, "--json").stdout)
    untrained = json.loads(cli("eval", run, "--checkpoint", 0, "--json").stdout)

    assert (newest["episodes"], newest["checkpoint"], untrained["checkpoint"]) == (30, 8192, 0)
    assert newest["mean_length"] > untrained["mean_length"]
    assert sum(newest["endings"].values()) == pytest.approx(1)
    assert "at step 8,192" in cli("eval", run, "--checkpoint", "best").stdout
    assert "is not a run" in cli("eval", pack, status=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to just one process")
def test_ctrl_c_saves_a_checkpoint_and_exits_cleanly(tmp_path, pack):
    folder = tmp_path / "run"
    command = [sys.executable, "-m", "worldloom_studio.cli", "train", pack, "--out", folder, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 240
            while not ((folder / "run.json").exists() and Run.open(folder).read_metrics()[0]):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()

    report = json.loads(output)
    assert (process.returncode, report["interrupted"]) == (0, True)
    assert Run.open(folder).checkpoint().steps == report["steps"] > 0
    assert "until you press Ctrl-C" in errors
    assert "Traceback" not in errors


@pytest.fixture
def few_worlds(write_pack):
    def build(name="pack", curriculum=None, **files):
        return write_pack(name, training={"population": {"num_agents": 4}, "curriculum": curriculum}, **files)

    return build


def test_set_on_resume_edits_the_run(tmp_path, cli, few_worlds):
    cli("train", few_worlds(), "--out", tmp_path / "run", "--steps", 400)

    result = cli("train", "--resume", tmp_path / "run", "--steps", 800, "--set", "bars.bars.energy.initial=0.5")

    assert "Applied:" in result.stderr
    assert [(mark.step, mark.kind) for mark in Run.open(tmp_path / "run").read_marks()] == [(400, "edit")]
    assert (
        "new inputs" in cli("train", "--resume", tmp_path / "run", "--set", "substrate.grid.width=4", status=1).stderr
    )


def test_watch_applies_a_saved_edit_and_trains_on_through_a_broken_one(tmp_path, cli, few_worlds, monkeypatch):
    pack, poll = few_worlds(), PackWatcher.poll
    bars = (pack / "bars.yaml").read_text()
    saves = ["bars: [", bars.replace("0.0625", "0.125")]

    def save_then_poll(watcher):
        if saves:
            (pack / "bars.yaml").write_text(saves.pop(0))
        return poll(watcher)

    monkeypatch.setattr(PackWatcher, "poll", save_then_poll)
    monkeypatch.setattr("worldloom.training.headless._SECONDS_BETWEEN_REPORTS", 0)
    result = cli("train", pack, "--out", tmp_path / "run", "--steps", 40, "--watch")

    assert "bars.yaml:1" in result.stderr
    assert Run.open(tmp_path / "run").pack_versions() == [1, 2]


def test_set_counts_even_where_algo_sets_the_packs_settings_aside(tmp_path, cli, few_worlds):
    overrides = "--set", "training.population.num_agents=6"
    cli("train", few_worlds(), "--out", tmp_path / "run", "--steps", 1, "--algo", "dqn", *overrides)

    assert Run.open(tmp_path / "run").manifest.settings["worlds"] == 6


def test_survival_at_an_easy_stage_says_so(tmp_path, cli, few_worlds):
    pack = few_worlds(curriculum={"stages": [{"difficulty": 0.5}, {}]}, affordances={"affordances": []})
    said = cli("train", pack, "--out", tmp_path / "run", "--steps", 1000).stdout
    assert re.search(r"survival 3\d of \d+ in training at stage 1 of 2 \(difficulty 0\.5\)", said), said
    said = cli("train", "--resume", tmp_path / "run", "--stage", 2, "--steps", 1100).stdout
    assert "(partly under earlier rules) in training at stage 2 of 2" in said


def test_a_stage_can_be_forced_held_and_evaluated(tmp_path, cli, few_worlds):
    stages = [{"difficulty": 0.5}, {"difficulty": 2, "advance": [{"metric": "steps", "above": 1}]}, {}]
    pack, run = few_worlds(curriculum={"stages": stages}, affordances={"affordances": []}), tmp_path / "run"

    trained = json.loads(cli("train", pack, "--out", run, "--steps", 600, "--stage", 2, "--hold", "--json").stdout)
    lengths = [json.loads(cli("eval", run, "--json", *stage).stdout)["mean_length"] for stage in ([], ["--stage", 1])]

    assert (trained["stage"], trained["mean_length"]) == (2, 8)
    assert lengths == [16, 32]
    assert "has 3" in cli("eval", run, "--stage", 4, status=1).stderr


def test_weights_move_to_another_universe_and_what_did_not_match_is_said(tmp_path, cli, few_worlds):
    cli("train", few_worlds(), "--out", tmp_path / "old", "--steps", 2000)
    other = few_worlds("other", global_actions={"custom_actions": [{"name": "NAP"}]})

    tried = json.loads(cli("eval", tmp_path / "old", "--pack", other, "--json").stdout)
    begun = cli("train", other, "--out", tmp_path / "new", "--steps", 4, "--init-from", tmp_path / "old")

    assert "NAP" in tried["unmatched"][0]
    assert "NAP" in begun.stderr
    old, new = load_policy(tmp_path / "old").network, load_policy(tmp_path / "new", 0).network
    assert new.layers[0].linear.weight.tolist() == old.layers[0].linear.weight.tolist()
