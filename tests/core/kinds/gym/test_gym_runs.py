import gymnasium.envs.classic_control as classics
import pytest
import torch

from worldloom.runs import Run
from worldloom.training import load_policy


@pytest.mark.parametrize(("name", "algo"), [("CartPole-v1", "dqn"), ("Pendulum-v1", "ppo")])
def test_a_resumed_run_ends_with_the_same_weights_as_an_unbroken_one(tmp_path, cli, monkeypatch, name, algo):
    drawn = []
    for env in (classics.CartPoleEnv, classics.PendulumEnv):
        monkeypatch.setattr(env, "render", drawn.append)
    whole, split = tmp_path / "whole", tmp_path / "split"
    cli("train", f"gym:{name}", "--algo", algo, "--out", whole, "--steps", 6144)
    cli("train", f"gym:{name}", "--algo", algo, "--out", split, "--steps", 2560)

    cli("train", "--resume", split, "--steps", 6144)

    weights = [load_policy(run).network.state_dict() for run in (whole, split)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert Run.open(split).universe().kind == "gym"
    assert not drawn
