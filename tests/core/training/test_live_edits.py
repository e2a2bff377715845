import pytest
import torch

import worldloom
from worldloom.training import Diverged, Incompatible, Trainer, load_policy
from worldloom.universe import load

RATE = "brain.optimizer.learning_rate"
EDITS = [
    "drive_as_code.drive_as_code.extrinsic.base_reward=3",
    "affordances.affordances.Bed.position=[0,0]",
    f"{RATE}=0.02",
    "drive_as_code.drive_as_code.intrinsic.strategy=rnd",
    "bars.terminal_conditions.0.value=0.1",
]


@pytest.fixture
def pack(write_pack):
    return write_pack(training={"population": {"num_agents": 4}, "training": {"batch_size": 32}})


def advance(trainer, calls):
    for _ in range(calls):
        next(trainer)


def last(trainer, metric):
    return trainer.run.read_metrics()[0][metric][1][-1]


def test_an_edit_keeps_the_network_marks_the_moment_and_is_stored(tmp_path, pack):
    with Trainer.start(load(pack), tmp_path / "run") as trainer:
        advance(trainer, 100)
        before, steps = trainer.policy().network.state_dict(), trainer.progress.steps

        description = trainer.apply(load(pack, [EDITS[0], EDITS[2]]))

        torch.testing.assert_close(trainer.policy().network.state_dict(), before, rtol=0, atol=0)
        advance(trainer, 150)
        assert last(trainer, "reward/extrinsic") == pytest.approx(3, abs=0.3)
        assert last(trainer, "learning_rate") == 0.02
    (mark,) = trainer.run.read_marks()
    assert (mark.step, mark.kind, mark.text) == (steps, "edit", description)
    assert [trainer.run.universe(version).hash for version in (1, 2)] == [load(pack).hash, trainer.universe.hash]


def test_episodes_go_on_through_a_changed_rate_of_depletion(tmp_path, write_pack):
    pack = write_pack(affordances={"affordances": []})
    with Trainer.start(load(pack), tmp_path / "run") as trainer:
        advance(trainer, 8)
        trainer.apply(load(pack, ["bars.bars.energy.base_depletion=0.25"]))
        advance(trainer, 2)

        assert trainer.progress.mean_length == 10  # eight steps lose half, and two more the rest


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_an_edited_run_resumes_exactly(tmp_path, pack, algorithm):
    with Trainer.start(load(pack), tmp_path / "whole", algorithm) as whole:
        for count in range(len(EDITS)):
            whole.apply(load(pack, EDITS[: count + 1]))
            advance(whole, 66)
    Trainer.start(load(pack), tmp_path / "split", algorithm).close()
    for count in range(len(EDITS)):
        with Trainer.resume(tmp_path / "split") as split:
            split.apply(load(pack, EDITS[: count + 1]))
            advance(split, 30)
        with Trainer.resume(tmp_path / "split") as split:
            advance(split, 36)

    ours, theirs = (load_policy(trainer.run).network.state_dict() for trainer in (whole, split))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
    assert last(split, "learning_rate") == 0.02


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        ("substrate.grid.width=4", "there are new inputs: grid_encoding"),
        ("global_actions.custom_actions=[{name: NAP}]", "there are new actions: NAP"),
        ("training.environment.enable_temporal_mechanics=true", "now vary: time_sin"),
        ("training.population.num_agents=8", "num_agents cannot change"),
        ("brain.algorithm=dqn", "the learner is now DQN"),
    ],
)
def test_an_edit_that_does_not_fit_says_what_differs_and_changes_nothing(tmp_path, pack, edit, difference):
    with Trainer.start(load(pack), tmp_path / "run") as trainer:
        with pytest.raises(Incompatible, match=difference):
            trainer.apply(load(pack, [edit]))
        advance(trainer, 5)

    assert trainer.run.pack_versions() == [1]


def test_after_diverging_the_trainer_has_its_good_weights_and_can_go_on(tmp_path, pack):
    wild = ["brain.optimizer.weight_decay=1e9", "brain.optimizer.type=sgd"]
    with Trainer.start(load(pack, [*wild, f"{RATE}=1e-12"]), tmp_path / "run") as trainer:
        advance(trainer, 100)
        trainer.apply(load(pack, [*wild, f"{RATE}=1e9"]))
        good, steps = trainer.policy().network.state_dict(), trainer.progress.steps

        with pytest.raises(Diverged, match=r"(loss|weight) is no longer finite"):
            advance(trainer, 500)

        assert trainer.progress.steps == steps
        torch.testing.assert_close(trainer.policy().network.state_dict(), good, rtol=0, atol=0)
        trainer.apply(load(pack, [*wild, f"{RATE}=1e-12"]))
        advance(trainer, 200)
        assert trainer.progress.steps > steps


@pytest.mark.parametrize(("override", "rate"), [(f"{RATE}=0.02", 0.02), ("brain.q_learning.gamma=0.9", None)])
def test_with_another_learner_exactly_what_the_user_sets_counts(tmp_path, write_pack, override, rate):
    pack = write_pack(brain={"optimizer": {"learning_rate": 0.02}})
    usual = worldloom.train(pack, tmp_path / "usual", algo="dqn", steps=1).manifest.settings

    settings = worldloom.train(pack, tmp_path / "set", algo="dqn", steps=1, overrides=[override]).manifest.settings

    assert settings["optimizer"]["learning_rate"] == (rate or usual["optimizer"]["learning_rate"])


def test_settings_that_the_learner_does_not_read_are_named(tmp_path, pack):
    with Trainer.start(load(pack, ["brain.replay.prioritized=true"]), tmp_path / "run") as trainer:
        assert trainer.take_notices() == ["PPO does not use replay.prioritized."]


def test_an_edit_that_would_not_fit_in_memory_is_refused_like_any_other(tmp_path, pack):
    with Trainer.start(load(pack), tmp_path / "run") as trainer, pytest.raises(Incompatible, match="GiB"):
        trainer.apply(load(pack, ["brain.ppo.horizon=100000000"]))


def test_the_curves_reach_the_end_of_a_run(tmp_path, pack):
    steps, _ = worldloom.train(pack, tmp_path / "run", steps=300).read_metrics()[0]["survival"]

    assert steps.tolist() == [256, 300]
