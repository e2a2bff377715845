import json

import pytest

import worldloom
from worldloom.training import load_policy
from worldloom.worlds import open_world


def answer(cli, *arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def test_eval_counts_wins_draws_and_losses_against_the_chosen_opponent(cli, trained):
    path = trained("muzero").path
    perfect, luck = (answer(cli, "eval", path, "--episodes", 40, "--opponent", name) for name in ("perfect", "random"))
    assert perfect["wins"] + perfect["draws"] + perfect["losses"] == 40
    assert (perfect["wins"], perfect["opponent"]) == (0, "perfect")
    assert luck["wins"] - luck["losses"] == pytest.approx(40 * luck["mean_return"])
    assert "against rules:" in cli("eval", path, "--episodes", 2).stdout


def test_more_simulations_play_better(cli, trained):
    options = trained("alphazero").path, "--episodes", 16, "--opponent", "random", "--simulations"
    assert answer(cli, "eval", *options, 100)["wins"] > answer(cli, "eval", *options, 0)["wins"]


@pytest.mark.parametrize(
    ("kind", "arguments", "status", "words"),
    [
        ("alphazero", ["eval", "--opponent", "perfect"], 1, "at most 12 cells"),
        ("alphazero", ["eval", "--opponent", "oracle"], 1, "The opponents are random, rules"),
        ("stochastic", ["eval", "--opponent", "random"], 1, "has no opponent"),
        ("ppo", ["eval", "--simulations", 5], 1, "does not search"),
        ("ppo", ["tree"], 1, "does not search"),
        ("muzero", ["tree", "--step", 9], 1, "the episode is over"),
        ("stochastic", ["elo"], 1, "players of a board game"),
    ],
)
def test_what_makes_no_sense_for_a_run_is_explained(cli, trained, kind, arguments, status, words):
    assert words in " ".join(cli(*arguments, trained(kind).path, status=status).stderr.split())


def test_tree_shows_the_branches_the_best_line_and_the_models_forecasts(cli, trained):
    found = answer(cli, "tree", path := trained("muzero").path, "--step", 1)
    assert sum(branch["visits"] for branch in found["branches"]) == found["simulations"] == 6
    assert sum(branch["prior"] for branch in found["branches"]) == pytest.approx(1)
    assert found["branches"][0]["move"] == found["best_line"][0] == found["forecasts"][0]["action"]
    assert f"Best line: {found['best_line'][0]}" in cli("tree", path, "--step", 1).stdout


def test_elo_rates_each_checkpoint(cli, trained):
    found = answer(cli, "elo", (run := trained("muzero")).path, "--games", 2)
    assert [row["steps"] for row in found["checkpoints"]] == [each.steps for each in run.checkpoints()]


@pytest.mark.parametrize("kind", ["alphazero", "sampled"])
def test_safetensors_keep_the_search_and_onnx_keeps_the_network(cli, trained, tmp_path, kind):
    onnxruntime = pytest.importorskip("onnxruntime")
    run, weights, graph = trained(kind), tmp_path / "policy.safetensors", tmp_path / "policy.onnx"
    said = cli("export", run.path, "--safetensors", weights, "--onnx", graph).stdout
    assert " ".join(said.split()).count("without its search") == 1
    policy, world = load_policy(run), open_world(run.universe(), 6)
    feed = {"observation": world.observations, "action_mask": world.action_masks}

    assert worldloom.load_policy(weights).act(*feed.values()).tolist() == policy.act(*feed.values()).tolist()
    policy.simulations = 0
    assert onnxruntime.InferenceSession(graph).run(None, feed)[0] == pytest.approx(policy.act(*feed.values()), abs=1e-4)
