import copy
import math

import numpy as np
import pytest
import torch
from torch import tensor

from worldloom.agents import Transition
from worldloom.agents.buffers.rollout import RolloutBuffer
from worldloom.universe.schema.brain import Optimizer

QUICK = {"ppo": {"horizon": 4, "epochs": 2}, "dqn": {"target_update_frequency": 5, "capacity": 256}}
SMALL = {"worlds": 16, "batch_size": 16, "sequence_length": 4, "optimizer": Optimizer(learning_rate=0.01)}


def step(learner, observations, pay, *, ended=False, died=False, allowed=None, reached=None):
    """Act in every world, be paid `pay(actions)`, and learn whatever is due."""
    count = len(observations)
    allowed = torch.ones(count, learner.network.spec.num_actions, dtype=torch.bool) if allowed is None else allowed
    actions = learner.act(observations, allowed)
    died, ended = torch.full((count,), died), torch.full((count,), ended or died)
    reached = observations if reached is None else reached
    learner.observe(Transition(pay(actions).float(), died, ended, reached, allowed, True, 0))
    while learner.due:
        learner.learn()
    return actions


def showing(universe, energies):
    observations = torch.zeros(len(energies), universe.observation.size)
    observations[:, universe.observation.names.index("energy")] = torch.as_tensor(energies).float()
    return observations


def paying(wanted):
    return lambda actions: actions == wanted


def test_ppo_bootstraps_from_the_final_state_at_a_lifespan_and_from_nothing_at_a_death(universe, build):
    rollout = RolloutBuffer(4, 1, 1, build(universe, "ppo").network)
    rollout.values[:, 0] = tensor([1.0, 2.0, 3.0, 4.0])
    rollout.bootstrap_values[:, 0] = tensor([10.0, 20.0, 30.0, 40.0])
    rollout.ended[:, 0] = tensor([False, True, True, False])
    rollout.terminated[:, 0] = tensor([False, False, True, False])
    assert rollout.next_values().flatten().tolist() == [2, 20, 0, 40]


@pytest.mark.parametrize(("ending", "worth"), [("death", 1), ("lifespan", 1 / (1 - 0.5)), ("interrupt", 1 / (1 - 0.5))])
@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_time_limit_is_not_valued_like_a_death(universe, build, algorithm, ending, worth):
    """Episodes are one step with one action allowed. Every other pays 1 and leads back to where it began."""
    learner = build(universe, algorithm, gamma=0.5, **SMALL | QUICK[algorithm])
    paid, unpaid = showing(universe, [1] * 16), showing(universe, [0] * 16)
    allowed = (torch.arange(len(universe.action_names)) == 0).expand(16, -1)
    for _ in range(150):
        for observations, pay in ((paid, paying(0)), (unpaid, paying(1))):
            step(learner, observations, pay, ended=ending == "lifespan", died=ending == "death", allowed=allowed)
            if ending == "interrupt":
                learner.truncate_episodes(observations)

    outputs, _ = learner.network(learner.network.preprocess(paid))
    reward_scale = math.sqrt(1 / 2)
    assert outputs[0, -1 if algorithm == "ppo" else 0].item() * reward_scale == pytest.approx(worth, abs=0.1)


@pytest.mark.parametrize(("algorithm", "own"), [("ppo", {}), ("dqn", {}), ("dqn", {"prioritized": True})])
def test_each_network_learns_to_answer_what_it_sees(universe, build, architecture, algorithm, own):
    learner = build(universe, algorithm, network=architecture, **SMALL | QUICK[algorithm] | own)
    cues = torch.arange(16) % 2
    for _ in range(80):
        step(learner, showing(universe, cues), paying(cues + 2), died=True)
    assert learner.policy().act(showing(universe, [0, 1])).tolist() == [2, 3]


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_recurrent_network_learns_to_answer_what_it_saw_two_steps_ago(universe, build, networks, algorithm):
    learner = build(universe, algorithm, network=networks["recurrent"], **SMALL | QUICK[algorithm])
    cues, blank = torch.arange(16) % 2, showing(universe, [0.5] * 16)
    for _ in range(70):
        cues = cues.roll(1)
        step(learner, showing(universe, cues), paying(-1), reached=blank)
        step(learner, blank, paying(-1))
        step(learner, blank, paying(cues + 2), died=True)

    policy = learner.policy()
    answers = [policy.act(observations) for observations in (showing(universe, [0, 1]), blank[:2], blank[:2])]
    assert answers[-1].tolist() == [2, 3]


def test_recurrent_ppo_learns_from_the_very_memories_that_it_acted_on(universe, build, networks):
    """Sequences begin mid-episode and run across endings. Were a memory wrong, the probabilities would differ."""
    still = Optimizer(type="sgd", learning_rate=1e-20)
    learner = build(universe, "ppo", network=networks["recurrent"], **SMALL | {"optimizer": still, "horizon": 12})
    learner.network.head.weight.data *= 100
    for t in range(24):
        step(learner, showing(universe, torch.arange(16) * t % 5), paying(0), died=t % 5 == 4)
        if t == 5:
            learner.truncate_episodes(showing(universe, [0] * 16))
    assert learner.take_metrics()["kl"] == pytest.approx(0, abs=1e-9)


def test_ppo_learns_continuous_actions_and_keeps_within_their_bounds(continuous, build):
    learner = build(continuous, "ppo", **SMALL | {"worlds": 64, "batch_size": 128, "horizon": 2})
    cues, goals = torch.arange(64) % 2, tensor([[3.0, -1.5], [5.0, 1.5]])
    tried = [
        step(learner, showing(continuous, cues), lambda actions: -(actions - goals[cues]).abs().sum(1), died=True)
        for _ in range(400)
    ]
    assert [bound.item() for bound in tried[0][:, 0].aminmax()] == [2, 6]
    np.testing.assert_allclose(learner.policy().act(showing(continuous, [0, 1])), goals, atol=0.3)
    assert 0 < learner.uncertainty() < 0.8


@pytest.mark.parametrize(("algorithm", "own"), [("ppo", {}), ("dqn", {"prioritized": True, "capacity": 50})])
def test_a_restored_learner_continues_bit_for_bit(universe, build, architecture, algorithm, own):
    def train(learner, times):
        for t in times:
            step(learner, showing(universe, torch.arange(16) * t % 7), paying(t % 3), ended=t % 5 == 4)

    settings = SMALL | QUICK[algorithm] | own | {"network": architecture}
    whole, resumed = build(universe, algorithm, **settings), build(universe, algorithm, seed=1, **settings)
    train(whole, range(7))
    resumed.restore(copy.deepcopy(whole.state()))

    train(whole, range(7, 20))
    train(resumed, range(7, 20))
    torch.testing.assert_close(resumed.state(), whole.state(), rtol=0, atol=0)


def test_the_policy_has_the_mean_of_the_recent_weights(universe, build):
    learner = build(universe, "dqn", averaged_updates=2, **SMALL)
    for _ in range(41):
        earlier = learner.policy().network.head.value.bias
        step(learner, showing(universe, [0] * 16), paying(0))
    newest = learner.network.head.value.bias
    assert newest != earlier
    torch.testing.assert_close(learner.policy().network.head.value.bias, (earlier + newest) / 2)


def test_a_random_stream_from_another_device_seeds_this_ones(universe, build):
    cuda_stream = torch.arange(16, dtype=torch.uint8)
    learners = [build(universe, "dqn", seed=seed, **SMALL) for seed in (1, 2)]
    for learner in learners:
        learner.restore(learner.state() | {"rng": cuda_stream})
    first, second = (step(learner, showing(universe, [0] * 16), paying(0)) for learner in learners)
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_retuned_learner_takes_its_new_rate(universe, build, algorithm):
    learner = build(universe, algorithm, **SMALL | QUICK[algorithm])
    before = list(learner.policy().network.parameters())
    learner.apply_settings(
        learner.settings.model_copy(update={"optimizer": Optimizer(type="sgd", learning_rate=1e-12)})
    )
    for _ in range(8):
        step(learner, showing(universe, [0] * 16), paying(0))
    assert "loss" in learner.take_metrics()
    torch.testing.assert_close(list(learner.network.parameters()), before)


def test_ppo_is_fully_uncertain_at_first_however_few_actions_are_allowed_and_less_so_later(universe, build):
    learner = build(universe, "ppo", **SMALL | QUICK["ppo"])
    allowed, readings = (torch.arange(len(universe.action_names)) < 3).expand(16, -1), []
    for _ in range(40):
        readings.append(learner.uncertainty())
        step(learner, showing(universe, torch.arange(16)), paying(0), died=True, allowed=allowed)
    assert readings[:5] == [None] * 4 + [pytest.approx(1, abs=0.01)]
    assert readings[-1] < 0.3


@pytest.mark.parametrize(("algorithm", "loss"), [("ppo", "policy_loss"), ("dqn", "loss")])
def test_what_is_not_finite_is_named(universe, build, algorithm, loss):
    learner = build(universe, algorithm, **SMALL | QUICK[algorithm] | ({"prioritized": True} if loss == "loss" else {}))
    assert learner.non_finite() is None
    for _ in range(4):
        step(learner, showing(universe, [0] * 16), lambda actions: actions * math.nan)
    assert learner.non_finite() == loss
    learner.take_metrics()
    assert learner.non_finite() == "layers.0.linear.weight"


def test_beta_rises_to_1_over_the_steps_given(universe, build):
    learner = build(universe, "dqn", prioritized=True, priority_beta=0.2, annealing_steps=32, **SMALL)
    betas = []
    for _ in range(4):
        betas.append(learner.take_metrics()["priority_beta"])
        step(learner, showing(universe, [0] * 16), paying(0))
    assert betas == pytest.approx([0.2, 0.6, 1, 1])
