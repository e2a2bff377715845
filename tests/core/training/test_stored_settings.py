"""The settings in run.json are held to the limits of a pack's."""

import json
import shutil

import pytest

from worldloom import WorldloomError
from worldloom.agents.ppo.learner import PPO
from worldloom.kinds.ragdoll.universe import has_mujoco
from worldloom.training import Trainer
from worldloom.universe import load


@pytest.mark.parametrize(
    ("kind", "setting", "value", "message"),
    [
        ("ppo", "horizon", 10**8, "too large.*GiB"),
        ("ppo", "worlds", 10**8, "too large.*GiB"),
        ("ppo", "max_worlds", 10**9, "too large.*GiB"),
        ("ppo", "batch_size", 0, "batch_size is 0, but it should be greater than or equal to 1"),
        ("ppo", "gamma", 7.0, "gamma is 7.0"),
        ("ppo", "gamma", float("nan"), "gamma is nan"),
        ("ppo", "evaluation_episodes", 10**6, "evaluation_episodes is 1000000"),
        ("ppo", "epochs", "many", "damaged at epochs"),
        ("dqn", "capacity", 10**9, "too large.*GiB"),
        ("dqn", "n_step", 10**6, "n_step is 1000000"),
        ("muzero", "simulations", 10**7, "simulations is 10000000"),
    ],
)
def test_a_value_that_no_pack_could_give_is_refused_by_name(trained, tmp_path, kind, setting, value, message):
    file = shutil.copytree(trained(kind).path, tmp_path / "run") / "run.json"
    manifest = json.loads(file.read_text())
    manifest["settings"][setting] = value
    file.write_text(json.dumps(manifest))
    with pytest.raises(WorldloomError, match=f"run.json.*{message}"):
        Trainer.resume(file.parent)


@pytest.mark.skipif(not has_mujoco(), reason="MuJoCo is not installed")
def test_too_many_ragdolls_are_refused_before_a_learner_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr(PPO, "__init__", lambda *_: pytest.fail("the learner's buffers were allocated"))
    with pytest.raises(WorldloomError, match=r"100,000 worlds.*65,536"):
        Trainer.start(load("ragdoll", ["training.population.num_agents=100000"]), tmp_path / "run")
