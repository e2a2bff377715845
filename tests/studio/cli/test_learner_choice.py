"""A run trains what the command asks for, or the command is refused."""

import json
from zipfile import ZipFile

import pytest

from worldloom import WorldloomError, train
from worldloom.runs import Run
from worldloom.sweeps import SweepSpec
from worldloom.training import Trainer
from worldloom.universe import load

RATE = "brain.optimizer.learning_rate"
FEW = {"population": {"num_agents": 4}, "training": {"batch_size": 16}}


@pytest.fixture
def pack(write_pack, tmp_path, monkeypatch):
    """Written for PPO, with a section that only DQN would read."""
    monkeypatch.chdir(tmp_path)
    brain = {"algorithm": "ppo", "optimizer": {"learning_rate": 0.02, "type": "sgd"}, "replay": {"capacity": 4096}}
    return write_pack(training=FEW, brain=brain)


@pytest.mark.filterwarnings("ignore:PPO does not use")
def test_a_run_that_is_given_as_the_pack_keeps_its_learner_and_settings(cli, pack):
    cli("train", pack, "--algo=dqn", f"--set={RATE}=0.007", "--steps=1", "--out=first")
    first = Run.open("first").manifest
    assert (first.settings["optimizer"]["learning_rate"], first.settings["worlds"]) == (0.007, 512)

    cli("train", "first", "--steps=1", "--out=again")
    swept = json.loads(cli("sweep", "first", "--steps=1", "--scored-episodes=1", "--json").stdout)["runs"]

    for run in (Run.open("again"), train("first", steps=1), *map(Run.open, swept)):
        assert (run.algorithm, run.manifest.settings) == ("dqn", first.settings)
    with Trainer.start(load("first"), "by hand") as trainer:
        assert (trainer.run.algorithm, trainer.run.manifest.settings) == ("dqn", first.settings)
    with Trainer.start(load("first", ["training.training.batch_size=32"]), "edited", "dqn") as trainer:
        assert trainer.run.manifest.settings == first.settings | {"batch_size": 32, "max_worlds": None}
    assert train("first", steps=1, overrides=[f"{RATE}=0.02"]).manifest.settings["optimizer"]["learning_rate"] == 0.02
    for other in (train("first", steps=1, algo="ppo"), train("first", steps=1, overrides=["brain.algorithm=ppo"])):
        assert (other.algorithm, other.manifest.settings["worlds"]) == ("ppo", 4)


@pytest.mark.parametrize(("written_for", "algo"), [("ppo", "dqn"), ("dqn", "ppo")])
def test_another_seed_of_a_run_that_chose_its_learner_is_compared_as_one(cli, pack, written_for, algo):
    (pack / "brain.yaml").write_text(f"algorithm: {written_for}")
    cli("train", pack, f"--algo={algo}", "--set=training.population.num_agents=2", "--steps=1", "--out=runs/first")
    cli("train", "runs/first", "--seed=1", "--steps=1", "--out=runs/second")
    cli("train", "runs/second", "--seed=2", "--steps=1", f"--algo={algo}")
    (group,) = json.loads(cli("runs", "compare", "runs", "--json").stdout)["groups"]
    assert len(group["runs"]) == 3


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize(
    ("options", "override"),
    [
        (["--algo=dqn"], "brain.ppo.gamma=0.9"),
        (["--algo=dqn"], "brain.algorithm=muzero"),
        (["--teacher"], "brain.q_learning.gamma=0.9"),
        ([], "brain.search.simulations=5"),
        ([], "brain.optimizer.adam_beta1=0.5"),
        ([], "brain.ppo.initial_spread=0.5"),
        ([], "training.training.epsilon_min=0.1"),
        ([], "training.environment.vision_range=1"),
        ([], "training.curriculum.stages=[{}]"),
        ([], "drive_as_code.drive_as_code.intrinsic.base_weight=0.5"),
    ],
)
def test_an_override_that_nothing_reads_is_refused(cli, pack, tmp_path, command, options, override):
    arguments = [*options, "--set=training.curriculum.type=static", "--set", override, "--steps=1", "--out=run"]
    assert f"cannot set {override.partition('=')[0]}" in cli(command, pack, *arguments, status=1).stderr
    assert not (tmp_path / "run").exists()


def test_a_setting_of_towns_is_refused_for_another_kind(tmp_path):
    with pytest.raises(WorldloomError, match=r"cannot set training\.environment\.interaction"):
        train("tictactoe", tmp_path / "run", steps=1, overrides=["training.environment.interaction=nearest"])


def test_a_resumed_run_refuses_what_its_own_learner_never_reads(cli, pack):
    cli("train", pack, "--algo=dqn", "--steps=1", "--out=run")
    assert "DQN never reads" in cli("train", "--resume=run", "--set=brain.ppo.gamma=0.9", status=1).stderr
    assert Run.open("run").pack_versions() == [1]


def test_an_override_may_take_a_value_away_or_count_only_at_a_stage(pack):
    stages = "training.curriculum.stages=[{}, {overrides: {brain.optimizer.type: adam}}]"
    overrides = ["brain.replay=", "brain.optimizer.adam_beta1=0.5", stages]
    assert train(pack, steps=1, overrides=overrides).manifest.settings["optimizer"]["adam_beta1"] == 0.5


def test_a_sweep_with_another_learner_has_the_settings_that_train_gives(cli, pack):
    options = ["--algo=dqn", f"--set={RATE}=0.007", "--set=brain.q_learning.gamma=0.5", "--steps=1"]
    cli("train", pack, *options, "--out=alone")
    (member,) = json.loads(cli("sweep", pack, *options, "--scored-episodes=1", "--json").stdout)["runs"]
    assert Run.open(member).manifest.settings == Run.open("alone").manifest.settings


@pytest.mark.parametrize(
    "written", ["0,01,0,02", "0,5,0,9", "1,5, 2,5", "0,1;0,2", "0,1..0,5", "1,000,10,000", "0,001"]
)
def test_commas_inside_varied_numbers_are_refused(written):
    with pytest.raises(WorldloomError, match="commas inside its numbers"):
        SweepSpec(vary=(f"{RATE}={written}",)).run_count()


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1e-3,0.001,.002", ["1e-3", ".002"]),
        ("[64, 64],[64,64],[64]", ["[64, 64]", "[64]"]),
        ("1_000,1000,1e3,bed_1_0,bed_10", ["1_000", "bed_1_0", "bed_10"]),
        ("true,yes,false", ["true", "false"]),
        ("0,1,2,3", ["0", "1", "2", "3"]),
        ("0,0.5,1.0,0.05", ["0", "0.5", "1.0", "0.05"]),
        ("[0,0],[1,0]", ["[0,0]", "[1,0]"]),
    ],
)
def test_each_varied_value_is_trained_once(written, values):
    for plan in (SweepSpec(vary=(f"a.b={written}",)), SweepSpec(vary=(f"a.b={written}",), samples=12)):
        assert sorted(member.values[0] for member in plan.make_runs("pack")) == sorted(values)


def test_townlets_newer_format_is_named_wherever_it_is_met(cli, tmp_path, write_pack):
    level = write_pack("configs/town/levels/L0", substrate=None, curriculum="a: 1")
    with ZipFile(tmp_path / "town.zip", "w") as archive:
        for name in ("experiment.yaml", "stratum.yaml"):
            (level.parents[1] / name).write_text("a: 1")
        for file in level.parents[1].rglob("*.yaml"):
            archive.write(file, file.relative_to(level.parents[2]))
    alone = write_pack("alone", substrate=None, drive="a: 1")
    for folder in (level, *level.parents[:3], alone):
        assert "Townlet's newer format" in cli("validate", folder, status=1).output
    assert "Townlet's newer format" in cli("unzip", tmp_path / "town.zip", "--out", tmp_path / "x", status=1).output
    cli("validate", write_pack("with notes", experiment="aim: none"))
