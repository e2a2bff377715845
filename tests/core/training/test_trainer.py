import numpy as np
import pytest
import torch

import worldloom
from worldloom import WorldloomError
from worldloom.training import Trainer, default_algorithm, evaluate, load_policy, play, random_policy
from worldloom.training import trainer as trainer_module
from worldloom.universe import load


@pytest.fixture
def small(write_pack):
    """A universe in which a few hundred calls cover many episodes, updates, target copies and laps of the replay."""

    def build(algorithm, **brain):
        training = {
            "environment": {"randomize_affordances": True},
            "population": {"num_agents": 4},
            "curriculum": {"max_steps_per_episode": 18},
            "training": {"batch_size": 8, "train_frequency": 2},
        }
        defaults = {
            "algorithm": algorithm,
            "architecture": {"feedforward": {"hidden_layers": [8], "dropout": 0.1, "layer_norm": True}},
            "optimizer": {"schedule": {"type": "exponential", "gamma": 0.999}},
            "ppo": {"horizon": 6, "epochs": 2},
            "q_learning": {"target_update_frequency": 7},
            "replay": {"capacity": 50},
        }
        return load(write_pack(training=training, brain=defaults | brain))

    return build


def advance(trainer, calls):
    for _ in range(calls):
        next(trainer)


def weights(run):
    return load_policy(run).network.state_dict()


def curves_without_timings(run):
    return {name: curve for name, curve in run.read_metrics()[0].items() if "second" not in name}


@pytest.mark.parametrize("reward", [1e-4, 1e4])
@pytest.mark.parametrize(("algorithm", "steps"), [("ppo", 150_000), ("dqn", 80_000)])
def test_each_learner_learns_to_survive_whatever_the_size_of_the_reward(tmp_path, write_pack, algorithm, steps, reward):
    drive = {"drive_as_code": {"extrinsic": {"type": "multiplicative", "base": reward, "bars": ["energy"]}}}
    pack = write_pack(drive_as_code=drive, training={"curriculum": {"max_steps_per_episode": 200}})
    run = worldloom.train(pack, out=tmp_path / "run", algo=algorithm, steps=steps, seed=1)

    universe = run.universe()
    assert evaluate(universe, random_policy(universe)).mean_length < 50
    assert evaluate(universe, load_policy(run)).mean_length > 180


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_run_that_is_stopped_anywhere_continues_bit_for_bit(tmp_path, small, algorithm):
    universe, stretches = small(algorithm), [1, 7, 13, 200, 2, 77]
    with Trainer.start(universe, tmp_path / "whole", seed=3) as whole:
        advance(whole, sum(stretches))
    Trainer.start(universe, tmp_path / "split", seed=3).close()
    for calls in stretches:
        with Trainer.resume(tmp_path / "split") as split:
            advance(split, calls)

    torch.testing.assert_close(weights(split.run), weights(whole.run), rtol=0, atol=0)
    assert "survival" in curves_without_timings(whole.run)
    np.testing.assert_equal(curves_without_timings(split.run), curves_without_timings(whole.run))


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_seed_alone_decides_a_run_watched_or_not(tmp_path, small, algorithm):
    universe, global_stream = small(algorithm), torch.get_rng_state()
    with (
        Trainer.start(universe, tmp_path / "alone", seed=1) as alone,
        Trainer.start(universe, tmp_path / "watched", seed=1) as watched,
        Trainer.start(universe, tmp_path / "other", seed=2) as other,
    ):
        advance(alone, 60)
        for _ in range(6):
            advance(watched, 10)
            advance(other, 10)
            list(play(universe, watched.policy()))

    torch.testing.assert_close(weights(watched.run), weights(alone.run), rtol=0, atol=0)
    assert not torch.equal(weights(other.run)["head.weight"], weights(alone.run)["head.weight"])
    assert torch.equal(torch.get_rng_state(), global_stream)


def test_a_policy_that_was_handed_out_does_not_change(tmp_path, small):
    with Trainer.start(small("ppo"), tmp_path / "run") as trainer:
        early = trainer.policy()
        advance(trainer, 30)
    torch.testing.assert_close(early.network.state_dict(), load_policy(trainer.run, 0).network.state_dict())
    assert not torch.equal(early.network.head.weight, trainer.policy().network.head.weight)


@pytest.mark.parametrize(("algorithm", "own"), [("ppo", {"entropy", "kl", "clip_fraction"}), ("dqn", {"epsilon"})])
def test_curves_show_survival_endings_rewards_and_the_learners_health(tmp_path, small, algorithm, own):
    universe = small(algorithm)
    with Trainer.start(universe, tmp_path / "run") as trainer:
        advance(trainer, 300)
    last = {name: values[-1] for name, (_, values) in trainer.run.read_metrics()[0].items()}

    assert {"survival", "return", "loss", "steps_per_second"} | own <= last.keys()
    assert sum(last[f"ending/{ending.label}"] for ending in universe.endings) == pytest.approx(1)
    per_step = sum(last[f"reward/{term}"] for term in universe.reward_terms)
    assert per_step == pytest.approx(last["return"] / last["survival"], abs=0.05)


def test_reward_terms_are_logged_only_if_the_pack_wants_them(tmp_path, write_pack):
    pack = write_pack(drive_as_code={"drive_as_code": {"composition": {"log_components": False}}})
    curves, _ = worldloom.train(pack, tmp_path / "run", steps=20_000).read_metrics()
    assert "return" in curves
    assert not [name for name in curves if name.startswith("reward/")]


def test_epsilon_falls_with_each_episode(tmp_path, write_pack):
    training = {
        "training": {"epsilon_start": 0.8, "epsilon_decay": 0.99, "epsilon_min": 0.1},
        "population": {"num_agents": 8},
    }
    curves, _ = worldloom.train(
        write_pack(training=training, brain={"algorithm": "dqn"}), tmp_path / "run", steps=1100
    ).read_metrics()
    assert curves["epsilon"][1] == pytest.approx(0.8 * 0.99 ** curves["episodes"][1][:-1])
    assert curves["episodes"][1][-1] > 10


def test_checkpoints_are_saved_as_time_passes(tmp_path, small, monkeypatch):
    monkeypatch.setattr(trainer_module, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with Trainer.start(small("ppo"), tmp_path / "run") as trainer:
        advance(trainer, 2)
        assert [checkpoint.steps for checkpoint in trainer.run.checkpoints()] == [0, 4, 8]


def test_each_milestone_gets_one_checkpoint_even_across_a_resume(tmp_path, small, monkeypatch):
    monkeypatch.setattr(trainer_module, "EARLY_CHECKPOINT_STEPS", (6, 14))
    with Trainer.start(small("ppo"), tmp_path / "run") as trainer:
        advance(trainer, 2)
    with Trainer.resume(tmp_path / "run") as trainer:
        while trainer.progress.steps < 28:
            next(trainer)
        assert [checkpoint.steps for checkpoint in trainer.run.checkpoints()] == [0, 8, 16]


def test_an_error_halfway_through_a_step_saves_nothing_and_resuming_rewinds_the_curves(tmp_path, small, monkeypatch):
    with Trainer.start(small("ppo"), tmp_path / "run") as trainer:
        advance(trainer, 204)
        monkeypatch.setattr("worldloom.training.loop.Transition", None)
        with pytest.raises(TypeError):
            advance(trainer, 20)
        trainer.hold_stage()
    assert trainer.run.read_metrics()[0]

    with Trainer.resume(trainer.run) as resumed:
        assert (resumed.progress.steps, resumed.run.read_metrics()[0]) == (0, {})


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_divergence_is_reported_and_never_saved(tmp_path, small, algorithm):
    universe = small(algorithm, optimizer={"type": "sgd", "learning_rate": 1e9, "weight_decay": 1e9})
    with pytest.raises(WorldloomError, match=r"diverged.*weight"), Trainer.start(universe, tmp_path / "run") as trainer:
        advance(trainer, 500)
    assert all(tensor.isfinite().all() for tensor in weights(trainer.run).values())


def test_the_pack_chooses_the_learner(write_pack):
    brains = [None, {"q_learning": {"gamma": 0.9}}, {"q_learning": {"gamma": 0.9}, "algorithm": "ppo"}]
    assert [default_algorithm(load(write_pack(brain=brain))) for brain in brains] == ["ppo", "dqn", "ppo"]


def test_without_a_budget_training_ends_at_the_packs_max_episodes(tmp_path, write_pack):
    reports = []
    pack = write_pack(training={"training": {"max_episodes": 5}, "population": {"num_agents": 1}})
    run = worldloom.train(pack, tmp_path / "run", on_progress=reports.append)
    assert reports[-1].episodes == 5
    with Trainer.resume(run) as trainer:
        assert trainer.finished


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algo": "dqm"}, 'did you mean "dqn"'),
        ({"seconds": float("nan")}, "seconds must be a number above 0"),
        ({"steps": 0}, "steps must be a number above 0"),
        ({"seed": -1}, "seed must be 0 or more"),
        ({"threads": 0}, "threads must be from 1"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_bad_arguments_are_explained_and_leave_no_folder(tmp_path, write_pack, arguments, message):
    with pytest.raises(WorldloomError, match=message):
        worldloom.train(write_pack(), tmp_path / "run", **{"steps": 1} | arguments)
    assert not (tmp_path / "run").exists()
