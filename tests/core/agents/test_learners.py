import pytest
import torch
from torch import tensor

from worldloom import WorldloomError
from worldloom.agents import LEARNERS, Transition
from worldloom.agents.dqn import DQN, DQNSettings
from worldloom.agents.ppo import PPOSettings, Rollout
from worldloom.agents.replay import Steps, UniformReplay
from worldloom.universe import load
from worldloom.universe.schema.brain import Optimizer

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def one_thread():
    """A trainer sees to this. With more, tiny networks crawl whenever a core is busy."""
    torch.set_num_threads(1)


@pytest.fixture
def universe(write_pack):
    return load(write_pack())


def build(universe, algorithm, **settings):
    kind = LEARNERS[algorithm]
    return kind(universe, kind.settings_type(**settings), torch.Generator().manual_seed(0))


def test_ppo_bootstraps_from_the_final_state_at_a_lifespan_and_from_nothing_at_a_death(universe):
    rollout = Rollout(4, 1, build(universe, "ppo").network.blueprint, CPU)
    rollout.values[:, 0] = tensor([1.0, 2.0, 3.0, 4.0])
    rollout.final_values[:, 0] = tensor([10.0, 20.0, 30.0, 40.0])
    rollout.ended[:, 0] = tensor([False, True, True, False])
    rollout.terminated[:, 0] = tensor([False, False, True, False])
    assert rollout.next_values().flatten().tolist() == [2, 20, 0, 40]


@pytest.mark.parametrize(("died", "worth"), [(True, 1), (False, 1 / (1 - 0.5))])
@pytest.mark.parametrize(
    ("algorithm", "own"), [("ppo", {"horizon": 2}), ("dqn", {"target_update_frequency": 5, "capacity": 64})]
)
def test_a_time_limit_is_not_valued_like_a_death(universe, algorithm, own, died, worth):
    """Every episode is one step that pays 1 and leads back to the same state, with one action allowed."""
    learner = build(
        universe, algorithm, worlds=4, batch_size=8, gamma=0.5, optimizer=Optimizer(learning_rate=0.03), **own
    )
    observations = torch.zeros(4, universe.observation.size)
    allowed = (torch.arange(len(universe.action_names)) == 0).expand(4, -1)
    everywhere = torch.ones(4, dtype=torch.bool)
    for _ in range(300):
        assert learner.act(observations, allowed).tolist() == [0] * 4
        learner.observe(Transition(torch.ones(4), everywhere & died, everywhere, observations, allowed, not died, 0))
        while learner.due:
            learner.learn()

    outputs = learner.network(learner.network.prepare(observations))[0]
    assert outputs[-1 if algorithm == "ppo" else 0].item() == pytest.approx(worth, abs=0.1)


def test_replay_keeps_the_newest_steps_and_draws_only_real_ones(universe):
    blueprint = build(universe, "dqn").network.blueprint
    replay = UniformReplay(4, blueprint, CPU)

    def remembered_after(*numbers):
        marks = tensor(numbers)
        inputs = marks.float()[:, None].expand(-1, blueprint.inputs)
        allowed = torch.ones(len(marks), blueprint.actions, dtype=torch.bool)
        replay.add(Steps(inputs, marks, marks.float(), marks.float(), inputs, allowed))
        drawn = replay.sample(200, torch.Generator().manual_seed(0))
        assert drawn.actions.tolist() == drawn.next_inputs[:, 0].tolist()
        return set(drawn.actions.tolist())

    assert remembered_after(1, 2, 3) == {1, 2, 3}
    assert remembered_after(4, 5, 6) == {3, 4, 5, 6}
    assert remembered_after(7, 8, 9, 10, 11) == {8, 9, 10, 11}


def test_a_network_skips_inputs_that_cannot_vary(universe):
    network = build(universe, "ppo").network
    assert network.layers[0].linear.in_features == universe.observation.varies.sum() < universe.observation.size


def test_dropout_acts_only_while_learning(universe):
    network = build(universe, "ppo", network={"hidden_layers": [32], "dropout": 0.5}).network
    inputs = torch.ones(1, network.blueprint.inputs)
    assert torch.equal(network(inputs), network(inputs))
    assert not torch.equal(network(inputs), network(inputs, torch.Generator().manual_seed(0)))


DQN_PACK = {
    "training": {"population": {"num_agents": 3}, "training": {"batch_size": 7, "epsilon_decay": 0.97}},
    "brain": {
        "architecture": {"feedforward": {"hidden_layers": [5]}},
        "optimizer": {"type": "sgd"},
        "q_learning": {"gamma": 0},
        "ppo": {"epochs": 3},
    },
}


def test_a_pack_overlays_only_what_it_says(write_pack):
    settings, tuned = DQN.settings_type.for_pack(load(write_pack(**DQN_PACK))), DQNSettings()
    assert (settings.worlds, settings.batch_size, settings.gamma, settings.epsilon_decay) == (3, 7, 0, 0.97)
    assert (settings.network.hidden_layers, settings.optimizer.type) == ([5], "sgd")
    assert (settings.optimizer.learning_rate, settings.capacity) == (tuned.optimizer.learning_rate, tuned.capacity)


def test_a_pack_for_another_learner_lends_only_this_learners_own_section(write_pack):
    assert PPOSettings.for_pack(load(write_pack(**DQN_PACK)), borrowed=True) == PPOSettings(epochs=3)


@pytest.mark.parametrize(("kind", "shrinks"), [(PPOSettings, "worlds"), (DQNSettings, "capacity")])
def test_defaults_shrink_for_a_huge_observation(write_pack, kind, shrinks):
    universe = load(write_pack(substrate={"type": "grid", "grid": {"width": 300, "height": 300}}))
    assert getattr(kind.for_pack(universe), shrinks) <= getattr(kind(), shrinks) / 16


def test_settings_that_would_exhaust_memory_are_refused(write_pack):
    with pytest.raises(WorldloomError, match=r"GiB of memory.*ppo\.horizon"):
        PPOSettings.for_pack(load(write_pack(brain={"ppo": {"horizon": 10**8}})))
