"""What a plug-in trains is what is saved and searched, or else it is refused before a run is made."""

from importlib.metadata import EntryPoint

import numpy as np
import pytest
import torch
from torch import nn

from worldloom import WorldloomError, plugins
from worldloom.agents import Policy
from worldloom.agents.networks.network import Network
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.search.forecasts import forecasts
from worldloom.extend import DQN, PPO
from worldloom.training import Budget, Trainer, evaluate, load_policy
from worldloom.universe import load
from worldloom.worlds import open_world


@pytest.fixture
def install(monkeypatch):
    def add(group, name, target):
        monkeypatch.setitem(plugins.installed_plugins(group), name, EntryPoint(name, target, f"worldloom.{group}"))

    return add


@pytest.fixture
def nim(install, tmp_path):
    def pack(flaw="", *overrides):
        (tmp_path / "nim").mkdir()
        (tmp_path / "nim" / "nim.yaml").write_text(f'flaw: "{flaw}"')
        return load(tmp_path / "nim", overrides=["training.population.num_agents=16", *overrides])

    install("kinds", "nim", "toy_plugins:NIM")
    return pack


def trained_for(steps, universe, out, algo):
    with Trainer.start(universe, out, algo) as trainer:
        while not trainer.has_spent(Budget(steps=steps)):
            next(trainer)
    return trainer


def test_alphazero_searches_a_game_move_by_move_even_against_an_opponent(nim, tmp_path):
    game = nim("", "brain.search.simulations=200")
    Trainer.start(game, tmp_path / "run", "alphazero").close()
    policy = load_policy(tmp_path / "run")

    for world in (open_world(game, 3), open_world(game.against(None), 3)):
        assert policy.act_in(world).tolist() == [0, 1, 2]  # 5, 6 and 7 stones less 1, 2 and 3 leave 4
    assert evaluate(game, policy, 6).success_rate == 1


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [("opponent in state", "still answers"), ("never leaves", "still answers"), ("large results", "from -1 to 1")],
)
def test_a_game_that_self_play_would_get_wrong_is_refused(nim, tmp_path, flaw, cause):
    with pytest.raises(WorldloomError, match=f"{cause}.*self_play to false"):
        Trainer.start(nim(flaw), tmp_path / "run", "alphazero")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("flaw", "overrides"), [("one seat", []), ("never leaves", ["brain.search.self_play=false"])])
def test_a_game_with_one_seat_is_learned_against_its_opponent(nim, tmp_path, flaw, overrides):
    trainer = trained_for(64, game := nim(flaw, *overrides), tmp_path / "run", "alphazero")
    assert not trainer.run.manifest.settings["self_play"]
    assert evaluate(game, load_policy(trainer.run.path), 6).success_rate == 1


def test_a_model_that_takes_turns_forecasts_nothing_of_steps_that_hold_two_moves(nim, tmp_path):
    policy = load_policy(trained_for(16, game := nim(), tmp_path / "run", "muzero").run.path)
    assert forecasts(Episode.of(policy, play_moments(game, policy)), 0) == []


class Flipped(Network):
    def forward(self, inputs, memory=None, dropout=None):
        return super().forward(-inputs, memory, dropout)


class Encoded(Network):
    def _encode(self, inputs, dropout):
        return inputs.sin()


def altered(change, base=PPO):
    def __init__(self, *arguments):
        base.__init__(self, *arguments)
        change(self)

    return type("Own", (base,), {"__init__": __init__})


class Preprocessing(PPO):
    def act(self, observations, allowed):
        return super().act(observations.flip(1), allowed)


class OwnActor(PPO):
    def act(self, observations, allowed):
        return nn.Linear(observations.shape[1], allowed.shape[1])(observations).argmax(1)


class Contrary(Policy):
    def act(self, observations, action_masks=None):
        return (super().act(observations, action_masks) + 1) % 2


class OwnPolicy(PPO):
    def policy(self):
        return Contrary(super().policy().network)


class WithCritic(PPO):
    """It draws noise to explore, and asks a module of its own beside the shared network."""

    def act(self, observations, allowed):
        nn.Linear(observations.shape[1], 1)(observations)
        noise = torch.randn(observations.shape, generator=self.generator)
        return super().act(observations + 0.001 * noise, allowed)


SUBCLASSED = altered(lambda learner: setattr(learner.network, "__class__", Flipped))
SUBCLASSED_DQN = altered(lambda learner: setattr(learner.network, "__class__", Flipped), DQN)
ENCODED = altered(lambda learner: setattr(learner.network, "__class__", Encoded))
PATCHED = altered(lambda learner: setattr(learner.network.head, "forward", torch.tanh))
HOOKED = altered(lambda learner: learner.network.layers.register_forward_hook(lambda *call: call[2].tanh()))
WEIGHTED = altered(lambda learner: learner.network.register_parameter("gain", nn.Parameter(torch.zeros(1))))
REPLACED = altered(lambda learner: setattr(learner, "network", nn.Linear(4, 3)))
PLAIN_DQN = altered(lambda learner: None, DQN)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("SUBCLASSED", "its network has a forward pass of its own"),
        ("SUBCLASSED_DQN", "its network has a forward pass of its own"),
        ("PATCHED", "the layer head of its network"),
        ("ENCODED", "computes something other"),
        ("HOOKED", "computes something other"),
        ("WEIGHTED", "the weights gain"),
        ("REPLACED", "is a Linear of its own"),
        ("Preprocessing", "something other than the observation"),
        ("OwnActor", "goes by a Linear of its own"),
        ("OwnPolicy", "acts in a way of its own"),
    ],
)
def test_a_learner_whose_own_forward_pass_would_be_lost_is_refused(install, tmp_path, name, cause):
    install("learners", "own", f"{__name__}:{name}")
    with pytest.raises(WorldloomError, match=cause):
        Trainer.start(load("gym:CartPole-v1"), tmp_path / "run", "own")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "pack"), [("WithCritic", "gym:Pendulum-v1"), ("WithCritic", "signpost"), ("PLAIN_DQN", "village")]
)
def test_a_learner_that_acts_by_the_shared_network_is_saved_as_it_trained(install, tmp_path, name, pack):
    install("learners", "own", f"{__name__}:{name}")
    trainer = trained_for(256, universe := load(pack), tmp_path / "run", "own")
    observations = open_world(universe, 8).observations
    assert np.array_equal(load_policy(trainer.run.path).act(observations), trainer.policy().act(observations))
