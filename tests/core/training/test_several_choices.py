"""Actions that are several discrete choices, from training to export, in a Gymnasium environment and a plug-in."""

from dataclasses import replace
from importlib.metadata import EntryPoint

import gymnasium
import numpy as np
import pytest
import torch

import worldloom
from toy_environments import toy
from worldloom import WorldloomError, plugins
from worldloom.agents.transfer import adapt_policy
from worldloom.analysis.attribution import explain
from worldloom.analysis.episodes import replay_moments
from worldloom.deploy import Trained, export_policy
from worldloom.training import Trainer, evaluate, load_policy, random_policy
from worldloom.universe import load

LOCKS = "gym:toy/Locks-v0"
SMALL = ["training.population.num_agents=4", "training.training.batch_size=4", "brain.ppo.horizon=8"]
RECORDED = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"
RECURRENT = ["brain.architecture={type: recurrent}", "training.training.sequence_length=4"]
CURIOUS = "drive_as_code.drive_as_code.intrinsic={strategy: icm, base_weight: 0.1}"


@pytest.fixture
def turret(monkeypatch, tmp_path):
    entry_point = EntryPoint("turret", "toy_turret:TURRET", "worldloom.kinds")
    monkeypatch.setitem(plugins.installed_plugins("kinds"), "turret", entry_point)
    (tmp_path / "turret").mkdir()
    (tmp_path / "turret" / "turret.yaml").write_text("{}")
    return tmp_path / "turret"


@pytest.fixture(params=["gym", "plug-in"])
def pack(request):
    return LOCKS if request.param == "gym" else request.getfixturevalue("turret")


def advanced(trainer, calls):
    with trainer:
        for _ in range(calls):
            next(trainer)
    return trainer.run


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_ppo_learns_choices_of_different_sizes(tmp_path, seed):
    run = worldloom.train(LOCKS, out=tmp_path / "run", steps=4096, seed=seed)

    assert evaluate(run.universe(), random_policy(run.universe())).mean_return < 5  # 10 × (1/2 + 1/4 + 1/3) / 3
    assert evaluate(run.universe(), load_policy(run)).mean_return > 9.5  # of 10


@pytest.mark.parametrize("extras", [[], [*RECURRENT, CURIOUS]], ids=["plain", "recurrent and curious"])
def test_a_run_resumes_bit_for_bit_and_its_recordings_replay(pack, tmp_path, extras):
    universe = load(pack, [*SMALL, RECORDED, *extras])
    whole = advanced(Trainer.start(universe, tmp_path / "whole"), 150)
    advanced(Trainer.start(universe, tmp_path / "split"), 47)
    policy = load_policy(advanced(Trainer.resume(tmp_path / "split"), 103))

    torch.testing.assert_close(policy.network.state_dict(), load_policy(whole).network.state_dict(), rtol=0, atol=0)
    record = whole.recordings()[0].record
    moments = list(replay_moments(whole, record.number, policy))
    assert sum(moment.scene.reward for moment in moments) == pytest.approx(record.total_reward)
    assert moments[1].scene.action == universe.action_spec.describe(moments[1].last_action)
    assert explain(moments[1], policy).is_complete


def test_the_gymnasium_faces_and_the_exports_agree_on_the_shapes(pack, tmp_path):
    pytest.importorskip("onnxruntime")
    run = advanced(Trainer.start(load(pack, SMALL), tmp_path / "run"), 40)
    for name in ("policy.onnx", "policy.safetensors"):  # Writing ONNX checks its actions against torch's.
        export_policy(Trained.of(run.path), tmp_path / name)
    policy, env, envs = worldloom.load_policy(tmp_path / name), worldloom.make(pack), worldloom.make_vec(pack, 3)

    observations, info = envs.reset(seed=0)
    actions = policy.act(observations, info["action_mask"])
    assert actions in envs.action_space
    assert actions.tolist() == load_policy(run).act(observations, info["action_mask"]).tolist()
    assert envs.step(actions)[1].shape == (3,)
    observation, info = env.reset(seed=0)
    (action,) = policy.act(observation[None], info["action_mask"][None])
    assert isinstance(env.action_space, gymnasium.spaces.MultiDiscrete)
    assert env.step(action)[0] in env.observation_space
    with pytest.raises(WorldloomError, match="one for each choice"):
        env.step(1)


@pytest.mark.parametrize("algorithm", ["dqn", "alphazero", "sampled-efficientzero"])
def test_another_learner_is_refused_before_a_run_is_made(turret, tmp_path, algorithm):
    with pytest.raises(WorldloomError, match=r"those of turret are multi-discrete\. Train it with ppo\.$"):
        Trainer.start(load(turret), tmp_path / "run", algorithm)
    assert not (tmp_path / "run").exists()


def test_a_policy_takes_the_environments_own_observation_and_masks(tmp_path):
    policy = load_policy(advanced(Trainer.start(load(LOCKS, SMALL), tmp_path / "run"), 1))
    observation, _ = gymnasium.make("toy/Locks-v0").reset(seed=0)

    assert policy.act(observation, ([0, 1], [0, 0, 0, 1, 0], [1, 0, 0])).tolist() == [1, 3, 0]


@pytest.mark.parametrize(("does", "action", "total"), [("buttons", [1, 1], 2), ("dials", [0, 2, 1, 0], -1 + 6 + 1 + 7)])
def test_an_environment_gets_actions_of_its_own_shape_type_and_start(does, action, total):
    env = worldloom.make(load(*toy(does=does)).source)
    env.reset(seed=0)

    assert env.step(action)[1] == total


def test_a_policy_carries_over_to_the_same_options_in_another_order(turret, tmp_path):
    universe = load(turret, SMALL)
    policy, observations = load_policy(advanced(Trainer.start(universe, tmp_path / "run"), 40)), np.eye(3)
    names = ("HOLD", "FIRE", "LEFT", "AHEAD", "RIGHT")
    adapted, _ = adapt_policy(policy, replace(universe, action_names=names, action_choices={"gun": 2, "aim": 3}))

    assert adapted.act(observations).tolist() == policy.act(observations)[:, ::-1].tolist()
    with pytest.raises(WorldloomError, match=r"takes multi-discrete actions.*are discrete"):
        adapt_policy(policy, replace(universe, action_choices=None))
