import pytest

from worldloom import WorldloomError
from worldloom.agents.dqn.config import DQNSettings
from worldloom.agents.ppo.config import PPOSettings
from worldloom.universe import load

DQN_PACK = {
    "training": {
        "population": {"num_agents": 3},
        "training": {"batch_size": 7, "epsilon_decay": 0.97, "max_episodes": 9},
    },
    "brain": {
        "architecture": {"feedforward": {"hidden_layers": [5]}},
        "optimizer": {"type": "sgd"},
        "q_learning": {"gamma": 0, "n_step": 7},
        "replay": {"prioritized": True, "priority_alpha": 0.3},
        "ppo": {"epochs": 3},
    },
}


def test_a_pack_overlays_only_what_it_says(write_pack):
    settings, tuned = DQNSettings.for_pack(load(write_pack(**DQN_PACK))), DQNSettings()
    assert (settings.worlds, settings.batch_size, settings.gamma, settings.epsilon_decay) == (3, 7, 0, 0.97)
    assert (settings.network.block.hidden_layers, settings.optimizer.type, settings.n_step) == ([5], "sgd", 7)
    assert (settings.prioritized, settings.priority_alpha, settings.annealing_steps) == (True, 0.3, 9 * 500)
    assert (settings.optimizer.learning_rate, settings.capacity) == (tuned.optimizer.learning_rate, tuned.capacity)


def test_a_pack_for_another_learner_lends_only_this_learners_own_section(write_pack):
    assert PPOSettings.for_pack(load(write_pack(**DQN_PACK)), borrowed=True) == PPOSettings(epochs=3)


def test_a_pack_that_needs_memory_gets_it_from_another_learner_too(write_pack, networks):
    pack = write_pack(brain={"architecture": networks["recurrent"]}, training={"training": {"sequence_length": 8}})
    settings = DQNSettings.for_pack(load(pack), borrowed=True)
    assert (settings.network.type, settings.steps_per_sample) == ("recurrent", 8)
    assert settings.batch_size == DQNSettings().batch_size / 8


def test_a_round_is_a_whole_number_of_sequences(networks):
    assert PPOSettings(horizon=10, sequence_length=4).rollout_length == 10
    assert PPOSettings(horizon=10, sequence_length=4, network=networks["recurrent"]).rollout_length == 12


@pytest.mark.parametrize("kind", [PPOSettings, DQNSettings])
def test_worlds_begin_alike_on_every_device_and_are_few_in_gymnasium(universe, kind):
    on_gpu = kind.for_pack(universe, on_gpu=True)
    assert on_gpu.worlds == kind().worlds
    assert kind.for_pack(load("gym:CartPole-v1")) == kind.for_pack(load("gym:Acrobot-v1"))
    assert kind.for_pack(load("gym:CartPole-v1")).worlds < kind().worlds


@pytest.mark.parametrize(("kind", "shrinks"), [(PPOSettings, "worlds"), (DQNSettings, "capacity")])
def test_defaults_shrink_for_a_huge_observation(write_pack, kind, shrinks):
    universe = load(write_pack(substrate={"type": "grid", "grid": {"width": 300, "height": 300}}))
    assert getattr(kind.for_pack(universe), shrinks) <= getattr(kind(), shrinks) / 16


@pytest.mark.parametrize(
    "brain",
    [
        {"ppo": {"horizon": 10**8}},
        {"architecture": {"type": "recurrent", "recurrent": {"vision_encoder": {"channels": [8192, 8192]}}}},
    ],
)
def test_settings_that_would_exhaust_memory_are_refused(write_pack, brain):
    with pytest.raises(WorldloomError, match=r"GiB of memory.*ppo\.horizon"):
        PPOSettings.for_pack(load(write_pack(brain=brain)))


def test_dqn_refuses_continuous_actions(continuous):
    with pytest.raises(WorldloomError, match=r"DQN takes discrete.*continuous.*ppo"):
        DQNSettings.for_pack(continuous)
