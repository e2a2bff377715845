import numpy as np
import pytest
import torch

import worldloom
from worldloom import WorldloomError
from worldloom.agents.muzero.buffer import MuZeroReplayBuffer
from worldloom.learners import BUILT_IN_LEARNERS
from worldloom.runs import Run
from worldloom.training import Budget, Trainer, evaluate, load_policy, random_policy, replay
from worldloom.universe import load

SEARCH_ALGORITHMS = [name for name in BUILT_IN_LEARNERS if "zero" in name]
SMALL = ["training.population.num_agents=8", "training.training.batch_size=16"]
PLAIN = "brain.architecture={feedforward: {hidden_layers: [16, 16], layer_norm: true}}"


def tiny(pack, algorithm, *overrides, **search):
    search = {"simulations": 4, "evaluation_episodes": 2, "updates_per_step": 0.03} | search
    settings = [f"brain.search.{key}={value}" for key, value in search.items()]
    return load(pack, [f"brain.algorithm={algorithm}", *SMALL, PLAIN, *settings, *overrides])


def train_to(trainer, steps):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)


def curves(run):
    return {name: curve for name, curve in run.read_metrics()[0].items() if "second" not in name}


@pytest.mark.parametrize("algorithm", SEARCH_ALGORITHMS)
def test_each_learner_learns_which_actions_kill(tmp_path, write_pack, algorithm):
    costly = [{"name": name, "type": "passive", "costs": {"energy": 1}, "effects": {}} for name in ("RUN", "JUMP")]
    pack = write_pack(
        substrate={"type": "aspatial"},
        affordances={"affordances": []},
        bars={"bars": [{"name": "energy"}], "terminal_conditions": [{"meter": "energy", "operator": "<=", "value": 0}]},
        global_actions={"custom_actions": costly},
        training={"curriculum": {"max_steps_per_episode": 12}},
    )
    search = {"simulations": 8, "n_step": 2, "gamma": 0.9, "evaluation_episodes": 0, "updates_per_step": 0.04}
    search |= {"unroll": 1, "support": 4} if algorithm != "alphazero" else {}
    universe = tiny(
        pack, algorithm, "training.population.num_agents=32", "brain.optimizer.learning_rate=0.01", **search
    )
    with Trainer.start(universe, tmp_path / "run", seed=1) as trainer:
        train_to(trainer, 1500)

    instinct = load_policy(trainer.run)
    instinct.simulations = 0
    luck = evaluate(universe, random_policy(universe)).mean_length
    assert (
        evaluate(universe, load_policy(trainer.run), 4).mean_length == evaluate(universe, instinct, 4).mean_length == 12
    )
    assert trainer.progress.mean_length > 3 * luck


@pytest.mark.parametrize(
    ("pack", "algorithm", "overrides"),
    [
        ("tictactoe", "alphazero", ["brain.search.reanalysis=2", "brain.search.random_moves=0.1"]),
        ("village", "alphazero", ["training.curriculum.max_steps_per_episode=9"]),
        ("2048", "stochastic-muzero", ["brain.replay={prioritized: true, capacity: 100}", "tiles.lifespan=9"]),
        ("gym:Pendulum-v1", "sampled-efficientzero", ["brain.search.reanalysis=2", "gym.lifespan=9"]),
    ],
)
def test_a_run_that_is_stopped_in_any_search_or_evaluation_continues_bit_for_bit(
    tmp_path, monkeypatch, pack, algorithm, overrides
):
    universe = tiny(pack, algorithm, *overrides)
    with Trainer.start(universe, tmp_path / "whole", seed=3) as whole:
        train_to(whole, 320)

    monkeypatch.setattr("worldloom.agents.muzero.learner._SLICE_SECONDS", 0)
    Trainer.start(universe, tmp_path / "split", seed=3).close()
    for steps, calls in ((40, 3), (128, 3), (256, 9), (320, 0)):
        with Trainer.resume(tmp_path / "split") as split:
            while split.progress.steps < steps:
                next(split)
            for _ in range(calls):
                next(split)
            if not calls:
                train_to(split, steps)

    split_weights, whole_weights = (load_policy(each.run).network.state_dict() for each in (split, whole))
    torch.testing.assert_close(split_weights, whole_weights, rtol=0, atol=0)
    assert "evaluation" in curves(whole.run)
    np.testing.assert_equal(curves(split.run), curves(whole.run))


def test_the_best_checkpoint_is_the_evaluators(trained):
    run = trained("stochastic")
    steps, scores = curves(run)["evaluation"]
    scored = {each.steps: each.summary.score for each in run.checkpoints() if each.summary.score is not None}
    assert scored == dict(zip(steps.tolist(), scores.tolist(), strict=True))
    assert run.checkpoint("best").summary.score == scores.max()


def test_self_play_takes_both_seats_and_is_recorded_as_that(trained):
    run = trained("alphazero")
    scenes = list(replay(run, run.recordings()[0].record.number))
    assert [sum(map(bool, scene.stage.cells)) for scene in scenes] == list(range(len(scenes)))
    assert scenes[-1].ending.endswith("player won")
    assert not curves(run)["ending/won"][1].any()


@pytest.mark.parametrize("algorithm", ["muzero", "ppo"])
def test_a_learner_can_train_against_the_packs_opponent(tmp_path, algorithm):
    universe = tiny("tictactoe", algorithm, self_play=False)
    with Trainer.start(universe, tmp_path / "run", algorithm) as trainer:
        train_to(trainer, 200)
    shares = dict(zip((ending.label for ending in universe.endings), trainer.progress.endings, strict=True))
    assert shares["lost"] > 0.3
    assert shares["first player won"] == shares["made an illegal move"] == 0


def test_reanalysis_renews_old_policy_targets_and_keeps_them_legal(tmp_path, monkeypatch):
    renewed, advise = [], MuZeroReplayBuffer.set_targets

    def noting(buffer, rows, advice):
        if not isinstance(rows, slice):
            renewed.append((buffer.search_targets.policy_target[rows] != advice.policy_target).any(1).float().mean())
            assert not advice.policy_target[~buffer.action_mask[rows]].any()
        advise(buffer, rows, advice)

    monkeypatch.setattr(MuZeroReplayBuffer, "set_targets", noting)
    with Trainer.start(tiny("tictactoe", "muzero", reanalysis=2), tmp_path / "run") as trainer:
        train_to(trainer, 300)
    assert len(renewed) == 2
    assert min(renewed) > 0.3


def test_novelty_joins_the_reward(tmp_path):
    universe = tiny("gym:CartPole-v1", "muzero", "drive_as_code.drive_as_code.intrinsic.strategy=rnd")
    with Trainer.start(universe, tmp_path / "run") as trainer:
        train_to(trainer, 600)
    assert curves(trainer.run)["reward/novelty"][1].max() > 0


def test_an_edit_reaches_the_search_of_a_running_learner_and_of_its_policy(tmp_path):
    with Trainer.start(universe := tiny("connect4", "alphazero"), tmp_path / "run") as trainer:
        train_to(trainer, 40)
        assert trainer.apply(load(universe.source, ["brain.search.playing_simulations=9", "board.in_a_row=2"]))
        train_to(trainer, 120)
        with pytest.raises(WorldloomError, match="self_play cannot change"):
            trainer.apply(load(universe.source, ["brain.search.self_play=false"]))

    policy, env = load_policy(trainer.run), worldloom.make(trainer.run.path)
    observation, info = env.reset(options={"seat": "first"})
    assert policy.simulations == 9
    assert policy.search([observation], [info["action_mask"]], None).trees.nodes["visits"][0, 0] == 10
    assert trainer.progress.mean_length < 7


def test_in_self_play_a_stage_is_judged_by_the_evaluator_against_its_opponent(tmp_path):
    stage = "{overrides: {board.opponent: %s}, advance: [{metric: success, above: 0.4}]}"
    stages = f"training.curriculum.stages=[{stage % 'random'}, {stage % 'perfect'}, {{}}]"
    universe = tiny("tictactoe", "alphazero", stages, simulations=20, evaluation_episodes=16)
    with Trainer.start(universe, tmp_path / "run") as trainer:
        assert trainer.progress.curriculum.holding_back == "Judging success needs an evaluation."
        train_to(trainer, 600)
    assert (trainer.stage, trainer.progress.mean_return) == (2, None)
    assert trainer.progress.curriculum.holding_back == "Success in evaluation is 0.00 and must be above 0.40."


def test_divergence_is_reported(tmp_path):
    universe = tiny("tictactoe", "gumbel-muzero", "brain.optimizer={type: sgd, learning_rate: 1e9, weight_decay: 1e9}")
    with pytest.raises(WorldloomError, match="diverged"), Trainer.start(universe, tmp_path / "run") as trainer:
        train_to(trainer, 1000)


@pytest.mark.parametrize(
    ("pack", "algorithm", "override", "words"),
    [
        ("gym:CartPole-v1", "alphazero", "brain.search.simulations=4", "needs a simulator that it can copy"),
        ("gym:Pendulum-v1", "muzero", "brain.search.simulations=4", "Train it with ppo or sampled-efficientzero"),
        ("signpost", "muzero", "brain.search.simulations=4", "cannot search with a recurrent network"),
        ("village", "alphazero", "brain.search.reanalysis=1", "Set search.reanalysis to 0"),
        ("gym:CartPole-v1", "muzero", "brain.architecture.type=residual", "needs a board, a map or a picture"),
        ("tictactoe", "muzero", "drive_as_code.drive_as_code.intrinsic.strategy=rnd", "novelty in self-play"),
        ("gomoku", "muzero", "brain.search.simulations=10000", "search.simulations"),
    ],
)
def test_what_a_learner_cannot_do_is_refused_before_anything_is_written(tmp_path, pack, algorithm, override, words):
    with pytest.raises(WorldloomError, match=words):
        worldloom.train(pack, tmp_path / "run", algo=algorithm, steps=1, overrides=[override])
    assert not (tmp_path / "run").exists()


def test_a_setting_that_the_learner_does_not_read_is_pointed_out(tmp_path):
    with Trainer.start(tiny("tictactoe", "alphazero", unroll=2, considered=3), tmp_path / "run") as trainer:
        assert trainer.take_notices() == ["AlphaZero does not use search.considered, search.unroll."]


def test_a_run_can_begin_from_the_weights_of_another_learner_that_searches(tmp_path, trained):
    donor = Run.open(trained("muzero").path)
    with Trainer.start(load("tictactoe"), tmp_path / "run", "gumbel-muzero", init_from=donor.path) as trainer:
        own, theirs = trainer.policy().network.state_dict(), load_policy(donor).network.state_dict()
    torch.testing.assert_close(own, theirs)
